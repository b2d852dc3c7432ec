//! Hot spots as rows of CSV or JSON Lines.

use std::cmp::Reverse;

use anyhow::Result;
use sqtt::code::SourceLine;
use sqtt::hotspots::{Causes, HotInstruction, KernelHotspots, Totals};

use super::{By, Command, RunHotspots};
use crate::list::append::Snippet;
use crate::list::rows::{self, Column, Row, Sheet};
use crate::report;

const FIRST_COLUMN: &str = "run";
/// Rows are printed once they are this long. Each has its kernel's name, which can be very long.
const WORTH_PRINTING: usize = 1 << 16;

fn columns(by: By) -> &'static [Column] {
    match by {
        By::Instruction => {
            const {
                &[
                    Column::text("kernel"),
                    Column::bits("code_object"),
                    Column::bits("address"),
                    Column::text("instruction"),
                    Column::text("source"),
                    Column::integer("hits"),
                    Column::integer("latency"),
                    Column::integer("stall"),
                    Column::integer("idle"),
                    Column::text("cause"),
                    Column::integer("taken"),
                    Column::bits("loop"),
                    Column::text("waited_for"),
                ]
            }
        }
        By::Line => {
            const {
                &[
                    Column::text("kernel"),
                    Column::text("source"),
                    Column::integer("hits"),
                    Column::integer("latency"),
                    Column::integer("stall"),
                    Column::integer("idle"),
                    Column::text("cause"),
                ]
            }
        }
        By::Class => {
            const {
                &[
                    Column::text("kernel"),
                    Column::text("class"),
                    Column::integer("hits"),
                    Column::integer("latency"),
                    Column::integer("stall"),
                    Column::integer("idle"),
                ]
            }
        }
        By::Cause => const { &[Column::text("kernel"), Column::text("cause"), Column::integer("cycles")] },
        By::Loop => {
            const {
                &[
                    Column::text("kernel"),
                    Column::bits("code_object"),
                    Column::bits("address"),
                    Column::text("source"),
                    Column::integer("hits"),
                    Column::integer("latency"),
                    Column::integer("stall"),
                    Column::integer("idle"),
                    Column::integer("depth"),
                    Column::integer("entries"),
                    Column::integer("iterations"),
                ]
            }
        }
    }
}

pub fn print_heading(by: By) -> Result<()> {
    rows::print_heading(FIRST_COLUMN, columns(by))
}

pub fn print(run: &RunHotspots, kernel: &KernelHotspots, by: By, command: &Command) -> Result<()> {
    let sheet = Sheet::after(FIRST_COLUMN, command.format, columns(by), &run.run.to_string(), run.arch);
    let mut rows = Rows { name: sheet.name_cell(kernel.label()), sheet, top: command.top.unwrap_or(usize::MAX) };
    match by {
        By::Instruction if command.listing => rows.listing(kernel),
        By::Instruction => rows.print(kernel.ranked(), |row, instruction| instruction_row(row, kernel, instruction)),
        By::Line => rows.print(kernel.lines().iter().filter(|line| line.source.is_some()), |row, line| {
            cause(totals(source(row, line.source.as_ref()), line.totals), line.causes)
        }),
        By::Class => {
            let classes = by_cost(kernel.classes.iter(), |(_, sums)| sums.cost());
            rows.print(classes, |row, (class, sums)| totals(row.word(class.name()), *sums))
        }
        By::Cause => {
            let causes = by_cost(kernel.causes.iter(), |&(_, cycles)| cycles);
            rows.print(causes, |row, (cause, cycles)| row.word(cause.name()).number(cycles))
        }
        By::Loop => rows.print(by_cost(kernel.loops.iter(), |found| found.totals.cost()), |row, found| {
            let head = &kernel.instructions[found.head].site;
            let row = totals(source(row.number(head.code_object()).hex(head.address()), head.source()), found.totals);
            row.number(found.depth as u64).number(found.entries).number(found.iterations)
        }),
    }
}

/// `items`, the costliest first.
pub fn by_cost<T>(items: impl Iterator<Item = T>, cost: impl Fn(&T) -> u64) -> Vec<T> {
    let mut sorted = Vec::from_iter(items);
    sorted.sort_by_key(|item| Reverse(cost(item)));
    sorted
}

/// The rows of one kernel.
struct Rows {
    sheet: Sheet,
    name: Snippet,
    top: usize,
}

impl Rows {
    /// `fill` writes the cells after the kernel's name.
    fn print<T>(&mut self, items: impl IntoIterator<Item = T>, mut fill: impl FnMut(Row, T) -> Row) -> Result<()> {
        let mut text = Vec::new();
        for item in items.into_iter().take(self.top) {
            fill(self.sheet.row(&mut text).prepared(Some(&self.name)), item).end();
            if text.len() >= WORTH_PRINTING {
                report::print(std::mem::take(&mut text))?;
            }
        }
        report::print(text)
    }

    /// Every instruction of the functions that waves came to, hit or not, by address.
    fn listing(&mut self, kernel: &KernelHotspots) -> Result<()> {
        kernel.functions().try_for_each(|(listing, hit)| {
            let code_object = hit[0].site.code_object();
            let mut hit = hit.iter().peekable();
            self.print(listing.rows().iter().enumerate(), |row, (index, listed)| {
                if let Some(instruction) = hit.next_if(|instruction| instruction.site.address() == listed.address()) {
                    return instruction_row(row, kernel, instruction);
                }
                let row = row.number(code_object).hex(listed.address()).text(Some(&listed.to_string()));
                totals(source(row, listing.source(index)), Totals::default()).text(None).number(0).hex(None).text(None)
            })
        })
    }
}

fn instruction_row<'a>(row: Row<'a>, kernel: &KernelHotspots, instruction: &HotInstruction) -> Row<'a> {
    let site = &instruction.site;
    let address_of = |position: usize| kernel.instructions[position].site.address();
    let waited_for = instruction.waited_for.iter().map(|waited| format!("{:#x}", address_of(waited.instruction)));
    let row = row.number(site.code_object()).hex(site.address()).text(Some(&site.text()));
    let row =
        cause(totals(source(row, site.source()), instruction.totals), instruction.causes).number(instruction.taken);
    let row = row.hex(instruction.in_loop.map(|innermost| address_of(kernel.loops[innermost].head)));
    row.text(Some(Vec::from_iter(waited_for).join(" ").as_str()).filter(|list| !list.is_empty()))
}

fn source<'a>(row: Row<'a>, line: Option<&SourceLine>) -> Row<'a> {
    row.text(line.map(SourceLine::to_string).as_deref())
}

fn totals(row: Row, totals: Totals) -> Row {
    row.number(totals.hits).number(totals.latency).number(totals.stall).number(totals.idle)
}

fn cause(row: Row, causes: Causes) -> Row {
    row.optional_word(causes.main().map(|cause| cause.name()))
}
