//! Time deltas on AVX2, 32 tokens at a time, from the first 28 bits of each.

use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::mem::transmute;

use super::Avx2;
use super::lookup::Lookup;
use super::simd::{Simd, unrolled, unsafe_intrinsics};
use crate::kernel::batch::Batch;
use crate::kernel::rules::{Formula, Pattern, Rules, fits_head};
use crate::tables::layout::{Layout, Tables};

/// In `FIELDS`: integer code times this token. It reads as a field of width 0 at bit 15, which no real key has.
const IRREGULAR: u8 = 0x0F;

/// A generation's time rules as tables of bytes by key.
struct ByteRules<T>(PhantomData<T>);

impl<T: Tables> ByteRules<T> {
    /// The entries of `FIELDS`, and those of `BIASES`.
    const TABLES: [[u8; 256]; 2] = byte_tables(T::LAYOUT, Rules::<T>::FORMULA);
    /// Where each key's time field is: its width in the high nibble, and its first bit in the low one.
    const FIELDS: &'static Lookup = &Lookup::new(Self::TABLES[0]);
    const BIASES: &'static Lookup = &Lookup::new(Self::TABLES[1]);
    /// By a key's low nibble: 0x80 if some token that starts with that nibble may not fit 4 bytes.
    const LONG: &'static [u8; 16] = &{
        let mut long = [0; 16];
        let mut key = 0;
        while key < 256 {
            if !fits_head(T::LAYOUT, key as u8) {
                long[key % 16] = 0x80;
            }
            key += 1;
        }
        long
    };
}

const fn byte_tables(layout: &Layout, formula: &Formula) -> [[u8; 256]; 2] {
    let mut fields = [IRREGULAR; 256];
    let mut biases = [0; 256];
    let mut key = 0;
    while key < 256 {
        let shift = formula.shift[key];
        let width = formula.mask[key].count_ones() as u8;
        let bias = formula.bias[key];
        if formula.is_regular(key, layout.time_scale) && shift < IRREGULAR && width < 16 && bias < 256 {
            fields[key] = width << 4 | shift;
            biases[key] = bias as u8;
        }
        key += 1;
    }
    [fields, biases]
}

/// By key: whether its tokens are left to integer code.
pub(super) fn irregular_keys(layout: &Layout, formula: &Formula) -> [bool; 256] {
    byte_tables(layout, formula)[0].map(|field| field == IRREGULAR)
}

/// A set of keys, in a form that shuffles can index. Key `high << 4 | low` is bit `high % 8` of `[high / 8][low]`.
pub(super) struct KeySet([[u8; 16]; 2]);

impl KeySet {
    /// `members` has all ones for each key in the set.
    #[inline(always)]
    pub(super) fn new(members: &[u8; 256]) -> Self {
        let mut halves = [[0; 16]; 2];
        for (high, row) in members.as_chunks::<16>().0.iter().enumerate() {
            for low in 0..16 {
                halves[high / 8][low] |= row[low] & 1 << (high % 8);
            }
        }
        Self(halves)
    }

    /// A bit for each of a group's keys that is in the set.
    #[inline(always)]
    fn members(&self, simd: Avx2, keys: __m256i) -> u32 {
        let low = simd.and(keys, simd.splat(0x0F));
        let high = simd.high_nibbles(keys);
        let row = simd.select(keys, 0x80, simd.shuffle(&self.0[1], low), simd.shuffle(&self.0[0], low));
        let bit = simd.shuffle(&[1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128], high);
        simd.flags(simd.equal(simd.and(row, bit), bit))
    }
}

/// A shuffle that copies the low byte of each 32-bit lane to all four of its bytes.
const LOW_BYTE_FOURFOLD: [u8; 16] = [0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12];

impl Avx2 {
    #[inline(always)]
    pub(super) fn dwords(self, lanes: [u32; 8]) -> __m256i {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<[u32; 8], __m256i>(lanes) }
    }

    /// Eight starts, each in a 32-bit lane.
    #[inline(always)]
    pub(super) fn widen(self, starts: &[u16; 8]) -> __m256i {
        // SAFETY: `self` proves that the CPU has AVX2, and any 16 bytes are a valid vector.
        unsafe { _mm256_cvtepu16_epi32(transmute::<[u16; 8], __m128i>(*starts)) }
    }

    unsafe_intrinsics! {
        // Picks the first 4 bytes of eight tokens out of the windows of the first token and the fifth. The second
        // result is all ones for a token that lies too far on to be in its window; its bytes are then wrong.
        fn near_windows(self, first: &[u8; 16], fifth: &[u8; 16], starts: __m256i) -> (__m256i, __m256i) {
            let offsets = _mm256_srli_epi32::<1>(starts);
            let offsets = _mm256_sub_epi32(offsets, _mm256_shuffle_epi32::<0>(offsets));
            let fourfold = _mm256_shuffle_epi8(offsets, self.rows([&LOW_BYTE_FOURFOLD; 4]));
            let bytes = _mm256_add_epi8(fourfold, _mm256_set1_epi32(0x0302_0100));
            let windows = _mm256_shuffle_epi8(self.rows([first, fifth, first, fifth]), bytes);
            (windows, _mm256_cmpgt_epi32(offsets, _mm256_set1_epi32(12)))
        }

        // Drops the nibble before each token that starts mid-byte.
        fn heads(self, windows: __m256i, starts: __m256i) -> __m256i {
            _mm256_srlv_epi32(windows, _mm256_slli_epi32::<2>(self.and(starts, _mm256_set1_epi32(1))))
        }

        fn matching(self, heads: __m256i, pattern: Pattern) -> __m256i {
            let masked = self.and(heads, _mm256_set1_epi32(pattern.mask as i32));
            _mm256_cmpeq_epi32(masked, _mm256_set1_epi32(pattern.value as i32))
        }

        // Packs the low bytes of 32 lanes into one vector. The order is a0-3, b0-3, c0-3, d0-3, a4-7, b4-7, c4-7, d4-7.
        fn low_bytes(self, [a, b, c, d]: [__m256i; 4]) -> __m256i {
            let low = _mm256_set1_epi32(0xFF);
            let ab = _mm256_packus_epi32(self.and(a, low), self.and(b, low));
            _mm256_packus_epi16(ab, _mm256_packus_epi32(self.and(c, low), self.and(d, low)))
        }

        // As `low_bytes`, for lanes that are all ones or zero.
        pub(super) fn narrow_flags(self, [a, b, c, d]: [__m256i; 4]) -> __m256i {
            _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d))
        }

        // Undoes `low_bytes` for the vector with index `eight`: its eight bytes go back to 32-bit lanes.
        pub(super) fn spread(self, bytes: __m256i, eight: usize) -> __m256i {
            // Subtracting 0x100 sets a lane's upper three indices to 0xFF, for which the shuffle gives zero.
            let first = _mm256_set1_epi32(4 * eight as i32 - 0x100);
            _mm256_shuffle_epi8(bytes, _mm256_add_epi32(first, _mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3)))
        }

        // From the order of `low_bytes` to that of the stream.
        pub(super) fn in_stream_order(self, bytes: __m256i) -> __m256i {
            _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
        }

        // The top bit of each byte, in stream order.
        pub(super) fn flags(self, bytes: __m256i) -> u32 { _mm256_movemask_epi8(self.in_stream_order(bytes)) as u32 }

        fn equal(self, a: __m256i, b: __m256i) -> __m256i { _mm256_cmpeq_epi8(a, b) }

        // `((head >> shift & mask) + bias) * scale`, with the shift and the mask's width taken from `fields`.
        fn deltas(self, heads: __m256i, fields: __m256i, biases: __m256i, scale: u64) -> __m256i {
            let shifted = _mm256_srlv_epi32(heads, self.and(fields, _mm256_set1_epi32(0x0F)));
            let above = _mm256_sllv_epi32(_mm256_set1_epi32(-1), _mm256_srli_epi32::<4>(fields));
            let deltas = _mm256_add_epi32(_mm256_andnot_si256(above, shifted), biases);
            _mm256_mullo_epi32(deltas, _mm256_set1_epi32(scale as i32))
        }
    }
}

/// What the first 4 bytes tell of 32 tokens. A vector has 8 tokens, and a mask a bit for each.
pub(super) struct Group {
    pub(super) windows: [__m256i; 4],
    pub(super) heads: [__m256i; 4],
    /// In the order of `low_bytes`.
    pub(super) keys: __m256i,
    pub(super) deltas: [__m256i; 4],
    /// The tokens that integer code must read again: their window, delta and key may be wrong here. All resets and
    /// anchors are among them.
    pub(super) irregular: u32,
    /// With a filter, the tokens to keep. Without one, the tokens whose records need more than 4 bytes copied.
    pub(super) picked: u32,
}

impl Group {
    /// Reads 32 tokens. If `DENSE`, one 16-byte load serves four tokens, and a token that it misses is irregular.
    /// Otherwise each token has a load of its own.
    #[inline(always)]
    pub(super) fn read<T: Tables, const DENSE: bool>(
        simd: Avx2,
        batch: Batch,
        starts: &[u16; 32],
        wanted: Option<&KeySet>,
    ) -> Self {
        let layout = T::LAYOUT;
        let [mut windows, mut heads, mut missed_or_reset] = [[simd.splat(0); 4]; 3];
        unrolled!(for eight in 0..4 {
            let starts = simd.widen(&starts.as_chunks().0[eight]);
            let batch = batch.part(8 * eight, 8);
            if DENSE {
                (windows[eight], missed_or_reset[eight]) =
                    simd.near_windows(batch.get(0).window(), batch.get(4).window(), starts);
            } else {
                let mut lanes = [0; 8];
                unrolled!(for index in 0..8 {
                    lanes[index] = u32::from_le_bytes(batch.get(index).window().as_chunks().0[0]);
                });
                windows[eight] = simd.dwords(lanes);
            }
            heads[eight] = if layout.unit == 4 { simd.heads(windows[eight], starts) } else { windows[eight] };
            if layout.anchoring.is_some() {
                let resets = simd.matching(heads[eight], Rules::<T>::FORMULA.any_reset);
                missed_or_reset[eight] = simd.or(missed_or_reset[eight], resets);
            }
        });
        let keys = simd.low_bytes(heads);
        let fields = simd.lookup(ByteRules::<T>::FIELDS, keys);
        let biases = simd.lookup(ByteRules::<T>::BIASES, keys);
        let mut deltas = heads;
        unrolled!(for eight in 0..4 {
            deltas[eight] =
                simd.deltas(heads[eight], simd.spread(fields, eight), simd.spread(biases, eight), layout.time_scale);
        });
        let irregular =
            simd.flags(simd.or(simd.narrow_flags(missed_or_reset), simd.equal(fields, simd.splat(IRREGULAR))));
        let picked = match wanted {
            Some(wanted) => wanted.members(simd, keys),
            None if DENSE => {
                irregular | simd.flags(simd.shuffle(ByteRules::<T>::LONG, simd.and(keys, simd.splat(0x0F))))
            }
            None => u32::MAX,
        };
        Self { windows, heads, keys, deltas, irregular, picked }
    }
}
