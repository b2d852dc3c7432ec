//! How far the chosen dispatches have got.

use std::ops::RangeInclusive;

use crate::analysis::{Activity, Step};
use crate::tables::Pipe;
use crate::token::Token;

/// Follows which dispatches have come and which of the chosen ones' waves run, and so where the cut can end.
pub(super) struct Progress {
    pub(super) chosen: RangeInclusive<u64>,
    pub(super) activity: Activity,
    /// The pipes whose latest dispatch is a chosen one, so that they may still launch its waves.
    pub(super) launching: Vec<Pipe>,
    pub(super) running: u64,
    pub(super) started: u64,
    last_has_waves: bool,
}

impl Progress {
    pub(super) fn new(activity: Activity, chosen: RangeInclusive<u64>) -> Self {
        Self { chosen, activity, launching: Vec::new(), running: 0, started: 0, last_has_waves: false }
    }

    /// Takes in a token. Returns whether it starts or ends a chosen wave.
    pub(super) fn take(&mut self, token: &Token) -> bool {
        let mut concerned = false;
        let is_chosen = |dispatch: Option<u64>| dispatch.is_some_and(|index| self.chosen.contains(&index));
        self.activity.take(token, &mut |_, step| match step {
            Step::Dispatched(launch) => {
                let dispatch = launch.dispatch();
                self.launching.retain(|&pipe| pipe != dispatch.pipe());
                self.launching.extend(is_chosen(Some(dispatch.index())).then_some(dispatch.pipe()));
            }
            Step::WaveStarted(wave, _) if is_chosen(wave.dispatch()) => {
                concerned = true;
                self.last_has_waves |= wave.dispatch() == Some(*self.chosen.end());
                self.running += 1;
                self.started += 1;
            }
            Step::WaveEnded(wave, _) if is_chosen(wave.dispatch()) => {
                concerned = true;
                self.running -= 1;
            }
            _ => {}
        });
        concerned
    }

    pub(super) fn has_begun(&self) -> bool {
        self.activity.dispatches() > *self.chosen.start()
    }

    pub(super) fn has_all(&self) -> bool {
        self.activity.dispatches() > *self.chosen.end()
    }

    /// Whether the last chosen dispatch is the latest, and has had no wave.
    pub(super) fn awaits_trigger(&self) -> bool {
        self.has_all() && self.activity.dispatches() - 1 == *self.chosen.end() && !self.last_has_waves
    }
}
