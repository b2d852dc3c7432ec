//! Activity: what one stream says happened, as steps in stream order.
//!
//! This is the one place that parses markers, counts dispatches and gives waves to them. Every list and report above it
//! consumes its steps.

mod launch;
mod skim;
mod slots;

use std::sync::Arc;

pub use launch::Launch;
use launch::Launches;
pub use skim::Skimmer;
use slots::{Resident, Slots};

use super::dispatch::markers::{Markers, Message};
use super::dispatch::{Loaded, Registers, RgpMarkers};
use super::event::{Event, EventKind, PipelineEvents};
use super::realtime::{Sample, Samples};
use super::wave::Wave;
use crate::tables::meaning::{Role, Signal};
use crate::tables::{Kind, Location, Pipe, ShaderStage};
use crate::token::{Arch, Chip, Fact, Header, Index, Position, Record};

/// One thing that happened.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Step<'a> {
    /// A kernel was dispatched. It has no waves yet.
    Dispatched(&'a Launch),
    /// A wave took its slot. It comes with its dispatch, if that is known.
    WaveStarted(Wave, Option<&'a Launch>),
    /// All that will be known of a wave is known. Every wave gives this once.
    ///
    /// One with no start was never `WaveStarted`. One with no end leaves when another wave takes its slot, or else at
    /// the stream's last token.
    WaveEnded(Wave, Option<&'a Launch>),
    /// A dispatch has no running wave, and can get no more: its pipe has a later one, or the stream has ended.
    DispatchDone(&'a Launch),
    /// A flush, a load, a loss or another event.
    Event(&'a Event),
    /// A reading of the real-time counter.
    ClockSample(Sample),
}

/// Turns the tokens of one stream into [`Step`]s. Its memory follows the waves that run at once.
///
/// Each step comes with a time in cycles, which never falls, even where a damaged stream's clock does.
/// [`Reading::steps`](crate::Reading::steps) sets one up for a stream, and runs it.
#[derive(Clone)]
pub struct Activity {
    index: &'static Index,
    now: u64,
    follows_waves: bool,
    markers: Markers,
    rgp_markers: RgpMarkers,
    /// Clones share it, since it can be large and seldom changes.
    loaded: Arc<Loaded>,
    registers: Registers,
    launches: Launches,
    slots: Slots,
    pipeline_events: PipelineEvents,
    samples: Samples,
}

impl Activity {
    /// The state at the start of a stream. The header and the chip give the units of registers and LDS.
    pub fn new(arch: Arch, header: Option<Header>, chip: Option<Chip>) -> Self {
        let index = arch.meaning();
        Self {
            index,
            now: 0,
            follows_waves: true,
            markers: Markers::default(),
            rgp_markers: RgpMarkers::default(),
            loaded: Arc::default(),
            registers: Registers::new(index, header, chip),
            launches: Launches::default(),
            slots: Slots::new(index),
            pipeline_events: PipelineEvents::default(),
            samples: Samples::default(),
        }
    }

    /// Reports a pipeline event at every stage at which it shows, and not only at the first.
    #[must_use]
    pub fn with_every_stage(mut self) -> Self {
        self.pipeline_events.at_every_stage = true;
        self
    }

    /// Passes over the starts and ends of waves, which are most of the work where dispatches are short.
    pub(crate) fn without_waves(self) -> Self {
        Self { follows_waves: false, ..self }
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        Self::kinds_needed(arch, true)
    }

    /// The same, for this very one.
    pub(crate) fn own_kinds(&self, arch: Arch) -> impl Iterator<Item = Kind> + use<> {
        Self::kinds_needed(arch, self.follows_waves)
    }

    fn kinds_needed(arch: Arch, follows_waves: bool) -> impl Iterator<Item = Kind> {
        Index::kinds(arch, move |role| match role {
            Role::WaveEnd { .. } => follows_waves,
            Role::ComputeWrite(_) | Role::RegisterWrite(_) | Role::Initiator { .. } | Role::Event { .. } => true,
            Role::WaveStart { .. } | Role::ShaderData { .. } | Role::RealTime { .. } => true,
            Role::Signal(signal) => EventKind::signalled(*signal).is_some(),
            _ => false,
        })
    }

    /// Takes in the stream's next records, and visits their steps.
    #[inline]
    pub fn push<R: Record>(&mut self, records: &[R], mut visit: impl FnMut(u64, Step)) {
        for record in self.index.sift(records) {
            self.take(record, &mut visit);
        }
    }

    /// Ends the stream, whose last token came at `last_time`. The running waves leave, oldest first, and then the
    /// dispatches are done.
    pub fn finish(&mut self, last_time: u64, mut visit: impl FnMut(u64, Step)) {
        for resident in self.slots.take_all() {
            self.advance(last_time);
            self.evict(resident, &mut visit);
        }
        for launch in self.launches.take_all() {
            visit(self.now, Step::DispatchDone(&launch));
        }
    }

    /// How many dispatches there have been.
    pub fn dispatches(&self) -> u64 {
        self.registers.triggers()
    }

    /// How many waves there have been, with or without a start.
    pub fn waves(&self) -> u64 {
        self.slots.waves
    }

    /// How many code objects were loaded past [the limit](crate::Dispatches::CODE_OBJECT_LIMIT).
    pub fn unfollowed_loads(&self) -> u64 {
        self.loaded.refused
    }

    /// The real-time counter's ticks per second, if a marker has given them.
    pub fn realtime_hz(&self) -> Option<u64> {
        self.markers.frequency()
    }

    pub(crate) fn samples(&self) -> &Samples {
        &self.samples
    }

    pub(crate) fn registers_mut(&mut self) -> &mut Registers {
        &mut self.registers
    }

    /// The id of the loaded code object that holds `address`, and the address's offset in it.
    pub fn locate(&self, address: u64) -> Option<(u64, u64)> {
        self.loaded.holding(address).map(|object| (object.id, address - object.address))
    }

    /// Facts that bring a new reader to this state of the markers and registers.
    pub(crate) fn restate(&self) -> Vec<Fact> {
        let words = self.markers.restate(&self.loaded.oldest_first());
        let markers = words.into_iter().map(|(pipe, word)| Fact::Marker { pipe, word });
        self.rgp_markers.restate().into_iter().chain(markers).chain(self.registers.restate()).collect()
    }

    /// As [`restate`](Self::restate), for a reader that will not see the latest trigger.
    pub(crate) fn restate_past_trigger(mut self) -> Vec<Fact> {
        self.rgp_markers.pass_trigger();
        self.restate()
    }

    /// Takes in one record.
    ///
    /// All that a wave's token leads to is inlined. Each `visit` then keeps only the arm of its own step, and a wave
    /// stays in registers instead of being stored in pieces and loaded whole, which stalls the CPU.
    #[inline(always)]
    pub(crate) fn take(&mut self, record: &impl Record, visit: &mut impl FnMut(u64, Step)) {
        let token = record.capture().unmasked();
        for role in self.index.roles(token as u64) {
            if let Some(fact) = Fact::of(token, role, self.index) {
                self.take_fact(fact, record, visit);
            }
        }
    }

    /// Takes in one of the facts that `record` states.
    #[inline(always)]
    pub(crate) fn take_fact(&mut self, fact: Fact, record: &impl Record, visit: &mut impl FnMut(u64, Step)) {
        let time = record.known_time().unwrap_or(0);
        match fact {
            Fact::Launch { .. } | Fact::Graphics { .. } | Fact::WaveEnd { .. } if !self.follows_waves => {}
            Fact::Launch { location, pipe } => self.start_wave(location, Some(pipe), None, time, visit),
            Fact::WaveEnd { location } => {
                self.advance(time);
                let resident = self.slots.vacate(location).unwrap_or_else(|| self.slots.unseen(location));
                self.end_wave(resident, Some(time), visit);
            }
            Fact::Setting { pipe, register, data } => self.registers.write(pipe, register, data),
            _ => self.take_rare(fact, Position::of(record), visit),
        }
    }

    #[inline(never)]
    fn take_rare(&mut self, fact: Fact, position: Position, visit: &mut impl FnMut(u64, Step)) {
        let time = position.time().unwrap_or(0);
        let event = match fact {
            Fact::Trigger { pipe, initiator } => return self.trigger(position, pipe, initiator, visit),
            Fact::Graphics { location, stage } => return self.start_wave(location, None, Some(stage), time, visit),
            Fact::RealTime { ticks, bits } => {
                let sample = self.samples.add(time, ticks, bits.into());
                return self.visit_sample(sample, visit);
            }
            Fact::SecondMarker { pipe, word } => {
                self.rgp_markers.read(pipe, word, true);
                let meaning = self.index.meaning;
                if meaning.clock_marker == meaning.second_marker() {
                    self.take_rare(Fact::ClockMarker { word }, position, visit);
                }
                return;
            }
            Fact::ClockMarker { word } => {
                let sample = self.samples.add_word(time, word);
                return self.visit_sample(sample, visit);
            }
            Fact::Marker { pipe, word } => self.marker(pipe, word).map(|kind| Event::new(position, kind).on(pipe)),
            Fact::Event { pipe, id, stage } => {
                let kind = self.pipeline_events.sight(self.index, pipe, id, stage);
                kind.map(|kind| Event::new(position, kind).on(pipe))
            }
            Fact::Switch { location, pipe, .. } => {
                // A wave that is saved or restored in its own slot is still the same wave.
                if self.follows_waves && !self.slots.is_taken(location) {
                    self.start_wave(location, None, None, time, visit);
                }
                Some(Event::new(position, EventKind::WaveSwitch).on(pipe).at(location))
            }
            Fact::ShaderData { location, data } => {
                Some(Event::new(position, EventKind::ShaderData { value: data }).at(location))
            }
            Fact::Signal(signal) => {
                if signal == Signal::Loss {
                    // The later stages of the events under way may be what was lost.
                    self.pipeline_events.forget();
                }
                EventKind::signalled(signal).map(|kind| Event::new(position, kind))
            }
            _ => None,
        };
        if let Some(event) = event {
            self.advance(time);
            visit(self.now, Step::Event(&event));
        }
    }

    #[inline]
    fn advance(&mut self, time: u64) {
        self.now = self.now.max(time);
    }

    fn visit_sample(&mut self, sample: Option<Sample>, visit: &mut impl FnMut(u64, Step)) {
        if let Some(sample) = sample {
            self.advance(sample.cycle());
            visit(self.now, Step::ClockSample(sample));
        }
    }

    /// Reads one marker word, and gives the load or unload that it completes.
    fn marker(&mut self, pipe: Pipe, word: u32) -> Option<EventKind> {
        self.rgp_markers.read(pipe, word, false);
        let event = self.code_marker(pipe, word);
        self.samples.note_markers(&self.markers);
        event
    }

    #[inline]
    fn code_marker(&mut self, pipe: Pipe, word: u32) -> Option<EventKind> {
        match self.markers.read(pipe, word)? {
            Message::Load(object) => {
                let kind = EventKind::Load { id: object.id, address: object.address, size: object.size };
                Arc::make_mut(&mut self.loaded).load(object).then_some(kind)
            }
            Message::Unload { id } => Arc::make_mut(&mut self.loaded).unload(id).then_some(EventKind::Unload { id }),
        }
    }

    fn trigger(&mut self, position: Position, pipe: Pipe, initiator: u32, visit: &mut impl FnMut(u64, Step)) {
        self.advance(position.time().unwrap_or(0));
        let code = self.locate(self.registers.entry(pipe));
        let dispatch = self.registers.trigger(position, pipe, initiator, code, self.rgp_markers.take(pipe));
        let superseded = self.launches.latest_on(pipe);
        visit(self.now, Step::Dispatched(self.launches.open(dispatch, self.now)));
        if let Some(done) = superseded.and_then(|handle| self.launches.release(handle)) {
            visit(self.now, Step::DispatchDone(done));
        }
    }

    /// The wave belongs to the latest dispatch on `pipe`. A graphics wave or a restored one has no pipe.
    #[inline(always)]
    fn start_wave(
        &mut self,
        location: Location,
        pipe: Option<Pipe>,
        stage: Option<ShaderStage>,
        time: u64,
        visit: &mut impl FnMut(u64, Step),
    ) {
        self.advance(time);
        // The one rule for a wave whose end was lost: it stays until its slot is taken.
        if let Some(displaced) = self.slots.vacate(location) {
            self.evict(displaced, visit);
        }
        let handle = pipe.and_then(|pipe| self.launches.latest_on(pipe));
        let launch = handle.map(|handle| self.launches.add_wave(handle));
        let dispatch = launch.map(|launch| launch.dispatch().index());
        let wave = self.slots.next_wave(location).starting(time, dispatch, stage);
        self.slots.occupy(Resident { wave, launch: handle });
        visit(self.now, Step::WaveStarted(wave, launch));
    }

    /// Ends a wave whose end is not in the stream.
    #[cold]
    fn evict(&mut self, resident: Resident, visit: &mut impl FnMut(u64, Step)) {
        self.end_wave(resident, None, visit);
    }

    #[inline(always)]
    fn end_wave(&mut self, resident: Resident, end: Option<u64>, visit: &mut impl FnMut(u64, Step)) {
        let launch = resident.launch.map(|handle| self.launches.end_wave(handle, self.now, end.is_some()));
        visit(self.now, Step::WaveEnded(resident.wave.ending(end), launch));
        if let Some(done) = resident.launch.and_then(|handle| self.launches.release(handle)) {
            visit(self.now, Step::DispatchDone(done));
        }
    }
}
