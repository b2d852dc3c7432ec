//! The running clock and the records on AVX-512: two tokens for one permute, one addition and one store.

use std::arch::x86_64::*;
use std::hint::black_box;
use std::mem::{MaybeUninit, transmute};

use super::Avx512;
use super::simd::{Simd, unsafe_intrinsics};
use crate::kernel::batch::{Batch, Stamping};
use crate::kernel::list::{List, Storage};
use crate::kernel::portable::{self, Timing};
use crate::tables::layout::Tables;
use crate::token::Token;

/// The most groups of 16 tokens in a batch.
pub(super) const GROUPS: usize = Batch::CAPACITY / 16;

/// The bytes of a pair of tokens that [`PAIRS`] fills. The others are zero.
const FILLED: u64 = 0x0F03_000F_0F03_000F;

/// For each of a group's eight pairs of tokens, the permute that lays the pair out as `record_layout` describes.
///
/// It indexes two vectors. Bytes 0 to 31 are the first 4 bytes of eight windows, bytes 32 to 63 are the group's starts,
/// and bytes 64 to 127 are its times, counted from the group's start.
const PAIRS: [[u8; 64]; 8] = {
    let mut pairs = [[0; 64]; 8];
    let mut byte = 0;
    while byte < 16 * size_of::<Token>() {
        let token = (byte / 32) as u8;
        let within = byte as u8 % 32;
        pairs[byte / 64][byte % 64] = match within {
            0..4 => token % 8 * 4 + within,
            16..18 => 32 + token * 2 + within - 16,
            24..28 => 64 + token * 4 + within - 24,
            _ => 0,
        };
        byte += 1;
    }
    pairs
};

impl Avx512 {
    #[inline(always)]
    pub(super) fn dwords(self, lanes: [u32; 16]) -> __m512i {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<[u32; 16], __m512i>(lanes) }
    }

    /// The first of the two vectors that [`PAIRS`] indexes.
    #[inline(always)]
    fn windows_and_starts(self, windows: [u32; 8], starts: [u16; 16]) -> __m512i {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        let windows = unsafe { transmute::<[u32; 8], __m256i>(windows) };
        self.join(windows, self.starts(&starts))
    }

    #[inline(always)]
    fn tokens(self, laid_out: __m512i) -> [MaybeUninit<Token>; 2] {
        // SAFETY: `record_layout` asserts that a token is 32 bytes of integers, so any bits are valid for it.
        unsafe { transmute::<__m512i, [MaybeUninit<Token>; 2]>(laid_out) }
    }

    unsafe_intrinsics! {
        // A prefix sum: each lane gets the sum of its own delta and all before it.
        pub(super) fn running_sums(self, deltas: [u32; 16]) -> [u32; 16] {
            let zero = _mm512_setzero_si512();
            let ones = self.dwords(deltas);
            let twos = _mm512_add_epi32(ones, _mm512_alignr_epi32::<15>(ones, zero));
            let fours = _mm512_add_epi32(twos, _mm512_alignr_epi32::<14>(twos, zero));
            let eights = _mm512_add_epi32(fours, _mm512_alignr_epi32::<12>(fours, zero));
            self.lanes(_mm512_add_epi32(eights, _mm512_alignr_epi32::<8>(eights, zero)))
        }

        // A pair of tokens that hold only `place` and `clock`. Adding it turns starts and sums into places and times.
        fn bases(self, place: u64, clock: u64) -> __m512i {
            _mm512_mask_set1_epi64(_mm512_maskz_set1_epi64(0x44, place as i64), 0x88, clock as i64)
        }

        // Lays out the pair of tokens with index `pair` in their group. `filled` is `FILLED`.
        fn lay_out(self, pair: usize, filled: u64, joined: __m512i, times: [u32; 16], bases: __m512i) -> __m512i {
            let relative = _mm512_maskz_permutex2var_epi8(filled, joined, self.load(PAIRS[pair]), self.dwords(times));
            _mm512_add_epi64(relative, bases)
        }
    }
}

/// The times of a batch, in groups of 16.
pub(super) struct Times<'a> {
    /// The clock before each group.
    clocks: List<'a, u64, GROUPS>,
    /// Each token's time, counted from the clock before its group.
    sums: &'a [[u32; 16]],
}

impl<'a> Times<'a> {
    /// Turns `deltas` into sums in place, and advances `clock` past them. The sum of each group must fit 32 bits.
    #[inline(always)]
    pub(super) fn new(
        simd: Avx512,
        deltas: &'a mut [[u32; 16]],
        clock: &mut u64,
        storage: &'a mut Storage<u64, GROUPS>,
    ) -> Self {
        for group in deltas.iter_mut() {
            *group = simd.running_sums(*group);
        }
        let mut clocks = List::new(storage);
        for group in deltas.iter() {
            clocks.extend([*clock], 1);
            *clock = clock.wrapping_add(group[15].into());
        }
        Self { clocks, sums: deltas }
    }

    /// Appends the batch's tokens, given the first 4 bytes of their windows and a bit for each that needs more.
    #[inline(always)]
    pub(super) fn append<T: Tables>(
        &self,
        simd: Avx512,
        batch: Batch,
        short_windows: &[[u32; 16]],
        long: &[[u8; 2]],
        out: &mut Stamping,
    ) {
        let first = out.tokens.len();
        // Without `black_box`, the compiler would take the mask out of the permute, and spend an AND on it.
        let filled = black_box(FILLED);
        out.tokens.reserve(batch.len());
        // Four groups at a time, so that the long tokens are still in the nearest cache when they are completed.
        for (first_group, &long) in (0..self.sums.len()).step_by(4).zip(long.as_flattened().as_chunks().0) {
            let count = (self.sums.len() - first_group).min(4);
            let slots = out.tokens.spare_capacity_mut()[..16 * count].as_chunks_mut::<16>().0;
            for (group, slots) in (first_group..).zip(slots) {
                let starts = batch.starts().as_chunks().0[group];
                let windows = short_windows[group].as_chunks().0;
                let joined = [simd.windows_and_starts(windows[0], starts), simd.windows_and_starts(windows[1], starts)];
                let times = self.sums[group];
                let bases = simd.bases(batch.place().0, self.clocks[group]);
                for (pair, slots) in slots.as_chunks_mut().0.iter_mut().enumerate() {
                    *slots = simd.tokens(simd.lay_out(pair, filled, joined[pair / 4], times, bases));
                }
            }
            // SAFETY: `slots` is the first `16 * count` spare slots, and the loop wrote every pair of them.
            unsafe { out.tokens.set_len(out.tokens.len() + 16 * count) };
            let tokens = &mut out.tokens[first..];
            let mut long = u64::from_le_bytes(long);
            let window = |index| portable::window::<T>(batch.get(index));
            if long.count_ones() > 16 {
                // Copying them all is quicker than picking out so many.
                let indices = 16 * first_group..batch.len();
                indices
                    .zip(&mut tokens[16 * first_group..])
                    .for_each(|(index, token)| token.capture.window = window(index));
                continue;
            }
            while long != 0 {
                let index = 16 * first_group + long.trailing_zeros() as usize;
                tokens[index].capture.window = window(index);
                long &= long - 1;
            }
        }
    }

    /// Appends the batch's tokens that have the `chosen` indices.
    #[inline(always)]
    pub(super) fn append_chosen<T: Tables>(&self, batch: Batch, chosen: &[u16], out: &mut Stamping) {
        let chosen = chosen.iter().map(|&index| usize::from(index));
        if T::LAYOUT.anchoring.is_some() {
            for (position, index) in (out.tokens.len()..).zip(chosen.clone()) {
                let timing = Timing::of::<T>(batch.get(index));
                out.anchors.extend(timing.is_reset_or_anchor.then(|| timing.anchored::<T>(position)));
            }
        }
        let time = |index: usize| self.clocks[index / 16].wrapping_add(self.sums.as_flattened()[index].into());
        out.tokens.extend(chosen.map(|index| portable::token::<T>(batch.get(index), time(index))));
    }
}
