//! The slots of the one unit whose instructions a stream has.

use crate::tables::Location;
use crate::tables::meaning::Role;
use crate::token::{Arch, Header};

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
