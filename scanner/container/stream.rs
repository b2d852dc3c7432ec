//! One shader engine's tokens, and what their container says about them.

use std::ffi::OsString;
use std::fmt;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::file_name::FileName;
use super::{ErrorKind, format};
use crate::bytes::{Input, Span};
use crate::code::{Code, KernelNames};
use crate::token::{Arch, Chip, Header};

/// One shader engine's tokens, with their own clock. It prints as its path, or as `PATH#N` in a container.
///
/// It keeps its file open until it is dropped.
pub struct Stream {
    pub(super) path: Arc<Path>,
    pub(super) index: Option<usize>,
    pub(super) arch: Arch,
    pub(super) header: Option<Header>,
    pub(super) engine: Option<u32>,
    pub(super) run: Run,
    pub(super) realtime_hz: Option<u64>,
    pub(super) forced_hz: Option<u64>,
    pub(super) chip: OnceLock<Option<Chip>>,
    pub(super) names: KernelNames,
    pub(super) data: Data,
}

impl Stream {
    /// The file that holds it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its position in a container, from 0. A bare stream has none.
    pub fn index(&self) -> Option<usize> {
        self.index
    }

    /// The generation to read it as.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// Its header. There may be none if the generation was forced, or came from the container.
    pub fn header(&self) -> Option<Header> {
        self.header
    }

    /// The shader engine, from the container or the file's name.
    pub fn engine(&self) -> Option<u32> {
        self.engine
    }

    /// The capture that it is part of.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The frequency of the real-time counter, if the container states it.
    pub fn realtime_hz(&self) -> Option<u64> {
        self.realtime_hz
    }

    /// The frequency that the opener was told to use, whatever the capture says.
    pub(crate) fn forced_hz(&self) -> Option<u64> {
        self.forced_hz
    }

    /// The chip that was traced, if the opener, the container or the files beside the trace name just one of the
    /// stream's generation. The first call may read those files.
    pub fn chip(&self) -> Option<Chip> {
        *self.chip.get_or_init(|| self.code().chip())
    }

    /// The code that it may run.
    pub fn code(&self) -> &Code {
        &self.names.0
    }

    /// The names of the kernels that it may run.
    pub fn kernel_names(&self) -> &KernelNames {
        &self.names
    }

    /// The byte of the stream at which [`reader`](Self::reader) starts: 8 after a software header, and otherwise 0.
    /// Pass it to [`Scanner::starting_at`](crate::Scanner::starting_at).
    pub fn first_token(&self) -> u64 {
        self.header.map_or(0, |header| header.first_token() as u64)
    }

    /// Its length in bytes, with any software header. That of a pipe or of a compressed file is not known.
    pub fn byte_len(&self) -> Option<u64> {
        match &self.data {
            Data::Stored(span) => Some(span.len()),
            #[cfg(feature = "containers")]
            Data::Compressed { len, .. } => Some(*len),
            #[cfg(feature = "containers")]
            Data::Packed { .. } => None,
            Data::Piped(_) => None,
        }
    }

    /// Reads the bare tokens from their start. There is no buffer in between, so read in large pieces.
    ///
    /// # Errors
    ///
    /// A stream that comes through a pipe can be read only once.
    pub fn reader(&self) -> io::Result<Reader> {
        self.data.reader(self.first_token()).map(Reader)
    }

    /// The same stream, but one that can be read more than once. A pipe is copied, to a temporary file if it is large.
    ///
    /// # Errors
    ///
    /// The pipe has been read already, or the copy failed.
    #[cfg(feature = "containers")]
    pub fn rereadable(self) -> io::Result<Self> {
        match self.data {
            Data::Piped(_) => Ok(Self { data: Data::Stored(self.data.to_span()?), ..self }),
            _ => Ok(self),
        }
    }
}

impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        self.index.map_or(Ok(()), |index| write!(f, "#{index}"))
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Stream");
        fields.field("path", &self.path).field("index", &self.index);
        fields.field("arch", &self.arch).field("engine", &self.engine).finish_non_exhaustive()
    }
}

/// Where a stream's bytes are, software header included.
pub(super) enum Data {
    Stored(Span),
    /// Zstandard frames, which claim to hold `len` bytes.
    #[cfg(feature = "containers")]
    Compressed {
        frames: Span,
        len: u64,
    },
    /// A file that is compressed as a whole.
    #[cfg(feature = "containers")]
    Packed {
        file: Span,
        packing: crate::bytes::Packing,
    },
    /// The bytes already taken from a pipe and the pipe itself, until a reader takes both.
    Piped(Mutex<Option<(Vec<u8>, Input)>>),
}

impl Data {
    pub(super) fn piped(head: Vec<u8>, rest: Input) -> Self {
        Self::Piped(Mutex::new(Some((head, rest))))
    }

    #[cfg(feature = "containers")]
    pub(super) fn of_chunk(stored: Span, decompressed_len: Option<u64>) -> Self {
        match decompressed_len {
            Some(len) => Self::Compressed { frames: stored, len },
            None => Self::Stored(stored),
        }
    }

    /// The bytes in a form that can be read at any offset, which takes a copy unless they are stored so.
    #[cfg(feature = "containers")]
    pub(super) fn to_span(&self) -> io::Result<Span> {
        match self {
            Self::Stored(span) => Ok(span.clone()),
            _ => Span::copy_of(self.reader(0)?),
        }
    }

    /// What these bytes are instead of a stream, if that can be told.
    pub(super) fn explain(&self) -> Option<ErrorKind> {
        format::explain(Reader(self.reader(0).ok()?)).ok()?
    }

    /// Reads from byte `skip` on, which lies within the stream's head.
    pub(super) fn reader(&self, skip: u64) -> io::Result<Input> {
        match self {
            Self::Stored(span) => Ok(Box::new(span.after(skip).reader())),
            #[cfg(feature = "containers")]
            Self::Compressed { frames, len } => skipping(Box::new(crate::bytes::Decompressor::new(frames, *len)), skip),
            #[cfg(feature = "containers")]
            Self::Packed { file, packing } => skipping(packing.reader(Box::new(file.reader())), skip),
            Self::Piped(pipe) => {
                let taken = pipe.lock().unwrap_or_else(PoisonError::into_inner).take();
                let (head, rest) = taken.ok_or_else(|| io::Error::other("a pipe can be read only once"))?;
                let mut head = Cursor::new(head);
                head.set_position(skip);
                Ok(Box::new(head.chain(rest)))
            }
        }
    }
}

fn skipping(mut input: Input, count: u64) -> io::Result<Input> {
    io::copy(&mut input.by_ref().take(count), &mut io::sink())?;
    Ok(input)
}

/// The bare tokens of a [`Stream`]. Its errors give the offset and the cause, but not the stream's name.
pub struct Reader(Input);

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result,
            }
        }
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}

/// Names one capture: streams that were recorded together, one per shader engine, have equal runs.
///
/// It prints as a pattern of file names, such as `out/382_26423_shader_engine_*_1.att`, or as a container and a part of
/// it. Names that users chose can hide several captures under one run; an engine that comes twice gives them away.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Run {
    pub(super) label: OsString,
    pub(super) container: Option<Arc<Path>>,
}

impl Run {
    /// The run that the file at `path` belongs to, if it holds a bare stream. Only its name is looked at.
    pub(crate) fn of_file(path: &Path) -> Self {
        FileName::parse(path).run
    }

    /// Whether its streams are files of their own, and not parts of a container.
    pub(crate) fn is_of_files(&self) -> bool {
        self.container.is_none()
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.label.display().fmt(f)
    }
}
