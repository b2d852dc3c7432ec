//! What a wave's cycles went to, in a few plain words.

use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;

use super::Totals;
use crate::analysis::records::{InstructionRecord, Note};
use crate::code::isa::{Class, Counter, Meaning, Role};
use crate::run::{Site, usual_class};
use crate::tables::RecordClass;

/// Why a wave spent a cycle. It prints as its [`description`](Self::description).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The stall of a wait for vector memory.
    VectorMemory,
    /// The stall of a vector memory instruction, which its unit could not yet take.
    VectorMemoryQueue,
    /// The stall of a wait for LDS or scalar memory, or of such an instruction itself.
    LdsOrScalarMemory,
    /// All the time in a barrier.
    Barrier,
    /// The stall of an immediate with no address: a wait or a barrier that only the code could tell apart.
    UnknownWait,
    /// The stall of any other instruction that goes to a unit.
    IssueSlot,
    /// Idle time, and the stall of immediates that wait for no counter, such as `s_nop`.
    OperandsOrFetch,
    /// An instruction's time after its stall.
    Issuing,
    /// All the time in the instruction that ends a wave.
    Ending,
    /// Traps, context saves, and waits for exports.
    Other,
}

impl Cause {
    /// Every cause, each at the position that `cause as usize` gives.
    pub const ALL: &[Self] = &[
        Self::VectorMemory,
        Self::VectorMemoryQueue,
        Self::LdsOrScalarMemory,
        Self::Barrier,
        Self::UnknownWait,
        Self::IssueSlot,
        Self::OperandsOrFetch,
        Self::Issuing,
        Self::Ending,
        Self::Other,
    ];

    /// The name in lower case, such as `vector_memory`.
    pub const fn name(self) -> &'static str {
        self.words().0
    }

    /// A phrase, such as `waiting for vector memory`.
    pub const fn description(self) -> &'static str {
        self.words().1
    }

    const fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::VectorMemory => ("vector_memory", "waiting for vector memory"),
            Self::VectorMemoryQueue => ("vector_memory_queue", "waiting to issue to vector memory"),
            Self::LdsOrScalarMemory => ("lds_or_scalar_memory", "waiting for LDS or scalar memory"),
            Self::Barrier => ("barrier", "waiting at barriers"),
            Self::UnknownWait => ("unknown_wait", "waiting for memory or at barriers"),
            Self::IssueSlot => ("issue_slot", "waiting for an issue slot"),
            Self::OperandsOrFetch => ("operands_or_fetch", "waiting for operands or fetch"),
            Self::Issuing => ("issuing", "issuing"),
            Self::Ending => ("ending", "ending the wave"),
            Self::Other => ("other", "in traps, or waiting for exports"),
        }
    }

    /// The cause of a record's stall or, if it has none, of its duration. `site` is its instruction, if that is known.
    pub fn of(record: &InstructionRecord, site: Option<&Site>) -> Self {
        let split = site.map_or(Split::of_class(record.class, record.note), |site| Split::of(site.meaning()));
        if record.stall > 0 { split.stall } else { split.rest }
    }

    fn of_counter(counter: Counter) -> Self {
        match counter {
            Counter::Lgkm | Counter::Ds | Counter::Km => Self::LdsOrScalarMemory,
            Counter::Exp => Self::Other,
            _ => Self::VectorMemory,
        }
    }

    /// What a wait on all of `counters` waits for. Vector memory is the slowest, and so the likeliest.
    pub(super) fn of_counters(counters: impl Iterator<Item = Counter>) -> Option<Self> {
        counters.map(Self::of_counter).min()
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.description())
    }
}

/// The causes of the three parts of an instruction's cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Split {
    pub(crate) idle: Cause,
    pub(crate) stall: Cause,
    /// The latency after the stall.
    pub(crate) rest: Cause,
}

impl Split {
    pub(super) fn of(meaning: &Meaning) -> Self {
        match (meaning.role(), meaning.class()) {
            (Some(Role::Barrier | Role::BarrierWait), _) => Self::all(Cause::Barrier),
            (Some(Role::End), _) => Self::all(Cause::Ending),
            (_, Class::Immediate) => {
                let waited = Cause::of_counters(meaning.waits().map(|(counter, _)| counter));
                Self::stalling(waited.unwrap_or(Cause::OperandsOrFetch))
            }
            _ => Self::of_class(usual_class(meaning).unwrap_or(RecordClass::Trap), Note::Nothing),
        }
    }

    pub(crate) fn of_class(class: RecordClass, note: Note) -> Self {
        match (note, class) {
            (Note::Barrier, _) => Self::all(Cause::Barrier),
            // Only the walk makes the gap before this instruction part of it.
            (Note::End, _) => Self { idle: Cause::Ending, ..Self::all(Cause::Ending) },
            (_, RecordClass::Trap) => Self::all(Cause::Other),
            (_, RecordClass::Immediate) => Self::stalling(Cause::UnknownWait),
            (_, RecordClass::Vmem | RecordClass::Flat | RecordClass::Bvh) => Self::stalling(Cause::VectorMemoryQueue),
            (_, RecordClass::Lds | RecordClass::Smem) => Self::stalling(Cause::LdsOrScalarMemory),
            _ => Self::stalling(Cause::IssueSlot),
        }
    }

    fn stalling(stall: Cause) -> Self {
        Self { idle: Cause::OperandsOrFetch, stall, rest: Cause::Issuing }
    }

    fn all(cause: Cause) -> Self {
        Self { rest: cause, ..Self::stalling(cause) }
    }

    pub(super) fn apply(self, totals: Totals) -> Causes {
        // A record can be cut shorter than its stall.
        let stall = totals.stall.min(totals.latency);
        let mut causes = Causes::default();
        causes.add(self.idle, totals.idle);
        causes.add(self.stall, stall);
        causes.add(self.rest, totals.latency - stall);
        causes
    }
}

/// Cycles by [`Cause`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Causes([u64; Cause::ALL.len()]);

impl Causes {
    /// The cycles of one cause.
    pub fn get(&self, cause: Cause) -> u64 {
        self.0[cause as usize]
    }

    /// The causes that have any cycles, in the order of [`Cause::ALL`].
    pub fn iter(&self) -> impl Iterator<Item = (Cause, u64)> + use<> {
        Cause::ALL.iter().copied().zip(self.0).filter(|&(_, cycles)| cycles > 0)
    }

    /// The cycles of all causes, which is the [cost](Totals::cost) of the records.
    pub fn total(&self) -> u64 {
        self.0.into_iter().fold(0, u64::saturating_add)
    }

    /// The cause with most cycles.
    pub fn main(&self) -> Option<Cause> {
        self.iter().min_by_key(|&(_, cycles)| std::cmp::Reverse(cycles)).map(|(cause, _)| cause)
    }

    pub(super) fn add(&mut self, cause: Cause, cycles: u64) {
        self.0[cause as usize] = self.get(cause).saturating_add(cycles);
    }

    pub(super) fn take(&mut self, cause: Cause, cycles: u64) {
        self.0[cause as usize] = self.get(cause).saturating_sub(cycles);
    }
}

impl AddAssign for Causes {
    fn add_assign(&mut self, other: Self) {
        other.iter().for_each(|(cause, cycles)| self.add(cause, cycles));
    }
}

impl Sum for Causes {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

impl fmt::Debug for Causes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
