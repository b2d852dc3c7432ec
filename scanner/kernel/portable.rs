//! Extraction and the running clock in plain integer code.

use super::batch::{Batch, Stamping};
use super::list::{List, Room};
use super::rules::{LONG, Rules, SHORT_BITS};
use crate::Token;
use crate::layout::Tables;

/// What one token means to the clock.
pub(super) struct Reading {
    key: usize,
    pub(super) delta: u64,
    /// It is a reset or an anchor.
    pub(super) anchors: bool,
}

impl Reading {
    #[inline(always)]
    pub(super) fn is_kept(&self, wanted: &[u8; 256]) -> bool {
        (wanted[self.key] != 0) | self.anchors
    }
}

/// At least the token's first `reach` bits, of 64.
#[inline(always)]
fn first_bits<T: Tables>(batch: &Batch, index: usize, reach: u8) -> u64 {
    let window = batch.window(index);
    let word = |byte: usize| u64::from_le_bytes(*window[byte..].first_chunk().expect("a window holds two words"));
    let skipped = if T::LAYOUT.unit == 4 { batch.starts()[index] % 2 * 4 } else { 0 };
    word(0) >> skipped | if T::LAYOUT.unit == 4 && reach > 60 { word(1) << (8 - skipped) } else { 0 }
}

#[inline(always)]
pub(super) fn read<T: Tables>(batch: &Batch, index: usize) -> Reading {
    let (layout, formula) = (T::LAYOUT, Rules::<T>::FORMULA);
    if !formula.exact {
        let capture = batch.capture(index, layout.wraps());
        let (key, bits) = (capture.key(), capture.unmasked());
        let anchors = layout.is_anchor(key) || layout.is_reset(key, bits);
        return Reading { key: key.into(), delta: layout.delta_of(key, bits), anchors };
    }
    let bits = first_bits::<T>(batch, index, formula.reach);
    let key = usize::from(bits as u8);
    let mut delta = bits >> formula.shift[key] & formula.mask[key];
    if formula.biases {
        delta = delta.wrapping_add(formula.bias[key]);
    }
    if formula.tests {
        delta = std::hint::select_unpredictable(formula.test[key].matches(bits), delta, 0);
    }
    let anchors = layout.anchoring.is_some() && formula.anchoring[key].matches(bits);
    Reading { key, delta: delta.wrapping_mul(layout.time_scale), anchors }
}

/// As [`read`], by one lookup. It branches for a token with a long time field, so those should be few.
#[inline(always)]
fn read_short<T: Tables>(batch: &Batch, index: usize) -> Reading {
    let bits = first_bits::<T>(batch, index, 0);
    let delta = Rules::<T>::SHORT[bits as usize % (1 << SHORT_BITS)];
    let any_reset = Rules::<T>::FORMULA.any_reset;
    if delta == LONG || any_reset.mask >> 60 != 0 || any_reset.matches(bits) {
        return read::<T>(batch, index);
    }
    Reading { key: usize::from(bits as u8), delta: u64::from(delta).wrapping_mul(T::LAYOUT.time_scale), anchors: false }
}

/// Appends the batch's tokens, or the wanted ones, with their times.
#[inline(always)]
pub(super) fn stamp<T: Tables>(batch: Batch, out: &mut Stamping) {
    // Tokens that average under 4 bytes are mostly instructions, whose time fields are short.
    let nibbles = batch.starts().last().zip(batch.starts().first()).map_or(0, |(last, first)| last - first);
    if usize::from(nibbles) < 8 * batch.len() {
        stamp_by::<T>(
            batch,
            out,
            #[inline(always)]
            |index| read_short::<T>(&batch, index),
        );
    } else {
        stamp_by::<T>(
            batch,
            out,
            #[inline(always)]
            |index| read::<T>(&batch, index),
        );
    }
}

#[inline(always)]
fn stamp_by<T: Tables>(batch: Batch, out: &mut Stamping, read: impl Fn(usize) -> Reading) {
    let Stamping { clock, wanted, tokens, anchors } = out;
    let first = tokens.len();
    let Some(wanted) = wanted else {
        return append::<T>(
            batch,
            clock,
            tokens,
            #[inline(always)]
            |index| {
                let reading = read(index);
                if reading.anchors {
                    anchors.push(first + index);
                }
                reading.delta
            },
        );
    };
    let mut room = Room::<(u64, usize), { Batch::CAPACITY }>::uninit();
    let (mut kept, mut time) = (List::new(&mut room), **clock);
    for index in 0..batch.len() {
        let reading = read(index);
        if reading.anchors {
            anchors.push(first + kept.len());
        }
        time = time.wrapping_add(reading.delta);
        kept.extend([(time, index)], reading.is_kept(wanted).into());
    }
    tokens.extend(kept.iter().map(|&(time, index)| token::<T>(&batch, index, time)));
    **clock = time;
}

#[inline(always)]
pub(super) fn token<T: Tables>(batch: &Batch, index: usize, time: u64) -> Token {
    Token { capture: batch.capture(index, const { T::LAYOUT.wraps() }), time }
}

#[inline(always)]
fn append<T: Tables>(batch: Batch, clock: &mut u64, tokens: &mut Vec<Token>, mut delta: impl FnMut(usize) -> u64) {
    let mut time = *clock;
    tokens.reserve(batch.len());
    // Four at a time, since the compiler would not unroll this by itself.
    let (fours, rest) = tokens.spare_capacity_mut()[..batch.len()].as_chunks_mut::<4>();
    for (four, slots) in fours.iter_mut().enumerate() {
        for (index, slot) in slots.iter_mut().enumerate().map(|(index, slot)| (4 * four + index, slot)) {
            time = time.wrapping_add(delta(index));
            slot.write(token::<T>(&batch, index, time));
        }
    }
    for (slot, index) in rest.iter_mut().zip(4 * fours.len()..) {
        time = time.wrapping_add(delta(index));
        slot.write(token::<T>(&batch, index, time));
    }
    // SAFETY: the loops wrote that many spare slots.
    unsafe { tokens.set_len(tokens.len() + batch.len()) };
    *clock = time;
}
