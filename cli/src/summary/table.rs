//! A summary for people.

use std::fmt::{self, Display, Formatter};

use indicatif::HumanBytes;
use sqtt::Dispatch;
use sqtt::summary::{Gap, KernelSummary, Plot, Summary, TracedUnit};

use super::words;
use crate::report::printable;
use crate::text::{self, counted, grouped, labelled};

/// More would not fit a screen. JSON has them all.
const KERNELS_SHOWN: usize = 5;
const GAPS_SHOWN: usize = 3;
/// Names of C++ templates run to thousands of characters.
const NAME_SHOWN: usize = 160;

pub struct Table<'a>(pub &'a Summary);

impl Display for Table<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let summary = self.0;
        writeln!(f, "{}", printable(&summary.run.to_string()))?;
        for verdict in &summary.verdicts {
            labelled(f, "verdict", [words::verdict(verdict), verdict.next_step().into()])?;
        }
        let (engines, bytes) = (counted(summary.engines.len() as u64, "engine"), HumanBytes(summary.bytes));
        let instructions = match &summary.traced_unit {
            Some(unit) => format!("instructions in {}", words::engines(&unit.engines)),
            None => "no instructions".into(),
        };
        labelled(f, "capture", [format!("{}, {engines}, {bytes}; {instructions}", summary.arch)])?;
        labelled(f, "times", summary.kernels.iter().any(|kernel| kernel.waves > 0).then_some(&summary.clock))?;

        summary.kernels.iter().take(KERNELS_SHOWN).try_for_each(|kernel| write_kernel(f, kernel, summary))?;
        if let Some(rest @ 1..) = summary.kernels.len().checked_sub(KERNELS_SHOWN) {
            writeln!(f, "\n  And {}, which `--format jsonl` lists.", counted(rest as u64, "shorter kernel"))?;
        }
        summary.traced_unit.iter().try_for_each(|unit| write_unit(f, unit))
    }
}

fn write_kernel(f: &mut Formatter<'_>, kernel: &KernelSummary, summary: &Summary) -> fmt::Result {
    writeln!(f)?;
    labelled(f, "kernel", [name(kernel)])?;
    labelled(f, "uses", kernel.dispatch.as_ref().map(resources))?;
    let dispatches = counted(kernel.dispatches, "dispatch");
    if kernel.waves == 0 {
        return labelled(f, "ran", [format!("{dispatches}, with no wave in the traced engines")]);
    }
    let dispatches = if kernel.dispatches == 0 { String::new() } else { dispatches + ", " };
    let cycles = counted(kernel.cycles, "cycle");
    let duration = kernel.microseconds.map_or(cycles.clone(), |time| format!("{time:.2} µs ({cycles})"));
    let slowest = match (kernel.last_engine, kernel.longest_engine) {
        _ if kernel.engines.len() < 2 => String::new(),
        (Some(last), _) => format!("; engine {last} finished last"),
        (None, Some(longest)) => format!("; engine {longest} took longest"),
        (None, None) => String::new(),
    };
    labelled(f, "ran", [format!("{dispatches}{duration}{slowest}")])?;

    let (waves, units) = (grouped(kernel.waves), counted(kernel.units, "unit"));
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

    let Some(plot) = &kernel.plot else { return Ok(()) };
    let KernelSummary { peak_waves, mean_waves, peak_simd_waves, .. } = kernel;
    let figures =
        format!("waves per engine: peak {peak_waves}, mean {mean_waves:.1}; per SIMD: peak {peak_simd_waves}");
    labelled(f, "occupancy", [figures].into_iter().chain(draw(plot, kernel, summary)))
}

fn name(kernel: &KernelSummary) -> String {
    match (&kernel.name, kernel.dispatch) {
        (Some(name), _) => match name.char_indices().nth(NAME_SHOWN) {
            Some((end, _)) => printable(&name[..end]) + "…",
            None => printable(name),
        },
        (None, Some(dispatch)) => match dispatch.code_object().zip(dispatch.code_offset()) {
            Some((id, offset)) => format!("at {offset:#x} in code object {id} (its name needs that object's ELF file)"),
            None => format!("at {:#x}", dispatch.entry()),
        },
        (None, None) => "unknown: the trace does not say which dispatch these waves belong to".into(),
    }
}

fn resources(dispatch: &Dispatch) -> String {
    let [x, y, z] = dispatch.size();
    let parts = [
        Some(format!("workgroups of {x}×{y}×{z}")),
        dispatch.vgprs().map(|count| format!("{count} VGPRs")),
        dispatch.sgprs().map(|count| format!("{count} SGPRs")),
        dispatch
            .lds_bytes()
            .map(|bytes| if bytes == 0 { "no LDS".into() } else { format!("{} bytes of LDS", grouped(bytes.into())) }),
        dispatch.scratch().filter(|&scratch| scratch).map(|_| "scratch".into()),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

/// The curve with its height, over its axis.
fn draw(plot: &Plot, kernel: &KernelSummary, summary: &Summary) -> [String; 2] {
    const LEVELS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let top = plot.waves.iter().copied().fold(0.0, f64::max).round().max(1.0);
    let level = |&waves: &f64| LEVELS[((8.0 * waves / top).round() as usize).clamp(usize::from(waves > 0.0), 8)];
    let curve: String = plot.waves.iter().map(level).collect();
    let (whose, [start, end]) = match summary.clock.is_shared() {
        true => ("all engines".into(), [plot.axis.start, plot.axis.end].map(|time| format!("{time:.2}"))),
        false => (
            words::engines(&[kernel.longest_engine]),
            [plot.axis.start, plot.axis.end].map(|time| grouped(time as u64)),
        ),
    };
    let room = (plot.waves.len() + 2).saturating_sub(start.len());
    [
        format!("│{curve}│ 0 to {} in {whose}", counted(top as u64, "wave")),
        format!("{start}{end:>room$} {}", summary.clock.unit()),
    ]
}

fn write_unit(f: &mut Formatter<'_>, unit: &TracedUnit) -> fmt::Result {
    writeln!(f)?;
    let total = counted(unit.mix.iter().map(|(_, count)| count).sum(), "instruction");
    let each = if unit.engines.len() > 1 { "each of " } else { "" };
    labelled(f, "traced", [format!("{total}, from one unit in {each}{}", words::engines(&unit.engines))])?;
    labelled(f, "mix", text::shares(&unit.mix))?;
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
    let Gap { before, after, .. } = gap;
    format!("{} from {before} to {after} ({place}cycle {})", counted(gap.cycles, "cycle"), grouped(gap.start))
}
