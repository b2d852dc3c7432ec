//! Errors as data: every pass adds to one list, which is rendered last.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::source::{Source, Span};

/// A file that is no spec at all can have thousands of errors. The first ones say enough.
const MAX_SHOWN: usize = 100;
/// The longest list of names that a hint spells out.
const MAX_CHOICES: usize = 50;

type Labels = Vec<(Span, String)>;

/// One error or warning. The first label is the place at fault, and the others are the places that it conflicts with.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Diagnostic {
    labels: Labels,
    title: String,
    help: Option<String>,
    is_error: bool,
}

impl Diagnostic {
    pub fn error(title: impl Into<String>) -> Self {
        Self { labels: Vec::new(), title: title.into(), help: None, is_error: true }
    }

    pub fn warning(title: impl Into<String>) -> Self {
        Self::error(title).into_warning()
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Hints at the known name that `name` is a misspelling of, or else lists them all.
    pub fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: BTreeSet<&str> = known.into_iter().collect();
        match closest(name, known.iter().copied()) {
            Some(meant) => self.help(format!("did you mean `{meant}`?")),
            None if known.is_empty() => self.help("there are none to choose from"),
            None if known.len() > MAX_CHOICES => self.help("check the spelling"),
            None => self.help(format!("the choices are {}", Vec::from_iter(known).join(", "))),
        }
    }

    pub fn into_warning(self) -> Self {
        Self { is_error: false, ..self }
    }

    pub fn report(self, sink: &Sink) {
        sink.0.borrow_mut().entry((self.labels.clone(), self.title.clone())).or_insert(self);
    }

    fn group<'a>(&self, sources: &'a [Source]) -> Group<'a> {
        let level = if self.is_error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(printable(&self.title)));
        let mut shown = BTreeSet::new();
        for file in self.labels.iter().map(|(span, _)| span.file).filter(|&file| shown.insert(file)) {
            let labels = self.labels.iter().enumerate().filter(|(_, (span, _))| span.file == file);
            let annotations = labels.map(|(index, (span, text))| {
                let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
                kind.span(span.start..span.end).label((!text.is_empty()).then(|| printable(text)))
            });
            let source = &sources[file];
            group = group.element(Snippet::source(&source.text).path(printable(&source.path)).annotations(annotations));
        }
        group.elements(self.help.iter().map(|help| Level::HELP.message(printable(help))))
    }
}

/// The candidate that `name` could be a slip for.
pub(crate) fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_ascii_lowercase();
    let tolerance = (name.len() / 3).clamp(1, 3);
    let similar_length = candidates.into_iter().filter(|known| known.len().abs_diff(name.len()) <= tolerance);
    let distances = similar_length.map(|known| (strsim::osa_distance(&name, &known.to_ascii_lowercase()), known));
    distances.min().filter(|&(distance, _)| distance <= tolerance).map(|(_, known)| known)
}

/// `text` with its control characters escaped, so that it stays one line of text.
pub(crate) fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        // The second test finds the marks that change the direction of text, which rustc refuses in comments.
        if character.is_control() || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}') {
            out.extend(character.escape_default());
        } else {
            out.push(character);
        }
    }
    out
}

/// Collects diagnostics, by their labels and title.
///
/// Resolving a spec finds the errors of its ancestors again, and each is kept only once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sink(RefCell<BTreeMap<(Labels, String), Diagnostic>>);

impl Sink {
    /// Whether further diagnostics would go unseen.
    pub fn is_full(&self) -> bool {
        self.0.borrow().len() > MAX_SHOWN
    }

    /// Adds the diagnostics `found` in one generation, whose ancestors' are here already. `extends` is the place of that
    /// key in its file.
    ///
    /// A diagnostic that the ancestors did not have is caused by that file, so its first label is made to point there.
    pub fn absorb(&self, found: Self, extends: Option<Span>) {
        for (identity, mut diagnostic) in found.0.into_inner() {
            if let Some(extends) = extends {
                let labels = &mut diagnostic.labels;
                match labels.iter().position(|(span, _)| span.file == extends.file) {
                    Some(own) => labels[..=own].rotate_right(1),
                    None => labels.insert(0, (extends, "this file's changes clash with what it inherits".to_owned())),
                }
            }
            self.0.borrow_mut().entry(identity).or_insert(diagnostic);
        }
    }

    pub fn into_report(self, sources: &[Source]) -> Report {
        let mut diagnostics: Vec<Diagnostic> = self.0.into_inner().into_values().collect();
        diagnostics.sort();
        Report { diagnostics, sources: sources.to_vec() }
    }
}

/// The errors and warnings of a compilation. `Display` renders them in the manner of rustc.
pub struct Report {
    diagnostics: Vec<Diagnostic>,
    sources: Vec<Source>,
}

impl Report {
    /// Whether there is nothing to report.
    pub fn is_empty(&self) -> bool {
        self.diagnostics.is_empty()
    }

    /// The number of errors, not counting warnings.
    pub fn errors(&self) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error).count()
    }

    /// Whether an error lies in the spec of the generation `name`.
    pub fn blames(&self, name: &str) -> bool {
        let mut places = self.diagnostics.iter().filter(|each| each.is_error).filter_map(|each| each.labels.first());
        places.any(|(span, _)| self.sources[span.file].name == name)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = Vec::from_iter(&self.diagnostics);
        let is_cut_short = shown.len() > MAX_SHOWN;
        if is_cut_short {
            // Errors go first, so that warnings cannot hide why a compilation failed.
            shown.sort_by_key(|each| !each.is_error);
            shown.truncate(MAX_SHOWN);
        }
        let render = |each: &Diagnostic| Renderer::plain().render(&[each.group(&self.sources)]);
        let mut parts: Vec<String> = shown.into_iter().map(render).collect();
        if is_cut_short {
            parts.push(format!("Only the first {MAX_SHOWN} are shown."));
        }
        f.write_str(&parts.join("\n\n"))
    }
}

/// As `Display`, so that `unwrap` and a `main` that returns the report print it legibly.
impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Report {}
