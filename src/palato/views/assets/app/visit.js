// A visit: the word list, and the word that is being said.

import { byId, element, find } from "../player/dom.js";
import { handleKey } from "../player/keys.js";
import { stopPlaying } from "../player/playback.js";
import { call } from "./api.js";
import { shown, today } from "./dates.js";
import { showList } from "./lists.js";
import { isRecording, startRecording, stopRecording, toggleRecording } from "./recorder.js";
import { MARKS, showSayings, soundKeys } from "./sayings.js";
import { showVisitSheet } from "./sheets.js";
import { currentClient, events, go, place, remember, views } from "./state.js";
import { guarded } from "./status.js";
import { isUnderWay } from "./takes.js";
import { button, counted, fill, fillSelect, onPress } from "./widgets.js";

/** @typedef {import("./types.js").Visit} Visit */

/** @type {Visit} */
const NO_VISIT = { list: "", takes: [], words: [], summary: null, palates: {} };
const dates = find("date", HTMLSelectElement);
let visit = NO_VISIT;
/** @type {string[]} */
let words = [];
let scrolledTo = "";

/** @param {string} word */
const keyOf = (word) => word.normalize().toLowerCase().replaceAll("’", "'").trim();

/**
 * The takes made for an entry of the list, and those longer ones in which it was also asked for.
 * @param {string} word
 */
function takesOf(word) {
  return visit.takes.flatMap((take) => {
    if (keyOf(take.text) === keyOf(word)) return [take];
    const sayings = take.sayings.filter(([row]) => keyOf(row.word) === keyOf(word));
    return sayings.length ? [{ ...take, sayings }] : [];
  });
}

/**
 * The list's words, then whatever else was asked for on this day.
 * @param {string[]} listed
 */
function allWords(listed) {
  const entries = new Map(listed.map((word) => [keyOf(word), word]));
  for (const take of visit.takes) {
    if (entries.has(keyOf(take.text))) continue;
    const asked = take.sayings.length ? take.sayings.map(([row]) => row.word) : [take.text];
    for (const word of asked) if (!entries.has(keyOf(word))) entries.set(keyOf(word), word);
  }
  return [...entries.values()];
}

/**
 * How a word stands, as the sheet would count it.
 * @param {string} word
 */
function standingOf(word) {
  const takes = takesOf(word);
  if (takes.some(isUnderWay)) return { text: "…", kind: "" };
  if (takes.some(({ sayings }) => !sayings.length)) return { text: "not analysed", kind: "unsure" };
  const said = new Set(takes.flatMap(({ sayings }) => sayings.map(([row]) => keyOf(row.word))));
  const counts = visit.words.filter(({ spelling }) => said.has(keyOf(spelling)));
  if (!counts.length) return { text: "", kind: "" };
  if (counts.some(({ needsPick }) => needsPick)) return { text: `${MARKS.unsure} pick one`, kind: "unsure" };
  for (const kind of /** @type {const} */ (["wrong", "unsure"])) {
    const count = counts.reduce((sum, each) => sum + each[kind], 0);
    if (count) return { text: `${MARKS[kind]} ${count} ${kind}`, kind };
  }
  return { text: MARKS.right, kind: "right" };
}

/** @param {string} word */
function entryFor(word) {
  const { text, kind } = standingOf(word);
  const content = [element("span", { className: "grow" }, word), element("small", { className: kind }, text)];
  return button(content, () => turnTo(word), { name: word, ariaCurrent: String(word === place.word) });
}

function render() {
  fill(byId("words"), words.map(entryFor));
  byId("word").textContent = place.word;
  byId("word").style.setProperty("--letters", String(place.word.length));
  byId("word-number").textContent = words.length ? `${words.indexOf(place.word) + 1} of ${words.length}` : "";
  const { summary } = visit;
  byId("tally").textContent = summary
    ? `${counted(summary.words, "word")} · ${summary.percent} consonants correct`
    : "";
  find("show-sheet", HTMLButtonElement).disabled = !summary;
  showSayings(takesOf(place.word), visit.palates);
  // Only on a new word, so that the list stays where she has scrolled it.
  const current = byId("words").querySelector("[aria-current=true]");
  if (scrolledTo !== current?.getAttribute("name")) current?.scrollIntoView({ block: "nearest" });
  scrolledTo = current?.getAttribute("name") ?? "";
}

/**
 * While recording, this also ends one take and starts the next. Beyond the list's ends, it only stops.
 * @param {string | undefined} word
 */
async function turnTo(word) {
  if (word === undefined) return stopRecording();
  if (word === place.word) return;
  stopPlaying();
  remember({ word });
  render();
  if (isRecording()) await startRecording(word);
}

/** @param {number} count */
const turnBy = (count) => turnTo(words[words.indexOf(place.word) + count]);
const record = () => toggleRecording(place.word);

/**
 * Takes the focus from whatever button has it, so that Enter then records.
 * @param {number} count
 */
function turnByKey(count) {
  byId("word").focus();
  return turnBy(count);
}

views.visit = {
  async update(isCurrent) {
    const answer = await call("visit", { client: place.client, date: place.date });
    if (!isCurrent()) return false;
    visit = answer;
    words = allWords(showList(visit.list));
    if (!words.includes(place.word) && !isRecording()) {
      remember({ word: words.find((word) => takesOf(word).length) ?? words[0] });
    }
    const days = [...new Set([today(), place.date, ...(currentClient()?.dates ?? [])])].sort().reverse();
    /** @type {[string, string][]} */
    const options = days.map((day) => [day, day === today() ? "Today" : shown(day)]);
    fillSelect(dates, options, place.date);
    render();
    return visit.takes.some(isUnderWay);
  },
};

// One client's words must not show for a moment under another's name.
events.addEventListener("leave", () => {
  visit = NO_VISIT;
  words = [];
  render();
});
dates.onchange = guarded(() => go({ date: dates.value, word: "" }));
onPress(byId("record-word"), record);
byId("previous-word").onclick = guarded(() => turnBy(-1));
byId("next-word").onclick = guarded(() => turnBy(1));
onPress(byId("show-sheet"), () => showVisitSheet(place.date));
document.addEventListener("keydown", (event) => {
  if (place.view !== "visit") return;
  const isOnAButton = event.target instanceof HTMLButtonElement && !event.target.matches("#words [aria-current=true]");
  handleKey(event, {
    ...(isRecording() ? {} : soundKeys(event)),
    arrowup: () => turnByKey(-1),
    arrowdown: () => turnByKey(1),
    enter: isOnAButton ? undefined : record,
  });
});
