//! Takes apart the captures that tinygrad joins into one `.rgp` stream.
//!
//! They cannot be read as one: a capture's cut-off last token would swallow the next one's header.

use std::io::{self, Read};

use crate::bytes::{Span, SpanReader};

/// A hardware buffer is a multiple of this many bytes.
const LINE: usize = 32;
const WINDOW: u64 = 64 << 10;

/// The parts of a span, each starting with the same header as the first.
pub(super) struct Parts {
    whole: Span,
    header: Vec<u8>,
    /// Where the next part starts.
    start: u64,
    reader: SpanReader,
    window: Vec<u8>,
    window_start: u64,
}

impl Parts {
    pub(super) fn new(whole: &Span, header: Vec<u8>) -> Self {
        Self { whole: whole.clone(), header, start: 0, reader: whole.reader(), window: Vec::new(), window_start: 0 }
    }

    fn find_end(&mut self) -> io::Result<u64> {
        loop {
            let skipped = (self.start + LINE as u64).saturating_sub(self.window_start) as usize;
            let mut lines = self.window.get(skipped..).unwrap_or_default().chunks(LINE);
            if let Some(line) = lines.position(|line| line.starts_with(&self.header)) {
                return Ok(self.window_start + (skipped + line * LINE) as u64);
            }
            self.window_start += self.window.len() as u64;
            self.window.resize(WINDOW.min(self.whole.len() - self.window_start) as usize, 0);
            if self.window.is_empty() {
                return Ok(self.whole.len());
            }
            self.reader.read_exact(&mut self.window)?;
        }
    }
}

impl Iterator for Parts {
    type Item = io::Result<Span>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.start;
        if start == self.whole.len() {
            return None;
        }
        let end = self.find_end();
        self.start = *end.as_ref().unwrap_or(&self.whole.len());
        end.map(|end| self.whole.part(start, end - start)).transpose()
    }
}
