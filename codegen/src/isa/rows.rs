//! Resolves each target's learnt rows, over those of its parent, into tables that share whatever they can.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use super::families::{Form, PLAIN};
use super::generation::{Generation, Target};
use super::load::Files;
use super::operand::{text, word};
use super::shape;
use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::entry::{Entry, number};
use crate::front::parse::Node;
use crate::front::source::{Span, Spanned};
use crate::names;

pub(super) const RELEARN: &str = "learn the rows again, with `python3 isa/learn`";

/// Distinct values, in the order in which they were first seen.
pub(super) struct Pool<T> {
    pub values: Vec<T>,
    indices: HashMap<T, usize>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { values: Vec::new(), indices: HashMap::new() }
    }
}

impl<T: Clone + Eq + Hash> Pool<T> {
    pub fn add(&mut self, value: T) -> usize {
        *self.indices.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() - 1
        })
    }
}

/// Everything that was learnt. The values of each pool hold indices into the pool above it.
#[derive(Default)]
pub(super) struct Sets {
    /// The operands that have a table of names.
    pub tables: Pool<String>,
    /// Each is a word of a row's text, and its expression.
    pub pieces: Pool<(String, String)>,
    /// All of a text's pieces, and those that bear on its length.
    pub shapes: Pool<[Vec<usize>; 2]>,
    /// Names with their shapes.
    pub rows: Pool<(String, usize)>,
    pub sets: Vec<Set>,
}

/// The instructions of a target that has rows of its own.
pub(super) struct Set {
    pub name: String,
    pub generation: usize,
    /// For each of the generation's forms, each opcode's row.
    pub rows: Vec<Vec<Option<usize>>>,
    pub names: BTreeMap<String, Vec<String>>,
}

/// Rows by family and opcode. Each is its own entry, and the group that has its texts.
type Stated<'a> = BTreeMap<&'a str, BTreeMap<u64, (&'a Node, &'a Node)>>;

pub(super) fn resolve(files: &Files, generations: &[Generation], sink: &Sink) -> Sets {
    let targets = Vec::from_iter(generations.iter().flat_map(|generation| &generation.targets));
    check_targets(&targets, sink);
    // A spec that is at fault has no targets, which is no fault of its rows.
    let is_complete = generations.len() == files.specs().count();
    for file in files.learnt().filter(|_| is_complete) {
        if !targets.iter().any(|target| *target.name == files.name(file) && target.same_as.is_none()) {
            Diagnostic::error(format!("{}: no target has these rows", files.sources[file].path))
                .help("delete the file, or list the target in a spec, without `same_as`")
                .report(sink);
        }
    }
    let mut builder =
        Builder { sink, sets: Sets::default(), shapes: HashMap::new(), pieces: HashMap::new(), rows: HashMap::new() };
    for (index, generation) in generations.iter().enumerate() {
        for target in generation.targets.iter().filter(|target| target.same_as.is_none()) {
            if let Some(lineage) = lineage(files, &targets, target, sink) {
                builder.add_set(target, index, generation, &lineage);
            }
        }
    }
    if builder.sets.rows.values.len() >= u16::MAX.into() || builder.sets.tables.values.len() > u8::MAX.into() {
        Diagnostic::error("the specs have at most 65,534 distinct rows, and 255 tables of names").report(sink);
    }
    builder.sets
}

fn check_targets(targets: &[&Target], sink: &Sink) {
    for (index, target) in targets.iter().enumerate() {
        for other in &targets[..index] {
            let (what, own, first) = match (*other.name == *target.name, *other.elf == *target.elf) {
                (true, _) => ("name", target.name.span, other.name.span),
                (_, true) => ("`elf` number", target.elf.span, other.elf.span),
                _ => continue,
            };
            Diagnostic::error(format!("two targets have one {what}"))
                .label(own, "")
                .label(first, "and here")
                .report(sink);
        }
        if let Some(model) = &target.same_as {
            with_rows(targets, model, sink);
        }
    }
}

/// The target of this name, which must have rows of its own.
fn with_rows<'a>(targets: &[&'a Target], name: &Spanned<String>, sink: &Sink) -> Option<&'a Target> {
    let candidates = targets.iter().copied().filter(|target| target.same_as.is_none());
    let found = candidates.clone().find(|target| *target.name == **name);
    if found.is_none() {
        Diagnostic::error(format!("`{}` is not a target with rows of its own", **name))
            .label(name.span, "")
            .suggest(name, candidates.map(|target| target.name.as_str()))
            .report(sink);
    }
    found
}

/// The learnt files of a target's ancestors, the oldest first, and then its own.
fn lineage<'a>(files: &'a Files, targets: &[&Target], target: &Target, sink: &Sink) -> Option<Vec<&'a Node>> {
    let Some(file) = files.learnt().find(|&file| files.name(file) == *target.name) else {
        Diagnostic::error(format!("`{}` has no rows", *target.name))
            .label(target.name.span, format!("there is no rows/{}.toml", *target.name))
            .help(format!("run `python3 isa/learn {}`, or say which target it is the `same_as`", *target.name))
            .report(sink);
        return None;
    };
    let mut trees = Vec::new();
    if let Some(name) = &target.parent {
        // A target is no candidate for its own ancestor, which also ends a cycle.
        let others = Vec::from_iter(targets.iter().copied().filter(|other| *other.name != *target.name));
        trees = lineage(files, &others, with_rows(&others, name, sink)?, sink)?;
    }
    trees.push(files.tree(file)?);
    Some(trees)
}

/// Lays one file's rows over the `stated` ones.
fn lay_over<'a>(stated: &mut Stated<'a>, file: Entry<'a>) {
    for family in file.get("remove").into_iter().flat_map(Entry::entries) {
        for opcode in family.integers(0..=u64::MAX) {
            if stated.get_mut(*family.name()).and_then(|rows| rows.remove(&*opcode)).is_none() {
                Diagnostic::error("there is no such row to remove")
                    .label(opcode.span, "")
                    .help(RELEARN)
                    .report(file.sink);
            }
        }
    }
    add_rows(stated, file.get("rows"));
}

fn add_rows<'a>(stated: &mut Stated<'a>, section: Option<Entry<'a>>) {
    for family in section.into_iter().flat_map(Entry::entries) {
        let rows = stated.entry(*family.name()).or_default();
        for group in family.items() {
            for row in group.all().filter(|row| is_opcode(row.node)) {
                let opcode = number(&row.name()).unwrap_or(u64::MAX);
                let replaced = rows.insert(opcode, (row.node, group.node));
                if let Some((first, _)) = replaced.filter(|(first, _)| first.key.file == row.node.key.file) {
                    Diagnostic::error(format!("opcode {opcode} of `{}` is stated twice", *family.name()))
                        .label(row.node.key, "")
                        .label(first.key, "first stated here")
                        .report(family.sink);
                }
            }
        }
    }
}

fn is_opcode(entry: &Node) -> bool {
    entry.name.as_bytes().first().is_some_and(u8::is_ascii_digit)
}

/// The index of a generation, and that of one of its forms.
type FormId = (usize, usize);
/// Earlier results for each form. `None` stands for an error that has been reported.
type Memo<K, V> = HashMap<(FormId, K), Option<V>>;

/// Fills the pools. Build scripts are not optimised, so what many rows or targets share is worked out once.
struct Builder<'a> {
    sink: &'a Sink,
    sets: Sets,
    /// By the word of text, or by where the text or the row is stated.
    pieces: Memo<&'a str, usize>,
    shapes: Memo<Span, (&'a str, usize)>,
    rows: Memo<Span, usize>,
}

impl<'a> Builder<'a> {
    fn add_set(&mut self, target: &Target, index: usize, generation: &'a Generation, lineage: &[&'a Node]) {
        let mut stated = Stated::new();
        let mut names = BTreeMap::new();
        for &node in lineage {
            let file = Entry { node, sink: self.sink };
            file.table(&["remove", "rows", "names"]);
            lay_over(&mut stated, file);
            for table in file.get("names").into_iter().flat_map(Entry::entries) {
                names.insert(table.node.name.clone(), table.items().filter_map(text).collect());
            }
        }
        let mut by_hand = Stated::new();
        add_rows(&mut by_hand, generation.rows.as_ref().map(|node| Entry { node, sink: self.sink }));
        for (family, mut rows) in by_hand {
            rows.extend(stated.remove(family).unwrap_or_default());
            stated.insert(family, rows);
        }
        let mut rows = vec![Vec::new(); generation.forms.len()];
        for (family, stated) in &stated {
            let forms = Vec::from_iter(generation.forms.iter().enumerate().filter(|(_, form)| form.family == *family));
            for (&opcode, &(row, group)) in stated {
                for text in group.entries().iter().filter(|entry| !is_opcode(entry)) {
                    let Some(&(place, form)) = forms.iter().find(|(_, form)| form.name == text.name) else {
                        let what =
                            if text.name == PLAIN { (*family).to_owned() } else { format!("{family}.{}", text.name) };
                        let title = format!("`{}` has no family or form `{what}`", generation.name);
                        Diagnostic::error(title).label(text.key, "").help(RELEARN).report(self.sink);
                        continue;
                    };
                    if opcode >> form.opcode.width() != 0 {
                        let title = format!("this is not an opcode of `{family}`");
                        Diagnostic::error(title)
                            .label(row.key, "")
                            .label(form.opcode.span, "it must fit here")
                            .report(self.sink);
                        continue;
                    }
                    rows[place].resize(opcode as usize, None);
                    rows[place].push(self.row((index, place), form, row, text));
                }
            }
        }
        self.sets.sets.push(Set { name: target.name.to_string(), generation: index, rows, names });
    }

    fn row(&mut self, id: FormId, form: &Form, row: &'a Node, text: &'a Node) -> Option<usize> {
        let key = (id, row.key);
        if let Some(&known) = self.rows.get(&key) {
            return known;
        }
        let row = Entry { node: row, sink: self.sink };
        let index = self.shape(id, form, text).zip(row.text()).and_then(|((suffix, shape), name)| {
            let name = word(row, &[*name, suffix].concat())?;
            if !names::is_identifier(&name) {
                return row.refuse(format!("`{name}` cannot name an instruction"), "", RELEARN);
            }
            Some(self.sets.rows.add((name, shape)))
        });
        self.rows.insert(key, index);
        index
    }

    /// What the text adds to a row's name, and the index of its pieces.
    fn shape(&mut self, id: FormId, form: &Form, text: &'a Node) -> Option<(&'a str, usize)> {
        let Self { sets, pieces, shapes, sink, .. } = self;
        *shapes.entry((id, text.key)).or_insert_with(|| {
            let entry = Entry { node: text, sink };
            let mut words = entry.text()?.value.split_ascii_whitespace().peekable();
            let suffix = words.next_if(|word| word.starts_with('_')).unwrap_or_default();
            let piece = |word: &'a str| {
                *pieces.entry((id, word)).or_insert_with(|| {
                    let expression = shape::piece(word, form, entry, &mut |name| sets.tables.add(name.to_owned()))?;
                    Some(sets.pieces.add((word.to_owned(), expression)))
                })
            };
            let all: Vec<usize> = words.clone().map(piece).collect::<Option<_>>()?;
            let bearing = words.zip(&all).filter(|(word, _)| shape::bears_on_length(word, form));
            let bearing = bearing.map(|(_, &index)| index).collect();
            Some((suffix, sets.shapes.add([all, bearing])))
        })
    }
}
