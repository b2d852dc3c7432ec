//! A comparison as rows of CSV or JSON Lines.

use anyhow::Result;
use sqtt::Arch;
use sqtt::compare::{Comparison, Measure, Place, Shift};

use super::Command;
use crate::list::rows::{Column, Format, Row, Sheet, print_heading};
use crate::report;

const FIRST_COLUMN: &str = "kernel";
const MEASURES: &[Column] = &[
    Column::text("measure"),
    Column::integer("before"),
    Column::integer("after"),
    Column::integer("change_percent"),
    Column::integer("spread"),
    Column::text("finding"),
];
const SHIFTS: &[Column] = &[
    Column::text("place_before"),
    Column::text("place_after"),
    Column::text("text_before"),
    Column::text("text_after"),
    Column::integer("hits_before"),
    Column::integer("hits_after"),
    Column::integer("before"),
    Column::integer("after"),
    Column::text("cause"),
    Column::flag("within_spread"),
];

pub fn print(comparison: &Comparison, command: &Command) -> Result<()> {
    let columns = if command.by.is_some() { SHIFTS } else { MEASURES };
    if command.format == Format::Csv {
        print_heading(FIRST_COLUMN, columns)?;
    }
    for (side, names) in [("before", &comparison.only_before), ("after", &comparison.only_after)] {
        if let Some(first) = names.first() {
            let others = if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
            report::warning(format_args!("only {side}, and so not compared: {}{others}", sqtt::shortened(first, 60)));
        }
    }
    for kernel in &comparison.kernels {
        // No cell is a kind of token, so any generation will do.
        let sheet = Sheet::after(FIRST_COLUMN, command.format, columns, &kernel.name, Arch::all()[0]);
        let mut text = Vec::new();
        if let Some(by) = command.by {
            let all = by.shifts(kernel);
            let shifts = command.top.map_or_else(|| all.iter().collect(), |top| Shift::greatest(all, top));
            shifts.into_iter().for_each(|shift| shift_row(sheet.row(&mut text), shift).end());
        } else {
            kernel.measures.iter().for_each(|measure| measure_row(sheet.row(&mut text), measure).end());
        }
        report::print(text)?;
    }
    Ok(())
}

fn measure_row<'a>(row: Row<'a>, measure: &Measure) -> Row<'a> {
    let figures = [measure.before, measure.after, measure.percent(), measure.spread];
    figures.into_iter().fold(row.word(measure.name), Row::fraction).word(measure.finding.name())
}

fn shift_row<'a>(row: Row<'a>, shift: &Shift) -> Row<'a> {
    let places = [shift.before.as_ref(), shift.after.as_ref()];
    let names = places.map(|place| place.map(|place| &*place.name));
    let texts = places.map(|place| place?.text.as_deref());
    let figures = |figure: fn(&Place) -> f64| places.map(|place| Some(place.map_or(0.0, figure)));
    let figures = [figures(|place| place.hits), figures(|place| place.cycles)].concat();
    let row = names.into_iter().chain(texts).fold(row, Row::text);
    let row = figures.into_iter().fold(row, Row::fraction);
    row.optional_word(shift.cause.map(|cause| cause.name())).flag(shift.is_within_spread)
}
