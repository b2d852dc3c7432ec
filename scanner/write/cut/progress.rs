//! How far the chosen dispatches have got.

use std::ops::RangeInclusive;

use crate::analysis::{Dispatches, WaveChange, WaveTracker};
use crate::tables::Pipe;
use crate::token::{Arch, Token};

/// Follows which dispatches have come and which of the chosen ones' waves run, and so where the cut can end.
pub(super) struct Progress {
    pub(super) chosen: RangeInclusive<u64>,
    pub(super) dispatches: Dispatches,
    tracker: WaveTracker,
    pub(super) triggers: u64,
    /// The pipes whose latest dispatch is a chosen one, so that they may still launch its waves.
    pub(super) launching: Vec<Pipe>,
    pub(super) running: u64,
    pub(super) started: u64,
    last_has_waves: bool,
}

impl Progress {
    pub(super) fn new(arch: Arch, chosen: RangeInclusive<u64>) -> Self {
        Self {
            chosen,
            dispatches: Dispatches::new(arch),
            tracker: WaveTracker::new(arch),
            triggers: 0,
            launching: Vec::new(),
            running: 0,
            started: 0,
            last_has_waves: false,
        }
    }

    /// Takes in a token. Returns whether it starts or ends a chosen wave.
    pub(super) fn take(&mut self, token: &Token) -> bool {
        let (token, mut triggered) = (std::slice::from_ref(token), Vec::new());
        self.dispatches.push(token, &mut triggered);
        for dispatch in triggered {
            self.triggers += 1;
            self.launching.retain(|&pipe| pipe != dispatch.pipe());
            self.launching.extend(self.chosen.contains(&dispatch.index()).then_some(dispatch.pipe()));
        }
        let mut concerned = false;
        self.tracker.push(token, |change| {
            let (WaveChange::Started(wave) | WaveChange::Ended(wave)) = change;
            let Some(dispatch) = wave.dispatch().filter(|dispatch| self.chosen.contains(dispatch)) else { return };
            concerned = true;
            self.last_has_waves |= dispatch == *self.chosen.end();
            match change {
                WaveChange::Started(_) => (self.running, self.started) = (self.running + 1, self.started + 1),
                WaveChange::Ended(_) => self.running -= 1,
            }
        });
        concerned
    }

    pub(super) fn has_begun(&self) -> bool {
        self.triggers > *self.chosen.start()
    }

    pub(super) fn has_all(&self) -> bool {
        self.triggers > *self.chosen.end()
    }

    /// Whether the last chosen dispatch is the latest, and has had no wave.
    pub(super) fn awaits_trigger(&self) -> bool {
        self.has_all() && self.triggers - 1 == *self.chosen.end() && !self.last_has_waves
    }
}
