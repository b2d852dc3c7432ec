//! The constants that `sqtt-codegen` emits for a spec's roles, registers, resources, events and instruction classes.

use std::ops::{Range, RangeInclusive};

pub use super::InstructionClass;
use crate::tables::Pipe;
use crate::tables::layout::Bits;

/// What one generation's tokens mean.
#[derive(Clone, Debug)]
pub struct Meaning {
    /// The roles that each row's tokens may play, in the order of the rows.
    pub rules: &'static [Rule],
    /// The compute registers that matter, each with its index in the compute block.
    pub registers: &'static [(Register, u8)],
    /// The address that software writes marker words to.
    pub marker: Option<u32>,
    /// The address that software writes readings of the real-time counter to.
    pub clock_marker: Option<u32>,
    /// How a dispatch's registers count what it allocates.
    pub resources: Resources,
    /// The ids and names of the pipeline events that are reported.
    pub events: &'static [(u32, &'static str)],
    /// A wave start with one of these counts is a context save or restore, and no launch.
    pub switch_counts: Range<u32>,
    /// The class of each run of ops. `None` marks ops that report no new instruction.
    pub classes: &'static [(RangeInclusive<u32>, Option<InstructionClass>)],
}

/// A compute register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    /// The workgroup's size in x.
    SizeX,
    /// The workgroup's size in y.
    SizeY,
    /// The workgroup's size in z.
    SizeZ,
    /// Bits 8 to 39 of the entry address.
    EntryLow,
    /// The rest of the entry address.
    EntryHigh,
    /// Counts vector and scalar registers.
    Resources1,
    /// Counts LDS and enables scratch.
    Resources2,
    /// A write may trigger a dispatch.
    Initiator,
    /// A write gives the id of a pipeline event.
    Event,
}

/// The units in which a dispatch allocates. `None` is what the spec leaves out.
#[derive(Clone, Debug)]
pub struct Resources {
    /// Vector registers per unit.
    pub vgpr_granule: Option<u32>,
    /// The same for 64-lane waves, where the initiator chooses the wave size.
    pub wave64_vgpr_granule: Option<u32>,
    /// Scalar registers per unit.
    pub sgpr_granule: Option<u32>,
    /// Scalar registers, where every wave gets the same number.
    pub sgprs: Option<u32>,
    /// LDS bytes per unit.
    pub lds_granule: Option<u32>,
    /// Header versions that have another LDS granule.
    pub lds_granule_by_version: &'static [(u64, u32)],
}

/// Gives a role to those tokens of one row that pass a test.
#[derive(Debug)]
pub struct Rule {
    /// An index into the layout's rows.
    pub row: u8,
    /// The test.
    pub when: Condition,
    /// The role, with the fields it reads.
    pub role: Role,
}

/// A test of a token's first 64 bits.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub(crate) mask: u64,
    pub(crate) value: u64,
    pub(crate) negated: bool,
}

impl Condition {
    /// Every token passes.
    pub const ALWAYS: Self = Self::equal(0, 0);

    /// The bits of `mask` are those of `value`.
    pub const fn equal(mask: u64, value: u64) -> Self {
        Self { mask, value, negated: false }
    }

    /// The bits of `mask` are not those of `value`.
    pub const fn unequal(mask: u64, value: u64) -> Self {
        Self { mask, value, negated: true }
    }

    #[inline]
    pub(crate) const fn holds(self, token: u64) -> bool {
        (token & self.mask == self.value) != self.negated
    }
}

/// At most 32 of a token's first 64 bits, in a form that is quick to read.
#[derive(Clone, Copy, Debug)]
pub struct Narrow {
    pub(crate) start: u8,
    pub(crate) mask: u32,
}

impl Narrow {
    /// A field that the token lacks. It reads as 0.
    pub const ABSENT: Self = Self { start: 0, mask: 0 };

    /// The field that has these bits.
    pub const fn at(bits: Range<u8>) -> Self {
        assert!(bits.start < bits.end && bits.end <= 64 && bits.end - bits.start <= 32);
        Self { start: bits.start, mask: u32::MAX >> (32 - (bits.end - bits.start)) }
    }

    #[inline]
    pub(crate) const fn of(self, token: u64) -> u32 {
        (token >> self.start) as u32 & self.mask
    }

    pub(crate) const fn width(self) -> u32 {
        self.mask.count_ones()
    }

    pub(crate) fn bits(self) -> Option<Bits> {
        (self.mask != 0).then(|| Bits { start: self.start, end: self.start + self.width() as u8 })
    }
}

/// The fields that name a pipe.
#[derive(Clone, Copy, Debug)]
pub struct PipeFields {
    /// The micro-engine, of which only the low bit counts.
    pub me: Narrow,
    /// Whether the token holds the complement of that bit.
    pub me_inverted: bool,
    /// The pipe within the micro-engine.
    pub pipe: Narrow,
}

impl PipeFields {
    #[inline]
    pub(crate) const fn of(&self, token: u64) -> Pipe {
        Pipe::new(self.me.of(token) ^ self.me_inverted as u32, self.pipe.of(token))
    }
}

/// The fields that name a wave's array, unit, SIMD and slot, in that order.
pub type LocationFields = [Narrow; 4];

/// The fields of a register write.
#[derive(Clone, Copy, Debug)]
pub struct WriteFields {
    /// Who wrote.
    pub pipe: PipeFields,
    /// The register.
    pub addr: Narrow,
    /// The value.
    pub data: Bits,
}

/// A part that a token can play. The spec format's reference describes each.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the variants and fields have the names of the spec's keys")]
pub enum Role {
    ComputeWrite(WriteFields),
    RegisterWrite(WriteFields),
    Initiator { pipe: PipeFields, data: Bits },
    Event { pipe: PipeFields, id: Narrow, bop: Narrow },
    WaveStart { location: LocationFields, pipe: PipeFields, count: Narrow },
    WaveEnd { location: LocationFields },
    ShaderData { location: LocationFields, data: Bits },
    RealTime { value: Bits },
    Instruction { simd: Narrow, wave: Narrow, op: Narrow },
    VectorAlu { simd: Narrow, wave: Narrow },
    Immediate { simd: Narrow, wave: Narrow },
    Immediates { simd: Narrow, waves: Narrow },
    Issue { simd: Narrow, slots: Narrow, issued: u32, immediate: u32 },
    Signal(Signal),
}

/// A role that reads no field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants have the names of the spec's keys")]
pub enum Signal {
    Loss,
    StallBegin,
    StallEnd,
    ThrottleBegin,
    ThrottleEnd,
    ContextSave,
    Damage,
    Opening,
    /// The role of a key that no row claims.
    Unknown,
}

impl Role {
    pub(crate) const fn is_instruction(&self) -> bool {
        use Role::{Immediate, Immediates, Instruction, Issue, VectorAlu};
        matches!(self, Instruction { .. } | VectorAlu { .. } | Immediate { .. } | Immediates { .. } | Issue { .. })
    }

    pub(crate) const fn bears_on_health(&self) -> bool {
        use Signal::{Damage, Loss, StallBegin, StallEnd, Unknown};
        matches!(self, Role::Signal(Loss | StallBegin | StallEnd | Damage | Unknown))
    }
}
