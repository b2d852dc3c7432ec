//! Time deltas on AVX-512, 16 tokens at a time, from the first 28 bits of each.

use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::mem::transmute;

use super::Avx512;
use super::lookup::Flat;
use super::simd::{Simd, unsafe_intrinsics};
use crate::kernel::batch::Batch;
use crate::kernel::rules::{Formula, Pattern, Rules, fits_head};
use crate::tables::layout::{Layout, Tables};

/// The bytes that 16 tokens are picked from.
const SPAN: usize = 128;

/// In a key's class: the token is left to integer code.
const IRREGULAR: u8 = 0x80;
/// In a key's class: the token is longer than its head.
const LONG: u8 = 0x40;

/// A [`Formula`] that fits in registers. Keys fall in 32 classes, with `delta = (head >> shift & mask) + bias`.
struct Classes {
    of_key: Flat,
    shift: [u32; 32],
    mask: [u32; 32],
    bias: [u32; 32],
}

impl Classes {
    const fn new(layout: &Layout, formula: &Formula) -> Self {
        let mut shift = [0; 32];
        let mut mask = [0; 32];
        let mut bias = [0; 32];
        let mut of_key = [IRREGULAR; 256];
        let mut count = 0;
        let mut key = 0;
        while key < of_key.len() {
            let own = (formula.shift[key] as u32, formula.mask[key] as u32, formula.bias[key] as u32);
            // Find the class with this key's constants, or else the first unused one.
            let mut class = 0;
            while class < count && (shift[class] != own.0 || mask[class] != own.1 || bias[class] != own.2) {
                class += 1;
            }
            if class < shift.len() && formula.is_regular(key, layout.time_scale) {
                (shift[class], mask[class], bias[class]) = own;
                count += (class == count) as usize;
                of_key[key] = class as u8;
            }
            // Two keys that differ only in the top bit get the same flag. Copying a short token whole does no harm, and
            // a table with equal halves takes one permute instead of two.
            if !fits_head(layout, key as u8) || !fits_head(layout, key as u8 ^ 0x80) {
                of_key[key] |= LONG;
            }
            key += 1;
        }
        Self { of_key: Flat::new(of_key), shift, mask, bias }
    }
}

/// By key: whether its tokens are left to integer code.
pub(super) fn irregular_keys(layout: &Layout, formula: &Formula) -> [bool; 256] {
    Classes::new(layout, formula).of_key.entries.map(|class| class & IRREGULAR != 0)
}

struct ClassesOf<T>(PhantomData<T>);

impl<T: Tables> ClassesOf<T> {
    const CLASSES: &'static Classes = &Classes::new(T::LAYOUT, Rules::<T>::FORMULA);
}

impl Avx512 {
    #[inline(always)]
    pub(super) fn starts(self, starts: &[u16; 16]) -> __m256i {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<[u16; 16], __m256i>(*starts) }
    }

    #[inline(always)]
    pub(super) fn lanes(self, vector: __m512i) -> [u32; 16] {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<__m512i, [u32; 16]>(vector) }
    }

    #[inline(always)]
    fn span_halves(self, span: &[u8; SPAN]) -> [__m512i; 2] {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<[u8; SPAN], [__m512i; 2]>(*span) }
    }

    #[inline(always)]
    fn column_halves(self, column: &[u32; 32]) -> [__m512i; 2] {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<[u32; 32], [__m512i; 2]>(*column) }
    }

    unsafe_intrinsics! {
        // Picks the first 4 bytes of 16 tokens out of `span`, which starts at byte `base` of the batch. The second
        // result has a bit for each token that lies too far on to be in it; its bytes are then wrong.
        fn windows(self, span: &[u8; SPAN], base: usize, starts: __m256i) -> (__m512i, u16) {
            let offsets = _mm256_sub_epi16(_mm256_srli_epi16::<1>(starts), _mm256_set1_epi16(base as i16));
            let beyond = _mm256_cmpgt_epu16_mask(offsets, _mm256_set1_epi16(SPAN as i16 - 4));
            let fourfold = _mm512_permutexvar_epi8(self.load(LOW_BYTE_FOURFOLD), _mm512_zextsi256_si512(offsets));
            let bytes = _mm512_add_epi8(fourfold, _mm512_set1_epi32(0x0302_0100));
            let [low, high] = self.span_halves(span);
            (_mm512_permutex2var_epi8(low, bytes, high), beyond)
        }

        // Drops the nibble before each token that starts mid-byte.
        fn heads(self, windows: __m512i, starts: __m256i) -> __m512i {
            _mm512_mask_srli_epi32::<4>(windows, _mm256_test_epi16_mask(starts, _mm256_set1_epi16(1)), windows)
        }

        fn by_class(self, column: &[u32; 32], classes: __m512i) -> __m512i {
            let [low, high] = self.column_halves(column);
            _mm512_permutex2var_epi32(low, classes, high)
        }

        fn deltas(self, table: &Classes, biases: bool, scale: u64, classes: __m512i, heads: __m512i) -> [u32; 16] {
            let shifted = _mm512_rorv_epi32(heads, self.by_class(&table.shift, classes));
            let mut deltas = self.and(shifted, self.by_class(&table.mask, classes));
            if biases {
                deltas = _mm512_add_epi32(deltas, self.by_class(&table.bias, classes));
            }
            self.lanes(_mm512_mullo_epi32(deltas, _mm512_set1_epi32(scale as i32)))
        }

        fn flagged(self, lanes: __m512i, flag: u8) -> u16 {
            _mm512_test_epi32_mask(lanes, _mm512_set1_epi32(flag.into()))
        }

        fn matching(self, heads: __m512i, pattern: Pattern) -> u16 {
            let masked = self.and(heads, _mm512_set1_epi32(pattern.mask as i32));
            _mm512_cmpeq_epi32_mask(masked, _mm512_set1_epi32(pattern.value as i32))
        }
    }
}

/// A permute that copies the low byte of each 16-bit lane to all four bytes of a 32-bit lane.
const LOW_BYTE_FOURFOLD: [u8; 64] = {
    let mut lanes = [0; 64];
    let mut lane = 0;
    while lane < lanes.len() {
        lanes[lane] = lane as u8 / 4 * 2;
        lane += 1;
    }
    lanes
};

/// What the first 4 bytes tell of 16 tokens. A mask has a bit for each.
pub(super) struct Group {
    pub(super) windows: __m512i,
    pub(super) heads: __m512i,
    pub(super) deltas: [u32; 16],
    /// The tokens that integer code must read again: their window, head and delta may be wrong here. All resets and
    /// anchors are among them.
    pub(super) irregular: u16,
    /// The tokens whose records need more than their window's first 4 bytes copied.
    pub(super) long: u16,
}

impl Group {
    #[inline(always)]
    pub(super) fn can_read(batch: Batch) -> bool {
        batch.bytes().len() >= SPAN
    }

    /// Reads 16 tokens of a batch that it [can read](Self::can_read).
    #[inline(always)]
    pub(super) fn read<T: Tables>(simd: Avx512, batch: Batch, starts: &[u16; 16]) -> Self {
        let layout = T::LAYOUT;
        let formula = Rules::<T>::FORMULA;
        let table = ClassesOf::<T>::CLASSES;
        let base = (batch.bytes().len() - SPAN).min(usize::from(starts[0]) / 2);
        let span = batch.bytes()[base..].first_chunk().expect("a span fits at the last base");
        let starts = simd.starts(starts);
        let (windows, beyond) = simd.windows(span, base, starts);
        let heads = if layout.unit == 4 { simd.heads(windows, starts) } else { windows };
        let classes = simd.permute(&table.of_key.entries, table.of_key.period, heads);
        let resets = if layout.anchoring.is_some() { simd.matching(heads, formula.any_reset) } else { 0 };
        Self {
            windows,
            heads,
            deltas: simd.deltas(table, formula.has_biases, layout.time_scale, classes, heads),
            irregular: beyond | simd.flagged(classes, IRREGULAR) | resets,
            long: beyond | simd.flagged(classes, LONG),
        }
    }

    /// A bit for each token whose key has all ones in `wanted`.
    #[inline(always)]
    pub(super) fn among(&self, simd: Avx512, wanted: &[u8; 256]) -> u16 {
        simd.flagged(simd.permute(wanted, 256, self.heads), 1)
    }
}
