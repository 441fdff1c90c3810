// The line at the foot of the page: messages, errors, progress, and the button that undoes or cancels.

import { byId, find } from "../player/dom.js";

/** @typedef {{label: string, run: () => unknown}} Offer */

// Good news then makes way for the small print again. Errors stay.
const SHOWN_MILLISECONDS = 20000;

let timer = 0;

/**
 * @param {string} text
 * @param {{offer?: Offer, progress?: number, isError?: boolean}} options
 */
export function say(text = "", { offer, progress, isError = false } = {}) {
  clearTimeout(timer);
  if (text && !isError && progress === undefined) timer = setTimeout(() => say(), SHOWN_MILLISECONDS);
  byId("status").hidden = !text;
  byId("status").classList.toggle("error", isError);
  byId("message").textContent = text;
  Object.assign(find("progress", HTMLProgressElement), { hidden: progress === undefined, value: progress ?? 0 });
  Object.assign(byId("offer"), { hidden: !offer, textContent: offer?.label, onclick: offer && guarded(offer.run) });
}

/** Takes a progress bar away, but no message that came since. */
export function endProgress() {
  if (!byId("progress").hidden) say();
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export function report(error) {
  say(messageOf(error), { isError: true });
}

/**
 * An action whose failure is shown to the user.
 * @template {unknown[]} Values
 * @param {(...values: Values) => unknown} action
 * @returns {(...values: Values) => Promise<void>}
 */
export function guarded(action) {
  return async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      report(error);
    }
  };
}

byId("dismiss").onclick = () => say();
