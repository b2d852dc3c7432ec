//! Cuts a tile into one stretch for each byte lane, and transposes it a block at a time.

use std::hint::black_box;
use std::marker::PhantomData;

use super::simd::Simd;
use crate::tables::layout::Tables;

/// The most blocks in a stretch.
pub(super) const MOST_BLOCKS: usize = 56;

/// A tile's bytes, cut into stretches. `ALL` is true for a decode and false for a scan.
pub(super) struct Stretches<'a, S, T, const ALL: bool> {
    bytes: &'a [u8],
    /// The blocks in a stretch.
    pub(super) blocks: usize,
    /// The lanes that have a stretch. The others repeat the last.
    pub(super) lanes: usize,
    /// The byte at which each lane's stretch starts.
    starts: [u32; 64],
    shape: PhantomData<(S, T)>,
}

impl<'a, S: Simd, T: Tables, const ALL: bool> Stretches<'a, S, T, ALL> {
    /// The bytes that a block takes from each stretch. It holds 16 of them, and skips the odd ones if units are 16
    /// bits.
    pub(super) const BLOCK: usize = if T::LAYOUT.unit == 16 { 32 } else { 16 };

    /// The bytes in the longest stretch. A decode's tile is 16 KiB, the size of piece that keeps its output in the
    /// cache. A scan's is 28 KiB at most: not being a power of two, that puts the stretches in different cache sets.
    const LONGEST: usize = {
        let stretch = if ALL { 16 << 10 } else { 28 << 10 } / S::LANES;
        if stretch <= 16 * MOST_BLOCKS { stretch } else { 512 }
    };

    /// `bytes` must hold a block.
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        debug_assert!(bytes.len() >= Self::BLOCK);
        let blocks = (bytes.len() / Self::BLOCK).div_ceil(S::LANES).min(Self::LONGEST / Self::BLOCK);
        let stretch = blocks * Self::BLOCK;
        let lanes = if bytes.len() < S::LANES * stretch { bytes.len() / stretch } else { S::LANES };
        Self { bytes, blocks, lanes, starts: starts(lanes, stretch), shape: PhantomData }
    }

    /// A block: vector `i` holds byte, or 16-bit unit, `i` of every lane.
    #[inline(always)]
    pub(super) fn block(&self, simd: S, block: usize) -> [S::Bytes; 16] {
        let bytes = &self.bytes[block * Self::BLOCK..];
        // In a whole tile the offsets are constants, and need no loads of their own.
        simd.transpose(if self.lanes == S::LANES && self.blocks * Self::BLOCK == Self::LONGEST {
            Self::rows(simd, bytes, &const { starts(S::LANES, Self::LONGEST) })
        } else {
            // Without `black_box`, the compiler would unpack all 64 onto the stack for every tile.
            Self::rows(simd, bytes, black_box(&self.starts))
        })
    }

    /// Fetches one block's share of the next tile, in address order. The hardware cannot follow so many stretches.
    #[inline(always)]
    pub(super) fn prefetch(&self, simd: S, block: usize) {
        let share = self.bytes.as_ptr().wrapping_add((self.blocks + block) * Self::BLOCK * S::LANES);
        for line in 0..Self::BLOCK * S::LANES / 64 {
            simd.prefetch(share.wrapping_add(64 * line));
        }
    }

    #[inline(always)]
    fn rows(simd: S, bytes: &[u8], starts: &[u32; 64]) -> [S::Bytes; 16] {
        assert!(starts[63] as usize + Self::BLOCK <= bytes.len());
        debug_assert!(starts.is_sorted());
        // Written out, since the compiler would leave a loop rolled, and the rows in memory.
        macro_rules! unsafe_rows {
            ($($lane:literal)*) => {
                // SAFETY: `starts` is sorted, and by the assertion a block at the last of them lies within `bytes`.
                unsafe { [$(Self::row(simd, bytes.as_ptr(), starts, $lane)),*] }
            };
        }
        unsafe_rows!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    }

    /// The rows of `lane` and of every 16th after it.
    ///
    /// # Safety
    ///
    /// A block must be readable at each of `starts` from `base`.
    #[inline(always)]
    unsafe fn row(simd: S, base: *const u8, starts: &[u32; 64], lane: usize) -> S::Bytes {
        let a = base.wrapping_add(starts[lane] as usize);
        let b = base.wrapping_add(starts[lane + 16] as usize);
        let c = base.wrapping_add(starts[lane + 32] as usize);
        let d = base.wrapping_add(starts[lane + 48] as usize);
        // SAFETY: each reference covers `BLOCK` bytes at one of `starts`, which the caller promises are readable.
        unsafe {
            match Self::BLOCK {
                32 => simd.even_rows([&*a.cast(), &*b.cast(), &*c.cast(), &*d.cast()]),
                _ => simd.rows([&*a.cast(), &*b.cast(), &*c.cast(), &*d.cast()]),
            }
        }
    }
}

/// The byte at which each lane starts, if the first `lanes` have `stretch` bytes each and the rest repeat the last.
#[inline(always)]
const fn starts(lanes: usize, stretch: usize) -> [u32; 64] {
    let last = lanes as u32 - 1;
    let mut starts = [0; 64];
    let mut lane = 0;
    while lane < 64 {
        starts[lane as usize] = if lane < last { lane } else { last } * stretch as u32;
        lane += 1;
    }
    starts
}
