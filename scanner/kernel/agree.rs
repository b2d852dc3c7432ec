//! Finds the framing in the middle of a stream, without guessing.

use super::batch::WINDOW;
use super::steps::{OPEN, step, units_in};
use super::walk::{Cursor, key_at};
use crate::tables::layout::Layout;

/// Follows every framing that `bytes` could be entered with, to the cursor at which they have all become one.
///
/// `bytes` must start where a unit does. The cursor, if there is one, lies within them.
pub(crate) fn agree(layout: &Layout, bytes: &[u8]) -> Option<Cursor> {
    let nibbles = layout.unit as usize / 4;
    // Bit `i` says that a token may start `i` units from here: where no continuation can, and where one can.
    let mut ahead: [u64; 2] = [(1 << (128 / layout.unit)) - 1; 2];
    for at in (0..2 * bytes.len().saturating_sub(WINDOW)).step_by(nibbles) {
        if ahead[0].count_ones() + ahead[1].count_ones() == 1 {
            let units = (ahead[0] | ahead[1]).trailing_zeros() as usize;
            return Some(Cursor { at: at + units * nibbles, open: ahead[1] != 0 });
        }
        let key = key_at(bytes, at);
        let here = ahead.map(|starts| starts & 1);
        ahead = ahead.map(|starts| starts >> 1);
        for (open, here) in [false, true].into_iter().zip(here) {
            let step = step(layout, key, false, open);
            ahead[usize::from(step & OPEN != 0)] |= here << (units_in(step) - 1);
        }
    }
    None
}
