//! The framing machine's tables, derived at compile time from a generation's info table.
//!
//! A *step* is one byte that says all that framing needs to know of a token: `MARK | (units - 1) * UNIT | OPEN`.

use std::marker::PhantomData;

use crate::tables::layout::{CAPTURE, CONTINUES, LENGTH, Layout, Tables};

/// In a step: a continuation may follow this token.
pub(super) const OPEN: u8 = 2;
/// In a step: the lowest bit of the length, which counts the token's units after its first.
pub(super) const UNIT: u8 = 4;
/// In a step: all the bits of the length.
pub(super) const UNITS: u8 = 0x7C;
/// In a step: report this token.
pub(super) const MARK: u8 = 0x80;

/// A generation's framing machine. `ALL` marks every token but padding; otherwise it marks the captures.
pub(super) struct Steps<T, const ALL: bool>(PhantomData<T>);

impl<T: Tables, const ALL: bool> Steps<T, ALL> {
    /// The nibbles in a unit.
    pub(super) const NIBBLES: usize = T::LAYOUT.unit as usize / 4;
    /// The step for each key, where no continuation may stand.
    pub(super) const CLOSED: [u8; 256] = table(T::LAYOUT, ALL, false);
    /// The step for each key where a continuation may stand.
    pub(super) const OPENED: [u8; 256] = table(T::LAYOUT, ALL, true);
    /// Each key's length in nibbles, where no continuation may stand. It keeps a shift out of the walk's chain of
    /// loads.
    pub(super) const LENGTHS: [u8; 256] = lengths(Self::CLOSED, Self::NIBBLES);
    /// Whether any token can have a continuation.
    pub(super) const CONTINUES: bool = continues(T::LAYOUT);
}

pub(super) const fn table(layout: &Layout, all: bool, open: bool) -> [u8; 256] {
    let mut steps = [0; 256];
    let mut key = 0;
    while key < steps.len() {
        steps[key] = step(layout, key as u8, all, open);
        key += 1;
    }
    steps
}

/// The step for `key`. `all` marks every token but padding, and `open` says that a continuation may stand here.
pub(super) const fn step(layout: &Layout, key: u8, all: bool, open: bool) -> u8 {
    if open && key & 1 == 1 {
        // A piece of continuation is 8 bits long, or one unit where that is more.
        return if layout.unit == 4 { UNIT | OPEN } else { OPEN };
    }
    let info = layout.info_of(key);
    let padding = layout.row_of(key).padding;
    let marked = if all { !padding } else { info & CAPTURE != 0 };
    let opens = info & CONTINUES != 0 || (open && padding && layout.continues_past_padding);
    ((info & LENGTH) - 1) * UNIT + opens as u8 * OPEN + marked as u8 * MARK
}

const fn lengths(mut steps: [u8; 256], nibbles: usize) -> [u8; 256] {
    let mut key = 0;
    while key < steps.len() {
        steps[key] = units_in(steps[key]) * nibbles as u8;
        key += 1;
    }
    steps
}

/// The length of a step's token, in units.
pub(super) const fn units_in(step: u8) -> u8 {
    (step & UNITS) / UNIT + 1
}

const fn continues(layout: &Layout) -> bool {
    let mut key = 0;
    while key < layout.info.len() && layout.info[key] & CONTINUES == 0 {
        key += 1;
    }
    key < layout.info.len()
}
