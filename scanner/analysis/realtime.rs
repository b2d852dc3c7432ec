//! Ties one stream's shader cycles to the GPU's real-time counter, which all shader engines share.

use super::Activity;
use super::dispatch::markers::{CLOCK, Markers};
use crate::tables::Kind;
use crate::tables::meaning::Role;
use crate::token::{Arch, Index, Token};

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
pub struct RealTime(Activity);

impl RealTime {
    /// The most samples that are kept. Past it, those that their neighbours predict best are dropped.
    pub const SAMPLE_LIMIT: usize = 4096;

    /// The state at the start of a stream.
    pub fn new(arch: Arch) -> Self {
        Self(Activity::new(arch, None, None).without_waves())
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        Index::kinds(arch, |role| matches!(role, Role::RealTime { .. } | Role::RegisterWrite(_)))
    }

    /// Takes in the stream's next tokens.
    pub fn push(&mut self, tokens: &[Token]) {
        self.0.push(tokens, |_, _| {});
    }

    /// The samples, rising in both cycles and ticks. The first and the last are always kept.
    pub fn samples(&self) -> &[Sample] {
        &self.0.samples().samples
    }

    /// The counter's ticks per second, if a marker gave them.
    pub fn frequency(&self) -> Option<u64> {
        self.0.samples().frequency
    }

    /// The width of the counter as the stream shows it. Two streams' ticks agree only in this many low bits.
    pub fn counter_bits(&self) -> u32 {
        self.0.samples().counter_bits
    }

    /// The ticks from the first sample to `cycle`, negative before it. It takes two samples.
    ///
    /// Outside the samples, the clock is taken to run at its mean speed.
    pub fn ticks_at(&self, cycle: u64) -> Option<f64> {
        self.0.samples().ticks_at(cycle)
    }

    pub(crate) fn to_samples(&self) -> Samples {
        self.0.samples().clone()
    }
}

/// What one stream says of the real-time counter.
#[derive(Clone)]
pub(crate) struct Samples {
    samples: Vec<Sample>,
    /// The words so far of a reading that software sends as markers.
    reading: Option<Vec<u32>>,
    /// Ticks per second, if a marker gave them.
    pub(crate) frequency: Option<u64>,
    pub(crate) counter_bits: u32,
}

impl Default for Samples {
    fn default() -> Self {
        Self { samples: Vec::new(), reading: None, frequency: None, counter_bits: u64::BITS }
    }
}

impl Samples {
    /// The counter's value at the first sample.
    pub(crate) fn first_ticks(&self) -> Option<u64> {
        self.samples.first().map(Sample::ticks)
    }

    /// The mean ticks per cycle. It takes two samples.
    pub(crate) fn mean_rate(&self) -> Option<f64> {
        let &[first, .., last] = self.samples.as_slice() else { return None };
        Some(first.rate_to(last))
    }

    /// See [`RealTime::ticks_at`].
    pub(crate) fn ticks_at(&self, cycle: u64) -> Option<f64> {
        let &[first, .., last] = self.samples.as_slice() else { return None };
        let (from, rate) = match self.samples.partition_point(|sample| sample.cycle <= cycle) {
            0 => (first, first.rate_to(last)),
            after if after == self.samples.len() => (last, first.rate_to(last)),
            after => (self.samples[after - 1], self.samples[after - 1].rate_to(self.samples[after])),
        };
        let cycles = if cycle < from.cycle { -((from.cycle - cycle) as f64) } else { (cycle - from.cycle) as f64 };
        Some((from.ticks - first.ticks) as f64 + cycles * rate)
    }

    /// Takes note of the state that a word on the other marker register has left.
    pub(super) fn note_markers(&mut self, markers: &Markers) {
        self.frequency = markers.frequency();
        if !markers.enabled() {
            // Other software alternates between the two registers; a reading's words come in a row.
            self.reading = None;
        }
    }

    /// Takes in a word of the clock's marker register, and gives the sample that it completes.
    pub(super) fn add_word(&mut self, cycle: u64, word: u32) -> Option<Sample> {
        match self.reading.as_deref() {
            None => self.reading = (word == CLOCK).then(Vec::new),
            // The low half is read before and after the high half, so a carry between them shows.
            Some(&[low, high]) => {
                let high = high.wrapping_add(u32::from(word < low));
                self.reading = None;
                return self.add(cycle, (u64::from(high) << 32) | u64::from(word), u64::BITS);
            }
            Some(_) => self.reading.get_or_insert_default().push(word),
        }
        None
    }

    /// Takes in a value of a counter of this many `bits`. One that does not follow the last is dropped.
    pub(super) fn add(&mut self, cycle: u64, value: u64, bits: u32) -> Option<Sample> {
        if value == 0 {
            return None;
        }
        self.counter_bits = bits;
        let mut ticks = value;
        if let Some(last) = self.samples.last() {
            let mask = u64::MAX >> (u64::BITS - bits);
            let step = value.wrapping_sub(last.ticks) & mask;
            // A step of over half the counter's range is one backwards.
            if cycle <= last.cycle || !(1..=mask / 2).contains(&step) {
                return None;
            }
            ticks = last.ticks.checked_add(step)?;
        }
        if self.samples.len() == RealTime::SAMPLE_LIMIT {
            self.thin();
        }
        self.samples.push(Sample { cycle, ticks });
        self.samples.last().copied()
    }

    /// Drops a quarter of the samples: of every other one, those nearest to the line between their neighbours.
    fn thin(&mut self) {
        let samples = &self.samples;
        let error = |at: usize| {
            let before = samples[at - 1];
            let sample = samples[at];
            let after = samples[at + 1];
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
