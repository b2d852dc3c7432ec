// Small helpers for elements, canvases and figures. Strings only ever become text nodes here, never markup.

/** @typedef {Node | string | null | false} Child */

/**
 * The element that has this id in the markup.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function part(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

/**
 * A new element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {Child[]} children
 */
export function make(tag, classes = "", ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  element.append(...children.filter((child) => child !== null && child !== false));
  return element;
}

/**
 * Replaces what the element with this id holds.
 * @param {string} id
 * @param {Child[]} children
 */
export function fill(id, ...children) {
  part(id, HTMLElement).replaceChildren(...children.filter((child) => child !== null && child !== false));
}

/**
 * @param {string} id
 * @param {boolean} isShown
 */
export function reveal(id, isShown) {
  part(id, HTMLElement).hidden = !isShown;
}

/**
 * A button that looks like a link.
 * @param {string} text
 * @param {() => void} act
 */
export function link(text, act) {
  const button = make("button", "link", text);
  button.addEventListener("click", act);
  return button;
}

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const FINE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });

/** @param {number} value */
export function grouped(value) {
  return WHOLE.format(value);
}

/**
 * A mean, with a decimal while it is small enough for that to matter.
 * @param {number} value
 */
export function mean(value) {
  return value < 100 ? String(Number(value.toFixed(1))) : grouped(value);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} share
 * @param {number} whole
 */
export function percent(share, whole) {
  const value = (100 * share) / Math.max(whole, 1);
  return value >= 99.95 ? "100%" : value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%`;
}

/** @param {string} phrase */
export function sentence(phrase) {
  return `${phrase.charAt(0).toUpperCase()}${phrase.slice(1)}.`;
}

/** @param {string} path */
export function fileName(path) {
  return path.split(/[/\\]/).at(-1) ?? path;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * The colour that a variable of the style sheet has in the present scheme. A canvas cannot look that up itself.
 * @param {string} name
 */
export function colour(name) {
  const probe = document.body.appendChild(make("span"));
  probe.style.color = `var(--${name})`;
  const value = getComputedStyle(probe).color;
  probe.remove();
  return value;
}

/**
 * Clears a canvas and fits it to the screen's pixels. It is then drawn on in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("the browser cannot draw");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  pen.textBaseline = "middle";
  return { pen, width, height };
}

/**
 * Round values for an axis, with their labels. There are about `most` of them, or fewer.
 * @param {number} from
 * @param {number} to
 * @param {number} most
 */
export function ticks(from, to, most) {
  const rough = (to - from) / Math.max(most, 1);
  if (!(rough > 0)) return [];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(from / step);
  const values = Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step);
  // Adding 0 turns a negative zero into a plain one.
  return values.map((value) => ({ value, label: FINE.format(value + 0) }));
}
