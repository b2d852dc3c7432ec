//! The constants that `sqtt-codegen` emits for the sections of a spec that say what tokens mean.

use std::ops::{Range, RangeInclusive};

use super::Pipe;
use super::layout::Bits;
pub use super::narrow::Narrow;
pub use super::ops::{CycleScale, OpEffect, OpRun, RecordClass, RecordFamily, RecordRules};
pub use super::resources::{Addresses, ChipLayout, Register, RegisterFields, Resources};
pub use super::{InstructionClass, ShaderStage};

/// What one generation's tokens mean.
#[derive(Clone, Debug)]
pub struct Meaning {
    /// The roles that each row's tokens may play, in the order of the rows.
    pub rules: &'static [Rule],
    /// The compute registers that matter, each with its index in the compute block.
    pub registers: &'static [(Register, u8)],
    /// What those registers hold.
    pub register_fields: RegisterFields,
    /// How addresses of code are written.
    pub addresses: Addresses,
    /// The address that software writes marker words to.
    pub marker: Option<u32>,
    /// The address that software writes readings of the real-time counter to.
    pub clock_marker: Option<u32>,
    /// What to assume of a chip that is not known.
    pub resources: Resources,
    /// Header versions that have another LDS granule.
    pub lds_granule_by_version: &'static [(u64, u32)],
    /// The chips.
    pub chips: &'static [ChipLayout],
    /// The ids and names of the pipeline events that are reported.
    pub events: &'static [(u32, &'static str)],
    /// A wave start with one of these counts is a context save or restore, and no launch.
    pub switch_counts: Range<u32>,
    /// Which of the two it is, where the count says.
    pub switch: SwitchCounts,
    /// The number by which a wave start from the graphics queue names each stage.
    pub stages: &'static [(ShaderStage, u32)],
    /// The header's fields that name the traced unit's array, unit and SIMD.
    pub traced_unit: [Narrow; 3],
    /// The ops that the spec knows, in order.
    pub ops: &'static [OpRun],
    /// How per-wave records are made.
    pub records: RecordRules,
}

impl Meaning {
    /// The address after the marker register's. Graphics drivers write their markers to both in turn.
    pub(crate) const fn second_marker(&self) -> Option<u32> {
        match self.marker {
            Some(marker) => marker.checked_add(1),
            None => None,
        }
    }
}

/// The counts of the wave starts that are no launch.
#[derive(Clone, Copy, Debug)]
pub struct SwitchCounts {
    /// Those that save a context.
    pub saves: &'static [RangeInclusive<u32>],
    /// Those that restore one.
    pub restores: &'static [RangeInclusive<u32>],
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

    pub(crate) const fn always_holds(self) -> bool {
        self.mask == 0 && self.holds(0)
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
    WaveStart { location: LocationFields, pipe: PipeFields, count: Narrow, graphics: Narrow, stage: Narrow },
    WaveEnd { location: LocationFields },
    ShaderData { location: LocationFields, data: Bits },
    RealTime { value: Bits },
    Instruction { simd: Narrow, wave: Narrow, op: Narrow },
    VectorAlu { simd: Narrow, wave: Narrow },
    Immediate { simd: Narrow, wave: Narrow },
    Immediates { simd: Narrow, waves: Narrow },
    Issue { simd: Narrow, slots: Narrow, issued: u32, immediate: u32, stalled: Option<u32> },
    Ready { simd: Narrow, waves: Narrow },
    ProgramCounter { simd: Narrow, wave: Narrow, pc: Bits },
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
