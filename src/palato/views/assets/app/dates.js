// Days. They are kept as 2027-01-04, and only ever shown in the user's own way.

// Release 0.1.0 saved a recording's date as the browser's text for it, in whatever language that had.
const LOCALES = (
  "en-US en-GB en-AU en-CA en-IN en-NZ en-ZA fr-CA fr de es es-MX it pt-BR pt-PT nl sv da nb fi is pl cs sk hu ro bg " +
  "el hr sl sr et lv lt ru uk tr he ar ar-EG fa hi bn ta th vi id ms ja ko zh zh-TW ca cy ga"
).split(" ");
const FIRST_SAVED_DAY = new Date(2024, 0, 1);

/** @param {Date} date */
export function dayOf(date) {
  const parts = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  return parts.map((part) => String(part).padStart(2, "0")).join("-");
}

export const today = () => dayOf(new Date());

/** @param {string} day */
export const shown = (day) => new Date(`${day}T12:00`).toLocaleDateString([], { dateStyle: "medium" });

/** @param {string} text */
const plain = (text) => ` ${text.replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim()} `;

/**
 * The day that each saved date stands for, found by writing days as the browser then did. Others are left out.
 * @param {string[]} texts
 */
export function daysOfSaved(texts) {
  /** @type {Map<string, string>} */
  const days = new Map();
  const unknown = new Map(texts.map((text) => [text, plain(text)]));
  for (const locale of [undefined, ...LOCALES]) {
    const format = new Intl.DateTimeFormat(locale, { dateStyle: "medium" });
    for (const day = new Date(); unknown.size && day >= FIRST_SAVED_DAY; day.setDate(day.getDate() - 1)) {
      const written = plain(format.format(day));
      for (const [text, words] of unknown) {
        if (!words.includes(written)) continue;
        days.set(text, dayOf(day));
        unknown.delete(text);
      }
    }
  }
  return days;
}
