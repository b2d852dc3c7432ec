//! The sections that say what tokens mean: read and checked with the rest of a spec, then emitted as one constant.
//!
//! What a file states must fit its tokens. What it inherits lapses when the tokens or fields are gone.

mod emit;
mod roles;
mod selector;
mod values;
mod words;

use std::ops::RangeInclusive;

pub(crate) use emit::emit;

use crate::model::{Bits, Enum, RecentWaves};
use crate::resolve::Scope;

/// The top-level keys that this module reads.
pub(crate) const KEYS: &[&str] =
    &["roles", "role_fields", "registers", "resources", "waves", "events", "instruction_classes"];

#[derive(Clone, Debug)]
pub(crate) struct Meaning {
    rules: Vec<Rule>,
    registers: values::Registers,
    resources: values::Resources,
    switch_counts: Option<RangeInclusive<u64>>,
    events: Vec<(u64, String)>,
    /// By ops: the class's key.
    classes: Vec<(RangeInclusive<u64>, &'static str)>,
}

/// Gives a role to the tokens of one row that meet a condition.
#[derive(Clone, Debug)]
struct Rule {
    /// The row's first key, which no other row has.
    key: u8,
    when: selector::Condition,
    role: &'static roles::Role,
    /// The role's operands, each under its name in the library.
    operands: Vec<(&'static str, Operand)>,
}

/// Where a row has something that a role reads. `None` is a field that it lacks.
#[derive(Clone, Debug)]
enum Operand {
    Narrow(Option<Bits>),
    Wide(Bits),
    Pipe { me: Option<Bits>, me_inverted: bool, pipe: Option<Bits> },
    Location(Vec<Option<Bits>>),
    Number(u64),
}

pub(crate) fn resolve(scope: Scope<'_>, enums: &[Enum], recent_waves: Option<&RecentWaves>) -> Meaning {
    let reader = roles::Reader::new(scope, enums, recent_waves);
    Meaning {
        rules: reader.rules(),
        registers: values::registers(scope),
        resources: values::resources(scope),
        switch_counts: values::switch_counts(scope),
        events: values::events(scope, enums),
        classes: values::classes(scope, reader.op_enum()),
    }
}
