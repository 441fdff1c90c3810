// Playing one stretch of a sound. Only that stretch is handed to the browser, so nothing beyond it can be heard,
// however busy or hidden the page is.

import { stretched } from "./stretch.js";

// Time for the first piece to reach the audio thread.
const LEAD_SECONDS = 0.04;

/** @type {AudioContext | null} */
let output = null;
/** @type {Playback | null} */
let current = null;

/**
 * An output at the sound's own rate, so that pieces join to the sample.
 * @param {number} sampleRate
 */
function outputAt(sampleRate) {
  if (output?.sampleRate !== sampleRate) {
    output?.close();
    output = new AudioContext({ sampleRate });
  }
  output.resume();
  return output;
}

export function stopPlaying() {
  current?.stop();
}

export class Playback {
  /** @type {Set<AudioBufferSourceNode>} */
  #sources = new Set();
  /** The seconds since playing began. */
  #elapsed;
  #timer = 0;

  /**
   * Starts at once, and stops whatever else is playing. Without a sound, only the time moves.
   * @param {import("./sound.js").Sound | null} sound
   * @param {{start: number, end: number}} stretch Seconds from the sound's first sample.
   * @param {number} speed
   * @param {{onTime: (time: number) => void, onStop: () => void}} listener
   */
  constructor(sound, stretch, speed, listener) {
    stopPlaying();
    current = this;
    this.stretch = stretch;
    this.speed = speed;
    this.listener = listener;
    this.#elapsed = sound ? this.#startSound(sound) : this.#startSilence();
    requestAnimationFrame(() => this.#follow());
  }

  /** @param {import("./sound.js").Sound} sound */
  #startSound({ samples, rate }) {
    const context = outputAt(rate);
    const part = samples.subarray(Math.round(this.stretch.start * rate), Math.round(this.stretch.end * rate));
    const pieces = stretched({ samples: part, rate }, this.speed);
    /** @type {number | null} */
    let firstSample = null;
    let queued = 0;
    const queue = () => {
      const { value: piece } = pieces.next();
      if (!piece) return;
      const buffer = new AudioBuffer({ length: piece.length, sampleRate: rate });
      buffer.copyToChannel(piece, 0);
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(context.destination);
      source.onended = () => {
        this.#sources.delete(source);
        queue();
        if (!this.#sources.size) this.#finish();
      };
      firstSample ??= Math.round((context.currentTime + LEAD_SECONDS) * rate);
      source.start((firstSample + queued) / rate);
      queued += piece.length;
      this.#sources.add(source);
    };
    // One piece plays while the next waits.
    queue();
    queue();
    if (!queued) this.#timer = setTimeout(() => this.#finish());
    return () => context.currentTime - (firstSample ?? 0) / rate - (context.outputLatency || 0);
  }

  #startSilence() {
    const began = performance.now();
    this.#timer = setTimeout(() => this.#finish(), (1000 * (this.stretch.end - this.stretch.start)) / this.speed);
    return () => (performance.now() - began) / 1000;
  }

  #follow() {
    if (current !== this) return;
    const { start, end } = this.stretch;
    this.listener.onTime(Math.min(start + Math.max(this.#elapsed(), 0) * this.speed, end));
    requestAnimationFrame(() => this.#follow());
  }

  #finish() {
    this.listener.onTime(this.stretch.end);
    this.stop();
  }

  stop() {
    if (current !== this) return;
    current = null;
    clearTimeout(this.#timer);
    for (const source of this.#sources) {
      source.onended = null;
      source.stop();
    }
    this.listener.onStop();
  }
}
