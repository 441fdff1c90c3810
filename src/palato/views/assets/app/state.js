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
let updates = 0;

export const currentClient = () => clinic.clients.find(({ name }) => name === place.client);

/** Who a new recording belongs to. In the list of clients, none is chosen. */
export const owner = () => (place.view === "clients" ? UNFILED : place.client);

/** @param {Partial<Place>} change */
export function remember(change) {
  sessionStorage.setItem("place", JSON.stringify(Object.assign(place, change)));
}

/** @param {Partial<Place>} change */
export function go(change) {
  const isOtherClient = change.client !== undefined && change.client !== place.client;
  if (isOtherClient || (change.view ?? place.view) !== place.view) events.dispatchEvent(new Event("leave"));
  remember(isOtherClient ? { date: today(), word: "", path: "", ...change } : change);
  events.dispatchEvent(new Event("place"));
  return refresh();
}

/** Brings the page up to date with the folder. */
export async function refresh() {
  const update = ++updates;
  const isCurrent = () => update === updates;
  const answer = await call("clinic");
  if (!isCurrent()) return;
  Object.assign(clinic, answer);
  if (!currentClient()) remember({ view: "clients", client: "" });
  events.dispatchEvent(new Event("place"));
  await updateView(isCurrent);
}

/** @param {() => boolean} isCurrent */
async function updateView(isCurrent) {
  if (!isCurrent()) return;
  const isWorking = await views[place.view]?.update(isCurrent);
  if (isWorking) setTimeout(() => updateView(isCurrent), POLL_MILLISECONDS);
}

export function tellOtherTabs() {
  otherTabs.postMessage("changed");
}

/**
 * Makes one change in the folder. The caller then refreshes, or goes elsewhere.
 * @param {string} action
 * @param {object} values
 */
export async function change(action, values) {
  const answer = await call(action, values);
  tellOtherTabs();
  return answer;
}

/**
 * Makes one change, and shows the folder as it then is, even if the change was refused.
 * @param {string} action
 * @param {object} values
 */
export async function changeAndShow(action, values) {
  try {
    return await change(action, values);
  } finally {
    await refresh();
  }
}

otherTabs.onmessage = refresh;
