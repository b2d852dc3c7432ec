//! Counts of instructions by class.

use std::cmp::Reverse;

use crate::analysis::instruction::may_be_release;
use crate::tables::InstructionClass;

const CLASSES: usize = InstructionClass::ALL.len();

/// The tokens of each class.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    by_class: [u64; CLASSES],
    /// The immediates that directly follow a message of their wave.
    releases: u64,
}

impl Counts {
    /// `by_class` may go on past the last class.
    pub(super) fn new(by_class: &[u32], releases: u32) -> Self {
        Self { by_class: std::array::from_fn(|class| by_class[class].into()), releases: releases.into() }
    }

    /// Takes note of two successive instructions of one wave.
    #[inline]
    pub(super) fn count_pair(&mut self, before: InstructionClass, after: InstructionClass) {
        self.releases += u64::from(may_be_release(before, after));
    }

    pub(super) fn add(&mut self, more: &Self) {
        self.by_class.iter_mut().zip(more.by_class).for_each(|(count, more)| *count += more);
        self.releases += more.releases;
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_class.iter().all(|&count| count == 0)
    }

    /// Each class that occurs with its count, the most frequent first.
    ///
    /// With `barriers_are_pairs`, a message and the immediate that follows it are one barrier.
    pub(super) fn mix(&self, barriers_are_pairs: bool) -> Vec<(InstructionClass, u64)> {
        let barriers = if barriers_are_pairs { self.releases } else { 0 };
        let count = |class: InstructionClass| match class {
            InstructionClass::Message | InstructionClass::Immediate => {
                self.by_class[class as usize].saturating_sub(barriers)
            }
            InstructionClass::Barrier => self.by_class[class as usize] + barriers,
            _ => self.by_class[class as usize],
        };
        let mut mix: Vec<_> = InstructionClass::ALL.iter().map(|&class| (class, count(class))).collect();
        mix.retain(|&(_, count)| count > 0);
        mix.sort_by_key(|&(_, count)| Reverse(count));
        mix
    }
}
