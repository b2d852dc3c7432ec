//! The unit whose instructions one engine traced.

use std::cmp::Reverse;

use super::issue::{Issue, Issued, Mark, Times};
use super::mix::Counts;
use super::{Gap, TracedUnit};
use crate::analysis::instruction::{barriers_are_pairs, may_be_release};
use crate::analysis::traced::{SLOTS, simd_and_slot};
use crate::analysis::{Occupancy, TracedSlots, Wave};
use crate::run::KernelId;
use crate::tables::InstructionClass;
use crate::token::Arch;

const GAPS_KEPT: usize = 5;

/// Joins what the batches of one stream found.
pub(super) struct Unit {
    arch: Arch,
    traced: TracedSlots,
    engine: Option<u32>,
    counts: Counts,
    first_time: Option<u64>,
    times: Times,
    /// By the number of a slot. It is filled once the unit shows any life.
    slots: Vec<Slot>,
    gaps: Vec<Gap>,
    waves: Occupancy,
    /// The cycles that are known to be occupied from waves whose start is missing.
    least_occupied: u64,
}

#[derive(Clone, Copy)]
struct Slot {
    /// The last instruction of the wave that is there.
    latest: Option<Issued>,
    /// The kernel of the newest wave, whose instructions may still come after its end.
    kernel: KernelId,
}

impl Unit {
    pub(super) fn new(arch: Arch, traced: TracedSlots, engine: Option<u32>) -> Self {
        Self {
            arch,
            traced,
            engine,
            counts: Counts::default(),
            first_time: None,
            times: Times::NONE,
            slots: Vec::new(),
            gaps: Vec::new(),
            waves: Occupancy::new(0),
            least_occupied: 0,
        }
    }

    /// Takes in what the stream's next batch says of the unit as a whole. Its marks come next.
    pub(super) fn begin_batch(&mut self, issue: &mut Issue) {
        self.counts.add(&issue.take_unplaced());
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
    }

    /// Takes in a mark, and gives the instructions that it adds to a kernel.
    pub(super) fn take(&mut self, mark: &Mark) -> Option<(KernelId, Counts)> {
        let (slot, counts) = match *mark {
            Mark::Step { slot, before: Some(before), after } => {
                self.consider_gap(slot, before, after);
                return None;
            }
            Mark::Step { slot, before: None, after } => {
                let before = self.slot(slot).latest?;
                self.consider_gap(slot, before, after);
                // No batch saw both of these.
                let mut counts = Counts::default();
                counts.count_pair(before.class, after.class);
                (slot, counts)
            }
            Mark::Issued { slot, counts, last, .. } => {
                self.slot(slot).latest = Some(last);
                (slot, counts)
            }
            Mark::WaveChange { slot } => {
                self.slot(slot).latest = None;
                return None;
            }
            Mark::Loss => {
                self.slots.iter_mut().for_each(|slot| slot.latest = None);
                return None;
            }
        };
        self.counts.add(&counts);
        Some((self.slot(slot).kernel, counts))
    }

    /// Gaps up to this long are not among the longest.
    pub(super) fn floor(&self) -> u64 {
        self.gaps.get(GAPS_KEPT - 1).map_or(0, |gap| gap.cycles)
    }

    fn slot(&mut self, number: usize) -> &mut Slot {
        self.slots.resize(SLOTS, Slot { latest: None, kernel: KernelId::UNKNOWN });
        &mut self.slots[number]
    }

    fn consider_gap(&mut self, slot: usize, before: Issued, after: Issued) {
        let cycles = after.time.saturating_sub(before.time);
        if cycles <= self.floor() {
            return;
        }
        let is_barrier = barriers_are_pairs(self.arch) && may_be_release(before.class, after.class);
        let class = |issued: Issued| if is_barrier { InstructionClass::Barrier } else { issued.class };
        let (simd, slot) = simd_and_slot(slot);
        self.gaps.push(Gap {
            cycles,
            start: before.time,
            before: class(before),
            after: class(after),
            engine: self.engine,
            simd: self.traced.has_simds().then_some(simd),
            slot,
        });
        keep_longest(&mut self.gaps);
    }

    #[inline]
    pub(super) fn enter(&mut self, wave: &Wave, kernel: KernelId, time: u64) {
        if let Some(slot) = self.traced.slot_at(wave.location()) {
            self.waves.enter(time);
            self.slot(slot).kernel = kernel;
        }
    }

    #[inline]
    pub(super) fn leave(&mut self, wave: &Wave, time: u64) {
        if self.traced.slot_at(wave.location()).is_none() {
            return;
        }
        match wave.start() {
            Some(_) => self.waves.leave(time),
            // It may have been there since the first instruction.
            None => self.least_occupied = time.saturating_sub(self.first_time.unwrap_or(time)),
        }
    }

    /// Frees what only the reading needed.
    pub(super) fn end_stream(&mut self) {
        self.slots = Vec::new();
    }

    /// Sums up the units that issued any instruction.
    pub(super) fn summarize<'a>(arch: Arch, units: impl Iterator<Item = &'a Self>) -> Option<TracedUnit> {
        let mut all = TracedUnit::default();
        let mut counts = Counts::default();
        for unit in units.filter(|unit| !unit.counts.is_empty()) {
            all.engines.push(unit.engine);
            counts.add(&unit.counts);
            let occupied = unit.waves.busy_cycles().max(unit.least_occupied);
            let issuing = unit.times.count.saturating_mul(arch.layout().time_scale);
            all.occupied_cycles = all.occupied_cycles.saturating_add(occupied);
            all.idle_cycles = all.idle_cycles.saturating_add(occupied.saturating_sub(issuing));
            all.gaps.extend(&unit.gaps);
        }
        all.barriers_are_inferred = barriers_are_pairs(arch);
        all.flat_includes_global = arch.meaning().meaning.records.global_is_flat;
        all.mix = counts.mix(all.barriers_are_inferred);
        keep_longest(&mut all.gaps);
        (!all.engines.is_empty()).then_some(all)
    }
}

/// Of equal gaps, the earlier in the list stay.
fn keep_longest(gaps: &mut Vec<Gap>) {
    gaps.sort_by_key(|gap| Reverse(gap.cycles));
    gaps.truncate(GAPS_KEPT);
}
