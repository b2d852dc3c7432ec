//! The sections that say what tokens mean.
//!
//! What a file states must fit its tokens. What it inherits lapses when the tokens or fields are gone.

mod events;
mod header_bits;
mod ops;
mod registers;
mod resources;
mod role_list;
mod roles;
mod selector;
mod waves;

use super::Scope;
use crate::front::diagnostic::Diagnostic;
use crate::front::entry::Entry;
use crate::front::source::Spanned;
use crate::model::meaning::Meaning;
use crate::model::{Enum, Header, RecentWaves, Variant};

/// The top-level keys that this module reads.
pub(super) const KEYS: &[&str] = &[
    "roles",
    "role_fields",
    "registers",
    "register_fields",
    "addresses",
    "resources",
    "chips",
    "waves",
    "traced_unit",
    "events",
    "instruction_classes",
    "ops",
    "records",
];

pub(super) fn resolve(scope: Scope<'_>, header: &Header, enums: &[Enum], recent: Option<&RecentWaves>) -> Meaning {
    let reader = roles::Reader::new(scope, enums, recent);
    let resources = resources::of_generation(scope);
    Meaning {
        rules: reader.rules(),
        registers: registers::read(scope),
        lds_by_version: resources::lds_by_version(scope),
        chips: resources::chips(scope, &resources),
        resources,
        waves: waves::read(scope),
        traced_unit: header_bits::traced_unit(scope, header, |part| reader.field_name(part)),
        events: events::read(scope, enums),
        ops: ops::read(scope, reader.op_enum()),
        records: header_bits::records(scope, header),
    }
}

/// The section `name`, which has no keys but these.
fn section<'a>(scope: Scope<'a>, name: &str, keys: &[&str]) -> Option<Entry<'a>> {
    scope.settings.get(name)?.table(keys)
}

/// Refuses two keys that stand for one thing.
fn refuse_repeats<T: PartialEq>(scope: Scope<'_>, stated: &[(&str, Spanned<T>)], what: &str) {
    for (at, (key, value)) in stated.iter().enumerate() {
        if let Some((rival, same)) = stated[..at].iter().find(|(_, other)| other.value == value.value) {
            let (first, second) = if scope.is_own(value.span) { (value, same) } else { (same, value) };
            Diagnostic::error(format!("`{rival}` and `{key}` name the same {what}"))
                .label(first.span, "")
                .label(second.span, "also here")
                .help("change one of them; `false` drops an inherited key")
                .report(scope.own.sink);
        }
    }
}

/// Reads a number up to `max` for each of `keys`, and refuses two that are equal.
fn distinct_numbers(
    scope: Scope<'_>,
    table: Option<Entry<'_>>,
    keys: &[&'static str],
    max: u64,
    what: &str,
) -> Vec<(&'static str, Option<u64>)> {
    let stated: Vec<_> = keys.iter().filter_map(|&key| Some((key, table?.get(key)?.integer(0..=max)?))).collect();
    refuse_repeats(scope, &stated, what);
    let number_of = |wanted| stated.iter().find(|(key, _)| *key == wanted).map(|(_, number)| number.value);
    keys.iter().map(|&key| (key, number_of(key))).collect()
}

/// The variant that `name` names. An inherited name lapses in silence when it is gone.
fn variant<'e>(scope: Scope<'_>, among: Option<&'e Enum>, name: Spanned<&str>, enum_is: &str) -> Option<&'e Variant> {
    let variants = || among.into_iter().flat_map(|among| &among.variants);
    let found = variants().find(|variant| *variant.name == *name);
    if found.is_none() && scope.is_own(name.span) {
        Diagnostic::error(format!("`{}` is not in {enum_is}", *name))
            .label(name.span, "")
            .suggest(&name, variants().map(|variant| variant.name.as_str()))
            .report(scope.own.sink);
    }
    found
}
