// The traced waves over time: the picture, its zoom, and the choice of a mark.

import { goToRow } from "./code.js";
import { clamp, colour, counted, fill, freshCanvas, grouped, make, part, reveal, ticks } from "./dom.js";
import { lanePixels, layOut, markAfter, splitOf, timesOf, unpackWave } from "./lanes.js";
import { causeLabel, data, greatest, rankedCauses, sum } from "./model.js";
import { choose, chosenCode, chosenLine, chosenRow, itemAt, state, watch } from "./state.js";

/** @import { Lane, Wave } from "./lanes.js" */
/** @import { Code } from "./model.js" */
/** @typedef {{ wave: Wave, mark: number }} Mark */

/** In CSS pixels. */
const LANE_HEIGHT = 18;
/** The half shows that there are more to scroll to. */
const LANES_IN_VIEW = 16.5;
/** The fewest cycles that fill the picture. */
const LEAST_SPAN = 32;
/** Marks are set apart once they are this many pixels wide, and named once they are the second. */
const WIDE_MARK = 5;
const NAMED_MARK = 40;

const picture = {
  /** @type {Code | undefined} */
  code: undefined,
  /** @type {Wave[]} */
  waves: [],
  /** @type {Lane[]} */
  lanes: [],
  linesUp: false,
  /** The cycles of the whole axis. */
  length: 1,
  /** The pixels that the lanes' labels take. */
  margin: 0,
  isDue: false,
};
const lanesFrame = part("lanes", HTMLElement);
const lanesCanvas = part("waves", HTMLCanvasElement);
const lineUp = part("line-up", HTMLInputElement);
const tip = part("tip", HTMLElement);

export function startWaves() {
  const buttons = {
    slowest: showSlowest,
    "zoom-in": () => zoom(0.5),
    "zoom-out": () => zoom(2),
    "zoom-all": () => choose({ span: "" }),
  };
  Object.entries(buttons).forEach(([id, act]) => part(id, HTMLElement).addEventListener("click", act));
  lineUp.addEventListener("change", () => choose({ lineup: lineUp.checked ? "1" : "0", span: "" }));
  lanesFrame.addEventListener("scroll", redrawWaves);
  lanesFrame.addEventListener("wheel", onWheel, { passive: false });
  lanesFrame.addEventListener("keydown", onKey);
  followPointer();
  new ResizeObserver(redrawWaves).observe(lanesFrame);
  watch([], showSample);
  watch(["lineup"], arrangeLanes);
  watch(["mark", "lineup"], showMark);
  watch(["lineup", "span", "mark", "row", "line", "theme"], redrawWaves);
}

function showSample() {
  const code = chosenCode();
  picture.code = code;
  picture.waves = code?.traced.sample.map(unpackWave) ?? [];
  reveal("waves-section", code !== undefined);
  reveal("waves-body", picture.waves.length > 0);
  if (!code) return;
  const { sample, waves, causes } = code.traced;
  const cut = sample.filter((wave) => wave.marks.length / 4 < wave.records).length;
  const which = sample.length === waves ? "all" : `${grouped(sample.length)} of the`;
  const slowest = sample.length > 0 && sample.length < waves ? ", with the slowest" : "";
  fill("waves-facts", `${which} ${counted(waves, "traced wave")}${slowest}${cut ? `; ${grouped(cut)} cut short` : ""}`);
  fill("sample-rule", (sample.length < waves || cut > 0) && data.sampleRule);
  const signs = ["▁ what is chosen above", "★ has the slowest wave"].map((sign) => make("span", "cause", sign));
  fill("legend", ...rankedCauses(causes).map(({ cause }) => causeLabel(cause)), ...signs);
}

/** @param {Lane[]} lanes */
function axisLength(lanes) {
  return Math.max(1, ...lanes.flatMap((lane) => lane.waves.map(({ wave, offset }) => offset + wave.length)));
}

function arrangeLanes() {
  const { waves } = picture;
  const bySlot = layOut(waves, false);
  // A few waves out of a long trace would be specks on its axis.
  const isSparse = sum(waves.map((wave) => wave.length)) < 0.1 * bySlot.length * axisLength(bySlot);
  picture.linesUp = state.lineup ? state.lineup === "1" : isSparse;
  picture.lanes = picture.linesUp ? layOut(waves, true) : bySlot;
  picture.length = axisLength(picture.lanes);
  picture.margin = 22 + 6 * Math.max(0, ...picture.lanes.map((lane) => lane.label.length));
  lineUp.checked = picture.linesUp;
  const inView = Math.min(picture.lanes.length, LANES_IN_VIEW);
  lanesFrame.style.height = `${inView * LANE_HEIGHT}px`;
  part("lanes-extent", HTMLElement).style.height = `${(picture.lanes.length - inView) * LANE_HEIGHT}px`;
}

/** The cycles in view, and the pixels that they take. */
function viewed() {
  const [from, to] = state.span.split("_").map(Number);
  const isValid = from >= 0 && to > from && to <= picture.length;
  const pixels = Math.max(1, lanesCanvas.clientWidth - picture.margin);
  return isValid ? { from, to, pixels } : { from: 0, to: picture.length, pixels };
}

/**
 * @param {number} from
 * @param {number} cycles
 */
function setView(from, cycles) {
  const length = Math.round(Math.min(Math.max(cycles, LEAST_SPAN), picture.length));
  const start = Math.round(clamp(from, 0, picture.length - length));
  choose({ span: length === picture.length ? "" : `${start}_${start + length}` });
}

/**
 * Zooms about a time or else about the chosen mark, if that is in view.
 * @param {number} factor
 * @param {number} [about]
 */
function zoom(factor, about) {
  const { from, to } = viewed();
  const chosen = chosenMark();
  const ofMark = chosen ? placeOf(chosen).start : -1;
  const fixed = about ?? (ofMark >= from && ofMark <= to ? ofMark : (from + to) / 2);
  const cycles = Math.max((to - from) * factor, LEAST_SPAN);
  setView(fixed - ((fixed - from) * cycles) / (to - from), cycles);
}

/** @param {number} share of the view */
function pan(share) {
  const { from, to } = viewed();
  setView(from + share * (to - from), to - from);
}

/** @returns {Mark | undefined} */
function chosenMark() {
  const [number, position] = state.mark.split(".");
  const wave = itemAt(picture.waves, number);
  const mark = Number(position);
  return wave?.subjects[mark] === undefined ? undefined : { wave, mark };
}

/**
 * A mark's lane, its wave's offset, and its own stretch of the axis.
 * @param {Mark} mark
 */
function placeOf({ wave, mark }) {
  const lane = picture.lanes.findIndex(({ waves }) => waves.some((placed) => placed.wave === wave));
  const offset = picture.lanes[lane].waves.find((placed) => placed.wave === wave)?.offset ?? 0;
  const [start, , , end] = timesOf(wave, mark);
  return { lane, offset, start: offset + start, end: offset + end };
}

/** @param {Mark} mark */
function chooseMark({ wave, mark }) {
  const subject = wave.subjects[mark];
  const name = `${wave.number}.${mark}`;
  if (subject >= 0) goToRow(subject, name);
  else choose({ mark: name, row: "", line: "" });
}

/** Fills the view with the slowest wave, and chooses its longest mark. */
function showSlowest() {
  const wave = picture.waves.at(0);
  const length = (/** @type {number} */ mark) => (wave ? timesOf(wave, mark)[3] - timesOf(wave, mark)[0] : 0);
  const mark = greatest(wave?.subjects.keys() ?? [], length);
  if (!wave || mark === undefined) return;
  chooseMark({ wave, mark });
  setView(placeOf({ wave, mark }).offset, wave.length);
}

/**
 * The mark of a lane at `time`, or the nearest.
 * @param {Lane} lane
 * @param {number} time
 */
function markNear(lane, time) {
  const distance = (/** @type {Lane["waves"][number]} */ { wave, offset }) =>
    Math.max(0, offset - time, time - offset - (wave.reaches.at(-1) ?? -Infinity));
  const nearest = greatest(lane.waves, (placed) => -distance(placed));
  if (!nearest?.wave.subjects.length) return undefined;
  const { wave, offset } = nearest;
  const mark = Math.min(markAfter(wave, time - offset), wave.subjects.length - 1);
  return { wave, mark, distance: distance(nearest) };
}

/** @param {MouseEvent} event */
function timeUnder(event) {
  const { from, to, pixels } = viewed();
  const x = event.clientX - lanesCanvas.getBoundingClientRect().left - picture.margin;
  return x < 0 ? undefined : from + (x / pixels) * (to - from);
}

/** @param {MouseEvent} event */
function markUnder(event) {
  const y = event.clientY - lanesCanvas.getBoundingClientRect().top + lanesFrame.scrollTop;
  const lane = picture.lanes[Math.floor(y / LANE_HEIGHT)];
  const time = timeUnder(event);
  const near = lane && time !== undefined ? markNear(lane, time) : undefined;
  const { from, to, pixels } = viewed();
  return near && near.distance <= (2 * (to - from)) / pixels ? near : undefined;
}

function followPointer() {
  /** @type {{ x: number, from: number, hasMoved: boolean } | undefined} */
  let drag;
  lanesCanvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    drag = { x: event.clientX, from: viewed().from, hasMoved: false };
    lanesCanvas.setPointerCapture(event.pointerId);
  });
  lanesCanvas.addEventListener("pointermove", (event) => {
    showTip(drag ? undefined : markUnder(event), event);
    if (!drag) return;
    const { from, to, pixels } = viewed();
    drag.hasMoved ||= Math.abs(event.clientX - drag.x) > 3;
    if (drag.hasMoved) setView(drag.from - ((event.clientX - drag.x) / pixels) * (to - from), to - from);
  });
  lanesCanvas.addEventListener("pointerup", (event) => {
    const mark = drag && !drag.hasMoved ? markUnder(event) : undefined;
    drag = undefined;
    if (mark) chooseMark(mark);
  });
  lanesCanvas.addEventListener("pointercancel", () => (drag = undefined));
  lanesCanvas.addEventListener("pointerleave", () => (tip.hidden = true));
}

/**
 * @param {Mark | undefined} mark
 * @param {MouseEvent} event
 */
function showTip(mark, { clientX, clientY }) {
  tip.hidden = !mark;
  if (!mark) return;
  tip.replaceChildren(...describeMark(mark).map((phrase) => make("div", "", phrase)));
  tip.style.left = "0";
  tip.style.left = `${Math.min(clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${clientY - tip.offsetHeight - 12}px`;
}

/** @param {WheelEvent} event */
function onWheel(event) {
  const time = timeUnder(event);
  const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
  // Over the labels, and where there is nothing left to zoom out of, the wheel scrolls as usual.
  if (time === undefined || (!isSideways && event.deltaY > 0 && !state.span)) return;
  event.preventDefault();
  if (isSideways) pan(event.deltaX / viewed().pixels);
  else zoom(2 ** (clamp(event.deltaY, -200, 200) / 200), time);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const actions = {
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    0: () => choose({ span: "" }),
    ArrowLeft: () => (event.shiftKey ? pan(-0.25) : stepMark(-1, 0)),
    ArrowRight: () => (event.shiftKey ? pan(0.25) : stepMark(1, 0)),
    ArrowUp: () => stepMark(0, -1),
    ArrowDown: () => stepMark(0, 1),
  };
  const act = new Map(Object.entries(actions)).get(event.key);
  if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act();
}

/**
 * Chooses the next mark along the lane or across the lanes, and keeps it in view.
 * @param {number} along
 * @param {number} across
 */
function stepMark(along, across) {
  const { from, to } = viewed();
  const chosen = chosenMark();
  const next = chosen ? neighbour(chosen, along, across) : markNear(picture.lanes[0], from);
  if (!next) return;
  chooseMark(next);
  const { start, end } = placeOf(next);
  if (end <= from || start >= to) setView(start - (to - from) / 2, to - from);
}

/**
 * @param {Mark} chosen
 * @param {number} along
 * @param {number} across
 * @returns {Mark | undefined}
 */
function neighbour(chosen, along, across) {
  const { lane, start, end } = placeOf(chosen);
  if (across) return picture.lanes[lane + across] && markNear(picture.lanes[lane + across], (start + end) / 2);
  if (chosen.wave.subjects[chosen.mark + along] !== undefined) return { wave: chosen.wave, mark: chosen.mark + along };
  const waves = picture.lanes[lane].waves.map(({ wave }) => wave).filter((wave) => wave.subjects.length > 0);
  const wave = waves[waves.indexOf(chosen.wave) + along];
  return wave && { wave, mark: along > 0 ? 0 : wave.subjects.length - 1 };
}

/**
 * @param {Code} code
 * @param {number} subject
 */
function subjectText({ rows, traced }, subject) {
  return subject >= 0 ? rows[subject].text : traced.unplaced[-1 - subject].name;
}

/** @param {Mark} mark */
function describeMark({ wave, mark }) {
  const { code } = picture;
  if (!code) return [];
  const subject = wave.subjects[mark];
  const times = timesOf(wave, mark);
  const byCause = data.causes.map(() => 0);
  splitOf(code, subject).forEach((cause, phase) => (byCause[cause] += times[phase + 1] - times[phase]));
  const { engine, simd, slot, start, life, isWhole } = wave.packed;
  const place = `${engine === null ? "" : `engine ${engine}, `}SIMD ${simd}, slot ${slot}`;
  const lived = `${wave.number === 0 ? "the slowest" : "a"} wave, of ${isWhole ? "" : "at least "}${counted(life, "cycle")}`;
  return [
    make("code", "", make("b", "", `${code.rows[subject]?.address ?? ""} ${subjectText(code, subject)}`)),
    ...rankedCauses(byCause).map(({ cause, cycles }) => causeLabel(cause, `${counted(cycles, "cycle")} `)),
    make("span", "quiet", `at cycle ${grouped(start + times[1])} of ${place}, in ${lived}`),
  ];
}

function showMark() {
  const chosen = chosenMark();
  fill("mark", ...(chosen ? describeMark(chosen) : []));
  if (!chosen) return;
  const top = placeOf(chosen).lane * LANE_HEIGHT;
  lanesFrame.scrollTop = clamp(lanesFrame.scrollTop, top + LANE_HEIGHT - lanesFrame.clientHeight, top);
}

/** Draws the picture before the next frame, however often it is asked. */
export function redrawWaves() {
  if (picture.isDue) return;
  picture.isDue = true;
  requestAnimationFrame(() => {
    picture.isDue = false;
    if (picture.code && picture.lanes.length > 0) drawLanes(picture.code);
  });
}

function drawAxis() {
  const { pen, width, height } = freshCanvas(part("axis", HTMLCanvasElement));
  const { from, to, pixels } = viewed();
  pen.fillStyle = colour("quiet");
  pen.fillText(picture.linesUp ? "cycles since start" : "cycles", 0, height / 2);
  for (const { value, label } of ticks(from, to, pixels / 110)) {
    const x = Math.round(picture.margin + ((value - from) / (to - from)) * pixels);
    pen.fillRect(x, height / 4, 1, height);
    if (x + 4 + pen.measureText(label).width < width) pen.fillText(label, x + 4, height / 2);
  }
}

/** @param {Code} code */
function drawLanes(code) {
  drawAxis();
  const { pen, height } = freshCanvas(lanesCanvas);
  const view = viewed();
  const inks = { ink: colour("ink"), quiet: colour("quiet"), card: colour("card") };
  const fills = data.causes.map(({ name }) => colour(name));
  const row = chosenRow();
  const marked = new Set((row ? [row] : (chosenLine()?.rows ?? [])).map(({ number }) => number));
  const first = Math.floor(lanesFrame.scrollTop / LANE_HEIGHT);
  const x = (/** @type {number} */ time) =>
    clamp(((time - view.from) / (view.to - view.from)) * view.pixels, -2, view.pixels + 2);
  pen.translate(picture.margin, first * LANE_HEIGHT - lanesFrame.scrollTop);
  picture.lanes.slice(first, first + Math.ceil(height / LANE_HEIGHT) + 1).forEach((lane, position) => {
    const top = position * LANE_HEIGHT;
    const hasSlowest = lane.waves.some(({ wave }) => wave.number === 0);
    pen.fillStyle = hasSlowest ? inks.ink : inks.quiet;
    pen.fillText(lane.label + (hasSlowest ? " ★" : ""), -picture.margin, top + LANE_HEIGHT / 2);
    const { main, isMarked } = lanePixels(lane, code, view, marked);
    paintRuns(pen, main, fills, top + 1, LANE_HEIGHT - 5);
    paintRuns(pen, isMarked, [undefined, inks.ink], top + LANE_HEIGHT - 3, 2);
    for (const { wave, offset } of lane.waves) {
      const place = (/** @type {number} */ time) => x(offset + time);
      outlineMarks(pen, code, wave, markAfter(wave, view.from - offset), { place, top, right: view.pixels }, inks);
    }
  });
  const chosen = chosenMark();
  if (!chosen) return;
  const { lane, start, end } = placeOf(chosen);
  if (end < view.from || start > view.to) return;
  pen.strokeStyle = inks.ink;
  pen.lineWidth = 2;
  pen.strokeRect(x(start) - 1, (lane - first) * LANE_HEIGHT, x(end) - x(start) + 2, LANE_HEIGHT - 3);
}

/**
 * Paints each run of equal values, one to a pixel, that has a fill.
 * @param {CanvasRenderingContext2D} pen
 * @param {Int8Array | Uint8Array} values
 * @param {(string | undefined)[]} fills by value
 * @param {number} top
 * @param {number} height
 */
function paintRuns(pen, values, fills, top, height) {
  let start = 0;
  for (let end = 1; end <= values.length; end++) {
    if (values[end] === values[start]) continue;
    const fillStyle = fills[values[start]];
    if (fillStyle) {
      pen.fillStyle = fillStyle;
      pen.fillRect(start, top, end - start, height);
    }
    start = end;
  }
}

/**
 * Sets a wave apart from the one before it, and its wide marks apart from each other. The widest get their names.
 * @param {CanvasRenderingContext2D} pen
 * @param {Code} code
 * @param {Wave} wave
 * @param {number} first the first mark in view
 * @param {{ place: (time: number) => number, top: number, right: number }} lane
 * @param {{ ink: string, card: string }} inks
 */
function outlineMarks(pen, code, wave, first, { place, top, right }, inks) {
  pen.fillStyle = inks.card;
  if (place(0) > 0) pen.fillRect(Math.round(place(0)) - 1, top, 2, LANE_HEIGHT);
  for (let mark = first; mark < wave.subjects.length; mark++) {
    const left = Math.max(0, Math.round(place(mark > 0 ? wave.reaches[mark - 1] : 0)));
    const end = Math.round(place(wave.reaches[mark]));
    if (left >= right) break;
    if (end - left < WIDE_MARK) continue;
    pen.fillStyle = inks.card;
    pen.fillRect(end - 1, top + 1, 1, LANE_HEIGHT - 5);
    if (end - left < NAMED_MARK) continue;
    const opcode = subjectText(code, wave.subjects[mark]).split(" ")[0];
    const width = pen.measureText(opcode).width + 4;
    if (width + 8 > end - left) continue;
    pen.fillRect(left + 3, top + 2, width, LANE_HEIGHT - 7);
    pen.fillStyle = inks.ink;
    pen.fillText(opcode, left + 5, top + LANE_HEIGHT / 2 - 1);
  }
}
