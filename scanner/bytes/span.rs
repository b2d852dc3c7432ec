//! Ranges of a file, which any number of threads can read at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

/// Bytes that can be read at any offset. A file is never mapped, because it may shrink.
#[derive(Debug)]
pub(crate) enum Source {
    File(File),
    Memory(Vec<u8>),
}

impl Source {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match self {
            Self::Memory(bytes) => (&bytes[offset as usize..]).read(buffer),
            Self::File(file) => read_file_at(file, buffer, offset),
        }
    }
}

#[cfg(unix)]
fn read_file_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, buffer, offset)
}

#[cfg(unix)]
pub(super) fn write_file_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::write_at(file, bytes, offset)
}

/// Held from a seek until its read or write, since all threads share a file's position.
#[cfg(not(unix))]
static CURSOR: std::sync::Mutex<()> = std::sync::Mutex::new(());

#[cfg(not(unix))]
fn read_file_at(mut file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    let _held = CURSOR.lock();
    file.seek(SeekFrom::Start(offset))?;
    file.read(buffer)
}

#[cfg(not(unix))]
pub(super) fn write_file_at(mut file: &File, bytes: &[u8], offset: u64) -> io::Result<usize> {
    let _held = CURSOR.lock();
    file.seek(SeekFrom::Start(offset))?;
    io::Write::write(&mut file, bytes)
}

/// A range of a source that was there when the source was opened.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    source: Arc<Source>,
    start: u64,
    len: u64,
}

impl Span {
    pub(crate) fn new(source: Source, len: u64) -> Self {
        Self::within(Arc::new(source), 0, len)
    }

    pub(super) fn within(source: Arc<Source>, start: u64, len: u64) -> Self {
        Self { source, start, len }
    }

    /// All of a regular file. Anything else is refused, since opening a named pipe would wait for a writer.
    pub(crate) fn of_file(path: &std::path::Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("this is not a regular file"));
        }
        Ok(Self::new(Source::File(File::open(path)?), metadata.len()))
    }

    /// Keeps all of `input`: in memory, or in a nameless temporary file if it is large.
    #[cfg(feature = "containers")]
    pub(crate) fn copy_of(mut input: impl Read) -> io::Result<Self> {
        const IN_MEMORY: u64 = 16 << 20;
        let mut bytes = Vec::new();
        let len = input.by_ref().take(IN_MEMORY).read_to_end(&mut bytes)? as u64;
        if len < IN_MEMORY {
            return Ok(Self::new(Source::Memory(bytes), len));
        }
        let copied = tempfile::tempfile().and_then(|mut file| {
            let len = io::copy(&mut bytes.chain(input), &mut file)?;
            Ok(Self::new(Source::File(file), len))
        });
        copied.map_err(|error| io::Error::new(error.kind(), format!("cannot copy it to a temporary file: {error}")))
    }

    /// Where it starts in the file.
    pub(crate) fn start(&self) -> u64 {
        self.start
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// The `len` bytes at `offset`, if all of them lie inside.
    pub(crate) fn part(&self, offset: u64, len: u64) -> Option<Self> {
        (offset.checked_add(len)? <= self.len).then(|| Self { start: self.start + offset, len, ..self.clone() })
    }

    /// What is left after the first `count` bytes, which may be nothing.
    pub(crate) fn after(&self, count: u64) -> Self {
        let count = count.min(self.len);
        Self { start: self.start + count, len: self.len - count, ..self.clone() }
    }

    /// The first `count` bytes, or all if there are fewer.
    pub(crate) fn first(&self, count: u64) -> Self {
        Self { len: count.min(self.len), ..self.clone() }
    }

    /// All of it. The caller has held its length to a limit.
    pub(crate) fn to_vec(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.len as usize];
        self.reader().read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// The `N` bytes at `offset`, with zeros in place of any past the end.
    pub(crate) fn padded<const N: usize>(&self, offset: u64) -> io::Result<[u8; N]> {
        let rest = self.after(offset);
        let mut bytes = [0; N];
        rest.reader().read_exact(&mut bytes[..rest.len.min(N as u64) as usize])?;
        Ok(bytes)
    }

    pub(crate) fn reader(&self) -> SpanReader {
        SpanReader { span: self.clone(), position: 0 }
    }
}

/// A position in a span.
pub(crate) struct SpanReader {
    span: Span,
    position: u64,
}

impl Read for SpanReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.span.len.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let offset = self.span.start + self.position;
        let got = self.span.source.read_at(&mut buffer[..wanted], offset)?;
        if got == 0 {
            return Err(io::Error::other(format!("the file shrank while it was being read: byte {offset} is gone")));
        }
        self.position += got as u64;
        Ok(got)
    }
}

impl Seek for SpanReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.span.len.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
