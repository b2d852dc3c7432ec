//! Fields that are quick to read.

use std::ops::Range;

use super::layout::Bits;

/// At most 32 of a token's first 64 bits, in a form that is quick to read.
#[derive(Clone, Copy, Debug)]
pub struct Narrow {
    pub(crate) start: u8,
    pub(crate) mask: u32,
}

impl Narrow {
    /// A field that the token lacks. It reads as 0.
    pub const ABSENT: Self = Self { start: 0, mask: 0 };

    /// The field that has these bits.
    pub const fn at(bits: Range<u8>) -> Self {
        assert!(bits.start < bits.end && bits.end <= 64 && bits.end - bits.start <= 32);
        Self { start: bits.start, mask: u32::MAX >> (32 - (bits.end - bits.start)) }
    }

    #[inline]
    pub(crate) const fn of(self, token: u64) -> u32 {
        (token >> self.start) as u32 & self.mask
    }

    /// As [`of`](Self::of), for a field that lies in a token's first 32 bits. Vector code then needs no wider lanes.
    #[inline]
    pub(crate) const fn of_head(self, head: u32) -> u32 {
        head.wrapping_shr(self.start as u32) & self.mask
    }

    pub(crate) const fn width(self) -> u32 {
        self.mask.count_ones()
    }

    pub(crate) fn bits(self) -> Option<Bits> {
        (self.mask != 0).then(|| Bits { start: self.start, end: self.start + self.width() as u8 })
    }
}
