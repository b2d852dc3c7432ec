//! The sections that give numbers their meaning: registers, resources, wave counts, event ids and instruction ops.

use std::ops::RangeInclusive;

use super::roles::OP_BITS;
use crate::diagnostic::Diagnostic;
use crate::model::{Enum, Variant};
use crate::resolve::{Entry, Scope, number};
use crate::source::Spanned;

/// Indexes in the compute block.
const COMPUTE: &[&str] =
    &["initiator", "size_x", "size_y", "size_z", "entry_low", "entry_high", "resources1", "resources2", "event"];
/// Whole addresses.
pub(super) const MARKERS: [&str; 2] = ["marker", "clock_marker"];
pub(super) const GRANULES: [&str; 5] = ["vgpr_granule", "wave64_vgpr_granule", "sgpr_granule", "sgprs", "lds_granule"];
const BY_VERSION: &str = "lds_granule_by_version";
const GRANULE_RANGE: RangeInclusive<u64> = 1..=1 << 16;

/// The class of ops that report no new instruction.
pub(super) const NO_CLASS: &str = "none";
const CLASSES: &[&str] = &[
    "scalar_alu",
    "vector_alu",
    "transcendental",
    "matrix",
    "interpolation",
    "scalar_memory",
    "vector_memory",
    "flat",
    "lds",
    "export",
    "branch",
    "message",
    "barrier",
    "other_simd",
    NO_CLASS,
];

#[derive(Clone, Debug)]
pub(super) struct Registers {
    pub compute: Vec<(&'static str, u64)>,
    /// In the order of [`MARKERS`].
    pub markers: [Option<u64>; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Resources {
    /// In the order of [`GRANULES`].
    pub granules: [Option<u64>; 5],
    pub lds_by_version: Vec<(u64, u64)>,
}

fn section<'a>(scope: Scope<'a>, name: &str, keys: &[&str]) -> Option<Entry<'a>> {
    scope.settings.get(name)?.table(keys)
}

pub(super) fn registers(scope: Scope<'_>) -> Registers {
    let table = section(scope, "registers", &[COMPUTE, &MARKERS].concat());
    let read = |keys: &[&'static str], max: u64| {
        let numbers = keys.iter().filter_map(|&key| Some((key, table?.get(key)?.integer(0..=max)?)));
        let numbers: Vec<_> = numbers.collect();
        refuse_repeats(scope, &numbers, "register");
        numbers.into_iter().map(|(key, number)| (key, *number)).collect::<Vec<_>>()
    };
    let markers = read(&MARKERS, u32::MAX.into());
    let marker = |wanted| markers.iter().find(|(key, _)| *key == wanted).map(|&(_, address)| address);
    Registers { compute: read(COMPUTE, u8::MAX.into()), markers: MARKERS.map(marker) }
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

pub(super) fn resources(scope: Scope<'_>) -> Resources {
    let table = section(scope, "resources", &[&GRANULES[..], &[BY_VERSION]].concat());
    let exception = |entry: Entry<'_>| {
        let help = format!("write `{BY_VERSION} = {{ 6 = 1280 }}` for 1280 bytes under header version 6");
        let version =
            number(&entry.name()).or_else(|| entry.refuse("this key is no header version".to_owned(), "", help));
        Some((version?, *entry.integer(GRANULE_RANGE)?))
    };
    // Like the versions themselves, their exceptions are not inherited.
    let exceptions = scope.own.get("resources").and_then(|own| own.get(BY_VERSION));
    Resources {
        granules: GRANULES.map(|key| Some(*table?.get(key)?.integer(GRANULE_RANGE)?)),
        lds_by_version: exceptions.into_iter().flat_map(Entry::entries).filter_map(exception).collect(),
    }
}

pub(super) fn switch_counts(scope: Scope<'_>) -> Option<RangeInclusive<u64>> {
    let entry = section(scope, "waves", &["switch_counts"])?.get("switch_counts")?;
    let counts = entry.range()?.value;
    if *counts.end() > i32::MAX as u64 {
        return entry.refuse("`switch_counts` is out of range".to_owned(), "", "a count has at most 31 bits");
    }
    Some(counts)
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

pub(super) fn events(scope: Scope<'_>, enums: &[Enum]) -> Vec<(u64, String)> {
    const MAX_ID: u64 = 255;
    let Some(table) = section(scope, "events", &["enum", "report"]) else { return Vec::new() };
    let Some(name) = table.require("enum").and_then(Entry::text) else { return Vec::new() };
    let ids = enums.iter().find(|each| *each.name == *name);
    let mut events = Vec::new();
    let names = table.require("report").filter(|entry| !entry.is_off()).into_iter().flat_map(Entry::items);
    for entry in names {
        let found = entry.text().and_then(|text| variant(scope, ids, text, &format!("an enum `{}`", *name)));
        for (values, found) in found.into_iter().flat_map(|found| found.values.iter().map(move |each| (each, found))) {
            if *values.end() > MAX_ID {
                entry.refuse::<()>(format!("`{}` has an id over {MAX_ID}", *found.name), "", "leave it unreported");
                continue;
            }
            events.extend(values.value.clone().map(|id| (id, found.name.to_ascii_uppercase())));
        }
    }
    events.sort();
    events.dedup();
    events
}

pub(super) fn classes(scope: Scope<'_>, ops: Option<&Enum>) -> Vec<(RangeInclusive<u64>, &'static str)> {
    let table = section(scope, "instruction_classes", CLASSES);
    let stated = CLASSES.iter().filter_map(|&class| Some((class, table?.get(class)?)));
    let names: Vec<_> = stated
        .flat_map(|(class, entry)| entry.items().filter_map(Entry::text).map(move |name| (class, name)))
        .collect();
    refuse_repeats(scope, &names, "op");
    let mut classes = Vec::new();
    for (class, name) in names {
        let found = variant(scope, ops, name, "the enum of the instruction token's `op`");
        let values = found.into_iter().flat_map(|found| &found.values);
        // Higher values do not fit the field.
        let highest = (1 << OP_BITS) - 1;
        let values = values.filter(|ops| *ops.start() <= highest).map(|ops| *ops.start()..=highest.min(*ops.end()));
        classes.extend(values.map(|ops| (ops, class)));
    }
    classes.sort_by_key(|(ops, _)| *ops.start());
    classes
}
