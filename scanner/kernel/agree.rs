//! Finds the framing in the middle of a stream, without guessing.

use super::batch::WINDOW;
use super::steps::{OPEN, step, units_in};
use super::walk::{Cursor, key_at};
use crate::tables::layout::Layout;

/// Finds a token's start in `bytes` without knowing what came before them.
///
/// The first token could start at any unit of the first 128 bits. This follows all those guesses at once, and returns
/// the cursor at which they have merged into one, if they do within `bytes`. `bytes` must start where a unit does.
pub(crate) fn agree(layout: &Layout, bytes: &[u8]) -> Option<Cursor> {
    let nibbles = layout.unit as usize / 4;
    // Bit `i` says that some guess has its next token `i` units from here. The second mask holds the guesses in which a
    // continuation may stand there, and the first holds the others.
    let mut ahead: [u64; 2] = [(1 << (128 / layout.unit)) - 1; 2];
    for at in (0..2 * bytes.len().saturating_sub(WINDOW)).step_by(nibbles) {
        if ahead[0].count_ones() + ahead[1].count_ones() == 1 {
            let units = (ahead[0] | ahead[1]).trailing_zeros() as usize;
            return Some(Cursor { at: at + units * nibbles, open: ahead[1] != 0 });
        }
        let key = key_at(bytes, at);
        let starts_here = ahead.map(|starts| starts & 1);
        ahead = ahead.map(|starts| starts >> 1);
        for (open, starts_here) in [false, true].into_iter().zip(starts_here) {
            let step = step(layout, key, false, open);
            ahead[usize::from(step & OPEN != 0)] |= starts_here << (units_in(step) - 1);
        }
    }
    None
}
