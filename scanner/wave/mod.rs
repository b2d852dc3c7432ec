//! Waves: where each ran, from when to when, and for which dispatch.

mod ordered;
mod tracker;

pub use ordered::Waves;
pub use tracker::{WaveChange, WaveTracker};

use crate::Location;

/// One wave's stay in a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wave {
    // Values beside flags, since three `Option`s would make every held-back row half as large again.
    index: u64,
    start: u64,
    end: u64,
    dispatch: u64,
    location: Location,
    has_start: bool,
    has_end: bool,
    has_dispatch: bool,
}

impl Wave {
    /// Its position among the stream's waves, from 0, in the order of their first tokens.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// Where it ran.
    pub fn location(&self) -> Location {
        self.location
    }

    /// When it started, unless that was before the trace began or was lost.
    pub fn start(&self) -> Option<u64> {
        self.has_start.then_some(self.start)
    }

    /// When it ended, unless that was after the trace stopped or was lost.
    pub fn end(&self) -> Option<u64> {
        self.has_end.then_some(self.end)
    }

    /// The cycles from its start to its end, if it has both and the clock did not go back between them.
    pub fn lifetime(&self) -> Option<u64> {
        self.end()?.checked_sub(self.start()?)
    }

    /// The [index](crate::Dispatch::index) of the latest dispatch on its pipe when it was launched.
    pub fn dispatch(&self) -> Option<u64> {
        self.has_dispatch.then_some(self.dispatch)
    }
}
