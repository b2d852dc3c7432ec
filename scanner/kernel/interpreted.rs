//! Framing and times for a generation that was loaded while the program runs.
//!
//! The other backends have a generation's tables compiled in. These routines look its rules up for each token.

use std::ops::ControlFlow;

use super::batch::{Anchored, Batch, Sink, Stamping};
use super::steps::{step, units_in};
use super::walk::{Cursor, Span, walk_by};
use crate::token::Token;

/// As [`walk`](super::walk::walk).
pub(super) fn walk<const ALL: bool>(
    span: Span,
    cursor: Cursor,
    stop: usize,
    end: usize,
    sink: Sink,
) -> ControlFlow<usize, Cursor> {
    let layout = span.place.arch().layout();
    let nibbles = layout.unit as u8 / 4;
    let step_of = |key, open| {
        let step = step(layout, key, ALL, open);
        (step, units_in(step) * nibbles)
    };
    walk_by(span, cursor, [stop, end], nibbles == 1, step_of, sink)
}

/// Appends the batch's tokens, or the wanted ones, with their times.
pub(super) fn stamp(batch: Batch, out: &mut Stamping) {
    let layout = batch.place().arch().layout();
    let wraps = layout.wraps();
    for index in 0..batch.len() {
        let capture = batch.get(index).capture(wraps);
        let key = capture.key();
        let bits = capture.unmasked();
        let delta = layout.delta_of(key, bits);
        *out.clock = out.clock.wrapping_add(delta);

        let is_anchor = layout.is_anchor(key);
        let is_reset_or_anchor = is_anchor || layout.is_reset(key, bits);
        if is_reset_or_anchor {
            out.anchors.push(Anchored { index: out.tokens.len(), delta, is_anchor });
        }
        if is_reset_or_anchor || out.wanted.is_none_or(|wanted| wanted[usize::from(key)] != 0) {
            out.tokens.push(Token { capture, time: *out.clock });
        }
    }
}
