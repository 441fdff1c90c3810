// Deleting, which can be undone until the bin is emptied.

import { byId, element } from "../player/dom.js";
import { change, clinic, events } from "./state.js";
import { say } from "./status.js";
import { ask, button, counted, onPress } from "./widgets.js";

/**
 * Runs an action that moves something to the bin, and offers to undo it.
 * @param {string} action
 * @param {object} values
 */
export function discard(action, values) {
  return change(action, values, ({ id, label }) => {
    say(`Moved to the bin: ${label}.`, { offer: { label: "Undo", run: () => restore(id) } });
  });
}

/** @param {string} id */
const restore = (id) => change("restore", { id }, (label) => say(`Put back: ${label}.`));

function openBin() {
  const rows = clinic.bin.map(({ id, label }) => {
    const putBack = button("Put back", () => restore(id).finally(openBin), { ariaLabel: `Put back ${label}` });
    return element("li", { className: "bar" }, element("span", { className: "grow" }, label), putBack);
  });
  const ids = clinic.bin.map(({ id }) => id);
  ask({
    title: "Bin",
    content: [rows.length ? element("ul", { className: "plain" }, ...rows) : "The bin is empty."],
    verb: "Done",
    submit: () => {},
    others: rows.length ? [{ label: "Empty the bin…", run: () => confirmEmptying(ids) }] : [],
  });
}

/** @param {string[]} ids Only what she has seen is deleted, whatever another tab has added since. */
function confirmEmptying(ids) {
  ask({
    title: "Empty the bin?",
    content: [`This deletes ${counted(ids.length, "item")} from the disk, and cannot be undone.`],
    verb: "Delete for good",
    submit: () => change("empty_bin", { ids }, () => say("The bin was emptied.")),
  });
}

onPress(byId("bin"), openBin);
events.addEventListener("place", () => {
  byId("bin").textContent = clinic.bin.length ? `Bin (${clinic.bin.length})` : "Bin";
});
