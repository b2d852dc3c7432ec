//! A summary for scripts.

use serde_json::{Map, Value, json};
use sqtt::hotspots::KernelHotspots;
use sqtt::summary::{Gap, KernelSummary, Limit, Summary, TracedUnit, Verdict};
use sqtt::{Dispatch, InstructionClass};

use super::{hot, words};

/// The summary as one line.
pub fn line(summary: &Summary, hotspots: &hot::ByKernel) -> String {
    let mut line = overview(summary).to_string();
    // A value takes many times the memory of its text, so the kernels are written one by one.
    line.pop();
    let text = |each: &KernelSummary| kernel(each, hotspots.get(&each.kernel).copied()).to_string();
    let kernels = Vec::from_iter(summary.kernels.iter().map(text));
    format!("{line},\"kernels\":[{}]}}\n", kernels.join(","))
}

/// All but the kernels.
fn overview(summary: &Summary) -> Value {
    let limit = |limit: &Limit| json!({"name": limit.name(), "message": limit.to_string()});
    json!({
        "capture": summary.run.to_string(),
        "arch": summary.arch.name(),
        "chip": summary.chip.map(|chip| chip.name()),
        "engines": summary.engines,
        "bytes": summary.bytes,
        "verdicts": Value::from_iter(summary.verdicts.iter().map(verdict)),
        "limits": Value::from_iter(summary.limits.iter().map(limit)),
        "shared_clock": summary.clock.is_shared(),
        "clock": {
            "aligned": summary.clock.is_aligned(),
            "hz": summary.clock.hz(),
            "hz_assumed": summary.clock.is_assumed(),
        },
        "traced_unit": summary.traced_unit.as_ref().map(traced_unit),
    })
}

fn verdict(verdict: &Verdict) -> Value {
    json!({
        "name": verdict.name(),
        "engines": verdict.engines(),
        "message": words::verdict(verdict),
        "next_step": verdict.next_step(),
    })
}

fn kernel(kernel: &KernelSummary, hotspots: Option<&KernelHotspots>) -> Value {
    let dispatch = kernel.dispatch;
    let hex = |value: u64| format!("{value:#x}");
    json!({
        "name": kernel.name.as_deref(),
        "mangled_name": kernel.kernel.name().map(|name| &**name.symbol()),
        "label": kernel.kernel.label(),
        "stage": kernel.kernel.stage().map(|stage| stage.name()),
        "entry": dispatch.map(|dispatch| hex(dispatch.entry())),
        "code_object": dispatch.and_then(|dispatch| dispatch.code_object()),
        "code_offset": dispatch.and_then(|dispatch| dispatch.code_offset()).map(hex),
        "size": dispatch.map(|dispatch| dispatch.size()),
        "vgprs": dispatch.and_then(|dispatch| dispatch.vgprs()),
        "sgprs": dispatch.and_then(|dispatch| dispatch.sgprs()),
        "lds_bytes": dispatch.and_then(|dispatch| dispatch.lds_bytes()),
        "scratch": dispatch.and_then(|dispatch| dispatch.scratch()),
        "wave_size": dispatch.and_then(|dispatch| dispatch.wave_size()),
        "assumed": dispatch.as_ref().map(assumed).unwrap_or_default(),
        "resources_vary": kernel.resources_vary,
        "theoretical_occupancy": kernel.occupancy_limit.map(|limit| json!({
            "waves_per_simd": limit.waves_per_simd,
            "wave_slots": limit.wave_slots,
            "limited_by": limit.limited_by.name(),
        })),
        "mix": mix(&kernel.mix),
        "hotspots": hotspots.map(hot::json),
        "dispatches": kernel.dispatches,
        "cycles": kernel.cycles,
        "microseconds": kernel.microseconds,
        "waves": kernel.waves,
        "life": kernel.life.map(|life| json!({"shortest": life.shortest, "median": life.median, "longest": life.longest})),
        "engines": kernel.engines,
        "units": kernel.units,
        "peak_waves": kernel.peak_waves,
        "mean_waves": kernel.mean_waves,
        "peak_simd_waves": kernel.peak_simd_waves,
        "longest_engine": kernel.longest_engine,
        "last_engine": kernel.last_engine,
        "plot": kernel.plot.as_ref().map(|plot| {
            let waves = Value::from_iter(plot.waves.iter().map(|waves| (waves * 100.0).round() / 100.0));
            json!({"start": plot.axis.start, "end": plot.axis.end, "waves": waves})
        }),
    })
}

/// The keys whose values rest on a guess at the chip.
fn assumed(dispatch: &Dispatch) -> Vec<&'static str> {
    let keys = [dispatch.vgprs_are_assumed().then_some("vgprs"), dispatch.lds_is_assumed().then_some("lds_bytes")];
    keys.into_iter().flatten().collect()
}

fn mix(mix: &[(InstructionClass, u64)]) -> Map<String, Value> {
    mix.iter().map(|&(class, count)| (class.name().into(), count.into())).collect()
}

fn traced_unit(unit: &TracedUnit) -> Value {
    json!({
        "engines": unit.engines,
        "instructions": unit.instructions(),
        "mix": mix(&unit.mix),
        "notes": words::notes(unit),
        "occupied_cycles": unit.occupied_cycles,
        "idle_cycles": unit.idle_cycles,
        "gaps": Value::from_iter(unit.gaps.iter().map(gap)),
    })
}

fn gap(gap: &Gap) -> Value {
    json!({
        "cycles": gap.cycles,
        "start": gap.start,
        "before": gap.before.name(),
        "after": gap.after.name(),
        "engine": gap.engine,
        "simd": gap.simd,
        "slot": gap.slot,
    })
}
