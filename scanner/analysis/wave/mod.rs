//! Waves: where each ran, from when to when, and for which dispatch.

mod ordered;
mod pairing;
mod reader;
mod tracker;

pub use ordered::Waves;
pub use tracker::{WaveChange, WaveTracker};

use crate::tables::Location;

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
    /// Whether it has yet to leave its slot.
    running: bool,
}

impl Wave {
    #[inline]
    fn at(index: u64, location: Location) -> Self {
        let (has_start, has_end, has_dispatch, running) = (false, false, false, false);
        Self { index, start: 0, end: 0, dispatch: 0, location, has_start, has_end, has_dispatch, running }
    }

    #[inline]
    fn starting(self, start: u64, dispatch: Option<u64>) -> Self {
        let (dispatch, has_dispatch) = (dispatch.unwrap_or(0), dispatch.is_some());
        Self { start, has_start: true, dispatch, has_dispatch, running: true, ..self }
    }

    #[inline]
    fn ending(self, end: Option<u64>) -> Self {
        Self { end: end.unwrap_or(0), has_end: end.is_some(), running: false, ..self }
    }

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
