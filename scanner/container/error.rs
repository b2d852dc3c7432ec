//! Why a file, or a part of it, could not be read.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use super::Run;
use super::file_name::FileName;
use crate::token::HeaderError;

const ARCH_HINT: &str = "--arch reads it as one of those regardless";

/// A file, or a part of it, could not be read. It prints as `FILE: at byte N: cause`.
#[derive(Debug)]
pub struct Error {
    path: PathBuf,
    index: Option<usize>,
    offset: Option<u64>,
    kind: ErrorKind,
    cost: Option<Box<Cost>>,
}

/// The tokens that an error cost.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cost {
    runs: Concerned,
    engine: Option<u32>,
}

#[derive(Clone, Debug, Default)]
enum Concerned {
    #[default]
    NoRun,
    One(Run),
    AllIn(PathBuf),
}

impl Cost {
    pub(crate) fn concerns(&self, run: &Run) -> bool {
        match &self.runs {
            Concerned::NoRun => false,
            Concerned::One(own) => own == run,
            Concerned::AllIn(container) => run.container.as_deref() == Some(container),
        }
    }

    pub(crate) fn engine(&self) -> Option<u32> {
        self.engine
    }
}

impl Error {
    pub(super) fn new(path: &Path, kind: ErrorKind) -> Self {
        Self { path: path.into(), index: None, offset: None, kind, cost: None }
    }

    /// A file gave nothing. If it is named as one engine of a run, that run lacks it.
    pub(super) fn of_file(path: &Path, kind: ErrorKind) -> Self {
        let error = Self::new(path, kind);
        match FileName::parse(path) {
            FileName { engine: engine @ Some(_), run, .. } => error.of_stream(None, run, engine),
            _ => error,
        }
    }

    pub(super) fn at(self, offset: Option<u64>) -> Self {
        Self { offset, ..self }
    }

    pub(super) fn of_stream(self, index: Option<usize>, run: Run, engine: Option<u32>) -> Self {
        Self { index, cost: Some(Box::new(Cost { runs: Concerned::One(run), engine })), ..self }
    }

    pub(super) fn of_every_run(self, engine: Option<u32>) -> Self {
        Self { cost: Some(Box::new(Cost { runs: Concerned::AllIn(self.path.clone()), engine })), ..self }
    }

    /// What it cost, in a form that can be kept after the error has been handed on.
    pub(crate) fn cost(&self) -> Cost {
        self.cost.as_deref().cloned().unwrap_or_default()
    }

    /// Its place and cause, in words.
    pub(super) fn without_file(&self) -> String {
        self.offset.map_or_else(|| self.kind.to_string(), |offset| format!("at byte {offset}: {}", self.kind))
    }

    pub(crate) fn is_link_loop(&self) -> bool {
        matches!(self.kind, ErrorKind::LinkLoop)
    }

    /// The run that lost a stream, if the file's name or the container tells which.
    pub fn run(&self) -> Option<&Run> {
        if let Concerned::One(run) = &self.cost.as_ref()?.runs { Some(run) } else { None }
    }

    /// The shader engine whose stream was lost, if the file's name or the container tells which.
    pub fn engine(&self) -> Option<u32> {
        self.cost.as_ref()?.engine()
    }

    /// Whether `run` may lack a stream because of it. That is so for its own [`run`](Self::run), and for every run of a
    /// container that is cut off, or damaged where streams may have been.
    pub fn concerns(&self, run: &Run) -> bool {
        self.cost.as_ref().is_some_and(|cost| cost.concerns(run))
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
        write!(f, ": {}", self.without_file())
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
    /// The file is a container or is compressed, and the `containers` feature is off.
    NeedsFeature,
    /// A container's stream comes from a GPU that no known generation covers. The text names both.
    UnknownGpu(String),
    /// A container is whole, but has no stream in it.
    NoStreams,
    /// A container is cut off or corrupt. The text says how.
    Damaged(String),
    /// A container asks for more time or memory than any real capture does. The text states the limit.
    OverLimit(String),
    /// Every byte of the file is zero.
    OnlyZeros,
    /// The file has a format that is not read, such as zip. The text names it, and says what to do.
    OtherFormat(String),
    /// A folder has no trace in it, at any depth.
    NoTraces,
    /// A symbolic link leads back to a folder that holds it. No trace is lost by that.
    LinkLoop,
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
            Self::Header(error @ HeaderError::Unknown { .. }) => write!(f, "{error}; {ARCH_HINT}"),
            Self::Header(error) => error.fmt(f),
            Self::UnknownGpu(text) => write!(f, "{text}; {ARCH_HINT}"),
            Self::OnlyZeros => {
                f.write_str("the file holds only zeros: the trace buffer was never written, so record it again")
            }
            Self::CodeObject => f.write_str("this is an ELF code object, not a trace"),
            Self::NeedsFeature => {
                f.write_str("this is a container or is compressed, which needs sqtt's `containers` feature")
            }
            Self::NoStreams => f.write_str("the container holds no thread trace; was thread tracing switched on?"),
            Self::NoTraces => write!(f, "this folder holds no trace (.{})", super::walk::TRACES.join(", .")),
            Self::LinkLoop => f.write_str("skipped a loop of symbolic links"),
            Self::OtherFormat(text) | Self::Damaged(text) | Self::OverLimit(text) => f.write_str(text),
        }
    }
}
