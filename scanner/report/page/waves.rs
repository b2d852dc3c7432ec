//! The page's data on the sampled waves.

use serde_json::{Value, json};

use super::listing::causes;
use crate::report::findings::{Sample, SampledWave, Subject};
use crate::report::hotspots::{KernelHotspots, Split};
use crate::report::words::grouped;

/// How waves are chosen.
pub(super) fn rule() -> String {
    let [marks, of_wave] = [Sample::MARKS, Sample::MARKS_OF_WAVE].map(|count| grouped(count as u64));
    format!(
        "Of each kernel, a page keeps the {} slowest waves and then the earliest, up to {}. \
         It has room for {marks} instructions, and for the first {of_wave} of one wave. With --name, fewer kernels share that.",
        Sample::SLOWEST,
        Sample::WAVES_OF_KERNEL,
    )
}

/// What marks without a row stand for, and the waves. A mark's subject is a row, or else -1 less a position in that list.
pub(super) fn of(
    sample: &[SampledWave],
    kernel: &KernelHotspots,
    row_of: &[Option<usize>],
) -> (Vec<Value>, Vec<Value>) {
    let mut unplaced: Vec<(&str, [usize; 3])> = Vec::new();
    let mut number = |subject| {
        let kind = match subject {
            Subject::Instruction(position) => match row_of[position] {
                Some(row) => return row as i64,
                None => ("an instruction that is not listed", causes(kernel.instructions[position].split)),
            },
            Subject::Unplaced(class, note) => (class.name(), causes(Split::of_class(class, note))),
        };
        let position = unplaced.iter().position(|known| *known == kind).unwrap_or_else(|| {
            unplaced.push(kind);
            unplaced.len() - 1
        });
        -1 - position as i64
    };
    let waves = Vec::from_iter(sample.iter().map(|sampled| wave(sampled, &mut number)));
    (unplaced.iter().map(|(name, split)| json!({ "name": name, "split": split })).collect(), waves)
}

fn wave(sampled: &SampledWave, mut number: impl FnMut(Subject) -> i64) -> Value {
    let mut marks = Vec::with_capacity(4 * sampled.marks.len());
    let mut subject_before = 0;
    for mark in &sampled.marks {
        let subject = number(mark.subject());
        marks.extend(
            [subject - subject_before, mark.gap.into(), mark.stall.into(), mark.duration.into()].map(Value::from),
        );
        subject_before = subject;
    }
    let location = sampled.wave.location();
    let mut wave = json!({
        "engine": sampled.engine,
        "simd": location.simd(),
        "slot": location.slot(),
        "start": sampled.start,
        "life": sampled.life,
        "isWhole": sampled.wave.start().is_some() && sampled.wave.end().is_some(),
        "records": sampled.records,
    });
    wave["marks"] = marks.into();
    wave
}
