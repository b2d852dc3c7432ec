// The comparison with the runs before, if the page has one.

import { fill, make, reveal } from "./dom.js";
import { causeLabel, data } from "./model.js";

export function showComparison() {
  const { comparison } = data;
  if (!comparison) return;
  reveal("comparison", true);
  fill(
    "comparison-body",
    make("p", "quiet", `Before: ${comparison.before}`),
    make("p", "quiet", `After: ${comparison.after}`),
    ...comparison.warnings.map((warning) => make("p", "notice", warning)),
    comparison.kernels.length === 0 && make("p", "notice", "No kernel ran on both sides."),
    ...comparison.kernels.map(comparedKernel),
    ...comparison.notes.map((note) => make("p", "quiet", note)),
  );
}

/**
 * @param {KernelComparison} kernel
 * @param {number} position
 */
function comparedKernel(kernel, position) {
  const details = make(
    "details",
    "",
    make("summary", "", make("b", kernel.finding, kernel.result), " ", make("code", "", kernel.name.slice(0, 160))),
    ...kernel.reasons.map((reason) => make("p", "", reason)),
    ...kernel.notes.map((note) => make("p", "quiet", note)),
    make(
      "div",
      "tables",
      measureTable(kernel),
      make("div", "lists", make("table", "", ...kernel.lists.flatMap(shiftRows))),
    ),
  );
  details.open = position === 0;
  return details;
}

/** @param {KernelComparison} kernel */
function measureTable({ measures }) {
  const rows = measures.flatMap(({ group, label, cells, finding }, position) => {
    const [before, after, change, remark] = cells;
    const figures = [make("td", "", before), make("td", "", after), make("td", finding, change)];
    const row = make("tr", "", make("td", "text", label), ...figures, make("td", "text quiet", remark));
    if (group === measures[position - 1]?.group) return [row];
    const headings = ["before", "after", "change", ""].map((heading) => make("th", "", heading));
    return [make("tr", "", make("th", "text", group), ...headings), row];
  });
  return make("table", "", ...rows);
}

/** @param {KernelComparison["lists"][number]} list */
function shiftRows({ title, shifts }) {
  const headings = ["before", "after", "change"].map((heading) => make("th", "", heading));
  const row = (/** @type {Shift} */ { place, cells, finding, cause }) => {
    const name = make("td", "text place", make("code", "", place));
    name.title = place;
    const figures = cells.map((cell, column) => make("td", column < 2 ? "" : finding, cell));
    return make("tr", "", name, ...figures, make("td", "text", cause !== null && causeLabel(cause)));
  };
  return [make("tr", "", make("th", "text", title), ...headings, make("th", "text", "mostly")), ...shifts.map(row)];
}
