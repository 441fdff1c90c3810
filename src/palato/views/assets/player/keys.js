// Who gets a key. Text fields and dialogs keep theirs. Elsewhere Space always plays, and Enter presses a button.

/** @typedef {Record<string, (() => unknown) | undefined>} KeyActions By `KeyboardEvent.key`, in lower case. */

const FIELDS = "textarea, select, input:not([type=range]), dialog, dialog *";

/** @param {KeyboardEvent} event */
export function isForThePage(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return false;
  return !(event.target instanceof Element && event.target.matches(FIELDS));
}

/**
 * Does what `actions` has for this key, in place of what the browser would do.
 * @param {KeyboardEvent} event
 * @param {KeyActions} actions
 */
export function handleKey(event, actions) {
  const action = actions[event.key.toLowerCase()];
  if (!action || !isForThePage(event)) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) action();
}

/** Keeps a control that was used with the mouse or a finger from taking the next key. */
export function releaseControls() {
  let isPointing = false;
  document.addEventListener("pointerdown", () => (isPointing = true), true);
  document.addEventListener("keydown", () => (isPointing = false), true);
  /** @type {(selector: string) => (event: Event) => void} */
  const release = (selector) => (event) => {
    const control = event.target instanceof Element ? event.target.closest(selector) : null;
    if (isPointing && control instanceof HTMLElement && !control.closest("dialog")) control.blur();
  };
  document.addEventListener("click", release("button"), true);
  document.addEventListener("change", release("select, input[type=range]"), true);
  // Firefox presses a button when Space comes up, even if its going down was taken.
  document.addEventListener("keyup", (event) => {
    if (event.key === " " && isForThePage(event)) event.preventDefault();
  });
}
