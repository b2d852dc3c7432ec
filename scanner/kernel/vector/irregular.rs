//! The integer code that x86's vector extraction turns to, for the tokens of a group of 32 that it cannot time.

use crate::kernel::batch::{Batch, Stamping};
use crate::kernel::portable::Timing;
use crate::kernel::rules::DELTA_LIMIT;
use crate::tables::layout::Tables;

/// With more irregular tokens than this in a group, integer code alone is quicker.
pub(super) const MOST_IRREGULAR: u32 = 24;

/// Corrects the `deltas` of the `irregular` tokens and, with a filter, their bits in `picked`. Returns whether every
/// delta is under [`DELTA_LIMIT`].
#[inline(always)]
pub(super) fn read_irregular<T: Tables>(
    batch: Batch,
    irregular: u32,
    deltas: &mut [u32; 32],
    picked: &mut u32,
    out: &mut Stamping,
) -> bool {
    // All the deltas ORed together, which is under a power of two only if each of them is.
    let mut widest = 0;
    for index in set_bits(irregular) {
        let timing = Timing::of::<T>(batch.get(index));
        deltas[index] = timing.delta as u32;
        widest |= timing.delta;
        // The token's index among those of the group that are kept.
        let mut position = index;
        if let Some(wanted) = out.wanted {
            *picked &= !(1 << index);
            *picked |= u32::from(timing.is_kept(wanted)) << index;
            position = (*picked & !(u32::MAX << index)).count_ones() as usize;
        }
        if timing.is_reset_or_anchor {
            out.anchors.push(timing.anchored::<T>(out.tokens.len() + position));
        }
    }
    widest < DELTA_LIMIT
}

/// The indices of the set bits, lowest first.
#[inline(always)]
pub(super) fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    // Mapping a range gives the iterator an exact length, so `Vec::extend` checks for room only once.
    (0..bits.count_ones()).map(move |_| {
        let index = bits.trailing_zeros() as usize % 32;
        bits &= bits - 1;
        index
    })
}
