//! The page's data on a kernel's code.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::runs::NAME_WIDTH;
use super::sources::Sources;
use crate::code::Listing;
use crate::code::isa::Role;
use crate::report::hotspots::{HotInstruction, KernelHotspots, Loop, Split, Totals};
use crate::report::shortened;
use crate::report::words::grouped;

/// The most rows in all the listings of a page.
const ROWS: usize = 100_000;

/// What the listings of a page share.
pub(super) struct Listings {
    pub(super) texts: Texts,
    pub(super) sources: Sources,
    /// How many more rows there may be.
    room: usize,
}

/// Numbers the texts of instructions, since runs of one kernel repeat them.
#[derive(Default)]
pub(super) struct Texts(HashMap<String, usize>);

/// One kernel's listing.
pub(super) struct Listed {
    pub(super) rows: Vec<Value>,
    pub(super) functions: Vec<Value>,
    pub(super) loops: Vec<Value>,
    /// By position among the kernel's hot spots: its row, if there was room for it.
    pub(super) row_of: Vec<Option<usize>>,
    /// What was left out.
    pub(super) note: Option<String>,
}

/// An instruction of a function, and its position among the kernel's hot spots if it was hit.
struct Row<'a> {
    function: &'a Arc<Listing>,
    index: usize,
    hot: Option<usize>,
}

impl Listings {
    pub(super) fn new() -> Self {
        Self { texts: Texts::default(), sources: Sources::default(), room: ROWS }
    }

    pub(super) fn add(&mut self, kernel: &KernelHotspots) -> Listed {
        let (rows, note) = self.choose_rows(kernel);
        self.room -= rows.len();
        let mut row_of = vec![None; kernel.instructions.len()];
        for (number, position) in rows.iter().enumerate().filter_map(|(number, row)| Some((number, row.hot?))) {
            row_of[position] = Some(number);
        }
        let functions = rows.chunk_by(|a, b| Arc::ptr_eq(a.function, b.function)).map(|rows| {
            let name = rows[0].function.name().map(|name| shortened(name.name(), NAME_WIDTH));
            json!({ "name": name, "rows": rows.len() })
        });
        Listed {
            functions: functions.collect(),
            rows: rows.iter().map(|row| self.row(row, kernel, &row_of)).collect(),
            loops: kernel.loops.iter().map(|found| looped(found, kernel, &row_of)).collect(),
            row_of,
            note,
        }
    }

    /// All of the functions that waves came to or, failing room, as many of the costliest instructions as fit.
    fn choose_rows<'a>(&self, kernel: &'a KernelHotspots) -> (Vec<Row<'a>>, Option<String>) {
        let row_of_hit = |position: usize| {
            let (function, index) = kernel.instructions[position].site.listed()?;
            Some(Row { function, index, hot: Some(position) })
        };
        if kernel.functions().map(|(function, _)| function.rows().len()).sum::<usize>() > self.room {
            let mut positions = Vec::from_iter(0..kernel.instructions.len());
            positions.sort_by_key(|&position| Reverse(kernel.instructions[position].totals.cost()));
            positions.truncate(self.room);
            positions.sort_unstable();
            let [most, shown, hit] =
                [ROWS, positions.len(), kernel.instructions.len()].map(|count| grouped(count as u64));
            let note = format!(
                "a page lists at most {most} instructions, and has the costliest {shown} of the {hit} that ran"
            );
            return (positions.into_iter().filter_map(row_of_hit).collect(), Some(note));
        }
        let mut rows = Vec::new();
        for (function, hit) in kernel.functions() {
            let first = rows.len();
            // Padding follows a function's end, and can be longer than the function.
            let last_hit = hit.last().and_then(|last| last.site.listed()).map_or(0, |(_, index)| index);
            let after_it = function.rows()[last_hit + 1..].iter().rev();
            let padding = after_it.take_while(|row| row.meaning().role() == Some(Role::Padding)).count();
            rows.extend((0..function.rows().len() - padding).map(|index| Row { function, index, hot: None }));
            for instruction in hit {
                if let Some((_, index)) = instruction.site.listed() {
                    rows[first + index].hot = kernel.position_of(&instruction.site);
                }
            }
        }
        (rows, None)
    }

    /// A `PackedRow` of `script/types.d.ts`.
    fn row(&mut self, row: &Row, kernel: &KernelHotspots, row_of: &[Option<usize>]) -> Value {
        let listed = &row.function.rows()[row.index];
        let address = format!("{:x}", listed.address());
        let text = self.texts.number(listed.to_string());
        let source = row.function.source(row.index).map(|line| [self.sources.number(line), line.line() as usize]);
        let Some(position) = row.hot else { return json!([address, text, source]) };
        let HotInstruction { totals, split, in_loop, waited_for, .. } = &kernel.instructions[position];
        let Totals { hits, latency, stall, idle, .. } = *totals;
        let loads = waited_for.iter().filter_map(|waited| Some([row_of[waited.instruction]? as u64, waited.cycles]));
        json!([address, text, source, [hits, latency, stall, idle], causes(*split), in_loop, Vec::from_iter(loads)])
    }
}

/// The causes of idle time, of the stall and of the rest.
pub(super) fn causes(split: Split) -> [usize; 3] {
    [split.idle, split.stall, split.rest].map(|cause| cause as usize)
}

fn looped(found: &Loop, kernel: &KernelHotspots, row_of: &[Option<usize>]) -> Value {
    json!({
        "address": format!("{:x}", kernel.instructions[found.head].site.address()),
        "head": row_of[found.head],
        "parent": found.parent,
        "depth": found.depth,
        "trips": found.trips(),
        "cost": found.totals.cost(),
    })
}

impl Texts {
    fn number(&mut self, text: String) -> usize {
        let next = self.0.len();
        *self.0.entry(text).or_insert(next)
    }

    pub(super) fn finish(self) -> Value {
        let mut texts = Vec::from_iter(self.0);
        texts.sort_unstable_by_key(|&(_, number)| number);
        texts.into_iter().map(|(text, _)| text).collect()
    }
}
