//! Reads the rare tokens: passes on the stream's steps, and says what happens to the traced unit's waves.

use super::events::LATEST_TIME;
use super::{Findings, GpuAddress, TracedWave, Trail};
use crate::analysis::traced::{Numbering, simd_and_slot};
use crate::analysis::{Activity, Launch, Step, TracedSlots, Wave};
use crate::tables::layout::CAPTURE;
use crate::tables::meaning::Signal;
use crate::tables::{Location, Pipe};
use crate::token::{Arch, Chip, Fact, Header, Index, Switch, Token};

/// The records in a piece, unless the caller chooses. All the running waves' pieces should fit a core's cache.
const PIECE_LEN: usize = 160;

/// Something that happened in the traced unit.
pub(super) enum Change {
    Launched(Box<Trail>),
    Ended { slot: usize, time: u64 },
    Switched { slot: usize, time: u64, switch: Switch },
    ProgramCounter { slot: usize, time: u64, address: GpuAddress },
    ContextSave,
    Loss,
}

pub(super) struct Watcher {
    index: &'static Index,
    pub(super) activity: Activity,
    traced: TracedSlots,
    /// The array, the unit and the SIMD that the header names.
    unit: [Option<u8>; 3],
    pub(super) numbering: Numbering,
    pub(super) piece_len: usize,
    waves: u64,
    /// Whether there has been a register write or an event.
    pub(super) has_captures: bool,
}

impl Watcher {
    pub(super) fn new(arch: Arch, header: Option<Header>, chip: Option<Chip>) -> Self {
        let index = arch.meaning();
        Self {
            index,
            activity: Activity::new(arch, header, chip),
            traced: TracedSlots::new(arch, header),
            unit: index.traced_unit(header),
            numbering: Numbering::dense(index),
            piece_len: PIECE_LEN,
            waves: 0,
            has_captures: false,
        }
    }

    pub(super) fn read(
        &mut self,
        token: &Token,
        found: &mut Findings,
        mut apply: impl FnMut(Change, &mut Self, &mut Findings),
    ) {
        self.has_captures = self.has_captures || token.arch().layout().info_of(token.key()) & CAPTURE != 0;
        let index = self.index;
        index.facts(
            token,
            #[inline(always)]
            |fact| match fact {
                // Most waves run in other units.
                Fact::Launch { location, .. } | Fact::WaveEnd { location }
                    if self.traced.slot_at(location).is_none() =>
                {
                    self.activity.take_fact(fact, token, &mut found.step_adder());
                }
                _ => {
                    if let Some(change) = self.take_fact(fact, token, found) {
                        apply(change, self, found);
                    }
                }
            },
        );
    }

    #[inline(never)]
    fn take_fact(&mut self, fact: Fact, token: &Token, found: &mut Findings) -> Option<Change> {
        let mut started = None;
        self.activity.take_fact(fact, token, &mut |time, step| {
            if let Step::WaveStarted(wave, launch) = step {
                started = Some((wave, launch.copied()));
            }
            found.add_step(time, step);
        });
        let mut change = self.change(fact, token.time().min(LATEST_TIME), started)?;
        if let Change::Launched(trail) = &mut change {
            trail.records = found.spare_vector();
        }
        Some(change)
    }

    fn change(&mut self, fact: Fact, time: u64, started: Option<(Wave, Option<Launch>)>) -> Option<Change> {
        Some(match fact {
            Fact::Launch { pipe, .. } => self.launch(started?, Some(pipe))?,
            Fact::Graphics { .. } => self.launch(started?, None)?,
            Fact::WaveEnd { location } => Change::Ended { slot: self.slot_at(location)?, time },
            Fact::Switch { location, switch, .. } => Change::Switched { slot: self.slot_at(location)?, time, switch },
            Fact::ProgramCounter { simd, slot, address } => {
                let slot = self.numbering.checked(simd, slot)?;
                Change::ProgramCounter { slot, time, address: self.locate(address) }
            }
            Fact::Signal(Signal::ContextSave) => Change::ContextSave,
            Fact::Signal(Signal::Loss) => Change::Loss,
            _ => return None,
        })
    }

    fn slot_at(&self, location: Location) -> Option<usize> {
        let (simd, slot) = simd_and_slot(self.traced.slot_at(location)?);
        self.numbering.checked(simd, slot)
    }

    fn locate(&self, absolute: u64) -> GpuAddress {
        GpuAddress { absolute, marked: self.activity.locate(absolute) }
    }

    fn launch(&mut self, (wave, launch): (Wave, Option<Launch>), pipe: Option<Pipe>) -> Option<Change> {
        let slot = self.slot_at(wave.location())?;
        let entry = match (launch.as_ref().map(Launch::dispatch), pipe) {
            (Some(dispatch), _) => Some(GpuAddress { absolute: dispatch.entry(), marked: dispatch.marked() }),
            // The trigger is not in the stream, but the registers may be.
            (None, Some(pipe)) => Some(self.activity.registers_mut().entry(pipe)).map(|entry| self.locate(entry)),
            (None, None) => None,
        };
        let entry = entry.filter(|entry| entry.absolute != 0);
        let wave = TracedWave { started: Some(wave), entry, pipe, ..self.next_wave(wave.location()) };
        Some(Change::Launched(Box::new(Trail::new(wave, launch, slot, self.piece_len))))
    }

    /// The trail of a wave that was already running when the stream began, or whose launch was lost.
    pub(super) fn unlaunched(&mut self, slot: usize) -> Trail {
        let [array, unit, only_simd] = self.unit.map(|part| part.unwrap_or(0));
        let (simd, wave_slot) = self.numbering.simd_and_slot(slot);
        let simd = if self.traced.has_simds() { simd } else { only_simd };
        Trail::new(self.next_wave(Location::new([array, unit, simd, wave_slot])), None, slot, self.piece_len)
    }

    fn next_wave(&mut self, location: Location) -> TracedWave {
        let number = self.waves;
        self.waves += 1;
        TracedWave { number, location, started: None, end: None, entry: None, pipe: None, context_switches: 0 }
    }
}
