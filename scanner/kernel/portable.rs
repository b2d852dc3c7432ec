//! Extraction and the running clock in plain integer code, with no branch per token.

use super::batch::{Batch, List, Stamping};
use super::rules::Rules;
use crate::Token;
use crate::layout::Tables;

/// What one token means to the clock.
struct Reading {
    key: usize,
    delta: u64,
    /// It is a reset or an anchor.
    anchors: bool,
}

#[inline(always)]
fn read<T: Tables>(batch: &Batch, index: usize) -> Reading {
    let (layout, formula) = (T::LAYOUT, Rules::<T>::FORMULA);
    if !formula.exact {
        let capture = batch.capture(index, layout.wraps());
        let (key, bits) = (capture.key(), capture.unmasked());
        let anchors = layout.is_anchor(key) || layout.is_reset(key, bits);
        return Reading { key: key.into(), delta: layout.delta_of(key, bits), anchors };
    }
    let window = batch.window(index);
    let word = |byte: usize| u64::from_le_bytes(*window[byte..].first_chunk().expect("a window holds two words"));
    let skipped = if layout.unit == 4 { batch.starts()[index] % 2 * 4 } else { 0 };
    let mut bits = word(0) >> skipped;
    if layout.unit == 4 && formula.reach > 60 {
        bits |= word(1) << (8 - skipped);
    }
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

/// Appends the batch's tokens, or the wanted ones, with their times.
#[inline(always)]
pub(super) fn stamp<T: Tables>(batch: Batch, out: &mut Stamping) {
    match out.wanted {
        None => stamp_all::<T>(batch, out),
        Some(wanted) => {
            let mut kept = Kept::new();
            kept.select::<T>(batch, wanted, out.clock);
            kept.append::<T>(batch, out);
        }
    }
}

#[inline(always)]
pub(super) fn stamp_all<T: Tables>(batch: Batch, out: &mut Stamping) {
    let (first, mut clock, mut anchors) = (out.tokens.len(), *out.clock, false);
    out.tokens.reserve(batch.len());
    for (index, slot) in out.tokens.spare_capacity_mut()[..batch.len()].iter_mut().enumerate() {
        let reading = read::<T>(&batch, index);
        clock = clock.wrapping_add(reading.delta);
        anchors |= reading.anchors;
        slot.write(Token { capture: batch.capture(index, const { T::LAYOUT.wraps() }), time: clock });
    }
    // SAFETY: the loop wrote that many spare slots.
    unsafe { out.tokens.set_len(first + batch.len()) };
    *out.clock = clock;
    if anchors {
        list_anchors::<T>(batch, first, out.anchors);
    }
}

/// Appends the indices of the batch's resets and anchors, given that of its first token.
#[inline(always)]
fn list_anchors<T: Tables>(batch: Batch, first: usize, anchors: &mut Vec<usize>) {
    let mut found = List::<usize, { Batch::CAPACITY }>::new();
    for index in 0..batch.len() {
        found.extend([first + index], read::<T>(&batch, index).anchors.into());
    }
    anchors.extend_from_slice(&found);
}

/// The wanted tokens of one batch.
pub(super) struct Kept {
    pub(super) starts: List<u16, { Batch::CAPACITY }>,
    pub(super) times: List<u64, { Batch::CAPACITY }>,
}

impl Kept {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { starts: List::new(), times: List::new() }
    }

    /// Runs the clock over the batch, and notes the tokens to keep.
    #[inline(always)]
    pub(super) fn select<T: Tables>(&mut self, batch: Batch, wanted: &[u8; 256], clock: &mut u64) {
        let mut time = *clock;
        for (index, &start) in batch.starts().iter().enumerate() {
            let reading = read::<T>(&batch, index);
            time = time.wrapping_add(reading.delta);
            let keep = usize::from(wanted[reading.key] & 1 | u8::from(reading.anchors));
            self.starts.extend([start], keep);
            self.times.extend([time], keep);
        }
        *clock = time;
    }

    /// Appends the noted tokens.
    #[inline(always)]
    pub(super) fn append<T: Tables>(&self, batch: Batch, out: &mut Stamping) {
        let (batch, first) = (batch.with(&self.starts), out.tokens.len());
        let token = |(index, &time)| Token { capture: batch.capture(index, const { T::LAYOUT.wraps() }), time };
        out.tokens.extend(self.times.iter().enumerate().map(token));
        if T::LAYOUT.anchoring.is_some() {
            list_anchors::<T>(batch, first, out.anchors);
        }
    }
}
