//! Puts a comparison into sentences. They claim only changes that are beyond the spread.

use super::measure::{Finding, Group, Measure};
use super::shifts::{self, Part};
use super::side::{Kernel, Traced};
use crate::report::hotspots::Cause;
use crate::report::words::{counted, figure};

/// The most causes that a sentence names.
const CAUSES_NAMED: usize = 2;
/// A cause is not worth naming if it moved by less than this share of a wave's time.
const LEAST_SHARE: f64 = 0.01;

pub(super) fn result(duration: &Measure) -> String {
    let [before, after, change, _] = duration.cells();
    let takes = format!("a dispatch takes {after} cycles, against {before} before ({change})");
    let spread =
        duration.spread.zip(duration.before).map(|(spread, before)| format!("{:.1}%", 100.0 * spread / before));
    let beyond = spread.as_ref().map_or(String::new(), |spread| format!(", beyond the spread of {spread}"));
    match duration.finding {
        Finding::Same => format!("No change: a dispatch takes {after} cycles."),
        Finding::WithinSpread => {
            format!("No clear change: {takes}, within the spread of {}.", spread.unwrap_or_default())
        }
        Finding::Higher => format!("Slower: {takes}{beyond}."),
        Finding::Lower => format!("Faster: {takes}{beyond}."),
        Finding::NotComparable => "Not known: one side has no wave with a start, and so no duration.".into(),
    }
}

pub(super) fn reasons(before: &Kernel, after: &Kernel, measures: &[Measure]) -> Vec<String> {
    let changed = |name| measures.iter().find(|measure| measure.name == name && measure.finding.is_real());
    let wave_time = [before, after].map(|kernel| kernel.traced.each(kernel.traced.totals.cost()));
    let least = LEAST_SHARE * wave_time[0].max(wave_time[1]);
    let moved = |cause: &Cause| Some((*cause, changed(cause.name())?.change().filter(|change| change.abs() >= least)?));
    let mut moved = Vec::from_iter(Cause::ALL.iter().filter_map(moved));
    moved.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));

    let hits = measures.iter().find(|measure| measure.name == "hits_per_wave");
    let hits = hits.filter(|hits| hits.finding.is_real() || !moved.is_empty());
    let of_a_wave = [hits.map(instructions), causes(&moved), life(changed("wave_life"))];
    let place = moved.first().and_then(|&(cause, change)| main_cause(cause, change, &before.traced, &after.traced));
    let of_a_dispatch = joined([work(before, after), occupancy(after, measures)]);
    let mut paragraphs = [joined(of_a_wave), place, of_a_dispatch];

    // A dispatch lasts as long as a wave's life times the waves that run in turn. The greater factor is told first.
    let growth = |name| changed(name).and_then(|measure| Some((measure.after? / measure.before?).ln())).unwrap_or(0.0);
    if (growth("dispatch_cycles") - growth("wave_life")).abs() > growth("wave_life").abs() {
        paragraphs.rotate_right(1);
    }
    paragraphs.into_iter().flatten().collect()
}

fn joined<const N: usize>(sentences: [Option<String>; N]) -> Option<String> {
    sentences.into_iter().flatten().reduce(|paragraph, sentence| format!("{paragraph} {sentence}"))
}

fn instructions(hits: &Measure) -> String {
    let [before, after, change, _] = hits.cells();
    match hits.finding {
        Finding::Same => format!("A wave runs {after} instructions, as before."),
        Finding::WithinSpread => format!("A wave runs {after} instructions, within the spread of the {before} before."),
        _ => format!("A wave runs {after} instructions instead of {before} ({change})."),
    }
}

fn life(life: Option<&Measure>) -> Option<String> {
    let [before, after, change, _] = life?.cells();
    Some(format!("A wave's life goes from {before} to {after} cycles ({change})."))
}

/// What a wave gains and loses. `moved` has the greatest change first, and the sentence ends on that.
fn causes(moved: &[(Cause, f64)]) -> Option<String> {
    let phrase = |rose: bool| {
        let word = if rose { "more" } else { "fewer" };
        let mut named = moved.iter().filter(|(_, change)| (*change > 0.0) == rose).take(CAUSES_NAMED);
        let (cause, change) = named.next()?;
        let first = format!("{} {word} cycles {cause}", figure(change.abs()));
        Some(named.fold(first, |text, (cause, change)| format!("{text} and {} {word} {cause}", figure(change.abs()))))
    };
    let rose_most = moved.first()?.1 > 0.0;
    let main = phrase(rose_most)?;
    Some(match phrase(!rose_most) {
        Some(other) => format!("It spends {other}, but {main}."),
        None => format!("It spends {main}."),
    })
}

/// Which instructions the greatest change is at, and what that cause means.
fn main_cause(cause: Cause, change: f64, before: &Traced, after: &Traced) -> Option<String> {
    let [before, after] = [before, after].map(|traced| worst_opcode(traced, cause));
    let place = match (before, after) {
        (Some(before), Some(after)) => Some(format!("greatest at {after}; before, it was greatest at {before}")),
        (None, Some(after)) => Some(format!("greatest at {after}; before, there was none")),
        (Some(before), None) => Some(format!("gone; before, it was greatest at {before}")),
        (None, None) => None,
    };
    let place = place.map(|place| format!("The time {cause} is {place}."));
    joined([place, meaning(cause).filter(|_| change > 0.0).map(Into::into)])
}

fn worst_opcode(traced: &Traced, cause: Cause) -> Option<String> {
    let opcodes = shifts::opcodes(traced).into_values().filter(|part| part.cycles_of(cause) > 0.0);
    let worst: Part = opcodes.max_by(|a, b| a.cycles_of(cause).total_cmp(&b.cycles_of(cause)))?;
    let each = figure(worst.cycles_of(cause) / worst.place.hits);
    Some(format!("{} ({} in a wave, {each} cycles each)", worst.place.name, figure(worst.place.hits)))
}

/// What it means that a cause has grown.
fn meaning(cause: Cause) -> Option<&'static str> {
    Some(match cause {
        Cause::VectorMemory => {
            "The wave needs results before memory gives them, and has nothing else to issue meanwhile."
        }
        Cause::VectorMemoryQueue => {
            "Such an instruction stalls while the memory unit is busy with earlier ones. \
             So memory sets the pace there, and not the number of instructions."
        }
        Cause::LdsOrScalarMemory => "The wave needs LDS or scalar memory sooner, or more often, than that can answer.",
        Cause::Barrier => "The waves of a workgroup reach their barriers further apart, or have more of them.",
        Cause::IssueSlot => {
            "The wave is ready, but the unit that it needs is busy with earlier work or another wave's."
        }
        Cause::OperandsOrFetch => "The wave is not ready: it needs an earlier result, or its next instruction.",
        _ => return None,
    })
}

/// Whether a dispatch has another number of waves.
fn work(before: &Kernel, after: &Kernel) -> Option<String> {
    let [before, after] = [before, after].map(|kernel| kernel.waves as f64 / kernel.dispatches as f64);
    // The engines that were traced do not get quite the same share of every dispatch.
    let differs = (after - before).abs() > 0.1 * before;
    differs.then(|| {
        format!("A dispatch has {} waves in the traced engines, against {} before.", figure(after), figure(before))
    })
}

/// Whether another number of waves run at once.
fn occupancy(after: &Kernel, measures: &[Measure]) -> Option<String> {
    let changed = |name| measures.iter().find(|measure| measure.name == name && measure.finding.is_real());
    let Some([peak_before, peak_after, ..]) = changed("peak_simd_waves").map(Measure::cells) else {
        let [before, after, ..] = changed("mean_waves")?.cells();
        return Some(format!("An engine holds {after} waves on average, against {before} before."));
    };
    let limit = changed("occupancy_limit").zip(after.occupancy_limit);
    let limit = limit.map_or(String::new(), |(_, limit)| format!(", and is limited by {}", limit.limited_by));
    Some(format!("A SIMD holds up to {peak_after} waves, against {peak_before} before{limit}."))
}

pub(super) fn notes(before: &Kernel, after: &Kernel) -> Vec<String> {
    let mut notes = Vec::new();
    if before.label() != after.label() {
        notes.push(format!("It is compared with `{}`.", crate::report::shortened(before.label(), 100)));
    }
    if before.lives.count().max(after.lives.count()) < 2 {
        notes.push("With one wave a side, nothing shows how much the figures vary by themselves.".into());
    } else if before.dispatches.max(after.dispatches) < 2 {
        notes.push(
            "With one dispatch a side, the spread is that among waves. More captures would show that among runs."
                .into(),
        );
    }
    let [old, new] = [before, after].map(|kernel| kernel.traced.waves);
    if old != new && old.min(new) > 0 {
        notes.push(format!("Traced instructions are compared per wave: {} before, {new} after.", counted(old, "wave")));
    }
    if before.clock_is_assumed || after.clock_is_assumed {
        notes.push("Microseconds assume the usual frequency of the real-time clock; --clock-hz gives another.".into());
    }
    for (name, kernel) in [("Before", before), ("After", after)] {
        let is_assumed = kernel.first_dispatch.is_some_and(|first| first.vgprs_are_assumed() || first.lds_is_assumed());
        let remarks = [
            (kernel.traced.waves == 0).then_some("none of its waves had its instructions traced"),
            kernel.traced.doubt.as_deref(),
            (kernel.traced.builds.len() > 1).then_some("its runs have different code under one name, and are added up"),
            kernel.resources_vary.then_some("its dispatches differ in resources, and the first one's are shown"),
            is_assumed.then_some("the chip is not known, so the units of VGPRs and LDS are assumed"),
        ];
        notes.extend(remarks.into_iter().flatten().map(|remark| format!("{name}, {remark}.")));
    }
    notes
}

impl Measure {
    /// Whether a table for people needs it, given the kernel's other `measures`.
    pub fn is_worth_showing(&self, measures: &[Self]) -> bool {
        let find = |name| measures.iter().find(|measure| measure.name == name);
        let is =
            |name, value| find(name).is_some_and(|found| found.before == Some(value) && found.after == Some(value));
        match self.group {
            _ if matches!(self.name, "cycles" | "dispatches") => !is("dispatches", 1.0),
            Group::Totals => !is("traced_waves", 0.0),
            Group::PerWave => find("traced_waves").is_some_and(|waves| waves.finding != Finding::Same),
            _ => true,
        }
    }
}
