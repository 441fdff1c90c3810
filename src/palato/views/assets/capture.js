// Runs on the audio thread, and hands the microphone's samples to the page about every 16 ms.
registerProcessor("capture", class extends AudioWorkletProcessor {
  held = [];

  process([[samples]]) {
    this.held.push(...(samples ?? []));
    if (this.held.length >= sampleRate / 64) this.port.postMessage(Float32Array.from(this.held.splice(0)));
    return true;
  }
});
