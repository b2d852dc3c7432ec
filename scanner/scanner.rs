//! The scan: rare tokens only, with no clock.

use crate::framer::Framer;
use crate::layout::CAPTURE;
use crate::{Arch, Capture, End, Kernel};

/// Finds the tokens that a spec marks for capture: register writes, events and unknown tokens.
#[derive(Clone)]
pub struct Scanner {
    framer: Framer,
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
    pub fn with_kernel(arch: Arch, _kernel: Kernel) -> Self {
        Self { framer: Framer::new(arch, 0) }
    }

    /// Starts a stream whose first byte fed lies at `offset`, such as one after a software header.
    #[must_use]
    pub fn starting_at(self, offset: u64) -> Self {
        Self { framer: Framer::new(self.framer.arch, offset) }
    }

    /// Appends the captures that end in `chunk`. A stream may be split at any byte.
    pub fn feed(&mut self, chunk: &[u8], captures: &mut Vec<Capture>) {
        self.framer.feed(chunk, false, |found| keep(found, captures));
    }

    /// Ends the stream, and makes the scanner ready for another.
    pub fn finish(&mut self, captures: &mut Vec<Capture>) -> End {
        self.framer.finish(|found| keep(found, captures))
    }
}

fn keep(found: Capture, captures: &mut Vec<Capture>) {
    if found.arch().layout().info_of(found.key()) & CAPTURE != 0 {
        captures.push(found);
    }
}
