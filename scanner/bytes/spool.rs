//! Keeps any number of decompressed pieces, in little memory and with one open file.

use std::io::{self, Read, Write};
use std::sync::Arc;

use super::span::write_file_at;
use super::{Source, Span};

/// Pieces stay in memory until they add up to this.
const IN_MEMORY: u64 = 16 << 20;

#[derive(Debug, Default)]
pub(crate) struct Spool {
    in_memory: u64,
    overflow: Option<Overflow>,
}

/// A temporary file, whose earlier pieces other threads may read while it grows.
#[derive(Debug)]
struct Overflow {
    source: Arc<Source>,
    len: u64,
}

impl Spool {
    /// Keeps the next `len` bytes of `input`.
    pub(crate) fn keep(&mut self, input: impl Read, len: u64) -> io::Result<Span> {
        let mut input = input.take(len);
        let kept = if len <= IN_MEMORY - self.in_memory {
            self.in_memory += len;
            Span::copy_of(input)?
        } else {
            let overflow = match &mut self.overflow {
                Some(overflow) => overflow,
                none => none.insert(Overflow { source: Arc::new(Source::File(tempfile::tempfile()?)), len: 0 }),
            };
            let start = overflow.len;
            let copied = io::copy(&mut input, overflow)?;
            Span::within(overflow.source.clone(), start, copied)
        };
        if kept.len() < len {
            return Err(io::Error::other(format!("it holds {} bytes, not the stated {len}", kept.len())));
        }
        Ok(kept)
    }
}

impl Write for Overflow {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Source::File(file) = &*self.source else { unreachable!("the overflow is always a file") };
        let written = write_file_at(file, bytes, self.len)?;
        self.len += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_past_the_room_in_memory_share_one_file() -> io::Result<()> {
        let mut spool = Spool::default();
        let len = IN_MEMORY / 2 + 1;
        let pieces = [1, 2, 3].map(|fill| spool.keep(io::repeat(fill), len).unwrap());
        assert_eq!(spool.in_memory, len);
        assert_eq!(pieces.each_ref().map(Span::start), [0, 0, len]);
        for (fill, piece) in (1..).zip(pieces) {
            assert_eq!(piece.padded(len - 1)?, [fill, 0]);
        }
        Ok(())
    }
}
