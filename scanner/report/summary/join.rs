//! Joins the engines of one run.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::kernels::Kernel;
use super::lives::Lives;
use super::mix::Counts;
use super::unit::Unit;
use super::{Engine, KernelSummary, Plot, Summary, Verdict};
use crate::analysis::Dispatch;
use crate::analysis::instruction::barriers_are_pairs;
use crate::run::{CaptureClock, RunResults};
use crate::token::{Arch, Chip, OccupancyLimit};

const PLOT_PARTS: usize = 48;

pub(super) fn summarize(results: RunResults<Engine>) -> Summary {
    summarize_with_parts(results, PLOT_PARTS)
}

/// The same, with plots of this many parts.
pub(crate) fn summarize_with_parts(results: RunResults<Engine>, plot_parts: usize) -> Summary {
    let RunResults { run, arch, chip, engines, unread } = results;
    let faults = engines
        .iter()
        .flat_map(|engine| engine.result.outcome.faults().into_iter().map(|fault| (engine.stream.clone(), fault)));
    let faults = faults.collect();
    let engines: Vec<Engine> = engines.into_iter().map(|engine| engine.result).collect();
    let clock = CaptureClock::of_run(engines.iter().map(|engine| &engine.clock));

    let shares = shares_by_kernel(&engines, &clock);
    let spans = Spans::of(shares.iter().flatten(), engines.len());
    let mut kernels: Vec<_> =
        shares.iter().map(|shares| summarize_kernel(shares, &spans, plot_parts, arch, chip)).collect();
    kernels.sort_by_key(|kernel| (Reverse(kernel.cycles), kernel.dispatch.map(|dispatch| dispatch.index())));
    kernels.sort_by(|a, b| b.microseconds.unwrap_or(0.0).total_cmp(&a.microseconds.unwrap_or(0.0)));
    kernels.sort_by_key(|kernel| kernel.kernel.stage().is_some());

    let traced_unit = Unit::summarize(arch, engines.iter().map(|engine| &engine.unit));
    let limits: BTreeSet<_> = engines.iter().flat_map(|engine| &engine.limits).copied().collect();
    Summary {
        run,
        arch,
        chip,
        engines: engines.iter().map(|engine| engine.number).collect(),
        bytes: engines.iter().map(|engine| engine.outcome.bytes()).sum(),
        verdicts: Verdict::of(
            &engines,
            &unread,
            traced_unit.is_some() || engines.iter().any(|engine| engine.has_records),
        ),
        faults,
        limits: limits.into_iter().collect(),
        clock,
        kernels,
        traced_unit,
    }
}

/// For each kernel, in the order in which they first appear, the share of each engine that saw it.
fn shares_by_kernel<'a>(engines: &'a [Engine], clock: &'a CaptureClock) -> Vec<Vec<Share<'a>>> {
    let mut numbers = HashMap::new();
    let mut shares: Vec<Vec<Share>> = Vec::new();
    for (position, engine) in engines.iter().enumerate() {
        for kernel in &engine.kernels {
            let number = *numbers.entry(&kernel.identity).or_insert_with(|| {
                shares.push(Vec::new());
                shares.len() - 1
            });
            shares[number].push(Share { engine, kernel, position, clock });
        }
    }
    shares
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

fn summarize_kernel(
    shares: &[Share],
    spans: &Spans,
    plot_parts: usize,
    arch: Arch,
    chip: Option<Chip>,
) -> KernelSummary {
    let kernels = || shares.iter().map(|share| share.kernel);
    let with_waves = || shares.iter().filter(|share| share.kernel.waves > 0);
    let timed: Vec<&Share> = shares.iter().filter(|share| share.span().is_some()).collect();
    let clock = shares[0].clock;

    let longest = timed.iter().copied().min_by_key(|share| Reverse(share.kernel.cycles));
    let end = |share: &Share| share.span().map_or(0.0, |span| span.end);
    let last = timed.iter().max_by(|a, b| end(a).total_cmp(&end(b))).filter(|_| clock.is_aligned() || timed.len() == 1);
    let plot = match longest {
        Some(_) if clock.is_aligned() => spans.all.clone().map(|axis| plot(&timed, axis, plot_parts)),
        Some(longest) => spans.by_position[longest.position].clone().map(|axis| plot(&[longest], axis, plot_parts)),
        None => None,
    };
    let mut lives = Lives::default();
    kernels().for_each(|kernel| lives.merge(&kernel.lives));
    let wave_cycles: f64 = kernels().map(|kernel| kernel.occupancy.wave_cycles() as f64).sum();
    let mut counts = Counts::default();
    kernels().filter_map(|kernel| kernel.instructions.as_deref()).for_each(|more| counts.add(more));
    let identity = &shares[0].kernel.identity;
    let dispatch = shares[0].kernel.first;
    let differs = |kernel: &Kernel| kernel.first.zip(dispatch).is_some_and(|(own, first)| !own.uses_the_same(&first));
    KernelSummary {
        kernel: identity.clone(),
        dispatch,
        resources_vary: kernels().any(|kernel| kernel.resources_vary || differs(kernel)),
        occupancy_limit: dispatch.and_then(|dispatch| occupancy_limit(&dispatch, arch, chip)),
        mix: counts.mix(barriers_are_pairs(arch)),
        name: identity.name().map(|name| name.name().clone()),
        dispatches: kernels().map(|kernel| kernel.dispatches).max().unwrap_or(0),
        cycles: longest.map_or(0, |share| share.kernel.cycles),
        microseconds: clock.is_shared().then(|| time_running(&timed)),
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

/// With the chip unknown there is a limit only if it is the same on every chip of the generation.
fn occupancy_limit(dispatch: &Dispatch, arch: Arch, chip: Option<Chip>) -> Option<OccupancyLimit> {
    if let Some(chip) = chip {
        return dispatch.occupancy_limit(chip);
    }
    let mut limits = arch.chips().map(|chip| dispatch.occupancy_limit(chip));
    let first = limits.next()?;
    let is_assumed = dispatch.vgprs_are_assumed() || dispatch.lds_is_assumed();
    first.filter(|_| !is_assumed && limits.all(|limit| limit == first))
}

fn plot(shares: &[&Share], axis: Range<f64>, parts: usize) -> Plot {
    let mut waves = vec![0.0; parts];
    shares.iter().for_each(|share| share.kernel.occupancy.add_to(&mut waves, axis.clone(), |cycle| share.time(cycle)));
    Plot { axis, waves }
}

/// The length of the union of all engines' stretches, on a shared clock.
fn time_running(shares: &[&Share]) -> f64 {
    let times = shares.iter().flat_map(|share| share.kernel.stretches.iter().map(|stretch| share.times(stretch)));
    let mut stretches: Vec<Range<f64>> = times.collect();
    stretches.sort_by(|a, b| a.start.total_cmp(&b.start));
    let mut total = 0.0;
    let mut covered = f64::NEG_INFINITY;
    for stretch in stretches {
        total += (stretch.end - stretch.start.max(covered)).max(0.0);
        covered = covered.max(stretch.end);
    }
    total + shares.iter().map(|share| share.unkept_time()).fold(0.0, f64::max)
}
