//! The shader engines of one capture, on one axis.

use std::fmt;

use crate::analysis::RealTime;

/// Puts the engines of one capture on one axis, in microseconds, where their real-time samples allow it.
///
/// Otherwise times stay cycles within each engine, and those of two engines must not be compared. It prints as a phrase
/// that says which is the case.
#[derive(Clone)]
pub struct CaptureClock(Result<Shared, Unshared>);

#[derive(Clone)]
struct Shared {
    /// Each engine's samples, and the ticks from the axis's zero to the first of them.
    engines: Vec<(RealTime, f64)>,
    ticks_per_microsecond: f64,
}

#[derive(Clone, Copy)]
enum Unshared {
    NoSamples,
    NoFrequency,
}

impl CaptureClock {
    /// `engines` have each taken in a whole stream. Leave out those with nothing to place, as all must have samples.
    ///
    /// A frequency in the streams counts for more than [the container's](crate::container::Stream::realtime_hz).
    pub fn new(engines: impl IntoIterator<Item = RealTime>, container_hz: Option<u64>) -> Self {
        Self(Shared::new(engines.into_iter().collect(), container_hz))
    }

    /// Whether times are microseconds on one axis.
    pub fn is_shared(&self) -> bool {
        self.0.is_ok()
    }

    /// The unit of [`time`](Self::time): `µs` or `cycles`.
    pub fn unit(&self) -> &'static str {
        if self.is_shared() { "µs" } else { "cycles" }
    }

    /// The time of a cycle of the engine at this position among those given. It never falls as the cycle rises.
    ///
    /// A shared axis starts where the earliest stream does.
    ///
    /// # Panics
    ///
    /// If the clock is shared and has no engine at `position`.
    pub fn time(&self, position: usize, cycle: u64) -> f64 {
        let Ok(shared) = &self.0 else { return cycle as f64 };
        let (samples, first_sample) = &shared.engines[position];
        (first_sample + samples.ticks_at(cycle).unwrap_or(0.0)) / shared.ticks_per_microsecond
    }
}

impl Shared {
    fn new(engines: Vec<RealTime>, container_hz: Option<u64>) -> Result<Self, Unshared> {
        let starts: Option<Vec<f64>> = engines.iter().map(|engine| engine.ticks_at(0)).collect();
        let starts = starts.filter(|starts| !starts.is_empty()).ok_or(Unshared::NoSamples)?;
        let mut frequencies = engines.iter().filter_map(RealTime::frequency).chain(container_hz);
        let hz = frequencies.find(|&hz| hz > 0).ok_or(Unshared::NoFrequency)?;

        // A narrow counter may wrap between two engines' first samples, so take the short way round.
        let unused_bits = u64::BITS - engines.iter().map(RealTime::counter_bits).min().unwrap_or(u64::BITS);
        let first_ticks = |engine: &RealTime| engine.samples()[0].ticks();
        let after_first = |engine| first_ticks(engine).wrapping_sub(first_ticks(&engines[0])) << unused_bits;
        let offsets: Vec<f64> =
            engines.iter().map(|engine| (after_first(engine) as i64 >> unused_bits) as f64).collect();

        let zero = offsets.iter().zip(starts).map(|(offset, start)| offset + start).fold(f64::INFINITY, f64::min);
        let engines = engines.into_iter().zip(offsets.iter().map(|offset| offset - zero)).collect();
        Ok(Self { engines, ticks_per_microsecond: hz as f64 / 1e6 })
    }
}

impl fmt::Display for CaptureClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Ok(_) => "microseconds, on one clock for all engines",
            Err(Unshared::NoSamples) => {
                "cycles within each engine, as there are too few real-time samples to align them"
            }
            Err(Unshared::NoFrequency) => "cycles within each engine, as the real-time clock's frequency is unknown",
        })
    }
}

impl fmt::Debug for CaptureClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CaptureClock({self})")
    }
}
