//! Scalar framing, one token after another.

use std::ops::ControlFlow;

use super::batch::{Batch, Sink};
use super::list::{List, Storage};
use super::steps::{MARK, OPEN, Steps, step, units_in};
use crate::tables::layout::{Layout, Tables};
use crate::token::record::Place;

/// Where the next token starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cursor {
    /// In nibbles.
    pub(crate) at: usize,
    /// A continuation may stand there instead.
    pub(crate) open: bool,
}

/// Bytes to frame.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub(crate) bytes: &'a [u8],
    /// Where `bytes` starts in the stream.
    pub(crate) place: Place,
}

impl Span<'_> {
    /// The most bytes that one call frames, so that a start fits 16 bits.
    pub(crate) const LIMIT: usize = 1 << 15;

    /// Gives `starts` to `sink`. If the sink is full, this breaks with the nibble of the first token that it did not
    /// take.
    #[inline(always)]
    pub(super) fn deliver(self, starts: &[u16], sink: Sink) -> ControlFlow<usize> {
        if starts.is_empty() {
            return ControlFlow::Continue(());
        }
        sink(Batch::new(self.bytes, starts, self.place)).map_break(|left| starts[left].into())
    }
}

impl Cursor {
    /// The cursor for the token at nibble `at`, which framing from this cursor has found before. A scan resumes there
    /// after its output was full.
    pub(crate) fn resumed_at(mut self, at: usize, layout: &Layout, bytes: &[u8]) -> Self {
        // The token is no continuation, so `open` matters only if it is padding that passes `open` on. Few specs
        // capture padding, so walking to it again is rare.
        if !(layout.continues_past_padding && layout.row_of(key_at(bytes, at)).padding) {
            return Self { at, open: false };
        }
        while self.at < at {
            let step = step(layout, key_at(bytes, self.at), false, self.open);
            self.at += usize::from(units_in(step)) * layout.unit as usize / 4;
            self.open = step & OPEN != 0;
        }
        self
    }
}

/// The 8 bits from nibble `at`, zero-filled past the end.
pub(super) fn key_at(bytes: &[u8], at: usize) -> u8 {
    let next = bytes.get(at / 2 + 1).copied().unwrap_or(0);
    (u16::from_le_bytes([bytes[at / 2], next]) >> (at % 2 * 4)) as u8
}

/// Frames the tokens that start before nibble `stop` and end by nibble `end`. A window must fit at each start.
pub(super) fn walk<T: Tables, const ALL: bool>(
    span: Span,
    cursor: Cursor,
    stop: usize,
    end: usize,
    sink: Sink,
) -> ControlFlow<usize, Cursor> {
    let nibbles = Steps::<T, ALL>::NIBBLES;
    let step_of = |key: u8, open: bool| {
        if Steps::<T, ALL>::CONTINUES && open {
            let step = Steps::<T, ALL>::OPENED[usize::from(key)];
            (step, units_in(step) * nibbles as u8)
        } else {
            (Steps::<T, ALL>::CLOSED[usize::from(key)], Steps::<T, ALL>::LENGTHS[usize::from(key)])
        }
    };
    walk_by(span, cursor, [stop, end], nibbles == 1, step_of, sink)
}

/// The loop of [`walk`]. `step_of` takes a key and whether a continuation may stand there, and gives the step and the
/// length in nibbles. `by_nibble` says that a token can start in the middle of a byte.
#[inline(always)]
pub(super) fn walk_by(
    span: Span,
    Cursor { mut at, mut open }: Cursor,
    [stop, end]: [usize; 2],
    by_nibble: bool,
    step_of: impl Fn(u8, bool) -> (u8, u8),
    sink: Sink,
) -> ControlFlow<usize, Cursor> {
    debug_assert!(stop <= 2 * Span::LIMIT, "a start must fit 16 bits");
    let mut storage = Storage::<u16, { Batch::CAPACITY }>::uninit();
    let mut starts = List::new(&mut storage);
    while at < stop {
        let pair = u16::from_le_bytes([span.bytes[at / 2], span.bytes[at / 2 + 1]]);
        let key = if by_nibble { pair >> (at % 2 * 4) } else { pair } as u8;
        let (step, length) = step_of(key, open);
        let next = at + usize::from(length);
        if next > end {
            break;
        }
        starts.extend([at as u16], usize::from(step & MARK != 0));
        at = next;
        open = step & OPEN != 0;
        if starts.len() == Batch::CAPACITY {
            span.deliver(&starts, sink)?;
            starts.clear();
        }
    }
    span.deliver(&starts, sink)?;
    ControlFlow::Continue(Cursor { at, open })
}
