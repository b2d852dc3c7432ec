//! Resolves a hand-written spec: its targets, what its names mean, and what its sources stand for.

use super::families::{self, Form};
use super::load::Files;
use super::meaning::Meanings;
use super::operand::text;
use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::entry::{Entry, number};
use crate::front::parse::{Node, Value};
use crate::front::source::Spanned;
use crate::names;

const KEYS: &[&str] = &[
    "description",
    "extends",
    "targets",
    "classes",
    "roles",
    "queues",
    "branches",
    "waits",
    "sources",
    "families",
    "forms",
    "rows",
];
/// The sources from here on are vector registers.
const SOURCES: usize = 256;
/// The number of floats that need no literal.
const FLOATS: usize = 9;

pub(super) struct Generation {
    pub name: String,
    pub targets: Vec<Target>,
    pub forms: Vec<Form>,
    pub meanings: Meanings,
    /// An expression of the crate's `Source` for each value that is not reserved.
    pub sources: Vec<Option<String>>,
    /// The rows that are stated by hand, for opcodes that LLVM does not read.
    pub rows: Option<Node>,
}

pub(super) struct Target {
    pub name: Spanned<String>,
    pub elf: Spanned<u64>,
    pub parent: Option<Spanned<String>>,
    pub same_as: Option<Spanned<String>>,
}

pub(super) fn resolve(files: &Files, file: usize, sink: &Sink) -> Option<Generation> {
    let own = Entry { node: files.tree(file)?, sink }.table(KEYS)?;
    let merged = files.inherited(file, sink)?;
    let spec = Entry { node: &merged, sink };
    Some(Generation {
        name: files.name(file).to_owned(),
        targets: own.get("targets").into_iter().flat_map(Entry::entries).filter_map(target).collect(),
        forms: families::resolve(spec),
        meanings: Meanings::resolve(spec),
        sources: sources(spec.get("sources").into_iter().flat_map(Entry::entries)),
        rows: spec.get("rows").map(|rows| rows.node.clone()),
    })
}

fn target(entry: Entry<'_>) -> Option<Target> {
    entry.table(&["elf", "parent", "same_as"])?;
    let [parent, same_as] = ["parent", "same_as"].map(|key| entry.get(key).and_then(Entry::text).map(Spanned::owned));
    if parent.is_some() && same_as.is_some() {
        let help = "keep `parent` if it has rows of its own, and `same_as` if not";
        return entry.refuse("a target cannot have both `parent` and `same_as`".to_owned(), "", help);
    }
    if !names::is_generation(&entry.name()) {
        let help = "use LLVM's name for it, of ASCII letters, digits and `-`";
        return entry.refuse(format!("`{}` cannot name a target", *entry.name()), "", help);
    }
    Some(Target { name: entry.name().owned(), elf: entry.require("elf")?.integer(1..=255)?, parent, same_as })
}

fn sources<'a>(entries: impl Iterator<Item = Entry<'a>>) -> Vec<Option<String>> {
    let mut sources = vec![None; SOURCES];
    for entry in entries {
        let run = run_of_sources(entry).unwrap_or_default();
        let first = number(&entry.name()).and_then(|first| usize::try_from(first).ok());
        let places = first.and_then(|first| sources.get_mut(first..)?.get_mut(..run.len()));
        match places.filter(|places| places.iter().all(Option::is_none)) {
            Some(places) => places.iter_mut().zip(run).for_each(|(place, source)| *place = Some(source)),
            None => Diagnostic::error(format!("there is no room for the source `{}`", *entry.name()))
                .label(entry.node.key, "")
                .help(format!("a key is the first of some values below {SOURCES} that no other entry has"))
                .report(entry.sink),
        }
    }
    sources
}

/// What some consecutive sources stand for.
fn run_of_sources(entry: Entry<'_>) -> Option<Vec<String>> {
    if !entry.is_table() {
        let names: Vec<String> = entry.items().map(text).collect::<Option<_>>()?;
        return Some(vec![format!("Special({:?}, {:?})", names.first()?, names.get(1).map_or("", String::as_str))]);
    }
    entry.table(&["registers", "count", "from", "to", "floats", "literal"]);
    if let Some(prefix) = entry.get("registers") {
        let prefix = text(prefix)?;
        let count = entry.require("count")?.integer(1..=SOURCES as u64)?;
        Some((0..*count).map(|number| format!("Numbered({prefix:?}, {number})")).collect())
    } else if let Some(bytes) = entry.get("literal") {
        let bytes = bytes.integer(4..=8).filter(|_| super::operand::length(bytes).is_some())?;
        Some(vec![format!("Literal({})", *bytes)])
    } else if entry.get("floats").is_some() {
        Some((0..FLOATS).map(|index| format!("Float({index})")).collect())
    } else {
        let from = small_integer(entry.require("from")?)?;
        let to = small_integer(entry.require("to")?)?;
        let step = (to - from).signum();
        Some((0..=(to - from).abs()).map(|index| format!("Integer({})", from + step * index)).collect())
    }
}

fn small_integer(entry: Entry<'_>) -> Option<i128> {
    match entry.node.value {
        Value::Integer(value @ -128..0) => Some(value),
        _ => entry.integer(0..=127).map(|value| value.value.into()),
    }
}
