//! A summary for scripts.

use serde_json::{Map, Value, json};
use sqtt::summary::{Gap, KernelSummary, Summary, TracedUnit, Verdict};

use super::words;

pub fn summary(summary: &Summary) -> Value {
    json!({
        "capture": summary.run.to_string(),
        "arch": summary.arch.name(),
        "engines": summary.engines,
        "bytes": summary.bytes,
        "verdicts": Value::from_iter(summary.verdicts.iter().map(verdict)),
        "shared_clock": summary.clock.is_shared(),
        "kernels": Value::from_iter(summary.kernels.iter().map(kernel)),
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

fn kernel(kernel: &KernelSummary) -> Value {
    let (dispatch, hex) = (kernel.dispatch, |value: u64| format!("{value:#x}"));
    json!({
        "name": kernel.name.as_deref(),
        "entry": dispatch.map(|dispatch| hex(dispatch.entry())),
        "code_object": dispatch.and_then(|dispatch| dispatch.code_object()),
        "code_offset": dispatch.and_then(|dispatch| dispatch.code_offset()).map(hex),
        "size": dispatch.map(|dispatch| dispatch.size()),
        "vgprs": dispatch.and_then(|dispatch| dispatch.vgprs()),
        "sgprs": dispatch.and_then(|dispatch| dispatch.sgprs()),
        "lds_bytes": dispatch.and_then(|dispatch| dispatch.lds_bytes()),
        "scratch": dispatch.and_then(|dispatch| dispatch.scratch()),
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

fn traced_unit(unit: &TracedUnit) -> Value {
    json!({
        "engines": unit.engines,
        "mix": Map::from_iter(unit.mix.iter().map(|&(class, count)| (class.name().into(), count.into()))),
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
