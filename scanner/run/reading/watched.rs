//! Watches a stream's bytes on their way to the decoder, for what no token shows.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use super::Progress;
use super::outcome::Fault;
use crate::analysis::Health;
use crate::decode::read_some;
use crate::token::{Arch, Header};

/// The hardware writes lines of this many bytes, so a trace's tokens are a whole number of them.
const LINE: usize = 32;
/// Real traces have no more than 64 zero bytes in a row before their end.
const SHORTEST_BLANK: u64 = 256;

/// A reader that never fails: at an error it ends, and keeps the error.
pub(super) struct Watched<'a> {
    /// `None` once it has ended.
    tokens: Option<Box<dyn Read + Send + 'a>>,
    header: Option<u64>,
    pub(super) first_token: u64,
    pub(super) progress: Option<Progress>,
    pub(super) stops_at_second_trace: bool,
    opening: Vec<u8>,
    /// The offset of the next whole line, and the bytes of it that have come.
    line_start: u64,
    unfinished_line: Vec<u8>,
    /// Where the lines of zeros that lead up to `line_start` begin.
    zeros_from: Option<u64>,
    pub(super) error: Option<io::Error>,
    /// The first long stretch of zeros that has tokens after it.
    pub(super) blank: Option<Range<u64>>,
    /// Where the stream's header comes again.
    pub(super) second_trace: Option<u64>,
}

impl<'a> Watched<'a> {
    pub(super) fn new(tokens: Box<dyn Read + Send + 'a>, header: Option<Header>) -> Self {
        let first_token = header.map_or(0, |header| header.first_token() as u64);
        Self {
            tokens: Some(tokens),
            header: header.map(|header| header.raw()),
            first_token,
            progress: None,
            stops_at_second_trace: true,
            opening: Vec::new(),
            line_start: first_token,
            unfinished_line: Vec::new(),
            zeros_from: None,
            error: None,
            blank: None,
            second_trace: None,
        }
    }

    pub(super) fn fail(&mut self, error: io::Error) {
        self.tokens = None;
        self.error = Some(error);
    }

    pub(super) fn check_opening(&self, arch: Arch, health: &mut Health) {
        health.check_opening(arch, &self.opening, self.first_token);
    }

    /// Reads once. An error of the progress report counts as the file's.
    fn fill(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tokens) = &mut self.tokens else { return Ok(0) };
        let len = read_some(tokens, buffer)?.len();
        self.progress.as_ref().map_or(Ok(()), |progress| progress(len as u64))?;
        Ok(len)
    }

    /// Looks at the next bytes, and returns how many of them belong to the stream.
    fn watch(&mut self, bytes: &[u8]) -> usize {
        let start = self.line_start + self.unfinished_line.len() as u64;
        let mut rest = bytes;
        if !self.unfinished_line.is_empty() {
            let ending;
            (ending, rest) = bytes.split_at(bytes.len().min(LINE - self.unfinished_line.len()));
            self.unfinished_line.extend_from_slice(ending);
            if let Ok(line) = <[u8; LINE]>::try_from(self.unfinished_line.as_slice()) {
                self.unfinished_line.clear();
                self.watch_lines(&[line]);
            }
        }
        let (lines, beginning) = rest.as_chunks::<LINE>();
        self.watch_lines(lines);
        self.unfinished_line.extend_from_slice(beginning);

        let mut len = bytes.len();
        if let Some(byte) = self.second_trace.filter(|_| self.stops_at_second_trace) {
            let message = format!("{}, and is not read; split the file there", Fault::SecondTrace { byte });
            self.fail(io::Error::new(ErrorKind::InvalidData, message));
            self.blank = self.blank.take().filter(|blank| blank.end < byte);
            len = byte.saturating_sub(start) as usize;
        }
        self.opening.extend_from_slice(&bytes[..len.min(Health::OPENING_BYTES - self.opening.len())]);
        len
    }

    fn watch_lines(&mut self, mut lines: &[[u8; LINE]]) {
        let header = self.header.unwrap_or(0) as u32;
        while !lines.is_empty() {
            // Nearly every line is passed over on its first four bytes.
            let is_ordinary = |line: &&[u8; LINE]| ![0, header].contains(&(word(line, 0) as u32));
            let ordinary = if self.zeros_from.is_some() { 0 } else { lines.iter().take_while(is_ordinary).count() };
            self.line_start += (LINE * ordinary) as u64;
            let Some((line, later)) = lines[ordinary..].split_first() else { return };
            self.examine(line);
            self.line_start += LINE as u64;
            lines = later;
        }
    }

    fn examine(&mut self, line: &[u8; LINE]) {
        if *line == [0; LINE] {
            self.zeros_from.get_or_insert(self.line_start);
            return;
        }
        let zeros = self.zeros_from.take().map(|start| start..self.line_start);
        let is_header = self.header.is_some_and(|header| resembles(word(line, 0), header)) && word(line, 1) != 0;
        if is_header && self.line_start > 0 {
            self.second_trace.get_or_insert(self.line_start);
        } else if self.blank.is_none() {
            self.blank = zeros.filter(|zeros| zeros.end - zeros.start >= SHORTEST_BLANK);
        }
    }
}

/// Whether `word` is `header`, give or take a setting or two in its upper half, which can differ among engines.
fn resembles(word: u64, header: u64) -> bool {
    // A made-up trace's header has hardly a bit set, and long time deltas come within two bits of it by chance.
    let is_distinctive = header.count_ones() > 4;
    word == header || (is_distinctive && word as u32 == header as u32 && (word ^ header).count_ones() <= 2)
}

#[inline]
fn word(line: &[u8; LINE], index: usize) -> u64 {
    u64::from_le_bytes(line.as_chunks().0[index])
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.fill(buffer).unwrap_or_else(|error| {
            self.fail(error);
            0
        });
        Ok(if len == 0 { 0 } else { self.watch(&buffer[..len]) })
    }
}

#[cfg(test)]
mod tests {
    use super::resembles;

    #[test]
    fn only_a_distinctive_header_may_differ_in_a_setting() {
        assert!(resembles(0x1_6890_0191, 0x6890_0191));
        assert!(resembles(0x211, 0x211));
        assert!(!resembles(0x1040_0000_0000_0211, 0x211));
    }
}
