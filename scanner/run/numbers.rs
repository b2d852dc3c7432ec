//! Sorts streams into runs.

use std::collections::HashMap;

use crate::container::{Run, Stream};
use crate::token::Arch;

/// Sorts streams into captures, in which each shader engine has at most one.
#[derive(Clone, Debug, Default)]
pub struct CaptureNumbers {
    runs: HashMap<(Run, Arch), Repeats>,
    count: usize,
}

/// The captures that share a run: an engine's nth stream belongs to the nth.
#[derive(Clone, Debug, Default)]
struct Repeats {
    captures: Vec<usize>,
    streams_of_engine: HashMap<Option<u32>, usize>,
}

impl CaptureNumbers {
    /// The number of `stream`'s capture. They count from 0 in the order in which they first appear.
    pub fn assign(&mut self, stream: &Stream) -> usize {
        self.next_of(stream.run(), stream.arch(), stream.engine())
    }

    pub(super) fn next_of(&mut self, run: &Run, arch: Arch, engine: Option<u32>) -> usize {
        let repeats = self.runs.entry((run.clone(), arch)).or_default();
        let earlier = repeats.streams_of_engine.entry(engine).or_default();
        if *earlier == repeats.captures.len() {
            repeats.captures.push(self.count);
            self.count += 1;
        }
        *earlier += 1;
        repeats.captures[*earlier - 1]
    }
}
