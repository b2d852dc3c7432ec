//! Reports waves as they come and go.

use super::Wave;
use crate::analysis::{Activity, Step};
use crate::tables::Kind;
use crate::token::{Arch, Token};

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
pub struct WaveTracker(Activity);

impl WaveTracker {
    /// The state at the start of a stream.
    pub fn new(arch: Arch) -> Self {
        Self(Activity::new(arch, None, None))
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        super::kinds(arch)
    }

    /// Takes in the stream's next tokens, and reports what they change, in stream order.
    #[inline]
    pub fn push(&mut self, tokens: &[Token], report: impl FnMut(WaveChange)) {
        self.0.push(tokens, changes_to(report));
    }

    /// Ends the stream, and reports the waves that were still running, oldest first.
    pub fn finish(mut self, report: impl FnMut(WaveChange)) {
        self.0.finish(0, changes_to(report));
    }
}

#[inline]
fn changes_to(mut report: impl FnMut(WaveChange)) -> impl FnMut(u64, Step) {
    move |_, step| match step {
        Step::WaveStarted(wave, _) => report(WaveChange::Started(wave)),
        Step::WaveEnded(wave, _) => report(WaveChange::Ended(wave)),
        _ => {}
    }
}
