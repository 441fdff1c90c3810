// Where the user is. Her work is not here but on disk: after any change, the view asks the server for it again.

import { call } from "./api.js";
import { today } from "./dates.js";

/** @typedef {"clients" | "visit" | "practice" | "progress" | "tracks"} ViewName */
/** @typedef {{view: ViewName, client: string, date: string, word: string, path: string}} Place */
/**
 * @typedef {object} View
 * @property {(isCurrent: () => boolean) => Promise<boolean | void>} update Fetches what it shows, and shows it if
 *   nothing newer was asked for meanwhile. True means that work is under way, and asks for another update.
 */

const UNFILED = "Unfiled";
export const POLL_MILLISECONDS = 250;

/** @type {Place} */
export const place = {
  view: "clients",
  client: "",
  date: today(),
  word: "",
  path: "",
  ...JSON.parse(sessionStorage.getItem("place") ?? "{}"),
};

/** @type {import("./types.js").Clinic} */
export const clinic = { folder: "", clients: [], lists: [], languages: [], bin: [], notes: [] };

/** Sends "leave" before the view or the client changes, and "place" after the place or the clinic has. */
export const events = new EventTarget();

/** @type {Partial<Record<ViewName, View>>} */
export const views = {};

const otherTabs = new BroadcastChannel("changes");
/** Ends when every change so far has had its answer. */
let changes = Promise.resolve();
/** The latest refresh, which alone may show what it fetches. */
let newest = Promise.resolve();

export const currentClient = () => clinic.clients.find(({ name }) => name === place.client);

/** Who a new recording belongs to. In the list of clients, none is chosen. */
export const owner = () => (place.view === "clients" ? UNFILED : place.client);

/** @param {Partial<Place>} step */
export function remember(step) {
  sessionStorage.setItem("place", JSON.stringify(Object.assign(place, step)));
}

/** @param {Partial<Place>} step */
export function move(step) {
  const isOtherClient = step.client !== undefined && step.client !== place.client;
  if (isOtherClient || (step.view ?? place.view) !== place.view) events.dispatchEvent(new Event("leave"));
  remember(isOtherClient ? { date: today(), word: "", path: "", ...step } : step);
  events.dispatchEvent(new Event("place"));
}

/** @param {Partial<Place>} step */
export function go(step) {
  move(step);
  return refresh();
}

/** Shows the folder as it is after the changes made so far. If a later refresh takes over, this ends with that one. */
export function refresh() {
  const isCurrent = () => newest === own;
  /** @type {Promise<void>} */
  const own = changes
    .then(() => whileCurrent(isCurrent, updateClinic))
    .then(() => whileCurrent(isCurrent, updateView))
    .then(() => (isCurrent() ? undefined : newest));
  newest = own;
  return own;
}

/**
 * An update that was overtaken is skipped, and its failure is no news: it may have asked for what has since gone.
 * @param {() => boolean} isCurrent
 * @param {(isCurrent: () => boolean) => Promise<void>} update
 */
async function whileCurrent(isCurrent, update) {
  try {
    if (isCurrent()) await update(isCurrent);
  } catch (error) {
    if (isCurrent()) throw error;
  }
}

/** @param {() => boolean} isCurrent */
async function updateClinic(isCurrent) {
  const answer = await call("clinic");
  if (!isCurrent()) return;
  Object.assign(clinic, answer);
  if (!currentClient()) move({ view: "clients", client: "" });
  else events.dispatchEvent(new Event("place"));
}

/** @param {() => boolean} isCurrent */
async function updateView(isCurrent) {
  const isWorking = await views[place.view]?.update(isCurrent);
  if (isWorking) setTimeout(() => whileCurrent(isCurrent, updateView), POLL_MILLISECONDS);
}

export function tellOtherTabs() {
  otherTabs.postMessage("changed");
}

/**
 * Makes one change in the folder, after those made before it. Then it shows the folder, even if the change was refused.
 * @param {string} action
 * @param {object} values
 * @param {(answer: any) => void} [onDone] Gets the server's answer before the folder is shown.
 */
export async function change(action, values, onDone) {
  const done = changes.then(() => call(action, values)).then(onDone);
  changes = done.then(tellOtherTabs, () => {});
  await refresh();
  await done;
}

otherTabs.onmessage = refresh;
