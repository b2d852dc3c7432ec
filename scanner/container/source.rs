//! Ranges of a file, which any number of threads can read at once.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;

/// Bytes that can be read at any offset. A file is never mapped, because it may shrink.
#[derive(Debug)]
pub(super) enum Source {
    File(File),
}

impl Source {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match self {
            #[cfg(unix)]
            Self::File(file) => std::os::unix::fs::FileExt::read_at(file, buffer, offset),
            #[cfg(not(unix))]
            Self::File(file) => {
                static CURSOR: std::sync::Mutex<()> = std::sync::Mutex::new(());
                let (_held, mut file) = (CURSOR.lock(), file);
                io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
                file.read(buffer)
            }
        }
    }
}

/// A range of a source that was there when the source was opened. Reading it moves its start.
#[derive(Clone, Debug)]
pub(super) struct Span {
    source: Arc<Source>,
    start: u64,
    end: u64,
}

impl Span {
    pub(super) fn new(source: Source, len: u64) -> Self {
        Self { source: Arc::new(source), start: 0, end: len }
    }

    pub(super) fn len(&self) -> u64 {
        self.end - self.start
    }

    /// What is left after the first `count` bytes.
    pub(super) fn after(&self, count: u64) -> Self {
        Self { start: self.start + count.min(self.len()), ..self.clone() }
    }

    pub(super) fn reader(&self) -> Self {
        self.clone()
    }
}

impl Read for Span {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.len().min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let got = self.source.read_at(&mut buffer[..wanted], self.start)?;
        if got == 0 {
            let message = format!("at byte {}: the file shrank while it was being read", self.start);
            return Err(io::Error::other(message));
        }
        self.start += got as u64;
        Ok(got)
    }
}
