//! One reading of a stream: its waves, dispatches and events in stream order, whatever the sizes of the batches.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::io::{self, Read};
use std::sync::OnceLock;

use super::kernels::KernelId;
use crate::analysis::{Dispatch, Dispatches, Event, Events, Health, RealTime, Wave, WaveChange, WaveTracker};
use crate::container::{Reader, Stream};
use crate::decode::Decoder;
use crate::kernel::Kernel;
use crate::tables::Pipe;
use crate::token::Token;

/// Times are cycles, and never fall from one step to the next, even where a damaged stream's clock does.
pub(super) enum Step<'a> {
    /// A batch, before the steps that come of it.
    Tokens(&'a [Token]),
    Started(Stay),
    /// A wave with no end leaves when its slot is taken, or else at the stream's last token.
    Ended(Stay),
    /// A dispatch whose last wave has ended, and that can get no more.
    Finished(&'a Launch),
    Event(&'a Event, u64),
}

#[derive(Clone, Copy)]
pub(super) struct Stay {
    pub(super) wave: Wave,
    pub(super) kernel: KernelId,
    pub(super) time: u64,
}

/// A dispatch, from its trigger to the end of its last wave.
pub(super) struct Launch {
    pub(super) dispatch: Dispatch,
    pub(super) kernel: KernelId,
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) waves: u64,
    /// Its running waves, plus 1 while it is the latest on its pipe.
    holds: u64,
}

pub(super) struct Trace {
    pub(super) stream: Stream,
    kernel: Kernel,
    last_time: OnceLock<u64>,
}

impl Trace {
    pub(super) fn new(stream: Stream, kernel: Kernel) -> Self {
        Self { stream, kernel, last_time: OnceLock::new() }
    }

    pub(super) fn walk(
        &self,
        mut kernel_of: impl FnMut(&Dispatch) -> KernelId + Send,
        visit: impl FnMut(Step) -> io::Result<()> + Send,
    ) -> io::Result<()> {
        let arch = self.stream.arch();
        let mut dispatches = self.stream.header().into_iter().fold(Dispatches::new(arch), Dispatches::with_header);
        let (mut events, mut waves) = (Events::new(arch), WaveTracker::new(arch));
        let (mut triggered, mut happened, mut changes) = (Vec::new(), Vec::new(), Vec::new());
        let mut walker = Walker { visit, now: 0, open: BTreeMap::new(), latest: HashMap::new() };

        let kinds = Dispatches::kinds(arch).chain(Events::kinds(arch)).chain(WaveTracker::kinds(arch));
        let kinds = kinds.chain(RealTime::kinds(arch)).chain(Health::kinds(arch));
        self.decoder().only(kinds).read(self.reader()?, |mut tokens| {
            (walker.visit)(Step::Tokens(tokens))?;
            dispatches.push(tokens, &mut triggered);
            events.push(tokens, &mut happened);
            let (mut triggered, mut happened) = (triggered.drain(..).peekable(), happened.drain(..).peekable());
            while !tokens.is_empty() {
                let offsets = [triggered.peek().map(Dispatch::bit_offset), happened.peek().map(Event::bit_offset)];
                let until = offsets.into_iter().flatten().min().unwrap_or(u64::MAX);
                let (before, rest) = tokens.split_at(tokens.partition_point(|token| token.bit_offset() <= until));
                waves.push(before, |change| changes.push(change));
                walker.changes(&mut changes)?;
                while let Some(dispatch) = triggered.next_if(|dispatch| dispatch.bit_offset() == until) {
                    walker.trigger(dispatch, kernel_of(&dispatch))?;
                }
                while let Some(event) = happened.next_if(|event| event.bit_offset() == until) {
                    let time = walker.advance(event.time());
                    (walker.visit)(Step::Event(&event, time))?;
                }
                tokens = rest;
            }
            io::Result::Ok(())
        })?;

        waves.finish(|change| changes.push(change));
        if !changes.is_empty() {
            walker.advance(Some(self.last_time()?));
        }
        walker.changes(&mut changes)?;
        walker.open.values().try_for_each(|launch| (walker.visit)(Step::Finished(launch)))
    }

    fn decoder(&self) -> Decoder {
        Decoder::with_kernel(self.stream.arch(), self.kernel).starting_at(self.stream.first_token())
    }

    /// Its errors name the stream, so that they can be told from those of the output.
    pub(super) fn reader(&self) -> io::Result<impl Read + Send> {
        struct Named<'a>(&'a Stream, Reader);
        impl Read for Named<'_> {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                self.1.read(buffer).map_err(|error| named(self.0, error))
            }
        }
        Ok(Named(&self.stream, self.stream.reader().map_err(|error| named(&self.stream, error))?))
    }

    /// A buffer that fills up may end in a long run of instructions, which the walk does not decode.
    fn last_time(&self) -> io::Result<u64> {
        if let Some(&known) = self.last_time.get() {
            return Ok(known);
        }
        let mut time = 0;
        self.decoder().read(self.reader()?, |tokens| {
            time = tokens.last().map_or(time, Token::time);
            io::Result::Ok(())
        })?;
        Ok(*self.last_time.get_or_init(|| time))
    }
}

pub(super) fn named(stream: impl Display, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{stream}: {error}"))
}

struct Walker<V> {
    visit: V,
    now: u64,
    /// By index. There is at most one for each pipe and each running wave.
    open: BTreeMap<u64, Launch>,
    latest: HashMap<Pipe, u64>,
}

impl<V: FnMut(Step) -> io::Result<()>> Walker<V> {
    fn advance(&mut self, time: Option<u64>) -> u64 {
        self.now = self.now.max(time.unwrap_or(0));
        self.now
    }

    fn trigger(&mut self, dispatch: Dispatch, kernel: KernelId) -> io::Result<()> {
        let start = self.advance(dispatch.time());
        self.open.insert(dispatch.index(), Launch { dispatch, kernel, start, end: start, waves: 0, holds: 1 });
        let previous = self.latest.insert(dispatch.pipe(), dispatch.index());
        previous.map_or(Ok(()), |index| self.release(index))
    }

    fn changes(&mut self, changes: &mut Vec<WaveChange>) -> io::Result<()> {
        let mut changes = changes.drain(..).peekable();
        while let Some(change) = changes.next() {
            match change {
                WaveChange::Started(wave) => self.start(wave)?,
                WaveChange::Ended(wave) => {
                    let successor = changes.peek().and_then(|next| match next {
                        WaveChange::Started(next) => next.start(),
                        WaveChange::Ended(_) => None,
                    });
                    self.end(wave, wave.end().or(successor))?;
                }
            }
        }
        Ok(())
    }

    fn start(&mut self, wave: Wave) -> io::Result<()> {
        let mut stay = Stay { wave, kernel: KernelId::UNKNOWN, time: self.advance(wave.start()) };
        if let Some(launch) = wave.dispatch().and_then(|index| self.open.get_mut(&index)) {
            (launch.waves, launch.holds, stay.kernel) = (launch.waves + 1, launch.holds + 1, launch.kernel);
        }
        (self.visit)(Step::Started(stay))
    }

    fn end(&mut self, wave: Wave, time: Option<u64>) -> io::Result<()> {
        let mut stay = Stay { wave, kernel: KernelId::UNKNOWN, time: self.advance(time) };
        if let Some(launch) = wave.dispatch().and_then(|index| self.open.get_mut(&index)) {
            (launch.end, stay.kernel) = (stay.time, launch.kernel);
        }
        (self.visit)(Step::Ended(stay))?;
        wave.dispatch().map_or(Ok(()), |index| self.release(index))
    }

    fn release(&mut self, index: u64) -> io::Result<()> {
        let Some(launch) = self.open.get_mut(&index) else { return Ok(()) };
        launch.holds -= 1;
        if launch.holds == 0 {
            (self.visit)(Step::Finished(launch))?;
            self.open.remove(&index);
        }
        Ok(())
    }
}
