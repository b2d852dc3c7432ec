//! Waves: where each ran, from when to when, and for which dispatch.

mod ordered;
mod tracker;

pub(crate) use ordered::WaveOrder;
pub use ordered::Waves;
pub use tracker::{WaveChange, WaveTracker};

use crate::tables::meaning::Role;
use crate::tables::{Kind, Location, ShaderStage};
use crate::token::{Arch, Index};

/// The kinds of token that start or end a wave, or trigger a dispatch.
fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
    let index = arch.meaning();
    Index::kinds(arch, |role| matches!(role, Role::WaveStart { .. } | Role::WaveEnd { .. }) || index.triggers(role))
}

/// One wave, from when it took its slot to when it left.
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
    stage: Option<ShaderStage>,
}

impl Wave {
    #[inline]
    pub(super) fn at(index: u64, location: Location) -> Self {
        Self {
            index,
            start: 0,
            end: 0,
            dispatch: 0,
            location,
            has_start: false,
            has_end: false,
            has_dispatch: false,
            stage: None,
        }
    }

    #[inline]
    pub(super) fn starting(self, start: u64, dispatch: Option<u64>, stage: Option<ShaderStage>) -> Self {
        Self {
            start,
            has_start: true,
            dispatch: dispatch.unwrap_or(0),
            has_dispatch: dispatch.is_some(),
            stage,
            ..self
        }
    }

    #[inline]
    pub(super) fn ending(self, end: Option<u64>) -> Self {
        Self { end: end.unwrap_or(0), has_end: end.is_some(), ..self }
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

    /// The stage of a graphics wave, which belongs to no dispatch.
    pub fn stage(&self) -> Option<ShaderStage> {
        self.stage
    }
}
