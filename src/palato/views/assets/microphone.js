"use strict";
// The microphone as plain samples. The browser's clean-up is off, since it removes fricatives as noise.

async function openMicrophone(onSamples) {
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, channelCount: 1 };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(`The microphone could not be opened (${error.message}). Allow it in the browser's address bar.`);
  });
  const context = new AudioContext({ latencyHint: "interactive" });
  await context.audioWorklet.addModule("/assets/capture.js");
  const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
  capture.port.onmessage = (event) => onSamples(event.data);
  context.createMediaStreamSource(stream).connect(capture);
  return {
    rate: context.sampleRate,
    stream,
    close() {
      capture.port.onmessage = null;
      stream.getTracks().forEach((track) => track.stop());
      context.close();
    },
  };
}

// A WAV file of 32-bit floats.
function toWav(pieces, rate) {
  const size = pieces.reduce((sum, piece) => sum + piece.byteLength, 0);
  const format = Uint32Array.of(16, 0x00010003, rate, 4 * rate, 0x00200004);
  return new Blob(["RIFF", Uint32Array.of(36 + size), "WAVEfmt ", format, "data", Uint32Array.of(size), ...pieces]);
}
