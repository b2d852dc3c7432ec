//! Sorts what was read from streams into runs.

use super::CaptureNumbers;
use crate::container::{Run, Stream};
use crate::token::{Arch, Chip};

/// What was read from the streams of one run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunResults<T> {
    /// Which run it is.
    pub run: Run,
    /// The generation that it was read as.
    pub arch: Arch,
    /// The chip, if it is known.
    pub chip: Option<Chip>,
    /// Its shader engines, in order. There is at least one.
    pub engines: Vec<EngineResult<T>>,
    /// The engines whose streams could not even be opened.
    pub unread: Vec<Option<u32>>,
}

#[cfg(feature = "disasm")]
impl<T> RunResults<T> {
    /// The same run, with each engine's result turned into another.
    pub(crate) fn map<U>(self, mut turn: impl FnMut(T) -> U) -> RunResults<U> {
        let Self { run, arch, chip, engines, unread } = self;
        let turn = |EngineResult { stream, number, result }| EngineResult { stream, number, result: turn(result) };
        RunResults { run, arch, chip, engines: engines.into_iter().map(turn).collect(), unread }
    }
}

/// What was read from one stream.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EngineResult<T> {
    /// The stream's name.
    pub stream: String,
    /// Its shader engine, if that is known.
    pub number: Option<u32>,
    /// What was made of it.
    pub result: T,
}

/// What is kept of a stream once its file is closed.
pub(crate) struct Source {
    name: String,
    run: Run,
    arch: Arch,
    chip: Option<Chip>,
    engine: Option<u32>,
}

impl Source {
    pub(crate) fn of(stream: &Stream) -> Self {
        let name = stream.to_string();
        Self { name, run: stream.run().clone(), arch: stream.arch(), chip: stream.chip(), engine: stream.engine() }
    }
}

/// Results, by run.
pub(crate) struct Gathered<T> {
    numbers: CaptureNumbers,
    pub(crate) runs: Vec<RunResults<T>>,
}

impl<T> Default for Gathered<T> {
    fn default() -> Self {
        Self { numbers: CaptureNumbers::default(), runs: Vec::new() }
    }
}

impl<T> Gathered<T> {
    pub(crate) fn add(&mut self, source: Source, result: T) {
        let Source { name, run, arch, chip, engine } = source;
        let number = self.numbers.next_of(&run, arch, engine);
        if number == self.runs.len() {
            self.runs.push(RunResults { run, arch, chip, engines: Vec::new(), unread: Vec::new() });
        }
        let engines = &mut self.runs[number].engines;
        let position = engines.partition_point(|earlier| earlier.number <= engine);
        engines.insert(position, EngineResult { stream: name, number: engine, result });
    }

    /// The runs, in the order of their first streams. Each may lack the `unread` engines.
    pub(crate) fn finish(self, mut unread: Vec<Option<u32>>) -> impl ExactSizeIterator<Item = RunResults<T>> {
        unread.sort_unstable();
        unread.dedup();
        self.runs.into_iter().map(move |run| RunResults { unread: unread.clone(), ..run })
    }
}
