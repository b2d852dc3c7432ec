//! Reads a folder's files, and lays each spec over its ancestors.

use std::fs;
use std::path::{Path, PathBuf};

use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::entry::Entry;
use crate::front::parse::{Node, Value, parse};
use crate::front::source::{self, Source};

/// An operand is replaced whole, so tables are merged down to `families.NAME.operands`.
const MERGE_DEPTH: usize = 4;

/// The files of one compilation. A file is known by its index here.
pub(super) struct Files {
    pub sources: Vec<Source>,
    /// `None` for a file that could not be parsed.
    trees: Vec<Option<Node>>,
    /// The hand-written specs come first, and then the learnt rows.
    specs: usize,
}

impl Files {
    pub fn read(folder: &Path, sink: &Sink) -> Self {
        let mut files = Self { sources: Vec::new(), trees: Vec::new(), specs: 0 };
        files.add_folder(folder, sink);
        files.specs = files.sources.len();
        files.add_folder(&folder.join("rows"), sink);
        files
    }

    fn add_folder(&mut self, folder: &Path, sink: &Sink) {
        let unreadable = |path: &Path, cause| Diagnostic::error(format!("{}: {cause}", path.display())).report(sink);
        let listing = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let paths: Vec<PathBuf> = listing.map_err(|cause| unreadable(folder, cause)).unwrap_or_default();
        let is_toml = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        let named = |path: PathBuf| Some((path.file_stem()?.to_string_lossy().into_owned(), path));
        let mut named: Vec<_> = paths.into_iter().filter(is_toml).filter_map(named).collect();
        named.sort_by(|(one, _), (other, _)| natord::compare(one, other));
        // Editors leave hidden files.
        for (name, path) in named.iter().filter(|(name, _)| !name.starts_with('.')) {
            match source::read(path) {
                Ok(text) => {
                    let source = Source::new(name, path.display().to_string(), &text);
                    self.trees.push(parse(self.sources.len(), &source.text, sink));
                    self.sources.push(source);
                }
                Err(cause) => unreadable(path, cause),
            }
        }
    }

    pub fn specs(&self) -> impl Iterator<Item = usize> + Clone {
        0..self.specs
    }

    pub fn learnt(&self) -> impl Iterator<Item = usize> + Clone {
        self.specs..self.sources.len()
    }

    pub fn name(&self, file: usize) -> &str {
        &self.sources[file].name
    }

    pub fn tree(&self, file: usize) -> Option<&Node> {
        self.trees[file].as_ref()
    }

    /// A spec with all that it inherits, if its ancestors can be found and parsed.
    pub fn inherited(&self, spec: usize, sink: &Sink) -> Option<Node> {
        let mut lineage = vec![spec];
        let mut merged = self.tree(spec)?.clone();
        while let Some(extends) = (Entry { node: self.tree(*lineage.last()?)?, sink }).get("extends") {
            let name = extends.text()?;
            let Some(parent) = self.specs().find(|&file| self.name(file) == *name) else {
                Diagnostic::error(format!("unknown parent `{}`", *name))
                    .label(name.span, "no file beside this one has that name")
                    .suggest(&name, self.specs().map(|file| self.name(file)))
                    .report(sink);
                return None;
            };
            if lineage.contains(&parent) {
                let title = format!("`extends` forms a cycle: `{}` is its own ancestor", *name);
                return extends.refuse(title, "", "one of these specs must extend something else, or nothing");
            }
            lineage.push(parent);
        }
        for (age, &file) in lineage.iter().rev().enumerate() {
            merged = if age == 0 { self.tree(file)?.clone() } else { merge(merged, self.tree(file)?, MERGE_DEPTH) };
        }
        Some(merged)
    }
}

/// Lays `over` on `base`, key by key down to `depth`. `false` is kept, to hide what `like` would bring.
pub(super) fn merge(base: Node, over: &Node, depth: usize) -> Node {
    let (Value::Table(mut entries), Value::Table(changes), 1..) = (base.value, &over.value, depth) else {
        return over.clone();
    };
    for change in changes {
        match entries.iter().position(|entry| entry.name == change.name) {
            Some(index) => {
                let old = entries.remove(index);
                entries.insert(index, merge(old, change, depth - 1));
            }
            None => entries.push(change.clone()),
        }
    }
    Node { name: over.name.clone(), value: Value::Table(entries), ..*over }
}
