"use strict";
// The local page around the player: recordings, marked tokens, a pinned target, live mode and saved work.

const WORK_FORMAT = 1;
const player = new Player(), livePalate = new Palate(byId("live-palate")), targetPalate = new Palate(byId("target-palate"));
const takes = [];  // Each has `marks`: [start, end, name].
let target = null, recording = null, live = null, isSaved = true;

function say(text = "", isError = false) {
  Object.assign(byId("status"), { textContent: text, hidden: !text, className: isError ? "error" : "" });
}

const guarded = (action) => async (event) => {
  try { await action(event); } catch (error) { say(error.message, true); }
};

function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

async function post(address, body) {
  const response = await fetch(address, { method: "POST", body }).catch(() => {
    throw new Error("palato is no longer running. Save your work, then start it again with: palato serve");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// Recordings

async function addTake(data, marks = []) {
  takes.push(Object.assign(await unpack(data), { marks }));
  isSaved = false;
  choose(takes.at(-1));
}

function choose(take) {
  byId("work").hidden = !take;
  if (take) player.show(take, take.marks); else Object.assign(player, { take: null }).pause();
  refresh();
}

async function analyse(sound, name, channel = "") {
  const most = Number(byId("app").dataset.mostMb);
  if (sound.size > most * 2 ** 20) throw new Error(`${name}: larger than the limit of ${most} MB`);
  say(`Analysing ${name}…`);
  try {
    const data = await (await post(`/analyze?${new URLSearchParams({ name, channel })}`, sound)).json();
    await addTake({ ...data, date: new Date().toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) });
    say();
  } catch (error) {
    const channels = error.message.match(/--channel (.*)$/)?.[1];
    if (!channels || channel) throw error;
    const chosen = prompt(`${name} has different signals on its channels. Which holds the speech: ${channels}?`, "1");
    if (chosen) await analyse(sound, name, chosen); else say();
  }
}

async function openFiles(files) {
  const failures = [];
  if (live) await toggleLive();
  for (const file of files) {
    await (/\.json$/i.test(file.name) ? openWork(file) : analyse(file, file.name)).catch((error) => failures.push(error.message));
  }
  if (failures.length) throw new Error(failures.join(" · "));
}

async function toggleRecording() {
  if (recording) {
    const { microphone, pieces, timer } = recording;
    recording = null;
    clearTimeout(timer);
    microphone.close();
    refresh();
    return analyse(toWav(pieces, microphone.rate), `Attempt ${takes.length + 1}`);
  }
  if (live) await toggleLive();
  player.pause();
  const pieces = [], microphone = await openMicrophone((samples) => pieces.push(samples));
  const { mostSeconds, mostMb } = byId("app").dataset;
  const longest = Math.min(mostSeconds, mostMb * 2 ** 18 / microphone.rate) - 5;
  recording = { microphone, pieces, timer: setTimeout(guarded(toggleRecording), 1000 * longest) };
  say("Recording… Press Stop when you have finished.");
  refresh();
}

async function toggleLive() {
  if (live) {
    live.socket.onclose = null;
    live.socket.close();
    live.microphone.close();
    live = null;
    return choose(player.take);
  }
  player.pause();
  let socket = null, waiting = 0;
  const microphone = await openMicrophone((samples) => {
    // When the server falls behind, sound is dropped, so that the palate stays with the voice.
    if (socket?.readyState === WebSocket.OPEN && waiting < 8) { waiting++; socket.send(samples); }
  });
  socket = Object.assign(new WebSocket(`ws://${location.host}/live?rate=${microphone.rate}`), { binaryType: "arraybuffer" });
  socket.onmessage = ({ data }) => {
    waiting--;
    if (data.byteLength) livePalate.show(new Uint8Array(data));
  };
  socket.onclose = () => { toggleLive(); say("Live mode stopped: palato is no longer running.", true); };
  live = { socket, microphone };
  livePalate.show(null);
  say();
  refresh();
}

// Tokens

const middleOf = (take, [start, end]) => take.row(take.frameAt((start + end) / 2));

function mark() {
  if (!player.selection) return;
  player.take.marks.push([...player.selection, byId("token-name").value.trim() || "token"]);
  isSaved = false;
  player.paint();
  refresh();
}

function tokenCard(take, token) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg"), isPinned = target?.token === token;
  const button = (textContent, onclick) => element("button", { textContent, onclick: () => { onclick(); refresh(); } });
  svg.classList.add("palate");
  new Palate(svg).show(middleOf(take, token));
  const pin = button(isPinned ? "Unpin" : "Pin", () => { target = isPinned ? null : { take, token }; isSaved = false; });
  pin.setAttribute("aria-pressed", isPinned);
  return element("div", { className: "token" }, svg, element("div", {},
    element("b", { textContent: token[2] }), " ", element("small", { textContent: `${take.data.title}, ${token[0].toFixed(2)} s` }), element("br"),
    button("Play", () => { choose(take); player.select(token[0], token[1]); player.toggle(); }),
    pin,
    button("Delete", () => {
      take.marks.splice(take.marks.indexOf(token), 1);
      if (isPinned) target = null;
      isSaved = false;
      player.paint();
    }),
  ));
}

// What can be compared: each name in all recordings, on each day and in each recording; and each whole recording.
function groups() {
  const found = new Map(), add = (name, ...member) => found.set(name, [...(found.get(name) ?? []), member]);
  const day = (take) => take.data.date.replace(/,? (at )?\d+[:.]\d\d.*$/, ""), hasDays = new Set(takes.map(day)).size > 1;
  for (const take of takes) for (const token of take.marks) add(`every “${token[2]}”`, take, token);
  for (const take of hasDays ? takes : []) for (const token of take.marks) add(`“${token[2]}” on ${day(take)}`, take, token);
  takes.forEach((take, k) => take.marks.forEach((token) => add(`“${token[2]}” in ${k + 1}. ${take.data.title}`, take, token)));
  takes.forEach((take, k) => add(`all of ${k + 1}. ${take.data.title}`, take, null));
  return found;
}

async function compare() {
  const all = groups();
  const sides = [byId("side-a").value, byId("side-b").value].map((name) => ({
    name,
    tokens: all.get(name).map(([take, token]) => {
      const { model, palate, features, start, end } = take.data, [first, last] = (token ?? [start, end]).slice(0, 2).map(take.frameAt);
      const rows = Array.from({ length: last - first + 1 }, (_, k) => String.fromCharCode(...take.row(first + k)));
      return { model, palate, features, isMarked: Boolean(token), count: rows.length, frames: btoa(rows.join("")) };
    }),
  }));
  byId("sheet-frame").srcdoc = await (await post("/compare", JSON.stringify(sides))).text();
  say();
  byId("sheet").showModal();
}

// Saved work

function saveWork() {
  const saved = takes.map((take) => ({ data: take.data, marks: take.marks, pinned: take.marks.indexOf(target?.token) }));
  const href = URL.createObjectURL(new Blob([JSON.stringify({ palatoWork: WORK_FORMAT, takes: saved })], { type: "application/json" }));
  element("a", { href, download: `palato-work-${new Date().toISOString().slice(0, 10)}.json` }).click();
  isSaved = true;
  say("Saved to your downloads. The file holds the recordings: keep it as you would keep them.");
}

async function openWork(file) {
  const wasSaved = isSaved, count = takes.length;
  try {
    const work = JSON.parse(await file.text());
    if (!(work.palatoWork <= WORK_FORMAT)) throw new Error();
    for (const { data, marks, pinned } of work.takes) {
      await addTake(data, marks);
      if (pinned >= 0) target = { take: takes.at(-1), token: marks[pinned] };
    }
  } catch {
    takes.length = count;
    throw new Error(`${file.name}: not work that this palato saved, or damaged`);
  } finally {
    isSaved = wasSaved;
    choose(takes.at(-1));
  }
  say();
}

// The page follows the state.

function refresh() {
  const take = player.take, names = [...groups().keys()];
  Object.assign(byId("record"), { textContent: recording ? "Stop" : "Record", ariaPressed: Boolean(recording) });
  Object.assign(byId("live"), { textContent: live ? "Stop live" : "Live", ariaPressed: Boolean(live), disabled: Boolean(recording) });
  byId("save").disabled = !takes.length;
  byId("welcome").hidden = Boolean(take || live);
  byId("work").hidden = Boolean(!take || live);
  byId("live-view").hidden = !live;
  byId("kind").textContent = live ? byId("live-kind").textContent : take?.data.explanation ?? byId("kind").textContent;
  byId("kind").hidden = !byId("kind").textContent;
  Object.assign(byId("flags"), { textContent: take?.data.flags.map((flag) => `Flag: ${flag}.`).join(" "), hidden: !take?.data.flags.length });
  byId("takes").replaceChildren(...takes.map((each, k) => new Option(`${k + 1}. ${each.data.title} (${each.data.date})`, k, false, each === take)));
  byId("tokens").replaceChildren(...takes.flatMap((each) => each.marks.map((token) => tokenCard(each, token))));
  byId("no-tokens").hidden = byId("tokens").children.length > 0;
  [byId("side-a"), byId("side-b")].forEach((select, side) => {
    const kept = names.includes(select.dataset.chosen) ? select.dataset.chosen : names[side] ?? names[0];
    select.replaceChildren(...names.map((name) => new Option(name, name, false, name === kept)));
  });
  byId(live ? "stage" : "side").append(byId("target"));
  byId("target").hidden = !target;
  if (target) {
    byId("target-title").textContent = `Target “${target.token[2]}” (estimated)`;
    targetPalate.show(middleOf(target.take, target.token));
  }
}

// A second click while the microphone opens would open it twice.
const once = (action) => guarded(async ({ target: button }) => {
  button.disabled = true;
  await action().finally(() => { button.disabled = false; });
});

player.onchange = () => { byId("mark").disabled = !player.selection; };
byId("record").onclick = once(toggleRecording);
byId("live").onclick = once(toggleLive);
byId("open").onclick = () => byId("file").click();
byId("file").onchange = guarded((event) => openFiles([...event.target.files]).finally(() => { event.target.value = ""; }));
byId("save").onclick = guarded(saveWork);
byId("takes").onchange = (event) => choose(takes[event.target.value]);
byId("forget").onclick = () => {
  if (!confirm(`Remove ${player.take.data.title} and its tokens from this page?`)) return;
  if (target?.take === player.take) target = null;
  takes.splice(takes.indexOf(player.take), 1);
  choose(takes.at(-1));
};
byId("mark").onclick = mark;
byId("token-name").onkeydown = (event) => { if (event.key === "Enter") mark(); };
byId("side-a").onchange = byId("side-b").onchange = ({ target: select }) => { select.dataset.chosen = select.value; };
byId("compare").onclick = guarded(compare);
byId("print").onclick = () => byId("sheet-frame").contentWindow.print();
byId("close").onclick = () => byId("sheet").close();
document.ondragover = (event) => { event.preventDefault(); document.body.classList.add("dragging"); };
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = guarded((event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  return openFiles([...event.dataTransfer.files]);
});
window.onbeforeunload = (event) => { if (!isSaved && takes.length) event.preventDefault(); };
