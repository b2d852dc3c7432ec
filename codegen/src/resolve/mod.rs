//! The second pass: a spec and its ancestors to one flat [`Generation`].
//!
//! Rows are laid over each other file by file. Everything else is merged key by key before it is read, so a new
//! top-level section needs only a name in [`KEYS`] and a function that reads it from a [`Scope`].

mod fields;
mod header;
mod meaning;
mod rows;
mod rules;
mod scope;
mod values;

use self::scope::Scope;
use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::entry::Entry;
use crate::front::parse::{Node, Value};
use crate::front::source::Source;
use crate::model::{Generation, nowhere};

/// The top-level keys of a spec.
const KEYS: &[&str] = &[
    "description",
    "extends",
    "unit",
    "time_scale",
    "padding",
    "remove",
    "header",
    "containers",
    "continuation",
    "time",
    "anchoring",
    "recent_waves",
    "glossary",
    "tokens",
    "enums",
];

/// A parsed spec.
#[derive(Clone, Copy)]
pub(crate) struct Parsed<'a> {
    pub source: &'a Source,
    pub root: &'a Node,
}

/// Flattens `lineage`, which is a spec and then its ancestors.
pub(crate) fn resolve(lineage: &[Parsed<'_>], sink: &Sink) -> Generation {
    let Parsed { source, root } = lineage[0];
    let own = Entry { node: root, sink };
    own.table(&[KEYS, meaning::KEYS].concat());
    if root.entries().is_empty() {
        Diagnostic::error(format!("{}: the spec is empty", source.path))
            .help("start it with `extends = \"NAME\"`, or with a `[tokens.NAME]` table")
            .report(sink);
    }

    let mut merged = Node { value: Value::Table(Vec::new()), name: String::new(), ..*root };
    lineage.iter().rev().for_each(|spec| merged.merge(spec.root, usize::MAX));
    let settings = Entry { node: &merged, sink };

    let mut history = rows::resolve(lineage, sink);
    let enums = fields::enums(settings);
    let glossary = fields::Glossary::read(settings);
    history.iter_mut().for_each(|row| glossary.describe(&mut row.fields));

    let files: Vec<Entry<'_>> = lineage.iter().map(|spec| Entry { node: spec.root, sink }).collect();
    let scope = Scope { file: root.key.file, own, settings, files: &files, history: &history };
    let mut rows: Vec<_> = scope.rows().cloned().collect();
    rows.sort_by(|a, b| (&*a.kind, a.age, &*a.name).cmp(&(&*b.kind, b.age, &*b.name)));
    rules::padding(scope, &mut rows);
    rules::time(scope, &mut rows);
    let continues_past_padding = rules::continuation(scope, &mut rows);

    let recent_waves = rules::recent_waves(scope);
    let header = header::header(scope, &glossary);
    Generation {
        name: source.name.clone(),
        file: scope.file,
        text: source.text.clone(),
        description: own.get("description").and_then(Entry::text).map_or("", |text| text.value).to_owned(),
        ancestors: lineage[1..].iter().map(|spec| spec.source.name.clone()).collect(),
        unit: settings.get("unit").and_then(rules::unit).unwrap_or(nowhere(scope.file).with(4)),
        time_scale: settings.get("time_scale").and_then(rules::time_scale).unwrap_or(1),
        containers: header::containers(scope),
        anchoring: rules::anchoring(scope),
        meaning: meaning::resolve(scope, &header, &enums, recent_waves.as_ref()),
        header,
        recent_waves,
        continues_past_padding,
        enums,
        rows,
    }
}

/// The part of a spec that can be checked without its parent: its top-level keys, and the rows that have no `like`.
pub(crate) fn self_contained(root: &Node) -> Node {
    fn prune(table: &mut Node, depth: usize) {
        let Value::Table(entries) = &mut table.value else { return };
        entries.retain(|entry| match (depth, entry.name.as_str()) {
            // Top level: sections that may refer to the parent go, and unknown keys stay to be reported.
            (0, "extends" | "unit" | "time_scale" | "tokens") => true,
            (0, other) => !KEYS.contains(&other) && !meaning::KEYS.contains(&other),
            // Rows.
            (1, _) => entry.get("like").is_none(),
            // The keys of a row or a field.
            (_, key) => !["enum", "replaces"].contains(&key),
        });
        entries.iter_mut().for_each(|entry| prune(entry, depth + 1));
    }
    let mut root = root.clone();
    prune(&mut root, 0);
    root
}
