//! Reads files that are compressed as a whole.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

use super::{Decompressor, Input, Packing, Span};

/// [`most_unpacked`], in words.
pub(crate) const UNPACKED_LIMIT: &str = "1 GiB plus 64 times the file's size";

/// The most bytes that a file may stand for, through compression or shared data.
pub(crate) fn most_unpacked(file_len: u64) -> u64 {
    file_len.saturating_mul(64).saturating_add(1 << 30)
}

impl Packing {
    pub(crate) fn reader(self, packed: Input) -> Input {
        match self {
            Self::Gzip => Box::new(Gzip(MultiGzDecoder::new(packed))),
            #[cfg(feature = "disasm")]
            Self::Zlib => Box::new(flate2::read::ZlibDecoder::new(packed)),
            Self::Zstd => Box::new(Decompressor::of_file(packed)),
        }
    }
}

/// Says in its errors that they are gzip's.
struct Gzip(MultiGzDecoder<Input>);

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::Interrupted => error,
            io::ErrorKind::UnexpectedEof => io::Error::new(io::ErrorKind::InvalidData, "the gzip data is cut off"),
            kind => io::Error::new(kind, format!("the gzip data cannot be read: {error}")),
        })
    }
}

impl Span {
    /// Keeps what `unpacked` gives of a file of `file_len` bytes, up to its first error or the limit, and tells of either.
    pub(crate) fn salvage(unpacked: impl Read, file_len: u64) -> io::Result<(Self, Option<io::Error>)> {
        let limit = most_unpacked(file_len);
        let mut reader = UntilError { input: unpacked.take(limit + 1), error: None };
        let copy = Self::copy_of(&mut reader)?;
        if copy.len() > limit {
            reader.error = Some(io::Error::other(format!("decompressed, it is over the limit of {UNPACKED_LIMIT}")));
        }
        Ok((copy, reader.error))
    }

    /// The first `len` bytes of a file's contents.
    pub(crate) fn unpacked_start(self, len: u64) -> io::Result<Self> {
        let Some(packing) = Packing::of(&self.padded::<4>(0)?) else { return Ok(self.first(len)) };
        Self::copy_of(packing.reader(Box::new(self.reader())).take(len))
    }

    /// A file's contents: the file itself, or a decompressed copy.
    pub(crate) fn unpacked(self) -> io::Result<Self> {
        let Some(packing) = Packing::of(&self.padded::<4>(0)?) else { return Ok(self) };
        let (copy, error) = Self::salvage(packing.reader(Box::new(self.reader())), self.len())?;
        error.map_or(Ok(copy), Err)
    }
}

/// Ends where its input fails.
struct UntilError<R> {
    input: R,
    error: Option<io::Error>,
}

impl<R: Read> Read for UntilError<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.error.is_some() {
            return Ok(0);
        }
        match self.input.read(buffer) {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => {
                self.error = Some(error);
                Ok(0)
            }
            result => result,
        }
    }
}
