//! AVX-512 with VBMI, VBMI2 and GFNI: Ice Lake, Zen 4 and later.

use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::ControlFlow;

use super::lookup::{Flat, Lookup};
use super::simd::{Simd, Starts, unsafe_intrinsics};
use super::{Avx2, avx512_columns, avx512_stamp, sift, tile};
use crate::kernel::batch::{Batch, Sink, Stamping};
use crate::kernel::choice::{Backend, Routines, Tile};
use crate::kernel::columns::{Blocks, Count, Filter, Pick, Picked, Sift, Slots, Tally};
use crate::kernel::walk::{Cursor, Span};
use crate::tables::layout::Tables;

/// Proof that the CPU has AVX-512: only functions that enable it make one.
#[derive(Clone, Copy)]
pub(in crate::kernel) struct Avx512(());

impl Backend for Avx512 {
    const NAME: &'static str = "avx512";
    const SIFT: Sift = sift;
    const PICK: Pick = pick;
    const COUNT: Count = count;
    const HAS_AVX2: bool = true;

    fn detected() -> bool {
        Avx2::detected()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("gfni")
    }
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,gfni,bmi1,bmi2,popcnt")]
fn frame<T: Tables, const ALL: bool>(span: Span, cursor: Cursor, sink: Sink) -> ControlFlow<usize, Tile> {
    tile::frame::<_, T, ALL>(Avx512(()), span, cursor, sink)
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,gfni,bmi1,bmi2,popcnt")]
fn stamp<T: Tables>(batch: Batch, out: &mut Stamping) {
    avx512_stamp::stamp::<T>(Avx512(()), batch, out);
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,gfni,bmi1,bmi2,popcnt")]
fn fill<T: Tables>(batch: Batch, slots: Slots, out: &mut Stamping) {
    avx512_columns::fill::<T>(Avx512(()), batch, slots, out);
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,gfni,bmi1,bmi2,popcnt")]
fn sift(filter: &Filter, keys: &[u8], heads: &[u32], rows: &mut Vec<u32>) {
    sift::sift(Avx512(()), filter, keys, heads, rows);
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,gfni,bmi1,bmi2,popcnt")]
fn pick(filter: &Filter, blocks: Blocks, picked: &mut Picked) -> usize {
    sift::pick(Avx512(()), filter, blocks, picked)
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,gfni,bmi1,bmi2,popcnt")]
fn count(tally: &mut Tally, keys: &[u8]) -> usize {
    sift::count(Avx512(()), tally, keys)
}

/// `i * stride` in lane `i`.
#[inline(always)]
const fn multiples(stride: u8) -> [u8; 64] {
    let mut lanes = [0; 64];
    let mut lane = 0;
    while lane < lanes.len() {
        lanes[lane] = lane as u8 * stride;
        lane += 1;
    }
    lanes
}

impl Avx512 {
    pub(in crate::kernel) const fn routines<T: Tables>() -> Routines {
        Routines::new::<T>([Some(frame::<T, false>), Some(frame::<T, true>)], stamp::<T>, fill::<T>)
    }

    unsafe_intrinsics! {
        // Packs `i * stride` for each set bit `i` into the lowest bytes; the rest hold leftovers. The form of the
        // instruction that zeroes them has a false dependency on some CPUs.
        fn set_bits(self, bits: u64, stride: u16) -> __m512i {
            let offsets = self.load(multiples(stride as u8));
            _mm512_mask_compress_epi8(offsets, bits, offsets)
        }

        // `first` plus each of the lowest 32 bytes of `offsets`, in 16-bit lanes.
        fn add_to_32(self, first: u16, offsets: __m512i) -> __m512i {
            _mm512_add_epi16(_mm512_set1_epi16(first as i16), _mm512_cvtepu8_epi16(_mm512_castsi512_si256(offsets)))
        }

        // `first` plus each of the lowest 16 bytes of `offsets`, in 16-bit lanes.
        fn add_to_16(self, first: u16, offsets: __m512i) -> __m256i {
            let offsets = _mm256_cvtepu8_epi16(_mm512_castsi512_si128(offsets));
            _mm256_add_epi16(_mm256_set1_epi16(first as i16), offsets)
        }

        // `entries`, but with `entry` in each lane where `keys` has `key`.
        fn replace_at(self, keys: __m512i, key: u8, entry: u8, entries: __m512i) -> __m512i {
            _mm512_mask_mov_epi8(entries, _mm512_cmpeq_epi8_mask(keys, self.splat(key)), self.splat(entry))
        }

        pub(super) fn join(self, low: __m256i, high: __m256i) -> __m512i {
            _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
        }
    }

    /// As [`Simd::list_dense`], for one word.
    #[inline(always)]
    fn list_word(self, starts: &mut Starts, bits: u64, first: u16, stride: u16) {
        let offsets = self.set_bits(bits, stride);
        let count = bits.count_ones() as usize;
        if count <= 32 {
            let sums = self.add_to_32(first, offsets);
            // SAFETY: a vector and an integer array of its size are both valid for any bits.
            starts.extend(unsafe { transmute::<__m512i, [u16; 32]>(sums) }, count);
        } else {
            starts.extend(self.to_array(offsets).map(|offset| first.wrapping_add(offset.into())), count);
        }
    }

    /// `entries[key]`, where the entries repeat after `period`.
    #[inline(always)]
    pub(super) fn permute(self, entries: &[u8; 256], period: usize, keys: __m512i) -> __m512i {
        let quarters = entries.as_chunks().0;
        let [a, b, c, d] =
            [self.load(quarters[0]), self.load(quarters[1]), self.load(quarters[2]), self.load(quarters[3])];
        // SAFETY: `self` proves that the CPU has these instructions, and they touch only registers.
        unsafe {
            match period {
                64 => _mm512_permutexvar_epi8(keys, a),
                128 => _mm512_permutex2var_epi8(a, keys, b),
                _ => {
                    self.select(keys, 0x80, _mm512_permutex2var_epi8(c, keys, d), _mm512_permutex2var_epi8(a, keys, b))
                }
            }
        }
    }
}

impl Simd for Avx512 {
    const LANES: usize = 64;

    type Array = [u8; 64];
    type Bytes = __m512i;

    #[inline(always)]
    fn to_array(self, bytes: __m512i) -> [u8; 64] {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<__m512i, [u8; 64]>(bytes) }
    }

    #[inline(always)]
    fn load(self, array: [u8; 64]) -> __m512i {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<[u8; 64], __m512i>(array) }
    }

    #[inline(always)]
    fn rows(self, rows: [&[u8; 16]; 4]) -> __m512i {
        let [a, b, c, d] = rows;
        // SAFETY: `self` proves that the CPU has AVX2, and each unaligned load reads the 16 bytes that a row refers to.
        let (low, high) = unsafe {
            (
                _mm256_loadu2_m128i(b.as_ptr().cast(), a.as_ptr().cast()),
                _mm256_loadu2_m128i(d.as_ptr().cast(), c.as_ptr().cast()),
            )
        };
        self.join(low, high)
    }

    #[inline(always)]
    fn even_rows(self, rows: [&[u8; 32]; 4]) -> __m512i {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        let [a, b, c, d] =
            unsafe { transmute::<[[u8; 32]; 4], [__m256i; 4]>([*rows[0], *rows[1], *rows[2], *rows[3]]) };
        // SAFETY: `self` proves that the CPU has this instruction, and it touches only registers.
        unsafe { _mm512_permutex2var_epi8(self.join(a, b), self.load(const { multiples(2) }), self.join(c, d)) }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        // SAFETY: every x86-64 CPU has this instruction, and a prefetch never faults, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
    }

    unsafe_intrinsics! {
        fn splat(self, byte: u8) -> __m512i { _mm512_set1_epi8(byte as i8) }

        fn zip(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
            [_mm512_unpacklo_epi8(a, b), _mm512_unpackhi_epi8(a, b)]
        }

        fn and(self, a: __m512i, b: __m512i) -> __m512i { _mm512_and_si512(a, b) }
        fn or(self, a: __m512i, b: __m512i) -> __m512i { _mm512_or_si512(a, b) }
        fn xor(self, a: __m512i, b: __m512i) -> __m512i { _mm512_xor_si512(a, b) }
        fn sub(self, a: __m512i, b: __m512i) -> __m512i { _mm512_sub_epi8(a, b) }
        fn min(self, a: __m512i, b: __m512i) -> __m512i { _mm512_min_epu8(a, b) }
        fn average(self, a: __m512i, b: __m512i) -> __m512i { _mm512_avg_epu8(a, b) }
        fn high_nibbles(self, bytes: __m512i) -> __m512i { self.and(_mm512_srli_epi16::<4>(bytes), self.splat(0x0F)) }
        fn shuffle(self, table: &[u8; 16], nibbles: __m512i) -> __m512i {
            _mm512_shuffle_epi8(self.rows([table; 4]), nibbles)
        }

        fn select(self, bytes: __m512i, bit: u8, yes: __m512i, no: __m512i) -> __m512i {
            _mm512_mask_blend_epi8(_mm512_test_epi8_mask(bytes, self.splat(bit)), no, yes)
        }
        fn first_difference(self, a: __m512i, b: __m512i) -> usize {
            _mm512_cmpneq_epi8_mask(a, b).trailing_zeros() as usize
        }

        fn shift_lanes(self, bytes: __m512i, first: u8) -> __m512i {
            let lane_before = self.sub(self.load(const { multiples(1) }), self.splat(1));
            _mm512_mask_permutexvar_epi8(self.splat(first), !1, lane_before, bytes)
        }

        fn lookup_across(self, table: &Lookup, before: __m512i, after: __m512i) -> __m512i {
            // This bit matrix swaps a byte's nibbles. A byte is `after` for one key and `before` for the next, so the
            // compiler swaps it only once. 0xE4 takes `high` where the mask is set, and `low` elsewhere.
            let swap = _mm512_set1_epi64(0x1020_4080_0102_0408);
            let low = _mm512_gf2p8affine_epi64_epi8::<0>(before, swap);
            let high = _mm512_gf2p8affine_epi64_epi8::<0>(after, swap);
            self.lookup(table, _mm512_ternarylogic_epi32::<0xE4>(high, low, self.splat(0xF0)))
        }
    }

    #[inline(always)]
    fn list_sparse(self, starts: &mut Starts, bits: u64, first: u16, stride: u16) {
        let count = bits.count_ones() as usize;
        if count <= 16 {
            let sums = self.add_to_16(first, self.set_bits(bits, stride));
            // SAFETY: a vector and an integer array of its size are both valid for any bits.
            starts.extend(unsafe { transmute::<__m256i, [u16; 16]>(sums) }, count);
        } else {
            self.list_word(starts, bits, first, stride);
        }
    }

    #[inline(always)]
    fn list_dense(self, starts: &mut Starts, bits: &[u8; 32], mut first: u16, stride: u16) {
        for &word in bits.as_chunks().0 {
            self.list_word(starts, u64::from_le_bytes(word), first, stride);
            first = first.wrapping_add(64 * stride);
        }
    }

    #[inline(always)]
    fn lookup(self, table: &Lookup, keys: __m512i) -> __m512i {
        let Flat { entries, period, exception } = &table.flat;
        match *exception {
            Some(key) => self.replace_at(keys, key, entries[usize::from(key)], self.permute(entries, 128, keys)),
            None => self.permute(entries, *period, keys),
        }
    }
}
