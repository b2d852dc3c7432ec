//! Extraction and the running clock in plain integer code.

use std::mem::MaybeUninit;

use super::batch::{Anchored, Batch, Stamping, Start};
use super::list::{List, Room};
use super::rules::{LONG, Rules, SHORT_BITS};
use crate::tables::layout::Tables;
use crate::token::Token;

/// What one token means to the clock.
pub(super) struct Reading {
    key: u8,
    pub(super) delta: u64,
    /// It is a reset or an anchor.
    pub(super) anchors: bool,
}

impl Reading {
    /// Reads any token, with no branch unless its rule is beyond the formula.
    #[inline(always)]
    pub(super) fn of<T: Tables>(start: Start) -> Self {
        let (layout, formula) = (T::LAYOUT, Rules::<T>::FORMULA);
        if !formula.exact {
            let capture = start.capture(layout.wraps());
            let (key, bits) = (capture.key(), capture.unmasked());
            let anchors = layout.is_anchor(key) || layout.is_reset(key, bits);
            return Self { key, delta: layout.delta_of(key, bits), anchors };
        }
        let bits = start.first_bits(layout.unit, formula.reach);
        let key = usize::from(bits as u8);
        let mut delta = bits >> formula.shift[key] & formula.mask[key];
        if formula.biases {
            delta = delta.wrapping_add(formula.bias[key]);
        }
        if formula.tests {
            delta = std::hint::select_unpredictable(formula.test[key].matches(bits), delta, 0);
        }
        let anchors = layout.anchoring.is_some() && formula.anchoring[key].matches(bits);
        Self { key: bits as u8, delta: delta.wrapping_mul(layout.time_scale), anchors }
    }

    /// If `SHORT`, reads by one lookup, and branches for a token that needs more. So those should be few.
    #[inline(always)]
    fn by<T: Tables, const SHORT: bool>(start: Start) -> Self {
        if SHORT {
            let (bits, any_reset) = (start.first_bits(T::LAYOUT.unit, 0), Rules::<T>::FORMULA.any_reset);
            let delta = Rules::<T>::SHORT[bits as usize % (1 << SHORT_BITS)];
            if delta != LONG && any_reset.mask >> 60 == 0 && !any_reset.matches(bits) {
                return Self {
                    key: bits as u8,
                    delta: T::LAYOUT.time_scale.wrapping_mul(delta.into()),
                    anchors: false,
                };
            }
            unlikely();
        }
        Self::of::<T>(start)
    }

    /// This reset or anchor, at `index` among the tokens.
    #[inline(always)]
    pub(super) fn anchored<T: Tables>(&self, index: usize) -> Anchored {
        Anchored { index, delta: self.delta, is_anchor: T::LAYOUT.is_anchor(self.key) }
    }

    #[inline(always)]
    pub(super) fn is_kept(&self, wanted: &[u8; 256]) -> bool {
        (wanted[usize::from(self.key)] != 0) | self.anchors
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

/// The window of that token's record.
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
    let (first, mut clock) = (out.tokens.len(), *out.clock);
    out.tokens.reserve(batch.len());
    // Four at a time, since the compiler would not unroll this by itself.
    let (fours, rest) = out.tokens.spare_capacity_mut()[..batch.len()].as_chunks_mut::<4>();
    let done = 4 * fours.len();
    for (index, slots) in (0..).step_by(4).zip(fours) {
        write::<T, SHORT>(batch.part(index, 4), slots, &mut clock, first + index, out.anchors);
    }
    write::<T, SHORT>(batch.part(done, rest.len()), rest, &mut clock, first + done, out.anchors);
    // SAFETY: the fours and the rest are that many spare slots, and each was written.
    unsafe { out.tokens.set_len(first + batch.len()) };
    *out.clock = clock;
}

/// Writes every slot, the first of which has index `first` in the output.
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
        let reading = Reading::by::<T, SHORT>(start);
        *clock = clock.wrapping_add(reading.delta);
        slot.write(token::<T>(start, *clock));
        if reading.anchors {
            anchors.push(reading.anchored::<T>(first + index));
        }
    }
}

#[inline(always)]
fn append_wanted<T: Tables, const SHORT: bool>(batch: Batch, wanted: &[u8; 256], out: &mut Stamping) {
    let mut room = Room::<(u64, usize), { Batch::CAPACITY }>::uninit();
    let (mut kept, mut clock, kept_few) = (List::new(&mut room), *out.clock, out.kept_few);
    for index in 0..batch.len() {
        let reading = Reading::by::<T, SHORT>(batch.get(index));
        clock = clock.wrapping_add(reading.delta);
        // A branch that is seldom taken costs less than writing every token down.
        if kept_few && !reading.is_kept(wanted) {
            continue;
        }
        if reading.anchors {
            out.anchors.push(reading.anchored::<T>(out.tokens.len() + kept.len()));
        }
        kept.extend([(clock, index)], reading.is_kept(wanted).into());
    }
    out.tokens.extend(kept.iter().map(|&(time, index)| token::<T>(batch.get(index), time)));
    *out.clock = clock;
}
