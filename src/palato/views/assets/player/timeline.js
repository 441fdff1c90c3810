// The picture of a stretch of time: spectrogram, labels, features, rows of the palate, and the axis.

import { clamp, penOf } from "./dom.js";
import { PLACES } from "./palate.js";
import { BINS } from "./spectrogram.js";

/** @typedef {import("./frames.js").Tier} Tier */
/** @typedef {import("./frames.js").Frame} Frame */
/** @typedef {{start: number, end: number}} Stretch */

// Sizes, in CSS pixels. Features and the spectrogram share the height that the rest leave.
const GUTTER = 124;
const TIER = 22;
const PALATE_ROWS = 36;
const AXIS = 20;
const LANE = { least: 11, most: 18 };
const SPECTROGRAM = { least: 56, wanted: 110 };
const TICK_SPACING = 70;

const COLOURS = { ink: "#1c2530", grey: "#5d6975", pale: "#e3eaf2", cursor: "#b85c00", selection: "#e68c1433" };
// Pixels as a canvas stores them: alpha, blue, green and red.
const PIXELS = { blue: 0x94530b, grey: 0xaea49a, pale: 0xfff6f2ee };
const LANE_STEPS = 26;

/** @type {(frame: Frame, opacity: number) => number} */
const inked = (frame, opacity) => (Math.round(255 * opacity) << 24) | (frame.isUnfamiliar ? PIXELS.grey : PIXELS.blue);

export class Timeline {
  /** @type {Stretch} */
  view = { start: 0, end: 1 };
  /** @type {{top: number, tier: Tier}[]} */
  #tierRows = [];
  // The picture is painted when the view changes, and copied under the cursor as that moves.
  #picture = document.createElement("canvas");
  #pen = penOf(this.#picture);
  #width = 0;
  #height = 0;

  /** @param {HTMLCanvasElement} canvas It fills its parent. */
  constructor(canvas) {
    this.canvas = canvas;
    this.room = /** @type {HTMLElement} */ (canvas.parentElement);
  }

  /** @param {number} time */
  x(time) {
    const { start, end } = this.view;
    return GUTTER + ((time - start) / (end - start)) * (this.#width - GUTTER);
  }

  /** @param {number} x */
  timeAt(x) {
    const { start, end } = this.view;
    return start + clamp((x - GUTTER) / (this.#width - GUTTER), 0, 1) * (end - start);
  }

  /**
   * The label at a point, if there is one.
   * @param {number} x
   * @param {number} y
   */
  intervalAt(x, y) {
    const time = this.timeAt(x);
    const row = this.#tierRows.find(({ top }) => top <= y && y < top + TIER);
    return row?.tier.intervals.find(([start, end]) => start <= time && time < end);
  }

  /**
   * @param {import("./frames.js").Frames} frames
   * @param {Tier[]} tiers
   * @param {import("./spectrogram.js").Spectrogram | null} spectrogram
   */
  paint(frames, tiers, spectrogram) {
    const { features, palate, start } = frames.data;
    const fixed = TIER * tiers.length + (palate ? PALATE_ROWS : 0) + AXIS;
    const least = fixed + LANE.least * features.length + (spectrogram ? SPECTROGRAM.least : 0);
    this.room.style.minHeight = `${least}px`;
    this.#resize();
    const free = this.#height - fixed;
    const lane = clamp(Math.floor((free - SPECTROGRAM.wanted) / features.length), LANE.least, LANE.most);
    const columns = Math.max(1, Math.round((this.#width - GUTTER) * devicePixelRatio));
    const times = Array.from({ length: columns }, (_, k) => this.timeAt(GUTTER + (k + 0.5) / devicePixelRatio));
    const shown = times.map((time) => frames.at(time));

    let top = 0;
    if (spectrogram) {
      top = free - lane * features.length;
      this.#paintSpectrogram(spectrogram(times.map((time) => time - start)), top - 2);
    }
    this.#tierRows = tiers.map((tier, k) => ({ tier, top: top + k * TIER }));
    for (const row of this.#tierRows) this.#paintTier(row.tier, row.top);
    top += TIER * tiers.length;
    features.forEach((name, k) => this.#paintFeature(name, k, shown, top + k * lane, lane));
    top += lane * features.length;
    if (palate) this.#paintPalateRows(shown, top, this.#height - AXIS - top);
    this.#paintAxis(this.#height - AXIS + 1);
  }

  /**
   * Puts the cursor and the selection on the picture.
   * @param {number} time
   * @param {Stretch | null} selection
   */
  draw(time, selection) {
    const pen = penOf(this.canvas);
    pen.reset();
    pen.drawImage(this.#picture, 0, 0);
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (selection) {
      const [left, right] = [selection.start, selection.end].map((edge) => clamp(this.x(edge), GUTTER, this.#width));
      pen.fillStyle = COLOURS.selection;
      pen.fillRect(left, 0, right - left, this.#height - AXIS);
    }
    pen.fillStyle = COLOURS.cursor;
    if (time >= this.view.start) pen.fillRect(this.x(time) - 1, 0, 2, this.#height - AXIS);
  }

  #resize() {
    this.#width = Math.max(this.room.clientWidth, 2 * GUTTER);
    this.#height = Math.max(this.room.clientHeight, AXIS);
    for (const canvas of [this.canvas, this.#picture]) {
      canvas.width = this.#width * devicePixelRatio;
      canvas.height = this.#height * devicePixelRatio;
    }
    this.#pen.scale(devicePixelRatio, devicePixelRatio);
    this.#pen.font = "12px system-ui, 'DejaVu Sans', sans-serif";
    this.#pen.textBaseline = "middle";
  }

  /**
   * @param {string} text
   * @param {number} y
   */
  #name(text, y) {
    this.#pen.fillStyle = COLOURS.grey;
    this.#pen.textAlign = "right";
    this.#pen.fillText(text, GUTTER - 8, y, GUTTER - 10);
  }

  /**
   * A grid of pixels, stretched across the timeline.
   * @param {{top: number, height: number, columns: number, rows: number, isSmooth?: boolean}} band
   * @param {(column: number, row: number) => number} pixelAt
   */
  #paintBand({ top, height, columns, rows, isSmooth = true }, pixelAt) {
    const image = new ImageData(columns, rows);
    const pixels = new Uint32Array(image.data.buffer);
    for (let row = 0; row < rows; row++) {
      for (let column = 0; column < columns; column++) pixels[row * columns + column] = pixelAt(column, row);
    }
    const sheet = new OffscreenCanvas(columns, rows);
    sheet.getContext("2d")?.putImageData(image, 0, 0);
    this.#pen.imageSmoothingEnabled = isSmooth;
    this.#pen.drawImage(sheet, GUTTER, top, this.#width - GUTTER, height);
  }

  /**
   * @param {Uint8ClampedArray} levels
   * @param {number} height
   */
  #paintSpectrogram(levels, height) {
    const band = { top: 0, height, columns: levels.length / BINS, rows: BINS };
    this.#paintBand(band, (column, row) => (levels[(column + 1) * BINS - 1 - row] ** 2 / 255) << 24);
    this.#name("8 kHz", 7);
    this.#name("4", height / 2);
    this.#name("0", height - 6);
  }

  /**
   * @param {Tier} tier
   * @param {number} top
   */
  #paintTier({ name, intervals, colour = COLOURS.pale }, top) {
    const pen = this.#pen;
    this.#name(name, top + TIER / 2);
    pen.textAlign = "center";
    for (const [start, end, label] of intervals) {
      if (end < this.view.start || start > this.view.end) continue;
      const left = Math.max(this.x(start), GUTTER);
      const width = Math.min(this.x(end), this.#width) - left;
      pen.fillStyle = colour;
      pen.fillRect(left + 0.5, top, Math.max(width - 1, 1), TIER - 2);
      pen.fillStyle = COLOURS.ink;
      // A label squeezed to under half its width cannot be read.
      if (2 * width > pen.measureText(label).width) pen.fillText(label, left + width / 2, top + TIER / 2, width - 2);
    }
  }

  /**
   * @param {string} name
   * @param {number} index
   * @param {Frame[]} shown
   * @param {number} top
   * @param {number} height
   */
  #paintFeature(name, index, shown, top, height) {
    this.#name(name, top + height / 2);
    this.#paintBand({ top: top + 1, height: height - 2, columns: shown.length, rows: LANE_STEPS }, (column, row) => {
      const probability = shown[column].feature(index);
      if (probability === null) return 0;
      return probability > 1 - (row + 0.5) / LANE_STEPS ? inked(shown[column], 1) : PIXELS.pale;
    });
  }

  /**
   * @param {Frame[]} shown
   * @param {number} top
   * @param {number} height
   */
  #paintPalateRows(shown, top, height) {
    const shares = shown.map(({ contacts }) => {
      const rows = new Float32Array(8);
      contacts?.forEach((isTouched, k) => {
        const { row } = PLACES[k];
        if (isTouched) rows[row] += 1 / (row ? 8 : 6);
      });
      return rows;
    });
    this.#name("front rows", top + 11);
    this.#name("back rows", top + height - 7);
    const band = { top: top + 4, height: height - 4, columns: shown.length, rows: 8, isSmooth: false };
    this.#paintBand(band, (column, row) => inked(shown[column], shares[column][row]));
  }

  /** @param {number} top */
  #paintAxis(top) {
    const pen = this.#pen;
    const rough = this.timeAt(GUTTER + TICK_SPACING) - this.view.start;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    pen.fillStyle = COLOURS.grey;
    pen.textAlign = "left";
    pen.fillText("seconds", GUTTER - TICK_SPACING, top + 12);
    pen.fillRect(GUTTER, top, this.#width - GUTTER, 0.5);
    pen.textAlign = "center";
    for (let time = Math.ceil(this.view.start / step) * step; this.x(time) < this.#width - 12; time += step) {
      pen.fillRect(this.x(time), top, 1, 4);
      pen.fillText(String(Number(time.toFixed(3))), this.x(time), top + 12);
    }
  }
}
