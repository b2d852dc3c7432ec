//! The distribution of wave lives, in bounded memory.

use std::collections::HashMap;

use super::Life;

/// How often each life occurred.
#[derive(Default)]
pub(super) struct Lives {
    counts: HashMap<u64, u64>,
    extremes: Option<(u64, u64)>,
}

impl Lives {
    /// Counts `cycles`, cut to its leading `bits`. Returns whether that took a new entry.
    #[inline]
    pub(super) fn add(&mut self, cycles: u64, bits: u32) -> bool {
        self.include(cycles, cycles);
        let count = self.counts.entry(leading(cycles, bits)).or_default();
        *count += 1;
        *count == 1
    }

    /// Cuts every life to its leading `bits`. Returns the entries that are left.
    pub(super) fn coarsen(&mut self, bits: u32) -> usize {
        for (cycles, count) in std::mem::take(&mut self.counts) {
            *self.counts.entry(leading(cycles, bits)).or_default() += count;
        }
        self.counts.len()
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.extremes.inspect(|&(shortest, longest)| self.include(shortest, longest));
        other.counts.iter().for_each(|(&cycles, count)| *self.counts.entry(cycles).or_default() += count);
    }

    pub(super) fn summarize(&self) -> Option<Life> {
        let (shortest, longest) = self.extremes?;
        let half = self.counts.values().sum::<u64>().div_ceil(2);
        let mut counts = Vec::from_iter(&self.counts);
        counts.sort_unstable();
        let mut seen = 0;
        let (&median, _) = counts.into_iter().find(|&(_, count)| {
            seen += count;
            seen >= half
        })?;
        Some(Life { shortest, median: median.max(shortest), longest })
    }

    #[inline]
    fn include(&mut self, shortest: u64, longest: u64) {
        let known = self.extremes.unwrap_or((shortest, longest));
        self.extremes = Some((known.0.min(shortest), known.1.max(longest)));
    }
}

#[inline]
fn leading(value: u64, bits: u32) -> u64 {
    let dropped = (u64::BITS - value.leading_zeros()).saturating_sub(bits);
    value >> dropped << dropped
}
