// The microphone as plain samples, with its level meter. Only one thing at a time has it.

import { byId, find } from "../player/dom.js";
import { call } from "./api.js";

/** @typedef {Float32Array<ArrayBuffer>} Samples */
/** @typedef {{onSamples: (samples: Samples) => void, onLost: (reason: string) => void}} Listener */

// The browser's clean-up is off, since it removes fricatives as noise.
const PLAIN = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, channelCount: 1 };
const MISSING = "No microphone was found. Plug one in, and try again.";
const BUSY = "The microphone cannot be used. Another program may have it: close that, and try again.";
/** @type {Record<string, string | undefined>} */
const REASONS = {
  NotFoundError: MISSING,
  OverconstrainedError: MISSING,
  NotAllowedError: "The microphone is blocked. Allow it in the browser's address bar and in the system's settings.",
  NotReadableError: BUSY,
  AbortError: BUSY,
};
const CLIPPING = 0.99;
const MUTE_SECONDS = 2;
// The meter falls by this much for each piece, so that the eye can follow it.
const METER_FALL_DB = 1.5;

let isTaken = false;

export class Microphone {
  #isOpen = true;
  #mutedSamples = 0;
  #sinceClipping = Infinity;

  /** @param {Listener} listener */
  static async open(listener) {
    if (isTaken) throw new Error("The microphone is in use on this page. Stop that first.");
    isTaken = true;
    /** @type {MediaStream | undefined} */
    let stream;
    /** @type {AudioContext | undefined} */
    let context;
    try {
      await call("ping");
      stream = await navigator.mediaDevices.getUserMedia({ audio: PLAIN }).catch((error) => {
        throw new Error(REASONS[error.name] ?? `The microphone could not be opened: ${error.message}`);
      });
      context = new AudioContext({ sampleRate: stream.getAudioTracks()[0].getSettings().sampleRate });
      await context.audioWorklet.addModule(new URL("capture.js", import.meta.url)).catch(async () => {
        await call("ping");
        throw new Error("This browser cannot record here. Use a current Chrome, Edge, Firefox or Safari.");
      });
      return new Microphone(stream, context, listener);
    } catch (error) {
      release(stream, context);
      throw error;
    }
  }

  /**
   * @param {MediaStream} stream
   * @param {AudioContext} context
   * @param {Listener} listener
   */
  constructor(stream, context, { onSamples, onLost }) {
    this.stream = stream;
    this.context = context;
    this.rate = context.sampleRate;
    const options = { numberOfOutputs: 0, channelCount: 1 };
    this.capture = new AudioWorkletNode(context, "capture", { ...options, channelCountMode: "explicit" });
    this.capture.port.onmessage = ({ data }) => {
      this.#meter(data);
      onSamples(data);
    };
    this.source = context.createMediaStreamSource(stream);
    this.source.connect(this.capture);
    stream.getAudioTracks()[0].onended = () => onLost("The microphone was unplugged or turned off.");
    byId("listening").hidden = false;
  }

  /** @param {Samples} samples */
  #meter(samples) {
    const peak = samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
    const meter = find("level", HTMLMeterElement);
    meter.value = Math.max(20 * Math.log10(peak), meter.value - METER_FALL_DB);
    this.#mutedSamples = peak ? 0 : this.#mutedSamples + samples.length;
    this.#sinceClipping = peak > CLIPPING ? 0 : this.#sinceClipping + samples.length;
    let warning = "";
    if (this.#mutedSamples > MUTE_SECONDS * this.rate) warning = "No sound. Is the microphone muted?";
    else if (this.#sinceClipping < this.rate) warning = "Too loud";
    if (byId("level-note").textContent !== warning) byId("level-note").textContent = warning;
  }

  close() {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.capture.port.onmessage = null;
    byId("listening").hidden = true;
    byId("timer").textContent = "";
    release(this.stream, this.context);
  }
}

/**
 * @param {MediaStream | undefined} stream
 * @param {AudioContext | undefined} context
 */
function release(stream, context) {
  for (const track of stream?.getTracks() ?? []) track.stop();
  context?.close();
  isTaken = false;
}
