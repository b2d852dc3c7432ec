//! The constants that say what the ops of instruction tokens mean, and how per-wave records are made.

use std::fmt;
use std::ops::RangeInclusive;

use super::InstructionClass;
use super::narrow::Narrow;

/// Consecutive ops that mean the same.
#[derive(Clone, Debug)]
pub struct OpRun {
    /// The ops.
    pub ops: RangeInclusive<u32>,
    /// `None` if they are no new instruction.
    pub class: Option<InstructionClass>,
    /// The class of the record that each makes, if it makes one.
    pub record: Option<RecordClass>,
    /// What else each does to its wave.
    pub effect: OpEffect,
    /// The cycles that it takes. Under [`RecordFamily::IssueSlots`], those by which its token lags behind its issue.
    pub cycles: u32,
    /// How the header changes the cycles.
    pub scale: Option<CycleScale>,
}

/// The class of a wave's record. Each has the number that AMD's decoder gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum RecordClass {
    /// A scalar read or write of memory.
    Smem = 1,
    /// Scalar arithmetic.
    Salu = 2,
    /// A vector read or write of memory.
    Vmem = 3,
    /// A vector read or write through a flat address.
    Flat = 4,
    /// An access to the local data share.
    Lds = 5,
    /// Vector arithmetic.
    Valu = 6,
    /// A branch that was taken.
    Jump = 7,
    /// A branch that was not taken.
    Next = 8,
    /// An instruction that needs no execution unit, such as a wait.
    Immediate = 9,
    /// Time spent in a trap, or saved away.
    Trap = 10,
    /// A message.
    Message = 11,
    /// A step of ray tracing.
    Bvh = 12,
}

impl RecordClass {
    /// Every class, in the order of their numbers.
    pub const ALL: &[Self] = &[
        Self::Smem,
        Self::Salu,
        Self::Vmem,
        Self::Flat,
        Self::Lds,
        Self::Valu,
        Self::Jump,
        Self::Next,
        Self::Immediate,
        Self::Trap,
        Self::Message,
        Self::Bvh,
    ];

    /// AMD's number for it.
    pub const fn number(self) -> u8 {
        self as u8
    }

    /// AMD's name for it, such as `VALU`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Smem => "SMEM",
            Self::Salu => "SALU",
            Self::Vmem => "VMEM",
            Self::Flat => "FLAT",
            Self::Lds => "LDS",
            Self::Valu => "VALU",
            Self::Jump => "JUMP",
            Self::Next => "NEXT",
            Self::Immediate => "IMMED",
            Self::Trap => "TRAP",
            Self::Message => "MSG",
            Self::Bvh => "BVH",
        }
    }
}

impl fmt::Display for RecordClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What an op does to its wave, beside making a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpEffect {
    /// Nothing.
    Plain,
    /// A program counter token says where the wave goes on.
    SetsPc,
    /// The wave waits at a barrier until its next token.
    Barrier,
    /// The wave is suspended.
    EntersTrap,
    /// The wave resumes.
    LeavesTrap,
    /// The op and its record are the neighbouring SIMD's, and not the wave's at all.
    OtherSimd,
    /// The op is the first cycle of the wave's next instruction.
    Prefix,
    /// The wave's last memory instruction is to be issued again.
    Replay,
    /// The wave's latest instruction with this op was issued again.
    ReplayOf(u16),
}

/// How a stream's header changes the cycles of an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CycleScale {
    /// Times 2^(n-1), for an n above 0 in [`RecordRules::double_precision`].
    DoublePrecision,
    /// Times that, and times 2^n for the n in [`RecordRules::derate`].
    Derated,
    /// Half, if [`RecordRules::halved`] is set.
    Halved,
}

/// The choices among the rules that make per-wave records. Each field of bits lies in the header.
#[derive(Clone, Copy, Debug)]
pub struct RecordRules {
    /// `None` if the generation's tokens make no records.
    pub family: Option<RecordFamily>,
    /// The cycles by which a wave was ready before its token says so: 0 or 1.
    pub ready_lead: u64,
    /// The instruction set to assume where neither the chip nor the code names one.
    pub target: Option<&'static str>,
    /// A wait's token comes as it begins, so its time shows as the next instruction's idle time.
    pub early_wait_token: bool,
    /// Global memory instructions have the ops of flat ones.
    pub global_is_flat: bool,
    /// Set if a wait at a barrier has no token.
    pub omits_barrier_wait: Narrow,
    /// See [`CycleScale::DoublePrecision`].
    pub double_precision: Narrow,
    /// See [`CycleScale::Derated`].
    pub derate: Narrow,
    /// See [`CycleScale::Halved`].
    pub halved: Narrow,
}

/// How tokens report a wave's instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordFamily {
    /// One token says which slots stalled or issued, and a later one gives the instruction's op.
    IssueSlots,
    /// One token says that a wave is ready, and a later one that it issued, with the op.
    ReadyMarks,
}
