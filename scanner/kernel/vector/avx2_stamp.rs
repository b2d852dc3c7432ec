//! The running clock and the records on AVX2, 32 tokens at a time.

use std::arch::x86_64::*;
use std::hint::black_box;
use std::mem::{MaybeUninit, transmute};

use super::Avx2;
use super::avx2_deltas::{Group, KeySet};
use super::irregular::{MOST_IRREGULAR, read_irregular, set_bits};
use super::simd::{unrolled, unsafe_intrinsics};
use crate::kernel::batch::{Batch, Stamping};
use crate::kernel::portable;
use crate::tables::layout::Tables;
use crate::token::Token;

impl Avx2 {
    #[inline(always)]
    pub(super) fn unpack(self, vectors: [__m256i; 4]) -> [u32; 32] {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<[__m256i; 4], [u32; 32]>(vectors) }
    }

    #[inline(always)]
    fn pack(self, lanes: [u32; 32]) -> [__m256i; 4] {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<[u32; 32], [__m256i; 4]>(lanes) }
    }

    #[inline(always)]
    fn tokens(self, laid_out: [__m256i; 8]) -> [MaybeUninit<Token>; 8] {
        // SAFETY: `record_layout` asserts that a token is 32 bytes of integers, so any bits are valid for it.
        unsafe { transmute::<[__m256i; 8], [MaybeUninit<Token>; 8]>(laid_out) }
    }

    unsafe_intrinsics! {
        // A prefix sum of eight deltas, on top of `before`, which is the same in every lane. Returns the eight sums,
        // and the last of them in every lane, which is the next call's `before`.
        pub(super) fn running_sums(self, deltas: __m256i, before: __m256i) -> (__m256i, __m256i) {
            let twos = _mm256_add_epi32(deltas, _mm256_slli_si256::<4>(deltas));
            let fours = _mm256_add_epi32(twos, _mm256_slli_si256::<8>(twos));
            let halves = opaque(_mm256_shuffle_epi32::<0xFF>(fours));
            let swapped = opaque(_mm256_permute2x128_si256::<0x21>(halves, opaque(halves)));
            let carried = _mm256_add_epi32(before, swapped);
            (_mm256_add_epi32(fours, _mm256_blend_epi32::<0xF0>(before, carried)), _mm256_add_epi32(carried, halves))
        }

        // Lays out eight tokens as `record_layout` describes, one in each vector. It takes the first 4 bytes of their
        // windows, the low halves of their places and times, and the high halves, which they share.
        fn lay_out(self, windows: __m256i, places: __m256i, times: __m256i, highs: __m256i) -> [__m256i; 8] {
            let early = opaque(_mm256_permute2x128_si256::<0x20>(windows, places));
            let late = opaque(_mm256_permute2x128_si256::<0x31>(windows, places));
            let early_times = opaque(_mm256_permute2x128_si256::<0x20>(times, opaque(times)));
            let pairs = [
                opaque(_mm256_unpacklo_epi32(early, early_times)),
                opaque(_mm256_unpackhi_epi32(early, early_times)),
                opaque(_mm256_unpacklo_epi32(late, times)),
                opaque(_mm256_unpackhi_epi32(late, times)),
            ];
            let mut tokens = [highs; 8];
            unrolled!(for pair in 0..4 {
                tokens[2 * pair] = _mm256_unpacklo_epi32(pairs[pair], highs);
                tokens[2 * pair + 1] = _mm256_unpackhi_epi32(pairs[pair], highs);
            });
            tokens
        }

        fn add(self, a: __m256i, b: __m256i) -> __m256i { _mm256_add_epi32(a, b) }
        fn first_lane(self, vector: __m256i) -> u32 { _mm256_cvtsi256_si32(vector) as u32 }
    }
}

/// Hides where a vector came from, at no cost. The compiler would merge shuffles into ones that are slower on AMD CPUs.
#[inline]
#[target_feature(enable = "avx2")]
fn opaque(mut vector: __m256i) -> __m256i {
    // SAFETY: the assembly is only a comment, so it reads and changes nothing.
    unsafe { std::arch::asm!("/* {} */", inout(ymm_reg) vector, options(pure, nomem, nostack, preserves_flags)) };
    vector
}

/// Appends the batch's tokens, or the wanted ones, with their times.
#[inline(always)]
pub(super) fn stamp<T: Tables>(simd: Avx2, batch: Batch, out: &mut Stamping) {
    let done = match (out.wanted.map(KeySet::new), batch.is_dense()) {
        (None, true) => stamp_groups::<T, true>(simd, batch, None, out),
        (None, false) => stamp_groups::<T, false>(simd, batch, None, out),
        (Some(wanted), true) => stamp_groups::<T, true>(simd, batch, Some(&wanted), out),
        (Some(wanted), false) => stamp_groups::<T, false>(simd, batch, Some(&wanted), out),
    };
    portable::stamp::<T>(batch.part(done, batch.len() - done), out);
}

/// As [`stamp`], for whole groups, and returns how many tokens it did.
///
/// It works on the low 32 bits of places and times, so it stops before a group in which the high 32 may change.
#[inline(always)]
fn stamp_groups<T: Tables, const DENSE: bool>(
    simd: Avx2,
    batch: Batch,
    wanted: Option<&KeySet>,
    out: &mut Stamping,
) -> usize {
    let place = batch.place().0;
    let clock = *out.clock;
    // A start is added to the place's low half, and must not carry out of it.
    if (place as u32).checked_add(u16::MAX.into()).is_none() {
        return 0;
    }
    let place_high = (place >> 32) as u32;
    let clock_high = (clock >> 32) as u32;
    let highs = simd.dwords([0, 0, 0, 0, place_high, clock_high, place_high, clock_high]);
    let first_place = simd.dwords([place as u32; 8]);
    let mut now = simd.dwords([clock as u32; 8]);
    let time = |low: u32| u64::from(clock_high) << 32 | u64::from(low);

    let mut done = 0;
    out.tokens.reserve(if wanted.is_none() { batch.len() } else { 0 });
    // Without `black_box`, the compiler would take single starts out of a vector instead of loading them.
    for starts in black_box(batch.starts()).as_chunks::<32>().0 {
        let batch = batch.part(done, 32);
        let anchors_before = out.anchors.len();
        let mut group = Group::read::<T, DENSE>(simd, batch, starts, wanted);
        if group.irregular.count_ones() > MOST_IRREGULAR {
            break;
        }
        let mut deltas_fit = true;
        if group.irregular != 0 {
            let mut deltas = simd.unpack(group.deltas);
            deltas_fit = read_irregular::<T>(batch, group.irregular, &mut deltas, &mut group.picked, out);
            group.deltas = simd.pack(deltas);
        }

        let mut times = group.deltas;
        let mut after = now;
        unrolled!(for eight in 0..4 {
            (times[eight], after) = simd.running_sums(group.deltas[eight], after);
        });
        // If the clock's low half wrapped round, integer code does this group and the rest of the batch.
        if !deltas_fit || simd.first_lane(after) < simd.first_lane(now) {
            out.anchors.truncate(anchors_before);
            break;
        }
        now = after;
        done += 32;

        if wanted.is_some() {
            if group.picked != 0 {
                let times = simd.unpack(times);
                let kept = set_bits(group.picked);
                out.tokens.extend(kept.map(|index| portable::token::<T>(batch.get(index), time(times[index]))));
            }
            continue;
        }
        let first = out.tokens.len();
        let slots = out.tokens.spare_capacity_mut()[..32].as_chunks_mut().0;
        unrolled!(for eight in 0..4 {
            let places = simd.add(first_place, simd.widen(&starts.as_chunks().0[eight]));
            slots[eight] = simd.tokens(simd.lay_out(group.windows[eight], places, times[eight], highs));
        });
        // SAFETY: `slots` is the first 32 spare slots, and the four rounds above wrote eight each.
        unsafe { out.tokens.set_len(first + 32) };
        let tokens = &mut out.tokens[first..][..32];
        let copy_whole = |index: usize| tokens[index].capture.window = portable::window::<T>(batch.get(index));
        if DENSE { set_bits(group.picked).for_each(copy_whole) } else { (0..32).for_each(copy_whole) }
    }
    *out.clock = time(simd.first_lane(now));
    done
}
