//! `[tokens.*]` and `remove`: each file's rows take their keys from those before.

use super::{Parsed, fields};
use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::entry::Entry;
use crate::front::source::Spanned;
use crate::model::{KEY_BITS, MAX_BITS, MAX_ROWS, Pattern, Row, Taken, TimeRule};

const KEYS: &[&str] =
    &["description", "kind", "like", "replaces", "pattern", "prefix", "bits", "time", "capture", "fields"];

/// Every row of `lineage`, oldest first, each with the keys that it still holds.
pub(super) fn resolve(lineage: &[Parsed<'_>], sink: &Sink) -> Vec<Row> {
    let mut history: Vec<Row> = Vec::new();
    for (age, spec) in lineage.iter().enumerate().rev() {
        let root = Entry { node: spec.root, sink };
        for name in root.get("remove").into_iter().flat_map(Entry::items).filter_map(Entry::text) {
            remove(name, &mut history, sink);
        }
        let mut rows = File { name: &spec.source.name, age, inherited: &history }.rows(root);
        take_keys(root, &mut rows, &mut history);
        history.extend(rows);
    }
    history
}

fn remove(name: Spanned<&str>, inherited: &mut [Row], sink: &Sink) {
    let is_named = |row: &Row| row.is_called(&name);
    if !inherited.iter().any(is_named) {
        Diagnostic::error(format!("there is no inherited token `{}` to remove", *name))
            .label(name.span, "")
            .suggest(&name, inherited.iter().map(|row| row.name.as_str()))
            .report(sink);
    }
    for row in inherited.iter_mut().filter(|row| is_named(row) && !row.keys.is_empty()) {
        row.keys.clear();
        row.displaced_by = Some(name.span);
    }
}

/// Gives the rows of the file `root` their keys, and notes who had them.
fn take_keys(root: Entry<'_>, rows: &mut [Row], inherited: &mut [Row]) {
    let mut is_taken = [false; 1 << KEY_BITS];
    rows.iter().flat_map(|row| &row.keys).for_each(|&key| is_taken[usize::from(key)] = true);
    for row in rows {
        let stated = replaced(root, row, inherited);
        for old in inherited.iter_mut().filter(|old| old.keys.iter().any(|key| row.keys.contains(key))) {
            let is_whole = old.keys.iter().all(|&key| is_taken[usize::from(key)]);
            let is_stated = stated.iter().any(|name| old.is_called(name));
            old.displaced_by = is_whole.then_some(row.name.span);
            row.taken.push(Taken { name: old.name.clone(), kind: old.kind.to_string(), is_whole, is_stated });
        }
    }
    inherited.iter_mut().for_each(|old| old.keys.retain(|&key| !is_taken[usize::from(key)]));
}

/// The names in the `replaces` of `row`.
fn replaced<'a>(root: Entry<'a>, row: &Row, inherited: &[Row]) -> Vec<&'a str> {
    let list = root.get("tokens").and_then(|tokens| tokens.get(&row.name)?.get("replaces"));
    let names: Vec<_> = list.into_iter().flat_map(Entry::items).filter_map(Entry::text).collect();
    for name in names.iter().filter(|name| !inherited.iter().any(|old| old.is_called(name))) {
        Diagnostic::error(format!("there is no inherited token `{}` to replace", **name))
            .label(name.span, "")
            .suggest(name, inherited.iter().map(|row| row.name.as_str()))
            .report(root.sink);
    }
    names.iter().map(|name| name.value).collect()
}

/// The file whose rows are being read.
struct File<'a> {
    name: &'a str,
    age: usize,
    inherited: &'a [Row],
}

impl File<'_> {
    /// Reads each row after the one that it is `like`, since their order in the file means nothing.
    fn rows(&self, root: Entry<'_>) -> Vec<Row> {
        let tables = root.get("tokens").into_iter().flat_map(Entry::all).filter_map(|entry| entry.table(KEYS));
        // `check` reports the one row too many.
        let tables = tables.take(MAX_ROWS + 1);
        let mut waiting: Vec<_> = tables.map(|table| (table, table.get("like").and_then(Entry::text))).collect();
        let mut rows: Vec<Row> = Vec::new();
        while let Some(&(first, first_like)) = waiting.first() {
            // Follows `like` to a row that waits for no other. A walk longer than the list is going in circles.
            let awaited = |&index: &usize| {
                let (table, like) = waiting[index];
                let like = like.filter(|like| like.value != *table.name())?;
                waiting.iter().position(|(other, _)| *other.name() == *like)
            };
            let path: Vec<usize> = std::iter::successors(Some(0), awaited).take(waiting.len() + 1).collect();
            if path.len() > waiting.len() {
                Diagnostic::error(format!("`like` leads from `{}` in a circle", *first.name()))
                    .label(first_like.map_or(first.span(), |like| like.span), "")
                    .help("state one of the rows in full")
                    .report(first.sink);
                waiting.retain(|(table, _)| table.name().span != first.name().span);
                rows.push(self.row(first, None, false));
                continue;
            }
            for &index in path.iter().rev() {
                let (table, like) = waiting[index];
                let model = like.and_then(|like| self.model(like, &rows, table.sink));
                rows.push(self.row(table, model, table.get("like").is_none()));
            }
            let unread = (0..waiting.len()).filter(|index| !path.contains(index));
            waiting = unread.map(|index| waiting[index]).collect();
        }
        rows.sort_by_key(|row| row.name.span);
        rows
    }

    /// The newest row called `name`.
    fn model<'a>(&'a self, name: Spanned<&str>, own: &'a [Row], sink: &Sink) -> Option<&'a Row> {
        let rows = || self.inherited.iter().chain(own);
        let found = rows().rfind(|row| *row.name == *name);
        if found.is_none() {
            Diagnostic::error(format!("there is no other row `{}` to be like", *name))
                .label(name.span, "")
                .suggest(&name, rows().map(|row| row.name.as_str()))
                .report(sink);
        }
        found
    }

    /// A row is built even from a faulty table, so that the later checks find its other faults.
    fn row(&self, table: Entry<'_>, model: Option<&Row>, stands_alone: bool) -> Row {
        let name = table.name().owned();
        let kind = match table.get("kind").and_then(Entry::text) {
            Some(kind) => kind.owned(),
            None => model.filter(|model| *model.name == *name).map_or(&name, |model| &model.kind).clone(),
        };
        let get = |key| if stands_alone { table.require(key) } else { table.stated(key) };
        let pattern = pattern(get("pattern"), get("prefix"), model.and_then(|model| model.pattern));
        let bits = get("bits").map_or(model.map(|model| model.bits), length).unwrap_or(name.span.with(MAX_BITS));
        let time = match table.stated("time") {
            Some(time) => Some(time).filter(|time| !time.is_off()).and_then(Entry::bits),
            None => model.and_then(|model| model.time),
        };
        let capture = table.stated("capture").map_or(model.map(|model| model.capture), Entry::boolean);
        let mut of_kind = self.inherited.iter().rev().filter(|row| *row.kind == *kind);
        let description = match table.get("description").and_then(Entry::text) {
            Some(text) => text.to_string(),
            None => of_kind.clone().next().map(|row| row.description.clone()).unwrap_or_default(),
        };
        let mut row = Row {
            origin: self.name.to_owned(),
            age: self.age,
            keys: pattern.into_iter().flat_map(Pattern::keys).collect(),
            capture: capture.unwrap_or(false),
            fields: Vec::new(),
            taken: Vec::new(),
            displaced_by: None,
            padding: false,
            continues: false,
            rule: TimeRule::default(),
            kind: kind.clone(),
            name,
            description,
            pattern,
            bits,
            time,
        };
        // A row that changes nothing of an encoding, as when it only turns `capture` on, describes the same token.
        let restated = || of_kind.find(|old| !old.keys.is_empty() && encoding(old) == encoding(&row));
        let base = if table.stated("fields").is_some() { model } else { model.or_else(restated) };
        let base = base.map(|base| base.fields.clone()).unwrap_or_default();
        row.fields = fields::read(table.stated("fields"), base);
        row
    }
}

fn encoding(row: &Row) -> impl PartialEq + use<> {
    (row.pattern.map(|pattern| (*pattern.value, *pattern.prefix)), *row.bits, row.time.map(|time| *time))
}

fn length(entry: Entry<'_>) -> Option<Spanned<u32>> {
    entry.integer(1..=MAX_BITS.into()).map(|bits| bits.span.with(*bits as u32))
}

fn pattern(value: Option<Entry<'_>>, prefix: Option<Entry<'_>>, model: Option<Pattern>) -> Option<Pattern> {
    let sink = value.or(prefix).map(|entry| entry.sink);
    let value = match value {
        Some(entry) => entry.integer(0..=u64::MAX),
        None => model.map(|model| model.value.span.with(u64::from(*model.value))),
    };
    let prefix = match prefix {
        Some(entry) => entry.integer(0..=KEY_BITS.into()).map(|prefix| prefix.span.with(*prefix as u32)),
        None => model.map(|model| model.prefix),
    };
    let value = value?;
    let prefix = prefix?;
    let width = u64::BITS - value.leading_zeros();
    if width > *prefix {
        Diagnostic::error("the pattern is wider than its prefix")
            .label(value.span, format!("{:#b} needs {width} bits", *value))
            .label(prefix.span, format!("only {} identify the token", *prefix))
            .help("write the pattern in binary, after `0b`, with as many digits as the prefix")
            .report(sink?);
        return None;
    }
    Some(Pattern { value: value.span.with(*value as u8), prefix })
}
