// The phonetician's view: any of a client's recordings in the player, with its transcript and a search for a word.

import { byId, element, find } from "../player/dom.js";
import { Player } from "../player/player.js";
import { call } from "./api.js";
import { showGroups } from "./comparing.js";
import { shown } from "./dates.js";
import { toggleRecording } from "./recorder.js";
import { change, events, go, place, remember, views } from "./state.js";
import { guarded } from "./status.js";
import { channelsOf, deleteTake, editTake, isUnderWay, load, noticeFor } from "./takes.js";
import { connectTokens, showTokens } from "./tokens.js";
import { button, counted, fill, fillSelect, onPress } from "./widgets.js";

/** @typedef {import("./types.js").AnalysedTake} AnalysedTake */
/** @typedef {import("../player/timeline.js").Stretch} Stretch */

export const player = new Player();
const takes = find("takes", HTMLSelectElement);
const channel = find("channel", HTMLSelectElement);
const transcript = find("transcript", HTMLTextAreaElement);
const isAssessed = find("is-assessed", HTMLInputElement);
// A word that was searched for is shown with this share of its length on either side.
const WORD_MARGIN = 0.5;

/** @type {AnalysedTake | null} */
let take = null;
/** The recording in the player. */
let playerPath = "";
/** The transcript that the box was filled with, which tells typing from another tab's change. */
let saved = { path: "", text: "" };
/** @type {Stretch | null} */
let wanted = null;
/** @type {Map<string, import("../player/player.js").Place>} */
const places = new Map(JSON.parse(sessionStorage.getItem("places") ?? "[]"));

/**
 * Goes to a recording, and selects a stretch of it.
 * @param {string} path
 * @param {Stretch | null} stretch
 */
export function showInTracks(path, stretch) {
  wanted = stretch;
  return go({ view: "tracks", path });
}

/**
 * With its length, since a new take may get the name of a deleted one.
 * @type {(path: string, recording: import("../player/player.js").Recording) => string}
 */
const placeKey = (path, { frames }) => `${path} ${frames.data.end}`;

function keepPlace() {
  if (player.recording) places.set(placeKey(playerPath, player.recording), player.place);
  sessionStorage.setItem("places", JSON.stringify([...places]));
}

/** @param {AnalysedTake | null} shownTake */
function showTake(shownTake) {
  take = shownTake;
  const isReady = take?.state === "ready";
  byId("no-takes").hidden = Boolean(take);
  for (const id of ["takes", "edit-take", "delete-take", "transcribing"]) byId(id).hidden = !take;
  // While a take is analysed again its player stays, since she may be typing in it.
  const isShown = take?.path === playerPath && (isReady || take.state === "working");
  if (!isShown) {
    player.pause();
    byId("player").hidden = true;
  }
  channel.hidden = !take?.channel || take.channels < 2;
  const notes = take?.notes.map((note) => element("p", { className: "flags" }, `Note: ${note}.`)) ?? [];
  fill(byId("take-notes"), take && !isReady ? [noticeFor(take)] : notes);
  if (!take) return;
  /** @type {[string, string][]} */
  const channels = channelsOf(take).map((number) => [String(number), `Channel ${number} of ${take?.channels}`]);
  fillSelect(channel, channels, String(take.channel));
  if (saved.path !== take.path || transcript.value === saved.text) {
    saved = { path: take.path, text: take.text };
    transcript.value = take.text;
    isAssessed.checked = take.isAssessed;
  }
}

/**
 * @param {string} path
 * @param {import("../player/player.js").Recording} recording
 */
function showRecording(path, recording) {
  byId("player").hidden = false;
  if (player.recording !== recording) {
    keepPlace();
    playerPath = path;
    player.show(recording, places.get(placeKey(path, recording)));
  }
  if (wanted) {
    player.select(wanted);
    player.zoomToSelection(WORD_MARGIN);
    wanted = null;
  }
}

async function saveTranscript() {
  if (!take) return;
  const values = { path: saved.path, old_text: saved.text, text: transcript.value, is_assessed: isAssessed.checked };
  // If another tab was first, the refusal quotes its text, and saving again replaces that.
  saved = { path: saved.path, text: values.text };
  try {
    await change("set_transcript", values);
  } catch (error) {
    if (take.path === values.path) {
      saved.text = take.text;
      transcript.value = values.text;
    }
    throw error;
  }
}

const saveIfEdited = guarded(() => transcript.value !== saved.text && saveTranscript());

async function search() {
  const word = find("sought", HTMLInputElement).value.trim();
  /** @type {{found: (Stretch & {path: string, name: string, date: string, word: string})[], total: number, waiting: number}} */
  const { found, total, waiting } = await call("search", { client: place.client, word });
  const hits = found.map((hit) => {
    const label = `${hit.word} · ${hit.name}, ${shown(hit.date)}, ${hit.start.toFixed(2)} s`;
    return button(label, () => showInTracks(hit.path, hit), { className: "quiet" });
  });
  let count = total ? `Found ${counted(total, "time")}.` : "Not found. Only recordings with words are searched.";
  if (total > found.length) count += ` Here are the first ${found.length}.`;
  if (waiting) count += ` ${counted(waiting, "recording")} still being analysed.`;
  fill(byId("found"), word ? [element("small", {}, count), ...hits] : []);
  const first = found.find(({ path }) => path === place.path) ?? found.at(0);
  if (!first) return;
  await showInTracks(first.path, first);
  player.timeline.canvas.focus();
}

views.tracks = {
  async update(isCurrent) {
    /** @type {import("./types.js").Recordings} */
    const recordings = await call("recordings", { client: place.client });
    if (!isCurrent()) return false;
    if (!recordings.takes.some(({ path }) => path === place.path))
      remember({ path: recordings.takes.at(-1)?.path ?? "" });
    /** @type {[string, string][]} */
    const options = recordings.takes.map(({ path, name, date }) => [path, `${name} · ${shown(date)}`]);
    fillSelect(takes, options, place.path);
    /** @type {AnalysedTake | null} */
    const answer = place.path ? await call("take", { path: place.path }) : null;
    if (!isCurrent()) return false;
    showTake(answer);
    if (answer?.state === "ready") {
      const recording = await load(answer);
      if (!isCurrent()) return false;
      showRecording(answer.path, recording);
    }
    showTokens(recordings);
    showGroups(recordings);
    return answer !== null && isUnderWay(answer);
  },
};

connectTokens(player, showInTracks);
takes.onchange = guarded(() => go({ path: takes.value }));
channel.onchange = guarded(() => change("set_channel", { path: place.path, channel: Number(channel.value) }));
onPress(byId("record"), toggleRecording);
onPress(byId("edit-take"), () => take && editTake(take));
onPress(byId("delete-take"), () => take && deleteTake(take));
// Leaving the box or the page saves it, as does Enter.
transcript.onblur = saveIfEdited;
window.addEventListener("pagehide", saveIfEdited);
transcript.onkeydown = (/** @type {KeyboardEvent} */ event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  transcript.blur();
};
isAssessed.onchange = guarded(() => {
  isAssessed.blur();
  return saveTranscript();
});
find("searching", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  search();
};
events.addEventListener("leave", () => {
  showTake(null);
  byId("no-takes").hidden = true;
  fill(byId("found"), []);
});
window.addEventListener("pagehide", keepPlace);
