//! Pairs wave starts with ends.

use super::Wave;
use crate::meaning::{Fact, Index, Role};
use crate::{Arch, Kind, Location, Pipe, Token};

/// A wave's arrival or departure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveChange {
    /// The wave took its slot. It has no end yet.
    Started(Wave),
    /// All that will be known of the wave is known. Every wave gives this once.
    ///
    /// One with no start was never `Started`. One with no end was still running when the stream stopped, or lost its
    /// slot to the wave that is `Started` next.
    Ended(Wave),
}

/// Reports the waves of one stream as they start and end. Its memory follows the slots in use.
///
/// [`Waves`](crate::Waves) gives the same waves in the order of their starts.
#[derive(Clone)]
pub struct WaveTracker {
    index: &'static Index,
    /// By the number of a location: its position in `slots`, plus 1, or 0 before its first use.
    slot_numbers: Vec<u32>,
    slots: Vec<Option<Wave>>,
    waves: u64,
    dispatches: u64,
    latest_dispatch: [Option<u64>; Pipe::COUNT],
}

impl WaveTracker {
    /// The state at the start of a stream.
    pub fn new(arch: Arch) -> Self {
        let index = arch.meaning();
        Self {
            index,
            slot_numbers: vec![0; index.locations()],
            slots: Vec::new(),
            waves: 0,
            dispatches: 0,
            latest_dispatch: [None; Pipe::COUNT],
        }
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        let index = arch.meaning();
        Index::kinds(arch, |role| matches!(role, Role::WaveStart { .. } | Role::WaveEnd { .. }) || index.triggers(role))
    }

    /// Takes in the stream's next tokens, and reports what they change, in stream order.
    #[inline]
    pub fn push(&mut self, tokens: &[Token], mut report: impl FnMut(WaveChange)) {
        let index = self.index;
        for token in index.sift(tokens) {
            index.facts(token, |fact| match fact {
                Fact::Launch { location, pipe } => {
                    let wave = self.next_wave(location, Some(token.time()), self.latest_dispatch[pipe.index()]);
                    if let Some(displaced) = self.slot(location).replace(wave) {
                        report(WaveChange::Ended(displaced));
                    }
                    report(WaveChange::Started(wave));
                }
                Fact::Switch { location, .. } if self.slot(location).is_none() => {
                    let wave = self.next_wave(location, Some(token.time()), None);
                    *self.slot(location) = Some(wave);
                    report(WaveChange::Started(wave));
                }
                Fact::WaveEnd { location } => {
                    let wave = self.slot(location).take().unwrap_or_else(|| self.next_wave(location, None, None));
                    report(WaveChange::Ended(Wave { end: token.time(), has_end: true, ..wave }));
                }
                Fact::Trigger { pipe, .. } => {
                    self.latest_dispatch[pipe.index()] = Some(self.dispatches);
                    self.dispatches += 1;
                }
                _ => {}
            });
        }
    }

    /// Ends the stream, and reports the waves that were still running, oldest first.
    pub fn finish(self, report: impl FnMut(WaveChange)) {
        let mut running: Vec<Wave> = self.slots.into_iter().flatten().collect();
        running.sort_unstable_by_key(Wave::index);
        running.into_iter().map(WaveChange::Ended).for_each(report);
    }

    #[inline]
    fn next_wave(&mut self, location: Location, start: Option<u64>, dispatch: Option<u64>) -> Wave {
        self.waves += 1;
        Wave {
            index: self.waves - 1,
            start: start.unwrap_or(0),
            end: 0,
            dispatch: dispatch.unwrap_or(0),
            location,
            has_start: start.is_some(),
            has_end: false,
            has_dispatch: dispatch.is_some(),
        }
    }

    #[inline]
    fn slot(&mut self, location: Location) -> &mut Option<Wave> {
        let number = &mut self.slot_numbers[self.index.location_number(location)];
        if *number == 0 {
            self.slots.push(None);
            *number = self.slots.len() as u32;
        }
        &mut self.slots[*number as usize - 1]
    }
}
