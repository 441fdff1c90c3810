// The player's buttons, keys, dragging and wheel.

import { byId, clamp, find } from "./dom.js";
import { handleKey } from "./keys.js";

/** @typedef {import("./player.js").Player} Player */

// A press that moves by fewer pixels is a click.
const LEAST_DRAG = 4;
const WHEEL = { mostPerTurn: 40, perFold: 150 };

// Whether the present drag has gone further across than up or down, and so is not meant to scroll the page.
let isSideways = false;

/** @param {Player} player */
export function connectControls(player) {
  const { canvas } = player.timeline;
  const scrub = find("scrub", HTMLInputElement);
  const speed = find("speed", HTMLSelectElement);
  byId("play").onclick = () => player.toggle();
  byId("zoom-in").onclick = () => player.zoom(0.5);
  byId("zoom-out").onclick = () => player.zoom(2);
  byId("zoom-selection").onclick = () => player.zoomToSelection();
  byId("zoom-all").onclick = () => player.look(player.extent);
  speed.onchange = () => player.setSpeed(Number(speed.value));
  // Once a speed is chosen, Space and the sideways arrows belong to the sound again.
  speed.onkeydown = (event) => {
    if (![" ", "ArrowLeft", "ArrowRight"].includes(event.key)) return;
    event.preventDefault();
    canvas.focus();
    canvas.dispatchEvent(new KeyboardEvent("keydown", event));
  };
  scrub.oninput = () => player.seek(scrub.valueAsNumber);
  canvas.onpointerdown = (event) => drag(player, event);
  // Left to the browser, a quick drag becomes a flick, and the next tap only stops that.
  canvas.addEventListener("touchmove", keepSidewaysTouch, { passive: false });
  canvas.addEventListener("wheel", (event) => turnWheel(player, event), { passive: false });

  const slower = () => {
    speed.selectedIndex = (speed.selectedIndex + 1) % speed.length;
    player.setSpeed(Number(speed.value));
  };
  document.addEventListener("keydown", (event) => {
    if (!player.recording || !canvas.checkVisibility()) return;
    handleKey(event, {
      " ": () => player.toggle(),
      arrowleft: () => player.step(-1, event.shiftKey),
      arrowright: () => player.step(1, event.shiftKey),
      "+": () => player.zoom(0.5),
      "=": () => player.zoom(0.5),
      "-": () => player.zoom(2),
      ".": () => player.zoomToSelection(),
      ",": slower,
      s: slower,
      home: () => player.seek(player.extent.start),
      end: () => player.seek(player.extent.end),
      escape: () => player.select(null),
    });
  });
}

/**
 * A click moves the cursor, or selects the label under it. A drag selects.
 * @param {Player} player
 * @param {PointerEvent} down
 */
function drag(player, down) {
  const { timeline } = player;
  const anchor = timeline.timeAt(down.offsetX);
  const interval = timeline.intervalAt(down.offsetX, down.offsetY);
  player.seek(anchor);
  if (interval) player.select({ start: interval[0], end: interval[1] });
  timeline.canvas.setPointerCapture(down.pointerId);
  isSideways = false;
  timeline.canvas.onpointermove = ({ offsetX, offsetY }) => {
    const across = Math.abs(offsetX - down.offsetX);
    if (across < LEAST_DRAG) return;
    isSideways ||= across > Math.abs(offsetY - down.offsetY);
    player.selectFrom(anchor, timeline.timeAt(offsetX));
  };
  timeline.canvas.onlostpointercapture = () => (timeline.canvas.onpointermove = null);
}

/** @param {TouchEvent} event */
function keepSidewaysTouch(event) {
  if (isSideways && event.cancelable) event.preventDefault();
}

/**
 * @param {Player} player
 * @param {WheelEvent} event
 */
function turnWheel(player, event) {
  const { view, canvas } = player.timeline;
  if (event.ctrlKey) {
    const turn = clamp(event.deltaY, -WHEEL.mostPerTurn, WHEEL.mostPerTurn);
    player.zoom(Math.exp(turn / WHEEL.perFold), player.timeline.timeAt(event.offsetX));
  } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    const shift = (sideways / canvas.clientWidth) * (view.end - view.start);
    player.look({ start: view.start + shift, end: view.end + shift });
  } else {
    return;
  }
  event.preventDefault();
}
