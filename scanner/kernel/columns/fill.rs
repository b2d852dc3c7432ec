//! Filling columns in plain integer code: all of a batch, or what vector code has left.

use super::BLOCK;
use super::iter::SetBits;
use crate::kernel::batch::{Batch, Stamping};
use crate::kernel::portable::{self, Timing};
use crate::kernel::rules::{NOT_SHORT, REGULAR_LIMIT, Rules, SHORT_BITS};
use crate::tables::layout::Tables;

/// A bit for each token of a batch, set if it must become a checkpoint.
pub(in crate::kernel) struct Irregular(pub(in crate::kernel) [[u8; 8]; Batch::CAPACITY / BLOCK]);

impl Irregular {
    pub(in crate::kernel) const NONE: Self = Self([[0; 8]; _]);

    #[inline(always)]
    fn set(&mut self, index: usize) {
        self.0.as_flattened_mut()[index / 8] |= 1 << (index % 8);
    }
}

/// The rows that a batch's tokens go to. Each column has a block to spare.
pub(in crate::kernel) struct Slots<'a> {
    pub(super) first_row: usize,
    pub(in crate::kernel) keys: &'a mut [u8],
    pub(in crate::kernel) heads: &'a mut [u32],
    pub(in crate::kernel) sums: &'a mut [u32],
    pub(super) checkpoint_rows: &'a mut Vec<usize>,
}

/// Fills `slots` with the batch's tokens, and appends their checkpoints to `out`.
#[inline(always)]
pub(in crate::kernel) fn fill_portably<T: Tables>(batch: Batch, slots: Slots, out: &mut Stamping) {
    slots.complete::<T>(batch, 0, &mut { Irregular::NONE }, out);
}

impl Slots<'_> {
    /// Fills the rows after the first `done`, and then makes the batch's checkpoints.
    #[inline(always)]
    pub(in crate::kernel) fn complete<T: Tables>(
        mut self,
        batch: Batch,
        done: usize,
        irregular: &mut Irregular,
        out: &mut Stamping,
    ) {
        self.fill_rest::<T>(batch, done, irregular);
        irregular.set(0);
        self.add_checkpoints::<T>(batch, irregular, out);
    }

    /// The sum of the deltas before the token with this index.
    #[inline(always)]
    fn sum_before(&self, index: usize) -> u32 {
        index.checked_sub(1).map_or(0, |previous| self.sums[previous])
    }

    #[inline(always)]
    fn fill_rest<T: Tables>(&mut self, batch: Batch, done: usize, irregular: &mut Irregular) {
        let scale = T::LAYOUT.time_scale;
        let any_reset = Rules::<T>::FORMULA.any_reset;
        // Only 60 bits are loaded, which cannot rule out a reset whose test reads further.
        let has_short_deltas = any_reset.mask >> 60 == 0 && scale <= REGULAR_LIMIT / u64::from(NOT_SHORT);
        let mut sum = self.sum_before(done);
        let len = batch.len();
        let (keys, heads, sums) = (&mut self.keys[..len], &mut self.heads[..len], &mut self.sums[..len]);
        for index in done..len {
            let bits = batch.get(index).first_bits(T::LAYOUT.unit, 0);
            let delta = Rules::<T>::SHORT[bits as usize % (1 << SHORT_BITS)];
            sum = sum.wrapping_add(u32::from(delta).wrapping_mul(scale as u32));
            keys[index] = bits as u8;
            heads[index] = bits as u32;
            sums[index] = sum;
            if delta == NOT_SHORT || any_reset.matches(bits) || !has_short_deltas {
                irregular.set(index);
            }
        }
    }

    #[inline(always)]
    fn add_checkpoints<T: Tables>(&mut self, batch: Batch, irregular: &Irregular, out: &mut Stamping) {
        let words = irregular.0[..batch.len().div_ceil(BLOCK)].iter().map(|&word| u64::from_le_bytes(word));
        // The time of the latest checkpoint, and its row's sum.
        let mut clock = *out.clock;
        let mut sum = 0;
        for index in SetBits::new(words) {
            let start = batch.get(index);
            let timing = Timing::of::<T>(start);
            let between = self.sum_before(index).wrapping_sub(sum);
            clock = clock.wrapping_add(between.into()).wrapping_add(timing.delta);
            sum = self.sums[index];

            // Vector code may have missed this token's bytes.
            let head = start.first_bits(T::LAYOUT.unit, 0);
            self.keys[index] = head as u8;
            self.heads[index] = head as u32;

            if timing.is_reset_or_anchor {
                out.anchors.push(timing.anchored::<T>(out.tokens.len()));
            }
            out.tokens.push(portable::token::<T>(start, clock));
            self.checkpoint_rows.push(self.first_row + index);
        }
        *out.clock = clock.wrapping_add(self.sum_before(batch.len()).wrapping_sub(sum).into());
    }

    /// Fills the rows from tokens that are all checkpoints, which suits any generation.
    pub(in crate::kernel) fn copy_checkpoints(self, checkpoints: &[crate::token::Token]) {
        for (index, token) in checkpoints.iter().enumerate() {
            let head = token.capture.head();
            self.keys[index] = head as u8;
            self.heads[index] = head as u32;
            self.checkpoint_rows.push(self.first_row + index);
        }
    }
}
