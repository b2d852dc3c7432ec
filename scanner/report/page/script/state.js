// What is chosen. It is kept in the page's address, so that a link or a reload shows the same.

import { codeOf, data, greatest, sum } from "./model.js";

/**
 * Everything is a string, as in the address, and empty unless it was chosen. A view checks what it reads, since an
 * address can be typed, or come from another page.
 */
const NOTHING = {
  run: "",
  kernel: "",
  theme: "",
  /** A row of the listing. */
  row: "",
  /** A source line, as `file.line`. It is chosen instead of a row. */
  line: "",
  file: "",
  search: "",
  /** A column, with `-` before it for the opposite of its usual order. */
  sort: "",
  loop: "",
  hit: "",
  /** A mark, as `wave.mark`. */
  mark: "",
  /** The cycles in view, as `from_to`. */
  span: "",
  lineup: "",
};

/** @typedef {typeof NOTHING} State */

/** @type {State} */
export const state = { ...NOTHING };
const KEYS = /** @type {(keyof State)[]} */ (Object.keys(NOTHING));

/** Browsers refuse to change the address more than a few times a second for long. */
const ADDRESS_PAUSE = 350;
let addressTimer = 0;
let addressIsStale = false;

/** @type {((changed: Set<keyof State>) => void)[]} */
const watchers = [];

/**
 * Calls `show` whenever another kernel is chosen, or one of these keys changes.
 * @param {(keyof State)[]} keys
 * @param {() => void} show
 */
export function watch(keys, show) {
  watchers.push((changed) => {
    if (changed.has("run") || changed.has("kernel") || keys.some((key) => changed.has(key))) show();
  });
}

/** @param {Partial<State>} changes */
export function choose(changes) {
  const changed = new Set(KEYS.filter((key) => key in changes && changes[key] !== state[key]));
  Object.assign(state, changes);
  watchers.forEach((watcher) => watcher(changed));
  addressIsStale = true;
  if (!addressTimer) writeAddress();
}

/**
 * Goes to another kernel, and forgets what was chosen in this one.
 * @param {Partial<State>} changes
 */
export function chooseAfresh(changes) {
  choose({ ...NOTHING, theme: state.theme, ...changes });
}

function writeAddress() {
  addressTimer = addressIsStale ? window.setTimeout(writeAddress, ADDRESS_PAUSE) : 0;
  if (!addressIsStale) return;
  addressIsStale = false;
  const query = new URLSearchParams(KEYS.filter((key) => state[key]).map((key) => [key, state[key]]));
  history.replaceState(null, "", `#${query}`);
}

/** Shows what the address says. */
export function readAddress() {
  const query = new URLSearchParams(location.hash.slice(1));
  KEYS.forEach((key) => (state[key] = query.get(key) ?? ""));
  watchers.forEach((watcher) => watcher(new Set(KEYS)));
}

/**
 * The item whose position `text` gives, if there is one.
 * @template T
 * @param {T[]} items
 * @param {string | undefined} text
 * @returns {T | undefined}
 */
export function itemAt(items, text) {
  return /^\d+$/.test(text ?? "") ? items[Number(text)] : undefined;
}

/** @param {Kernel} kernel */
function tracedCost(kernel) {
  return sum(kernel.traced?.causes ?? []);
}

/** Unless another is chosen, that is the run whose traced waves took most time. */
export function chosenRun() {
  return itemAt(data.runs, state.run) ?? greatest(data.runs, (run) => sum(run.kernels.map(tracedCost)));
}

export function chosenKernel() {
  const kernels = chosenRun()?.kernels ?? [];
  return itemAt(kernels, state.kernel) ?? greatest(kernels, tracedCost);
}

export function chosenCode() {
  const traced = chosenKernel()?.traced;
  return traced ? codeOf(traced) : undefined;
}

/** The chosen source line, which need not have instructions. */
export function chosenPlace() {
  const [file, number] = state.line.split(".").map(Number);
  return state.line && chosenCode()?.files.has(file) ? { file, number } : undefined;
}

export function chosenLine() {
  const place = chosenPlace();
  return place && chosenCode()?.files.get(place.file)?.get(place.number);
}

/** Until something is chosen, that is the costliest instruction. */
export function chosenRow() {
  const rows = chosenCode()?.rows ?? [];
  return itemAt(rows, state.row) ?? (chosenPlace() || state.mark ? undefined : greatest(rows, (row) => row.cost));
}
