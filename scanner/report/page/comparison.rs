//! The page's data on a comparison, in the words and figures that the command prints.

use serde_json::{Value, json};

use super::runs::NAME_WIDTH;
use crate::report::compare::{Comparison, Finding, KernelComparison, Measure, Shift, Side};
use crate::report::shortened;
use crate::report::words::counted;

/// The most pairs of kernels, and the most of those that only one side has.
const KERNELS: usize = 64;
/// The most places that rose, and the most that fell.
const SHIFTS: usize = 6;

pub(super) fn of(before: &Side, after: &Side, comparison: &Comparison) -> Value {
    let mut notes = Vec::new();
    for (side, names) in [("before", &comparison.only_before), ("after", &comparison.only_after)] {
        notes.extend(names.iter().take(KERNELS).map(|name| format!("Only {side}: {}", shortened(name, 160))));
    }
    let lists = [comparison.kernels.len(), comparison.only_before.len(), comparison.only_after.len()];
    let left_out: usize = lists.iter().map(|count| count.saturating_sub(KERNELS)).sum();
    if left_out > 0 {
        notes.push(format!("`sqtt compare` has {}.", counted(left_out as u64, "more kernel")));
    }
    json!({
        "before": before.to_string(),
        "after": after.to_string(),
        "warnings": comparison.warnings,
        "notes": notes,
        "kernels": Vec::from_iter(comparison.kernels.iter().take(KERNELS).map(kernel)),
    })
}

fn kernel(kernel: &KernelComparison) -> Value {
    let shown = kernel.measures.iter().filter(|measure| measure.is_worth_showing(&kernel.measures));
    let measure = |measure: &Measure| json!({ "group": measure.group.title(), "label": measure.label, "cells": measure.cells(), "finding": measure.finding.name() });
    let lists = [("opcode", &kernel.opcodes), ("source line", &kernel.lines), ("instruction", &kernel.instructions)];
    let list = |(place, shifts): (&str, &Vec<Shift>)| {
        let shifts = Shift::greatest(shifts, SHIFTS);
        let title = Shift::title(&shifts, place);
        (!shifts.is_empty()).then(|| json!({ "title": title, "shifts": Vec::from_iter(shifts.into_iter().map(shift)) }))
    };
    json!({
        "name": shortened(&kernel.name, NAME_WIDTH),
        "finding": kernel.duration.finding.name(),
        "result": kernel.result,
        "reasons": kernel.reasons,
        "notes": kernel.notes,
        "measures": Vec::from_iter(shown.map(measure)),
        "lists": Vec::from_iter(lists.into_iter().filter_map(list)),
    })
}

fn shift(shift: &Shift) -> Value {
    let real = if shift.change() > 0.0 { Finding::Higher } else { Finding::Lower };
    let finding = if shift.is_within_spread { Finding::WithinSpread } else { real };
    json!({
        "place": shift.to_string(),
        "cells": shift.cells(),
        "finding": finding.name(),
        "cause": shift.cause.map(|cause| cause as usize),
    })
}
