//! Compares instructions with LLVM's lines, and counts the differences.

use std::collections::BTreeMap;

use super::llvm::{Line, Llvm};
use crate::{Class, Instruction, Target};

/// The share of instructions whose text may differ from LLVM's.
const MOST_OTHER_TEXTS: f64 = 0.001;
/// The shares of made-up words that may be set aside.
const MOST_FAULTS_ASIDE: f64 = 0.001;
const MOST_TEXTS_ASIDE: f64 = 0.02;

pub struct Tally {
    target: Target,
    compared: usize,
    /// A wrong length, branch target or meaning. None is allowed.
    faults: Vec<Difference>,
    other_texts: Vec<Difference>,
    /// How many of each were dropped.
    set_aside: [usize; 2],
}

struct Difference {
    bytes: Vec<u8>,
    llvm_text: String,
    report: String,
}

impl Tally {
    pub fn new(target: Target) -> Self {
        Self { target, compared: 0, faults: Vec::new(), other_texts: Vec::new(), set_aside: [0; 2] }
    }

    /// Compares an instruction with what LLVM, which read it too, has at its address.
    pub fn compare(&mut self, ours: &Instruction, line: &Line) {
        self.compared += 1;
        let text = ours.to_string();
        let fault = self.fault(ours, line);
        let differences = match fault {
            Some(_) => &mut self.faults,
            None if text != line.text => &mut self.other_texts,
            None => return,
        };
        let words = line.bytes.chunks(4).map(|word| word.iter().rev().map(|byte| format!("{byte:02x}")).collect());
        let words = words.collect::<Vec<String>>().join(",");
        let report = format!("{words} {}\n  LLVM: {}\n  ours: {text}", fault.unwrap_or_default(), line.text);
        differences.push(Difference { bytes: line.bytes.clone(), llvm_text: line.text.clone(), report });
    }

    fn fault(&self, ours: &Instruction, line: &Line) -> Option<String> {
        let meaning = ours.meaning();
        let listed = self.target.meaning(&line.text, line.address);
        if ours.address() != line.address || ours.size() != line.bytes.len() || ours.is_data() {
            Some(format!("{} bytes at {:#x}", ours.size(), ours.address()))
        } else if line.branch_target.is_some_and(|place| ours.branch_target() != Some(place)) {
            Some(format!("goes to {:x?}", ours.branch_target()))
        } else if meaning.class() == Class::Unknown || meaning != listed {
            Some(format!("{meaning:?}, but from its text {listed:?}"))
        } else {
            None
        }
    }

    /// Leaves out each difference in which LLVM's text is no right answer, since it does not assemble to its word.
    ///
    /// No compiler writes such a word, or else LLVM has misread it. For example, an image atomic on three channels
    /// gets the registers of whichever variant LLVM lists first. If the text assembles to another word, that one is
    /// compared instead.
    pub fn set_aside_misreadings(&mut self, llvm: &Llvm) {
        let target = self.target;
        let is_read_as = |bytes: &[u8], text: &str| {
            target.decode(bytes, 0).is_some_and(|ours| ours.size() == bytes.len() && ours.to_string() == text)
        };
        self.set_aside = [&mut self.faults, &mut self.other_texts].map(|differences| {
            let texts = Vec::from_iter(differences.iter().map(|each| each.llvm_text.as_str()));
            let mut assembled = llvm.assemble(target, &texts).into_iter();
            let before = differences.len();
            differences.retain(|each| {
                let bytes = assembled.next().flatten();
                bytes.is_some_and(|bytes| bytes == each.bytes || !is_read_as(&bytes, &each.llvm_text))
            });
            before - differences.len()
        });
    }

    /// Prints the figures and an example of each name's differences, and says whether they are good enough.
    pub fn passes(&self) -> bool {
        let Self { target, compared, set_aside: [faults_aside, texts_aside], .. } = *self;
        let [faults, other_texts] = [&self.faults, &self.other_texts].map(Vec::len);
        let share = |count: usize| count as f64 / compared as f64;
        let mut text = format!(
            "{target}: {compared} instructions, {faults} faults ({faults_aside} set aside), \
            {other_texts} other texts ({texts_aside} set aside)"
        );
        for differences in [&self.faults, &self.other_texts] {
            let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for each in differences {
                by_name.entry(each.llvm_text.split(' ').next()).or_default().push(&each.report);
            }
            text.extend(by_name.values().map(|reports| format!("\n{} like {}", reports.len(), reports[0])));
        }
        println!("{text}");
        let few_are_aside = share(faults_aside) <= MOST_FAULTS_ASIDE && share(texts_aside) <= MOST_TEXTS_ASIDE;
        faults == 0 && share(other_texts) <= MOST_OTHER_TEXTS && few_are_aside
    }
}
