//! What changes from one generation to another.

use std::collections::HashMap;

use super::meaning;
use super::page::{Format, Page};
use super::words::{self, NONE};
use crate::model::meaning::Op;
use crate::model::{Field, Generation, Row, UNKNOWN};

/// What changed, and what it was before and after.
type Change = [String; 3];

impl Generation {
    /// What changes from this generation to `newer`: settings, rows, keys, fields, enums and meanings.
    pub fn diff(&self, newer: &Self, format: Format) -> String {
        let mut page = Page::new(format);
        page.heading(2, &format!("From {} to {}", self.name, newer.name));
        let sections = sections(self, newer);
        if sections.is_empty() {
            page.paragraph("No differences.");
        }
        for Section { title, subject, changes } in sections {
            page.heading(3, title);
            page.table([subject, "Before", "After"], changes);
        }
        page.finish()
    }
}

/// The changes to one sort of thing.
pub(super) struct Section {
    pub title: &'static str,
    /// The heading of the first column.
    pub subject: &'static str,
    pub changes: Vec<Change>,
}

/// The sections that have any change.
pub(super) fn sections(old: &Generation, new: &Generation) -> Vec<Section> {
    let pairs = pair_rows(&old.rows, &new.rows);
    let all = [
        ("Settings", "Setting", changes(words::settings(old), words::settings(new))),
        ("Rows", "Row", pairs.iter().filter_map(|&pair| row_change(pair)).collect()),
        ("Keys", "Keys", key_changes(old, new)),
        ("Fields", "Field", field_changes(old, new, &pairs)),
        ("Enums", "Name", changes(variants(old), variants(new))),
        ("Meanings", "Meaning", changes(meaning::meanings(old), meaning::meanings(new))),
        ("Ops", "Ops", op_changes(old, new)),
    ];
    let sections = all.into_iter().map(|(title, subject, changes)| Section { title, subject, changes });
    sections.filter(|section| !section.changes.is_empty()).collect()
}

/// The named values that differ between two lists.
fn changes(old: Vec<(String, String)>, new: Vec<(String, String)>) -> Vec<Change> {
    let mut before: HashMap<String, String> = old.iter().cloned().collect();
    let mut was = |name: &String| before.remove(name).unwrap_or_else(|| NONE.to_owned());
    let mut all: Vec<Change> = new.into_iter().map(|(name, value)| [name.clone(), was(&name), value]).collect();
    all.extend(old.into_iter().map(|(name, _)| [name.clone(), was(&name), NONE.to_owned()]));
    all.retain(|[_, before, after]| before != after);
    all
}

/// A row before and after. One side is missing if it was added or removed.
type Pair<'a> = [Option<&'a Row>; 2];

/// Pairs rows of one kind: first those of one pattern, then any that are left.
fn pair_rows<'a>(old: &'a [Row], new: &'a [Row]) -> Vec<Pair<'a>> {
    let mut unpaired: Vec<&Row> = old.iter().collect();
    let mut pairs: Vec<Pair<'_>> = new.iter().map(|row| [None, Some(row)]).collect();
    for by_pattern in [true, false] {
        for (pair, row) in pairs.iter_mut().zip(new).filter(|(pair, _)| pair[0].is_none()) {
            let fits =
                |old: &&Row| *old.kind == *row.kind && (!by_pattern || words::pattern(old) == words::pattern(row));
            pair[0] = unpaired.iter().position(fits).map(|index| unpaired.remove(index));
        }
    }
    pairs.extend(unpaired.into_iter().map(|row| [Some(row), None]));
    pairs
}

fn name_of([old, new]: Pair<'_>) -> String {
    new.or(old).map(|row| row.name.to_string()).unwrap_or_default()
}

fn row_change(pair: Pair<'_>) -> Option<Change> {
    let describe = |row: &Row| format!("pattern {}, {}", words::pattern(row), words::encoding(row));
    let [before, after] = pair.map(|row| row.map_or(NONE.to_owned(), describe));
    (before != after).then(|| [name_of(pair), before, after])
}

/// The keys whose kind or length changes, grouped by the change. These are what move the framing.
fn key_changes(old: &Generation, new: &Generation) -> Vec<Change> {
    let gives = |generation: &Generation, key: u8| {
        let row = generation.rows.iter().find(|row| row.keys.contains(&key));
        let (kind, bits) = row.map_or((UNKNOWN, *generation.unit), |row| (&row.kind, *row.bits));
        format!("{kind}, {bits} bits")
    };
    let mut groups: Vec<([String; 2], Vec<u8>)> = Vec::new();
    for key in 0..=u8::MAX {
        let change = [gives(old, key), gives(new, key)];
        match groups.iter_mut().find(|(other, _)| *other == change) {
            Some((_, keys)) => keys.push(key),
            None if change[0] != change[1] => groups.push((change, vec![key])),
            None => {}
        }
    }
    groups.into_iter().map(|([before, after], keys)| [words::keys(&keys), before, after]).collect()
}

fn field_changes(old: &Generation, new: &Generation, pairs: &[Pair<'_>]) -> Vec<Change> {
    let compare = |owner: &str, sides: [Option<&Vec<Field>>; 2]| {
        let named = |field: &Field| (format!("{owner}.{}", *field.name), words::field(field));
        let [before, after] = sides.map(|fields| fields.into_iter().flatten().map(named).collect());
        changes(before, after)
    };
    let headers = [&old.header, &new.header].map(|header| header.software.then_some(&header.fields));
    let rows = pairs.iter().flat_map(|&pair| compare(&name_of(pair), pair.map(|row| Some(&row?.fields))));
    compare("header", headers).into_iter().chain(rows).collect()
}

fn op_changes(old: &Generation, new: &Generation) -> Vec<Change> {
    let op_in = |generation: &Generation, number: u64| {
        generation.meaning.ops.iter().find(|run| run.ops.contains(&number)).map(|run| run.op)
    };
    let end = [old, new].iter().filter_map(|each| each.meaning.ops.last()).map(|run| run.ops.end() + 1).max();
    let all = (0..end.unwrap_or(0)).map(|number| (number, [old, new].map(|each| op_in(each, number))));
    let changed: Vec<(u64, [Option<Op>; 2])> = all.filter(|(_, [before, after])| before != after).collect();
    // Neighbours that differ only in their cycles share a line.
    let outline = |sides: [Option<Op>; 2]| sides.map(|op| op.map(|op| Op { cycles: 0, ..op }));
    let groups = changed.chunk_by(|a, b| a.0 + 1 == b.0 && outline(a.1) == outline(b.1));
    let line = |group: &[(u64, [Option<Op>; 2])]| {
        let side = |side: usize| {
            let ops: Option<Vec<Op>> = group.iter().map(|(_, sides)| sides[side]).collect();
            ops.map_or(NONE.to_owned(), |ops| meaning::op_group(&ops))
        };
        [meaning::op_numbers(&(group[0].0..=group[group.len() - 1].0)), side(0), side(1)]
    };
    groups.map(line).collect()
}

fn variants(generation: &Generation) -> Vec<(String, String)> {
    let all = generation.enums.iter().flat_map(|each| each.variants.iter().map(move |variant| (&each.name, variant)));
    all.map(|(name, variant)| (format!("{}.{}", **name, *variant.name), variant.values_in_words())).collect()
}
