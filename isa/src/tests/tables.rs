//! What must hold of every row, with no LLVM to ask.

use std::fmt::Write;
use std::ptr;

use fastrand::Rng;

use super::words::Slot;
use crate::{Class, Target};

/// The first target of each set of rows.
fn distinct_targets() -> impl Iterator<Item = Target> {
    let is_first = |target: &Target| Target::all().find(|other| ptr::eq(other.0.set, target.0.set)) == Some(*target);
    Target::all().filter(is_first)
}

/// If the script finds no word of some form that LLVM reads, it learns nothing, and no made-up word would tell.
#[test]
fn every_form_has_rows() {
    for target in distinct_targets() {
        let generation = target.0.set.generation;
        let sets = || Target::all().map(|other| other.0.set).filter(|set| ptr::eq(set.generation, generation));
        let unused = (0..generation.forms.len()).filter(|&form| sets().all(|set| set.rows[form].is_empty()));
        let masks = Vec::from_iter(unused.map(|form| generation.forms[form].values));
        assert!(masks.is_empty(), "no target of {target}'s generation has the forms of the words {masks:x?}");
    }
}

#[test]
fn every_instruction_has_a_class_and_means_what_its_text_does() {
    let mut rng = Rng::with_seed(1);
    for target in distinct_targets() {
        for slot in Slot::all(target.0.set).filter(|slot| slot.row().is_some()) {
            let (word, _) = slot.make_up(&mut rng);
            let instruction = target.decode(&word.0, 0x1000).unwrap();
            let meaning = instruction.meaning();
            assert_eq!(meaning.class() == Class::Unknown, instruction.is_data(), "{target}: {instruction}");
            assert_eq!(meaning, target.meaning(&instruction.to_string(), 0x1000), "{target}: {instruction}");
        }
    }
}

/// The tables that come of the hand-written specs. Those of the rows follow, and are too long to review.
#[test]
fn shipped_generations() {
    let tables = include_str!(concat!(env!("OUT_DIR"), "/instruction-sets.rs"));
    let (before_opcodes, _) = tables.split_once("\nconst OPCODES_0").unwrap();
    insta::assert_snapshot!(before_opcodes.rsplit_once("\n///").unwrap().0);
}

/// For each form of each target: its number of rows, and its last row as a word with the other bits 0 reads.
#[test]
fn shipped_rows() {
    let mut text = String::new();
    for target in distinct_targets() {
        _ = writeln!(text, "{target}");
        let slots = Vec::from_iter(Slot::all(target.0.set).filter(|slot| slot.row().is_some()));
        for rows in slots.chunk_by(|one, other| one.form == other.form) {
            let word = rows[rows.len() - 1].plainest();
            _ = writeln!(text, "{:6}  {}", rows.len(), target.decode(&word.0, 0).unwrap());
        }
    }
    insta::assert_snapshot!(text);
}
