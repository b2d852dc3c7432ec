//! Tells whether a change made a kernel faster, and why.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use sqtt::compare::{Comparison, Finding, Side};
//! use sqtt::{Findings, ReadOptions, Runs, container::Opener};
//!
//! let read = |path| {
//!     let mut side = Side::new();
//!     for findings in Findings::read(Runs::open(&Opener::new(), [path]), &ReadOptions::new()) {
//!         side.add(&findings?);
//!     }
//!     Ok::<_, sqtt::container::Error>(side)
//! };
//! for kernel in Comparison::of(&read("samples/matmul")?, &read("samples/matmul")?).kernels {
//!     println!("{}: {}", kernel.name, kernel.result);
//!     assert_eq!(kernel.duration.finding, Finding::Same);
//! }
//! # Ok(()) }
//! ```

mod align;
mod explain;
mod lines;
mod measure;
mod measures;
mod pairs;
mod shifts;
mod side;

pub use measure::{Finding, Group, Measure};
pub use shifts::{Place, Shift};
use side::Kernel;
pub use side::Side;

use super::words::counted;

/// What changed from one side to the other.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// Why the sides may not be comparable, a sentence each.
    pub warnings: Vec<String>,
    /// The kernels that ran waves on both sides, the longest first.
    pub kernels: Vec<KernelComparison>,
    /// The names of those that ran only before.
    pub only_before: Vec<String>,
    /// The names of those that ran only after.
    pub only_after: Vec<String>,
}

/// What changed for one kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelComparison {
    /// Its name after, or else words that say what is known of it.
    pub name: String,
    /// Its name before, if that was another.
    pub former_name: Option<String>,
    /// The cycles of a dispatch, which say whether it is slower. This is also among the `measures`.
    pub duration: Measure,
    /// That, as a sentence.
    pub result: String,
    /// What accounts for the result, a paragraph each.
    pub reasons: Vec<String>,
    /// What the figures rest on, a sentence each.
    pub notes: Vec<String>,
    /// Every figure that either side has, group by group.
    pub measures: Vec<Measure>,
    /// The cost of each opcode. This and the next two have the greatest change first.
    pub opcodes: Vec<Shift>,
    /// The cost of each source line, if both sides have lines.
    pub lines: Vec<Shift>,
    /// The cost of each instruction, if both sides have code.
    pub instructions: Vec<Shift>,
}

impl Comparison {
    /// Pairs the kernels by name, or with each other if each side has one, and compares each pair.
    pub fn of(before: &Side, after: &Side) -> Self {
        let pairs = pairs::of(before, after);
        let names = |kernels: Vec<&Kernel>| kernels.iter().map(|kernel| kernel.label().to_owned()).collect();
        Self {
            warnings: warnings(before, after),
            kernels: pairs.both.into_iter().map(|(before, after)| KernelComparison::of(before, after)).collect(),
            only_before: names(pairs.only_before),
            only_after: names(pairs.only_after),
        }
    }
}

impl KernelComparison {
    fn of(before: &Kernel, after: &Kernel) -> Self {
        let duration = measures::duration(before, after);
        let measures = measures::all(before, after);
        Self {
            name: after.label().into(),
            former_name: Some(before.label()).filter(|&name| name != after.label()).map(Into::into),
            result: explain::result(&duration),
            reasons: explain::reasons(before, after, &measures),
            notes: explain::notes(before, after),
            duration,
            measures,
            opcodes: shifts::of_opcodes(before, after),
            lines: shifts::of_lines(before, after),
            instructions: shifts::of_instructions(before, after),
        }
    }
}

fn warnings(before: &Side, after: &Side) -> Vec<String> {
    let mut warnings = Vec::new();
    if before.is_of_other_chips_than(after) {
        let before = before.chips();
        let after = after.chips();
        warnings.push(format!("The chips differ ({before} before, {after} after), so their cycles are not alike."));
    }
    if let Some((before, after)) = before.engines().zip(after.engines()).filter(|(before, after)| before != after) {
        let before = counted(before as u64, "engine");
        warnings.push(format!("The captures have other numbers of engines ({before} before, {after} after)."));
    }
    for (name, side) in [("before", before), ("after", after)] {
        warnings.extend(side.troubles().map(|trouble| format!("The capture {name} is not complete: {trouble}")));
    }
    warnings
}
