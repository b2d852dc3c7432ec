//! The scan: rare tokens only, with no clock.

use std::convert::identity;
use std::fmt;
use std::ops::ControlFlow::{self, Break, Continue};

use crate::decode::End;
use crate::decode::framer::Framer;
use crate::kernel::{Batch, Kernel};
use crate::token::{Arch, Capture};

/// Finds the tokens that a spec marks for capture: register writes, events and unknown tokens.
///
/// It takes bare tokens, so leave out a software header ([`Header::first_token`](crate::Header::first_token)). It
/// allocates nothing but its output.
///
/// ```
/// let mut scanner = sqtt::Scanner::new("gfx11".parse()?);
/// let mut captures = Vec::new();
/// scanner.feed(&[0x51, 0x26, 0x00, 0x09, 0x02, 0x00], &mut captures);
/// scanner.feed(&[0xC2, 0x00, 0x00, 0x02, 0x40], &mut captures);
/// assert_eq!(scanner.finish(&mut captures).cut_off(), None);
///
/// assert_eq!(captures[0].kind(), "REG");
/// assert_eq!((captures[0].bit_offset(), captures[0].raw()), (24, 0x4002_0000_C200_0209));
/// # Ok::<(), sqtt::UnknownArch>(())
/// ```
#[derive(Clone)]
pub struct Scanner {
    pub(crate) framer: Framer,
    wraps: bool,
}

/// What one call of [`Scanner::fill`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filled {
    /// The bytes taken from the input. Pass the rest again.
    pub consumed: usize,
    /// The captures written to the start of the slice.
    pub written: usize,
}

impl Scanner {
    /// A scanner on the best kernel for this CPU.
    pub fn new(arch: Arch) -> Self {
        Self::with_kernel(arch, Kernel::best())
    }

    /// A scanner on the given kernel.
    pub fn with_kernel(arch: Arch, kernel: Kernel) -> Self {
        let routines = arch.entry_points().for_kernel(kernel);
        Self { framer: Framer::new(arch, &routines.captures, 0), wraps: arch.layout().wraps() }
    }

    /// Starts a stream whose first byte fed lies at `offset`, such as one after a software header.
    ///
    /// # Panics
    ///
    /// If `offset` is 2<sup>54</sup> or more.
    #[must_use]
    pub fn starting_at(mut self, offset: u64) -> Self {
        self.framer.restart(offset);
        self
    }

    /// Appends the captures that end in `chunk`. A stream may be split at any byte.
    pub fn feed(&mut self, chunk: &[u8], captures: &mut Vec<Capture>) {
        self.framer.feed(chunk, &mut |batch| append(batch, self.wraps, captures));
    }

    /// Ends the stream, and makes the scanner ready for another.
    pub fn finish(&mut self, captures: &mut Vec<Capture>) -> End {
        self.framer.finish(&mut |batch| append(batch, self.wraps, captures))
    }

    /// As [`feed`](Self::feed), but into a slice. It stops when the slice is full, and goes on from there when given
    /// the bytes that it did not consume.
    ///
    /// ```
    /// # let stream = [0x09, 0x02, 0x00, 0xC2, 0x00, 0x00, 0x02, 0x40].repeat(100);
    /// let mut scanner = sqtt::Scanner::new("gfx11".parse()?);
    /// let mut captures = [sqtt::Capture::default(); 16];
    /// let mut rest = &stream[..];
    /// let mut count = 0;
    /// while !rest.is_empty() {
    ///     let filled = scanner.fill(rest, &mut captures);
    ///     count += captures[..filled.written].len();
    ///     rest = &rest[filled.consumed..];
    /// }
    /// let (last, _end) = scanner.finish_fill();
    /// assert_eq!(count + last.iter().len(), 100);
    /// # Ok::<(), sqtt::UnknownArch>(())
    /// ```
    pub fn fill(&mut self, chunk: &[u8], captures: &mut [Capture]) -> Filled {
        let mut consumed = 0;
        let mut written = 0;
        let mut reach = captures.len().saturating_mul(16).max(256);
        while consumed < chunk.len() && written < captures.len() {
            // What is framed past a full slice is framed again later, so reach further only as input proves sparse.
            let piece = &chunk[consumed..][..reach.min(chunk.len() - consumed)];
            reach = reach.saturating_mul(2);
            consumed += self.framer.feed(piece, &mut |batch| {
                let count = batch.len().min(captures.len() - written);
                batch.write_captures(self.wraps, &mut captures[written..], identity);
                written += count;
                if count < batch.len() { Break(count) } else { Continue(()) }
            });
        }
        Filled { consumed, written }
    }

    /// As [`finish`](Self::finish), without a vector. The end of a stream completes one capture at most.
    pub fn finish_fill(&mut self) -> (Option<Capture>, End) {
        let mut last = [None];
        let end = self.framer.finish(&mut |batch| {
            batch.write_captures(self.wraps, &mut last, Some);
            Continue(())
        });
        (last[0], end)
    }
}

fn append(batch: Batch, wraps: bool, captures: &mut Vec<Capture>) -> ControlFlow<usize> {
    batch.append_captures(wraps, captures);
    Continue(())
}

impl fmt::Debug for Scanner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scanner").field("arch", &self.framer.arch()).finish_non_exhaustive()
    }
}
