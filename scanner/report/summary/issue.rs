//! The instructions of one batch, reduced to counts by slot and to the few that may bound a long gap.

use std::hint::select_unpredictable;
use std::mem;

use super::mix::Counts;
use crate::analysis::instruction::may_be_release;
use crate::analysis::plain::{Code, op};
use crate::analysis::traced::SLOTS;
use crate::tables::InstructionClass;
use crate::token::Index;

/// Stands for the slot of an instruction that belongs to no traced wave.
const NO_SLOT: usize = Code::NO_SLOT as usize;
/// Stands for the slot of a token that must be read in full.
const NOT_PLAIN: usize = SLOTS + 1;
const ALL_SLOTS: usize = SLOTS + 2;

/// An instruction: the number of its slot, above the index of its class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Packed(u32);

impl Packed {
    const CLASS_BITS: u32 = 5;
    /// The indices that fit. One past the last class marks a token that reports no instruction.
    const CLASSES: usize = 1 << Self::CLASS_BITS;
    /// Stands for a token that must be read in full.
    const NOT_PLAIN: Self = Self::new(Some(NOT_PLAIN), None);

    pub(super) const fn new(slot: Option<usize>, class: Option<InstructionClass>) -> Self {
        const { assert!(InstructionClass::ALL.len() < Self::CLASSES) };
        let slot = if let Some(slot) = slot { slot } else { NO_SLOT };
        let class = if let Some(class) = class { class as usize } else { InstructionClass::ALL.len() };
        Self((slot * Self::CLASSES + class) as u32)
    }

    #[inline(always)]
    fn slot(self) -> usize {
        self.0 as usize / Self::CLASSES
    }

    #[inline(always)]
    fn class(self) -> usize {
        self.0 as usize % Self::CLASSES
    }
}

/// What the codes with one op mean.
#[derive(Clone, Copy)]
pub(super) struct Meaning {
    /// The instruction, in slot 0 if it counts for the slot that its code names.
    packed: Packed,
    /// If it does, what moves the slot's number to its place. Otherwise 0.
    slot_factor: u32,
}

impl Meaning {
    pub(super) fn of(index: &Index, op: u16) -> Self {
        let class = match op {
            _ if op < op::WHOLE => index.class(op.into()),
            op::VECTOR_ALU | op::LISTED.. => Some(InstructionClass::VectorAlu),
            op::IMMEDIATE => Some(InstructionClass::Immediate),
            op::ISSUE => None,
            _ => return Self { packed: Packed::NOT_PLAIN, slot_factor: 0 },
        };
        match class {
            None | Some(InstructionClass::OtherSimd) => Self { packed: Packed::new(None, class), slot_factor: 0 },
            _ => Self { packed: Packed::new(Some(0), class), slot_factor: Packed::CLASSES as u32 },
        }
    }

    #[inline(always)]
    fn pack(self, code: Code) -> Packed {
        Packed(u32::from(code.slot()) * self.slot_factor + self.packed.0)
    }
}

/// By a code's op.
pub(super) type Meanings = [Meaning; op::COUNT];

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
    /// `facts_before` of the batch's [facts](super::batch::Reader::facts) had come.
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

/// What a slot's next instruction is compared with. It is apart from [`Slot`], so that the hot loop touches little.
#[derive(Clone, Copy)]
struct Latest {
    time: u64,
    /// The class of the slot's latest instruction, or [`WATCHED`](Self::WATCHED) if there is none.
    class: u8,
}

impl Latest {
    /// The class after which an immediate may be a barrier's release. An empty slot has it too, so that one test finds
    /// both.
    const WATCHED: u8 = InstructionClass::Message as u8;
    const NONE: Self = Self { time: 0, class: Self::WATCHED };
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// Whether it has a latest instruction.
    is_used: bool,
    releases: u32,
}

pub(super) struct Issue {
    /// Gaps up to this long are no longer among the longest.
    pub(super) floor: u64,
    /// In stream order.
    pub(super) marks: Vec<Mark>,
    pub(super) times: Times,
    slots: Vec<Slot>,
    latest: Box<[Latest; ALL_SLOTS]>,
    /// By packed instruction. A batch has fewer than 2^32 tokens.
    counts: Box<[u32; ALL_SLOTS * Packed::CLASSES]>,
    /// The slots that may have a latest instruction.
    used: Vec<usize>,
}

impl Default for Issue {
    fn default() -> Self {
        Self {
            floor: 0,
            marks: Vec::new(),
            times: Times::NONE,
            slots: vec![Slot::default(); SLOTS],
            latest: Box::new([Latest::NONE; _]),
            counts: vec![0; ALL_SLOTS * Packed::CLASSES].try_into().expect("the length is right"),
            used: Vec::new(),
        }
    }
}

impl Issue {
    /// Takes in instructions with their times, up to the first token that is not plain. Returns how many it took.
    #[inline]
    pub(super) fn add(&mut self, meanings: &Meanings, codes: &[Code], times: &[u64]) -> usize {
        let mut done = 0;
        loop {
            done += self.add_ordinary(meanings, &codes[done..], &times[done..]);
            match codes.get(done).map(|&code| meanings[usize::from(code.op())].pack(code)) {
                None | Some(Packed::NOT_PLAIN) => return done,
                Some(instruction) => self.add_any(instruction, times[done]),
            }
            done += 1;
        }
    }

    /// Takes in instructions for as long as they need only be counted, and returns how many those were.
    #[inline(never)]
    fn add_ordinary(&mut self, meanings: &Meanings, codes: &[Code], times: &[u64]) -> usize {
        let Self { floor, times: mut seen, .. } = *self;
        let all_latest = &mut *self.latest;
        let counts = &mut *self.counts;
        let mut done = 0;
        for (&code, &time) in codes.iter().zip(times) {
            let instruction = meanings[usize::from(code.op())].pack(code);
            let latest = &mut all_latest[instruction.slot()];
            if latest.class == Latest::WATCHED || time.wrapping_sub(latest.time) > floor {
                break;
            }
            record(instruction, time, latest, counts, &mut seen);
            done += 1;
        }
        self.times = seen;
        done
    }

    /// Takes in any instruction, such as a slot's first, or one that ends a long gap or releases it from a barrier.
    pub(super) fn add_any(&mut self, instruction: Packed, time: u64) {
        let slot = instruction.slot();
        if slot != NO_SLOT {
            let before = self.latest_in(slot);
            let after = Issued { time, class: InstructionClass::ALL[instruction.class()] };
            match before {
                Some(before) => self.slots[slot].releases += u32::from(may_be_release(before.class, after.class)),
                None => self.used.push(slot),
            }
            self.slots[slot].is_used = true;
            if before.is_none_or(|before| time.wrapping_sub(before.time) > self.floor) {
                self.marks.push(Mark::Step { slot, before, after });
            }
        }
        record(instruction, time, &mut self.latest[slot], &mut self.counts, &mut self.times);
    }

    fn latest_in(&self, slot: usize) -> Option<Issued> {
        let Latest { time, class } = self.latest[slot];
        self.slots[slot].is_used.then(|| Issued { time, class: InstructionClass::ALL[usize::from(class)] })
    }

    pub(super) fn change_wave(&mut self, slot: usize, facts_before: usize) {
        self.hand_over(slot, facts_before);
        self.marks.push(Mark::WaveChange { slot });
    }

    pub(super) fn lose(&mut self, facts_before: usize) {
        self.hand_over_all(facts_before);
        self.marks.push(Mark::Loss);
    }

    /// Takes the counts of the instructions that belong to no slot.
    pub(super) fn take_unplaced(&mut self) -> Counts {
        self.take_counts(NO_SLOT, 0)
    }

    fn take_counts(&mut self, slot: usize, releases: u32) -> Counts {
        let by_class = mem::take(&mut self.counts.as_chunks_mut::<{ Packed::CLASSES }>().0[slot]);
        Counts::new(&by_class, releases)
    }

    /// Ends a batch, or what comes before a loss.
    pub(super) fn hand_over_all(&mut self, facts_before: usize) {
        while let Some(slot) = self.used.pop() {
            self.hand_over(slot, facts_before);
        }
    }

    /// Moves what the slot has issued into a mark.
    fn hand_over(&mut self, slot: usize, facts_before: usize) {
        if let Some(last) = self.latest_in(slot) {
            let releases = mem::take(&mut self.slots[slot]).releases;
            self.latest[slot] = Latest::NONE;
            let counts = self.take_counts(slot, releases);
            self.marks.push(Mark::Issued { slot, counts, last, facts_before });
        }
    }
}

#[inline(always)]
fn record(
    instruction: Packed,
    time: u64,
    latest: &mut Latest,
    counts: &mut [u32; ALL_SLOTS * Packed::CLASSES],
    times: &mut Times,
) {
    *latest = Latest { time, class: instruction.class() as u8 };
    counts[instruction.0 as usize] += 1;
    let issued_at = select_unpredictable(instruction.slot() == NO_SLOT, times.latest, time);
    *times = Times { count: times.count + u64::from(issued_at != times.latest), latest: issued_at };
}
