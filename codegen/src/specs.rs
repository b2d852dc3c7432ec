//! The driver: finds each spec's ancestors, and runs the passes.

use std::fs;
use std::path::{Path, PathBuf};

use crate::check::{check, check_rivals};
use crate::front::diagnostic::{Diagnostic, Report, Sink};
use crate::front::entry::Entry;
use crate::front::parse::{Node, parse};
use crate::front::source::{self, Source, Spanned};
use crate::model::Generation;
use crate::names;
use crate::resolve::{Parsed, resolve, self_contained};

/// The most steps of `extends` from a spec to its furthest ancestor.
const MAX_ANCESTORS: usize = 32;

/// The specs of one compilation.
///
/// Each name stands for one spec: a file replaces the built-in spec of its name, also as a parent.
#[derive(Debug, Default)]
pub struct Specs {
    builtins: Vec<Source>,
    wanted: Vec<Wanted>,
    errors: Sink,
    ignores_rivals: bool,
}

/// A generation that the caller asked for.
#[derive(Debug)]
enum Wanted {
    File(PathBuf),
    Builtin(String),
    Text(Source),
}

/// The outcome of a compilation with no errors.
#[derive(Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The generations that were added, in that order.
    pub generations: Vec<Generation>,
    /// What their authors should still hear of.
    pub warnings: Report,
}

impl Specs {
    /// No specs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Offers a built-in spec, which the others may extend and whose header versions they may not take.
    pub fn builtin(&mut self, name: &str, text: &str) -> &mut Self {
        self.builtins.push(Source::new(name, format!("<built-in>/{name}.toml"), text));
        self
    }

    /// Offers each spec in `folder` as a [`builtin`](Self::builtin).
    pub fn builtin_folder(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        for path in spec_files(folder.as_ref(), &self.errors) {
            match source::read(&path) {
                Ok(text) => _ = self.builtin(&stem(&path), &text),
                Err(cause) => unreadable(&path, cause).report(&self.errors),
            }
        }
        self
    }

    /// Adds a built-in generation to those that are compiled.
    pub fn add_builtin(&mut self, name: &str) -> &mut Self {
        self.wanted.push(Wanted::Builtin(name.to_owned()));
        self
    }

    /// Adds a spec file. Its `extends` names a file beside it, or else a built-in spec.
    pub fn add_file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.wanted.push(Wanted::File(path.as_ref().to_owned()));
        self
    }

    /// Adds a spec that is in no file. Its `extends` names a built-in spec, or another that was added.
    pub fn add_text(&mut self, name: &str, text: &str) -> &mut Self {
        self.wanted.push(Wanted::Text(Source::new(name, format!("{name}.toml"), text)));
        self
    }

    /// Adds each `.toml` file in `folder`, in natural order.
    pub fn add_folder(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.wanted.extend(spec_files(folder.as_ref(), &self.errors).into_iter().map(Wanted::File));
        self
    }

    /// Lets generations share header versions and container numbers, for a caller that chooses among them itself.
    pub fn ignore_rivals(&mut self) -> &mut Self {
        self.ignores_rivals = true;
        self
    }

    /// Runs every pass before the emitter, and gives all the errors at once.
    pub fn compile(&self) -> Result<Compiled, Report> {
        let sink = self.errors.clone();
        let mut loaded = Loaded { builtins: &self.builtins, sources: Vec::new(), trees: Vec::new() };
        let mut wanted: Vec<(usize, Option<&Path>)> = Vec::new();
        for each in &self.wanted {
            wanted.extend(match each {
                Wanted::File(path) => loaded.file(path, &sink).map(|file| (file, path.parent())),
                Wanted::Builtin(name) => loaded.named_builtin(name, &sink).map(|file| (file, None)),
                Wanted::Text(source) => Some((loaded.own(source.clone(), &sink), None)),
            });
        }
        let mut lineages = Vec::new();
        for &(file, folder) in &wanted {
            match loaded.lineage(file, folder, &sink) {
                Some(lineage) => lineages.push(lineage),
                None => loaded.check_alone(file, &sink),
            }
        }

        // Ancestors come first, so that a clash with one is laid at the child's door.
        let mut generations: Vec<Generation> = Vec::new();
        for lineage in &lineages {
            for start in (0..lineage.len()).rev() {
                if generations.iter().all(|done| done.file != lineage[start]) {
                    generations.push(loaded.generation(&lineage[start..], &sink));
                }
            }
        }
        if !self.ignores_rivals {
            let bystanders = loaded.other_builtins();
            for (index, generation) in generations.iter().enumerate() {
                let earlier = bystanders.iter().chain(&generations[..index]);
                earlier.for_each(|earlier| check_rivals(generation, earlier, &sink));
            }
        }

        let report = sink.into_report(&loaded.sources);
        if report.errors() > 0 {
            return Err(report);
        }
        let find = |&(file, _): &(usize, _)| generations.iter().find(|generation| generation.file == file).cloned();
        Ok(Compiled { generations: wanted.iter().filter_map(find).collect(), warnings: report })
    }
}

/// The specs that a compilation has read so far. A spec is known by its index here.
struct Loaded<'a> {
    builtins: &'a [Source],
    sources: Vec<Source>,
    /// `None` for a spec that could not be parsed.
    trees: Vec<Option<Node>>,
}

impl Loaded<'_> {
    fn add(&mut self, source: Source, sink: &Sink) -> usize {
        self.trees.push(parse(self.sources.len(), &source.text, sink));
        self.sources.push(source);
        self.sources.len() - 1
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.sources.iter().position(|source| source.name == name)
    }

    fn file(&mut self, path: &Path, sink: &Sink) -> Option<usize> {
        let text = source::read(path).map_err(|cause| unreadable(path, cause).report(sink)).ok()?;
        Some(self.own(Source::new(&stem(path), path.display().to_string(), &text), sink))
    }

    /// Takes in a spec of the user's, unless it is here already.
    fn own(&mut self, source: Source, sink: &Sink) -> usize {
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

    fn named_builtin(&mut self, name: &str, sink: &Sink) -> Option<usize> {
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
    fn lineage(&mut self, file: usize, folder: Option<&Path>, sink: &Sink) -> Option<Vec<usize>> {
        let (mut lineage, mut links) = (vec![file], Vec::new());
        loop {
            let root = Entry { node: self.trees[lineage[links.len()]].as_ref()?, sink };
            let Some(extends) = root.get("extends") else { return Some(lineage) };
            let name = extends.text().map(|name| name.span.with(name.to_string()))?;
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

    /// Each spec of a cycle meets it, and all give this one error.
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

    fn generation(&self, lineage: &[usize], sink: &Sink) -> Generation {
        let parsed = |&file: &usize| Some(Parsed { source: &self.sources[file], root: self.trees[file].as_ref()? });
        let (lineage, found) = (Vec::from_iter(lineage.iter().filter_map(parsed)), Sink::default());
        let generation = resolve(&lineage, &found);
        check(&generation, &found);
        sink.absorb(found, lineage[0].root.get("extends").map(|extends| extends.span));
        generation
    }

    /// Finds what errors can be found in a spec whose ancestors are at fault.
    fn check_alone(&self, file: usize, sink: &Sink) {
        if let Some(root) = self.trees[file].as_ref().map(self_contained) {
            check(&resolve(&[Parsed { source: &self.sources[file], root: &root }], sink), sink);
        }
    }

    /// The built-in generations that nothing has extended or replaced. Their faults are not this compilation's.
    fn other_builtins(&mut self) -> Vec<Generation> {
        let (builtins, ignored) = (self.builtins, Sink::default());
        let others: Vec<_> = builtins.iter().filter(|source| self.find(&source.name).is_none()).collect();
        let resolve = |source: &Source| {
            let file = self.builtin(&source.name, &ignored)?;
            let lineage = self.lineage(file, None, &ignored)?;
            Some(self.generation(&lineage, &ignored))
        };
        others.into_iter().filter_map(resolve).collect()
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn unreadable(path: &Path, cause: std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("{}: {cause}", path.display()))
}

/// The `.toml` files in `folder`, in natural order, but not the hidden ones that editors leave.
fn spec_files(folder: &Path, sink: &Sink) -> Vec<PathBuf> {
    // The folder of a bare file name is empty.
    let listing = fs::read_dir(folder.join(".")).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let entries = listing.map_err(|cause| unreadable(folder, cause).report(sink)).unwrap_or_default();
    let is_spec = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) && !stem(path).starts_with('.')
    };
    let mut paths: Vec<PathBuf> = entries.iter().map(|entry| folder.join(entry.file_name())).filter(is_spec).collect();
    paths.sort_by(|a, b| natord::compare(&stem(a), &stem(b)).then_with(|| a.cmp(b)));
    paths
}
