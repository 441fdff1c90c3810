// Choosing and typing word lists.

import { byId, find } from "../player/dom.js";
import { discard } from "./bin.js";
import { change, clinic, place } from "./state.js";
import { guarded } from "./status.js";
import { ask, fillSelect, onPress } from "./widgets.js";

const select = find("list", HTMLSelectElement);

/**
 * Shows which list is in use, and gives its words.
 * @param {string} name
 */
export function showList(name) {
  const list = clinic.lists.find((each) => each.name === name) ?? clinic.lists[0];
  fillSelect(
    select,
    clinic.lists.map((each) => [each.name, each.name]),
    list.name,
  );
  return list.words;
}

/** @param {import("./types.js").WordList} list One without a name is new. */
function editList({ name, words }) {
  ask({
    title: name ? "Word list" : "New word list",
    fields: [
      { name: "name", label: "Name", value: name },
      { name: "text", label: "Words: one a line, or with commas between", value: words.join("\n"), type: "lines" },
    ],
    submit: (values) => change("save_list", { ...values, client: place.client, old_name: name, old_words: words }),
    others: name ? [{ label: "Delete list", run: () => discard("delete_list", { name }) }] : [],
  });
}

select.onchange = guarded(() => change("choose_list", { client: place.client, name: select.value }));
onPress(byId("new-list"), () => editList({ name: "", words: [], isBundled: false }));
onPress(byId("edit-list"), () => {
  const list = clinic.lists[select.selectedIndex];
  editList(list.isBundled ? { ...list, name: "" } : list);
});
