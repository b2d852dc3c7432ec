//! What framing hands to extraction: a list of token starts.

use std::mem::MaybeUninit;
use std::ops::ControlFlow;

use crate::token::record::Place;
use crate::token::{Capture, Token};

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

    /// `place` is where `bytes` starts in the stream. `starts` must be in rising order.
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8], starts: &'a [u16], place: Place) -> Self {
        let furthest = starts.iter().fold(0, |furthest, &start| furthest.max(start));
        assert!(usize::from(furthest) / 2 + WINDOW <= bytes.len());
        debug_assert!(starts.len() <= Self::CAPACITY);
        debug_assert!(starts.is_sorted());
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
    #[cfg(any(target_arch = "x86_64", feature = "specs"))]
    pub(super) fn place(&self) -> Place {
        self.place
    }

    /// A batch of `count` of these tokens, beginning at index `first`.
    #[inline(always)]
    pub(super) fn part(self, first: usize, count: usize) -> Self {
        Self { starts: &self.starts[first..][..count], ..self }
    }

    /// Whether its tokens average under 3 bytes. Then they are mostly instructions, which have short time fields.
    #[inline(always)]
    pub(super) fn is_dense(&self) -> bool {
        let (Some(first), Some(last)) = (self.starts.first(), self.starts.last()) else { return false };
        usize::from(last - first) < 6 * self.len()
    }

    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> Start<'a> {
        let nibble = usize::from(self.starts[index]);
        // SAFETY: `new` asserted that a window lies within `bytes` at every start.
        let window = unsafe { &*self.bytes.as_ptr().add(nibble / 2).cast() };
        Start { window, mid_byte: nibble as u32 % 2, place: self.place.plus(nibble) }
    }

    /// Writes as many of the tokens as `slots` has room for. `wraps` is `Layout::wraps`.
    pub(crate) fn write_captures<S>(self, wraps: bool, slots: &mut [S], slot: impl Fn(Capture) -> S) {
        let slots = slots.iter_mut().zip(0..self.len());
        // The test stays outside the loop, so that without wrapping a window is copied in one move.
        if wraps {
            slots.for_each(|(to, index)| *to = slot(self.get(index).capture(true)));
        } else {
            slots.for_each(|(to, index)| *to = slot(self.get(index).capture(false)));
        }
    }

    /// Appends all the tokens.
    pub(crate) fn append_captures(self, wraps: bool, captures: &mut Vec<Capture>) {
        captures.reserve(self.len());
        self.write_captures(wraps, captures.spare_capacity_mut(), MaybeUninit::new);
        // SAFETY: `reserve` made a spare slot for each token, and `write_captures` filled them all.
        unsafe { captures.set_len(captures.len() + self.len()) };
    }
}

/// One token of a batch.
#[derive(Clone, Copy)]
pub(super) struct Start<'a> {
    window: &'a [u8; WINDOW],
    /// 1 if it starts in the high nibble of the window's first byte, else 0.
    mid_byte: u32,
    place: Place,
}

impl<'a> Start<'a> {
    /// The token at `place`, which lies in the first byte of `window`.
    #[inline(always)]
    pub(super) fn new(window: &'a [u8; WINDOW], place: Place) -> Self {
        Self { window, mid_byte: place.0 as u32 % 2, place }
    }

    /// 16 bytes of the stream, beginning with the byte that the token starts in.
    #[inline(always)]
    pub(super) fn window(self) -> &'a [u8; 16] {
        self.window.first_chunk().expect("a window is longer")
    }

    /// The token's record. `wraps` is `Layout::wraps`: a token may then end in a 17th byte, whose low nibble takes the
    /// place of the nibble before the token.
    #[inline(always)]
    pub(super) fn capture(self, wraps: bool) -> Capture {
        let window = *self.window();
        let place = self.place;
        if !wraps {
            return Capture { window, place };
        }
        let last_nibble = self.window[16 * self.mid_byte as usize] & 0x0F;
        Capture { window: (u128::from_le_bytes(window) & !0x0F | u128::from(last_nibble)).to_le_bytes(), place }
    }

    /// The start of the token, in a generation whose unit has `unit` bits.
    ///
    /// One load gives 60 bits of a token that starts mid-byte. The other 4 are fetched only if `needed` is more.
    #[inline(always)]
    pub(super) fn first_bits(self, unit: u32, needed: u8) -> u64 {
        let word = |byte: usize| u64::from_le_bytes(*self.window[byte..].first_chunk().expect("a window is longer"));
        let skipped = if unit == 4 { 4 * self.mid_byte } else { 0 };
        let low = word(0) >> skipped;
        let high = if unit == 4 && needed > 60 { word(1) << (8 - skipped) } else { 0 };
        low | high
    }
}

/// Where a batch's tokens go as they get their times.
pub(crate) struct Stamping<'a> {
    /// The running sum of time deltas.
    pub(crate) clock: &'a mut u64,
    /// A filter by key: 0xFF keeps a token and 0 drops it. Resets and anchors are always kept.
    pub(crate) wanted: Option<&'a [u8; 256]>,
    /// The filter kept few tokens of the last batch, so a branch on it is likely to be predicted.
    pub(crate) kept_few: bool,
    pub(crate) tokens: &'a mut Vec<Token>,
    /// Gets each reset and anchor.
    pub(crate) anchors: &'a mut Vec<Anchored>,
}

/// A reset or an anchor among the stamped tokens.
#[derive(Clone, Copy)]
pub(crate) struct Anchored {
    /// Its index in [`Stamping::tokens`].
    pub(crate) index: usize,
    /// What it added to the clock.
    pub(crate) delta: u64,
    /// True for an anchor, and false for a reset.
    pub(crate) is_anchor: bool,
}
