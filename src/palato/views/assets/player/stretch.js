// Slowing speech without lowering it, by overlapping and adding stretches of like shape (WSOLA).

const HOP_SECONDS = 0.015;
// Half the period of a very low voice, so that a stretch in phase is always within reach.
const REACH_SECONDS = 0.007;
// Likeness is judged at about this rate, where the voice's pitch lies.
const SEARCH_RATE = 12000;
const PIECE_SECONDS = 4;

/**
 * The sound at a speed of 1 or less, in pieces. They last exactly `1 / speed` times as long, and hold nothing else.
 * @param {import("./sound.js").Sound} sound
 * @param {number} speed
 * @returns {Generator<Float32Array<ArrayBuffer>, void>}
 */
export function* stretched({ samples, rate }, speed) {
  const hop = Math.min(Math.round(HOP_SECONDS * rate), samples.length >> 2);
  if (speed === 1 || !hop) {
    for (let at = 0; at < samples.length; at += PIECE_SECONDS * rate) {
      yield samples.subarray(at, at + PIECE_SECONDS * rate);
    }
    return;
  }
  const length = Math.round(samples.length / speed);
  const pieceLength = hop * Math.ceil((PIECE_SECONDS * rate) / hop);
  let leaving = 0;
  for (let done = 0; done < length; done += pieceLength) {
    const piece = new Float32Array(Math.min(pieceLength, length - done));
    for (let at = 0; at < piece.length; at += hop) {
      const entering = mostAlike({ samples, rate }, leaving, Math.round((done + at) * speed), hop);
      for (let k = 0; k < Math.min(hop, piece.length - at); k++) {
        piece[at + k] = samples[leaving + k] * (1 - k / hop) + samples[entering + k] * (k / hop);
      }
      leaving = entering + hop;
    }
    yield piece;
  }
}

/**
 * The start near `wanted` whose next `hop` samples are most like those at `model`, with room for two hops.
 * @param {import("./sound.js").Sound} sound
 * @param {number} model
 * @param {number} wanted
 * @param {number} hop
 */
function mostAlike({ samples, rate }, model, wanted, hop) {
  const reach = Math.round(REACH_SECONDS * rate);
  const stride = Math.ceil(rate / SEARCH_RATE);
  const last = Math.min(wanted + reach, samples.length - 2 * hop);
  let best = last;
  let bestLikeness = -Infinity;
  for (let start = Math.max(last - 2 * reach, 0); start <= last; start += stride) {
    let likeness = 0;
    for (let k = 0; k < hop; k += stride) likeness += samples[model + k] * samples[start + k];
    if (likeness > bestLikeness) [best, bestLikeness] = [start, likeness];
  }
  return best;
}
