// Progress over a client's visits, and the sheets that were made at each.

import { byId, element } from "../player/dom.js";
import { call } from "./api.js";
import { discard } from "./bin.js";
import { shown } from "./dates.js";
import { fetchSheet, showVisitSheet } from "./sheets.js";
import { events, go, place, refresh, views } from "./state.js";
import { button, counted, fill } from "./widgets.js";

/** @typedef {import("./types.js").Progress} Progress */

/** @param {import("./types.js").Summary} visit */
function visitRow({ date, words, percent, low, high, checked, processes }) {
  const bar = element("span", { className: "share" }, element("i"), element("i"));
  bar.style.gridTemplateColumns = `${low}% ${high - low}%`;
  const cells = [
    [button(shown(date), () => go({ view: "visit", date, word: "" }), { className: "quiet" })],
    [element("b", {}, percent), bar],
    [processes.join(", ")],
    [`${counted(words, "word")}, ${counted(checked, "sound")} checked`],
    [button("Sheet", () => showVisitSheet(date).then(refresh), { name: `Sheet ${date}` })],
  ];
  return element("tr", {}, ...cells.map((content) => element("td", {}, ...content)));
}

/** @param {Progress["sheets"][number]} sheet */
function sheetRow({ date, name }) {
  const values = { client: place.client, date, name };
  return element(
    "li",
    { className: "bar" },
    button(`${shown(date)}: ${name}`, () => fetchSheet("kept_sheet", values), { className: "quiet" }),
    button("Delete", () => discard("delete_sheet", values), { name: `Delete ${date} ${name}`, className: "quiet" }),
  );
}

/** @param {Progress} progress */
function render({ visits, sheets, waiting, failed }) {
  const notes = [];
  if (waiting) notes.push(`Analysing ${counted(waiting, "recording")}; the figures will change until that is done.`);
  if (failed.length) notes.push(`Not counted, as they are not analysed: ${failed.join(", ")}.`);
  if (!waiting && !visits.length) notes.push("Record a word list under Visit, and it will be counted here.");
  byId("progress-note").textContent = notes.join(" ");
  byId("visits-table").hidden = !visits.length;
  byId("kept").hidden = !sheets.length;
  fill(byId("visits"), visits.map(visitRow));
  fill(byId("sheets"), sheets.map(sheetRow));
}

views.progress = {
  async update(isCurrent) {
    /** @type {Progress} */
    const progress = await call("progress", { client: place.client });
    if (isCurrent()) render(progress);
    return progress.waiting > 0;
  },
};

// One client's visits must not show for a moment under another's name.
events.addEventListener("leave", () => {
  byId("progress-note").textContent = "";
  byId("visits-table").hidden = byId("kept").hidden = true;
});
