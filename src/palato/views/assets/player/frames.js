// A recording's analysis, as views/page.py packs it.

/** @typedef {[start: number, end: number, label: string]} Interval */
/** @typedef {{name: string, intervals: Interval[], colour?: string}} Tier */
/**
 * @typedef {object} PlayerData
 * @property {number} start
 * @property {number} end
 * @property {number[]} times
 * @property {string} frames
 * @property {string[]} features
 * @property {string} palate The kind of palate; empty without one.
 * @property {string[]} flags
 * @property {Tier[]} tiers
 * @property {string} key What the tiers and the shades mean.
 * @property {{levels: string, step: number}} [spectrogram] In a page without its sound.
 * @property {{flac: string, rate: number}} [audio] In a page with its sound.
 */

const ELECTRODES = 62;
const BLANK = 255;
const CERTAIN = 250;

/** @param {string} text */
export function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = characters.charCodeAt(k);
  return bytes;
}

/** @param {string} text */
export async function inflate(text) {
  const stream = new Blob([fromBase64(text)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** One frame. Its bytes are: whether it is drawn, whether it is unfamiliar, the features, the electrodes. */
export class Frame {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.isDrawn = bytes[0] > 0;
    this.isUnfamiliar = bytes[1] > 0;
  }

  /**
   * A feature's probability, or null where it does not apply.
   * @param {number} index
   */
  feature(index) {
    const value = this.bytes[2 + index];
    return value === BLANK ? null : value / CERTAIN;
  }

  /** Which electrodes are touched, or null where no palate is drawn. */
  get contacts() {
    if (!this.isDrawn || this.bytes.length < 2 + ELECTRODES) return null;
    return Array.from(this.bytes.subarray(-ELECTRODES), (value) => value > CERTAIN / 2);
  }
}

export class Frames {
  /** @param {PlayerData} data */
  static async unpack(data) {
    return new Frames(data, await inflate(data.frames));
  }

  /**
   * @param {PlayerData} data
   * @param {Uint8Array} bytes
   */
  constructor(data, bytes) {
    this.data = data;
    this.bytes = bytes;
  }

  /**
   * The number of the frame nearest to a time.
   * @param {number} time
   */
  indexAt(time) {
    const { times } = this.data;
    let low = 0;
    let high = times.length - 1;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((times[middle] + times[middle + 1]) / 2 < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** @param {number} time */
  at(time) {
    const width = this.bytes.length / this.data.times.length;
    const first = this.indexAt(time) * width;
    return new Frame(this.bytes.subarray(first, first + width));
  }

  /**
   * The frame that stands for a stretch, be it a selection, a token or a target.
   * @param {{start: number, end: number}} stretch
   */
  middleOf({ start, end }) {
    return this.at((start + end) / 2);
  }
}
