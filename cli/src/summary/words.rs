//! Notes on a summary as sentences.

use sqtt::InstructionClass;
use sqtt::summary::TracedUnit;
pub use sqtt::words::{engines, verdict};

use crate::text::counted;

/// What a reader of the mix must know, a sentence each.
pub fn notes(unit: &TracedUnit) -> Vec<String> {
    let count = |wanted| unit.mix.iter().find(|(class, _)| *class == wanted).map(|&(_, count)| count);
    let mut notes = Vec::new();
    if unit.flat_includes_global && count(InstructionClass::Flat).is_some() {
        notes.push("This generation reports global_* instructions as flat.".into());
    }
    if unit.barriers_are_inferred && count(InstructionClass::Barrier).is_some() {
        notes.push("A message and the immediate that follows it are taken for one barrier.".into());
    }
    if let Some(others) = count(InstructionClass::OtherSimd) {
        notes.push(format!("The total leaves out {} of the neighbouring SIMD.", counted(others, "instruction")));
    }
    notes
}
