//! One token being put together.

use crate::tables::layout::{Bits, Delta, Layout, Row};
use crate::tables::meaning::{Condition, Narrow};

/// A token of one row, with the bits that have been decided. Its key and its time are filled in last.
#[derive(Clone, Copy)]
pub(crate) struct Draft {
    pub(super) row: u8,
    pub(super) bits: u128,
    decided: u128,
}

/// The highest value that `field` holds.
pub(crate) fn highest(field: Bits) -> u64 {
    field.of(u128::MAX)
}

fn mask(field: Bits) -> u128 {
    u128::from(highest(field)) << field.start
}

impl Draft {
    pub(crate) fn new(row: u8) -> Self {
        Self { row, bits: 0, decided: 0 }
    }

    /// Bits with no meaning, for whatever is not decided otherwise.
    pub(crate) fn with_noise(self, noise: u128) -> Self {
        Self { bits: (self.bits & self.decided) | (noise & !self.decided), ..self }
    }

    /// Sets a field to the low bits of `value`.
    pub(crate) fn with(self, field: Bits, value: u64) -> Self {
        self.with_masked(mask(field), u128::from(value) << field.start)
    }

    /// Sets a field that the row may lack.
    pub(crate) fn with_narrow(self, field: Narrow, value: impl Into<u64>) -> Self {
        field.bits().map_or(self, |field| self.with(field, value.into()))
    }

    pub(crate) fn meeting(self, Condition { mask, value, negated }: Condition) -> Self {
        let lowest_bit = mask & mask.wrapping_neg();
        self.with_masked(mask.into(), if negated { value ^ lowest_bit } else { value }.into())
    }

    fn with_masked(self, mask: u128, bits: u128) -> Self {
        Self { row: self.row, bits: (self.bits & !mask) | (bits & mask), decided: self.decided | mask }
    }

    /// The finished token that adds the most time up to `units`, or else the least, with the units it adds.
    ///
    /// `None` if other rows claim every key that the decided bits allow.
    pub(super) fn complete(self, layout: &Layout, keys: &[u8], units: u64) -> Option<(u128, u64)> {
        let row = &layout.rows[usize::from(self.row)];
        let finish = |draft: Self| draft.keyed(row, keys).map(|token| (token, units_of(row, token)));
        let Some(time) = row.time.filter(|time| self.decided & mask(time.field) == 0) else { return finish(self) };
        if time.only_if.is_some_and(|test| !test.holds(self.bits)) {
            return finish(self);
        }
        let timed = |value| finish(self.with(time.field, value));
        let best = value_for(time, units);
        // The time field can reach into the key, where some of its values belong to other rows.
        (0..=best).rev().take(256).find_map(timed).or_else(|| (best..=highest(time.field)).take(256).find_map(timed))
    }

    fn keyed(self, row: &Row, keys: &[u8]) -> Option<u128> {
        let length = u128::MAX >> (128 - row.bits);
        let allowed = |key: &&u8| (**key ^ self.bits as u8) & (self.decided & length) as u8 == 0;
        let key = keys.iter().find(allowed)?;
        // A token shorter than a key keeps the whole key, which names its row.
        Some(((self.bits & !0xFF) | u128::from(*key)) & (length | 0xFF))
    }
}

/// The value of the time field that comes nearest to `units` from below, or else from above.
fn value_for(time: Delta, units: u64) -> u64 {
    let wanted = units.saturating_sub(time.bias);
    let Some(table) = time.table else { return wanted.min(highest(time.field)) };
    let distance = |&(_, &entry): &(u64, &u64)| (entry > wanted, entry.abs_diff(wanted));
    (0..).zip(table).min_by_key(distance).map_or(0, |(value, _)| value)
}

/// The time units that a token of `row` adds.
pub(super) fn units_of(row: &Row, token: u128) -> u64 {
    row.time.filter(|time| time.only_if.is_none_or(|test| test.holds(token))).map_or(0, |time| {
        let value = time.field.of(token);
        time.table.map_or(value, |table| table[value as usize]).wrapping_add(time.bias)
    })
}
