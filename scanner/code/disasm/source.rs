//! The places in source code that instructions come from.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::code::KernelName;

/// A source file that debug information names. Two are equal if their paths are.
pub struct SourceFile {
    path: Arc<str>,
    embedded: Option<Embedded>,
}

/// The text of a file.
pub(super) struct Embedded {
    text: String,
    /// Where the first line starts, and every [`INDEX_STEP`]th after it.
    line_starts: Vec<usize>,
}

const INDEX_STEP: usize = 32;

impl Embedded {
    pub(super) fn new(bytes: &[u8]) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let text = String::from_utf8_lossy(bytes).into_owned();
        let later_starts = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(later_starts).step_by(INDEX_STEP).collect();
        Self { text, line_starts }
    }

    fn line(&self, number: u32) -> Option<&str> {
        let index = number.checked_sub(1)? as usize;
        let start = *self.line_starts.get(index / INDEX_STEP)?;
        self.text[start..].lines().nth(index % INDEX_STEP)
    }
}

impl SourceFile {
    /// Its path on the machine that compiled it.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// All of its text, if the compiler put that in the code object, as `-gembed-source` makes it do.
    pub fn text(&self) -> Option<&str> {
        Some(&self.embedded.as_ref()?.text)
    }
}

impl fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

impl PartialEq for SourceFile {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl Eq for SourceFile {}

impl PartialOrd for SourceFile {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for SourceFile {
    fn cmp(&self, other: &Self) -> Ordering {
        self.path.cmp(&other.path)
    }
}

impl Hash for SourceFile {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.path.hash(state);
    }
}

/// The files of one code object, each kept once.
#[derive(Default)]
pub(super) struct SourceFiles(HashMap<Arc<str>, Arc<SourceFile>>);

impl SourceFiles {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn get(&self, path: &str) -> Option<Arc<SourceFile>> {
        self.0.get(path).cloned()
    }

    pub(super) fn add(&mut self, path: &str, embedded: Option<Embedded>) -> Arc<SourceFile> {
        self.get(path).unwrap_or_else(|| {
            let file = Arc::new(SourceFile { path: path.into(), embedded });
            self.0.insert(file.path.clone(), file.clone());
            file
        })
    }
}

/// A line of a source file. It prints as `path:line`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine {
    pub(super) file: Arc<SourceFile>,
    pub(super) line: u32,
}

impl SourceLine {
    /// The file.
    pub fn file(&self) -> &Arc<SourceFile> {
        &self.file
    }

    /// Its number, from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// What it says, without its line ending, if the code object has the file's [text](SourceFile::text).
    pub fn text(&self) -> Option<&str> {
        self.file.embedded.as_ref()?.line(self.line)
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}:{}", self.file.path, self.line))
    }
}

/// One link in a chain of inlined calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub(super) function: Option<KernelName>,
    pub(super) line: Option<SourceLine>,
}

impl Frame {
    /// The function that the line is in.
    pub fn function(&self) -> Option<&KernelName> {
        self.function.as_ref()
    }

    /// The instruction's own line in the first frame, and in each later one the line of the call.
    pub fn line(&self) -> Option<&SourceLine> {
        self.line.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_a_file_saved_on_windows_is_found() {
        let text: String = (1..=100).map(|number| format!("line {number}\r\n")).collect();
        let file = Embedded::new(format!("\u{feff}{text}").as_bytes());
        assert!((1..=100).all(|number| file.line(number) == Some(&format!("line {number}"))));
        assert_eq!([0, 101, 1000].map(|number| file.line(number)), [None; 3]);
    }
}
