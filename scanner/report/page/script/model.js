// Unpacks the page's data, a kernel at a time, and shows causes.

import { make, part } from "./dom.js";

/** @type {Data} */
export const data = JSON.parse(part("data", HTMLScriptElement).text);

/**
 * An instruction.
 * @typedef {object} Row
 * @property {number} number
 * @property {string} address
 * @property {string} text
 * @property {Line | null} line
 * @property {number} hits
 * @property {number} stall
 * @property {number} idle
 * @property {number} cost
 * @property {Split} split
 * @property {number | null} loop the innermost that it is in
 * @property {[row: number, cycles: number][]} waitedFor
 * @property {string | null} function
 * @property {boolean} startsFunction
 */

/**
 * A source line that has instructions.
 * @typedef {{ file: number, number: number, rows: Row[], cost: number }} Line
 */

/**
 * A kernel's code.
 * @typedef {object} Code
 * @property {Traced} traced
 * @property {number} cost
 * @property {Row[]} rows
 * @property {Map<number, Map<number, Line>>} files the lines, by file and number
 */

/** @type {WeakMap<Traced, Code>} */
const unpacked = new WeakMap();

/** @param {Traced} traced */
export function codeOf(traced) {
  const code = unpacked.get(traced) ?? unpack(traced);
  unpacked.set(traced, code);
  return code;
}

/**
 * @param {Traced} traced
 * @returns {Code}
 */
function unpack(traced) {
  /** @type {Code["files"]} */
  const files = new Map();
  /** @type {Row[]} */
  const rows = [];
  for (const { name, rows: count } of traced.functions) {
    const first = rows.length;
    for (const packed of traced.rows.slice(first, first + count)) {
      const [address, text, source, totals = [0, 0, 0, 0], split = [0, 0, 0], loop = null, waitedFor = []] = packed;
      const [hits, latency, stall, idle] = totals;
      /** @type {Row} */
      const row = {
        number: rows.length,
        address: `0x${address}`,
        text: data.texts[text],
        line: source && lineIn(files, ...source),
        hits,
        stall,
        idle,
        cost: latency + idle,
        split,
        loop,
        waitedFor,
        function: name,
        startsFunction: first > 0 && rows.length === first,
      };
      rows.push(row);
      if (row.line) {
        row.line.rows.push(row);
        row.line.cost += row.cost;
      }
    }
  }
  closeLoops(rows);
  return { traced, cost: sum(traced.causes), rows, files };
}

/**
 * Only instructions with hits are known to be in a loop. Those between two of the same loop are taken to be in it too.
 * @param {Row[]} rows
 */
function closeLoops(rows) {
  const hit = rows.filter((row) => row.hits > 0);
  hit.forEach(({ number, loop }, position) => {
    const before = hit[position - 1];
    if (before?.loop === loop) rows.slice(before.number + 1, number).forEach((between) => (between.loop = loop));
  });
}

/**
 * @param {Code["files"]} files
 * @param {number} file
 * @param {number} number
 * @returns {Line}
 */
function lineIn(files, file, number) {
  const lines = files.get(file) ?? new Map();
  const line = lines.get(number) ?? { file, number, rows: [], cost: 0 };
  files.set(file, lines.set(number, line));
  return line;
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/**
 * The first of the items that has the greatest value.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => number} value
 */
export function greatest(items, value) {
  /** @type {T | undefined} */
  let best;
  for (const item of items) {
    if (best === undefined || value(item) > value(best)) best = item;
  }
  return best;
}

/**
 * The cycles of these instructions, by cause.
 * @param {Row[]} rows
 */
export function causesOf(rows) {
  const cycles = data.causes.map(() => 0);
  for (const { idle, stall, cost, split } of rows) {
    // A record can be cut shorter than its stall.
    const stalled = Math.min(stall, cost - idle);
    cycles[split[0]] += idle;
    cycles[split[1]] += stalled;
    cycles[split[2]] += cost - idle - stalled;
  }
  return cycles;
}

/**
 * The causes that have any cycles, the greatest first.
 * @param {number[]} byCause
 */
export function rankedCauses(byCause) {
  const causes = byCause.map((cycles, cause) => ({ cause, cycles })).filter(({ cycles }) => cycles > 0);
  return causes.sort((a, b) => b.cycles - a.cycles);
}

/**
 * A patch of a cause's colour.
 * @param {number} cause
 * @param {string} classes
 */
export function painted(cause, classes = "") {
  const patch = make("span", classes);
  patch.style.background = `var(--${data.causes[cause].name})`;
  return patch;
}

/**
 * A cause's colour with its words, so that none is told by colour alone.
 * @param {number} cause
 * @param {string} before
 */
export function causeLabel(cause, before = "") {
  return make("span", "cause", painted(cause, "swatch"), before + data.causes[cause].description);
}
