//! Why a file, or a part of it, could not be read.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::token::HeaderError;

/// A file, or a part of it, could not be read. It prints as `FILE: at byte N: cause`.
#[derive(Debug)]
pub struct Error {
    path: PathBuf,
    pub(super) index: Option<usize>,
    pub(super) offset: Option<u64>,
    kind: ErrorKind,
}

impl Error {
    pub(super) fn new(path: &Path, kind: ErrorKind) -> Self {
        Self { path: path.into(), index: None, offset: None, kind }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The index of the stream that was lost, if the error concerns one stream of a container.
    pub fn index(&self) -> Option<usize> {
        self.index
    }

    /// Where in the file the trouble lies, unless it concerns the file as a whole.
    pub fn offset(&self) -> Option<u64> {
        self.offset
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(index) = self.index {
            write!(f, "#{index}")?;
        }
        if let Some(offset) = self.offset {
            write!(f, ": at byte {offset}")?;
        }
        write!(f, ": {}", self.kind)
    }
}

impl std::error::Error for Error {}

/// The cause of an [`Error`].
#[derive(Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The system could not open or read the file.
    Io(io::Error),
    /// The file has no bytes.
    Empty,
    /// A stream's first bytes name no generation.
    Header(HeaderError),
    /// The file is an ELF code object.
    CodeObject,
    /// The file is a container, and the `containers` feature is off.
    NeedsFeature,
    /// A container's stream comes from a GPU that no known generation covers. The text names both.
    UnknownGpu(String),
    /// A container is whole, but has no stream in it.
    NoStreams,
    /// A container is cut off or corrupt. The text says how.
    Damaged(String),
    /// A container asks for more time or memory than any real capture does. The text states the limit.
    OverLimit(String),
}

impl From<io::Error> for ErrorKind {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(f),
            Self::Empty => f.write_str("the file is empty"),
            Self::Header(error) => error.fmt(f),
            Self::CodeObject => f.write_str("this is an ELF code object, not a trace"),
            Self::NeedsFeature => f.write_str("this is a container, which needs sqtt's `containers` feature"),
            Self::NoStreams => f.write_str("the container holds no thread trace; was thread tracing switched on?"),
            Self::UnknownGpu(text) | Self::Damaged(text) | Self::OverLimit(text) => f.write_str(text),
        }
    }
}
