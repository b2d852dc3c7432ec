//! Reads specs as they are needed, and follows `extends` from each to its ancestors.

use std::path::Path;

use crate::check::check;
use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::entry::Entry;
use crate::front::files::{self, spec_files, stem};
use crate::front::parse::{Node, parse};
use crate::front::source::{Source, Spanned};
use crate::model::Generation;
use crate::names;
use crate::resolve::{Parsed, resolve, self_contained};

/// The most steps of `extends` from a spec to its furthest ancestor.
const MAX_ANCESTORS: usize = 32;

/// The specs that a compilation has read so far. A spec is known by its index here.
pub(super) struct Loaded<'a> {
    builtins: &'a [Source],
    pub sources: Vec<Source>,
    /// `None` for a spec that could not be parsed.
    trees: Vec<Option<Node>>,
}

impl<'a> Loaded<'a> {
    pub fn new(builtins: &'a [Source]) -> Self {
        Self { builtins, sources: Vec::new(), trees: Vec::new() }
    }

    fn add(&mut self, source: Source, sink: &Sink) -> usize {
        self.trees.push(parse(self.sources.len(), &source.text, sink));
        self.sources.push(source);
        self.sources.len() - 1
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.sources.iter().position(|source| source.name == name)
    }

    pub fn file(&mut self, path: &Path, sink: &Sink) -> Option<usize> {
        Some(self.own(files::read(path, sink)?, sink))
    }

    /// Takes in a spec of the user's, unless it is here already.
    pub fn own(&mut self, source: Source, sink: &Sink) -> usize {
        let Source { name, path, .. } = &source;
        if !names::is_generation(name) || !names::is_usable(&names::module(name)) {
            Diagnostic::error(format!("{path}: `{name}` cannot name a generation"))
                .help(
                    "rename the file: use ASCII letters, digits, `_`, `-` and `.`, and not `self`, `super` or `crate`",
                )
                .report(sink);
        }
        match self.find(name) {
            Some(file) if self.sources[file].text == source.text => file,
            _ => self.add(source, sink),
        }
    }

    fn builtin(&mut self, name: &str, sink: &Sink) -> Option<usize> {
        let source = self.builtins.iter().find(|source| source.name == name)?;
        Some(self.find(name).unwrap_or_else(|| self.add(source.clone(), sink)))
    }

    pub fn named_builtin(&mut self, name: &str, sink: &Sink) -> Option<usize> {
        let found = self.builtin(name, sink);
        if found.is_none() {
            let known = self.builtins.iter().map(|source| source.name.as_str());
            Diagnostic::error(format!("there is no built-in generation `{name}`")).suggest(name, known).report(sink);
        }
        found
    }

    /// The spec that `extends` names, looking first in `folder`.
    fn parent(&mut self, name: &Spanned<String>, folder: Option<&Path>, sink: &Sink) -> Option<usize> {
        if let Some(file) = self.find(name) {
            return Some(file);
        }
        let beside = folder.map(|folder| spec_files(folder, &Sink::default())).unwrap_or_default();
        if let Some(path) = beside.iter().find(|path| stem(path) == **name) {
            return self.file(path, sink);
        }
        let found = self.builtin(name, sink);
        if found.is_none() {
            let stems: Vec<String> = beside.iter().map(|path| stem(path)).collect();
            let own = &self.sources[name.span.file].name;
            let known =
                stems.iter().chain(self.builtins.iter().map(|source| &source.name)).filter(|known| *known != own);
            Diagnostic::error(format!("unknown parent `{}`", **name))
                .label(name.span, "neither a file beside this one nor a built-in generation")
                .suggest(name, known.map(String::as_str))
                .report(sink);
        }
        found
    }

    /// `file` and then its ancestors, if they can all be found and parsed.
    pub fn lineage(&mut self, file: usize, folder: Option<&Path>, sink: &Sink) -> Option<Vec<usize>> {
        let mut lineage = vec![file];
        let mut links = Vec::new();
        loop {
            let root = Entry { node: self.trees[*lineage.last()?].as_ref()?, sink };
            let Some(extends) = root.get("extends") else { return Some(lineage) };
            let name = extends.text()?.owned();
            let parent = self.parent(&name, folder, sink)?;
            links.push(name);
            if let Some(start) = lineage.iter().position(|&file| file == parent) {
                self.cycle(&mut links[start..]).report(sink);
                return None;
            }
            if links.len() > MAX_ANCESTORS {
                Diagnostic::error(format!("a spec has at most {MAX_ANCESTORS} ancestors"))
                    .label(links[0].span, "this leads to more")
                    .report(sink);
                return None;
            }
            lineage.push(parent);
        }
    }

    /// The error for a cycle. It starts at the same link whichever spec came across it, so that it is reported once.
    fn cycle(&self, links: &mut [Spanned<String>]) -> Diagnostic {
        let first = (0..links.len()).min_by_key(|&link| links[link].span).unwrap_or(0);
        links.rotate_left(first);
        let child = |link: &Spanned<String>| &self.sources[link.span.file].name;
        let error = Diagnostic::error(format!("`extends` forms a cycle: `{}` is its own ancestor", child(&links[0])));
        let label = |error: Diagnostic, link: &Spanned<String>| {
            error.label(link.span, format!("`{}` extends `{}`", child(link), link.value))
        };
        links.iter().fold(error, label).help(match links {
            [_] => "a file replaces the generation of its own name; to build on that one, rename the file",
            _ => "one of these must extend something else, or nothing",
        })
    }

    pub fn generation(&self, lineage: &[usize], sink: &Sink) -> Generation {
        let parsed = |&file: &usize| Some(Parsed { source: &self.sources[file], root: self.trees[file].as_ref()? });
        let lineage = Vec::from_iter(lineage.iter().filter_map(parsed));
        let found = Sink::default();
        let generation = resolve(&lineage, &found);
        check(&generation, &found);
        sink.absorb(found, lineage[0].root.get("extends").map(|extends| extends.span));
        generation
    }

    /// Finds what errors can be found in a spec whose ancestors are at fault.
    pub fn check_alone(&self, file: usize, sink: &Sink) {
        if let Some(root) = self.trees[file].as_ref().map(self_contained) {
            check(&resolve(&[Parsed { source: &self.sources[file], root: &root }], sink), sink);
        }
    }

    /// The built-in generations that nothing has extended or replaced. Their faults are not this compilation's.
    pub fn other_builtins(&mut self) -> Vec<Generation> {
        let builtins = self.builtins;
        let ignored = Sink::default();
        let others: Vec<_> = builtins.iter().filter(|source| self.find(&source.name).is_none()).collect();
        let resolve = |source: &Source| {
            let file = self.builtin(&source.name, &ignored)?;
            let lineage = self.lineage(file, None, &ignored)?;
            Some(self.generation(&lineage, &ignored))
        };
        others.into_iter().filter_map(resolve).collect()
    }
}
