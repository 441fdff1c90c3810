// Practice: a large live palate beside a target, and the sound that was heard. It never says that one was correct.

import { byId, find } from "../player/dom.js";
import { handleKey } from "../player/keys.js";
import { Palate } from "../player/palate.js";
import { call } from "./api.js";
import { Live } from "./live.js";
import { currentClient, events, place, views } from "./state.js";
import { report, say } from "./status.js";
import { frameOf } from "./tokens.js";
import { button, fill, onPress } from "./widgets.js";

/** @typedef {{label: string, title: string, contacts: boolean[] | null}} Target */

const FIRST_TARGET = "s";

const livePalate = new Palate(find("live-palate", SVGSVGElement));
const goalPalate = new Palate(find("goal-palate", SVGSVGElement));
/** @type {Target[]} */
let targets = [];
let chosen = "";
/** @type {Live | null} */
let live = null;

export const isPractising = () => live !== null;

function render() {
  const target = targets.find(({ label }) => label === chosen) ?? targets.find(({ label }) => label === FIRST_TARGET);
  const keys = targets.map(({ label }) =>
    button(label, () => choose(label), { ariaPressed: String(label === target?.label) }),
  );
  fill(byId("goals"), keys);
  byId("goal-title").textContent = target?.title ?? "Choose a target";
  goalPalate.show(target);
  Object.assign(byId("live"), { textContent: live ? "Stop" : "Start", ariaPressed: String(Boolean(live)) });
}

/** @param {string} label */
function choose(label) {
  chosen = label;
  render();
}

async function start() {
  say();
  byId("heard").textContent = "";
  live = new Live({
    onFrame(frame, heard, isHeld) {
      livePalate.show(frame);
      if (byId("heard").textContent !== heard) byId("heard").textContent = heard;
      byId("heard").classList.toggle("past", !isHeld);
    },
    onEnd(reason) {
      stopPractising();
      report(reason);
    },
  });
  render();
  await live.start(currentClient()?.language ?? "").catch((error) => {
    stopPractising();
    throw error;
  });
}

export function stopPractising() {
  live?.stop();
  live = null;
  livePalate.show(null);
  render();
}

views.practice = {
  async update(isCurrent) {
    /** @type {[import("./types.js").Phone[], import("./types.js").Recordings]} */
    const [phones, { tokens, pinned }] = await Promise.all([
      call("phones", { language: currentClient()?.language ?? "" }),
      call("recordings", { client: place.client }),
    ]);
    if (!isCurrent()) return;
    targets = phones.map(({ ipa, contacts }) => ({ label: ipa, title: `Target: a typical ${ipa}`, contacts }));
    const token = tokens.find(({ id }) => id === pinned);
    if (token) {
      const label = `Pinned “${token.name}”`;
      targets.unshift({
        label,
        title: `Target: “${token.name}”, estimated`,
        contacts: frameOf(token)?.contacts ?? null,
      });
      chosen ||= label;
    }
    render();
  },
};

onPress(byId("live"), () => (live ? stopPractising() : start()));
events.addEventListener("leave", () => {
  chosen = "";
  stopPractising();
});
document.addEventListener("keydown", (event) => {
  if (place.view === "practice" && !(event.target instanceof HTMLButtonElement)) handleKey(event, { enter: start });
});
