// Following a voice: the microphone's samples go to the server, and the newest frame comes back. Nothing is kept.

import { Frame } from "../player/frames.js";
import { addressOf } from "./api.js";
import { Microphone } from "./microphone.js";

/** @typedef {{onFrame: (frame: Frame, heard: string, isHeld: boolean) => void, onEnd: (reason: string) => void}} Listener */

// When the server falls further behind than this many pieces, sound is dropped, so that the palate stays with the voice.
const MOST_HELD = 32;
const PATIENCE_MILLISECONDS = 15000;

export class Live {
  /** @type {Float32Array<ArrayBuffer>[]} */
  #held = [];
  /** @type {Microphone | null} */
  #microphone = null;
  /** @type {WebSocket | null} */
  #socket = null;
  #isWaiting = true;
  #isStopped = false;
  #timer = 0;

  /** @param {Listener} listener */
  constructor(listener) {
    this.listener = listener;
  }

  /** @param {string} language Whose sounds are listened for. */
  async start(language) {
    this.#microphone = await Microphone.open({
      onSamples: (samples) => this.#push(samples),
      onLost: (reason) => this.listener.onEnd(reason),
    });
    if (this.#isStopped) return this.stop();
    const socket = new WebSocket(
      `ws://${location.host}${addressOf("/live", { rate: this.#microphone.rate, language })}`,
    );
    socket.onopen = () => (this.#isWaiting = false);
    socket.onmessage = ({ data }) => {
      /** @type {{frame?: number[], heard?: string, isHeld?: boolean, error?: string}} */
      const { frame, heard = "", isHeld = false, error } = JSON.parse(data);
      this.#isWaiting = false;
      if (error) this.listener.onEnd(`Practice stopped: ${error}.`);
      else if (frame) this.listener.onFrame(new Frame(Uint8Array.from(frame)), heard, isHeld);
    };
    socket.onclose = () => this.listener.onEnd("palato is not running. Start it again with: palato serve");
    this.#socket = socket;
    this.#expectAnswer();
  }

  /** @param {Float32Array<ArrayBuffer>} samples */
  #push(samples) {
    this.#held = [...this.#held.slice(1 - MOST_HELD), samples];
    if (this.#isWaiting) return;
    this.#isWaiting = true;
    this.#socket?.send(new Blob(this.#held.splice(0)));
    this.#expectAnswer();
  }

  #expectAnswer() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.listener.onEnd("palato is not answering."), PATIENCE_MILLISECONDS);
  }

  stop() {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    this.#microphone?.close();
    if (this.#socket) Object.assign(this.#socket, { onclose: null, onmessage: null }).close();
  }
}
