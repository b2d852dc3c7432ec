//! Keeps any number of decompressed pieces, in little memory and with one open file.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::{Source, Span};

/// Pieces stay in memory until they add up to this.
const IN_MEMORY: u64 = 16 << 20;

#[derive(Default)]
pub(crate) struct Spool {
    in_memory: u64,
    file: Option<Arc<Source>>,
}

impl Spool {
    /// Keeps the next `len` bytes of `input`.
    pub(crate) fn keep(&mut self, input: impl Read, len: u64) -> io::Result<Span> {
        let mut input = input.take(len);
        let kept = if len <= IN_MEMORY - self.in_memory {
            self.in_memory += len;
            Span::copy_of(input)?
        } else {
            let source = match &self.file {
                Some(source) => source,
                None => self.file.insert(Arc::new(Source::File(tempfile::tempfile()?))),
            };
            let Source::File(file) = &**source else { unreachable!("it was made just so") };
            let mut file = file;
            let start = file.seek(SeekFrom::End(0))?;
            Span::within(source.clone(), start, io::copy(&mut input, &mut file)?)
        };
        if kept.len() < len {
            return Err(io::Error::other(format!("it holds {} bytes, not the stated {len}", kept.len())));
        }
        Ok(kept)
    }
}
