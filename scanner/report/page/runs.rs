//! The page's data on runs and their kernels.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::listing::Listings;
use super::waves;
use crate::report::findings::{Findings, KernelFindings};
use crate::report::hotspots::{Cause, KernelHotspots};
use crate::report::shortened;
use crate::report::summary::{KernelSummary, Summary, Verdict};
use crate::report::words::{self, counted};

/// The most kernels on a page, which its runs share evenly, and the most of one run.
const KERNELS: usize = 2048;
const KERNELS_OF_RUN: usize = 256;
/// The most characters of a name.
pub(super) const NAME_WIDTH: usize = 1000;

pub(super) fn all(runs: &[Findings], listings: &mut Listings) -> Value {
    let most_kernels = (KERNELS / runs.len().max(1)).min(KERNELS_OF_RUN);
    let shown = Vec::from_iter(runs.iter().map(|run| Vec::from_iter(run.kernels().take(most_kernels))));
    let mut values = Vec::from_iter(runs.iter().zip(&shown).map(|(findings, kernels)| run(&findings.summary, kernels)));

    // There may not be room for all listings, so the costliest kernels of all runs come first.
    let mut traced = Vec::new();
    for (run, kernels) in shown.iter().enumerate() {
        traced.extend(kernels.iter().enumerate().filter_map(|(kernel, found)| Some((run, kernel, found.hotspots?))));
    }
    traced.sort_by_key(|(_, _, hotspots)| Reverse(hotspots.totals.cost()));
    for (run, kernel, hotspots) in traced {
        values[run]["kernels"][kernel]["traced"] = traced_kernel(&runs[run], hotspots, listings);
    }
    values.into()
}

fn run(summary: &Summary, kernels: &[KernelFindings]) -> Value {
    let verdict = |verdict: &Verdict| {
        let is_complete = *verdict == Verdict::Complete;
        json!({ "isComplete": is_complete, "text": words::verdict(verdict), "next": (!is_complete).then(|| verdict.next_step()) })
    };
    let gpu = summary.chip.map_or(summary.arch.name(), |chip| chip.name());
    let left_out = (summary.kernels.len() - kernels.len()) as u64;
    let left_out =
        (left_out > 0).then(|| format!("The page leaves out {}; --name chooses.", counted(left_out, "shorter kernel")));
    json!({
        "name": summary.run.to_string(),
        "facts": format!("{gpu}, {}. Times are {}.", counted(summary.engines.len() as u64, "engine"), summary.clock),
        "unit": summary.clock.unit(),
        "verdicts": Vec::from_iter(summary.verdicts.iter().map(verdict)),
        "notes": Vec::from_iter(summary.limits.iter().map(ToString::to_string).chain(left_out)),
        "kernels": Vec::from_iter(kernels.iter().map(|found| kernel(found, summary))),
    })
}

fn kernel(found: &KernelFindings, run: &Summary) -> Value {
    let kernel = found.summary;
    let dispatch = kernel.dispatch;
    let limit = kernel.occupancy_limit.map(|limit| {
        format!(
            "{} of {} per SIMD, limited by {}",
            words::figure(limit.waves_per_simd),
            limit.wave_slots,
            limit.limited_by
        )
    });
    json!({
        "name": shortened(found.label(), NAME_WIDTH),
        "dispatches": kernel.dispatches,
        "cycles": kernel.cycles,
        "microseconds": kernel.microseconds,
        "waves": kernel.waves,
        "medianLife": kernel.life.map(|life| life.median),
        "workgroup": dispatch.map(|dispatch| dispatch.size()),
        "vgprs": dispatch.and_then(|dispatch| dispatch.vgprs()),
        "ldsBytes": dispatch.and_then(|dispatch| dispatch.lds_bytes()),
        "vgprsAreAssumed": dispatch.is_some_and(|dispatch| dispatch.vgprs_are_assumed()),
        "ldsIsAssumed": dispatch.is_some_and(|dispatch| dispatch.lds_is_assumed()),
        "resourcesVary": kernel.resources_vary,
        "peakSimdWaves": kernel.peak_simd_waves,
        "occupancyLimit": limit,
        "plot": plot(kernel, run),
        "traced": null,
    })
}

fn plot(kernel: &KernelSummary, run: &Summary) -> Option<Value> {
    let plot = kernel.plot.as_ref()?;
    let whose = if run.clock.is_aligned() { "all engines".into() } else { words::engines(&[kernel.longest_engine]) };
    let waves = Vec::from_iter(plot.waves.iter().map(|waves| (waves * 100.0).round() / 100.0));
    Some(json!({ "whose": whose, "from": plot.axis.start, "to": plot.axis.end, "waves": waves }))
}

fn traced_kernel(run: &Findings, hotspots: &KernelHotspots, listings: &mut Listings) -> Value {
    let listing = listings.add(hotspots);
    let missing = [words::missing_addresses(hotspots), words::missing_lines(hotspots), listing.note];
    let (unplaced, sample) = waves::of(run.sample.of_kernel(&hotspots.kernel), hotspots, &listing.row_of);
    let mut traced = json!({
        "waves": hotspots.waves,
        "hits": hotspots.totals.hits,
        "causes": Vec::from_iter(Cause::ALL.iter().map(|&cause| hotspots.causes.get(cause))),
        "doubts": words::doubts(hotspots),
        "notes": Vec::from_iter(missing.into_iter().flatten()),
        "functions": listing.functions,
        "loops": listing.loops,
        "unplaced": unplaced,
    });
    traced["rows"] = listing.rows.into();
    traced["sample"] = sample.into();
    traced
}
