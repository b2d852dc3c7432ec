//! Reports waves as they come and go.

use std::num::NonZeroU64;

use super::Wave;
use super::pairing::{Pairing, Store};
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
pub struct WaveTracker {
    pairing: Pairing,
    slab: Slab,
}

/// The running waves. A ticket is a position, plus 1.
#[derive(Clone, Default)]
struct Slab {
    waves: Vec<Wave>,
    free: Vec<usize>,
}

impl WaveTracker {
    /// The state at the start of a stream.
    pub fn new(arch: Arch) -> Self {
        Self { pairing: Pairing::new(arch), slab: Slab::default() }
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        Pairing::kinds(arch)
    }

    /// Takes in the stream's next tokens, and reports what they change, in stream order.
    #[inline]
    pub fn push(&mut self, tokens: &[Token], report: impl FnMut(WaveChange)) {
        self.pairing.push(tokens, &mut (&mut self.slab, report));
    }

    /// Ends the stream, and reports the waves that were still running, oldest first.
    pub fn finish(self, report: impl FnMut(WaveChange)) {
        let mut running = self.slab.waves;
        running.retain(|wave| wave.running);
        running.sort_unstable_by_key(Wave::index);
        running.into_iter().map(|wave| WaveChange::Ended(wave.ending(None))).for_each(report);
    }
}

impl<Report: FnMut(WaveChange)> Store for (&mut Slab, Report) {
    #[inline]
    fn open(&mut self, wave: Wave) -> NonZeroU64 {
        let (Slab { waves, free }, report) = self;
        let position = free.pop().unwrap_or(waves.len());
        match waves.get_mut(position) {
            Some(vacant) => *vacant = wave,
            None => waves.push(wave),
        }
        report(WaveChange::Started(wave));
        NonZeroU64::MIN.saturating_add(position as u64)
    }

    #[inline]
    fn close(&mut self, ticket: NonZeroU64, end: Option<u64>) {
        let ((Slab { waves, free }, report), position) = (self, ticket.get() as usize - 1);
        free.push(position);
        report(WaveChange::Ended(waves[position].ending(end)));
        waves[position].running = false;
    }

    fn add_ended(&mut self, wave: Wave) {
        self.1(WaveChange::Ended(wave));
    }
}
