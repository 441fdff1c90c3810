// A broad-band spectrogram up to 8 kHz, worked out for the times in view, so that it is as fine as the zoom.

import { clamp } from "./dom.js";
import { inflate } from "./frames.js";

/**
 * For times from the sound's start, `BINS` levels each, lowest first, from 0 (faint) to 255 (the strongest).
 * @typedef {(times: number[]) => Uint8ClampedArray} Spectrogram
 */

export const BINS = 128;
const TOP_HERTZ = 8000;
const WINDOW_SECONDS = 0.008;
const RANGE_DB = 60;
// Zooming into a pause must not turn its faint noise black.
const LOWEST_TOP_DB = -55;

/**
 * @param {import("./sound.js").Sound} sound
 * @returns {Spectrogram}
 */
export function spectrogramOf({ samples, rate }) {
  const length = Math.round(WINDOW_SECONDS * rate);
  const size = 2 ** Math.ceil(Math.log2(2 * length));
  const taper = Float32Array.from({ length }, (_, k) => Math.sin((Math.PI * (k + 0.5)) / length) ** 2);
  // A difference of samples lifts the high frequencies, by less at a higher rate.
  const gain = rate / TOP_HERTZ / length;
  const real = new Float32Array(size);
  const imaginary = new Float32Array(size);
  return (times) => {
    const decibels = new Float32Array(times.length * BINS).fill(-Infinity);
    let top = LOWEST_TOP_DB;
    times.forEach((time, column) => {
      const first = Math.round(time * rate - length / 2);
      real.fill(0);
      imaginary.fill(0);
      for (let k = Math.max(0, 1 - first); k < Math.min(length, samples.length - first); k++) {
        real[k] = (samples[first + k] - samples[first + k - 1]) * taper[k] * gain;
      }
      transform(real, imaginary);
      for (let bin = 0; bin < BINS; bin++) {
        const line = Math.round(((bin / BINS) * TOP_HERTZ * size) / rate);
        if (line > size / 2) break;
        const level = 10 * Math.log10(real[line] ** 2 + imaginary[line] ** 2);
        decibels[column * BINS + bin] = level;
        top = Math.max(top, level);
      }
    });
    return new Uint8ClampedArray(decibels.map((level) => 255 * (1 + (level - top) / RANGE_DB)));
  };
}

/**
 * The spectrogram that a page holds in place of its sound.
 * @param {{levels: string, step: number}} stored
 * @returns {Promise<Spectrogram>}
 */
export async function storedSpectrogram({ levels, step }) {
  const all = await inflate(levels);
  return (times) => {
    const chosen = new Uint8ClampedArray(times.length * BINS);
    times.forEach((time, column) => {
      const first = clamp(Math.floor(time / step), 0, all.length / BINS - 1) * BINS;
      chosen.set(all.subarray(first, first + BINS), column * BINS);
    });
    return chosen;
  };
}

/**
 * The Fourier transform, in place, of a length that is a power of two.
 * @param {Float32Array} real
 * @param {Float32Array} imaginary All zero.
 */
function transform(real, imaginary) {
  const size = real.length;
  const bits = Math.log2(size);
  for (let k = 0; k < size; k++) {
    let reversed = 0;
    for (let bit = 0; bit < bits; bit++) reversed = (reversed << 1) | ((k >> bit) & 1);
    if (reversed > k) [real[k], real[reversed]] = [real[reversed], real[k]];
  }
  for (let half = 1; half < size; half *= 2) {
    for (let k = 0; k < half; k++) {
      const cosine = Math.cos((Math.PI * k) / half);
      const sine = -Math.sin((Math.PI * k) / half);
      for (let low = k; low < size; low += 2 * half) {
        const high = low + half;
        const turnedReal = real[high] * cosine - imaginary[high] * sine;
        const turnedImaginary = real[high] * sine + imaginary[high] * cosine;
        real[high] = real[low] - turnedReal;
        imaginary[high] = imaginary[low] - turnedImaginary;
        real[low] += turnedReal;
        imaginary[low] += turnedImaginary;
      }
    }
  }
}
