//! A kernel's causes and its worst instructions or lines, as a summary shows them.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde_json::{Map, Value, json};
use sqtt::GpuKernel;
use sqtt::hotspots::{Hotspots, KernelHotspots};

use crate::hotspots::table::{FileNames, cut_short, source_text};
use crate::hotspots::words::{address_share, percent};
use crate::text;

const WORST: usize = 3;

/// The hot spots of the kernels whose code was found and fits.
pub type ByKernel<'a> = HashMap<&'a GpuKernel, &'a KernelHotspots>;

pub fn by_kernel(hotspots: Option<&Hotspots>) -> ByKernel<'_> {
    let kernels = hotspots.into_iter().flat_map(|hotspots| &hotspots.kernels);
    kernels.filter(|hot| !hot.instructions.is_empty()).map(|hot| (&hot.kernel, hot)).collect()
}

pub fn causes(hot: &KernelHotspots) -> Vec<String> {
    let mut causes = Vec::from_iter(hot.causes.iter());
    causes.sort_by_key(|&(_, cycles)| Reverse(cycles));
    text::shares(&causes)
}

/// The worst lines or, if the code has none, the worst instructions.
pub fn worst(hot: &KernelHotspots) -> Vec<String> {
    let share = |cost| format!("{:>6}", percent(cost, hot.totals.cost()));
    let files = FileNames::of(hot);
    let lines = hot.lines().into_iter().filter_map(|line| {
        let source = line.source?;
        Some(format!("{}  {}  {}", share(line.totals.cost()), files.name(&source), source_text(&source)))
    });
    let mut worst = Vec::from_iter(lines.take(WORST).map(|line| line.trim_end().to_owned()));
    if worst.is_empty() {
        worst.extend(hot.ranked().into_iter().take(WORST).map(|instruction| {
            let site = &instruction.site;
            format!("{}  {:#x}  {}", share(instruction.totals.cost()), site.address(), cut_short(&site.text()))
        }));
    }
    let is_partial = hot.placed.hits < hot.totals.hits;
    worst.extend(is_partial.then(|| address_share(hot.placed.hits, hot.totals.hits)));
    worst
}

pub fn json(hot: &KernelHotspots) -> Value {
    let worst = hot.ranked().into_iter().take(WORST).map(|instruction| {
        json!({
            "address": format!("{:#x}", instruction.site.address()),
            "instruction": instruction.site.text(),
            "source": instruction.site.source().map(ToString::to_string),
            "cycles": instruction.totals.cost(),
        })
    });
    json!({
        "cycles": hot.totals.cost(),
        "causes": Map::from_iter(hot.causes.iter().map(|(cause, cycles)| (cause.name().into(), cycles.into()))),
        "worst": Value::from_iter(worst),
    })
}
