// Comparing two groups of tokens, or two whole recordings, on a sheet.

import { byId, find } from "../player/dom.js";
import { shown } from "./dates.js";
import { fetchSheet } from "./sheets.js";
import { events, place } from "./state.js";
import { fillSelect, onPress } from "./widgets.js";

/** @typedef {{path: string, id: string}} Member A token or, without an id, all the speech of a recording. */
/** @typedef {{name: string, members: Member[]}} Group */

const selects = [find("side-a", HTMLSelectElement), find("side-b", HTMLSelectElement)];
/** @type {Group[]} */
let groups = [];
/** The groups that the user chose herself. */
let chosen = ["", ""];

/**
 * Each name in all recordings, on each day and in each recording; then each whole recording.
 * @param {import("./types.js").Recordings} recordings
 */
function groupsOf({ takes, tokens }) {
  /** @type {Map<string, Member[]>} */
  const found = new Map();
  /** @type {(name: string, member: Member) => void} */
  const add = (name, member) => void found.set(name, [...(found.get(name) ?? []), member]);
  const dates = new Map(takes.map(({ path, date }) => [path, shown(date)]));
  const titles = new Map(takes.map(({ path, name }) => [path, `${name}, ${dates.get(path)}`]));
  for (const { path, id, name } of tokens) add(`every “${name}”`, { path, id });
  if (new Set(tokens.map(({ path }) => dates.get(path))).size > 1) {
    for (const { path, id, name } of tokens) add(`“${name}” on ${dates.get(path)}`, { path, id });
  }
  for (const { path, id, name } of tokens) add(`“${name}” in ${titles.get(path)}`, { path, id });
  for (const { path } of takes) add(`all of ${titles.get(path)}`, { path, id: "" });
  return [...found].map(([name, members]) => ({ name, members }));
}

/** @type {(a: Group, b: Group) => boolean} */
const overlap = (a, b) =>
  a.members.some((x) => b.members.some((y) => x.path === y.path && (x.id === y.id || !x.id || !y.id)));

/** The user's choices, or else the first two groups that share no token. */
function defaultPair() {
  const [first, second] = chosen.map((name) => groups.find((group) => group.name === name));
  for (const a of first ? [first] : groups) {
    const b = (second ? [second] : groups).find((group) => !overlap(a, group));
    if (b) return [a, b];
  }
  return [first, second];
}

/** @param {import("./types.js").Recordings} recordings */
export function showGroups(recordings) {
  groups = groupsOf(recordings);
  showPair();
}

function showPair() {
  const pair = defaultPair();
  /** @type {[string, string][]} */
  const options = [["", "Choose…"], ...groups.map(({ name }) => /** @type {[string, string]} */ ([name, name]))];
  selects.forEach((select, side) => fillSelect(select, options, pair[side]?.name ?? ""));
  find("compare", HTMLButtonElement).disabled = !pair.every(Boolean) || pair[0] === pair[1];
}

selects.forEach((select, side) => {
  select.onchange = () => {
    chosen[side] = select.value;
    showPair();
  };
});
events.addEventListener("leave", () => (chosen = ["", ""]));
onPress(byId("compare"), () => {
  const [a, b] = selects.map(({ value }) => groups.find(({ name }) => name === value));
  return fetchSheet("compare", { client: place.client, a, b });
});
