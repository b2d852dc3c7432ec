//! The parts of a generation in words. A diff compares these, so it reports just what `show` would show.

use crate::front::source::Spanned;
use crate::model::{Field, Generation, Row, in_words};

/// Stands in a table for something absent.
pub(super) const NONE: &str = "none";

/// What shapes and recognises the stream as a whole, by name.
pub(super) fn settings(generation: &Generation) -> Vec<(String, String)> {
    let Generation { header, containers, .. } = generation;
    let numbers = |values: &[Spanned<u64>]| list(values.iter().map(|value| value.to_string()));
    let signatures = list(header.signatures.iter().map(|signature| format!("{signature:#x}")));
    let writer = if header.software { "written by software" } else { "the first token" };
    let mut continuing: Vec<String> = generation.rows.iter().filter(|row| row.continues).map(kind).collect();
    continuing.dedup();
    let past_padding = if generation.continues_past_padding { ", also past padding" } else { "" };
    let anchoring = generation.anchoring.as_ref().map(|rule| {
        format!("{} with {} takes the clock from bits {} of {}", rule.reset, rule.reset_if, rule.value, rule.anchor)
    });
    let recent_waves = generation.recent_waves.as_ref().map(|rule| {
        let positions = list(rule.positions.iter().map(u8::to_string));
        let values = in_words(&rule.touch_values);
        format!(
            "{}.{} selects among positions {positions}; {} with {} in {values} adds its {}",
            rule.token, rule.field, rule.touch, rule.touch_field, rule.touch_wave
        )
    });
    let stated = [
        ("unit", Some(format!("{} bits", *generation.unit))),
        ("time scale", Some(generation.time_scale.to_string())),
        ("header", Some(format!("{writer}, with {signatures} in bits {}", header.signature_bits))),
        ("header version", Some(format!("{} in bits {}", numbers(&header.versions), header.version_bits))),
        ("SQTT version", Some(numbers(&containers.sqtt_versions))),
        ("IP level", Some(numbers(&containers.ip_levels))),
        ("continuation", (!continuing.is_empty()).then(|| format!("after {}{past_padding}", list(continuing)))),
        ("anchoring", anchoring),
        ("recent waves", recent_waves),
    ];
    stated.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<String> = items.into_iter().collect();
    if items.is_empty() { NONE.to_owned() } else { items.join(", ") }
}

fn kind(row: &Row) -> String {
    row.kind.to_string()
}

/// The row's name, and its kind if that differs.
pub(super) fn title(row: &Row) -> String {
    if *row.name == *row.kind { kind(row) } else { format!("{} ({})", *row.name, *row.kind) }
}

pub(super) fn pattern(row: &Row) -> String {
    row.pattern.map(|pattern| pattern.to_string()).unwrap_or_default()
}

/// The time field with its rule.
pub(super) fn time(row: &Row) -> String {
    let Some(bits) = row.time else { return NONE.to_owned() };
    let table = row.rule.table.as_ref().map(|table| format!(" through {}", list(table.iter().map(u64::to_string))));
    let bias = (row.rule.bias > 0).then(|| format!(" plus {}", row.rule.bias));
    let only_if = row.rule.only_if.as_ref().map(|test| format!(" if {test}"));
    [Some(bits.to_string()), table, bias, only_if].into_iter().flatten().collect()
}

pub(super) fn flags(row: &Row) -> String {
    let flags = [(row.capture, "captured"), (row.padding, "padding"), (row.continues, "continues")];
    flags.iter().filter(|(is_set, _)| *is_set).map(|&(_, word)| word).collect::<Vec<_>>().join(", ")
}

/// All that the kernels know of a row.
pub(super) fn encoding(row: &Row) -> String {
    let flags = Some(flags(row)).filter(|flags| !flags.is_empty());
    list([format!("{} bits", *row.bits), format!("time {}", time(row))].into_iter().chain(flags))
}

/// A field's bits, and the enum of its values.
pub(super) fn field(field: &Field) -> String {
    let bits = if field.is_flag { field.bits.start.to_string() } else { field.bits.to_string() };
    field.enumeration.as_ref().map_or(bits.clone(), |name| format!("{bits} as {}", **name))
}

/// The fewest patterns, such as `xxxx1001`, that match just these keys.
pub(super) fn keys(keys: &[u8]) -> String {
    fn cover(keys: &[u8], known: &str, patterns: &mut Vec<String>) {
        if keys.len() == 256 >> known.len() {
            patterns.push(format!("{known:x>8}"));
        } else if !keys.is_empty() {
            let (zeros, ones): (Vec<u8>, Vec<u8>) = keys.iter().partition(|&key| (key >> known.len()) & 1 == 0);
            cover(&zeros, &format!("0{known}"), patterns);
            cover(&ones, &format!("1{known}"), patterns);
        }
    }
    let mut patterns = Vec::new();
    cover(keys, "", &mut patterns);
    list(patterns)
}
