//! Reads a folder's files, and lays each spec over its ancestors.

use std::path::Path;

use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::entry::Entry;
use crate::front::files::{read, spec_files};
use crate::front::parse::{Node, parse};
use crate::front::source::Source;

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
        for source in spec_files(folder, sink).iter().filter_map(|path| read(path, sink)) {
            self.trees.push(parse(self.sources.len(), &source.text, sink));
            self.sources.push(source);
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
        let mut merged = self.tree(lineage.pop()?)?.clone();
        for &file in lineage.iter().rev() {
            merged.merge(self.tree(file)?, MERGE_DEPTH);
        }
        Some(merged)
    }
}
