//! The figures that are compared, each with how much it varies by itself.

use super::measure::{Group, Measure};
use super::side::{Kernel, Traced};
use crate::analysis::Dispatch;
use crate::report::hotspots::{Cause, PerWave, Spread, Totals};

/// Works a figure out for each side.
#[derive(Clone, Copy)]
struct Both<'a>([&'a Kernel; 2]);

impl Both<'_> {
    fn of<T: Into<Option<f64>>>(self, figure: impl Fn(&Kernel) -> T) -> [Option<f64>; 2] {
        self.0.map(|kernel| figure(kernel).into())
    }

    fn traced<T: Into<Option<f64>>>(self, figure: impl Fn(&Traced) -> T) -> [Option<f64>; 2] {
        self.of(|kernel| figure(&kernel.traced).into().filter(|_| kernel.traced.waves > 0))
    }
}

pub(super) fn all(before: &Kernel, after: &Kernel) -> Vec<Measure> {
    let both = Both([before, after]);
    let mut measures = time(both);
    measures.extend(resources(both));
    measures.extend(traced(both));
    measures.extend(causes(both));
    measures.retain(|measure| measure.before.is_some() || measure.after.is_some());
    measures
}

pub(super) fn duration(before: &Kernel, after: &Kernel) -> Measure {
    let both = Both([before, after]);
    let cycles = both.of(|kernel| (kernel.cycles > 0).then(|| dispatch_cycles(kernel)));
    Measure::new(Group::Time, "dispatch_cycles", "cycles of a dispatch", cycles).varying_by(both.of(dispatch_deviation))
}

fn dispatch_cycles(kernel: &Kernel) -> f64 {
    kernel.cycles as f64 / kernel.dispatches as f64
}

/// It takes two values to have one.
fn deviation(spread: &Spread) -> Option<f64> {
    (spread.count() > 1).then(|| spread.deviation())
}

/// The deviation among the dispatches, or that which the waves imply if it is greater.
///
/// A slot runs some waves one after another during a dispatch, and the variances of their lives add up.
fn dispatch_deviation(kernel: &Kernel) -> Option<f64> {
    let waves_in_turn = (dispatch_cycles(kernel) / kernel.lives.mean().max(1.0)).clamp(1.0, kernel.waves as f64);
    let implied = deviation(&kernel.lives).map(|of_life| of_life * waves_in_turn.sqrt());
    [implied, deviation(&kernel.durations)].into_iter().flatten().reduce(f64::max)
}

/// The deviation of a `value` that varies by the same share as a dispatch's duration does.
fn in_proportion(kernel: &Kernel, value: Option<f64>) -> Option<f64> {
    Some(value? * dispatch_deviation(kernel)? / dispatch_cycles(kernel).max(1.0))
}

fn time(both: Both) -> Vec<Measure> {
    let [before, after] = both.0;
    let measure = |name, label, values| Measure::new(Group::Time, name, label, values);
    let microseconds = |kernel: &Kernel| Some(kernel.microseconds? / kernel.dispatches as f64);
    let cycles = |kernel: &Kernel| Some(kernel.cycles as f64);
    let life = |kernel: &Kernel| (kernel.lives.count() > 0).then(|| kernel.lives.mean());
    let as_many_dispatches = before.dispatches == after.dispatches;
    vec![
        duration(before, after),
        measure("dispatch_microseconds", "µs of a dispatch", both.of(microseconds))
            .varying_by(both.of(|kernel| in_proportion(kernel, microseconds(kernel)))),
        measure("dispatches", "dispatches", both.of(|kernel| kernel.dispatches as f64)),
        measure("cycles", "cycles of all dispatches", both.of(cycles))
            .varying_by(both.of(|kernel| in_proportion(kernel, cycles(kernel))))
            .comparable_if(as_many_dispatches),
        measure("waves", "waves", both.of(|kernel| kernel.waves as f64)).comparable_if(as_many_dispatches),
        measure("wave_life", "cycles of a wave's life", both.of(life))
            .varying_by(both.of(|kernel| deviation(&kernel.lives))),
    ]
}

fn resources(both: Both) -> Vec<Measure> {
    let measure = |name, label, values| Measure::new(Group::Resources, name, label, values);
    let asked = |figure: fn(&Dispatch) -> Option<u32>| both.of(|kernel| figure(&kernel.first_dispatch?).map(f64::from));
    let threads = |kernel: &Kernel| Some(kernel.first_dispatch?.size().map(f64::from).iter().product());
    let limit = |kernel: &Kernel| kernel.occupancy_limit.map(|limit| limit.waves_per_simd);
    let mean_waves = |kernel: &Kernel| (kernel.cycles > 0).then(|| kernel.wave_cycles / kernel.cycles as f64);
    vec![
        measure("workgroup_threads", "threads of a workgroup", both.of(threads)),
        measure("vgprs", "VGPRs", asked(Dispatch::vgprs)),
        measure("sgprs", "SGPRs", asked(Dispatch::sgprs)),
        measure("lds_bytes", "bytes of LDS", asked(Dispatch::lds_bytes)),
        measure("occupancy_limit", "waves per SIMD, in theory", both.of(limit)),
        measure("peak_simd_waves", "waves per SIMD, at the peak", both.of(|kernel| f64::from(kernel.peak_simd_waves))),
        measure("mean_waves", "waves per engine, on average", both.of(mean_waves))
            .varying_by(both.of(|kernel| in_proportion(kernel, mean_waves(kernel)))),
    ]
}

/// One of AMD's sums: its names as a total and for one wave, its label, and where it is kept.
type Sum = ([&'static str; 2], &'static str, fn(&Totals) -> u64, fn(&PerWave) -> &Spread);

const SUMS: [Sum; 4] = [
    (["hits", "hits_per_wave"], "instructions (hits)", |totals| totals.hits, |waves| &waves.hits),
    (["latency", "latency_per_wave"], "latency", |totals| totals.latency, |waves| &waves.latency),
    (["stall", "stall_per_wave"], "stall", |totals| totals.stall, |waves| &waves.stall),
    (["idle", "idle_per_wave"], "idle", |totals| totals.idle, |waves| &waves.idle),
];

fn traced(both: Both) -> Vec<Measure> {
    let [before, after] = both.0.map(|kernel| kernel.traced.waves);
    let totals = SUMS.map(|([name, _], label, sum, spread)| {
        let deviations = both.traced(|traced| Some(deviation(spread(&traced.per_wave))? * traced.waves as f64));
        Measure::new(Group::Totals, name, label, both.of(|kernel| sum(&kernel.traced.totals) as f64))
            .varying_by(deviations)
            .comparable_if(before == after)
    });
    let per_wave = SUMS.map(|([_, name], label, sum, spread)| {
        Measure::new(Group::PerWave, name, label, both.traced(|traced| traced.each(sum(&traced.totals))))
            .varying_by(both.traced(|traced| deviation(spread(&traced.per_wave))))
    });
    let waves = Measure::new(Group::Totals, "traced_waves", "waves", both.of(|kernel| kernel.traced.waves as f64));
    [waves].into_iter().chain(totals).chain(per_wave).collect()
}

/// The causes that either side has, the greatest rise first.
fn causes(both: Both) -> Vec<Measure> {
    // Without its code, a side cannot tell its waits apart as the other does.
    let [before, after] = both.0.map(|kernel| kernel.traced.instructions.is_empty());
    let is_told_alike = |cause| before == after || matches!(cause, Cause::VectorMemoryQueue | Cause::IssueSlot);
    let measure = |&cause: &Cause| {
        let cycles = both.traced(|traced| traced.each(traced.causes.get(cause)));
        Measure::new(Group::Causes, cause.name(), cause.description(), cycles)
            .varying_by(both.traced(|traced| cause_deviation(traced, cause)))
            .comparable_if(is_told_alike(cause))
    };
    let mut measures = Vec::from_iter(Cause::ALL.iter().map(measure));
    measures.retain(|measure| measure.before > Some(0.0) || measure.after > Some(0.0));
    measures.sort_by(|a, b| b.change().unwrap_or(0.0).total_cmp(&a.change().unwrap_or(0.0)));
    measures
}

/// Causes are not kept wave by wave, so each takes the deviation of the sum that it is a part of.
pub(super) fn cause_deviation(traced: &Traced, cause: Cause) -> Option<f64> {
    let waves = &traced.per_wave;
    let cycles = traced.each(traced.causes.get(cause));
    match cause {
        Cause::Issuing => Some(deviation(&waves.hits)? * cycles / waves.hits.mean()),
        Cause::OperandsOrFetch => deviation(&waves.idle),
        _ => Some(deviation(&waves.stall)?.min(cycles)),
    }
}
