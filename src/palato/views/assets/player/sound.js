// A recording's samples, at its own rate.

/** @typedef {{samples: Float32Array<ArrayBuffer>, rate: number}} Sound */

// Every browser works at these rates, and converts a sound beyond them.
const LOWEST_RATE = 8000;
const HIGHEST_RATE = 96000;

/**
 * @param {ArrayBuffer} file One channel of WAV or FLAC.
 * @param {number} ownRate
 * @returns {Promise<Sound>}
 */
export async function decode(file, ownRate) {
  const rate = Math.min(Math.max(ownRate, LOWEST_RATE), HIGHEST_RATE);
  const buffer = await new OfflineAudioContext(1, 1, rate).decodeAudioData(file);
  return { samples: buffer.getChannelData(0), rate };
}
