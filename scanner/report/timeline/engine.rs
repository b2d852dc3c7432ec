//! Reads one stream for a timeline.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;

use super::Timeline;
use super::instructions::Marker;
use super::marks::{DispatchMark, EventMark, Mark, WaveMark};
use crate::analysis::{Occupancy, Step, Wave};
use crate::container::Stream;
use crate::run::{EngineClock, KernelId, KernelTable, Outcome, Reading, Walked};

/// What the reading of a stream showed.
pub(super) struct Engine {
    pub(super) number: Option<u32>,
    /// Where its marks are.
    pub(super) marks: Range<u64>,
    pub(super) clock: EngineClock,
    /// How often the hardware reported a loss, and the cycles of the first ones.
    pub(super) losses: u64,
    pub(super) first_losses: Vec<u64>,
    pub(super) totals: Totals,
}

pub(super) struct Totals {
    pub(super) occupancy: Occupancy,
    pub(super) kernels: BTreeMap<KernelId, Share>,
    /// The resident waves of each array, unit and SIMD that has had one.
    simds: BTreeMap<[u8; 3], u32>,
    pub(super) most_per_simd: u32,
    pub(super) unstarted_waves: u64,
    pub(super) unended_waves: u64,
}

/// A kernel's waves that have a start.
#[derive(Clone, Copy, Default)]
pub(super) struct Share {
    pub(super) waves: u64,
    pub(super) wave_cycles: u128,
}

impl Engine {
    /// Reads `stream` into the timeline's marks and kernels. It fails only if the marks cannot be kept.
    pub(super) fn read(stream: &Stream, timeline: &mut Timeline) -> io::Result<(Self, Outcome)> {
        let Timeline { options, name, kernels, marks, instructions, .. } = timeline;
        let reading = Reading::new(stream).with(options);
        let mut totals = Totals::new();
        let mut matches: Vec<bool> = Vec::new();
        let mut is_drawn = |kernel: KernelId, kernels: &KernelTable| {
            let Some(name) = name else { return true };
            matches.extend(kernels.after(matches.len()).iter().map(|kernel| kernel.matches(name)));
            matches[kernel.index()]
        };

        let first_mark = marks.flush()?;
        kernels.turn_to(stream);
        let mut marker = Marker::default();
        let mut walk = instructions.is_some().then(|| reading.walker());
        let mut visit = |walked: Walked| {
            let (time, step) = match (walked, &mut *instructions) {
                (Walked::Step(time, step), _) => (time, step),
                (Walked::Piece(piece), Some(all)) => {
                    let is_drawn = is_drawn(kernels.add(piece.kernel()), kernels);
                    return if is_drawn { marker.add(&piece, all, marks) } else { Ok(()) };
                }
                (Walked::Piece(_), None) => return Ok(()),
            };
            let kernel = match step {
                Step::WaveStarted(wave, launch) | Step::WaveEnded(wave, launch) => kernels.of_wave(&wave, launch),
                Step::Dispatched(launch) | Step::DispatchDone(launch) => kernels.of_launch(launch),
                Step::Event(event) => return marks.add(Mark::Event(EventMark::of(event, time))),
                Step::ClockSample(_) => return Ok(()),
            };
            if !is_drawn(kernel, kernels) {
                return Ok(());
            }
            let mark_of = |wave: Wave| WaveMark { time, location: wave.location(), kernel };
            match step {
                Step::WaveStarted(wave, _) => {
                    totals.enter(&wave, time);
                    marks.add(Mark::Started { wave: mark_of(wave), dispatch: wave.dispatch() })
                }
                Step::WaveEnded(wave, _) => {
                    totals.leave(&wave, kernel, time);
                    let has_start = wave.start().is_some();
                    let has_end = wave.end().is_some();
                    marks.add(Mark::Ended { wave: mark_of(wave), has_start, has_end })
                }
                Step::DispatchDone(launch) => marks.add(Mark::Dispatch(DispatchMark::of(launch, kernel))),
                _ => Ok(()),
            }
        };
        let (read, clock) = if let Some(walk) = &mut walk {
            (reading.walk_with(walk, visit), EngineClock::new(stream, walk.activity()))
        } else {
            let mut activity = reading.activity();
            let read = reading.follow(&mut activity, |time, step| visit(Walked::Step(time, step)));
            (read, EngineClock::new(stream, &activity))
        };
        kernels.leave_stream();
        if let Some((all, walk)) = instructions.as_mut().zip(walk) {
            all.add_code_errors(walk.code_errors());
        }
        let outcome = read?;

        let health = outcome.reported_loss().map(|_| outcome.health());
        let first_losses = health.iter().flat_map(|health| health.first_losses()).filter_map(|loss| loss.time());
        let engine = Self {
            number: stream.engine(),
            marks: first_mark..marks.flush()?,
            clock,
            losses: health.map_or(0, |health| health.losses()),
            first_losses: first_losses.collect(),
            totals,
        };
        Ok((engine, outcome))
    }

    pub(super) fn name(&self) -> String {
        self.number.map_or("engine".into(), |number| format!("engine {number}"))
    }
}

impl Totals {
    fn new() -> Self {
        Self {
            occupancy: Occupancy::new(0),
            kernels: BTreeMap::new(),
            simds: BTreeMap::new(),
            most_per_simd: 0,
            unstarted_waves: 0,
            unended_waves: 0,
        }
    }

    fn enter(&mut self, wave: &Wave, time: u64) {
        self.occupancy.enter(time);
        let resident = self.simd(wave);
        *resident += 1;
        self.most_per_simd = (*resident).max(self.most_per_simd);
    }

    fn leave(&mut self, wave: &Wave, kernel: KernelId, time: u64) {
        let Some(start) = wave.start() else {
            self.unstarted_waves += 1;
            return;
        };
        self.occupancy.leave(time);
        *self.simd(wave) -= 1;
        self.unended_waves += u64::from(wave.end().is_none());
        let share = self.kernels.entry(kernel).or_default();
        share.waves += 1;
        share.wave_cycles += u128::from(time.saturating_sub(start));
    }

    fn simd(&mut self, wave: &Wave) -> &mut u32 {
        let at = wave.location();
        self.simds.entry([at.array(), at.unit(), at.simd()]).or_default()
    }

    pub(super) fn units(&self) -> usize {
        self.simds.keys().map(|[array, unit, _]| (array, unit)).collect::<BTreeSet<_>>().len()
    }

    pub(super) fn started_waves(&self) -> u64 {
        self.kernels.values().map(|share| share.waves).sum()
    }
}
