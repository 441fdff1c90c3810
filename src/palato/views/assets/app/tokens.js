// Tokens: stretches that the user marked and named, and the one that is pinned as a target.

import { byId, element, find } from "../player/dom.js";
import { Frame } from "../player/frames.js";
import { isForThePage } from "../player/keys.js";
import { Palate } from "../player/palate.js";
import { discard } from "./bin.js";
import { shown } from "./dates.js";
import { change, place } from "./state.js";
import { ask, button, fill } from "./widgets.js";

/** @typedef {import("./types.js").Token} Token */
/** @typedef {import("./types.js").Recordings} Recordings */
/** @typedef {import("../player/player.js").Player} Player */
/** @typedef {(path: string, stretch: import("../player/timeline.js").Stretch) => Promise<void>} Show */

const COLOUR = "#fdebd3";

const nameField = find("token-name", HTMLInputElement);
const targetPalate = new Palate(find("target-palate", SVGSVGElement));
/** @type {Player} */
let player;
/** @type {Show} */
let show;

/** @param {Token} token */
export const frameOf = ({ frame }) => frame && new Frame(Uint8Array.from(frame));

/** @param {Recordings} recordings */
export function showTokens(recordings) {
  const { tokens, pinned } = recordings;
  const own = tokens.filter(({ path }) => path === place.path);
  /** @type {import("../player/frames.js").Interval[]} */
  const intervals = own.map(({ start, end, name }) => [start, end, name]);
  player.addTiers(own.length ? [{ name: "tokens", intervals, colour: COLOUR }] : []);
  const others = tokens.filter(({ path }) => path !== place.path);
  fill(
    byId("tokens"),
    [...own, ...others].map((token) => cardFor(token, recordings)),
  );
  const target = tokens.find(({ id }) => id === pinned);
  byId("target").hidden = !target;
  byId("target-title").textContent = `Target “${target?.name}”, estimated`;
  targetPalate.show(target && frameOf(target));
}

/**
 * @param {Token} token
 * @param {Recordings} recordings
 */
function cardFor(token, { takes, pinned }) {
  const { id, path, name, start } = token;
  const take = takes.find((each) => each.path === path);
  const palate = new Palate();
  palate.show(frameOf(token));
  /** @type {(label: string, action: () => unknown) => HTMLButtonElement} */
  const action = (label, run) =>
    button(label, run, { name: `${label.replace("Unpin", "Pin")} ${id}`, className: "quiet" });
  const isPinned = id === pinned;
  const about = element(
    "div",
    {},
    element("b", {}, name),
    " ",
    element("small", {}, `${take?.name}, ${take && shown(take.date)}, ${start.toFixed(2)} s`),
    element("br"),
    action("Play", () => show(path, token).then(() => player.toggle())),
    action(isPinned ? "Unpin" : "Pin", () => change("pin", { client: place.client, id: isPinned ? "" : id })),
    action("Rename", () => rename(token)),
    action("Delete", () => discard("delete_token", { path, id })),
  );
  return element("div", { className: "token" }, palate.svg, about);
}

/** @param {Token} token */
function rename({ id, path, name }) {
  ask({
    title: "Rename token",
    fields: [{ name: "name", label: "Name", value: name }],
    submit: (values) => change("rename_token", { path, id, ...values }),
  });
}

async function mark() {
  if (!player.selection) return;
  const { start, end } = player.selection;
  player.timeline.canvas.focus();
  await change("add_token", { path: place.path, start, end, name: nameField.value.trim() || "token" });
}

/**
 * With a selection, a letter or a digit starts its name, and is no shortcut.
 * @param {KeyboardEvent} event
 */
function startName(event) {
  if (!player.selection || !nameField.checkVisibility() || !isForThePage(event)) return;
  if (!/^([\p{L}\p{N}]|Dead|Process)$/u.test(event.key)) return;
  event.stopPropagation();
  nameField.value = "";
  nameField.focus();
}

/**
 * @param {Player} own
 * @param {Show} showStretch
 */
export function connectTokens(own, showStretch) {
  player = own;
  show = showStretch;
  player.addEventListener("change", () => (find("mark", HTMLButtonElement).disabled = !player.selection));
  document.addEventListener("keydown", startName, true);
  byId("marking").onsubmit = (event) => {
    event.preventDefault();
    mark();
  };
}
