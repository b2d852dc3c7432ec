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
    pub(crate) const CAPACITY: usize = 512;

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
    pub(super) fn place(&self) -> Place {
        self.place
    }

    /// The same bytes with other starts.
    #[inline(always)]
    pub(super) fn with<'b>(&self, starts: &'b [u16]) -> Batch<'b>
    where
        'a: 'b,
    {
        Batch::new(self.bytes, starts, self.place)
    }

    /// The first `count` starts, and the rest.
    #[inline(always)]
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

    /// The token at the `index`th start. `wraps` is [`Layout::wraps`](crate::layout::Layout::wraps).
    #[inline(always)]
    pub(crate) fn capture(&self, index: usize, wraps: bool) -> Capture {
        let (start, [window @ .., last]) = (self.starts[index], *self.window(index));
        let mut capture = Capture { window, place: self.place.plus(start.into()) };
        if wraps && start % 2 == 1 {
            capture.window[0] = window[0] & 0xF0 | last & 0x0F;
        }
        capture
    }
}

/// A list on the stack. It starts uninitialised, since clearing it would cost as much as scanning a small input.
pub(super) struct List<T, const N: usize> {
    len: usize,
    slots: [MaybeUninit<T>; N],
}

impl<T: Copy, const N: usize> List<T, N> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { len: 0, slots: [const { MaybeUninit::uninit() }; N] }
    }

    /// Appends the first `count` of `items`. It writes them all, so nothing branches on `count`.
    #[inline(always)]
    pub(super) fn extend<const M: usize>(&mut self, items: [T; M], count: usize) {
        let slots = self.slots[self.len..].first_chunk_mut().expect("the list has room");
        *slots = items.map(MaybeUninit::new);
        self.len += count.min(M);
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.len = 0;
    }
}

impl<T, const N: usize> std::ops::Deref for List<T, N> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: only `extend` raises `len`, and by no more slots than it has just written.
        unsafe { std::slice::from_raw_parts(self.slots.as_ptr().cast(), self.len) }
    }
}

impl<T, const N: usize> std::ops::DerefMut for List<T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.slots.as_mut_ptr().cast(), self.len) }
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
