//! The slots of the one unit whose instructions a stream has.

use crate::tables::Location;
use crate::tables::meaning::Role;
use crate::token::{Arch, Header, Index};

/// The generator admits 3 bits for a SIMD, and 7 for a slot.
const SLOT_BITS: u32 = 7;
/// Every slot's number is below this.
pub(crate) const SLOTS: usize = 1 << (3 + SLOT_BITS);

/// The number of a slot of the traced unit. Where instructions name no SIMD, pass 0 for it.
#[inline]
pub(crate) fn slot_number(simd: u32, slot: u32) -> usize {
    ((simd << SLOT_BITS) | slot) as usize % SLOTS
}

pub(crate) fn simd_and_slot(number: usize) -> (u8, u8) {
    ((number >> SLOT_BITS) as u8, (number % (1 << SLOT_BITS)) as u8)
}

/// Numbers slots by putting the SIMD above the slot within it.
#[derive(Clone, Copy)]
pub(crate) struct Numbering {
    simd_bits: u32,
    slot_bits: u32,
}

impl Numbering {
    /// That of [`slot_number`], which suits any generation.
    pub(crate) const WIDE: Self = Self { simd_bits: SLOTS.ilog2() - SLOT_BITS, slot_bits: SLOT_BITS };

    /// The one with the fewest numbers that has the slots that a generation's instruction tokens can name.
    pub(crate) fn dense(index: &Index) -> Self {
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

    pub(crate) fn slot_bits(self) -> u32 {
        self.slot_bits
    }
}

#[cfg(feature = "disasm")]
impl Numbering {
    pub(crate) fn count(self) -> usize {
        1 << (self.simd_bits + self.slot_bits)
    }

    #[inline]
    pub(crate) fn number(self, simd: u32, slot: u32) -> u16 {
        ((simd << self.slot_bits) | slot) as u16
    }

    /// The number of a slot that another kind of token names, which may have wider fields.
    pub(crate) fn checked(self, simd: u8, slot: u8) -> Option<usize> {
        let fits = u32::from(simd) >> self.simd_bits == 0 && u32::from(slot) >> self.slot_bits == 0;
        fits.then(|| self.number(simd.into(), slot.into()).into())
    }

    #[inline]
    pub(crate) fn simd_and_slot(self, number: usize) -> (u8, u8) {
        ((number >> self.slot_bits) as u8, (number % (1 << self.slot_bits)) as u8)
    }
}

/// Where the traced unit is.
#[derive(Clone, Copy)]
pub(crate) struct TracedSlots {
    /// The array, the unit and the SIMD. Any location matches in a part that the header does not give.
    parts: [Option<u8>; 3],
    has_simds: bool,
}

impl TracedSlots {
    pub(crate) fn new(arch: Arch, header: Option<Header>) -> Self {
        let index = arch.meaning();
        let names_simd = |role| matches!(role, Role::Instruction { simd, .. } if simd.mask != 0);
        Self {
            parts: index.traced_unit(header),
            has_simds: index.meaning.rules.iter().any(|rule| names_simd(rule.role)),
        }
    }

    /// Whether instructions name their SIMD. If not, only one SIMD is traced.
    pub(crate) fn has_simds(self) -> bool {
        self.has_simds
    }

    /// The number of the slot at `location`, if that is in the traced unit.
    #[inline]
    pub(crate) fn slot_at(self, location: Location) -> Option<usize> {
        let mut parts = self.parts.iter().zip(location.parts());
        let is_inside = parts.all(|(stated, part)| stated.is_none_or(|stated| stated == part));
        let simd = if self.has_simds { location.simd() } else { 0 };
        is_inside.then(|| slot_number(simd.into(), location.slot().into()))
    }
}
