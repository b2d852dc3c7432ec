//! A generation's time rules, reduced at compile time to one formula with constants by key.

use std::marker::PhantomData;

use super::batch::Batch;
#[cfg(target_arch = "x86_64")]
use super::columns::Columns;
use crate::tables::layout::{Bits, Layout, Tables, Test};

/// The constants of `delta = if bits & test_mask == test_value { (bits >> shift & mask) + bias } else { 0 }`.
pub(super) struct Formula {
    pub(super) shift: [u8; 256],
    pub(super) mask: [u64; 256],
    pub(super) bias: [u64; 256],
    pub(super) test: [Pattern; 256],
    /// By key, the pattern that makes a token a reset or an anchor.
    pub(super) anchoring: [Pattern; 256],
    /// One pattern that every reset matches, whatever its key. A few other tokens may match it too.
    pub(super) any_reset: Pattern,
    /// Whether the formula, on a token's first 64 bits, is right for every key.
    pub(super) exact: bool,
    /// How many of a token's first bits the formula reads.
    pub(super) bits_read: u8,
    /// Whether any key has a test.
    pub(super) has_tests: bool,
    /// Whether any key has a bias.
    pub(super) has_biases: bool,
}

/// A test of a token's first 64 bits.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    pub(super) mask: u64,
    pub(super) value: u64,
}

impl Pattern {
    pub(super) const ALWAYS: Self = Self { mask: 0, value: 0 };
    pub(super) const NEVER: Self = Self { mask: 0, value: 1 };

    const fn of(test: Test) -> Self {
        let start = test.bits.start as u32;
        Self { mask: test.bits.of(u128::MAX).wrapping_shl(start), value: test.equals.wrapping_shl(start) }
    }

    pub(super) const fn is_always(self) -> bool {
        self.mask == 0 && self.value == 0
    }

    #[inline(always)]
    pub(super) const fn matches(self, bits: u64) -> bool {
        bits & self.mask == self.value
    }
}

/// Most time fields lie within this many bits.
pub(super) const SHORT_BITS: u8 = 12;
/// In [`Rules::SHORT`]: the delta must be worked out by the formula.
pub(super) const NOT_SHORT: u8 = u8::MAX;

/// A token's *head* is the bits that 4 bytes hold even if it starts mid-byte. Vector extraction reads no more.
#[cfg(target_arch = "x86_64")]
const HEAD_BITS: u8 = Columns::HEAD_BITS as u8;
/// Vector code sums deltas in 32-bit lanes. The sum of 32 deltas fits one if each is below this.
#[cfg(target_arch = "x86_64")]
pub(super) const DELTA_LIMIT: u64 = 1 << 27;
/// Columns sum a whole batch's deltas in 32 bits, which hold them if each is below this.
pub(super) const REGULAR_LIMIT: u64 = (1 << 32) / Batch::CAPACITY as u64;

/// Whether 4 bytes hold all of the token with this key, wherever it starts.
#[cfg(target_arch = "x86_64")]
pub(super) const fn fits_head(layout: &Layout, key: u8) -> bool {
    layout.row_of(key).bits <= if layout.unit == 4 { HEAD_BITS as u32 } else { 32 }
}

/// The [`Formula`] of `T`.
pub(super) struct Rules<T>(PhantomData<T>);

impl<T: Tables> Rules<T> {
    pub(super) const FORMULA: &'static Formula = &Formula::new(T::LAYOUT);
    /// The unscaled delta by a token's first [`SHORT_BITS`], or [`NOT_SHORT`] where they do not give it.
    pub(super) const SHORT: &'static [u8; 1 << SHORT_BITS] = &Self::FORMULA.short_deltas();
}

impl Formula {
    pub(super) const fn new(layout: &Layout) -> Self {
        let mut formula = Self {
            shift: [0; 256],
            mask: [0; 256],
            bias: [0; 256],
            test: [Pattern::ALWAYS; 256],
            anchoring: [Pattern::NEVER; 256],
            any_reset: Pattern::NEVER,
            exact: true,
            bits_read: 8,
            has_tests: false,
            has_biases: false,
        };
        let mut key = 0;
        while key < 256 {
            formula.add_delta(layout, key);
            formula.add_anchoring(layout, key);
            formula.has_biases |= formula.bias[key] != 0;
            key += 1;
        }
        formula.exact &= formula.bits_read <= 64;
        formula
    }

    /// Fills in the constants for one key's delta.
    ///
    /// A test or a table that reads only the key is worked out here, and costs nothing at run time.
    const fn add_delta(&mut self, layout: &Layout, key: usize) {
        let Some(delta) = layout.row_of(key as u8).time else { return };
        match delta.only_if {
            Some(test) if test.bits.end > 8 => {
                self.test[key] = Pattern::of(test);
                self.has_tests = true;
                self.include(test.bits);
            }
            Some(test) if !test.holds(key as u128) => return,
            _ => {}
        }
        self.bias[key] = delta.bias;
        match delta.table {
            Some(_) if delta.field.end > 8 => self.exact = false,
            Some(table) => self.bias[key] = table[delta.field.of(key as u128) as usize].wrapping_add(delta.bias),
            None => {
                self.shift[key] = delta.field.start;
                self.mask[key] = delta.field.of(u128::MAX);
                self.include(delta.field);
            }
        }
    }

    const fn add_anchoring(&mut self, layout: &Layout, key: usize) {
        let Some(rule) = layout.anchoring else { return };
        let kind = layout.row_of(key as u8).kind;
        if kind == rule.anchor_kind {
            self.anchoring[key] = Pattern::ALWAYS;
        } else if kind == rule.reset_kind {
            self.anchoring[key] = Pattern::of(rule.reset_if);
            self.include(rule.reset_if.bits);
            // Widen `any_reset` to this key's resets, by keeping only the bits on which the two agree.
            let own = Pattern { mask: self.anchoring[key].mask | 0xFF, value: self.anchoring[key].value | key as u64 };
            let is_first_reset = self.any_reset.mask == 0 && !self.any_reset.is_always();
            let known = if is_first_reset { own } else { self.any_reset };
            let mask = known.mask & !(known.value ^ own.value);
            self.any_reset = Pattern { mask, value: own.value & mask };
        }
    }

    /// Whether the first `bits` of a token with this key give its delta, with no test, and it is not an anchor.
    const fn has_delta_within(&self, key: usize, bits: u8) -> bool {
        let within = self.shift[key] + self.mask[key].count_ones() as u8 <= bits;
        self.exact && within && self.test[key].is_always() && !self.anchoring[key].is_always()
    }

    /// Whether vector code can time a token with this key: its head gives the delta, which is under [`REGULAR_LIMIT`].
    /// The other tokens are *irregular*, and integer code times them.
    #[cfg(target_arch = "x86_64")]
    pub(super) const fn is_regular(&self, key: usize, scale: u64) -> bool {
        let largest = self.mask[key].saturating_add(self.bias[key]).saturating_mul(scale);
        self.has_delta_within(key, HEAD_BITS) && largest < REGULAR_LIMIT && self.any_reset.mask >> HEAD_BITS == 0
    }

    const fn short_deltas(&self) -> [u8; 1 << SHORT_BITS] {
        let mut deltas = [NOT_SHORT; 1 << SHORT_BITS];
        let mut key = 0;
        while key < 256 {
            // Visit every entry whose low 8 bits are this key.
            let mut bits = key;
            let is_short = self.has_delta_within(key, SHORT_BITS);
            while is_short && bits < deltas.len() {
                let delta = (bits as u64 >> self.shift[key] & self.mask[key]).wrapping_add(self.bias[key]);
                deltas[bits] = if delta < NOT_SHORT as u64 { delta as u8 } else { NOT_SHORT };
                bits += 256;
            }
            key += 1;
        }
        deltas
    }

    /// Notes that the formula reads these bits.
    const fn include(&mut self, bits: Bits) {
        if bits.end > self.bits_read {
            self.bits_read = bits.end;
        }
    }
}

/// The rules as the spec states them, for one token at a time. `bits` may run on past the token.
impl Layout {
    /// What the token adds to the clock.
    #[inline]
    pub(crate) fn delta_of(&self, key: u8, bits: u128) -> u64 {
        let Some(delta) = self.row_of(key).time else { return 0 };
        if delta.only_if.is_some_and(|test| !test.holds(bits)) {
            return 0;
        }
        let field = delta.field.of(bits);
        let unscaled = delta.table.map_or(field, |table| table[field as usize]);
        unscaled.wrapping_add(delta.bias).wrapping_mul(self.time_scale)
    }

    #[inline]
    pub(crate) fn is_anchor(&self, key: u8) -> bool {
        self.anchoring.is_some_and(|rule| self.row_of(key).kind == rule.anchor_kind)
    }

    #[inline]
    pub(crate) fn is_reset(&self, key: u8, bits: u128) -> bool {
        self.anchoring.is_some_and(|rule| self.row_of(key).kind == rule.reset_kind && rule.reset_if.holds(bits))
    }

    /// Whether a token can touch 17 bytes: it has 128 bits and starts mid-byte. A record holds 16, so the token's last
    /// nibble then wraps round to the record's first.
    pub(crate) const fn wraps(&self) -> bool {
        let mut row = 0;
        while row < self.rows.len() && self.rows[row].bits < 128 {
            row += 1;
        }
        self.unit == 4 && row < self.rows.len()
    }
}
