//! Resolves what a spec says that names mean: their classes and roles, their counters, and which of them branch.

use std::cmp::Reverse;

use heck::ToUpperCamelCase;

use super::field::Field;
use super::operand::text;
use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::entry::Entry;
use crate::front::source::Spanned;
use crate::names;

const CLASSES: &[&str] =
    &["smem", "salu", "vmem", "flat", "lds", "valu", "branch", "immediate", "message", "bvh", "silent"];
const ROLES: &[&str] =
    &["barrier", "barrier_wait", "end", "goto", "jump", "register_wait", "scaled_matrix", "wide_move", "padding"];
const COUNTERS: &[&str] = &[
    "vmcnt",
    "vscnt",
    "lgkmcnt",
    "expcnt",
    "loadcnt",
    "storecnt",
    "dscnt",
    "kmcnt",
    "samplecnt",
    "bvhcnt",
    "xcnt",
    "asynccnt",
    "tensorcnt",
];

/// A wait instruction's counters, each with its field.
type Counters = Vec<(String, Option<Field>)>;

/// Classes, roles and counters go by the names of the crate's variants. Rules are in the order in which they are tried.
pub(super) struct Meanings {
    pub classes: Vec<(String, String)>,
    pub roles: Vec<(String, String)>,
    pub queues: Vec<(String, Queue)>,
    pub branches: Vec<String>,
    pub branch_offset: Field,
    pub waits: Vec<(String, Counters)>,
}

#[derive(Clone)]
pub(super) struct Queue {
    pub with: Option<String>,
    pub joins: Vec<String>,
    pub is_unordered: bool,
}

impl Meanings {
    pub fn resolve(spec: Entry<'_>) -> Self {
        let section = |key| spec.get(key).into_iter().flat_map(Entry::entries);
        let branches = spec.get("branches").and_then(|branches| branches.table(&["offset", "names"]));
        let offset = branches.and_then(|branches| first_word_field(branches.require("offset")?));
        let names = branches.filter(|_| offset.is_some()).and_then(|branches| branches.require("names"));
        let queues = section("queues").filter_map(queue).flat_map(|(names, queue)| rules(names, queue));
        Self {
            classes: variants(spec.get("classes"), CLASSES),
            roles: variants(spec.get("roles"), ROLES),
            queues: in_order(queues.collect(), |queue| queue.with.clone(), spec.sink),
            branches: names.into_iter().flat_map(Entry::items).filter_map(pattern).map(|name| name.value).collect(),
            branch_offset: offset.unwrap_or(Field::empty(spec.span())),
            waits: section("waits").map(|wait| (wait.node.name.clone(), counters(wait))).collect(),
        }
    }
}

/// An instruction's name, or the start of some and a `*`.
fn pattern(entry: Entry<'_>) -> Option<Spanned<String>> {
    let pattern = entry.text()?;
    if !names::is_identifier(pattern.strip_suffix('*').unwrap_or(&pattern)) {
        let help = "write a name, or the start of one and then `*`";
        return entry.refuse(format!("`{}` is not a pattern of names", *pattern), "", help);
    }
    Some(pattern.owned())
}

/// Each of the patterns in `names`, with what it means.
fn rules<T: Clone>(names: Entry<'_>, meaning: T) -> impl Iterator<Item = (Spanned<String>, T)> {
    names.items().filter_map(pattern).map(move |pattern| (pattern, meaning.clone()))
}

/// Puts the longest patterns first, and of equal ones those with a `condition`. Reports those that nothing tells apart.
fn in_order<T>(
    mut rules: Vec<(Spanned<String>, T)>,
    condition: impl Fn(&T) -> Option<String>,
    sink: &Sink,
) -> Vec<(String, T)> {
    for (index, (pattern, rule)) in rules.iter().enumerate() {
        let mut earlier = rules[..index].iter();
        if let Some((first, _)) = earlier.find(|each| *each.0 == **pattern && condition(&each.1) == condition(rule)) {
            Diagnostic::error(format!("`{}` is given two meanings", **pattern))
                .label(pattern.span, "")
                .label(first.span, "and here")
                .help("restate the list that it is to leave, without it")
                .report(sink);
        }
    }
    rules.sort_by_key(|(pattern, rule)| {
        (Reverse(pattern.trim_end_matches('*').len()), pattern.ends_with('*'), condition(rule).is_none())
    });
    rules.into_iter().map(|(pattern, rule)| (pattern.value, rule)).collect()
}

/// A section that lists patterns under some of the `known` keys.
fn variants(section: Option<Entry<'_>>, known: &[&str]) -> Vec<(String, String)> {
    let Some(section) = section.and_then(|section| section.table(known)) else { return Vec::new() };
    let found = section.entries().flat_map(|names| rules(names, names.name().to_upper_camel_case()));
    in_order(found.collect(), |_| None, section.sink)
}

/// A rule's names, and the rest of it.
fn queue(entry: Entry<'_>) -> Option<(Entry<'_>, Queue)> {
    entry.table(&["names", "with", "joins", "unordered"])?;
    let joins = entry.require("joins")?.items().filter_map(Entry::text).map(|name| counter(name, entry.sink));
    let queue = Queue {
        with: entry.get("with").and_then(text),
        joins: joins.collect(),
        is_unordered: entry.get("unordered").and_then(Entry::boolean).is_some(),
    };
    Some((entry.require("names")?, queue))
}

fn first_word_field(entry: Entry<'_>) -> Option<Field> {
    Field::read(entry).inspect(|field| field.check_within(4, "the first word", entry.sink))
}

fn counter(name: Spanned<&str>, sink: &Sink) -> String {
    if !COUNTERS.contains(&name) {
        Diagnostic::error(format!("unknown counter `{}`", *name))
            .label(name.span, "")
            .suggest(&name, COUNTERS.iter().copied())
            .report(sink);
    }
    name.trim_end_matches("cnt").to_upper_camel_case()
}

/// A table of counters with their fields, or a list of those that must reach 0.
fn counters(wait: Entry<'_>) -> Counters {
    if wait.is_table() {
        wait.entries().map(|each| (counter(each.name(), wait.sink), first_word_field(each))).collect()
    } else {
        wait.items().filter_map(Entry::text).map(|name| (counter(name, wait.sink), None)).collect()
    }
}
