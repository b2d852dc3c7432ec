//! Sums over records, and how they differ from wave to wave.

use std::iter::Sum;
use std::ops::AddAssign;

/// The sums over some records, as AMD's tools give them. All but `hits` are in cycles.
///
/// Only a damaged stream's clock can make them overflow, and they then wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// How many records there are.
    pub hits: u64,
    /// Their durations, with the stalls. That is the time taken to issue, not the time until a result comes.
    pub latency: u64,
    /// Their stalls.
    pub stall: u64,
    /// The gaps before them, in which their wave had no instruction under way.
    pub idle: u64,
}

impl Totals {
    /// Latency plus idle time, which is what hot spots are ranked by. Stall alone would hide barriers.
    pub fn cost(&self) -> u64 {
        self.latency.saturating_add(self.idle)
    }

    /// What takes these sums away again when it is added.
    pub(super) fn negated(self) -> Self {
        let [hits, latency, stall, idle] = [self.hits, self.latency, self.stall, self.idle].map(u64::wrapping_neg);
        Self { hits, latency, stall, idle }
    }
}

impl AddAssign for Totals {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.hits = self.hits.wrapping_add(other.hits);
        self.latency = self.latency.wrapping_add(other.latency);
        self.stall = self.stall.wrapping_add(other.stall);
        self.idle = self.idle.wrapping_add(other.idle);
    }
}

impl Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

/// How the waves of a kernel differ. Only those count whose start and end are both in the trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PerWave {
    /// The cycles from a wave's start to its end.
    pub life: Spread,
    /// A wave's records.
    pub hits: Spread,
    /// A wave's [latency](Totals::latency).
    pub latency: Spread,
    /// A wave's [stall](Totals::stall).
    pub stall: Spread,
    /// A wave's [idle time](Totals::idle).
    pub idle: Spread,
}

impl PerWave {
    pub(super) fn add_wave(&mut self, life: u64, totals: Totals) {
        self.life.add(life);
        self.hits.add(totals.hits);
        self.latency.add(totals.latency);
        self.stall.add(totals.stall);
        self.idle.add(totals.idle);
    }

    pub(crate) fn join(&mut self, other: &Self) {
        self.life.join(&other.life);
        self.hits.join(&other.hits);
        self.latency.join(&other.latency);
        self.stall.join(&other.stall);
        self.idle.join(&other.idle);
    }
}

/// How some values are spread. It keeps whole numbers, so the order of the values makes no difference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spread {
    count: u64,
    sum: u128,
    sum_of_squares: u128,
    least: u64,
    most: u64,
}

impl Spread {
    /// Takes in one more value.
    pub fn add(&mut self, value: u64) {
        let sum = u128::from(value);
        self.join(&Self { count: 1, sum, sum_of_squares: sum * sum, least: value, most: value });
    }

    /// Takes in the values of `other`.
    pub fn join(&mut self, other: &Self) {
        if other.count > 0 {
            self.least = if self.count == 0 { other.least } else { self.least.min(other.least) };
            self.most = self.most.max(other.most);
            self.count += other.count;
            self.sum += other.sum;
            self.sum_of_squares = self.sum_of_squares.saturating_add(other.sum_of_squares);
        }
    }

    /// How many values there are. With none, every other figure is 0.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Their mean.
    pub fn mean(&self) -> f64 {
        self.sum as f64 / self.count.max(1) as f64
    }

    /// Their standard deviation as a sample, which is 0 for one value.
    pub fn deviation(&self) -> f64 {
        let squared_distances = self.sum_of_squares as f64 - self.sum as f64 * self.mean();
        if self.least == self.most { 0.0 } else { (squared_distances.max(0.0) / (self.count - 1) as f64).sqrt() }
    }

    /// The least of them.
    pub fn least(&self) -> u64 {
        self.least
    }

    /// The greatest of them.
    pub fn most(&self) -> u64 {
        self.most
    }
}
