use std::arch::x86_64::*;

use super::vector::{Vectors, unsafe_impl_vectors};
use super::walk::{Block, RECIPROCAL_BITS, Walk};

/// Part of the x86-64 baseline, so it needs no detection.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sse2;

impl Sse2 {
    pub fn run(self, walk: &Walk, block: Block, buffer: &mut [u8]) {
        walk.run::<_, 4>(self, block, buffer);
    }
}

unsafe_impl_vectors! {
    Sse2: __m128i = [u16; 8];
    splat(value) = _mm_set1_epi16(value as i16);
    add(a, b) = _mm_add_epi16(a, b);
    sub(a, b) = _mm_sub_epi16(a, b);
    mul(a, b) = _mm_mullo_epi16(a, b);
    min(a, b) = _mm_sub_epi16(a, _mm_subs_epu16(a, b));
    quotient(n, reciprocal) = _mm_srli_epi16::<RECIPROCAL_BITS>(_mm_mullo_epi16(n, reciprocal));
    sub_where_equal(from, amount, a, b) =
        _mm_sub_epi16(from, _mm_and_si128(amount, _mm_cmpeq_epi16(a, b)));
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        is_x86_feature_detected!("avx2").then_some(Self(()))
    }

    #[inline]
    pub fn run(self, walk: &Walk, block: Block, buffer: &mut [u8]) {
        #[target_feature(enable = "avx2")]
        fn run(proof: Avx2, walk: &Walk, block: Block, buffer: &mut [u8]) {
            walk.run::<_, 2>(proof, block, buffer);
        }
        // SAFETY: `detect` made `self`, after finding the feature.
        unsafe { run(self, walk, block, buffer) }
    }
}

unsafe_impl_vectors! {
    Avx2: __m256i = [u16; 16];
    splat(value) = _mm256_set1_epi16(value as i16);
    add(a, b) = _mm256_add_epi16(a, b);
    sub(a, b) = _mm256_sub_epi16(a, b);
    mul(a, b) = _mm256_mullo_epi16(a, b);
    min(a, b) = _mm256_min_epu16(a, b);
    quotient(n, reciprocal) =
        _mm256_srli_epi16::<RECIPROCAL_BITS>(_mm256_mullo_epi16(n, reciprocal));
    sub_where_equal(from, amount, a, b) =
        _mm256_sub_epi16(from, _mm256_and_si256(amount, _mm256_cmpeq_epi16(a, b)));
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Avx512(());

impl Avx512 {
    /// VBMI is not used. It rules out the first AVX-512 CPUs, which lower their clock for it.
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vbmi")).then_some(Self(()))
    }

    #[inline]
    pub fn run(self, walk: &Walk, block: Block, buffer: &mut [u8]) {
        #[target_feature(enable = "avx512bw")]
        fn run(proof: Avx512, walk: &Walk, block: Block, buffer: &mut [u8]) {
            walk.run::<_, 1>(proof, block, buffer);
        }
        // SAFETY: `detect` made `self`, after finding the feature.
        unsafe { run(self, walk, block, buffer) }
    }
}

unsafe_impl_vectors! {
    Avx512: __m512i = [u16; 32];
    splat(value) = _mm512_set1_epi16(value as i16);
    add(a, b) = _mm512_add_epi16(a, b);
    sub(a, b) = _mm512_sub_epi16(a, b);
    mul(a, b) = _mm512_mullo_epi16(a, b);
    min(a, b) = _mm512_min_epu16(a, b);
    quotient(n, reciprocal) =
        _mm512_srli_epi16::<{ RECIPROCAL_BITS as u32 }>(_mm512_mullo_epi16(n, reciprocal));
    sub_where_equal(from, amount, a, b) =
        _mm512_mask_sub_epi16(from, _mm512_cmpeq_epi16_mask(a, b), from, amount);
}
