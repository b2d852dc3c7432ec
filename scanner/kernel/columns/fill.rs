//! Filling columns in plain integer code: all of a batch, or what vector code has left.

use super::Latest;
use crate::kernel::batch::{Batch, Stamping};
use crate::kernel::list::{List, Storage};
use crate::kernel::portable::{self, Timing};
use crate::kernel::rules::{NOT_SHORT, REGULAR_LIMIT, Rules, SHORT_BITS};
use crate::tables::layout::Tables;
use crate::token::Token;

/// The indices in a batch of the tokens that must become checkpoints.
pub(in crate::kernel) type Irregular<'a> = List<'a, u16, { Batch::CAPACITY }>;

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
    slots.complete::<T>(batch, 0, &mut Irregular::new(&mut Storage::uninit()), out);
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
        let keys = &mut self.keys[..len];
        let heads = &mut self.heads[..len];
        let sums = &mut self.sums[..len];
        for index in done..len {
            let bits = batch.get(index).first_bits(T::LAYOUT.unit, 0);
            let delta = Rules::<T>::SHORT[bits as usize % (1 << SHORT_BITS)];
            sum = sum.wrapping_add(u32::from(delta).wrapping_mul(scale as u32));
            keys[index] = bits as u8;
            heads[index] = bits as u32;
            sums[index] = sum;
            let is_irregular = (delta == NOT_SHORT) | any_reset.matches(bits) | !has_short_deltas;
            irregular.extend([index as u16], is_irregular.into());
        }
    }

    #[inline(always)]
    fn add_checkpoints<T: Tables>(&mut self, batch: Batch, irregular: &[u16], out: &mut Stamping) {
        let mut latest = Latest { time: *out.clock, sum: 0 };
        if irregular.first() != Some(&0) {
            self.add_each::<T>(batch, &[0], &mut latest, out);
        }
        self.add_each::<T>(batch, irregular, &mut latest, out);
        *out.clock = latest.time_at(self.sum_before(batch.len()));
    }

    #[inline(always)]
    fn add_each<T: Tables>(&mut self, batch: Batch, indices: &[u16], latest: &mut Latest, out: &mut Stamping) {
        let indices = indices.iter().map(|&index| usize::from(index));
        self.checkpoint_rows.extend(indices.clone().map(|index| self.first_row + index));
        let len = batch.len();
        let keys = &mut self.keys[..len];
        let heads = &mut self.heads[..len];
        let sums = &self.sums[..len];
        let first = out.tokens.len();
        out.tokens.reserve(indices.len());
        let slots = &mut out.tokens.spare_capacity_mut()[..indices.len()];
        for ((position, slot), index) in (first..).zip(slots).zip(indices.clone()) {
            let start = batch.get(index);
            let timing = Timing::of::<T>(start);
            let sum_before = index.checked_sub(1).map_or(0, |previous| sums[previous]);
            *latest = Latest { time: latest.time_at(sum_before).wrapping_add(timing.delta), sum: sums[index] };
            slot.write(portable::token::<T>(start, latest.time));
            if timing.is_reset_or_anchor {
                out.anchors.push(timing.anchored::<T>(position));
            }

            // Vector code may have missed this token's bytes.
            let head = start.first_bits(T::LAYOUT.unit, 0);
            keys[index] = head as u8;
            heads[index] = head as u32;
        }
        // SAFETY: `slots` is the first `indices.len()` spare slots, and the loop wrote each of them.
        unsafe { out.tokens.set_len(first + indices.len()) };
    }

    /// Fills the rows from tokens that are all checkpoints, which suits any generation.
    pub(in crate::kernel) fn copy_checkpoints(self, checkpoints: &[Token]) {
        for (index, token) in checkpoints.iter().enumerate() {
            let head = token.capture.head();
            self.keys[index] = head as u8;
            self.heads[index] = head as u32;
            self.checkpoint_rows.push(self.first_row + index);
        }
    }
}
