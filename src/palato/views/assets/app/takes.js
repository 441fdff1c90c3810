// One recording: waiting for its analysis, loading it to play, and changing what is known about it.

import { element } from "../player/dom.js";
import { Frames } from "../player/frames.js";
import { decode } from "../player/sound.js";
import { spectrogramOf } from "../player/spectrogram.js";
import { addressOf, call, send } from "./api.js";
import { discard } from "./bin.js";
import { change, clinic, move, place } from "./state.js";
import { ask, button } from "./widgets.js";

/** @typedef {import("./types.js").AnalysedTake} AnalysedTake */
/** @typedef {import("../player/player.js").Recording} Recording */

// The server decodes the whole of a long recording before it answers.
const SOUND_SECONDS = 180;

/** Only the latest is kept, as a long recording is hundreds of megabytes. */
let latest = { key: "", recording: /** @type {Promise<Recording> | null} */ (null) };

/** @param {import("./types.js").Work} work */
export const isUnderWay = ({ state }) => state === "working" || state === "recording";

/**
 * The frames and the original sound of an analysed take.
 * @param {AnalysedTake} take
 * @returns {Promise<Recording>}
 */
export function load({ path, version, rate }) {
  const key = `${path} ${version}`;
  if (latest.key === key && latest.recording) return latest.recording;
  const recording = Promise.all([
    call("frames", { path }).then(Frames.unpack),
    send(addressOf("/sound", { path }), { seconds: SOUND_SECONDS })
      .then((response) => response.arrayBuffer())
      .then((file) => decode(file, rate)),
  ]).then(([frames, sound]) => ({ frames, sound, spectrogram: spectrogramOf(sound) }));
  latest = { key, recording };
  recording.catch(() => (latest.key = ""));
  return recording;
}

/**
 * Why a take has no analysis or no verdicts, and what can be done about it.
 * @param {AnalysedTake} take
 */
export function noticeFor(take) {
  const { path, name, state } = take;
  const notice = element("div", { className: "bar notice" });
  if (state === "recording") {
    notice.append(`${name} is being recorded.`);
  } else if (state === "working") {
    const cancel = button("Cancel", () => change("cancel", { path }));
    notice.append(`Analysing ${name}…`, element("progress", { value: take.progress }), cancel);
  } else if (state === "ready") {
    notice.append(`${name} is saved, but has no verdicts.`);
  } else if (state === "needs channel") {
    notice.append(`${name} has different sounds on its channels. Which one holds the speech?`);
    for (const channel of channelsOf(take)) {
      notice.append(button(`Channel ${channel}`, () => change("set_channel", { path, channel })));
    }
  } else {
    const again = button("Try again", () => change("retry", { path }));
    notice.append(element("span", { role: "alert" }, `${name} is saved, but not analysed: ${take.error}.`), again);
  }
  return notice;
}

/** @param {AnalysedTake} take */
export const channelsOf = ({ channels }) => Array.from({ length: channels }, (_, k) => k + 1);

/** @param {import("./types.js").Take} take */
export const deleteTake = ({ path }) => discard("delete_take", { path });

/** @param {import("./types.js").Take} take */
export function editTake({ path, name, date, language }) {
  ask({
    title: "This recording",
    fields: [
      { name: "name", label: "Name", value: name },
      { name: "date", label: "Date", value: date, type: "date" },
      { name: "client", label: "Client", value: place.client, options: clinic.clients.map((c) => [c.name, c.name]) },
      { name: "language", label: "Language", value: language, options: clinic.languages },
    ],
    submit: (values) => change("edit_take", { path, ...values }, move),
  });
}
