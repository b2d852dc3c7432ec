//! The running clock and the records on AVX-512: two tokens for one permute, one addition and one store.

use std::arch::x86_64::*;
use std::hint::black_box;
use std::mem::{MaybeUninit, transmute};

use super::Avx512;
use super::simd::{Simd, intrinsics};
use crate::kernel::batch::{Batch, Stamping};
use crate::kernel::list::{List, Room};
use crate::kernel::portable::{self, Reading};
use crate::tables::layout::Tables;
use crate::token::Token;

pub(super) const GROUPS: usize = Batch::CAPACITY / 16;

/// The bytes of a pair of tokens that [`PAIRS`] fills. The others are zero.
const FILLED: u64 = 0x0F03_000F_0F03_000F;

/// Lays out each pair of 16 tokens from two vectors: eight short windows with all 16 starts, and the times.
const PAIRS: [[u8; 64]; 8] = {
    let (mut pairs, mut byte) = ([[0; 64]; 8], 0);
    while byte < 16 * size_of::<Token>() {
        let (token, within) = ((byte / 32) as u8, byte as u8 % 32);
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
    intrinsics! {
        fn running_sums(self, deltas: [u32; 16]) -> [u32; 16] {
            let (zero, ones) = (_mm512_setzero_si512(), transmute::<[u32; 16], __m512i>(deltas));
            let twos = _mm512_add_epi32(ones, _mm512_alignr_epi32::<15>(ones, zero));
            let fours = _mm512_add_epi32(twos, _mm512_alignr_epi32::<14>(twos, zero));
            let eights = _mm512_add_epi32(fours, _mm512_alignr_epi32::<12>(fours, zero));
            transmute::<__m512i, [u32; 16]>(_mm512_add_epi32(eights, _mm512_alignr_epi32::<8>(eights, zero)))
        }

        fn join(self, windows: [u32; 8], starts: [u16; 16]) -> __m512i {
            let windows = _mm512_castsi256_si512(transmute::<[u32; 8], __m256i>(windows));
            _mm512_inserti64x4::<1>(windows, transmute::<[u16; 16], __m256i>(starts))
        }

        // What is added to a laid-out pair to give its places and its times.
        fn bases(self, place: u64, clock: u64) -> __m512i {
            _mm512_mask_set1_epi64(_mm512_maskz_set1_epi64(0x44, place as i64), 0x88, clock as i64)
        }

        // A token is its window, its place and its time: `repr(C)` integers with no padding.
        fn pair(self, pair: usize, filled: u64, joined: __m512i, times: [u32; 16], bases: __m512i) -> [MaybeUninit<Token>; 2] {
            let times = transmute::<[u32; 16], __m512i>(times);
            let laid_out = _mm512_maskz_permutex2var_epi8(filled, joined, self.load(PAIRS[pair]), times);
            transmute::<__m512i, [MaybeUninit<Token>; 2]>(_mm512_add_epi64(laid_out, bases))
        }
    }
}

/// The times of a batch, in groups of 16.
pub(super) struct Times<'a> {
    /// The clock before each group.
    clocks: List<'a, u64, GROUPS>,
    since: &'a [[u32; 16]],
}

impl<'a> Times<'a> {
    /// Runs `clock` over the deltas. Each 16 must sum to 32 bits.
    #[inline(always)]
    pub(super) fn new(
        simd: Avx512,
        deltas: &'a mut [[u32; 16]],
        clock: &mut u64,
        room: &'a mut Room<u64, GROUPS>,
    ) -> Self {
        for group in deltas.iter_mut() {
            *group = simd.running_sums(*group);
        }
        let mut clocks = List::new(room);
        for group in deltas.iter() {
            clocks.extend([*clock], 1);
            *clock = clock.wrapping_add(group[15].into());
        }
        Self { clocks, since: deltas }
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
        // With a constant mask, the compiler would apply it by an instruction of its own.
        let (first, filled) = (out.tokens.len(), black_box(FILLED));
        out.tokens.reserve(batch.len());
        // Four groups at a time, so that the long tokens are still in the nearest cache when they are completed.
        for (first_group, &long) in (0..self.since.len()).step_by(4).zip(long.as_flattened().as_chunks().0) {
            let count = (self.since.len() - first_group).min(4);
            let slots = out.tokens.spare_capacity_mut()[..16 * count].as_chunks_mut::<16>().0;
            for (group, slots) in (first_group..).zip(slots) {
                let (starts, windows) = (batch.starts().as_chunks().0[group], short_windows[group].as_chunks().0);
                let joined = [simd.join(windows[0], starts), simd.join(windows[1], starts)];
                let (times, bases) = (self.since[group], simd.bases(batch.place().0, self.clocks[group]));
                for (pair, slots) in slots.as_chunks_mut().0.iter_mut().enumerate() {
                    *slots = simd.pair(pair, filled, joined[pair / 4], times, bases);
                }
            }
            // SAFETY: the loop wrote that many spare slots.
            unsafe { out.tokens.set_len(out.tokens.len() + 16 * count) };
            let (tokens, mut long) = (&mut out.tokens[first..], u64::from_le_bytes(long));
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
                let reading = Reading::of::<T>(batch.get(index));
                out.anchors.extend(reading.anchors.then(|| reading.anchored::<T>(position)));
            }
        }
        let time = |index: usize| self.clocks[index / 16].wrapping_add(self.since.as_flattened()[index].into());
        out.tokens.extend(chosen.map(|index| portable::token::<T>(batch.get(index), time(index))));
    }
}
