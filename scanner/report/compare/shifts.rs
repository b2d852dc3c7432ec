//! Where in the code a wave's time grew and shrank.

use std::collections::BTreeMap;
use std::fmt;

use super::align;
use super::lines::{self, Line};
use super::measure::signed;
use super::measures::cause_deviation;
use super::side::{Instruction, Kernel, Traced};
use crate::report::hotspots::{Cause, Causes};
use crate::report::shortened;
use crate::report::words::figure;

/// The most characters of an instruction or a line that are printed.
const TEXT_WIDTH: usize = 60;

/// An opcode, a source line or an instruction, before and after. It ran on at least one side.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shift {
    /// What it was.
    pub before: Option<Place>,
    /// What it is.
    pub after: Option<Place>,
    /// The cause whose cycles moved most in the direction of the whole.
    pub cause: Option<Cause>,
    /// Whether the differences among waves could make the change alone.
    pub is_within_spread: bool,
}

/// A part of a kernel's code, and what it cost one traced wave on average.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Place {
    /// The opcode, `path:line`, or the instruction's address.
    pub name: String,
    /// The instruction, or the line if its source is embedded.
    pub text: Option<String>,
    /// The instructions that the wave ran there.
    pub hits: f64,
    /// Their [cost](crate::hotspots::Totals::cost).
    pub cycles: f64,
}

impl Shift {
    /// The cycles after, less those before.
    pub fn change(&self) -> f64 {
        let cycles = |place: &Option<Place>| place.as_ref().map_or(0.0, |place| place.cycles);
        cycles(&self.after) - cycles(&self.before)
    }

    /// The cells of a table for people: the cycles before, those after, and the change.
    ///
    /// A change within the spread is in brackets.
    pub fn cells(&self) -> [String; 3] {
        let cycles = |place: &Option<Place>| place.as_ref().map_or("-".into(), |place| figure(place.cycles));
        let change = signed(self.change());
        [cycles(&self.before), cycles(&self.after), if self.is_within_spread { format!("({change})") } else { change }]
    }

    /// A heading for a list of `shifts`, each of which is one `place`.
    pub fn title(shifts: &[&Self], place: &str) -> String {
        let has_brackets = shifts.iter().any(|shift| shift.is_within_spread);
        format!("cycles of one wave, by {place}{}", if has_brackets { " (in brackets: within the spread)" } else { "" })
    }

    /// Of `shifts` in their usual order, the `most` that rose most and the `most` that fell most, from rise to fall.
    pub fn greatest(shifts: &[Self], most: usize) -> Vec<&Self> {
        let mut greatest = Vec::from_iter(shifts.iter().filter(|shift| shift.change() > 0.0).take(most));
        let fallen = Vec::from_iter(shifts.iter().filter(|shift| shift.change() < 0.0).take(most));
        greatest.extend(fallen.into_iter().rev());
        greatest
    }

    fn of(before: Option<Part>, after: Option<Part>) -> Self {
        let cycles = |part: &Option<Part>, cause| part.as_ref().map_or(0.0, |part| part.cycles_of(cause));
        let changes = Cause::ALL.iter().map(|&cause| (cause, cycles(&after, cause) - cycles(&before, cause)));
        let direction = changes.clone().map(|(_, change)| change).sum::<f64>().signum();
        let main =
            changes.filter(|(_, change)| change * direction > 0.0).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        let cause = main.map(|(cause, _)| cause);
        let is_within_spread = before.as_ref().zip(after.as_ref()).is_some_and(|(before, after)| {
            (after.place.cycles - before.place.cycles).powi(2) <= before.variance() + after.variance()
        });
        Self { before: before.map(|part| part.place), after: after.map(|part| part.place), cause, is_within_spread }
    }
}

/// Prints what it is after and, in brackets, how it differed before.
impl fmt::Display for Shift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(latest) = self.after.as_ref().or(self.before.as_ref()) else { return Ok(()) };
        f.write_str(latest.short_name())?;
        if let Some(text) = &latest.text {
            write!(f, "  {}", shortened(text, TEXT_WIDTH))?;
        }
        let Some(before) = &self.before else { return Ok(()) };
        let differences = [(before.short_name(), latest.short_name()), (before.opcode(), latest.opcode())];
        let former = Vec::from_iter(differences.iter().filter(|(old, new)| old != new).map(|(old, _)| *old));
        if former.is_empty() { Ok(()) } else { write!(f, "  (was {})", former.join(" ")) }
    }
}

impl Place {
    /// A line without its folders.
    fn short_name(&self) -> &str {
        self.name.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// The opcode, if it is an instruction.
    fn opcode(&self) -> &str {
        let instruction = self.text.as_deref().filter(|_| !self.name.contains(':'));
        instruction.and_then(|text| text.split(' ').next()).unwrap_or_default()
    }
}

/// Some instructions of one side.
pub(super) struct Part<'a> {
    pub(super) place: Place,
    causes: Causes,
    traced: &'a Traced,
}

impl<'a> Part<'a> {
    fn of(traced: &'a Traced, name: String, text: Option<&str>, instructions: &[&Instruction]) -> Self {
        let hits = traced.each(instructions.iter().map(|instruction| instruction.totals.hits).sum());
        let causes: Causes = instructions.iter().map(|instruction| instruction.causes).sum();
        let place = Place { name, text: text.map(Into::into), hits, cycles: traced.each(causes.total()) };
        Self { place, causes, traced }
    }

    /// Its cycles are not kept wave by wave, so it takes its share of the variance of each of its causes.
    fn variance(&self) -> f64 {
        let of_cause = |(cause, cycles): (Cause, u64)| {
            let share = cycles as f64 / self.traced.causes.get(cause) as f64;
            Some(share * cause_deviation(self.traced, cause)?.powi(2))
        };
        self.causes.iter().filter_map(of_cause).sum()
    }

    pub(super) fn cycles_of(&self, cause: Cause) -> f64 {
        self.traced.each(self.causes.get(cause))
    }
}

pub(super) fn opcodes(traced: &Traced) -> BTreeMap<&str, Part<'_>> {
    let mut opcodes: BTreeMap<&str, Vec<&Instruction>> = BTreeMap::new();
    for instruction in traced.instructions.values() {
        opcodes.entry(instruction.opcode()).or_default().push(instruction);
    }
    opcodes.into_iter().map(|(name, instructions)| (name, Part::of(traced, name.into(), None, &instructions))).collect()
}

pub(super) fn of_opcodes(before: &Kernel, after: &Kernel) -> Vec<Shift> {
    if !both_have(before, after, |_| true) {
        return Vec::new();
    }
    let mut after = opcodes(&after.traced);
    let paired = opcodes(&before.traced).into_iter().map(|(name, part)| Shift::of(Some(part), after.remove(name)));
    let mut shifts = Vec::from_iter(paired);
    shifts.extend(after.into_values().map(|part| Shift::of(None, Some(part))));
    ranked(shifts)
}

pub(super) fn of_lines(before: &Kernel, after: &Kernel) -> Vec<Shift> {
    if !both_have(before, after, |instruction| instruction.source.is_some()) {
        return Vec::new();
    }
    let before = &before.traced;
    let after = &after.traced;
    let part = |traced, line: Line| {
        Part::of(traced, line.source.to_string(), line.source.text().map(str::trim), &line.instructions)
    };
    let pairs = lines::paired(before.instructions.values(), after.instructions.values()).into_iter();
    ranked(
        pairs.map(|(old, new)| Shift::of(old.map(|old| part(before, old)), new.map(|new| part(after, new)))).collect(),
    )
}

pub(super) fn of_instructions(before: &Kernel, after: &Kernel) -> Vec<Shift> {
    if !both_have(before, after, |_| true) {
        return Vec::new();
    }
    let before = &before.traced;
    let after = &after.traced;
    let [old, new] = [before, after].map(|traced| Vec::from_iter(traced.instructions.values()));
    let part = |traced, instruction: &Instruction| {
        Part::of(traced, format!("{:#x}", instruction.address), Some(&instruction.text), &[instruction])
    };
    let shift = |(from, to): align::Pair| {
        Shift::of(from.map(|position| part(before, old[position])), to.map(|position| part(after, new[position])))
    };
    ranked(align::instructions(&old, &new).into_iter().map(shift).collect())
}

fn both_have(before: &Kernel, after: &Kernel, wanted: fn(&Instruction) -> bool) -> bool {
    [before, after].iter().all(|kernel| kernel.traced.instructions.values().any(wanted))
}

fn ranked(mut shifts: Vec<Shift>) -> Vec<Shift> {
    shifts.sort_by(|a, b| b.change().abs().total_cmp(&a.change().abs()));
    shifts
}
