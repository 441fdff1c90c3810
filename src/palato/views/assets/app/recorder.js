// Recording a take. It goes to the folder piece by piece, while it is being spoken.

import { byId } from "../player/dom.js";
import { stopPlaying } from "../player/playback.js";
import { today } from "./dates.js";
import { Microphone } from "./microphone.js";
import { Outbox } from "./outbox.js";
import { events, go, owner, place, refresh, tellOtherTabs } from "./state.js";
import { guarded, messageOf, report, say } from "./status.js";

/**
 * @typedef {object} Take
 * @property {{key: string, client: string, date: string, word: string}} about
 * @property {number} sent Samples that are in the outbox or beyond.
 * @property {number} length
 * @property {Float32Array<ArrayBuffer>[]} held
 */

const PIECE_SECONDS = 0.25;
const RETRY_MILLISECONDS = 2000;
const { folder = "", mostSeconds } = document.body.dataset;

const outbox = await Outbox.open(folder);
/** @type {Microphone | null} */
let microphone = null;
/** @type {Take | null} */
let take = null;
let isOpening = false;
let isDelivering = false;
let isBehind = false;
let retry = 0;
/** @type {Partial<import("./state.js").Place>} Where the latest piece went. */
let latest = {};

export const isRecording = () => take !== null;

/** A microphone can take a second to open, and what is said meanwhile is not recorded. */
export const isStarting = () => take !== null && microphone === null;

function announce() {
  events.dispatchEvent(new Event("recording"));
}

/**
 * Starts a take. If one is under way, it ends there, and the microphone stays open between the two.
 * @param {string} word What is asked for; empty for free speech.
 */
export async function startRecording(word = "") {
  const ended = putAway(true);
  const about = { key: crypto.randomUUID(), client: owner(), date: today(), word };
  take = { about, sent: 0, length: 0, held: [] };
  announce();
  if (microphone) {
    await ended;
    await deliver();
    if (!isBehind) await go({ date: today() });
  } else if (!isOpening) {
    await openMicrophone();
  }
}

/** For whichever take is under way by the time that it is open. */
async function openMicrophone() {
  stopPlaying();
  say();
  isOpening = true;
  try {
    const opened = await Microphone.open({ onSamples, onLost: guarded(stopBecause) });
    if (take) microphone = opened;
    else opened.close();
  } catch (error) {
    take = null;
    throw error;
  } finally {
    isOpening = false;
    announce();
  }
}

export async function stopRecording() {
  if (!take) return;
  const { view, client } = place;
  const ended = putAway(true);
  const hasSound = take.sent > 0;
  microphone?.close();
  microphone = take = null;
  announce();
  await ended;
  await deliver();
  if (isBehind) return;
  tellOtherTabs();
  const hasStayed = place.view === view && place.client === client;
  await (hasSound && hasStayed ? go({ ...latest, view: view === "clients" ? "tracks" : view }) : refresh());
}

/** @param {string} word */
export const toggleRecording = (word = "") => (take ? stopRecording() : startRecording(word));

/** Saves what an earlier tab recorded and could not deliver. */
export async function recoverTakes() {
  const delivered = await deliver();
  if (delivered) say(`A recording that was cut off is saved as ${delivered.path}.`);
}

/** @param {string} reason */
async function stopBecause(reason) {
  await stopRecording();
  if (!isBehind) report(`${reason} The recording is saved up to there.`);
}

/** @param {Float32Array<ArrayBuffer>} samples */
function onSamples(samples) {
  if (!take || !microphone) return;
  take.held.push(samples);
  take.length += samples.length;
  const seconds = take.length / microphone.rate;
  byId("timer").textContent = `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
  if (seconds > Number(mostSeconds) - 1) {
    stopBecause(`A recording lasts ${Number(mostSeconds) / 60} minutes at most.`);
  } else if (take.length - take.sent >= PIECE_SECONDS * microphone.rate) {
    putAway(false).then(() => {
      if (!isDelivering && !isBehind) deliver();
    });
  }
}

/**
 * Moves the samples that are held to the outbox. A take of less than one piece is a word that she passed over.
 * @param {boolean} isLast
 */
async function putAway(isLast) {
  if (!take || !microphone || take.length < PIECE_SECONDS * microphone.rate) return;
  const about = { ...take.about, rate: microphone.rate, offset: take.sent, is_last: isLast };
  take.sent = take.length;
  await outbox.add({ about, samples: take.held.splice(0) });
}

/** Empties the outbox or, failing that, says so and tries again later. */
async function deliver() {
  isDelivering = true;
  try {
    const delivered = await outbox.deliver();
    latest = delivered ?? latest;
    if (isBehind) {
      say("The recording is saved.");
      refresh();
    }
    isBehind = false;
    return delivered;
  } catch (error) {
    if (!isBehind) report(`The recording is safe in this browser until palato can save it. ${messageOf(error)}`);
    isBehind = true;
    clearTimeout(retry);
    retry = setTimeout(deliver, RETRY_MILLISECONDS);
    return null;
  } finally {
    isDelivering = false;
  }
}

events.addEventListener("leave", guarded(stopRecording));
window.addEventListener("pagehide", () => putAway(true));
