//! The instructions of one batch, reduced to counts by slot and to the few that may bound a long gap.

use std::hint::select_unpredictable;
use std::mem;

use super::mix::Counts;
use crate::analysis::traced::SLOTS;
use crate::tables::InstructionClass;

/// Stands for the slot of an instruction that belongs to no traced wave.
pub(super) const NO_SLOT: usize = SLOTS;

/// An instruction.
#[derive(Clone, Copy)]
pub(super) struct Issued {
    pub(super) time: u64,
    pub(super) class: InstructionClass,
}

/// What the slots of the traced unit did, as far as the batches before and after need to know.
pub(super) enum Mark {
    /// Two successive instructions. What came before a slot's first in the batch is known only to earlier batches.
    Step { slot: usize, before: Option<Issued>, after: Issued },
    /// What a slot issued since its last such mark. They are the instructions of the wave that was there when
    /// `facts_before` of the batch's [facts](super::batch::Batch::facts) had come.
    Issued { slot: usize, counts: Counts, last: Issued, facts_before: usize },
    /// A wave came to the slot or left it.
    WaveChange { slot: usize },
    /// Instructions may be missing here.
    Loss,
}

/// The different times at which traced waves issued instructions.
#[derive(Clone, Copy)]
pub(super) struct Times {
    pub(super) count: u64,
    pub(super) latest: u64,
}

impl Times {
    pub(super) const NONE: Self = Self { count: 0, latest: u64::MAX };
}

#[derive(Clone, Copy, Default)]
struct Slot {
    latest: Option<Issued>,
    counts: Counts,
}

pub(super) struct Issue {
    /// Gaps up to this long are no longer among the longest.
    pub(super) floor: u64,
    /// In stream order.
    pub(super) marks: Vec<Mark>,
    pub(super) times: Times,
    slots: Box<[Slot; SLOTS + 1]>,
    /// The slots that may have a latest instruction.
    used: Vec<usize>,
}

impl Default for Issue {
    fn default() -> Self {
        let slots = vec![Slot::default(); SLOTS + 1].try_into().unwrap_or_else(|_| unreachable!("the length is right"));
        Self { floor: 0, marks: Vec::new(), times: Times::NONE, slots, used: Vec::new() }
    }
}

impl Issue {
    /// Takes in an instruction or, with no class, an op that reports none. `times` is passed through so that it stays
    /// in registers.
    #[inline(always)]
    pub(super) fn add(&mut self, times: Times, time: u64, slot: usize, class: Option<InstructionClass>) -> Times {
        let after = Issued { time, class: class.unwrap_or(InstructionClass::OtherSimd) };
        let slot = select_unpredictable(after.class == InstructionClass::OtherSimd, NO_SLOT, slot);
        if self.slots[slot].latest.is_none_or(|before| time.wrapping_sub(before.time) > self.floor) {
            self.mark_step(slot, after);
        }
        self.slots[slot].latest = Some(after);
        self.slots[slot].counts.count(class);
        let latest = select_unpredictable(slot == NO_SLOT, times.latest, time);
        Times { count: times.count + u64::from(latest != times.latest), latest }
    }

    /// Notes whether the slot's next instruction, which is of this class, may only release it from a barrier.
    #[inline]
    pub(super) fn count_release(&mut self, slot: usize, class: InstructionClass) {
        let slot = &mut self.slots[slot];
        if let Some(before) = slot.latest {
            slot.counts.count_pair(before.class, class);
        }
    }

    #[cold]
    fn mark_step(&mut self, slot: usize, after: Issued) {
        if slot != NO_SLOT {
            let before = self.slots[slot].latest;
            self.used.extend(before.is_none().then_some(slot));
            self.marks.push(Mark::Step { slot, before, after });
        }
    }

    pub(super) fn change_wave(&mut self, slot: usize, facts_before: usize) {
        self.hand_over(slot, facts_before);
        self.marks.push(Mark::WaveChange { slot });
    }

    pub(super) fn lose(&mut self, facts_before: usize) {
        self.hand_over_all(facts_before);
        self.marks.push(Mark::Loss);
    }

    pub(super) fn end_batch(&mut self, times: Times, facts: usize) {
        self.times = times;
        self.hand_over_all(facts);
    }

    /// Takes the counts of the instructions that belong to no slot.
    pub(super) fn take_unplaced(&mut self) -> Counts {
        mem::take(&mut self.slots[NO_SLOT].counts)
    }

    fn hand_over_all(&mut self, facts_before: usize) {
        while let Some(slot) = self.used.pop() {
            self.hand_over(slot, facts_before);
        }
    }

    /// Moves what the slot has issued into a mark.
    fn hand_over(&mut self, slot: usize, facts_before: usize) {
        if let Some(last) = self.slots[slot].latest.take() {
            let counts = mem::take(&mut self.slots[slot].counts);
            self.marks.push(Mark::Issued { slot, counts, last, facts_before });
        }
    }
}
