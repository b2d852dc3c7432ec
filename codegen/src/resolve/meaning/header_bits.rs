//! `[traced_unit]` and `[records]`: the sections that read the header.

use super::section;
use crate::front::diagnostic::Diagnostic;
use crate::front::entry::Entry;
use crate::model::meaning::{Records, Settings};
use crate::model::{Bits, Header, WORD_BITS};
use crate::resolve::Scope;

const PARTS: &[&str] = &["array", "unit", "simd"];
const PART_BITS: u32 = 32;

const FAMILIES: &[&str] = &["issue_slots", "ready_marks"];
const FLAGS: [&str; 2] = ["early_wait_token", "global_is_flat"];
/// Each key with the most bits that it may have. The widths keep a cost within 32 bits.
const RECORD_BITS: &[(&str, u32)] = &[("omits_barrier_wait", 1), ("double_precision", 4), ("derate", 3), ("halved", 1)];

/// `field_name` gives what wave tokens call a part of a location.
pub(super) fn traced_unit<'a>(
    scope: Scope<'_>,
    header: &Header,
    field_name: impl Fn(&'static str) -> &'a str,
) -> Settings<Bits> {
    let is_stated = scope.settings.stated("traced_unit").is_some();
    let table = section(scope, "traced_unit", PARTS);
    let read = |part| {
        if is_stated {
            return header_bits(scope, header, table?.get(part)?, PART_BITS);
        }
        // Without the section, `target_` and the name of a wave token's field name that part.
        let name = format!("target_{}", field_name(part));
        let bits = *header.fields.iter().find(|field| *field.name == name)?.bits;
        Some(bits).filter(|bits| bits.width() <= PART_BITS && bits.end <= WORD_BITS)
    };
    PARTS.iter().map(|&part| (part, read(part))).collect()
}

pub(super) fn records(scope: Scope<'_>, header: &Header) -> Records {
    let keys: Vec<&str> =
        RECORD_BITS.iter().map(|&(key, _)| key).chain(["rules", "ready_lead", "target"]).chain(FLAGS).collect();
    let table = section(scope, "records", &keys);
    let get = |key| table?.get(key);
    let bits = |key, width| header_bits(scope, header, get(key)?, width);
    Records {
        family: get("rules").and_then(|entry| entry.choice(FAMILIES)),
        ready_lead: get("ready_lead").and_then(|entry| entry.integer(0..=1)).map_or(0, |cycles| cycles.value),
        target: get("target").and_then(Entry::text).map(|name| name.to_string()),
        flags: FLAGS.map(|key| (key, get(key).and_then(Entry::boolean).unwrap_or(false))).into(),
        header_bits: RECORD_BITS.iter().map(|&(key, width)| (key, bits(key, width))).collect(),
    }
}

/// The bits of the header that `entry` gives, by a field's name or as a range.
fn header_bits(scope: Scope<'_>, header: &Header, entry: Entry<'_>, max_width: u32) -> Option<Bits> {
    let key = *entry.name();
    let bits = match entry.as_name() {
        Some(name) => named_field(scope, header, entry, name)?,
        None => *entry.bits()?,
    };
    if bits.end <= WORD_BITS && bits.width() <= max_width {
        return Some(bits);
    }
    let fault = Diagnostic::error(format!("`{key}` cannot be bits {bits} of the header"))
        .label(entry.span(), "")
        .help(format!("it reads at most {max_width} of the header's {WORD_BITS} bits"));
    if scope.is_own(entry.span()) { fault } else { fault.into_warning() }.report(entry.sink);
    None
}

/// The bits of the header's field `name`. If the key is inherited, a file that drops that field gets a warning.
fn named_field(scope: Scope<'_>, header: &Header, entry: Entry<'_>, name: &str) -> Option<Bits> {
    if let Some(field) = header.fields.iter().find(|field| *field.name == name) {
        return Some(*field.bits);
    }
    let fault = Diagnostic::error(format!("the header has no field `{name}`, which `{}` reads", *entry.name()))
        .label(entry.span(), "")
        .suggest(name, header.fields.iter().map(|field| field.name.as_str()));
    if scope.is_own(entry.span()) {
        fault.report(entry.sink);
    } else if let Some(own) = header.stated_at.filter(|&span| scope.is_own(span)) {
        fault.label(own, "this header").into_warning().report(entry.sink);
    }
    None
}
