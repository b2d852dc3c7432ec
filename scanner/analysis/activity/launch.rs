//! Dispatches that have running waves, or can still get some.

use crate::analysis::Dispatch;
use crate::tables::Pipe;

/// A dispatch, with what its waves in one stream have done so far.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    dispatch: Dispatch,
    start: u64,
    last_departure: u64,
    waves: u64,
    ended_waves: u64,
    /// Its running waves, plus 1 while it is the latest on its pipe. At 0 it is done.
    holders: u64,
    handle: Handle,
}

/// A position in [`Launches`]. It is used again once its dispatch is done.
pub(super) type Handle = u32;

impl Launch {
    /// What was dispatched.
    pub fn dispatch(&self) -> &Dispatch {
        &self.dispatch
    }

    /// The waves that it has started.
    pub fn waves(&self) -> u64 {
        self.waves
    }

    /// When its last wave ended. That is unknown if it has no waves, or one of them has no end.
    pub fn end(&self) -> Option<u64> {
        (self.waves > 0 && self.ended_waves == self.waves).then_some(self.last_departure)
    }

    /// From its trigger until its last wave left, whether that was seen to end or not.
    #[cfg(any(feature = "timeline", feature = "report"))]
    pub(crate) fn span(&self) -> std::ops::Range<u64> {
        self.start..self.last_departure
    }

    /// A small number that no other open dispatch has, for tables that follow them.
    #[inline]
    pub(crate) fn position(&self) -> usize {
        self.handle as usize
    }
}

/// The open dispatches. There is at most one for each pipe and each running wave.
#[derive(Clone, Default)]
pub(super) struct Launches {
    launches: Vec<Launch>,
    free: Vec<Handle>,
    latest: [Option<Handle>; Pipe::COUNT],
}

impl Launches {
    #[inline]
    pub(super) fn latest_on(&self, pipe: Pipe) -> Option<Handle> {
        self.latest[pipe.index()]
    }

    /// Makes `dispatch` the latest on its pipe. The caller releases the one before.
    pub(super) fn open(&mut self, dispatch: Dispatch, start: u64) -> &Launch {
        let handle = self.free.pop().unwrap_or(self.launches.len() as Handle);
        let launch = Launch { dispatch, start, last_departure: start, waves: 0, ended_waves: 0, holders: 1, handle };
        match self.launches.get_mut(handle as usize) {
            Some(vacant) => *vacant = launch,
            None => self.launches.push(launch),
        }
        self.latest[dispatch.pipe().index()] = Some(handle);
        &self.launches[handle as usize]
    }

    #[inline]
    pub(super) fn add_wave(&mut self, handle: Handle) -> &Launch {
        let launch = &mut self.launches[handle as usize];
        launch.waves += 1;
        launch.holders += 1;
        launch
    }

    #[inline]
    pub(super) fn end_wave(&mut self, handle: Handle, time: u64, was_seen: bool) -> &Launch {
        let launch = &mut self.launches[handle as usize];
        launch.last_departure = time.max(launch.start);
        launch.ended_waves += u64::from(was_seen);
        launch
    }

    /// Takes away one holder, and gives the dispatch if that was the last.
    #[inline]
    pub(super) fn release(&mut self, handle: Handle) -> Option<&Launch> {
        let launch = &mut self.launches[handle as usize];
        launch.holders -= 1;
        if launch.holders > 0 {
            return None;
        }
        self.free.push(handle);
        Some(launch)
    }

    /// Closes the dispatches that are still open, and gives them in their order.
    pub(super) fn take_all(&mut self) -> Vec<Launch> {
        let mut open = std::mem::take(self).launches;
        open.retain(|launch| launch.holders > 0);
        open.sort_unstable_by_key(|launch| launch.dispatch.index());
        open
    }
}
