// Runs on the audio thread, and hands the microphone's samples to the page about every 16 ms.

const PIECES_A_SECOND = 64;

class Capture extends AudioWorkletProcessor {
  /** @type {number[]} */
  #held = [];

  /** @param {Float32Array[][]} inputs */
  process([[samples = new Float32Array()]]) {
    this.#held.push(...samples);
    if (this.#held.length >= sampleRate / PIECES_A_SECOND) {
      this.port.postMessage(Float32Array.from(this.#held.splice(0)));
    }
    return true;
  }
}

registerProcessor("capture", Capture);
