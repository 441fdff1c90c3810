// Starts the page, and keeps its frame in step with where the user is.

import { byId, find } from "../player/dom.js";
import { releaseControls } from "../player/keys.js";
import { stopPlaying } from "../player/playback.js";
import "./clients.js";
import "./opening.js";
import { isPractising, stopPractising } from "./practice.js";
import "./progress.js";
import { isRecording, isStarting, recoverTakes, stopRecording } from "./recorder.js";
import { clinic, events, go, place, refresh } from "./state.js";
import { guarded, report } from "./status.js";
import "./visit.js";
import { fillSelect } from "./widgets.js";

/** @type {import("./state.js").ViewName[]} */
const VIEWS = ["clients", "visit", "practice", "progress", "tracks"];
const clients = find("client", HTMLSelectElement);

function showPlace() {
  for (const view of VIEWS) {
    byId(`${view}-view`).hidden = view !== place.view;
    const tab = find(`${view}-tab`, HTMLButtonElement);
    tab.ariaCurrent = String(view === place.view);
    tab.disabled = !place.client && view !== "clients";
  }
  byId(`${place.view}-view`).querySelector(".meter-place")?.append(byId("listening"));
  clients.style.visibility = place.view === "clients" ? "hidden" : "";
  clients.hidden = !place.client;
  fillSelect(
    clients,
    clinic.clients.map(({ name }) => [name, name]),
    place.client,
  );
}

function showRecording() {
  let label = isRecording() ? "Stop" : "Record";
  if (isStarting()) label = "Wait…";
  for (const record of document.querySelectorAll(".record")) {
    record.textContent = label;
    record.ariaPressed = String(label === "Stop");
  }
}

/**
 * Enter and Escape stop the microphone, whatever button has the focus.
 * @param {KeyboardEvent} event
 */
function stopByKey(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input[type=text], textarea, dialog *");
  if (!["Enter", "Escape"].includes(event.key) || isTyping || !(isRecording() || isPractising())) return;
  event.preventDefault();
  if (event.repeat) return;
  if (isPractising()) stopPractising();
  else stopRecording();
}

for (const view of VIEWS) byId(`${view}-tab`).onclick = guarded(() => go({ view }));
clients.onchange = guarded(() => go({ client: clients.value }));
events.addEventListener("place", showPlace);
events.addEventListener("recording", showRecording);
events.addEventListener("leave", stopPlaying);
document.addEventListener("keydown", stopByKey, true);
// She may have changed files in Praat or a spreadsheet meanwhile.
window.addEventListener("focus", () => refresh().catch(() => {}));
window.addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  report(event.reason);
});
releaseControls();
recoverTakes().then(refresh);
