//! A generation's meaning as the library's `Meaning`.

use std::ops::RangeInclusive;

use super::{Constant, Tables};
use crate::model::Bits;
use crate::model::meaning::{Chip, Condition, Effect, Meaning, OpRun, Operand, Records, Rule, Settings};
use crate::names;

pub(super) fn meaning(meaning: &Meaning, tables: &Tables<'_>) -> Constant {
    let Meaning { registers, waves, .. } = meaning;
    let by_version = meaning.lds_by_version.iter().map(|&pair| <[u64; 2]>::from(pair).map(Constant::Number).into());
    let events = meaning.events.iter().map(|(id, name)| vec![Constant::Hex(*id), Constant::text(name)]);
    let switches = waves.switch_counts.as_ref().map(|counts| Constant::range(*counts.start(), counts.end() + 1));
    let switch = [("saves", counts(&waves.save_counts)), ("restores", counts(&waves.restore_counts))];
    let addresses = fields(&registers.addresses, |bits| Constant::Number(bits.unwrap_or_default()));
    let parts = [
        ("rules", rules(&meaning.rules, tables)),
        ("registers", numbered_variants("Register", &registers.compute, Constant::Hex)),
        ("register_fields", Constant::record("RegisterFields", fields(&registers.fields, narrow))),
        ("addresses", Constant::record("Addresses", addresses)),
        ("resources", resources(&meaning.resources)),
        ("lds_granule_by_version", Constant::slice(by_version.map(Constant::Tuple))),
        ("chips", Constant::slice(meaning.chips.iter().map(chip))),
        ("events", Constant::slice(events.map(Constant::Tuple))),
        ("switch_counts", switches.unwrap_or(Constant::range(0_u8, 0_u8))),
        ("switch", Constant::record("SwitchCounts", switch)),
        ("stages", numbered_variants("ShaderStage", &waves.stages, Constant::Number)),
        ("traced_unit", Constant::Array(meaning.traced_unit.iter().map(|&(_, bits)| narrow(bits)).collect())),
        ("ops", Constant::slice(meaning.ops.iter().map(op_run))),
        ("records", records(&meaning.records)),
    ];
    let markers = fields(&registers.markers, |address| Constant::option(address.map(Constant::Hex)));
    Constant::record("Meaning", parts.into_iter().chain(markers))
}

/// A field for each key of a section.
fn fields<T: Copy>(settings: &Settings<T>, value: impl Fn(Option<T>) -> Constant) -> Vec<(&'static str, Constant)> {
    settings.iter().map(|&(key, setting)| (key, value(setting))).collect()
}

/// The keys that have a number, each as a variant of `enumeration` with that number.
fn numbered_variants(enumeration: &str, settings: &Settings<u64>, literal: fn(u64) -> Constant) -> Constant {
    let pair = |&(key, number): &(&str, Option<u64>)| Some(vec![Constant::variant(enumeration, key), literal(number?)]);
    Constant::slice(settings.iter().filter_map(pair).map(Constant::Tuple))
}

fn counts(counts: &[RangeInclusive<u64>]) -> Constant {
    Constant::slice(counts.iter().map(|counts| Constant::inclusive(counts, Constant::Number)))
}

fn narrow(bits: Option<Bits>) -> Constant {
    match bits {
        Some(bits) => Constant::call("Narrow::at", [Constant::range(bits.start, bits.end)]),
        None => Constant::call("Narrow::ABSENT", []),
    }
}

fn resources(resources: &Settings<u64>) -> Constant {
    Constant::record("Resources", fields(resources, |value| Constant::option(value.map(Constant::Number))))
}

fn chip(chip: &Chip) -> Constant {
    let fields = [
        ("name", Constant::text(&chip.name)),
        ("elf_machine", Constant::option(chip.elf_machine.map(Constant::Hex))),
        ("header_versions", Constant::slice(chip.header_versions.iter().copied().map(Constant::Number))),
        ("resources", resources(&chip.resources)),
    ];
    Constant::record("ChipLayout", fields)
}

fn op_run(OpRun { ops, op }: &OpRun) -> Constant {
    let optional =
        |enumeration, word: Option<&str>| Constant::option(word.map(|it| Constant::variant(enumeration, it)));
    let effect = match op.effect {
        Effect::Named(word) => Constant::variant("OpEffect", word),
        Effect::ReplayOf(plain) => Constant::call("OpEffect::ReplayOf", [Constant::Hex(plain)]),
    };
    let fields = [
        ("ops", Constant::inclusive(ops, Constant::Hex)),
        ("class", optional("InstructionClass", op.class)),
        ("record", optional("RecordClass", op.record)),
        ("effect", effect),
        ("cycles", Constant::Number(op.cycles)),
        ("scale", optional("CycleScale", op.scale)),
    ];
    Constant::record("OpRun", fields)
}

fn records(records: &Records) -> Constant {
    let family = Constant::option(records.family.map(|family| Constant::variant("RecordFamily", family)));
    let choices = [
        ("family", family),
        ("ready_lead", Constant::Number(records.ready_lead)),
        ("target", Constant::option(records.target.as_deref().map(Constant::text))),
    ];
    let flags = records.flags.iter().map(|&(key, is_set)| (key, Constant::Bool(is_set)));
    Constant::record("RecordRules", choices.into_iter().chain(flags).chain(fields(&records.header_bits, narrow)))
}

/// In the order of the rows, the first of which is UNKNOWN.
fn rules(rules: &[Rule], tables: &Tables<'_>) -> Constant {
    let unknown = Rule { key: 0, when: Condition::default(), role: "unknown", operands: Vec::new() };
    let mut by_row = vec![(0, &unknown)];
    by_row.extend(rules.iter().map(|rule| (tables.row_of(rule.key), rule)));
    by_row.sort_by_key(|&(row, _)| row);
    let rule = |(row, rule): (u8, &Rule)| {
        Constant::record(
            "Rule",
            [("row", tables.row_constant(row)), ("when", condition(rule.when)), ("role", role(rule))],
        )
    };
    Constant::slice(by_row.into_iter().map(rule))
}

fn condition(Condition { mask, value, negated }: Condition) -> Constant {
    match (mask, negated) {
        (0, _) => Constant::call("Condition::ALWAYS", []),
        (_, false) => Constant::call("Condition::equal", [mask, value].map(Constant::Hex)),
        (_, true) => Constant::call("Condition::unequal", [mask, value].map(Constant::Hex)),
    }
}

fn role(rule: &Rule) -> Constant {
    let path = format!("Role::{}", names::type_name(rule.role));
    let fields = rule.operands.iter().map(|(name, each)| (*name, operand(each)));
    match rule.operands.as_slice() {
        [] => Constant::call("Role::Signal", [Constant::variant("Signal", rule.role)]),
        [_, ("addr", _), ..] => Constant::call(&path, [Constant::record("WriteFields", fields)]),
        _ => Constant::record(&path, fields),
    }
}

fn operand(operand: &Operand) -> Constant {
    match *operand {
        Operand::Narrow(bits) => narrow(bits),
        Operand::Wide(bits) => Constant::bits(bits),
        Operand::Pipe { me, me_inverted, pipe } => {
            let fields = [("me", narrow(me)), ("me_inverted", Constant::Bool(me_inverted)), ("pipe", narrow(pipe))];
            Constant::record("PipeFields", fields)
        }
        Operand::Location(ref parts) => Constant::Array(parts.iter().copied().map(narrow).collect()),
        Operand::Number(value) => Constant::Number(value),
        Operand::OptionalNumber(value) => Constant::option(value.map(Constant::Number)),
    }
}
