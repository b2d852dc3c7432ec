//! AVX2, with the bit instructions that every such CPU has.

use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::ControlFlow;

use super::simd::{Simd, unsafe_intrinsics};
use super::{avx2_columns, avx2_stamp, sift, tile};
use crate::kernel::batch::{Batch, Sink, Stamping};
use crate::kernel::choice::{Backend, Routines, Tile};
use crate::kernel::columns::{Blocks, Count, Filter, Pick, Picked, Sift, Slots, Tally};
use crate::kernel::walk::{Cursor, Span};
use crate::tables::layout::Tables;

/// Proof that the CPU has AVX2: only functions that enable it make one.
#[derive(Clone, Copy)]
pub(in crate::kernel) struct Avx2(());

impl Backend for Avx2 {
    const NAME: &'static str = "avx2";
    const SIFT: Sift = sift;
    const PICK: Pick = pick;
    const COUNT: Count = count;
    const HAS_AVX2: bool = true;

    fn detected() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt")
    }
}

impl Avx2 {
    pub(in crate::kernel) const fn routines<T: Tables>() -> Routines {
        Routines::new::<T>([Some(frame::<T, false>), Some(frame::<T, true>)], stamp::<T>, fill::<T>)
    }
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn frame<T: Tables, const ALL: bool>(span: Span, cursor: Cursor, sink: Sink) -> ControlFlow<usize, Tile> {
    tile::frame::<_, T, ALL>(Avx2(()), span, cursor, sink)
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn stamp<T: Tables>(batch: Batch, out: &mut Stamping) {
    avx2_stamp::stamp::<T>(Avx2(()), batch, out);
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn fill<T: Tables>(batch: Batch, slots: Slots, out: &mut Stamping) {
    avx2_columns::fill::<T>(Avx2(()), batch, slots, out);
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn sift(filter: &Filter, keys: &[u8], heads: &[u32], rows: &mut Vec<u32>) {
    sift::sift(Avx2(()), filter, keys, heads, rows);
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn pick(filter: &Filter, blocks: Blocks, picked: &mut Picked) -> usize {
    sift::pick(Avx2(()), filter, blocks, picked)
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn count(tally: &mut Tally, keys: &[u8]) -> usize {
    sift::count(Avx2(()), tally, keys)
}

/// See [`Kernel::run`](crate::Kernel::run).
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(in crate::kernel) fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    work()
}

impl Simd for Avx2 {
    const LANES: usize = 32;

    type Array = [u8; 32];
    type Bytes = __m256i;

    #[inline(always)]
    fn to_array(self, bytes: __m256i) -> [u8; 32] {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<__m256i, [u8; 32]>(bytes) }
    }

    #[inline(always)]
    fn load(self, array: [u8; 32]) -> __m256i {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<[u8; 32], __m256i>(array) }
    }

    #[inline(always)]
    fn rows(self, rows: [&[u8; 16]; 4]) -> __m256i {
        // SAFETY: `self` proves that the CPU has AVX2, and each unaligned load reads the 16 bytes that a row refers to.
        unsafe { _mm256_loadu2_m128i(rows[1].as_ptr().cast(), rows[0].as_ptr().cast()) }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        // SAFETY: every x86-64 CPU has this instruction, and a prefetch never faults, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
    }

    unsafe_intrinsics! {
        fn splat(self, byte: u8) -> __m256i { _mm256_set1_epi8(byte as i8) }

        fn even_rows(self, rows: [&[u8; 32]; 4]) -> __m256i {
            let even = _mm256_set1_epi16(0xFF);
            let packed = _mm256_packus_epi16(self.and(self.load(*rows[0]), even), self.and(self.load(*rows[1]), even));
            _mm256_permute4x64_epi64::<0b11_01_10_00>(packed)
        }
        fn zip(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
            [_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)]
        }

        fn and(self, a: __m256i, b: __m256i) -> __m256i { _mm256_and_si256(a, b) }
        fn or(self, a: __m256i, b: __m256i) -> __m256i { _mm256_or_si256(a, b) }
        fn xor(self, a: __m256i, b: __m256i) -> __m256i { _mm256_xor_si256(a, b) }
        fn sub(self, a: __m256i, b: __m256i) -> __m256i { _mm256_sub_epi8(a, b) }
        fn min(self, a: __m256i, b: __m256i) -> __m256i { _mm256_min_epu8(a, b) }
        fn average(self, a: __m256i, b: __m256i) -> __m256i { _mm256_avg_epu8(a, b) }
        fn high_nibbles(self, bytes: __m256i) -> __m256i { self.and(_mm256_srli_epi16::<4>(bytes), self.splat(0x0F)) }
        fn shuffle(self, table: &[u8; 16], nibbles: __m256i) -> __m256i {
            _mm256_shuffle_epi8(self.rows([table; 4]), nibbles)
        }

        fn select(self, bytes: __m256i, bit: u8, yes: __m256i, no: __m256i) -> __m256i {
            // The blend reads each byte's top bit, so `bit` is shifted up to there.
            debug_assert!(bit.is_power_of_two());
            _mm256_blendv_epi8(no, yes, _mm256_sll_epi16(bytes, _mm_cvtsi32_si128(bit.leading_zeros() as i32)))
        }
        fn first_difference(self, a: __m256i, b: __m256i) -> usize {
            _mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)).trailing_ones() as usize
        }
    }
}
