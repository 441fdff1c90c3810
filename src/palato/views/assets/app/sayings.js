// The sayings of the word in view: a verdict on each sound, which the therapist plays, and confirms or corrects.

import { byId, element, find } from "../player/dom.js";
import { Palate } from "../player/palate.js";
import { Playback, stopPlaying } from "../player/playback.js";
import { call } from "./api.js";
import { change } from "./state.js";
import { guarded } from "./status.js";
import { deleteTake, editTake, isUnderWay, load, noticeFor } from "./takes.js";
import { showInTracks } from "./tracks.js";
import { ask, button, fill, onPress } from "./widgets.js";

/** @typedef {import("./types.js").SoundRow} SoundRow */
/** @typedef {import("./types.js").Verdict} Verdict */
/** @typedef {import("./types.js").Visit["takes"][number]} Take */
/** @typedef {{take: Take, rows: SoundRow[], row: SoundRow}} Choice A sound, with its saying and its take. */

export const MARKS = { right: "✓", wrong: "✗", unsure: "?" };
const LEFT_OUT = "–";

const saidPalate = new Palate(find("said-palate", SVGSVGElement));
const wantedPalate = new Palate(find("wanted-palate", SVGSVGElement));
/** @type {Take[]} */
let takes = [];
/** @type {Record<string, boolean[]>} */
let palates = {};
let chosenKey = "";

/** @param {Choice} choice */
const keyOf = ({ take, row }) => [take.path, row.word, row.attempt, row.sound].join("|");

/** @returns {Choice[]} */
const choices = () => takes.flatMap((take) => take.sayings.flatMap((rows) => rows.map((row) => ({ take, rows, row }))));

const chosen = () => choices().find((choice) => keyOf(choice) === chosenKey);

/**
 * @param {Take[]} own The word's takes, with only its sayings.
 * @param {Record<string, boolean[]>} typical The typical palate of each target.
 */
export function showSayings(own, typical) {
  const known = new Set(choices().map(({ take }) => take.path));
  takes = own;
  palates = typical;
  const fresh = choices().filter(({ take }) => !known.has(take.path));
  if (fresh.length || !chosen()) {
    const candidates = fresh.length ? fresh : choices();
    const first = candidates.find(({ row }) => row.verdict !== "right" && !row.checked) ?? candidates.at(0);
    chosenKey = first ? keyOf(first) : "";
  }
  render();
}

function render() {
  const rows = takes.flatMap((take) => {
    if (take.sayings.length) return take.sayings.map((saying) => sayingRow(take, saying));
    const notice = noticeFor(take);
    if (!isUnderWay(take)) notice.append(...takeButtons(take));
    return [notice];
  });
  const notes = new Set(takes.flatMap((take) => take.notes.map((note) => `${take.name}: ${note}.`)));
  fill(byId("sayings"), [...rows, ...[...notes].map((note) => element("p", { className: "flags" }, note))]);
  byId("sayings").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  showChosen();
}

/** @param {Take} take */
function takeButtons(take) {
  return [
    button("Edit", () => editTake(take), { name: `Edit ${take.path}`, className: "quiet" }),
    button("Delete recording", () => deleteTake(take), { name: `Delete ${take.path}`, className: "quiet" }),
  ];
}

/**
 * @param {Take} take
 * @param {SoundRow[]} rows
 */
function sayingRow(take, rows) {
  const [{ word, attempt, pick, start }] = rows;
  const name = keyOf({ take, rows, row: rows[0] });
  const title = take.sayings.length > 1 ? `${take.name}: ${word}, attempt ${attempt}` : take.name;
  const about = element("div", { className: "bar about" }, element("small", { className: "grow" }, title));
  if (start === null) about.append(element("span", { className: "flags" }, "This word was not found."));
  /** @type {(label: string, isChilds: boolean, isPressed: boolean) => HTMLButtonElement} */
  const picker = (label, isChilds, isPressed) =>
    button(label, () => change("pick", { path: take.path, word, attempt, is_childs: isChilds }), {
      name: `Pick ${isChilds} ${name}`,
      className: "quiet",
      ariaPressed: String(isPressed),
    });
  const hasRivals = takes.flatMap((each) => each.sayings).filter(([row]) => row.word === word).length > 1;
  if (hasRivals || pick === "yes") {
    about.append(picker(pick === "yes" ? "✓ This one counts" : "Count this one", true, pick === "yes"));
  }
  about.append(picker(pick === "no" ? "✓ Ruled out" : "Rule out", false, pick === "no"));
  about.append(...takeButtons(take));
  const chips = element("div", { className: "chips" }, ...rows.map((row) => chipFor({ take, rows, row })));
  return element("div", { className: pick === "no" ? "saying passed-over" : "saying" }, about, chips);
}

/** @param {Choice} choice */
function chipFor(choice) {
  const { target, heard, verdict, checked } = choice.row;
  const sound = heard === target || verdict === "right" ? target || "+" : `${target || "+"} → ${heard || LEFT_OUT}`;
  const content = [
    element("b", {}, sound),
    element("span", {}, `${MARKS[verdict]} ${verdict}`),
    element("small", {}, checked ? "checked" : ""),
  ];
  const chip = button(content, () => {}, {
    name: keyOf(choice),
    className: `chip ${verdict}`,
    ariaCurrent: String(keyOf(choice) === chosenKey),
  });
  chip.onclick = guarded(() => {
    chosenKey = keyOf(choice);
    render();
    return play(false);
  });
  return chip;
}

/** @param {SoundRow} row */
function describe({ target, heard, verdict, process, note }) {
  let said = `Heard as ${heard}`;
  if (!heard) said = target ? "Left out" : "Nothing was added";
  else if (heard === MARKS.unsure) said = "Heard as another sound";
  else if (!target) said = `${heard} was added`;
  const why = verdict === "unsure" && process ? `perhaps ${process}` : process;
  return [said, why, note].filter(Boolean).join(" · ");
}

/**
 * When a sound was said, or null if it was not.
 * @param {SoundRow} first
 * @param {SoundRow} last
 */
function stretchOf({ start }, { end }) {
  return start !== null && end !== null && end > start ? { start, end } : null;
}

async function showChosen() {
  const choice = chosen();
  find("judging", HTMLFieldSetElement).disabled = !choice;
  byId("wanted-title").textContent = choice?.row.target ? `Target: ${choice.row.target}` : "Target";
  byId("sound-note").textContent = choice ? describe(choice.row) : "";
  wantedPalate.show(choice && { contacts: palates[choice.row.target] });
  const stretch = choice && stretchOf(choice.row, choice.row);
  if (!stretch) return saidPalate.show(null);
  const { frames } = await load(choice.take);
  if (keyOf(choice) === chosenKey) saidPalate.show(frames.middleOf(stretch));
}

/** @param {Choice} choice */
const wordOf = ({ rows }) => stretchOf(rows[0], rows[rows.length - 1]);

/** @param {boolean} isWholeWord A sound that was left out is also played as its word. */
async function play(isWholeWord) {
  const choice = chosen();
  if (!choice) return;
  const { frames, sound } = await load(choice.take);
  const own = isWholeWord ? null : stretchOf(choice.row, choice.row);
  const stretch = own ?? wordOf(choice) ?? frames.data;
  new Playback(sound, stretch, 1, { onTime: (time) => saidPalate.show(frames.at(time)), onStop: showChosen });
}

/** @param {number} count */
function step(count) {
  const all = choices();
  const next = all[all.findIndex((choice) => keyOf(choice) === chosenKey) + count];
  if (!next) return;
  stopPlaying();
  chosenKey = keyOf(next);
  render();
}

/**
 * @param {Choice} choice
 * @param {{verdict?: Verdict, heard?: string}} judgement
 */
function correct({ take, row }, judgement) {
  const { word, attempt, sound } = row;
  return change("correct", { path: take.path, version: take.version, word, attempt, sound, ...judgement });
}

/** @param {Verdict} [verdict] Without one, she confirms what is shown. */
async function judge(verdict) {
  const choice = chosen();
  if (!choice) return;
  step(1);
  await correct(choice, { verdict: verdict ?? choice.row.verdict });
}

async function askWhatWasHeard() {
  const choice = chosen();
  if (!choice) return;
  /** @type {import("./types.js").Phone[]} */
  const phones = await call("phones", { language: choice.take.language });
  /** @param {string} heard */
  const enter = (heard) => {
    const form = find("ask-form", HTMLFormElement);
    Object.assign(form.elements.namedItem("heard") ?? {}, { value: heard });
    form.requestSubmit();
  };
  const keys = phones.map(({ ipa }) => button(ipa, () => enter(ipa)));
  ask({
    title: `What did you hear for ${choice.row.target || "the added sound"}?`,
    content: [element("div", { className: "phones" }, ...keys)],
    fields: [{ name: "heard", label: "Or type it in IPA", value: choice.row.heard }],
    submit: ({ heard }) => correct(choice, { heard }),
    others: [{ label: "It was left out", run: () => correct(choice, { heard: "" }) }],
  });
}

async function showTracks() {
  const choice = chosen();
  if (choice) await showInTracks(choice.take.path, wordOf(choice));
}

/**
 * @param {KeyboardEvent} event
 * @returns {import("../player/keys.js").KeyActions}
 */
export function soundKeys(event) {
  return {
    " ": () => play(event.shiftKey),
    arrowleft: () => step(-1),
    arrowright: () => step(1),
    c: () => judge(),
    r: () => judge("right"),
    w: () => judge("wrong"),
    u: () => judge("unsure"),
    h: askWhatWasHeard,
    t: showTracks,
  };
}

byId("play-sound").onclick = guarded(() => play(false));
byId("play-word").onclick = guarded(() => play(true));
onPress(byId("confirm"), () => judge());
for (const verdict of /** @type {Verdict[]} */ (Object.keys(MARKS))) onPress(byId(verdict), () => judge(verdict));
onPress(byId("heard-as"), askWhatWasHeard);
onPress(byId("to-tracks"), showTracks);
