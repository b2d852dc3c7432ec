//! The meanings in words, for `show` and `diff`. Only those that apply are listed.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::model::meaning::{Chip, Condition, Effect, Meaning, Op, Settings};
use crate::model::{Bits, Generation, Row, in_words};

/// Names with their values.
type Lines = Vec<(String, String)>;

/// The roles, registers and other meanings but the ops. A name comes once, with all its values.
pub(super) fn meanings(generation: &Generation) -> Lines {
    let Generation { meaning, rows, .. } = generation;
    let Meaning { registers, waves, records, .. } = meaning;
    let hexadecimal = |number: &u64| format!("{number:#04x}");
    let mut lines = Lines::new();
    for rule in &meaning.rules {
        let row = rows.iter().find(|row| row.keys.contains(&rule.key));
        lines.extend(row.map(|row| (format!("role {}", rule.role), format!("{}{}", *row.name, test(rule.when, row)))));
    }
    lines.extend(present("register ", &registers.compute, hexadecimal));
    lines.extend(present("register ", &registers.markers, hexadecimal));
    if registers.compute.iter().any(|(_, index)| index.is_some()) {
        lines.extend(present("register field ", &registers.fields, Bits::to_string));
        lines.extend(present("address ", &registers.addresses, u64::to_string));
    }
    lines.extend(present("", &meaning.resources, u64::to_string));
    for (version, size) in &meaning.lds_by_version {
        lines.push(("lds_granule".to_owned(), format!("{size} in version {version}")));
    }
    lines.extend(meaning.chips.iter().map(|each| (format!("chip {}", each.name), chip(each, meaning))));
    lines.extend(counts("switch counts", waves.switch_counts.as_slice()));
    lines.extend(counts("save counts", &waves.save_counts));
    lines.extend(counts("restore counts", &waves.restore_counts));
    lines.extend(present("stage ", &waves.stages, u64::to_string));
    lines.extend(present("traced ", &meaning.traced_unit, in_header));
    lines.extend(meaning.events.iter().map(|(id, name)| (format!("event {name}"), id.to_string())));
    lines.extend(records.family.map(|family| ("records rules".to_owned(), family.to_owned())));
    lines.extend((records.ready_lead > 0).then(|| ("records ready_lead".to_owned(), records.ready_lead.to_string())));
    lines.extend(records.target.clone().map(|target| ("records target".to_owned(), target)));
    let flags = records.flags.iter().filter(|(_, is_set)| *is_set);
    lines.extend(flags.map(|(key, _)| (format!("records {key}"), true.to_string())));
    lines.extend(present("records ", &records.header_bits, in_header));
    joined(lines)
}

fn joined(lines: Lines) -> Lines {
    let mut joined = Lines::new();
    for (name, value) in lines {
        match joined.iter_mut().find(|(known, _)| *known == name) {
            Some((_, values)) if values.split(", ").any(|known| known == value) => {}
            Some((_, values)) => values.extend([", ", &value]),
            None => joined.push((name, value)),
        }
    }
    joined
}

fn present<T>(prefix: &str, settings: &Settings<T>, words: impl Fn(&T) -> String) -> Lines {
    settings.iter().filter_map(|(key, value)| Some((format!("{prefix}{key}"), words(value.as_ref()?)))).collect()
}

fn in_header(bits: &impl Display) -> String {
    format!("header bits {bits}")
}

fn counts(name: &str, counts: &[RangeInclusive<u64>]) -> Option<(String, String)> {
    (!counts.is_empty()).then(|| (name.to_owned(), in_words(counts)))
}

/// Its numbers, and where it differs from its generation.
fn chip(chip: &Chip, meaning: &Meaning) -> String {
    let mut words: Vec<String> = chip.elf_machine.iter().map(|machine| format!("ELF machine {machine:#04x}")).collect();
    if !chip.header_versions.is_empty() {
        let versions: Vec<String> = chip.header_versions.iter().map(u64::to_string).collect();
        words.push(format!("header version {}", versions.join("/")));
    }
    for ((key, value), _) in chip.resources.iter().zip(&meaning.resources).filter(|(own, shared)| own != shared) {
        words.push(value.map_or(format!("no {key}"), |value| format!("{key} {value}")));
    }
    words.join("; ")
}

/// As in ` if rt == 1 and pl == 0`, or nothing for a condition that always holds.
fn test(condition: Condition, row: &Row) -> String {
    let part = |word: u64, bits: Bits| word.checked_shr(bits.start).unwrap_or(0) & bits.max_value();
    let relation = if condition.negated { "!=" } else { "==" };
    let tested = row.fields.iter().filter(|field| part(condition.mask, *field.bits) != 0);
    let terms: Vec<String> =
        tested.map(|field| format!("{} {relation} {}", *field.name, part(condition.value, *field.bits))).collect();
    if terms.is_empty() { String::new() } else { format!(" if {}", terms.join(" and ")) }
}

/// What the ops mean. Neighbours that differ only in their cycles share a line.
pub(super) fn ops(generation: &Generation) -> Vec<(RangeInclusive<u64>, String)> {
    let runs = generation.meaning.ops.iter();
    let all: Vec<(u64, Op)> = runs.flat_map(|run| run.ops.clone().map(|number| (number, run.op))).collect();
    let alike = |(a, first): &(u64, Op), (b, second): &(u64, Op)| {
        a + 1 == *b && *first == Op { cycles: first.cycles, ..*second }
    };
    let line = |group: &[(u64, Op)]| {
        let ops: Vec<Op> = group.iter().map(|&(_, op)| op).collect();
        (group[0].0..=group[group.len() - 1].0, op_group(&ops))
    };
    all.chunk_by(alike).map(line).collect()
}

/// Consecutive ops that differ only in their cycles.
pub(super) fn op_group(ops: &[Op]) -> String {
    let op = ops[0];
    let mut words = vec![op.class.unwrap_or("no instruction").to_owned()];
    if let Some(record) = op.record {
        let cycles: Vec<u64> = ops.iter().map(|op| op.cycles).collect();
        let scale = op.scale.map(|scale| format!(" ({scale})")).unwrap_or_default();
        words.push(format!("record {record}; cycles {}{scale}", sequence(&cycles)));
    }
    match op.effect {
        Effect::Named(effect) if effect == "plain" || Some(effect) == op.class => {}
        Effect::Named(effect) => words.push(effect.to_owned()),
        Effect::ReplayOf(plain) => words.push(format!("replay of {plain:#04x}")),
    }
    words.join("; ")
}

/// As in `1, 1 to 5`, or one number if all are the same.
fn sequence(numbers: &[u64]) -> String {
    if numbers.iter().all(|&number| number == numbers[0]) {
        return numbers[0].to_string();
    }
    let rising: Vec<_> = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..=run[run.len() - 1]).collect();
    in_words(&rising)
}

/// As in `0x29 to 0x2e`.
pub(super) fn op_numbers(ops: &RangeInclusive<u64>) -> String {
    match (ops.start(), ops.end()) {
        (first, last) if first == last => format!("{first:#04x}"),
        (first, last) => format!("{first:#04x} to {last:#04x}"),
    }
}
