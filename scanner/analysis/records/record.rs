//! One instruction of one wave, in time.

use std::fmt;
use std::mem::{offset_of, transmute};

use crate::tables::RecordClass;

/// One run of one instruction by one wave. Times are in cycles.
///
/// Its duration is the time that it took to issue, and not the time until its result came. The stall is the first part
/// of that. A wait takes in all the time since the instruction before it.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct InstructionRecord {
    pub(crate) start: u64,
    pub(crate) stall: u64,
    pub(crate) duration: u64,
    /// The number of its instruction in the program that its wave is walked over, or 0 if it has no address.
    pub(crate) site: u32,
    /// The op of the token that completed it, where a replay may have to find it again.
    pub(crate) op: u16,
    pub(crate) class: RecordClass,
    pub(crate) note: Note,
}

/// What the tokens alone say of a record, beyond its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Note {
    Nothing,
    /// A replay has been charged to it.
    Replayed,
    Barrier,
    /// It is the instruction that ends the wave.
    End,
}

/// All of a record but its times, in the one word that it takes there. Writing that costs a quarter of writing its fields.
#[derive(Clone, Copy)]
pub(super) struct Untimed(u64);

impl Untimed {
    pub(super) fn of(record: InstructionRecord) -> Self {
        // SAFETY: the record's fields fill its 32 bytes, so none is padding.
        let [.., last_word] = unsafe { transmute::<InstructionRecord, [u64; 4]>(record) };
        Self(last_word)
    }

    #[inline(always)]
    pub(super) fn timed(self, start: u64, stall: u64, duration: u64) -> InstructionRecord {
        const { assert!(offset_of!(InstructionRecord, site) == 24 && offset_of!(InstructionRecord, note) == 31) };
        // SAFETY: the first three words are the times, which can be anything, and `of` took the last from a record.
        unsafe { transmute::<[u64; 4], InstructionRecord>([start, stall, duration, self.0]) }
    }
}

impl InstructionRecord {
    const NO_OP: u16 = u16::MAX;

    #[inline]
    pub(crate) fn new(class: RecordClass, start: u64, stall: u64, duration: u64) -> Self {
        Self { start, stall, duration, site: 0, op: Self::NO_OP, class, note: Note::Nothing }
    }

    /// When it began to stall or, if it did not, when it issued.
    #[inline]
    pub fn start(&self) -> u64 {
        self.start
    }

    /// What sort of instruction the trace says it was.
    #[inline]
    pub fn class(&self) -> RecordClass {
        self.class
    }

    /// The cycles in which it could not issue.
    #[inline]
    pub fn stall(&self) -> u64 {
        self.stall
    }

    /// Its cycles, with the stall.
    #[inline]
    pub fn duration(&self) -> u64 {
        self.duration
    }

    /// Its start plus its duration.
    #[inline]
    pub fn end(&self) -> u64 {
        self.start + self.duration
    }
}

/// Two records are equal if they have the same class and times.
impl PartialEq for InstructionRecord {
    fn eq(&self, other: &Self) -> bool {
        let seen = |record: &Self| (record.class, record.start, record.stall, record.duration);
        seen(self) == seen(other)
    }
}

impl Eq for InstructionRecord {}

impl fmt::Debug for InstructionRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("InstructionRecord");
        fields.field("class", &self.class).field("start", &self.start);
        fields.field("stall", &self.stall).field("duration", &self.duration).finish()
    }
}
