//! `[instruction_classes]` and `[ops]`: what each value of an instruction token's `op` means.
//!
//! The files are applied oldest first, so a child changes just the ops that it states. Within one file the classes by
//! name come first, and `[ops]` refines them.

use std::ops::RangeInclusive;

use super::role_list::OP_BITS;
use super::{refuse_repeats, section, variant};
use crate::front::diagnostic::Diagnostic;
use crate::front::entry::{Entry, number};
use crate::front::source::{Span, Spanned};
use crate::model::Enum;
use crate::model::meaning::{Effect, Op, OpRun};
use crate::resolve::Scope;

const OPS: usize = 1 << OP_BITS;
const MAX_CYCLES: u64 = 1023;

/// The class of an op that is no new instruction, and the record of one that makes none.
const NONE: &str = "none";
const OTHER_SIMD: &str = "other_simd";
const BARRIER: &str = "barrier";
/// Each class, with the record that its ops make unless they state another.
const CLASSES: &[(&str, &str)] = &[
    ("scalar_alu", "salu"),
    ("vector_alu", "valu"),
    ("transcendental", "valu"),
    ("matrix", "valu"),
    ("interpolation", "valu"),
    ("scalar_memory", "smem"),
    ("vector_memory", "vmem"),
    ("flat", "flat"),
    ("lds", "lds"),
    ("export", NONE),
    ("branch", "next"),
    ("message", "message"),
    (BARRIER, "immediate"),
    (OTHER_SIMD, NONE),
    (NONE, NONE),
];
const RECORDS: &[&str] =
    &["smem", "salu", "vmem", "flat", "lds", "valu", "jump", "next", "immediate", "trap", "message", "bvh", NONE];
const EFFECTS: &[&str] = &["sets_pc", "enters_trap", "leaves_trap", "prefix", "replay"];
const SCALES: &[&str] = &["double_precision", "derated", "halved"];

/// By op. `None` is an op that the spec does not know.
type Table = [Option<Op>];

/// Ops that `[instruction_classes]` gives a class through a name.
struct Named {
    class: &'static str,
    ops: RangeInclusive<u64>,
    /// Where the class lists the name, and where the enum gives its values. It applies with the newer of the two files.
    places: [Span; 2],
}

pub(super) fn read(scope: Scope<'_>, names: Option<&Enum>) -> Vec<OpRun> {
    let named = named_classes(scope, names);
    let mut table = vec![None; OPS];
    for (age, file) in scope.files.iter().enumerate().rev() {
        if file.stated("ops").is_some_and(Entry::is_off) {
            table.fill(None);
        }
        let is_due = |each: &&Named| each.places.iter().map(|&place| scope.age_of(place)).min() == Some(age);
        for Named { class, ops, .. } in named.iter().filter(is_due) {
            for op in ops.clone().take_while(|&op| op < OPS as u64) {
                table[op as usize] = Some(with_class(table[op as usize], class));
            }
        }
        if let Some(section) = file.get("ops") {
            apply(&mut table, section, age == 0);
        }
    }
    runs(&table)
}

fn class_names() -> Vec<&'static str> {
    CLASSES.iter().map(|&(class, _)| class).collect()
}

fn named_classes(scope: Scope<'_>, names: Option<&Enum>) -> Vec<Named> {
    let table = section(scope, "instruction_classes", &class_names());
    let mut stated: Vec<(&'static str, Spanned<&str>)> = Vec::new();
    for class in class_names() {
        let items = table.and_then(|table| table.get(class)).into_iter().flat_map(Entry::items);
        stated.extend(items.filter_map(Entry::text).map(|name| (class, name)));
    }
    refuse_repeats(scope, &stated, "op");
    let mut named = Vec::new();
    for (class, name) in stated {
        let Some(found) = variant(scope, names, name, "the enum of the instruction token's `op`") else { continue };
        let values = found.values.iter();
        named.extend(values.map(|ops| Named { class, ops: ops.value.clone(), places: [name.span, ops.span] }));
    }
    named
}

/// `old` if it has this class already, and otherwise a plain op of the class.
fn with_class(old: Option<Op>, class: &'static str) -> Op {
    old.filter(|old| old.class.unwrap_or(NONE) == class).unwrap_or_else(|| plain(class))
}

fn plain(class: &'static str) -> Op {
    let record = CLASSES.iter().find(|(known, _)| *known == class).map_or(NONE, |&(_, record)| record);
    let effect = Effect::Named(if [BARRIER, OTHER_SIMD].contains(&class) { class } else { "plain" });
    Op { class: unless_none(class), record: unless_none(record), effect, cycles: 1, scale: None }
}

fn unless_none(word: &'static str) -> Option<&'static str> {
    (word != NONE).then_some(word)
}

/// Applies one file's `[ops]`.
fn apply(table: &mut Table, section: Entry<'_>, is_own: bool) {
    let mut stated_by: Vec<Option<Span>> = vec![None; OPS];
    for entry in section.all() {
        let Some(ops) = ops_of_key(entry) else { continue };
        if let Some((op, first)) = ops.clone().find_map(|op| Some((op, stated_by[op]?))) {
            Diagnostic::error(format!("op {op:#04x} is stated twice"))
                .label(entry.name().span, "")
                .label(first, "also here")
                .help("ranges are half-open: `\"0x10..0x12\"` is 0x10 and 0x11")
                .report(entry.sink);
        }
        stated_by[ops.clone()].fill(Some(entry.name().span));
        if entry.is_off() {
            table[ops].fill(None);
        } else if is_own || entry.stated("class").is_some() || table[ops.clone()].iter().all(Option::is_some) {
            // An inherited entry with no class lapses when its ops have lost the names that gave them one.
            describe(&mut table[ops], entry);
        }
    }
}

fn ops_of_key(entry: Entry<'_>) -> Option<RangeInclusive<usize>> {
    let key = entry.name();
    let bounds = match key.split_once("..") {
        Some((start, end)) => number(start).zip(number(end).and_then(|end| end.checked_sub(1))),
        None => number(&key).map(|op| (op, op)),
    };
    let valid = bounds.filter(|&(first, last)| first <= last && last < OPS as u64);
    if valid.is_none() {
        Diagnostic::error(format!("`{}` is not an op or a range of ops", *key))
            .label(key.span, "")
            .help(format!("write `0x29`, or `\"0x29..0x2F\"` for 0x29 to 0x2E; ops are below {OPS:#x}"))
            .report(entry.sink);
    }
    valid.map(|(first, last)| first as usize..=last as usize)
}

/// Replaces `ops` by what `entry` says of them. Only their class is kept, if it states none.
fn describe(ops: &mut Table, entry: Entry<'_>) -> Option<()> {
    let entry = entry.table(&["class", "record", "effect", "replay_of", "cycles", "scale"])?;
    let choice = |key, among: &[&'static str]| entry.get(key)?.choice(among);
    let keeps_class = entry.stated("class").is_none() && ops.iter().all(Option::is_some);
    let class = if keeps_class { None } else { Some(entry.require("class")?.choice(&class_names())?) };
    let record = choice("record", RECORDS);
    let scale = choice("scale", SCALES);
    let replayed = entry.get("replay_of").and_then(|op| op.integer(0..=OPS as u64 - 1));
    let effect = choice("effect", EFFECTS).map(Effect::Named).or(replayed.map(|op| Effect::ReplayOf(*op)));
    let cycles = entry.get("cycles").map_or(Some(vec![1]), |list| cycles(list, ops.len()))?;
    for (op, &cycles) in ops.iter_mut().zip(cycles.iter().cycle()) {
        let usual = plain(class.or(op.and_then(|old| old.class)).unwrap_or(NONE));
        let record = record.map_or(usual.record, unless_none);
        *op = Some(Op { record, effect: effect.unwrap_or(usual.effect), cycles, scale, ..usual });
    }
    Some(())
}

/// One number for all of `count` ops, or one for each.
fn cycles(entry: Entry<'_>, count: usize) -> Option<Vec<u64>> {
    let ranges: Vec<_> = entry.items().map(Entry::range).collect::<Option<_>>()?;
    if ranges.iter().any(|range| *range.end() > MAX_CYCLES) {
        return entry.refuse("`cycles` is out of range".to_owned(), "", format!("an op takes at most {MAX_CYCLES}"));
    }
    let cycles: Vec<u64> = ranges.into_iter().flat_map(|range| range.value).collect();
    if cycles.len() != 1 && cycles.len() != count {
        let title = format!("`cycles` has {} values for {count} ops", cycles.len());
        return entry.refuse(title, "", "give one number for all, or one for each; `\"1..4\"` is 1, 2 and 3");
    }
    Some(cycles)
}

fn runs(table: &Table) -> Vec<OpRun> {
    let mut runs = Vec::new();
    let mut first = 0;
    for same in table.chunk_by(|a, b| a == b) {
        let end = first + same.len() as u64;
        runs.extend(same[0].map(|op| OpRun { ops: first..=end - 1, op }));
        first = end;
    }
    runs
}
