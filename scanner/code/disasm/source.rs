//! The places in source code that instructions come from.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use crate::code::KernelName;

/// A source file that debug information names. Two are equal if their paths are.
pub struct SourceFile {
    path: Arc<str>,
    embedded: Option<Arc<Embedded>>,
}

/// The text of a file.
pub(super) struct Embedded {
    text: String,
    line_starts: OnceLock<Vec<u32>>,
}

impl Embedded {
    pub(super) fn new(bytes: &[u8]) -> Arc<Self> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        Arc::new(Self { text: String::from_utf8_lossy(bytes).into(), line_starts: OnceLock::new() })
    }

    fn line(&self, number: u32) -> Option<&str> {
        let find_starts = || {
            let later = self.text.match_indices('\n').map_while(|(at, _)| u32::try_from(at + 1).ok());
            std::iter::once(0).chain(later).collect()
        };
        let start = *self.line_starts.get_or_init(find_starts).get(number.checked_sub(1)? as usize)?;
        self.text[start as usize..].lines().next()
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

    pub(super) fn add(&mut self, path: &str, embedded: Option<Arc<Embedded>>) -> Arc<SourceFile> {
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
