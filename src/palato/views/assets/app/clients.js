// The list of clients, where the page starts.

import { byId, element } from "../player/dom.js";
import { discard } from "./bin.js";
import { shown } from "./dates.js";
import { toggleRecording } from "./recorder.js";
import { change, clinic, go, move, views } from "./state.js";
import { ask, button, counted, fill, onPress } from "./widgets.js";

/** @typedef {import("./types.js").Clinic["clients"][number]} Client */

/** The language of the latest client, or else the browser's, is offered for the next. */
function likelyLanguage() {
  const wanted = [localStorage.getItem("language") ?? "", navigator.language, navigator.language.split("-")[0]];
  const tags = clinic.languages.map(([tag]) => tag);
  return wanted.map((tag) => tag.toLowerCase()).find((tag) => tag && tags.includes(tag)) ?? "";
}

/** @param {{name: string, language: string}} client */
function fieldsFor({ name, language }) {
  return [
    { name: "name", label: "Name or code", value: name },
    { name: "language", label: "Language", value: language, options: clinic.languages },
  ];
}

function addClient() {
  ask({
    title: "New client",
    fields: fieldsFor({ name: "", language: likelyLanguage() }),
    verb: "Add",
    submit: (values) => {
      localStorage.setItem("language", values.language);
      return change("add_client", values, (client) => move({ view: "visit", client }));
    },
  });
}

/** @param {Client} client */
function editClient(client) {
  ask({
    title: client.name,
    fields: fieldsFor(client),
    submit: (values) => change("edit_client", { client: client.name, ...values }),
    others: [{ label: "Delete client", run: () => discard("delete_client", { client: client.name }) }],
  });
}

/** @param {Client} client */
function rowFor(client) {
  const { name, dates } = client;
  const last = dates.at(-1);
  const visits = last ? `${counted(dates.length, "visit")}, last on ${shown(last)}` : "No visits yet";
  const content = [element("b", {}, name), element("small", {}, visits)];
  return element(
    "li",
    { className: "bar" },
    button(content, () => go({ view: "visit", client: name }), { className: "grow client" }),
    button("Edit", () => editClient(client), { name: `Edit ${name}`, ariaLabel: `Edit ${name}` }),
  );
}

views.clients = {
  async update() {
    fill(byId("clients"), clinic.clients.map(rowFor));
    fill(
      byId("clinic-notes"),
      clinic.notes.map((note) => element("p", { className: "flags" }, note)),
    );
  },
};

onPress(byId("add-client"), addClient);
onPress(byId("record-unfiled"), toggleRecording);
