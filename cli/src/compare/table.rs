//! A comparison for people.

use std::fmt::{self, Display, Formatter};

use sqtt::compare::{Comparison, KernelComparison, Measure, Shift, Side};
use sqtt::shortened;

use super::{By, Command};
use crate::hotspots::words::short_cause;
use crate::report::printable;
use crate::text::{self, counted, labelled};

/// The places that rose, and those that fell, unless `--top` is given.
const TOP: usize = 5;
/// The same for opcodes, where they are shown beside another list.
const TOP_BESIDE: usize = 3;
/// The most kernels that are shown in full, and the most others in each list.
const KERNELS_IN_FULL: usize = 5;
const KERNELS_LISTED: usize = 20;
const NAME_WIDTH: usize = 106;

pub struct Table<'a> {
    pub sides: [&'a Side; 2],
    pub comparison: &'a Comparison,
    pub command: &'a Command,
}

impl Display for Table<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Comparison { kernels, only_before, only_after, warnings, .. } = self.comparison;
        labelled(f, "before", [printable(&self.sides[0].to_string())])?;
        labelled(f, "after", [printable(&self.sides[1].to_string())])?;
        let caution = "the sides may not be comparable, for the reasons in the warnings on standard error";
        labelled(f, "caution", (!warnings.is_empty()).then_some(caution))?;
        let (in_full, others) = kernels.split_at(kernels.len().min(KERNELS_IN_FULL));
        in_full.iter().try_for_each(|kernel| self.write_kernel(f, kernel))?;

        let brief = |kernel: &KernelComparison| format!("{}: {}", super::short(kernel), kernel.result);
        write_list(f, "Shorter kernels, which --name shows in full:", others.iter().map(brief))?;
        write_list(f, "Only before:", only_before.iter().map(|name| shortened(name, NAME_WIDTH).into()))?;
        write_list(f, "Only after:", only_after.iter().map(|name| shortened(name, NAME_WIDTH).into()))
    }
}

impl Table<'_> {
    fn write_kernel(&self, f: &mut Formatter<'_>, kernel: &KernelComparison) -> fmt::Result {
        writeln!(f)?;
        labelled(f, "kernel", [printable(&shortened(&kernel.name, NAME_WIDTH))])?;
        labelled(f, "result", wrapped([&kernel.result]))?;
        labelled(f, "why", wrapped(&kernel.reasons))?;
        labelled(f, "note", wrapped(&kernel.notes))?;
        write_measures(f, kernel)?;

        let top = |usual| self.command.top.unwrap_or(usual);
        let finest = if kernel.lines.is_empty() { By::Instruction } else { By::Line };
        if self.command.by.is_none() {
            write_shifts(f, kernel, By::Opcode, top(TOP_BESIDE))?;
        }
        write_shifts(f, kernel, self.command.by.unwrap_or(finest), top(TOP))
    }
}

fn wrapped<'a>(paragraphs: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let wrap = |paragraph: &String| {
        Vec::from_iter(textwrap::wrap(&printable(paragraph), NAME_WIDTH).into_iter().map(String::from))
    };
    paragraphs.into_iter().flat_map(wrap).collect()
}

fn write_list(f: &mut Formatter<'_>, heading: &str, items: impl ExactSizeIterator<Item = String>) -> fmt::Result {
    let count = items.len();
    if count > 0 {
        writeln!(f, "\n  {heading}")?;
    }
    items.take(KERNELS_LISTED).try_for_each(|item| writeln!(f, "    {}", printable(&item)))?;
    if count > KERNELS_LISTED {
        writeln!(f, "    and {}", counted((count - KERNELS_LISTED) as u64, "other"))?;
    }
    Ok(())
}

fn write_measures(f: &mut Formatter<'_>, kernel: &KernelComparison) -> fmt::Result {
    let shown = Vec::from_iter(kernel.measures.iter().filter(|measure| measure.is_worth_showing(&kernel.measures)));
    let mut rows = Vec::new();
    for group in shown.chunk_by(|a, b| a.group == b.group) {
        let headings = if rows.is_empty() { ["before", "after", "change", ""] } else { [""; 4] };
        rows.push([group[0].group.title()].into_iter().chain(headings).map(String::from).collect());
        let row = |measure: &&Measure| [format!("  {}", measure.label)].into_iter().chain(measure.cells()).collect();
        rows.extend(group.iter().map(row));
    }
    text::aligned(f, &rows, |column| (1..4).contains(&column))
}

fn write_shifts(f: &mut Formatter<'_>, kernel: &KernelComparison, by: By, top: usize) -> fmt::Result {
    let place = match by {
        By::Opcode => "opcode",
        By::Line => "source line",
        By::Instruction => "instruction",
    };
    let shifts = Shift::greatest(by.shifts(kernel), top);
    if shifts.is_empty() {
        return Ok(());
    }
    let heading = ["before", "after", "change", "mostly", &Shift::title(&shifts, place)].map(String::from).to_vec();
    let row = |shift: &Shift| {
        let cause = shift.cause.map_or("", short_cause);
        shift.cells().into_iter().chain([cause.into(), printable(&shift.to_string())]).collect()
    };
    text::aligned(f, &Vec::from_iter([heading].into_iter().chain(shifts.into_iter().map(row))), |column| column < 3)
}
