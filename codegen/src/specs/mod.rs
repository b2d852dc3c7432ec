//! The driver: finds each spec's ancestors, and runs the passes.

mod loaded;

use std::path::{Path, PathBuf};

use self::loaded::Loaded;
use crate::check::check_rivals;
use crate::front::diagnostic::{Report, Sink};
use crate::front::files::{self, spec_files};
use crate::front::source::Source;
use crate::model::Generation;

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
            if let Some(source) = files::read(&path, &self.errors) {
                self.builtin(&source.name, &source.text);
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
        let mut loaded = Loaded::new(&self.builtins);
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

        // Ancestors are resolved first, so that an error which only a child brings about is reported in the child.
        let mut generations: Vec<Generation> = Vec::new();
        for lineage in &lineages {
            for start in (0..lineage.len()).rev() {
                if generations.iter().all(|done| done.file != lineage[start]) {
                    generations.push(loaded.generation(&lineage[start..], &sink));
                }
            }
        }
        if !self.ignores_rivals {
            let other_builtins = loaded.other_builtins();
            for (index, generation) in generations.iter().enumerate() {
                let earlier = other_builtins.iter().chain(&generations[..index]);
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
