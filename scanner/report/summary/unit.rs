//! The unit whose instructions one engine traced.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem;

use super::part::{Counts, Issue, Issued, Mark, Times, simd_and_slot, slot_number};
use super::{Gap, TracedUnit};
use crate::analysis::Occupancy;
use crate::tables::meaning::Role;
use crate::tables::{InstructionClass, Location};
use crate::token::{Arch, Header};

const GAPS_KEPT: usize = 5;

/// Where the traced unit is. Any location matches in a part that the header does not give.
#[derive(Clone, Copy)]
pub(super) struct Target {
    /// The array, the unit and the SIMD.
    parts: [Option<u8>; 3],
    /// Whether instructions name their SIMD.
    has_simds: bool,
}

impl Target {
    pub(super) fn new(arch: Arch, header: Option<Header>) -> Self {
        let rules = arch.meaning().meaning.rules;
        let has_simds = rules.iter().any(|rule| matches!(rule.role, Role::Instruction { simd, .. } if simd.mask != 0));
        Self { parts: arch.meaning().traced_unit(header), has_simds }
    }

    /// The number of the traced unit's slot at `location`.
    #[inline]
    pub(super) fn slot_at(self, location: Location) -> Option<usize> {
        let inside =
            self.parts.iter().zip(location.parts()).all(|(stated, part)| stated.is_none_or(|stated| stated == part));
        inside.then(|| slot_number(if self.has_simds { location.simd().into() } else { 0 }, location.slot().into()))
    }
}

/// Joins what the batches of one stream found.
pub(super) struct Unit {
    target: Target,
    engine: Option<u32>,
    cycles_per_time: u64,
    counts: Counts,
    first_time: Option<u64>,
    times: Times,
    latest: BTreeMap<usize, Issued>,
    gaps: Vec<Gap>,
    waves: Occupancy,
    /// The cycles that are known to be occupied from waves whose start is missing.
    least_occupied: u64,
}

impl Unit {
    pub(super) fn new(arch: Arch, target: Target, engine: Option<u32>) -> Self {
        Self {
            target,
            engine,
            cycles_per_time: arch.layout().time_scale,
            counts: Counts::default(),
            first_time: None,
            times: Times::default(),
            latest: BTreeMap::new(),
            gaps: Vec::new(),
            waves: Occupancy::new(0),
            least_occupied: 0,
        }
    }

    /// Takes in the stream's next batch, and leaves `issue` ready for another.
    pub(super) fn append(&mut self, issue: &mut Issue) {
        self.counts.iter_mut().zip(mem::take(&mut issue.counts)).for_each(|(count, more)| *count += more);
        let first_time = issue.marks.iter().find_map(|mark| match mark {
            Mark::Step { after, .. } => Some(after.time),
            _ => None,
        });
        if let Some(first_time) = first_time {
            let counted_before = self.first_time.is_some() && first_time == self.times.latest;
            let count = self.times.count + issue.times.count.saturating_sub(counted_before.into());
            self.times = Times { count, ..issue.times };
            self.first_time.get_or_insert(first_time);
        }
        for mark in issue.marks.drain(..) {
            match mark {
                Mark::Step { slot, before, after } => {
                    if let Some(before) = before.or_else(|| self.latest.get(&slot).copied()) {
                        self.consider(slot, before, after);
                    }
                }
                Mark::Latest { slot, issued: Some(issued) } => _ = self.latest.insert(slot, issued),
                Mark::Latest { slot, issued: None } => _ = self.latest.remove(&slot),
                Mark::Loss => self.latest.clear(),
            }
        }
        issue.floor = self.floor();
    }

    fn floor(&self) -> u64 {
        self.gaps.get(GAPS_KEPT - 1).map_or(0, |gap| gap.cycles)
    }

    fn consider(&mut self, slot: usize, before: Issued, after: Issued) {
        let cycles = after.time.saturating_sub(before.time);
        if cycles > self.floor() {
            let (simd, slot) = simd_and_slot(slot);
            let (engine, simd) = (self.engine, self.target.has_simds.then_some(simd));
            self.gaps.push(Gap {
                cycles,
                start: before.time,
                before: before.class,
                after: after.class,
                engine,
                simd,
                slot,
            });
            keep_longest(&mut self.gaps);
        }
    }

    #[inline]
    pub(super) fn enter(&mut self, location: Location, time: u64) {
        if self.target.slot_at(location).is_some() {
            self.waves.enter(time);
        }
    }

    #[inline]
    pub(super) fn leave(&mut self, location: Location, time: u64) {
        if self.target.slot_at(location).is_some() {
            self.waves.leave(time);
        }
    }

    /// A wave ended that was never seen to start, so it may have been there since the first instruction.
    pub(super) fn leave_unseen(&mut self, location: Location, time: u64) {
        if self.target.slot_at(location).is_some() {
            self.least_occupied = time.saturating_sub(self.first_time.unwrap_or(time));
        }
    }

    /// Sums up the units that issued any instruction.
    pub(super) fn summarize<'a>(units: impl Iterator<Item = &'a Self>) -> Option<TracedUnit> {
        let mut all = TracedUnit::default();
        all.mix.extend(InstructionClass::ALL.iter().map(|&class| (class, 0)));
        for unit in units.filter(|unit| unit.counts[..InstructionClass::ALL.len()].iter().any(|&count| count > 0)) {
            all.engines.push(unit.engine);
            all.mix.iter_mut().zip(unit.counts).for_each(|((_, count), more)| *count += more);
            let occupied = unit.waves.busy_cycles().max(unit.least_occupied);
            let idle = occupied.saturating_sub(unit.times.count.saturating_mul(unit.cycles_per_time));
            all.occupied_cycles = all.occupied_cycles.saturating_add(occupied);
            all.idle_cycles = all.idle_cycles.saturating_add(idle);
            all.gaps.extend(&unit.gaps);
        }
        all.mix.retain(|&(_, count)| count > 0);
        all.mix.sort_by_key(|&(_, count)| Reverse(count));
        keep_longest(&mut all.gaps);
        (!all.engines.is_empty()).then_some(all)
    }
}

/// Of equal gaps, the earlier in the list stay.
fn keep_longest(gaps: &mut Vec<Gap>) {
    gaps.sort_by_key(|gap| Reverse(gap.cycles));
    gaps.truncate(GAPS_KEPT);
}
