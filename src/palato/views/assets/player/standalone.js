// Starts the page that holds one recording.

import { byId } from "./dom.js";
import { Frames, fromBase64 } from "./frames.js";
import { releaseControls } from "./keys.js";
import { Player } from "./player.js";
import { decode } from "./sound.js";
import { spectrogramOf, storedSpectrogram } from "./spectrogram.js";

/** @type {import("./frames.js").PlayerData} */
const data = JSON.parse(byId("data").textContent ?? "");
const sound = data.audio ? await decode(fromBase64(data.audio.flac).buffer, data.audio.rate) : null;
let spectrogram = sound && spectrogramOf(sound);
if (data.spectrogram) spectrogram = await storedSpectrogram(data.spectrogram);

export const player = new Player();
releaseControls();
player.show({ frames: await Frames.unpack(data), sound, spectrogram });
