//! A summary for people.

use std::fmt::{self, Display, Formatter};

use indicatif::HumanBytes;
use sqtt::summary::{Gap, KernelSummary, Plot, Summary, TracedUnit};
use sqtt::{Dispatch, InstructionClass, shortened};

use super::{hot, words};
use crate::report::printable;
use crate::text::{self, counted, grouped, labelled};

/// More would not fit a screen. JSON has them all.
const KERNELS_SHOWN: usize = 5;
const GAPS_SHOWN: usize = 3;
/// Names of C++ templates run to thousands of characters.
const NAME_SHOWN: usize = 160;

pub struct Table<'a> {
    pub summary: &'a Summary,
    pub hotspots: &'a hot::ByKernel<'a>,
    /// What `--name` chose the kernels by.
    pub name: Option<&'a str>,
}

impl Display for Table<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let summary = self.summary;
        writeln!(f, "{}", printable(&summary.run.to_string()))?;
        for verdict in &summary.verdicts {
            labelled(f, "verdict", [words::verdict(verdict), verdict.next_step().into()])?;
        }
        labelled(f, "limit", &summary.limits)?;
        let gpu = match summary.chip {
            Some(chip) => format!("{} ({})", chip.name(), summary.arch),
            None => format!("{} (chip not known)", summary.arch),
        };
        let engines = counted(summary.engines.len() as u64, "engine");
        let bytes = HumanBytes(summary.bytes);
        let instructions = match &summary.traced_unit {
            Some(unit) => format!("instructions in {}", words::engines(&unit.engines)),
            None => "no instructions".into(),
        };
        labelled(f, "capture", [format!("{gpu}, {engines}, {bytes}; {instructions}")])?;
        labelled(f, "times", summary.kernels.iter().any(|kernel| kernel.waves > 0).then_some(&summary.clock))?;

        let first_stage = summary.kernels.partition_point(|kernel| kernel.kernel.stage().is_none());
        let (kernels, stages) = summary.kernels.split_at(first_stage);
        let mut has_hotspots = false;
        for kernel in kernels.iter().take(KERNELS_SHOWN) {
            write_kernel(f, kernel, summary)?;
            if let Some(hotspots) = self.hotspots.get(&kernel.kernel) {
                has_hotspots = true;
                labelled(f, "time", hot::causes(hotspots))?;
                labelled(f, "worst", hot::worst(hotspots))?;
            }
        }
        if let Some(rest @ 1..) = kernels.len().checked_sub(KERNELS_SHOWN) {
            writeln!(f, "\n  And {}, which `--format jsonl` lists.", counted(rest as u64, "shorter kernel"))?;
        }
        if !stages.is_empty() {
            writeln!(f)?;
            labelled(f, "graphics", stages.iter().filter_map(graphics_stage))?;
        }
        if let Some(name) = self.name.filter(|_| summary.kernels.is_empty()) {
            writeln!(f, "\n  No kernel's name contains \"{}\".", printable(name))?;
        }
        let Some(unit) = &summary.traced_unit else { return Ok(()) };
        write_unit(f, unit)?;
        let offer = if has_hotspots { "more of where" } else { "where" };
        labelled(f, "next", [format!("`sqtt hotspots` tells {offer} these waves spent their time.")])
    }
}

fn write_kernel(f: &mut Formatter<'_>, kernel: &KernelSummary, summary: &Summary) -> fmt::Result {
    writeln!(f)?;
    labelled(f, "kernel", [name(kernel)])?;
    labelled(f, "uses", kernel.dispatch.iter().flat_map(|dispatch| resources(dispatch, kernel.resources_vary)))?;
    let dispatches = counted(kernel.dispatches, "dispatch");
    if kernel.waves == 0 {
        return labelled(f, "ran", [format!("{dispatches}, with no wave in the traced engines")]);
    }
    let dispatches = if kernel.dispatches == 0 { String::new() } else { dispatches + ", " };
    let slowest = match (kernel.last_engine, kernel.longest_engine) {
        _ if kernel.engines.len() < 2 => String::new(),
        (Some(last), _) => format!("; engine {last} finished last"),
        (None, Some(longest)) => format!("; engine {longest} took longest"),
        (None, None) => String::new(),
    };
    labelled(f, "ran", [format!("{dispatches}{}{slowest}", duration(kernel))])?;

    let waves = grouped(kernel.waves);
    let units = counted(kernel.units, "unit");
    let engines = match summary.engines.len() {
        1 => words::engines(&kernel.engines),
        all if all == kernel.engines.len() => format!("all {all} engines"),
        all => format!("{} of the {all} engines", kernel.engines.len()),
    };
    labelled(f, "waves", [format!("{waves}, on {units} in {engines}")])?;
    let life = kernel.life.map(|life| [life.shortest, life.median, life.longest].map(grouped));
    labelled(
        f,
        "life",
        life.map(|[least, median, most]| format!("shortest {least}, median {median}, longest {most} cycles")),
    )?;

    // With one kernel, its mix is the traced unit's.
    let is_whole_mix =
        |unit: &TracedUnit| unit.instructions() == kernel.mix.iter().map(|(_, count)| count).sum::<u64>();
    if !summary.traced_unit.as_ref().is_some_and(is_whole_mix) {
        labelled(f, "issued", short_mix(&kernel.mix))?;
    }

    let Some(plot) = &kernel.plot else { return Ok(()) };
    let KernelSummary { peak_waves, mean_waves, peak_simd_waves, .. } = kernel;
    let figures =
        format!("waves per engine: peak {peak_waves}, mean {mean_waves:.1}; per SIMD: peak {peak_simd_waves}");
    labelled(f, "occupancy", [figures].into_iter().chain(theory(kernel, summary)).chain(draw(plot, kernel, summary)))
}

fn duration(kernel: &KernelSummary) -> String {
    let cycles = counted(kernel.cycles, "cycle");
    kernel.microseconds.map_or(cycles.clone(), |time| format!("{time:.2} µs ({cycles})"))
}

fn graphics_stage(waves: &KernelSummary) -> Option<String> {
    let stage = waves.kernel.stage()?.name();
    let life = waves.life.map(|life| format!("; median life {}", counted(life.median, "cycle"))).unwrap_or_default();
    Some(format!("{stage}: {}, resident for {}{life}", counted(waves.waves, "wave"), duration(waves)))
}

/// How many of the kernel's waves a SIMD could hold.
fn theory(kernel: &KernelSummary, summary: &Summary) -> Option<String> {
    let Some(limit) = kernel.occupancy_limit else {
        let dispatch = kernel.dispatch.filter(|_| summary.chip.is_none())?;
        return dispatch.vgprs().map(|_| "in theory: that depends on the chip, which --chip names".into());
    };
    Some(format!(
        "in theory: {} of {} per SIMD, limited by {}",
        limit.waves_per_simd, limit.wave_slots, limit.limited_by
    ))
}

/// A mix on a few lines.
fn short_mix(mix: &[(InstructionClass, u64)]) -> Vec<String> {
    let total: u64 = mix.iter().map(|(_, count)| count).sum();
    if total == 0 {
        return Vec::new();
    }
    let share =
        |(class, count): &(InstructionClass, u64)| format!("{:.1}%\u{a0}{class}", 100.0 * *count as f64 / total as f64);
    let text = format!("{}: {}", counted(total, "instruction"), Vec::from_iter(mix.iter().map(share)).join(", "));
    textwrap::wrap(&text, 86).iter().map(|line| line.replace('\u{a0}', " ")).collect()
}

fn name(kernel: &KernelSummary) -> String {
    match (&kernel.name, kernel.dispatch) {
        (Some(name), _) => printable(&shortened(name, NAME_SHOWN)),
        (None, Some(dispatch)) => match dispatch.code_object().zip(dispatch.code_offset()) {
            Some((id, offset)) => format!("at {offset:#x} in code object {id} (its name needs that object's ELF file)"),
            None => format!("at {:#x}", dispatch.entry()),
        },
        (None, None) if kernel.kernel.is_unknown() => {
            "unknown: the trace does not say which dispatch these waves belong to".into()
        }
        (None, None) => kernel.kernel.label().into(),
    }
}

/// What the first dispatch asked for, and then what a reader must know of that.
fn resources(dispatch: &Dispatch, varies: bool) -> Vec<String> {
    let [x, y, z] = dispatch.size();
    let mark = |is_assumed| if is_assumed { " (assumed)" } else { "" };
    let lds = |bytes: u32| match bytes {
        0 => "no LDS".into(),
        _ => format!("{} bytes of LDS{}", grouped(bytes.into()), mark(dispatch.lds_is_assumed())),
    };
    let parts = [
        Some(format!("workgroups of {x}×{y}×{z}")),
        dispatch.wave_size().map(|lanes| format!("wave{lanes}")),
        dispatch.vgprs().map(|count| format!("{count} VGPRs{}", mark(dispatch.vgprs_are_assumed()))),
        dispatch.sgprs().map(|count| format!("{count} SGPRs")),
        dispatch.lds_bytes().map(lds),
        dispatch.scratch().filter(|&scratch| scratch).map(|_| "scratch".into()),
    ];
    let mut lines = vec![Vec::from_iter(parts.into_iter().flatten()).join(", ")];
    if dispatch.vgprs_are_assumed() || dispatch.lds_is_assumed() {
        lines.push("Chips of this generation count these in different units; --chip names the one.".into());
    }
    if varies {
        lines.push("That is the first dispatch; others differ.".into());
    }
    lines
}

/// The curve with its height, over its axis.
fn draw(plot: &Plot, kernel: &KernelSummary, summary: &Summary) -> [String; 2] {
    const LEVELS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let top = plot.waves.iter().copied().fold(0.0, f64::max).round().max(1.0);
    let level = |&waves: &f64| LEVELS[((8.0 * waves / top).round() as usize).clamp(usize::from(waves > 0.0), 8)];
    let curve: String = plot.waves.iter().map(level).collect();
    let whose =
        if summary.clock.is_aligned() { "all engines".into() } else { words::engines(&[kernel.longest_engine]) };
    let figure = |time: f64| if summary.clock.is_shared() { format!("{time:.2}") } else { grouped(time as u64) };
    let [start, end] = [plot.axis.start, plot.axis.end].map(figure);
    let room = (plot.waves.len() + 2).saturating_sub(start.len());
    [
        format!("│{curve}│ 0 to {} in {whose}", counted(top as u64, "wave")),
        format!("{start}{end:>room$} {}", summary.clock.unit()),
    ]
}

fn write_unit(f: &mut Formatter<'_>, unit: &TracedUnit) -> fmt::Result {
    writeln!(f)?;
    let total = counted(unit.instructions(), "instruction");
    let each = if unit.engines.len() > 1 { "each of " } else { "" };
    labelled(f, "traced", [format!("{total}, from one unit in {each}{}", words::engines(&unit.engines))])?;
    let own = Vec::from_iter(unit.mix.iter().copied().filter(|(class, _)| *class != InstructionClass::OtherSimd));
    labelled(f, "mix", text::shares(&own).into_iter().chain(words::notes(unit)))?;
    let idle = 100.0 * unit.idle_cycles as f64 / unit.occupied_cycles as f64;
    let cycles = counted(unit.occupied_cycles, "cycle");
    labelled(
        f,
        "idle",
        idle.is_finite().then(|| format!("nothing issued in {idle:.1}% of the {cycles} with a wave in the unit")),
    )?;
    labelled(f, "gaps", unit.gaps.iter().take(GAPS_SHOWN).map(gap))
}

fn gap(gap: &Gap) -> String {
    let place = [("engine", gap.engine), ("SIMD", gap.simd.map(u32::from)), ("slot", Some(gap.slot.into()))];
    let place: String = place.iter().filter_map(|(part, number)| Some(format!("{part} {}, ", (*number)?))).collect();
    let what = match (gap.before, gap.after) {
        (InstructionClass::Barrier, InstructionClass::Barrier) => "at a barrier".into(),
        (before, after) => format!("from {before} to {after}"),
    };
    format!("{} {what} ({place}cycle {})", counted(gap.cycles, "cycle"), grouped(gap.start))
}
