// Buttons, lists that keep the keyboard's place, and the dialog that asks for a few values.

import { byId, element, find } from "../player/dom.js";
import { guarded, messageOf } from "./status.js";

/**
 * Has a button run an action. A double click counts once, as its second half may land on what took the button's place.
 * @param {HTMLElement} target
 * @param {() => unknown} action
 */
export function onPress(target, action) {
  target.onclick = guarded((event) => event.detail > 1 || action());
}

/**
 * @param {string | Node[]} content
 * @param {() => unknown} action
 * @param {Partial<HTMLButtonElement>} properties `name` tells it from its neighbours, where the content does not.
 */
export function button(content, action, properties = {}) {
  const made = element("button", { type: "button", ...properties }, ...[content].flat());
  made.name ||= made.textContent ?? "";
  onPress(made, action);
  return made;
}

/** @type {Node | null} */
let pressed = null;
/** @type {Map<HTMLElement, (Node | string)[]>} */
const postponed = new Map();

document.addEventListener("pointerdown", ({ target }) => (pressed = target instanceof Node ? target : null), true);
for (const ending of ["click", "auxclick", "pointercancel", "contextmenu", "keydown"]) {
  document.addEventListener(ending, endPress, true);
}

function endPress() {
  pressed = null;
  setTimeout(() => new Map(postponed).forEach((children, list) => fill(list, children)));
}

/**
 * Replaces what a list holds, but not in the middle of a press on it, which would then be lost.
 * The focus stays on the button of the same name.
 * @param {HTMLElement} list
 * @param {(Node | string)[]} children
 */
export function fill(list, children) {
  if (list.contains(pressed)) return void postponed.set(list, children);
  postponed.delete(list);
  const focused = document.activeElement;
  const name = focused instanceof HTMLButtonElement && list.contains(focused) ? focused.name : null;
  list.replaceChildren(...children);
  if (name) [...list.querySelectorAll("button")].find((each) => each.name === name)?.focus();
}

/**
 * @param {HTMLSelectElement} select
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 */
export function fillSelect(select, options, chosen) {
  // An open list would close if its options were replaced.
  if (select.dataset.options !== JSON.stringify(options)) {
    select.dataset.options = JSON.stringify(options);
    select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  }
  select.value = chosen;
  return select;
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {string} value
 * @property {"text" | "date" | "lines"} [type]
 * @property {[value: string, label: string][]} [options]
 */

/** @param {Field} field */
function inputFor({ name, label, value, type = "text", options }) {
  let input;
  if (options) input = fillSelect(element("select", { name }), options, value);
  else if (type === "lines") input = element("textarea", { name, value, rows: 9, spellcheck: false });
  else input = element("input", { name, value, type, autocomplete: "off", spellcheck: false });
  return element("label", {}, element("span", {}, label), input);
}

/**
 * Opens the dialog. It stays open, with the reason, until `submit` or one of the `others` succeeds.
 * @param {object} question
 * @param {string} question.title
 * @param {(Node | string)[]} [question.content]
 * @param {Field[]} [question.fields]
 * @param {string} [question.verb]
 * @param {(values: Record<string, string>) => unknown} question.submit
 * @param {import("./status.js").Offer[]} [question.others]
 */
export function ask({ title, content = [], fields = [], verb = "Save", submit, others = [] }) {
  const dialog = find("ask", HTMLDialogElement);
  const form = find("ask-form", HTMLFormElement);
  let isBusy = false;
  /** @param {() => unknown} action */
  const attempt = async (action) => {
    if (isBusy) return;
    isBusy = true;
    try {
      await action();
      if (form.onsubmit === onSubmit) dialog.close();
    } catch (error) {
      byId("ask-error").textContent = messageOf(error);
    }
    isBusy = false;
  };
  /** @param {SubmitEvent} event */
  const onSubmit = (event) => {
    event.preventDefault();
    attempt(() => submit(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]))));
  };
  byId("ask-title").textContent = title;
  byId("ask-error").textContent = "";
  byId("ask-submit").textContent = verb;
  byId("ask-fields").replaceChildren(...content, ...fields.map(inputFor));
  byId("ask-others").replaceChildren(...others.map(({ label, run }) => button(label, () => attempt(run))));
  byId("ask-cancel").onclick = () => dialog.close();
  form.onsubmit = onSubmit;
  dialog.close();
  dialog.showModal();
  const first = form.querySelector("input");
  first?.focus();
  first?.select();
}
