//! A traced wave, with those of its records that have not been handed on, and what is known of where they were.

use std::collections::VecDeque;

use super::{Findings, InstructionRecord, Stretch};
use crate::analysis::{Launch, Wave};
use crate::tables::{Location, Pipe};

/// An address of code, as the GPU saw it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GpuAddress {
    pub(crate) absolute: u64,
    pub(crate) marked: Option<(u64, u64)>,
}

impl GpuAddress {
    /// The address itself.
    pub fn absolute(self) -> u64 {
        self.absolute
    }

    /// The id of the code object that was loaded there and the offset in it, if the stream's markers say.
    pub fn marked(self) -> Option<(u64, u64)> {
        self.marked
    }

    /// The address `bytes` further on in the same code object. The sum wraps, so `bytes` can stand for a step back.
    pub(crate) fn plus(self, bytes: u64) -> Self {
        let marked = self.marked.map(|(id, offset)| (id, offset.wrapping_add(bytes)));
        Self { absolute: self.absolute.wrapping_add(bytes), marked }
    }
}

/// A wave of the one unit whose instructions a stream has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TracedWave {
    pub(super) number: u64,
    pub(super) location: Location,
    pub(super) started: Option<Wave>,
    pub(super) end: Option<u64>,
    pub(super) entry: Option<GpuAddress>,
    pub(super) pipe: Option<Pipe>,
    pub(super) context_switches: u32,
}

impl TracedWave {
    /// Its position among the stream's traced waves, from 0, in the order in which they were first seen.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Its [position among all the stream's waves](Wave::index), if its launch is in the stream.
    pub fn index(&self) -> Option<u64> {
        self.started.map(|wave| wave.index())
    }

    /// Where it ran.
    pub fn location(&self) -> Location {
        self.location
    }

    /// When it was launched, if that is in the stream.
    pub fn start(&self) -> Option<u64> {
        self.started?.start()
    }

    /// When it ended, if that is in the stream so far.
    pub fn end(&self) -> Option<u64> {
        self.end
    }

    /// The [index](crate::Dispatch::index) of its dispatch.
    pub fn dispatch(&self) -> Option<u64> {
        self.started?.dispatch()
    }

    /// The address of its first instruction. A graphics wave has none.
    pub fn entry(&self) -> Option<GpuAddress> {
        self.entry
    }

    /// The pipe that launched it.
    pub fn pipe(&self) -> Option<Pipe> {
        self.pipe
    }

    /// How often its context has been saved.
    pub fn context_switches(&self) -> u32 {
        self.context_switches
    }

    pub(crate) fn started(&self) -> Option<&Wave> {
        self.started.as_ref()
    }
}

/// Says where a wave was at one of its records.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Anchor {
    /// The record's position among all the wave's.
    pub(crate) record: u64,
    pub(crate) destination: Destination,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Destination {
    Known(GpuAddress),
    /// The wave jumped, and no token has said where to.
    Jumped,
    /// The wave came back from a trap, and no token has said where to.
    Returned,
    /// Tokens were lost here.
    Lost,
}

/// A wave's newest records are kept back, since a later token can change them.
pub(crate) const KEPT_BACK: usize = 32;

pub(super) struct Trail {
    pub(super) wave: TracedWave,
    launch: Option<Launch>,
    /// The number of the wave's slot. No two open trails share one.
    pub(super) slot: usize,
    pub(super) records: Vec<InstructionRecord>,
    /// How many of the wave's records came before `records`.
    handed_on: u64,
    /// In the order of their records.
    anchors: VecDeque<Anchor>,
    /// How many of the last anchors are waiting for their address.
    awaited: usize,
    pub(super) was_anchored: bool,
    piece_len: usize,
    /// The length of `records` at which they are next offered.
    offer_at: usize,
}

impl Trail {
    /// A jump's address is given up on once this many records have followed it.
    const PATIENCE: usize = 4096;

    pub(super) fn new(wave: TracedWave, launch: Option<Launch>, slot: usize, piece_len: usize) -> Self {
        let start = wave.entry.map(|entry| Anchor { record: 0, destination: Destination::Known(entry) });
        Self {
            wave,
            launch,
            slot,
            records: Vec::new(),
            handed_on: 0,
            anchors: start.into_iter().collect(),
            awaited: 0,
            was_anchored: start.is_some(),
            piece_len,
            offer_at: piece_len.saturating_add(KEPT_BACK),
        }
    }

    /// The position that the next record will have.
    pub(super) fn next_position(&self) -> u64 {
        self.handed_on + self.records.len() as u64
    }

    /// While it has fewer records than this, one more leaves nothing to [`offer`](Self::offer).
    #[inline]
    pub(super) fn room(&self) -> usize {
        self.offer_at - 1
    }

    /// Hands on a piece if one has gathered. That goes by count alone, so that no result depends on where batches end.
    #[inline]
    pub(super) fn offer(&mut self, found: &mut Findings) {
        if self.records.len() >= self.offer_at {
            self.offer_now(found);
        }
    }

    /// Hands on a piece only if far more than one has gathered, which takes a stream that no hardware writes.
    pub(super) fn offer_if_overdue(&mut self, found: &mut Findings) {
        if self.records.len() >= self.offer_at.saturating_add(Self::PATIENCE) {
            self.offer_now(found);
        }
    }

    #[inline(never)]
    fn offer_now(&mut self, found: &mut Findings) {
        let mut settled = self.records.len() - KEPT_BACK;
        while let Some(waiting) = self.anchors.get(self.anchors.len() - self.awaited) {
            let position = (waiting.record - self.handed_on) as usize;
            if position + Self::PATIENCE > self.records.len() {
                settled = settled.min(position);
                break;
            }
            self.awaited -= 1;
        }
        if settled > 0 {
            self.hand_on(settled, found);
        }
        self.offer_at = self.records.len().saturating_add(self.piece_len.max(1));
    }

    /// Gives the whole vector away, and goes on in a spare one with a copy of the records after the first `settled`.
    fn hand_on(&mut self, settled: usize, found: &mut Findings) {
        let mut kept = found.spare_vector();
        kept.extend_from_slice(&self.records[settled..]);
        let records = std::mem::replace(&mut self.records, kept);
        found.add_stretch(self.stretch(records, settled, false));

        self.handed_on += settled as u64;
        let passed = self.anchors.partition_point(|anchor| anchor.record < self.handed_on);
        self.anchors.drain(..passed);
        self.awaited = self.awaited.min(self.anchors.len());
    }

    /// Hands on all that is left.
    pub(super) fn close(mut self, found: &mut Findings) {
        let records = std::mem::take(&mut self.records);
        let settled = records.len();
        found.add_stretch(self.stretch(records, settled, true));
    }

    fn stretch(&self, records: Vec<InstructionRecord>, settled: usize, is_last: bool) -> Stretch {
        let Self { wave, launch, slot, handed_on, .. } = *self;
        let anchors = self.anchors.iter().copied().collect();
        Stretch { wave, launch, slot, records, settled, position: handed_on, anchors, is_last }
    }

    /// Notes that the next record is somewhere else, which a later token will give.
    pub(super) fn await_address(&mut self, destination: Destination) {
        let record = self.next_position();
        self.was_anchored = true;
        let came_early = self.awaited == 0 && self.anchors.back().is_some_and(|last| last.is_known_from(record));
        if !came_early && self.awaited < Self::PATIENCE {
            self.anchors.push_back(Anchor { record, destination });
            self.awaited += 1;
        }
    }

    /// Gives `address` to the oldest anchor that is waiting for one, or else to the record at `position`.
    pub(super) fn give_address(&mut self, address: GpuAddress, position: u64) {
        let oldest_waiting = self.anchors.len() - self.awaited;
        match self.anchors.get_mut(oldest_waiting) {
            Some(anchor) => {
                anchor.destination = Destination::Known(address);
                self.awaited -= 1;
            }
            None => self.replace_from(position, Destination::Known(address)),
        }
    }

    /// Notes that tokens were lost before the next record.
    pub(super) fn lose(&mut self) {
        self.awaited = 0;
        self.replace_from(self.next_position(), Destination::Lost);
    }

    fn replace_from(&mut self, record: u64, destination: Destination) {
        let earlier = self.anchors.partition_point(|anchor| anchor.record < record);
        self.anchors.truncate(earlier);
        self.anchors.push_back(Anchor { record, destination });
    }

    /// Moves the anchors that lie past the next record back by one, since a record before them has been deleted.
    pub(super) fn close_gap(&mut self) {
        let next = self.next_position();
        self.anchors.iter_mut().rev().take_while(|anchor| anchor.record > next).for_each(|anchor| anchor.record -= 1);
    }
}

impl Anchor {
    pub(crate) fn is_loss(&self) -> bool {
        self.destination == Destination::Lost
    }

    fn is_known_from(&self, record: u64) -> bool {
        self.record >= record && self.record > 0 && matches!(self.destination, Destination::Known(_))
    }
}
