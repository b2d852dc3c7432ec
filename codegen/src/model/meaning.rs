//! What a generation's tokens mean. A `&'static str` here is a spec's word for one of a closed set of choices.

use std::ops::RangeInclusive;

use super::Bits;

#[derive(Clone, Debug)]
pub(crate) struct Meaning {
    pub rules: Vec<Rule>,
    pub registers: Registers,
    pub resources: Resources,
    /// Header versions that have another LDS granule.
    pub lds_by_version: Vec<(u64, u64)>,
    pub chips: Vec<Chip>,
    pub waves: Waves,
    /// The header's bits that name the traced unit's array, unit and SIMD.
    pub traced_unit: Settings<Bits>,
    pub events: Vec<(u64, String)>,
    /// In the order of the ops.
    pub ops: Vec<OpRun>,
    pub records: Records,
}

/// Every key of a section, with its value if it has one.
pub(crate) type Settings<T> = Vec<(&'static str, Option<T>)>;

/// Gives a role to the tokens of one row that meet a condition.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    /// The row's first key, which no other row has.
    pub key: u8,
    pub when: Condition,
    pub role: &'static str,
    /// What the role reads, each under its name in the library.
    pub operands: Vec<(&'static str, Operand)>,
}

/// A test of a token's first 64 bits: those of `mask` are, or are not, those of `value`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Condition {
    pub mask: u64,
    pub value: u64,
    pub negated: bool,
}

/// Where a row has something that a role reads. `None` is a field that it lacks.
#[derive(Clone, Debug)]
pub(crate) enum Operand {
    Narrow(Option<Bits>),
    Wide(Bits),
    Pipe { me: Option<Bits>, me_inverted: bool, pipe: Option<Bits> },
    Location(Vec<Option<Bits>>),
    Number(u64),
    OptionalNumber(Option<u64>),
}

#[derive(Clone, Debug)]
pub(crate) struct Registers {
    /// Indexes in the compute block.
    pub compute: Settings<u64>,
    /// Whole addresses.
    pub markers: Settings<u64>,
    /// Where the registers hold what describes a dispatch.
    pub fields: Settings<Bits>,
    /// The width of an address, and the low bits that the entry registers and a program counter leave out.
    pub addresses: Settings<u64>,
}

/// The units and the capacities of a generation or of one chip.
pub(crate) type Resources = Settings<u64>;

#[derive(Clone, Debug)]
pub(crate) struct Chip {
    pub name: String,
    pub elf_machine: Option<u64>,
    /// The header versions that its traces can have. With none, they can have any.
    pub header_versions: Vec<u64>,
    pub resources: Resources,
}

/// What the fields of a wave start say.
#[derive(Clone, Debug, Default)]
pub(crate) struct Waves {
    pub switch_counts: Option<RangeInclusive<u64>>,
    pub save_counts: Vec<RangeInclusive<u64>>,
    pub restore_counts: Vec<RangeInclusive<u64>>,
    pub stages: Settings<u64>,
}

/// Consecutive ops that mean the same.
#[derive(Clone, Debug)]
pub(crate) struct OpRun {
    pub ops: RangeInclusive<u64>,
    pub op: Op,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Op {
    /// `None` if the op does not stand for a new instruction.
    pub class: Option<&'static str>,
    /// The class of the record that it makes, if it makes one.
    pub record: Option<&'static str>,
    pub effect: Effect,
    pub cycles: u64,
    /// The header's factor that applies to the cycles.
    pub scale: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Named(&'static str),
    ReplayOf(u64),
}

/// The choices among the rules that make per-wave records.
#[derive(Clone, Debug)]
pub(crate) struct Records {
    pub family: Option<&'static str>,
    pub ready_lead: u64,
    pub target: Option<String>,
    pub flags: Vec<(&'static str, bool)>,
    /// The header's bits that the rules read.
    pub header_bits: Settings<Bits>,
}
