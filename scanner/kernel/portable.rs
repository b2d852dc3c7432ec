//! Extraction and the running clock in plain integer code.

use std::mem::MaybeUninit;

use super::batch::{Anchored, Batch, Stamping, Start};
use super::list::{List, Storage};
use super::rules::{NOT_SHORT, Rules, SHORT_BITS};
use crate::tables::layout::Tables;
use crate::token::Token;

/// What one token means to the clock.
pub(super) struct Timing {
    key: u8,
    pub(super) delta: u64,
    pub(super) is_reset_or_anchor: bool,
}

impl Timing {
    /// Reads any token. There is no branch, unless the generation has a rule that the formula cannot express.
    #[inline(always)]
    pub(super) fn of<T: Tables>(start: Start) -> Self {
        let layout = T::LAYOUT;
        let formula = Rules::<T>::FORMULA;
        if !formula.exact {
            let capture = start.capture(layout.wraps());
            let key = capture.key();
            let bits = capture.unmasked();
            let is_reset_or_anchor = layout.is_anchor(key) || layout.is_reset(key, bits);
            return Self { key, delta: layout.delta_of(key, bits), is_reset_or_anchor };
        }
        let bits = start.first_bits(layout.unit, formula.bits_read);
        let key = usize::from(bits as u8);
        let mut delta = bits >> formula.shift[key] & formula.mask[key];
        if formula.has_biases {
            delta = delta.wrapping_add(formula.bias[key]);
        }
        if formula.has_tests {
            delta = std::hint::select_unpredictable(formula.test[key].matches(bits), delta, 0);
        }
        let is_reset_or_anchor = layout.anchoring.is_some() && formula.anchoring[key].matches(bits);
        Self { key: bits as u8, delta: delta.wrapping_mul(layout.time_scale), is_reset_or_anchor }
    }

    /// As [`of`](Self::of), but if `SHORT` it first tries the table of short deltas. A token that is not in that table
    /// costs a mispredicted branch, so `SHORT` suits only batches in which those are few.
    #[inline(always)]
    fn of_likely_short<T: Tables, const SHORT: bool>(start: Start) -> Self {
        if SHORT {
            let bits = start.first_bits(T::LAYOUT.unit, 0);
            let any_reset = Rules::<T>::FORMULA.any_reset;
            let delta = Rules::<T>::SHORT[bits as usize % (1 << SHORT_BITS)];
            // Only 60 bits were loaded, which cannot rule out a reset whose test reads further.
            let sees_resets = any_reset.mask >> 60 == 0;
            if delta != NOT_SHORT && sees_resets && !any_reset.matches(bits) {
                return Self {
                    key: bits as u8,
                    delta: T::LAYOUT.time_scale.wrapping_mul(delta.into()),
                    is_reset_or_anchor: false,
                };
            }
            unlikely();
        }
        Self::of::<T>(start)
    }

    /// Describes this reset or anchor, which has `index` among the output tokens.
    #[inline(always)]
    pub(super) fn anchored<T: Tables>(&self, index: usize) -> Anchored {
        debug_assert!(self.is_reset_or_anchor);
        Anchored { index, delta: self.delta, is_anchor: T::LAYOUT.is_anchor(self.key) }
    }

    #[inline(always)]
    pub(super) fn is_kept(&self, wanted: &[u8; 256]) -> bool {
        (wanted[usize::from(self.key)] != 0) | self.is_reset_or_anchor
    }
}

/// Keeps the path that calls it out of the hot loop.
#[cold]
#[inline]
fn unlikely() {}

#[inline(always)]
pub(super) fn token<T: Tables>(start: Start, time: u64) -> Token {
    Token { capture: start.capture(const { T::LAYOUT.wraps() }), time }
}

/// The 16 bytes of the stream that the token's record holds.
#[inline(always)]
#[cfg(target_arch = "x86_64")]
pub(super) fn window<T: Tables>(start: Start) -> [u8; 16] {
    token::<T>(start, 0).capture.window
}

/// Appends the batch's tokens, or the wanted ones, with their times.
#[inline(always)]
pub(super) fn stamp<T: Tables>(batch: Batch, out: &mut Stamping) {
    match (out.wanted, batch.is_dense()) {
        (None, true) => append_all::<T, true>(batch, out),
        (None, false) => append_all::<T, false>(batch, out),
        (Some(wanted), true) => append_wanted::<T, true>(batch, wanted, out),
        (Some(wanted), false) => append_wanted::<T, false>(batch, wanted, out),
    }
}

#[inline(always)]
fn append_all<T: Tables, const SHORT: bool>(batch: Batch, out: &mut Stamping) {
    let first = out.tokens.len();
    let mut clock = *out.clock;
    out.tokens.reserve(batch.len());
    // Four at a time, since the compiler would not unroll this by itself.
    let (fours, rest) = out.tokens.spare_capacity_mut()[..batch.len()].as_chunks_mut::<4>();
    let done = 4 * fours.len();
    for (index, slots) in (0..).step_by(4).zip(fours) {
        write::<T, SHORT>(batch.part(index, 4), slots, &mut clock, first + index, out.anchors);
    }
    write::<T, SHORT>(batch.part(done, rest.len()), rest, &mut clock, first + done, out.anchors);
    // SAFETY: `fours` and `rest` together are the first `batch.len()` spare slots, and `write` filled each of them.
    unsafe { out.tokens.set_len(first + batch.len()) };
    *out.clock = clock;
}

/// Fills `slots` with the batch's tokens. `first` is the index of `slots[0]` in the output.
#[inline(always)]
fn write<T: Tables, const SHORT: bool>(
    batch: Batch,
    slots: &mut [MaybeUninit<Token>],
    clock: &mut u64,
    first: usize,
    anchors: &mut Vec<Anchored>,
) {
    for (index, slot) in slots.iter_mut().enumerate() {
        let start = batch.get(index);
        let timing = Timing::of_likely_short::<T, SHORT>(start);
        *clock = clock.wrapping_add(timing.delta);
        slot.write(token::<T>(start, *clock));
        if timing.is_reset_or_anchor {
            anchors.push(timing.anchored::<T>(first + index));
        }
    }
}

#[inline(always)]
fn append_wanted<T: Tables, const SHORT: bool>(batch: Batch, wanted: &[u8; 256], out: &mut Stamping) {
    let mut storage = Storage::<(u64, usize), { Batch::CAPACITY }>::uninit();
    // The time of each token to keep, and its index in the batch.
    let mut kept = List::new(&mut storage);
    let mut clock = *out.clock;
    let kept_few = out.kept_few;
    for index in 0..batch.len() {
        let timing = Timing::of_likely_short::<T, SHORT>(batch.get(index));
        clock = clock.wrapping_add(timing.delta);
        // When few are kept, this branch is predicted, and costs less than the unconditional store below.
        if kept_few && !timing.is_kept(wanted) {
            continue;
        }
        if timing.is_reset_or_anchor {
            out.anchors.push(timing.anchored::<T>(out.tokens.len() + kept.len()));
        }
        kept.extend([(clock, index)], timing.is_kept(wanted).into());
    }
    out.tokens.extend(kept.iter().map(|&(time, index)| token::<T>(batch.get(index), time)));
    *out.clock = clock;
}
