// Opening sound files, folders of them, and the files that release 0.1.0's "Save work" made.

import { byId, find } from "../player/dom.js";
import { Unreachable, addressOf, send } from "./api.js";
import { dayOf, daysOfSaved } from "./dates.js";
import { go, owner, tellOtherTabs } from "./state.js";
import { guarded, messageOf, say } from "./status.js";
import { counted, onPress } from "./widgets.js";

/** @typedef {{file: File, folder: string}} Dropped `folder` is its path inside what was dropped. */
/** @typedef {{client: string, date: string, path: string, isNew: boolean}} Opened */

const { mostMb, soundSuffixes = "" } = document.body.dataset;
const COMPANIONS = [".txt", ".lab", ".textgrid"];
const MOST_FILES = 5000;
const MOST_NAMED = 5;

/** @param {File} file */
const suffixOf = ({ name }) => name.match(/\.[^.]*$/)?.[0].toLowerCase() ?? "";
/** @param {Dropped} dropped */
const stemOf = ({ file, folder }) => `${folder}/${file.name.replace(/\.[^.]*$/, "")}`;

/**
 * A dated folder says when a recording was made; otherwise the file's own date does.
 * @param {Dropped} dropped
 */
function dateOf({ file, folder }) {
  const named = folder.match(/\d{4}-\d\d-\d\d/g)?.at(-1);
  return named && dayOf(new Date(`${named}T12:00`)) === named ? named : dayOf(new Date(file.lastModified));
}

/** @param {string[]} names */
function listed(names) {
  const rest = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
  return names.slice(0, MOST_NAMED).join(", ") + rest;
}

/** One drop, or one choice in the file dialog. */
class Opening {
  client = owner();
  cancelled = new AbortController();
  /** @type {Opened[]} */
  opened = [];
  /** @type {string[]} */
  problems = [];

  /** @param {Dropped[]} files */
  async run(files) {
    const companions = files.filter(({ file }) => COMPANIONS.includes(suffixOf(file)));
    const mains = files.filter((each) => !companions.includes(each) && isWorthTrying(each));
    const unused = new Set(files.filter((each) => !mains.includes(each)));
    const offer = { label: "Cancel", run: () => this.cancelled.abort() };
    for (const [done, main] of mains.entries()) {
      say(`Opening ${main.file.name}…`, { progress: done / mains.length, offer });
      const own = companions.filter((each) => stemOf(each) === stemOf(main));
      own.forEach((each) => unused.delete(each));
      try {
        await (suffixOf(main.file) === ".json" ? this.#openWork(main) : this.#openSound(main, own));
      } catch (error) {
        if (error instanceof Unreachable) throw error;
        if (this.cancelled.signal.aborted) {
          this.problems.push(`Cancelled, with ${counted(mains.length - done, "file")} to go.`);
          break;
        }
        this.problems.push(`${messageOf(error)}.`);
      }
    }
    await this.#finish([...unused].map(({ file }) => file.name));
  }

  /**
   * @param {string} route
   * @param {Record<string, string>} query
   * @param {File} file
   * @param {Blob} body
   */
  async #upload(route, query, file, body = file) {
    if (file.size > Number(mostMb) * 2 ** 20) throw new Error(`${file.name}: larger than the limit of ${mostMb} MB`);
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => Promise.reject(new Error(`${file.name}: cannot be read`)));
    const address = addressOf(route, { ...query, name: file.name });
    return (await send(address, { body, signal: this.cancelled.signal })).json();
  }

  /**
   * @param {Dropped} sound
   * @param {Dropped[]} companions
   */
  async #openSound(sound, companions) {
    /** @type {Opened} */
    const take = await this.#upload("/open/sound", { client: this.client, date: dateOf(sound) }, sound.file);
    this.opened.push(take);
    for (const { file } of companions) await this.#upload("/open/labels", { path: take.path }, file);
  }

  /** @param {Dropped} work */
  async #openWork(work) {
    const text = work.file.size > Number(mostMb) * 2 ** 20 ? "" : await work.file.text();
    const written = [
      ...new Set(Array.from(text.matchAll(/"date":\s*("[^"]{1,80}")/g), ([, date]) => JSON.parse(date))),
    ];
    const days = daysOfSaved(written);
    // The first line gives the server each date's day, and the file follows as it is.
    const body = new Blob([JSON.stringify(Object.fromEntries(days)), "\n", work.file]);
    this.opened.push(
      ...(await this.#upload("/open/work", { client: this.client, date: dateOf(work) }, work.file, body)),
    );
    const unknown = written.filter((date) => !days.has(date));
    if (unknown.length) this.problems.push(`Dated as the file is, for want of a day in: ${listed(unknown)}.`);
  }

  /** @param {string[]} unused */
  async #finish(unused) {
    const added = this.opened.filter(({ isNew }) => isNew);
    const lines = [...this.problems];
    if (added.length) lines.unshift(`Opened ${counted(added.length, "recording")} for ${this.client}.`);
    if (added.length < this.opened.length) {
      lines.push(`Already here: ${listed(this.opened.filter(({ isNew }) => !isNew).map(({ path }) => path))}.`);
    }
    if (unused.length) lines.push(`Not recordings, so not opened: ${listed(unused)}.`);
    say(lines.join(" ") || "That holds no files.", { isError: this.problems.length > 0 || !this.opened.length });
    const last = added.at(-1) ?? this.opened.at(-1);
    if (!last) return;
    tellOtherTabs();
    await go({ view: "tracks", client: last.client, date: last.date, path: last.path });
  }
}

/**
 * A file that was chosen by itself is tried whatever its name.
 * @param {Dropped} dropped
 */
function isWorthTrying({ file, folder }) {
  return !folder || /^palato-work.*\.json$/.test(file.name) || soundSuffixes.split(" ").includes(suffixOf(file));
}

/**
 * Adds the visible files at and below an entry to `found`.
 * @param {FileSystemEntry} entry
 * @param {Dropped[]} found
 */
async function gather(entry, found) {
  if (entry.name.startsWith(".")) return;
  if (found.length >= MOST_FILES) throw new Error(`That holds more than the limit of ${MOST_FILES} files.`);
  if (entry.isFile) {
    const file = await new Promise((...ends) => /** @type {FileSystemFileEntry} */ (entry).file(...ends));
    found.push({ file, folder: entry.fullPath.slice(1, -entry.name.length - 1) });
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {() => Promise<FileSystemEntry[]>} */
  const next = () => new Promise((...ends) => reader.readEntries(...ends));
  for (let children = await next(); children.length; children = await next()) {
    for (const child of children) await gather(child, found);
  }
}

/** @param {DataTransfer} dropped */
async function openDropped(dropped) {
  // The items are gone after the first wait.
  const items = [...dropped.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  /** @type {Dropped[]} */
  const found = [];
  for (const { entry, file } of items) {
    if (entry?.isDirectory) await gather(entry, found);
    else if (file) found.push({ file, folder: "" });
  }
  found.sort((a, b) => stemOf(a).localeCompare(stemOf(b), [], { numeric: true }));
  await new Opening().run(found);
}

const chooser = find("file", HTMLInputElement);
onPress(byId("open"), () => chooser.click());
chooser.onchange = guarded(() => {
  const files = [...(chooser.files ?? [])].map((file) => ({ file, folder: "" }));
  chooser.value = "";
  return new Opening().run(files);
});
document.ondragover = (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = guarded(async (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  await openDropped(event.dataTransfer);
});
