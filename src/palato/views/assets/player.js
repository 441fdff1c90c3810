"use strict";
// The player: a timeline on a canvas, and a palate that follows the sound. Users' text is only ever set as text.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const BLANK = 255, HALF = 125, BINS = 128, GUTTER = 92;
const COLOURS = { ink: "#1c2530", blue: "#0b5394", grey: "#5d6975", line: "#b4bec9", pale: "#eef2f6", orange: "#b85c00" };

async function inflate(text) {
  const stream = new Blob([fromBase64(text)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// A frame's bytes are: drawn, unfamiliar, the features, the electrodes.
async function unpack(data) {
  const bytes = await inflate(data.frames), width = bytes.length / data.times.length;
  return {
    data,
    levels: data.spectrogram ? await inflate(data.spectrogram) : null,
    url: data.audio ? URL.createObjectURL(new Blob([fromBase64(data.audio)], { type: "audio/wav" })) : null,
    row: (frame) => bytes.subarray(frame * width, (frame + 1) * width),
    frameAt(time) {
      let low = 0, high = data.times.length - 1;
      while (low < high) {
        const middle = (low + high) >> 1;
        if ((data.times[middle] + data.times[middle + 1]) / 2 < time) low = middle + 1; else high = middle;
      }
      return low;
    },
  };
}

class Palate {
  constructor(svg) {
    const add = (name, attributes) => {
      const element = svg.appendChild(document.createElementNS(svg.namespaceURI, name));
      for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
      return element;
    };
    this.svg = svg;
    svg.setAttribute("viewBox", "0 0 100 110");
    add("path", { d: "M2 101 V48 C2 20 16 8 50 8 S98 20 98 48 V101 Z" });
    add("text", { x: 50, y: 5.5 }).textContent = "teeth";
    add("text", { x: 50, y: 108 }).textContent = "throat";
    this.electrodes = [];
    [0.86, 0.86, 0.94, 0.98, 1, 1, 1, 1].forEach((spread, row) => {
      for (let column = row ? 0 : 1; column < (row ? 8 : 7); column++) {
        const across = column - 3.5, arch = across * across * 0.11 * (7 - row);
        this.electrodes.push(add("circle", { cx: 50 + across * 11.3 * spread, cy: 17 + row * 10.9 + arch, r: 4.2 }));
      }
    });
  }

  show(row) {
    const isDrawn = Boolean(row && row[0] && row.length >= 64);
    this.svg.classList.toggle("blank", !isDrawn);
    this.svg.classList.toggle("odd", isDrawn && row[1] > 0);
    this.electrodes.forEach((circle, k) => circle.classList.toggle("on", isDrawn && row[row.length - 62 + k] > HALF));
  }
}

class Player {
  constructor() {
    this.canvas = byId("timeline");
    this.picture = document.createElement("canvas");
    this.palate = new Palate(byId("palate"));
    this.audio = new Audio();
    this.take = this.selection = this.playing = null;
    this.marks = [];
    this.onchange = () => {};
    byId("play").onclick = () => this.toggle();
    byId("speed").onchange = () => { if (this.playing) this.play(this.time, this.playing.until); };
    byId("zoom-in").onclick = () => this.zoom(0.5);
    byId("zoom-out").onclick = () => this.zoom(2);
    byId("zoom-all").onclick = () => this.look(this.take.data.start, this.take.data.end);
    byId("scrub").oninput = (event) => this.seek(Number(event.target.value));
    this.canvas.onpointerdown = (event) => this.drag(event);
    this.canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    document.addEventListener("keydown", (event) => this.key(event));
    new ResizeObserver(() => this.take && this.paint()).observe(this.canvas.parentElement);
  }

  show(take, marks = []) {
    this.pause();
    const { start, end, palate } = take.data;
    Object.assign(this, { take, marks, selection: null, time: start });
    if (take.url) this.audio.src = take.url;
    Object.assign(byId("scrub"), { min: start, max: end });
    byId("palate-title").textContent = palate ? `${palate.replace(" from EPG training", "")} palate` : "No palate";
    this.look(start, Math.min(end, start + 12));
  }

  // Moving about

  look(from, to) {
    const { start, end } = this.take.data, span = clamp(to - from, Math.min(0.1, end - start), end - start);
    this.from = clamp(from, start, end - span);
    this.to = this.from + span;
    this.paint();
  }

  zoom(factor, around = clamp(this.time, this.from, this.to)) {
    this.look(around - (around - this.from) * factor, around + (this.to - around) * factor);
  }

  move(time) {
    const span = this.to - this.from;
    this.time = clamp(time, this.take.data.start, this.take.data.end);
    if (this.time < this.from || this.time > this.to) this.look(this.time - span / 10, this.time + span * 0.9);
    else this.draw();
  }

  seek(time) {
    this.pause();
    this.move(time);
  }

  select(a, b) {
    this.selection = a === b ? null : [Math.min(a, b), Math.max(a, b)];
    this.draw();
  }

  timeAt(event) {
    return clamp(this.from + (event.offsetX - GUTTER) / (this.width - GUTTER) * (this.to - this.from), this.from, this.to);
  }

  drag(down) {
    const anchor = this.timeAt(down);
    const tier = this.tierRows.find(({ top }) => down.offsetY >= top && down.offsetY < top + 24);
    const [start, end] = tier?.intervals.find(([a, b]) => a <= anchor && anchor < b) ?? [];
    this.seek(anchor);
    this.select(start, end);
    this.canvas.setPointerCapture(down.pointerId);
    this.canvas.onpointermove = (event) => {
      if (Math.abs(event.offsetX - down.offsetX) < 4) return;
      this.time = this.timeAt(event);
      this.select(anchor, this.time);
    };
    this.canvas.onlostpointercapture = () => { this.canvas.onpointermove = null; };
  }

  wheel(event) {
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (event.ctrlKey) this.zoom(Math.exp(clamp(event.deltaY, -40, 40) / 150), this.timeAt(event));
    else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
      const shift = sideways / this.width * (this.to - this.from);
      this.look(this.from + shift, this.to + shift);
    } else return;
    event.preventDefault();
  }

  key(event) {
    const isBusy = event.target.matches("input[type=text], select, dialog *") || (event.key === " " && event.target.matches("button"));
    if (!this.take || !this.canvas.offsetParent || isBusy || event.ctrlKey || event.metaKey || event.altKey) return;
    const { times, start, end } = this.take.data, speed = byId("speed");
    const step = (by) => {
      const anchor = this.selection?.find((edge) => edge !== this.time) ?? this.time;
      this.seek(times[clamp(this.take.frameAt(this.time) + by, 0, times.length - 1)]);
      if (event.shiftKey) this.select(anchor, this.time);
    };
    const action = {
      " ": () => this.toggle(), arrowleft: () => step(-1), arrowright: () => step(1),
      "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2),
      home: () => this.seek(start), end: () => this.seek(end), escape: () => this.select(),
      s: () => { speed.selectedIndex = (speed.selectedIndex + 1) % speed.length; speed.onchange(); },
    }[event.key.toLowerCase()];
    if (action) { event.preventDefault(); action(); }
  }

  // Playing

  toggle() {
    const { start, end } = this.take.data;
    if (this.playing) this.pause();
    else if (this.selection) this.play(...this.selection);
    else this.play(this.time < end - 0.02 ? this.time : start, end);
  }

  play(from, until) {
    const rate = Number(byId("speed").value), began = performance.now(), { url, data } = this.take;
    const playing = this.playing = { until, isHeard: Boolean(url) };
    if (url) {
      Object.assign(this.audio, { currentTime: from - data.start, playbackRate: rate });
      this.audio.play().catch(() => { playing.isHeard = false; });
    }
    byId("play").textContent = "Pause";
    const tick = () => {
      if (this.playing !== playing) return;
      const time = playing.isHeard ? data.start + this.audio.currentTime : from + (performance.now() - began) / 1000 * rate;
      this.move(Math.min(time, until));
      if (time >= until || (playing.isHeard && this.audio.ended)) this.pause(); else requestAnimationFrame(tick);
    };
    requestAnimationFrame(tick);
  }

  pause() {
    this.playing = null;
    this.audio.pause();
    byId("play").textContent = "Play";
  }

  // Drawing: `paint` makes the picture of the visible stretch, and `draw` puts the cursor on it.

  x(time) {
    return GUTTER + (time - this.from) / (this.to - this.from) * (this.width - GUTTER);
  }

  paint() {
    const { data, levels } = this.take, ratio = window.devicePixelRatio || 1;
    const tiers = [...data.tiers, ...(this.marks.length ? [{ name: "tokens", intervals: this.marks, colour: "#fdebd3" }] : [])];
    const sound = levels ? 130 : 0, lane = 15;
    this.width = this.canvas.clientWidth || 800;
    this.height = sound + 4 + 26 * tiers.length + lane * data.features.length + (data.palate ? 62 : 0) + 24;
    this.canvas.style.height = `${this.height}px`;
    for (const canvas of [this.canvas, this.picture]) Object.assign(canvas, { width: this.width * ratio, height: this.height * ratio });
    const pen = this.picture.getContext("2d"), pixels = Math.max(1, Math.round((this.width - GUTTER) * ratio));
    const times = Array.from({ length: pixels }, (_, k) => this.from + (k + 0.5) / pixels * (this.to - this.from));
    const rows = times.map((time) => this.take.row(this.take.frameAt(time)));
    pen.scale(ratio, ratio);
    Object.assign(pen, { font: "12px system-ui, 'DejaVu Sans', sans-serif", textBaseline: "middle" });
    const name = (text, y) => {
      Object.assign(pen, { fillStyle: COLOURS.grey, textAlign: "right" });
      pen.fillText(text, GUTTER - 8, y, GUTTER - 10);
    };
    // Rows of colours, one for each pixel across, stretched into a band.
    const band = (top, height, count, colourAt) => {
      const image = new ImageData(pixels, count), sheet = new OffscreenCanvas(pixels, count);
      const words = new Uint32Array(image.data.buffer);
      for (let y = 0; y < count; y++) for (let k = 0; k < pixels; k++) words[y * pixels + k] = colourAt(k, y);
      sheet.getContext("2d").putImageData(image, 0, 0);
      pen.imageSmoothingEnabled = count > 8;
      pen.drawImage(sheet, GUTTER, top, this.width - GUTTER, height);
    };
    const inked = (share, k) => (Math.round(255 * share) << 24) | (rows[k][1] ? 0xaea49a : 0x94530b);
    if (levels) {
      const columns = times.map((time) => clamp(Math.floor((time - data.start) / data.spectrogramStep), 0, levels.length / BINS - 1));
      band(0, sound, BINS, (k, y) => (levels[columns[k] * BINS + BINS - 1 - y] ** 2 / 255) << 24);
      name("8 kHz", 7); name("4", sound / 2); name("0", sound - 6);
    }
    let top = sound + 4;
    this.tierRows = tiers.map((tier) => {
      name(tier.name, top + 12);
      this.paintTier(pen, tier, top);
      return { top: (top += 26) - 26, intervals: tier.intervals };
    });
    data.features.forEach((feature, index) => {
      name(feature, top + lane / 2);
      band(top + 1, lane - 2, 26, (k, y) => {
        const value = rows[k][2 + index];
        return value === BLANK ? 0 : value / 250 > 1 - (y + 0.5) / 26 ? inked(1, k) : 0xfff6f2ee;
      });
      top += lane;
    });
    if (data.palate) {
      name("front rows", top + 13); name("back rows", top + 55);
      band(top + 6, 56, 8, (k, y) => {
        const cells = rows[k].subarray(-62).subarray(y ? 8 * y - 2 : 0, 8 * y + 6);
        return rows[k][0] ? inked(cells.reduce((sum, value) => sum + (value > HALF), 0) / cells.length, k) : 0;
      });
      top += 62;
    }
    this.paintAxis(pen, top + 2);
    this.draw();
  }

  paintTier(pen, { intervals, colour }, top) {
    pen.textAlign = "center";
    for (const [start, end, label] of intervals) {
      if (end < this.from || start > this.to) continue;
      const left = Math.max(this.x(start), GUTTER), width = Math.min(this.x(end), this.width) - left;
      pen.fillStyle = colour ?? COLOURS.pale;
      pen.fillRect(left + 0.5, top, Math.max(width - 1, 1), 24);
      pen.fillStyle = COLOURS.ink;
      if (width > 7) pen.fillText(label, left + width / 2, top + 12.5, width - 2);
    }
  }

  paintAxis(pen, top) {
    const rough = (this.to - this.from) * 70 / (this.width - GUTTER), power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
    Object.assign(pen, { fillStyle: COLOURS.grey, textAlign: "right" });
    pen.fillText("seconds", GUTTER - 14, top + 13);
    pen.fillRect(GUTTER, top, this.width - GUTTER, 0.5);
    pen.textAlign = "center";
    for (let time = Math.ceil(this.from / step) * step; this.x(time) < this.width - 12; time += step) {
      pen.fillRect(this.x(time), top, 1, 4);
      pen.fillText(Number(time.toFixed(3)), this.x(time), top + 13);
    }
  }

  draw() {
    const pen = this.canvas.getContext("2d"), ratio = this.canvas.width / this.width, { data } = this.take;
    pen.reset();
    pen.drawImage(this.picture, 0, 0);
    pen.scale(ratio, ratio);
    if (this.selection) {
      const [left, right] = this.selection.map((time) => clamp(this.x(time), GUTTER, this.width));
      pen.fillStyle = "rgb(230 140 20 / 20%)";
      pen.fillRect(left, 0, right - left, this.height - 22);
    }
    pen.fillStyle = COLOURS.orange;
    if (this.time >= this.from) pen.fillRect(this.x(this.time) - 1, 0, 2, this.height - 18);
    const row = this.take.row(this.take.frameAt(this.time));
    const labels = data.tiers.map((tier) => tier.intervals.find(([a, b]) => a <= this.time && this.time < b)?.[2]);
    this.palate.show(row);
    byId("now").textContent = [...labels, row[0] ? "" : "no speech", row[1] ? "unfamiliar" : ""].filter(Boolean).join(" · ");
    byId("clock").textContent = `${this.time.toFixed(2)} s`
      + (this.selection ? ` · ${Math.round(1000 * (this.selection[1] - this.selection[0]))} ms selected` : "");
    byId("scrub").value = this.time;
    this.onchange();
  }
}
