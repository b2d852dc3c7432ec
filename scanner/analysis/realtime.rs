//! Ties one stream's shader cycles to the GPU's real-time counter, which all shader engines share.

use crate::analysis::dispatch::markers::{CLOCK, Markers};
use crate::tables::Kind;
use crate::tables::meaning::Role;
use crate::token::{Arch, Fact, Index, Token};

/// A reading of the real-time counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    cycle: u64,
    ticks: u64,
}

impl Sample {
    /// The stream's clock at the reading.
    pub fn cycle(&self) -> u64 {
        self.cycle
    }

    /// The counter's value. Where a narrow counter wraps within the stream, this counts on.
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// Ticks per cycle from here to a later sample.
    fn rate_to(self, later: Self) -> f64 {
        (later.ticks - self.ticks) as f64 / (later.cycle - self.cycle) as f64
    }
}

/// Collects the real-time samples of one stream, and converts its cycles to ticks of that counter.
///
/// The shader clock changes speed, so the conversion is linear only from one sample to the next.
#[derive(Clone)]
pub struct RealTime {
    index: &'static Index,
    markers: Markers,
    /// The words so far of a reading that software sends as markers.
    reading: Option<Vec<u32>>,
    samples: Vec<Sample>,
    counter_bits: u32,
}

impl RealTime {
    /// The most samples that are kept. Past it, those that their neighbours predict best are dropped.
    pub const SAMPLE_LIMIT: usize = 4096;

    /// The state at the start of a stream.
    pub fn new(arch: Arch) -> Self {
        let (index, markers) = (arch.meaning(), Markers::default());
        Self { index, markers, reading: None, samples: Vec::new(), counter_bits: u64::BITS }
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        Index::kinds(arch, |role| matches!(role, Role::RealTime { .. } | Role::RegisterWrite(_)))
    }

    /// Takes in the stream's next tokens.
    pub fn push(&mut self, tokens: &[Token]) {
        let index = self.index;
        for token in index.sift(tokens) {
            index.facts(token, |fact| match fact {
                Fact::RealTime { ticks, bits } => self.sample(token.time(), ticks, bits.into()),
                Fact::ClockMarker { word } => self.clock_word(token.time(), word),
                Fact::Marker { pipe, word } => {
                    self.markers.read(pipe, word);
                    if !self.markers.enabled() {
                        // Other software alternates between the two registers; a reading's words come in a row.
                        self.reading = None;
                    }
                }
                _ => {}
            });
        }
    }

    /// The samples, rising in both cycles and ticks. The first and the last are always kept.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// The counter's ticks per second, if a marker gave them.
    pub fn frequency(&self) -> Option<u64> {
        self.markers.frequency()
    }

    /// The width of the counter as the stream shows it. Two streams' ticks agree only in this many low bits.
    pub fn counter_bits(&self) -> u32 {
        self.counter_bits
    }

    /// The ticks from the first sample to `cycle`, negative before it. It takes two samples.
    ///
    /// Outside the samples, the clock is taken to run at its mean speed.
    pub fn ticks_at(&self, cycle: u64) -> Option<f64> {
        let &[first, .., last] = self.samples.as_slice() else { return None };
        let (from, rate) = match self.samples.partition_point(|sample| sample.cycle <= cycle) {
            0 => (first, first.rate_to(last)),
            after if after == self.samples.len() => (last, first.rate_to(last)),
            after => (self.samples[after - 1], self.samples[after - 1].rate_to(self.samples[after])),
        };
        let cycles = if cycle < from.cycle { -((from.cycle - cycle) as f64) } else { (cycle - from.cycle) as f64 };
        Some((from.ticks - first.ticks) as f64 + cycles * rate)
    }

    fn clock_word(&mut self, cycle: u64, word: u32) {
        match self.reading.as_deref() {
            None => self.reading = (word == CLOCK).then(Vec::new),
            // The low half is read before and after the high half, so a carry between them shows.
            Some(&[low, high]) => {
                let high = high.wrapping_add(u32::from(word < low));
                self.reading = None;
                self.sample(cycle, (u64::from(high) << 32) | u64::from(word), u64::BITS);
            }
            Some(_) => self.reading.get_or_insert_default().push(word),
        }
    }

    fn sample(&mut self, cycle: u64, value: u64, bits: u32) {
        if value == 0 {
            return;
        }
        self.counter_bits = bits;
        let mut ticks = value;
        if let Some(last) = self.samples.last() {
            let mask = u64::MAX >> (u64::BITS - bits);
            let step = value.wrapping_sub(last.ticks) & mask;
            // A step of over half the counter's range is one backwards.
            match last.ticks.checked_add(step) {
                Some(next) if cycle > last.cycle && (1..=mask / 2).contains(&step) => ticks = next,
                _ => return,
            }
        }
        if self.samples.len() == Self::SAMPLE_LIMIT {
            self.thin();
        }
        self.samples.push(Sample { cycle, ticks });
    }

    /// Drops a quarter of the samples: of every other one, those nearest to the line between their neighbours.
    fn thin(&mut self) {
        let samples = &self.samples;
        let error = |at: usize| {
            let (before, sample, after) = (samples[at - 1], samples[at], samples[at + 1]);
            (before.rate_to(sample) - before.rate_to(after)).abs() * (sample.cycle - before.cycle) as f64
        };
        let mut candidates: Vec<(f64, usize)> = (1..samples.len() - 1).step_by(2).map(|at| (error(at), at)).collect();
        let half = candidates.len() / 2;
        candidates.select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0));
        let mut keep = vec![true; samples.len()];
        candidates[..half].iter().for_each(|&(_, at)| keep[at] = false);
        let mut keep = keep.into_iter();
        self.samples.retain(|_| keep.next() == Some(true));
    }
}
