//! The shader engines of one run, on one axis.

use std::fmt;

use crate::analysis::{Activity, RealTime, Samples};
use crate::container::Stream;

/// Puts the engines of one run on one axis, where their real-time samples allow it.
///
/// The axis is in microseconds if the real-time clock's frequency is known or can be assumed. Without samples, times stay
/// cycles within each engine, and those of two engines must not be compared. It prints as a phrase that says which is the
/// case, and what was assumed.
#[derive(Clone)]
pub struct CaptureClock(Result<Aligned, Unaligned>);

#[derive(Clone)]
struct Aligned {
    /// Each engine's samples, and the ticks from the axis's zero to the first of them. One with too few has `None`.
    engines: Vec<Option<(Samples, f64)>>,
    /// With no frequency, the unit is the mean cycle of one engine.
    frequency: Option<Frequency>,
    ticks_per_unit: f64,
    /// The ticks in that cycle.
    ticks_per_cycle: f64,
}

#[derive(Clone, Copy)]
enum Unaligned {
    NoSamples,
    NoFrequency,
}

/// The ticks of the real-time clock in a second. Of two, the lesser in order counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Frequency {
    Forced(u64),
    Marked(u64),
    OfContainer(u64),
    Assumed(u64),
}

impl Frequency {
    fn hz(self) -> u64 {
        let (Self::Forced(hz) | Self::Marked(hz) | Self::OfContainer(hz) | Self::Assumed(hz)) = self;
        hz
    }
}

/// What one stream brings to its run's clock.
#[derive(Clone)]
pub(crate) struct EngineClock {
    samples: Samples,
    frequency: Option<Frequency>,
    has_waves: bool,
}

impl EngineClock {
    /// `activity` has taken in all of `stream`.
    pub(crate) fn new(stream: &Stream, activity: &Activity) -> Self {
        let samples = activity.samples().clone();
        let usual = stream.chip().map_or(stream.arch().realtime_hz(), |chip| chip.realtime_hz());
        let frequencies = [
            stream.forced_hz().map(Frequency::Forced),
            samples.frequency.map(Frequency::Marked),
            stream.realtime_hz().map(Frequency::OfContainer),
            usual.map(Frequency::Assumed),
        ];
        let frequency = frequencies.into_iter().flatten().find(|frequency| frequency.hz() > 0);
        Self { samples, frequency, has_waves: activity.waves() > 0 }
    }
}

impl CaptureClock {
    /// `engines` have each taken in a whole stream. Leave out those with nothing to place, as all must have samples.
    ///
    /// A frequency in the streams counts for more than [the container's](crate::container::Stream::realtime_hz). None is
    /// assumed, and with none the engines are not aligned.
    pub fn new(engines: impl IntoIterator<Item = RealTime>, container_hz: Option<u64>) -> Self {
        let engine_clock = |engine: RealTime| {
            let frequencies = [engine.frequency().map(Frequency::Marked), container_hz.map(Frequency::OfContainer)];
            let frequency = frequencies.into_iter().flatten().find(|frequency| frequency.hz() > 0);
            EngineClock { samples: engine.to_samples(), frequency, has_waves: true }
        };
        let engines: Vec<EngineClock> = engines.into_iter().map(engine_clock).collect();
        match Self::of_run(&engines) {
            Self(Ok(Aligned { frequency: None, .. })) => Self(Err(Unaligned::NoFrequency)),
            clock => clock,
        }
    }

    /// The clock of a run. Its engines that ran waves decide, so that an idle one cannot spoil it.
    pub(crate) fn of_run<'a>(engines: impl IntoIterator<Item = &'a EngineClock>) -> Self {
        let engines: Vec<&EngineClock> = engines.into_iter().collect();
        Self(Aligned::new(&engines).ok_or(Unaligned::NoSamples))
    }

    /// Whether times are microseconds on one axis.
    pub fn is_shared(&self) -> bool {
        self.hz().is_some()
    }

    /// Whether times are on one axis, in whatever unit.
    pub fn is_aligned(&self) -> bool {
        self.0.is_ok()
    }

    /// The real-time clock's frequency, if the axis is in microseconds.
    pub fn hz(&self) -> Option<u64> {
        self.0.as_ref().ok()?.frequency.map(Frequency::hz)
    }

    /// Whether that frequency is only the usual one for the chip, since nothing recorded it.
    pub fn is_assumed(&self) -> bool {
        matches!(self.0, Ok(Aligned { frequency: Some(Frequency::Assumed(_)), .. }))
    }

    /// The unit of [`time`](Self::time): `µs` or `cycles`.
    pub fn unit(&self) -> &'static str {
        if self.is_shared() { "µs" } else { "cycles" }
    }

    /// Whether the axis is shared, but the engine at this position has too few samples to be placed on it.
    #[cfg(feature = "timeline")]
    pub(crate) fn leaves_out(&self, position: usize) -> bool {
        self.0.as_ref().is_ok_and(|aligned| aligned.engines[position].is_none())
    }

    /// The time of a cycle of the engine at this position among those given. It never falls as the cycle rises.
    ///
    /// A shared axis starts where the earliest stream does.
    ///
    /// # Panics
    ///
    /// If the clock is shared and has no engine at `position`.
    pub fn time(&self, position: usize, cycle: u64) -> f64 {
        let Ok(aligned) = &self.0 else { return cycle as f64 };
        let ticks = match &aligned.engines[position] {
            Some((samples, first_sample)) => first_sample + samples.ticks_at(cycle).unwrap_or(0.0),
            None => cycle as f64 * aligned.ticks_per_cycle,
        };
        ticks / aligned.ticks_per_unit
    }
}

impl Aligned {
    fn new(engines: &[&EngineClock]) -> Option<Self> {
        let any_has_waves = engines.iter().any(|engine| engine.has_waves);
        let is_placed = |engine: &EngineClock| engine.samples.mean_rate().is_some();
        if engines.iter().any(|engine| engine.has_waves && !is_placed(engine)) {
            return None;
        }
        let placed = || engines.iter().filter(|engine| is_placed(engine));
        let reference = placed().find(|engine| engine.has_waves || !any_has_waves)?;
        let ticks_per_cycle = reference.samples.mean_rate()?;
        let reference_ticks = reference.samples.first_ticks()?;

        // A narrow counter may wrap between two engines' first samples, so take the short way round.
        let unused_bits = u64::BITS - placed().map(|engine| engine.samples.counter_bits).min()?;
        let first_sample = |engine: &EngineClock| {
            let ticks = engine.samples.first_ticks()?.wrapping_sub(reference_ticks);
            Some(((ticks << unused_bits) as i64 >> unused_bits) as f64)
        };
        let starts = placed().filter_map(|engine| Some(first_sample(engine)? + engine.samples.ticks_at(0)?));
        let zero = starts.fold(f64::INFINITY, f64::min);
        let place = |engine: &&EngineClock| {
            let first_sample = first_sample(engine).filter(|_| is_placed(engine))?;
            Some((engine.samples.clone(), first_sample - zero))
        };

        let frequency = engines.iter().filter_map(|engine| engine.frequency).min();
        let ticks_per_unit = frequency.map_or(ticks_per_cycle, |frequency| frequency.hz() as f64 / 1e6);
        Some(Self { engines: engines.iter().map(place).collect(), frequency, ticks_per_unit, ticks_per_cycle })
    }
}

impl fmt::Display for CaptureClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MICROSECONDS: &str = "microseconds, on one clock for all engines";
        const APART: &str = "cycles within each engine";
        match self.0.as_ref().map(|aligned| aligned.frequency) {
            Ok(Some(Frequency::Assumed(hz))) => write!(f, "{MICROSECONDS}, assumed to tick at {} MHz", hz as f64 / 1e6),
            Ok(Some(_)) => f.write_str(MICROSECONDS),
            Ok(None) => f.write_str("mean cycles, on one clock for all engines, whose frequency is unknown"),
            Err(Unaligned::NoSamples) => write!(f, "{APART}, as there are too few real-time samples to align them"),
            Err(Unaligned::NoFrequency) => write!(f, "{APART}, as the real-time clock's frequency is unknown"),
        }
    }
}

impl fmt::Debug for CaptureClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CaptureClock({self})")
    }
}
