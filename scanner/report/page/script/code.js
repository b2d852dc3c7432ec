// The listing, the source beside it, and what is known of the chosen instruction or line.

import { counted, fileName, fill, grouped, link, make, mean, part, percent, reveal, sentence } from "./dom.js";
import { causeLabel, causesOf, data, greatest, painted, rankedCauses, sum } from "./model.js";
import { Scroller } from "./scroller.js";
import { choose, chosenCode, chosenLine, chosenPlace, chosenRow, itemAt, state, watch } from "./state.js";

/** @import { Code, Line, Row } from "./model.js" */

/** The most loops that are drawn one inside another. */
const LOOP_DEPTH = 8;
/** The most loops to choose from, which are the costliest. */
const LOOP_CHOICES = 200;
/** The most instructions that are named under the listing. All are marked in it. */
const ROWS_NAMED = 4;

/**
 * Each column's usual order.
 * @type {Map<string, (a: Row, b: Row) => number>}
 */
const ORDERS = new Map([
  ["address", (a, b) => a.number - b.number],
  ["text", (a, b) => Number(a.text > b.text) - Number(a.text < b.text)],
  ["line", (a, b) => (a.line?.file ?? -1) - (b.line?.file ?? -1) || (a.line?.number ?? 0) - (b.line?.number ?? 0)],
  ["hits", (a, b) => b.hits - a.hits],
  ["stall", (a, b) => b.stall - a.stall],
  ["idle", (a, b) => b.idle - a.idle],
  ["cost", (a, b) => b.cost - a.cost],
]);

/** What the two panes show. */
const panes = {
  /** @type {Code | undefined} */
  code: undefined,
  /** @type {Row[]} */
  rows: [],
  /** @type {Set<Row>} */
  markedRows: new Set(),
  mostOfRow: 0,
  /** The first and the last row of each loop. @type {{ first: number, last: number }[]} */
  loopSpans: [],
  file: -1,
  /** @type {{ number: number, text: string }[]} */
  lines: [],
  /** @type {Line | null | undefined} */
  markedLine: undefined,
  mostOfLine: 0,
};

const listing = new Scroller(
  part("listing", HTMLElement),
  (position) => instructionRow(panes.rows[position]),
  (position) => choose({ row: String(panes.rows[position].number), line: "", file: "", mark: "" }),
);
const source = new Scroller(
  part("source", HTMLElement),
  (position) => sourceRow(panes.lines[position]),
  (position) => chooseLine(panes.file, panes.lines[position].number),
);
const searchBox = part("search", HTMLInputElement);
const loopChoice = part("loop", HTMLSelectElement);
const fileChoice = part("file", HTMLSelectElement);
const onlyHit = part("only-hit", HTMLInputElement);
const columns = [...part("columns", HTMLElement).querySelectorAll("button")];

export function startCode() {
  searchBox.addEventListener("input", () => choose({ search: searchBox.value }));
  searchBox.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || panes.rows.length === 0) return;
    part("listing", HTMLElement).focus();
    goToRow(panes.rows[0].number);
  });
  loopChoice.addEventListener("change", () => choose({ loop: loopChoice.value }));
  fileChoice.addEventListener("change", () => choose({ file: fileChoice.value }));
  onlyHit.addEventListener("change", () => choose({ hit: onlyHit.checked ? "1" : "" }));
  for (const column of columns) {
    const name = column.dataset.sort ?? "";
    column.addEventListener("click", () => choose({ sort: (state.sort || "address") === name ? `-${name}` : name }));
  }
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === searchBox) return;
    event.preventDefault();
    searchBox.select();
  });
  watch([], showCode);
  watch(["row", "line", "file", "mark"], showSource);
  watch(["search", "sort", "loop", "hit"], listRows);
  watch(["row", "line", "mark"], () => showChoice(true));
}

/**
 * Chooses an instruction, and takes away the filters if they hide it.
 * @param {number} number
 * @param {string} mark the one that led to it
 */
export function goToRow(number, mark = "") {
  const isListed = panes.rows.some((row) => row.number === number);
  choose({ row: String(number), line: "", file: "", mark, ...(isListed ? {} : { search: "", loop: "", hit: "" }) });
}

/**
 * @param {number} file
 * @param {number} number
 */
function chooseLine(file, number) {
  choose({ line: `${file}.${number}`, row: "", file: "", mark: "" });
}

/** Sets up what stays the same for a kernel. */
function showCode() {
  const code = chosenCode();
  Object.assign(panes, { code, rows: [], file: -1, lines: [] });
  listing.reset(0);
  source.reset(0);
  reveal("code", code !== undefined);
  if (!code) return;
  const { rows, files, traced } = code;
  const doubts = traced.doubts.map((doubt) => make("p", "notice", sentence(doubt)));
  fill("code-notes", ...doubts, ...traced.notes.map((note) => make("p", rows.length ? "quiet" : "", sentence(note))));
  part("code", HTMLElement).classList.toggle("is-empty", rows.length === 0);
  part("code", HTMLElement).classList.toggle("has-source", files.size > 0);
  reveal("source-pane", files.size > 0);
  reveal("file", files.size > 1);
  reveal("loop", traced.loops.length > 0);

  const lines = [...files.values()].flatMap((ofFile) => [...ofFile.values()]);
  panes.mostOfRow = greatest(rows, (row) => row.cost)?.cost ?? 0;
  panes.mostOfLine = greatest(lines, (line) => line.cost)?.cost ?? 0;
  panes.loopSpans = traced.loops.map(() => ({ first: Infinity, last: -1 }));
  for (const row of rows) {
    for (const span of loopsOf(row).map((loop) => panes.loopSpans[loop])) {
      span.first = Math.min(span.first, row.number);
      span.last = row.number;
    }
  }
  const depth = (greatest(traced.loops, (loop) => loop.depth)?.depth ?? -1) + 1;
  const { style } = part("panes", HTMLElement);
  style.setProperty("--loops", `${6 * Math.min(depth, LOOP_DEPTH)}px`);
  style.setProperty(
    "--address",
    `${Math.max(7, greatest(rows, (row) => row.address.length)?.address.length ?? 0)}.5ch`,
  );
  style.setProperty("--figure", `${Math.max(7, grouped(panes.mostOfRow).length)}.5ch`);
  offerLoops(code);
  offerFiles(code);
}

/** @param {Code} code */
function offerLoops({ traced, cost }) {
  const loops = traced.loops.map((loop, number) => ({ ...loop, number })).sort((a, b) => b.cost - a.cost);
  const options = loops.slice(0, LOOP_CHOICES).map((loop) => {
    const label = `loop at 0x${loop.address}: ${percent(loop.cost, cost)}, ${mean(loop.trips)} trips`;
    return new Option(label, String(loop.number));
  });
  fill("loop", new Option(`all code, with ${counted(loops.length, "loop")}`, ""), ...options);
}

/** @param {Code} code */
function offerFiles({ files, cost }) {
  const costs = [...files].map(([file, lines]) => ({ file, cost: sum([...lines.values()].map((line) => line.cost)) }));
  const option = (/** @type {{ file: number, cost: number }} */ ofFile) =>
    new Option(`${fileName(data.files[ofFile.file].path)} (${percent(ofFile.cost, cost)})`, String(ofFile.file));
  fill("file", ...costs.sort((a, b) => b.cost - a.cost).map(option));
}

/**
 * The loops that an instruction is in, the outermost first.
 * @param {Row} row
 */
function loopsOf(row) {
  const loops = [];
  for (let loop = row.loop; loop !== null; loop = panes.code?.traced.loops[loop].parent ?? null) loops.push(loop);
  return loops.reverse();
}

/** @param {Line} line */
function lineName(line) {
  return `${fileName(data.files[line.file].path)}:${line.number}`;
}

/** Filters and sorts the listing. */
function listRows() {
  const { code } = panes;
  if (!code) return;
  const sought = state.search.trim().toLowerCase();
  const loop = itemAt(code.traced.loops, state.loop) && Number(state.loop);
  const isSought = (/** @type {Row} */ row) =>
    `${row.address} ${row.text} ${row.line ? lineName(row.line) : ""}`.toLowerCase().includes(sought);
  panes.rows = code.rows.filter(
    (row) =>
      (!state.hit || row.hits > 0) && (loop === undefined || loopsOf(row).includes(loop)) && (!sought || isSought(row)),
  );
  const column = state.sort.replace(/^-/, "") || "address";
  const order = ORDERS.get(column);
  if (order) panes.rows.sort(state.sort.startsWith("-") ? (a, b) => order(b, a) : order);

  searchBox.value = state.search;
  loopChoice.value = loop === undefined ? "" : String(loop);
  onlyHit.checked = state.hit !== "";
  columns.forEach((button) => (button.ariaPressed = String(button.dataset.sort === column)));
  const share = percent(sum(panes.rows.map((row) => row.cost)), code.cost);
  const all = counted(code.rows.length, "instruction");
  fill(
    "row-count",
    panes.rows.length < code.rows.length ? `${grouped(panes.rows.length)} of ${all}, ${share} of the time` : all,
  );
  listing.reset(panes.rows.length);
  // Whoever sorts wants to see what comes first.
  showChoice(column === "address");
}

/**
 * Marks what goes with the chosen instruction or line, and describes it.
 * @param {boolean} scrolls whether to bring it into view
 */
function showChoice(scrolls) {
  const { code, rows } = panes;
  if (!code) return;
  const row = chosenRow();
  const line = chosenLine();
  panes.markedRows = new Set(line?.rows ?? row?.waitedFor.map(([load]) => code.rows[load]));
  const listedOfLine = rows.filter((listed) => line && listed.line === line);
  const inView = row ?? greatest(listedOfLine, (listed) => listed.cost);
  listing.show(row ? rows.indexOf(row) : -1, scrolls && inView ? rows.indexOf(inView) : -1);
  fill("chosen", ...(row ? describeRow(row, code) : line ? describeLine(line, code) : []));
}

function showSource() {
  const { code } = panes;
  if (!code || code.files.size === 0) return;
  const place = chosenPlace();
  panes.markedLine = chosenRow()?.line;
  const asked = itemAt(data.files, state.file) && code.files.has(Number(state.file)) ? Number(state.file) : undefined;
  const file = asked ?? place?.file ?? panes.markedLine?.file ?? Number(fileChoice.value);
  const lines = [...(code.files.get(file)?.values() ?? [])];
  if (file !== panes.file) openFile(file, lines);
  const shown = [place, panes.markedLine, greatest(lines, (line) => line.cost)].find((line) => line?.file === file);
  const position = panes.lines.findIndex((line) => line.number === shown?.number);
  source.show(place && shown === place ? position : -1, position);
}

/**
 * Lists all of a file or, without its text, the lines that have instructions.
 * @param {number} file
 * @param {Line[]} lines
 */
function openFile(file, lines) {
  const { path, text, underRoot } = data.files[file];
  const outline = (/** @type {Line} */ line) => {
    const opcode = greatest(line.rows, (row) => row.cost)?.text.split(" ")[0];
    return {
      number: line.number,
      text: line.rows.length > 1 ? `${opcode} and ${line.rows.length - 1} more` : `${opcode}`,
    };
  };
  panes.file = file;
  panes.lines =
    text?.split(/\r?\n/).map((ofLine, position) => ({ number: position + 1, text: ofLine })) ??
    lines.sort((a, b) => a.number - b.number).map(outline);
  fileChoice.value = String(file);
  const origin = underRoot ? `${underRoot}, under the source root` : `${fileName(path)}, from the code object`;
  fill("source-origin", text === null ? `${fileName(path)}: no text; --source-root gives it` : origin);
  part("source-origin", HTMLElement).title = path;
  source.reset(panes.lines.length);
}

/**
 * Shades a row by its cost, and gives its share of the kernel's time with a bar of its causes.
 * @param {HTMLElement} element
 * @param {Row[]} rows
 * @param {number} most the cost that fills the bar
 */
function shaded(element, rows, most) {
  const causes = rankedCauses(causesOf(rows));
  const cost = sum(causes.map(({ cycles }) => cycles));
  element.classList.toggle("cold", !rows.some((row) => row.hits > 0));
  if (cost === 0) return make("span");
  element.style.setProperty("--shade", `${Math.round(70 * (cost / most) ** 0.7)}%`);
  const parts = causes.map(({ cause, cycles }) => {
    const patch = painted(cause);
    patch.style.width = `${(100 * cycles) / most}%`;
    return patch;
  });
  const share = make(
    "span",
    "share",
    make("span", "", percent(cost, panes.code?.cost ?? 0)),
    make("span", "bar", ...parts),
  );
  share.title = causes.map(({ cause, cycles }) => `${grouped(cycles)} ${data.causes[cause].description}`).join("\n");
  return share;
}

/** @param {Row} row */
function instructionRow(row) {
  const element = make("div", "row instruction");
  element.classList.toggle("marked", panes.markedRows.has(row));
  element.classList.toggle("starts-function", row.startsFunction);
  const brackets = loopsOf(row)
    .slice(0, LOOP_DEPTH)
    .map((loop) => {
      const { first, last } = panes.loopSpans[loop];
      return make("i", row.number === first ? "head" : row.number === last ? "tail" : "");
    });
  const text = make("span", "text", row.text);
  text.title = row.text;
  const file = row.line && make("span", "file-name", `${fileName(data.files[row.line.file].path).slice(-16)}:`);
  const figure = (/** @type {number} */ value, classes = "") => make("span", classes, value ? grouped(value) : "");
  element.append(
    make("span", "text quiet", row.address),
    make("span", "loops", ...brackets),
    text,
    make("span", "text quiet", file, row.line && String(row.line.number)),
    figure(row.hits),
    figure(row.stall, "detail"),
    figure(row.idle, "detail"),
    figure(row.cost),
    shaded(element, [row], panes.mostOfRow),
  );
  return element;
}

/** @param {{ number: number, text: string }} shown */
function sourceRow({ number, text }) {
  const line = panes.code?.files.get(panes.file)?.get(number);
  const element = make("div", "row line");
  element.classList.toggle("marked", line !== undefined && line === panes.markedLine);
  const share = shaded(element, line?.rows ?? [], panes.mostOfLine);
  element.append(share, make("span", "quiet", String(number)), make("span", "text", text));
  return element;
}

/**
 * @param {Row[]} rows
 * @param {Code} code
 */
function describeCost(rows, code) {
  const causes = rankedCauses(causesOf(rows));
  const cost = sum(rows.map((row) => row.cost));
  const labels = causes.map(({ cause, cycles }) => causeLabel(cause, `${percent(cycles, cost)} `));
  return make("div", "", `${counted(cost, "cycle")}, ${percent(cost, code.cost)} of the time: `, ...labels);
}

/**
 * Links to the first few of these instructions.
 * @param {string} heading
 * @param {Row[]} rows
 */
function rowLinks(heading, rows) {
  const links = rows
    .slice(0, ROWS_NAMED)
    .map((row) => link(`${row.address} ${row.text.split(" ")[0]}`, () => goToRow(row.number)));
  const rest = rows.length > ROWS_NAMED && `and ${rows.length - ROWS_NAMED} more`;
  return rows.length > 0 && make("div", "", `${heading}: `, ...links, rest);
}

/**
 * @param {Row} row
 * @param {Code} code
 */
function describeRow(row, code) {
  const { line } = row;
  const loop = row.loop === null ? undefined : code.traced.loops[row.loop];
  const facts = [
    row.hits
      ? `${counted(row.hits, "hit")}, ${mean(row.cost / row.hits)} cycles each`
      : "no hits: it did not run, or it leaves no trace",
    row.hits && `stall ${grouped(row.stall)}, idle ${grouped(row.idle)}`,
    loop && `in the loop at 0x${loop.address}, of ${mean(loop.trips)} trips`,
    code.traced.functions.length > 1 && row.function && `in ${row.function.slice(0, 100)}`,
  ];
  const loads = row.waitedFor.toSorted((a, b) => b[1] - a[1]).map(([load]) => code.rows[load]);
  const waits = code.rows.filter((wait) => wait.waitedFor.some(([load]) => load === row.number));
  return [
    make(
      "div",
      "",
      make("code", "", make("b", "", `${row.address} ${row.text} `)),
      line && link(lineName(line), () => chooseLine(line.file, line.number)),
      make("span", "quiet", facts.filter(Boolean).join("; ")),
    ),
    row.hits > 0 && describeCost([row], code),
    rowLinks("By the order of instructions, it waited for", loads),
    rowLinks("It was waited for at", waits),
  ];
}

/**
 * @param {Line} line
 * @param {Code} code
 */
function describeLine(line, code) {
  const costliest = line.rows.toSorted((a, b) => b.cost - a.cost);
  return [
    make("div", "", make("code", "", make("b", "", `${data.files[line.file].path}:${line.number}`))),
    describeCost(line.rows, code),
    rowLinks(`${counted(costliest.length, "instruction")}, the costliest first`, costliest),
  ];
}
