// The 62 electrodes, drawn on a palate with the teeth at the top.

const SVG = "http://www.w3.org/2000/svg";
const OUTLINE = "M2 101 V48 C2 20 16 8 50 8 S98 20 98 48 V101 Z";
// The front rows are narrower and more arched, as in a mouth.
const ROW_WIDTHS = [0.86, 0.86, 0.94, 0.98, 1, 1, 1, 1];
const ARCH = 0.11;
const SPACING = { across: 11.3, down: 10.9 };
const FIRST_ROW = 17;

/** Each electrode's row and column, from 0. The front row has no corners. */
export const PLACES = ROW_WIDTHS.flatMap((_, row) =>
  (row ? [0, 1, 2, 3, 4, 5, 6, 7] : [1, 2, 3, 4, 5, 6]).map((column) => ({ row, column })),
);

export class Palate {
  /** @param {SVGSVGElement} svg */
  constructor(svg = document.createElementNS(SVG, "svg")) {
    /** @type {SVGSVGElement} */
    this.svg = svg;
    svg.classList.add("palate", "blank");
    svg.setAttribute("viewBox", "0 0 100 110");
    this.#add("path", { d: OUTLINE });
    this.#add("text", { x: 50, y: 5.5 }).textContent = "teeth";
    this.#add("text", { x: 50, y: 108 }).textContent = "throat";
    this.electrodes = PLACES.map(({ row, column }) => {
      const across = column - 3.5;
      const cx = 50 + across * SPACING.across * ROW_WIDTHS[row];
      const cy = FIRST_ROW + row * SPACING.down + across ** 2 * ARCH * (7 - row);
      return this.#add("circle", { cx, cy, r: 4.2 });
    });
  }

  /**
   * @param {string} name
   * @param {Record<string, string | number>} attributes
   */
  #add(name, attributes) {
    const added = this.svg.appendChild(document.createElementNS(SVG, name));
    for (const [key, value] of Object.entries(attributes)) added.setAttribute(key, String(value));
    return added;
  }

  /** @param {{contacts: boolean[] | null, isUnfamiliar?: boolean} | null | undefined} frame */
  show(frame) {
    const contacts = frame?.contacts;
    this.svg.classList.toggle("blank", !contacts);
    this.svg.classList.toggle("unfamiliar", Boolean(frame?.isUnfamiliar));
    this.electrodes.forEach((circle, k) => circle.classList.toggle("on", Boolean(contacts?.[k])));
  }
}
