//! Ties the clock to absolute timestamps.
//!
//! Kernels sum plain deltas and list the resets and anchors. A reset takes its time from an anchor that comes *later*,
//! so this corrects the times behind the kernels, and holds tokens back while a reset waits for its answer.

use crate::decode::Decoder;
use crate::kernel::Anchored;
use crate::tables::layout::{Anchoring, Layout};
use crate::token::Token;

/// A reset that has no answer yet.
#[derive(Clone, Copy)]
struct Reset {
    bit_offset: u64,
    time: u64,
    /// Where the tokens from it on start in the output. More of them come before that, if `held`.
    index: usize,
    held: bool,
}

impl Reset {
    fn reaches(&self, bit_offset: u64) -> bool {
        bit_offset - self.bit_offset <= 8 * Decoder::LOOK_AHEAD
    }
}

#[derive(Clone)]
pub(crate) struct Anchors {
    scale: u64,
    rule: Anchoring,
    /// The absolute clock at time 0, once an anchor has given it.
    base: i64,
    waiting: Option<Reset>,
    /// Tokens of earlier pieces, from a reset that was waiting when they ended.
    held: Vec<Token>,
}

impl Anchors {
    pub(crate) fn of(layout: &Layout) -> Option<Self> {
        layout.anchoring.map(|rule| Self { scale: layout.time_scale, rule, base: 0, waiting: None, held: Vec::new() })
    }

    /// Whether tokens with no reset or anchor among them pass unchanged.
    pub(crate) fn is_idle(&self) -> bool {
        self.waiting.is_none()
    }

    /// The absolute clock at time 0, or 0 before the first anchor, and the time of a reset that has no answer yet.
    pub(crate) fn base_and_reset(&self) -> (u64, Option<u64>) {
        (self.base as u64, self.waiting.map(|reset| reset.time))
    }

    /// Starts a piece of the stream whose tokens are appended from index `first`.
    pub(crate) fn begin(&mut self, first: usize) {
        if let Some(reset) = &mut self.waiting {
            reset.index = first;
        }
    }

    /// Corrects `tokens[done..]`, which are `shift` behind and whose resets and anchors are `found`.
    ///
    /// Returns how far behind the last of them was.
    pub(crate) fn settle(&mut self, tokens: &mut [Token], mut done: usize, found: &[Anchored], mut shift: u64) -> u64 {
        for &Anchored { index, delta, is_anchor } in found {
            let bit_offset = tokens[index].bit_offset();
            // Where the shift changes, the tokens before this one are finished first.
            match self.waiting.take().filter(|reset| reset.reaches(bit_offset)) {
                Some(reset) => {
                    if is_anchor {
                        let absolute = self.rule.value.of(tokens[index].capture.unmasked());
                        let jump = self.anchored(reset.time, absolute).wrapping_sub(reset.time);
                        delay(&mut tokens[reset.index..done], jump);
                        delay(if reset.held { &mut self.held } else { &mut [] }, jump);
                        shift = shift.wrapping_add(jump);
                    }
                    // An answer adds no time of its own.
                    if delta != 0 {
                        delay(&mut tokens[done..index], shift);
                        (done, shift) = (index, shift.wrapping_sub(delta));
                    }
                }
                None if is_anchor => {}
                None => {
                    delay(&mut tokens[done..index], shift);
                    let time = tokens[index].time.wrapping_add(shift);
                    (done, self.waiting) = (index, Some(Reset { bit_offset, time, index, held: false }));
                }
            }
        }
        delay(&mut tokens[done..], shift);
        shift
    }

    /// The clock at a reset, given what it would be without the anchor.
    fn anchored(&mut self, clock: u64, absolute: u64) -> u64 {
        let scale = self.scale;
        if self.base == 0 {
            self.base = absolute.wrapping_sub(clock).wrapping_add(scale) as i64;
        }
        // The scale is a power of two, so the mask rounds down to a multiple of it.
        if absolute as i64 > self.base { absolute.wrapping_sub(self.base as u64) & !(scale - 1) } else { clock }
    }

    /// The index of a reset that still waits, now that the stream has reached bit `next`, or with `None` has ended.
    pub(crate) fn still_waiting(&mut self, next: Option<u64>) -> Option<usize> {
        self.waiting = self.waiting.filter(|reset| next.is_some_and(|next| reset.reaches(next)));
        self.waiting.map(|reset| reset.index)
    }

    /// Ends a piece: puts back before `tokens[first..]` what no longer waits, and takes out what does.
    ///
    /// `next` is the bit offset that the stream has reached, unless it has ended.
    pub(crate) fn end(&mut self, tokens: &mut Vec<Token>, first: usize, next: Option<u64>) {
        self.still_waiting(next);
        let mut released = 0;
        if !self.held.is_empty() && self.waiting.is_none_or(|reset| !reset.held) {
            released = self.held.len();
            tokens.splice(first..first, self.held.drain(..));
        }
        if let Some(reset) = &mut self.waiting {
            self.held.extend(tokens.drain(reset.index + released..));
            reset.held = true;
        }
    }
}

/// Adds `cycles` to each token's time.
pub(crate) fn delay(tokens: &mut [Token], cycles: u64) {
    if cycles != 0 {
        for token in tokens {
            token.time = token.time.wrapping_add(cycles);
        }
    }
}
