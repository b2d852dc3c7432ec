//! `[resources]` and `[chips]`: the units in which a dispatch allocates, and how much there is to allocate.

use super::{refuse_repeats, section};
use crate::front::diagnostic::Diagnostic;
use crate::front::entry::{Entry, number};
use crate::model::meaning::{Chip, Resources};
use crate::names;
use crate::resolve::Scope;

const MAX_GRANULE: u64 = 1 << 16;
/// The keys that a generation and a chip share, each with its greatest value.
const KEYS: &[(&str, u64)] = &[
    ("vgpr_granule", MAX_GRANULE),
    ("wave64_vgpr_granule", MAX_GRANULE),
    ("sgpr_granule", MAX_GRANULE),
    ("sgprs", MAX_GRANULE),
    ("lds_granule", MAX_GRANULE),
    ("wave_size", 1 << 10),
    ("vgpr_step", MAX_GRANULE),
    ("lds_step", MAX_GRANULE),
    ("vgprs_per_simd", 1 << 20),
    ("wave_slots", 1 << 10),
    ("simds_per_unit", 1 << 10),
    ("lds_per_unit", 1 << 30),
    ("realtime_hz", u32::MAX as u64),
];
const BY_VERSION: &str = "lds_granule_by_version";

fn keys_and(others: &[&'static str]) -> Vec<&'static str> {
    KEYS.iter().map(|&(key, _)| key).chain(others.iter().copied()).collect()
}

pub(super) fn of_generation(scope: Scope<'_>) -> Resources {
    let mut resources: Resources = KEYS.iter().map(|&(key, _)| (key, None)).collect();
    if let Some(table) = section(scope, "resources", &keys_and(&[BY_VERSION])) {
        change(&mut resources, table);
    }
    resources
}

/// Replaces the values that `table` states.
fn change(resources: &mut Resources, table: Entry<'_>) {
    for ((_, value), &(key, max)) in resources.iter_mut().zip(KEYS) {
        if table.stated(key).is_some() {
            *value = table.get(key).and_then(|entry| entry.integer(1..=max)).map(|number| number.value);
        }
    }
}

/// Like the header versions themselves, their exceptions are not inherited.
pub(super) fn lds_by_version(scope: Scope<'_>) -> Vec<(u64, u64)> {
    let exception = |entry: Entry<'_>| {
        let help = format!("write `{BY_VERSION} = {{ 6 = 1280 }}` for 1280 bytes under header version 6");
        let version =
            number(&entry.name()).or_else(|| entry.refuse("this key is no header version".to_owned(), "", help));
        Some((version?, *entry.integer(1..=MAX_GRANULE)?))
    };
    let exceptions = scope.own.get("resources").and_then(|own| own.get(BY_VERSION));
    exceptions.into_iter().flat_map(Entry::entries).filter_map(exception).collect()
}

/// The chips of the newest file that lists any. Each starts from `shared`, or from the chip that it is `like`.
pub(super) fn chips(scope: Scope<'_>, shared: &Resources) -> Vec<Chip> {
    let newest = scope.files.iter().find_map(|file| file.stated("chips")).filter(|table| !table.is_off());
    let keys = keys_and(&["elf_machine", "header_version", "like"]);
    let mut chips: Vec<Chip> = Vec::new();
    let mut machines = Vec::new();
    for table in newest.into_iter().flat_map(Entry::entries).filter_map(|entry| entry.table(&keys)) {
        let name = table.name();
        if !names::is_generation(&name) {
            Diagnostic::error(format!("`{}` cannot name a chip", *name))
                .label(name.span, "")
                .help("use LLVM's name for it, in ASCII letters, digits, `_`, `-` and `.`")
                .report(table.sink);
        }
        let model = table.get("like").and_then(|like| earlier_chip(&chips, like));
        let mut resources = model.map_or(shared, |model| &model.resources).clone();
        change(&mut resources, table);
        let header_versions = match table.get("header_version") {
            Some(versions) => versions.integers(0..=u64::MAX).iter().map(|version| version.value).collect(),
            None => model.map(|model| model.header_versions.clone()).unwrap_or_default(),
        };
        let machine = table.get("elf_machine").and_then(|entry| entry.integer(0..=u8::MAX.into()));
        machines.extend(machine.map(|machine| (*name, machine)));
        let elf_machine = machine.map(|machine| machine.value);
        chips.push(Chip { name: name.to_string(), elf_machine, header_versions, resources });
    }
    refuse_repeats(scope, &machines, "ELF machine");
    chips
}

fn earlier_chip<'c>(chips: &'c [Chip], like: Entry<'_>) -> Option<&'c Chip> {
    let name = like.text()?;
    let found = chips.iter().find(|chip| chip.name == *name);
    if found.is_none() {
        Diagnostic::error(format!("there is no chip `{}` above this one", *name))
            .label(name.span, "")
            .suggest(&name, chips.iter().map(|chip| chip.name.as_str()))
            .report(like.sink);
    }
    found
}
