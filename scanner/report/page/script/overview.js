// The top of the page: the run, its verdict, its kernels, occupancy, and where the time went.

import { colour, counted, fileName, fill, freshCanvas, grouped, make, part, percent, reveal, ticks } from "./dom.js";
import { causeLabel, data, painted, rankedCauses, sum } from "./model.js";
import { chooseAfresh, chosenKernel, chosenRun, state, watch } from "./state.js";

export function startOverview() {
  const runs = part("run", HTMLSelectElement);
  runs.append(
    ...data.runs.map((run, position) => new Option(`${position + 1} of ${data.runs.length}: ${runLabel(run)}`)),
  );
  runs.addEventListener("change", () => chooseAfresh({ run: String(runs.selectedIndex) }));
  reveal("run", data.runs.length > 1);
  reveal("run-name", data.runs.length === 1);
  watch([], showRun);
  watch([], showCauses);
  watch(["theme"], drawOccupancy);
  new ResizeObserver(drawOccupancy).observe(part("occupancy", HTMLCanvasElement));
}

/** @param {Run} run */
function runLabel(run) {
  const kernel = run.kernels.at(0)?.name ?? "no kernel";
  return `${fileName(run.name)}: ${kernel.length > 70 ? `${kernel.slice(0, 70)}…` : kernel}`;
}

/** @type {Run | undefined} */
let runShown;

function showRun() {
  const run = chosenRun();
  if (!run) return;
  if (run !== runShown) {
    runShown = run;
    document.title = `${fileName(run.name)} - sqtt`;
    part("run", HTMLSelectElement).selectedIndex = data.runs.indexOf(run);
    fill("run-name", run.name);
    const verdicts = run.verdicts.map(({ isComplete, text, next }) =>
      make("p", isComplete ? "" : "notice", make("b", "", isComplete ? `✓ ${text}` : text), ` ${next ?? ""}`),
    );
    verdicts.at(-1)?.append(make("span", "quiet", ` ${run.facts}`));
    fill("verdicts", ...verdicts, ...[...run.notes, ...data.notes].map((note) => make("p", "notice", note)));
    fill("kernel-rows", ...run.kernels.map(kernelRow));
  }
  const chosen = chosenKernel();
  [...part("kernel-rows", HTMLTableSectionElement).rows].forEach((row, position) => {
    const isChosen = run.kernels[position] === chosen;
    row.classList.toggle("chosen", isChosen);
    row.querySelector("button")?.setAttribute("aria-pressed", String(isChosen));
  });
  reveal("kernels-section", chosen !== undefined);
  reveal("figures", chosen !== undefined);
}

/**
 * @param {Kernel} kernel
 * @param {number} position
 */
function kernelRow(kernel, position) {
  /** @type {(value: number | null | undefined, isAssumed?: boolean) => string} */
  const figure = (value, isAssumed = false) =>
    typeof value === "number" ? grouped(value) + (isAssumed ? " (assumed)" : "") : "–";
  const cells = [
    figure(kernel.dispatches),
    figure(kernel.cycles),
    kernel.microseconds?.toFixed(2) ?? "–",
    figure(kernel.waves),
    figure(kernel.medianLife),
    (kernel.workgroup?.join("×") ?? "–") + (kernel.resourcesVary ? " (first dispatch)" : ""),
    figure(kernel.vgprs, kernel.vgprsAreAssumed),
    figure(kernel.ldsBytes, kernel.ldsIsAssumed),
    figure(kernel.traced?.waves ?? 0),
  ];
  const name = make("button", "link", kernel.name);
  name.title = kernel.name;
  const row = make("tr", "", make("td", "text", name), ...cells.map((cell) => make("td", "", cell)));
  row.addEventListener("click", () => chooseAfresh({ run: state.run, kernel: String(position) }));
  return row;
}

function showCauses() {
  const traced = chosenKernel()?.traced;
  const cost = sum(traced?.causes ?? []);
  const facts = traced && `${counted(traced.waves, "traced wave")} ran ${counted(traced.hits, "instruction")}`;
  fill("causes-facts", facts ? `${facts} in ${counted(cost, "cycle")}` : "no wave of this kernel was traced");
  const causes = rankedCauses(traced?.causes ?? []);
  const rows = causes.map(({ cause, cycles }) => {
    const bar = painted(cause, "bar");
    bar.style.width = `${(100 * cycles) / causes[0].cycles}%`;
    const figures = [grouped(cycles), percent(cycles, cost), bar].map((cell) => make("td", "", cell));
    return make("tr", "", make("td", "text", causeLabel(cause)), ...figures);
  });
  fill("causes", ...rows);
}

/** Draws the chosen kernel's waves, under those of the other kernels that share its axis. */
export function drawOccupancy() {
  const { pen, width, height } = freshCanvas(part("occupancy", HTMLCanvasElement));
  const run = chosenRun();
  const kernel = chosenKernel();
  const plot = kernel?.plot;
  if (!run || !kernel || !plot) return fill("occupancy-facts", "it ran no wave in the traced engines");

  const plots = run.kernels.flatMap((other) => (other.plot?.whose === plot.whose ? [other.plot.waves] : []));
  const theory = kernel.occupancyLimit ? `; in theory ${kernel.occupancyLimit}` : "";
  const others = plots.length > 1 ? ", other kernels in grey" : "";
  fill("occupancy-facts", `waves in ${plot.whose}${others}. Peak ${kernel.peakSimdWaves} per SIMD${theory}`);

  const all = plot.waves.map((_, column) => sum(plots.map((waves) => waves[column])));
  const most = Math.max(1, ...all);
  const area = { left: 40, right: width - 8, top: 10, bottom: height - 18 };
  const x = (/** @type {number} */ share) => area.left + share * (area.right - area.left);
  const y = (/** @type {number} */ waves) => area.bottom - (waves / most) * (area.bottom - area.top);
  const [rule, quiet] = [colour("rule"), colour("quiet")];

  pen.textAlign = "right";
  for (const { value, label } of ticks(0, most, Math.min(most, 5))) {
    pen.fillStyle = rule;
    pen.fillRect(area.left, Math.round(y(value)), area.right - area.left, 1);
    pen.fillStyle = quiet;
    pen.fillText(label, area.left - 5, y(value));
  }
  pen.fillText(run.unit, area.left - 5, height - 7);
  pen.textAlign = "center";
  for (const { value, label } of ticks(plot.from, plot.to, width / 90)) {
    const at = x((value - plot.from) / (plot.to - plot.from));
    pen.fillRect(at, area.bottom, 1, 3);
    const margin = pen.measureText(label).width / 2;
    if (at - margin > area.left - 4 && at + margin < width) pen.fillText(label, at, height - 7);
  }
  for (const [name, waves] of Object.entries({ rule: all, occupancy: plot.waves })) {
    pen.fillStyle = colour(name);
    pen.beginPath();
    waves.forEach((count, column) => {
      const left = x(column / waves.length);
      pen.rect(left, y(count), x((column + 1) / waves.length) - left, area.bottom - y(count));
    });
    pen.fill();
  }
}
