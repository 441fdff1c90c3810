// The player's state: the recording, the cursor and the selection. It sends "change" when any of them does.

import { connectControls } from "./controls.js";
import { byId, clamp, find } from "./dom.js";
import { Palate } from "./palate.js";
import { Playback } from "./playback.js";
import { Timeline } from "./timeline.js";

/** @typedef {import("./timeline.js").Stretch} Stretch */
/**
 * @typedef {object} Recording
 * @property {import("./frames.js").Frames} frames
 * @property {import("./sound.js").Sound | null} sound It begins at the frames' `start`.
 * @property {import("./spectrogram.js").Spectrogram | null} spectrogram
 */
/** @typedef {{view: Stretch, time: number, selection: Stretch | null}} Place */

const FIRST_VIEW_SECONDS = 12;
const NARROWEST_VIEW_SECONDS = 0.05;
// The share of a view that is left beside the cursor or the selection.
const MARGIN = 0.1;

export class Player extends EventTarget {
  /** @type {Recording | null} */
  recording = null;
  /** @type {Stretch | null} */
  selection = null;
  time = 0;
  speed = 1;
  timeline = new Timeline(find("timeline", HTMLCanvasElement));
  /** @type {import("./frames.js").Tier[]} */
  #addedTiers = [];
  /** @type {Playback | null} */
  #playback = null;
  #palate = new Palate(find("palate", SVGSVGElement));

  constructor() {
    super();
    connectControls(this);
    new ResizeObserver(() => this.#paint()).observe(this.timeline.room);
  }

  /** @returns {Stretch} */
  get extent() {
    const { start = 0, end = 1 } = this.recording?.frames.data ?? {};
    return { start, end };
  }

  /** @returns {Place} */
  get place() {
    return { view: this.timeline.view, time: this.time, selection: this.selection };
  }

  /**
   * @param {Recording} recording
   * @param {Place} [place] Where the user was, if she has seen it before.
   */
  show(recording, place) {
    this.pause();
    this.recording = recording;
    byId("player").hidden = false;
    const { start, end, palate, key } = recording.frames.data;
    this.time = place?.time ?? start;
    this.selection = place?.selection ?? null;
    Object.assign(byId("scrub"), { min: start, max: end });
    byId("palate-title").textContent = palate ? `${palate.replace(" from EPG training", "")} palate` : "No palate";
    byId("key").textContent = key;
    this.look(place?.view ?? { start, end: start + FIRST_VIEW_SECONDS });
  }

  /** @param {import("./frames.js").Tier[]} tiers To show below the recording's own. */
  addTiers(tiers) {
    this.#addedTiers = tiers;
    this.#paint();
  }

  /** @param {Stretch} wanted */
  look(wanted) {
    const { start, end } = this.extent;
    const span = Math.min(Math.max(wanted.end - wanted.start, NARROWEST_VIEW_SECONDS), end - start);
    const first = clamp(wanted.start, start, end - span);
    this.timeline.view = { start: first, end: first + span };
    this.#paint();
  }

  /**
   * @param {number} factor
   * @param {number} around
   */
  zoom(factor, around = clamp(this.#shownTime, this.timeline.view.start, this.timeline.view.end)) {
    const { start, end } = this.timeline.view;
    this.look({ start: around - (around - start) * factor, end: around + (end - around) * factor });
  }

  zoomToSelection(margin = MARGIN) {
    if (!this.selection) return;
    const { start, end } = this.selection;
    this.look({ start: start - margin * (end - start), end: end + margin * (end - start) });
  }

  /**
   * Moves the cursor, and leaves the selection behind.
   * @param {number} time
   */
  seek(time) {
    this.pause();
    this.selection = null;
    this.#move(time);
  }

  /** @param {Stretch | null} stretch */
  select(stretch) {
    if (stretch) this.selectFrom(stretch.start, stretch.end);
    else this.seek(this.time);
  }

  /**
   * @param {number} anchor
   * @param {number} time Where the cursor goes.
   */
  selectFrom(anchor, time) {
    this.pause();
    this.selection = anchor === time ? null : { start: Math.min(anchor, time), end: Math.max(anchor, time) };
    this.#move(time);
  }

  /**
   * @param {number} count Frames to move by.
   * @param {boolean} isSelecting
   */
  step(count, isSelecting) {
    if (!this.recording) return;
    const { frames } = this.recording;
    const { times } = frames.data;
    const time = times[clamp(frames.indexAt(this.time) + count, 0, times.length - 1)];
    if (!isSelecting) this.seek(time);
    else if (this.time === this.selection?.start) this.selectFrom(this.selection.end, time);
    else if (this.time === this.selection?.end) this.selectFrom(this.selection.start, time);
    else this.selectFrom(this.time, time);
  }

  /** @param {number} speed */
  setSpeed(speed) {
    this.speed = speed;
    if (this.#playback) this.#play({ start: this.time, end: (this.selection ?? this.extent).end });
  }

  toggle() {
    const { start, end } = this.extent;
    if (this.#playback) this.pause();
    else if (this.selection) this.#play(this.selection);
    else this.#play({ start: this.time < end - NARROWEST_VIEW_SECONDS ? this.time : start, end });
  }

  pause() {
    this.#playback?.stop();
  }

  /** @param {Stretch} stretch */
  #play({ start, end }) {
    const offset = this.extent.start;
    const inSound = { start: start - offset, end: end - offset };
    this.#playback = new Playback(this.recording?.sound ?? null, inSound, this.speed, {
      onTime: (time) => this.#move(time < inSound.end ? offset + time : end),
      onStop: () => {
        this.#playback = null;
        this.#draw();
      },
    });
    this.#move(start);
  }

  /** @param {number} time */
  #move(time) {
    const { start, end } = this.timeline.view;
    this.time = clamp(time, this.extent.start, this.extent.end);
    const first = this.time - MARGIN * (end - start);
    if (this.time < start || this.time > end) this.look({ start: first, end: first + end - start });
    else this.#draw();
  }

  /** A selection at rest is shown by its middle, as a target is: its edges already belong to the next sounds. */
  get #shownTime() {
    if (!this.selection || this.#playback) return this.time;
    const { start, end } = this.selection;
    return this.time === start || this.time === end ? (start + end) / 2 : this.time;
  }

  #paint() {
    if (!this.recording || !this.timeline.room.checkVisibility()) return;
    const { frames, spectrogram } = this.recording;
    this.timeline.paint(frames, [...frames.data.tiers, ...this.#addedTiers], spectrogram);
    this.#draw();
  }

  #draw() {
    if (!this.recording) return;
    const { frames } = this.recording;
    const time = this.#shownTime;
    const frame = frames.at(time);
    const notes = frames.data.tiers.map(({ intervals }) => intervals.find(([a, b]) => a <= time && time < b)?.[2]);
    if (!frame.isDrawn) notes.push("no speech");
    if (frame.isUnfamiliar) notes.push("unfamiliar");
    if (time !== this.time) notes.push("middle of the selection");
    const clock = [`${(Math.round(100 * this.time) / 100).toFixed(2)} s`];
    if (this.selection) clock.push(`${Math.round(1000 * (this.selection.end - this.selection.start))} ms selected`);

    this.timeline.draw(this.time, this.selection);
    this.#palate.show(frame);
    byId("now").textContent = notes.filter(Boolean).join(" · ");
    byId("clock").textContent = clock.join(" · ");
    byId("play").textContent = this.#playback ? "Pause" : "Play";
    find("scrub", HTMLInputElement).valueAsNumber = this.time;
    find("zoom-selection", HTMLButtonElement).disabled = !this.selection;
    this.dispatchEvent(new Event("change"));
  }
}
