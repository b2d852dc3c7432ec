//! Other ways to look at a kernel's instructions.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::join::{place_of, split_of};
use super::{Causes, HotInstruction, KernelHotspots, Totals};
use crate::code::{Listing, SourceLine};
use crate::run::Site;

/// The instructions that come from one line of source.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HotLine {
    /// The line, or `None` for the instructions that have none.
    pub source: Option<SourceLine>,
    /// The sums over them.
    pub totals: Totals,
    /// What their cost went to.
    pub causes: Causes,
    /// Their positions among the kernel's [`instructions`](KernelHotspots::instructions).
    pub instructions: Vec<usize>,
}

impl KernelHotspots {
    /// The instructions, the costliest first.
    pub fn ranked(&self) -> Vec<&HotInstruction> {
        let mut ranked = Vec::from_iter(&self.instructions);
        ranked.sort_by_key(|instruction| Reverse(instruction.totals.cost()));
        ranked
    }

    /// The source lines that were hit, the costliest first.
    pub fn lines(&self) -> Vec<HotLine> {
        let mut by_name: BTreeMap<Option<(&str, u32)>, HotLine> = BTreeMap::new();
        for (position, instruction) in self.instructions.iter().enumerate() {
            let source = instruction.site.source();
            let line = by_name.entry(source.map(|source| (source.file().path(), source.line())));
            let line = line.or_insert_with(|| HotLine { source: source.cloned(), ..HotLine::default() });
            line.totals += instruction.totals;
            line.causes += instruction.causes;
            line.instructions.push(position);
        }
        let mut lines = Vec::from_iter(by_name.into_values());
        lines.sort_by_key(|line| Reverse(line.totals.cost()));
        lines
    }

    /// The functions that waves came to, each with those of the kernel's instructions that are in it.
    pub fn functions(&self) -> impl Iterator<Item = (&Arc<Listing>, &[HotInstruction])> {
        let function = |instruction: &HotInstruction| {
            let (object, function, _) = place_of(&instruction.site);
            (object, function)
        };
        let functions = self.instructions.chunk_by(move |first, second| function(first) == function(second));
        functions.filter_map(|instructions| Some((instructions[0].site.listed()?.0, instructions)))
    }

    /// The position among [`instructions`](Self::instructions) of the one at `site`, which may come from any engine.
    pub fn position_of(&self, site: &Site) -> Option<usize> {
        self.instructions.binary_search_by_key(&place_of(site), |instruction| place_of(&instruction.site)).ok()
    }

    /// The same kernel, with the stall of each wait moved to the instructions that it waited for.
    ///
    /// That shows which loads cost most, and on which lines. Only `instructions` changes. The move rests on
    /// [inference](super::WaitedFor), and the figures are then no longer AMD's.
    #[must_use]
    pub fn charged_to_loads(&self) -> Self {
        let mut charged = self.clone();
        for (position, wait) in self.instructions.iter().enumerate() {
            let cause = split_of(&self.instructions, position).stall;
            for waited in &wait.waited_for {
                let cycles = waited.cycles.min(charged.instructions[position].totals.latency);
                let moved = Totals { latency: cycles, stall: cycles, ..Totals::default() };
                let from = &mut charged.instructions[position];
                from.totals += moved.negated();
                from.causes.take(cause, cycles);
                let to = &mut charged.instructions[waited.instruction];
                to.totals += moved;
                to.causes.add(cause, cycles);
            }
            charged.instructions[position].waited_for.clear();
        }
        charged
    }
}
