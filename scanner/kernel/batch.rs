//! What framing hands to extraction: a list of token starts.

use std::mem::MaybeUninit;
use std::ops::ControlFlow;

use crate::record::Place;
use crate::{Capture, Token};

/// The bytes that a token can touch: 128 bits that start mid-byte.
pub(crate) const WINDOW: usize = 17;

/// Takes batches in stream order. It may break with the index of the first start that it has no room for.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Batch<'_>) -> ControlFlow<usize>;

/// Token starts, in nibbles, with the bytes they point into. [`WINDOW`] bytes can be read at each.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    bytes: &'a [u8],
    starts: &'a [u16],
    place: Place,
}

impl<'a> Batch<'a> {
    /// The most starts that framing puts in a batch.
    pub(crate) const CAPACITY: usize = 2048;

    /// `place` is that of the first byte.
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8], starts: &'a [u16], place: Place) -> Self {
        let furthest = starts.iter().fold(0, |furthest, &start| furthest.max(start));
        assert!(usize::from(furthest) / 2 + WINDOW <= bytes.len());
        Self { bytes, starts, place }
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len()
    }

    #[inline(always)]
    pub(super) fn starts(&self) -> &'a [u16] {
        self.starts
    }

    #[inline(always)]
    #[cfg(target_arch = "x86_64")]
    pub(super) fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    #[inline(always)]
    #[cfg(target_arch = "x86_64")]
    pub(super) fn place(&self) -> Place {
        self.place
    }

    /// The first `count` starts, and the rest.
    #[inline(always)]
    #[cfg(target_arch = "x86_64")]
    pub(super) fn split_at(self, count: usize) -> (Self, Self) {
        let (front, back) = self.starts.split_at(count);
        (Self { starts: front, ..self }, Self { starts: back, ..self })
    }

    /// The bytes at the `index`th start.
    #[inline(always)]
    pub(super) fn window(&self, index: usize) -> &'a [u8; WINDOW] {
        let byte = usize::from(self.starts[index]) / 2;
        // SAFETY: `new` asserted that a window lies within `bytes` at every start.
        unsafe { &*self.bytes.as_ptr().add(byte).cast() }
    }

    /// The token at the `index`th start. `wraps` is `Layout::wraps`.
    #[inline(always)]
    pub(super) fn capture(&self, index: usize, wraps: bool) -> Capture {
        let (start, bytes) = (self.starts[index], self.window(index));
        let (window, place) = (*bytes.first_chunk().expect("a window is longer"), self.place.plus(start.into()));
        if !wraps {
            return Capture { window, place };
        }
        let last_nibble = if start % 2 == 1 { bytes[16] } else { bytes[0] } & 0x0F;
        Capture { window: (u128::from_le_bytes(window) & !0x0F | u128::from(last_nibble)).to_le_bytes(), place }
    }

    /// Writes as many of its tokens as `slots` has room for.
    pub(crate) fn write_captures<S>(self, wraps: bool, slots: &mut [S], slot: impl Fn(Capture) -> S) {
        let slots = slots.iter_mut().zip(0..self.len());
        // Two loops, since a window is copied in one move only where nothing can wrap.
        if wraps {
            slots.for_each(|(to, index)| *to = slot(self.capture(index, true)));
        } else {
            slots.for_each(|(to, index)| *to = slot(self.capture(index, false)));
        }
    }

    /// Appends its tokens.
    pub(crate) fn append_captures(self, wraps: bool, captures: &mut Vec<Capture>) {
        captures.reserve(self.len());
        self.write_captures(wraps, captures.spare_capacity_mut(), MaybeUninit::new);
        // SAFETY: that many spare slots were reserved, and so written.
        unsafe { captures.set_len(captures.len() + self.len()) };
    }
}

/// Where a batch's tokens go as they get their times.
pub(crate) struct Stamping<'a> {
    /// The running sum of time deltas.
    pub(crate) clock: &'a mut u64,
    /// All ones for each key to keep, if not all are. Resets and anchors are kept regardless.
    pub(crate) wanted: Option<&'a [u8; 256]>,
    pub(crate) tokens: &'a mut Vec<Token>,
    /// Gets the index in `tokens` of each reset and anchor.
    pub(crate) anchors: &'a mut Vec<usize>,
}
