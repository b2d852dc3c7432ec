//! What a batch of tokens says, as small events that are each about one wave slot.

use super::issue_lists::IssueLists;
use crate::tables::meaning::Role;
use crate::token::{Index, OPS, Token};

/// Only a damaged stream's clock gets this far. Later times are cut to it, so that no sum of a few times overflows.
pub(super) const LATEST_TIME: u64 = 1 << 60;

/// What an [`Event`] reports in place of an instruction token's op.
pub(super) mod op {
    const FIRST: u16 = super::OPS as u16;
    pub(in super::super) const VECTOR_ALU: u16 = FIRST;
    pub(in super::super) const IMMEDIATE: u16 = FIRST + 1;
    pub(in super::super) const READY: u16 = FIRST + 2;
    /// The next of [`Events::rare`](super::Events::rare) comes here.
    pub(in super::super) const RARE: u16 = FIRST + 3;
}

#[derive(Clone, Copy, Default)]
pub(super) struct Event {
    pub(super) time: u64,
    /// Where slots have lists of their own, the position of its token in the batch. Elsewhere, its token's first
    /// bits.
    pub(super) detail: u32,
    pub(super) slot: u16,
    pub(super) op: u16,
}

/// What one batch of tokens says.
#[derive(Default)]
pub(crate) struct Events {
    pub(super) in_order: Vec<Event>,
    pub(super) issues: IssueLists,
    /// The tokens about anything but instructions.
    pub(super) rare: Vec<Token>,
    /// Room for the positions of the tokens that pass a filter.
    pub(super) rows: Vec<u32>,
}

/// Numbers the slots that instruction tokens can name.
#[derive(Clone, Copy)]
pub(super) struct Numbering {
    simd_bits: u32,
    pub(super) slot_bits: u32,
}

impl Numbering {
    pub(super) fn new(index: &Index) -> Self {
        let bits_for = |slots: u32| slots.next_power_of_two().ilog2();
        let mut numbering = Self { simd_bits: 0, slot_bits: 0 };
        for rule in index.meaning.rules {
            let (simd, slot_bits) = match rule.role {
                Role::Instruction { simd, wave, .. }
                | Role::VectorAlu { simd, wave }
                | Role::Immediate { simd, wave } => (simd, wave.width()),
                Role::Immediates { simd, waves } | Role::Ready { simd, waves } => (simd, bits_for(waves.width())),
                Role::Issue { simd, slots, .. } => (simd, bits_for(slots.width() / 2)),
                _ => continue,
            };
            numbering.simd_bits = numbering.simd_bits.max(simd.width());
            numbering.slot_bits = numbering.slot_bits.max(slot_bits);
        }
        numbering
    }

    pub(super) fn count(self) -> usize {
        1 << (self.simd_bits + self.slot_bits)
    }

    #[inline]
    pub(super) fn number(self, simd: u32, slot: u32) -> u16 {
        ((simd << self.slot_bits) | slot) as u16
    }

    /// The number of a slot that another kind of token names, which may have wider fields.
    pub(super) fn checked(self, simd: u8, slot: u8) -> Option<usize> {
        let fits = u32::from(simd) >> self.simd_bits == 0 && u32::from(slot) >> self.slot_bits == 0;
        fits.then(|| self.number(simd.into(), slot.into()).into())
    }

    #[inline]
    pub(super) fn simd_and_slot(self, number: usize) -> (u8, u8) {
        ((number >> self.slot_bits) as u8, (number % (1 << self.slot_bits)) as u8)
    }
}
