// Showing and printing a sheet.

import { byId, find } from "../player/dom.js";
import { call } from "./api.js";
import { POLL_MILLISECONDS, place, tellOtherTabs } from "./state.js";
import { endProgress, say } from "./status.js";
import { onPress } from "./widgets.js";

const dialog = find("sheet", HTMLDialogElement);
const frame = find("sheet-frame", HTMLIFrameElement);

/**
 * Asks for a sheet until the recordings behind it are analysed, or the user cancels.
 * @param {string} action
 * @param {object} values
 */
export async function fetchSheet(action, values) {
  let isCancelled = false;
  const offer = { label: "Cancel", run: () => (isCancelled = true) };
  try {
    while (!isCancelled) {
      /** @type {{html: string | null, progress: number, notes: string[]}} */
      const { html, progress, notes } = await call(action, values);
      if (isCancelled) break;
      if (html !== null) {
        byId("sheet-notes").textContent = notes.join(" ");
        frame.srcdoc = html;
        dialog.showModal();
        break;
      }
      say("Analysing the recordings for this sheet…", { progress, offer });
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    }
  } finally {
    endProgress();
  }
}

/** @param {string} date The visit that the sheet is about. Earlier ones give its progress. */
export async function showVisitSheet(date) {
  await fetchSheet("sheet", { client: place.client, date });
  tellOtherTabs();
}

const print = () => frame.contentWindow?.print();

/**
 * The browser's own shortcut would print the page behind the sheet.
 * @param {KeyboardEvent} event
 */
function printByKey(event) {
  if (event.key !== "p" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  print();
}

dialog.addEventListener("keydown", printByKey);
frame.onload = () => frame.contentDocument?.addEventListener("keydown", printByKey);
onPress(byId("print"), print);
onPress(byId("close-sheet"), () => dialog.close());
