//! Joins the engines of one capture.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::kernels::{Identity, Kernel};
use super::lives::Lives;
use super::unit::Unit;
use super::{Engine, KernelSummary, Plot, Summary, Verdict};
use crate::container::{Run, Stream};
use crate::run::CaptureClock;
use crate::token::Arch;

const PLOT_PARTS: usize = 48;

pub(super) struct Capture {
    run: Run,
    arch: Arch,
    container_hz: Option<u64>,
    pub(super) engines: Vec<Engine>,
}

impl Capture {
    pub(super) fn of(stream: &Stream) -> Self {
        Self { run: stream.run().clone(), arch: stream.arch(), container_hz: stream.realtime_hz(), engines: Vec::new() }
    }

    pub(super) fn summarize(self) -> Summary {
        let Self { run, arch, container_hz, mut engines } = self;
        engines.sort_by_key(|engine| engine.number);
        // An engine without waves needs no place on the clock, so those with waves come first.
        let (active, quiet): (Vec<&Engine>, Vec<&Engine>) = engines.iter().partition(|engine| engine.has_waves());
        let clock = CaptureClock::new(active.iter().map(|engine| engine.real_time.clone()), container_hz);

        let mut shares: BTreeMap<Identity, Vec<Share>> = BTreeMap::new();
        for (position, &engine) in active.iter().chain(&quiet).enumerate() {
            for kernel in &engine.kernels {
                shares.entry(kernel.identity()).or_default().push(Share { engine, kernel, position, clock: &clock });
            }
        }
        let spans = Spans::of(shares.values().flatten(), active.len());
        let mut kernels: Vec<_> = shares.values().map(|shares| summarize_kernel(shares, &spans)).collect();
        kernels.sort_by_key(|kernel| (Reverse(kernel.cycles), kernel.dispatch.map(|dispatch| dispatch.index())));
        kernels.sort_by(|a, b| b.microseconds.unwrap_or(0.0).total_cmp(&a.microseconds.unwrap_or(0.0)));

        let traced_unit = Unit::summarize(engines.iter().map(|engine| &engine.unit));
        Summary {
            run,
            arch,
            engines: engines.iter().map(|engine| engine.number).collect(),
            bytes: engines.iter().map(|engine| engine.bytes).sum(),
            verdicts: Verdict::of(&engines, traced_unit.is_some()),
            clock,
            kernels,
            traced_unit,
        }
    }
}

/// What one engine did for one kernel.
struct Share<'a> {
    engine: &'a Engine,
    kernel: &'a Kernel,
    /// The engine's position on the clock.
    position: usize,
    clock: &'a CaptureClock,
}

impl Share<'_> {
    fn time(&self, cycle: u64) -> f64 {
        self.clock.time(self.position, cycle)
    }

    fn times(&self, cycles: &Range<u64>) -> Range<f64> {
        self.time(cycles.start)..self.time(cycles.end)
    }

    /// From its first wave to the end of its last.
    fn span(&self) -> Option<Range<f64>> {
        self.kernel.occupancy.span().map(|span| self.times(&span))
    }

    /// The length of the stretches that were not kept, at the mean speed of the engine's clock.
    fn unkept_time(&self) -> f64 {
        let Some(span) = self.kernel.occupancy.span().filter(|span| !span.is_empty()) else { return 0.0 };
        let kept = self.kernel.stretches.iter().map(|stretch| stretch.end - stretch.start).fold(0, u64::saturating_add);
        let times = self.times(&span);
        (self.kernel.cycles - kept) as f64 * (times.end - times.start) / (span.end - span.start) as f64
    }
}

/// When there were waves of any kernel.
struct Spans {
    by_position: Vec<Option<Range<f64>>>,
    all: Option<Range<f64>>,
}

impl Spans {
    fn of<'a>(shares: impl Iterator<Item = &'a Share<'a>>, engines: usize) -> Self {
        let mut spans = Self { by_position: vec![None; engines], all: None };
        for (position, span) in shares.filter_map(|share| Some((share.position, share.span()?))) {
            for known in [&mut spans.by_position[position], &mut spans.all] {
                let known = known.get_or_insert(span.clone());
                *known = known.start.min(span.start)..known.end.max(span.end);
            }
        }
        spans
    }
}

fn summarize_kernel(shares: &[Share], spans: &Spans) -> KernelSummary {
    let kernels = || shares.iter().map(|share| share.kernel);
    let with_waves = || shares.iter().filter(|share| share.kernel.waves > 0);
    let timed: Vec<&Share> = shares.iter().filter(|share| share.span().is_some()).collect();
    let is_shared = shares[0].clock.is_shared();

    let longest = timed.iter().copied().min_by_key(|share| Reverse(share.kernel.cycles));
    let end = |share: &Share| share.span().map_or(0.0, |span| span.end);
    let last = timed.iter().max_by(|a, b| end(a).total_cmp(&end(b))).filter(|_| is_shared || timed.len() == 1);
    let plot = match longest {
        Some(_) if is_shared => spans.all.clone().map(|axis| plot(&timed, axis)),
        Some(longest) => spans.by_position[longest.position].clone().map(|axis| plot(&[longest], axis)),
        None => None,
    };
    let mut lives = Lives::default();
    kernels().for_each(|kernel| lives.merge(&kernel.lives));
    let wave_cycles: f64 = kernels().map(|kernel| kernel.occupancy.wave_cycles() as f64).sum();
    KernelSummary {
        dispatch: shares[0].kernel.first,
        name: kernels().find_map(|kernel| kernel.name.clone()),
        dispatches: kernels().map(|kernel| kernel.dispatches).max().unwrap_or(0),
        cycles: longest.map_or(0, |share| share.kernel.cycles),
        microseconds: is_shared.then(|| time_running(&timed)),
        waves: kernels().map(|kernel| kernel.waves).sum(),
        life: lives.summarize(),
        engines: with_waves().map(|share| share.engine.number).collect(),
        units: kernels().map(|kernel| kernel.units.len() as u64).sum(),
        peak_waves: kernels().map(|kernel| kernel.occupancy.peak()).max().unwrap_or(0),
        mean_waves: wave_cycles / kernels().map(|kernel| kernel.cycles as f64).sum::<f64>().max(1.0),
        peak_simd_waves: kernels().map(|kernel| kernel.peak_simd_waves).max().unwrap_or(0),
        longest_engine: longest.and_then(|share| share.engine.number),
        last_engine: last.and_then(|share| share.engine.number),
        plot,
    }
}

fn plot(shares: &[&Share], axis: Range<f64>) -> Plot {
    let mut waves = vec![0.0; PLOT_PARTS];
    shares.iter().for_each(|share| share.kernel.occupancy.add_to(&mut waves, axis.clone(), |cycle| share.time(cycle)));
    Plot { axis, waves }
}

/// The length of the union of all engines' stretches, on a shared clock.
fn time_running(shares: &[&Share]) -> f64 {
    let times = shares.iter().flat_map(|share| share.kernel.stretches.iter().map(|stretch| share.times(stretch)));
    let mut stretches: Vec<Range<f64>> = times.collect();
    stretches.sort_by(|a, b| a.start.total_cmp(&b.start));
    let (mut total, mut covered) = (0.0, f64::NEG_INFINITY);
    for stretch in stretches {
        total += (stretch.end - stretch.start.max(covered)).max(0.0);
        covered = covered.max(stretch.end);
    }
    total + shares.iter().map(|share| share.unkept_time()).fold(0.0, f64::max)
}
