// A list of any length, of which only the rows in view exist.

import { clamp, make } from "./dom.js";

/** As `--row` in the style sheet. */
const ROW_HEIGHT = 20;
/** The rows that stay in view above and below a chosen one. */
const MARGIN = 3;

export class Scroller {
  #frame;
  #extent = make("div");
  #makeRow;
  #count = 0;
  #current = -1;

  /**
   * @param {HTMLElement} frame
   * @param {(position: number) => HTMLElement} makeRow
   * @param {(position: number) => void} chooseRow called for a click, and for the keys that move
   */
  constructor(frame, makeRow, chooseRow) {
    this.#frame = frame;
    this.#makeRow = makeRow;
    frame.append(this.#extent);
    frame.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(frame);
    frame.addEventListener("click", ({ target }) => {
      const row = target instanceof Element && target.closest(".row");
      if (row) chooseRow(Number(row.ariaPosInSet) - 1);
    });
    frame.addEventListener("keydown", (event) => {
      const position = this.#positionAfter(event.key);
      if (position === undefined || this.#count === 0) return;
      event.preventDefault();
      chooseRow(clamp(position, 0, this.#count - 1));
    });
  }

  /** @param {string} key */
  #positionAfter(key) {
    const page = Math.floor(this.#frame.clientHeight / ROW_HEIGHT) - 1;
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
    const step = new Map(Object.entries(steps)).get(key);
    if (step === undefined) return undefined;
    const firstInView = Math.ceil(this.#frame.scrollTop / ROW_HEIGHT);
    return this.#current < 0 && Number.isFinite(step) ? firstInView : this.#current + step;
  }

  /**
   * Starts again at the top, with this many rows.
   * @param {number} count
   */
  reset(count) {
    this.#count = count;
    this.#extent.style.height = `${count * ROW_HEIGHT}px`;
    this.#frame.scrollTop = 0;
  }

  /**
   * Draws the rows, with the one at `position` chosen and the one at `inView` scrolled to. Either may be -1 for none.
   * @param {number} position
   * @param {number} inView
   */
  show(position, inView) {
    this.#current = position;
    const { scrollTop, clientHeight } = this.#frame;
    const top = inView * ROW_HEIGHT;
    // A step towards the edge scrolls by a row, and keeps a few beyond it in view. A jump puts the row in the middle.
    const nearest = clamp(scrollTop, top + (MARGIN + 1) * ROW_HEIGHT - clientHeight, top - MARGIN * ROW_HEIGHT);
    const isStep = Math.abs(nearest - scrollTop) <= (MARGIN + 1) * ROW_HEIGHT;
    const middle = top - Math.floor(clientHeight / ROW_HEIGHT / 2) * ROW_HEIGHT;
    if (inView >= 0) this.#frame.scrollTop = isStep ? nearest : middle;
    this.draw();
  }

  draw() {
    const { scrollTop, clientHeight, id } = this.#frame;
    const end = Math.min(this.#count, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + 1);
    const rows = [];
    this.#frame.removeAttribute("aria-activedescendant");
    for (let position = Math.floor(scrollTop / ROW_HEIGHT); position < end; position++) {
      const row = this.#makeRow(position);
      row.id = `${id}-${position}`;
      row.role = "option";
      row.ariaPosInSet = String(position + 1);
      row.ariaSetSize = String(this.#count);
      row.ariaSelected = String(position === this.#current);
      row.style.top = `${position * ROW_HEIGHT}px`;
      if (position === this.#current) this.#frame.setAttribute("aria-activedescendant", row.id);
      rows.push(row);
    }
    this.#extent.replaceChildren(...rows);
  }
}
