//! Filling and sifting columns on AVX-512.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::Avx512;
use super::avx512_deltas::Group;
use super::sift::{Sifting, list_bits};
use super::simd::{Simd, unrolled, unsafe_intrinsics};
use crate::kernel::batch::{Batch, Stamping};
use crate::kernel::columns::{BLOCK, Filter, Irregular, MaskClasses, Picked, Slots};
use crate::kernel::list::Storage;
use crate::tables::layout::Tables;

impl Avx512 {
    #[inline(always)]
    fn keys(self, heads: __m512i) -> [u8; 16] {
        // SAFETY: `self` proves that the CPU has this instruction, and any 16 bytes are a valid array.
        unsafe { transmute::<__m128i, [u8; 16]>(_mm512_cvtepi32_epi8(heads)) }
    }

    unsafe_intrinsics! {
        // Adds `before`, which is the same in every lane, to a group's sums. Also returns the next group's `before`.
        fn carry(self, sums: [u32; 16], before: __m512i) -> ([u32; 16], __m512i) {
            let sums = self.dwords(sums);
            let total = _mm512_permutexvar_epi32(_mm512_set1_epi32(15), sums);
            (self.lanes(_mm512_add_epi32(sums, before)), _mm512_add_epi32(total, before))
        }

        // The entries that have their bits in `passed`, and then zeros. Zen 4 is slow to compress into memory.
        fn chosen(self, entries: [u32; 16], passed: u16) -> [u32; 16] {
            self.lanes(_mm512_maskz_compress_epi32(passed, self.dwords(entries)))
        }

        fn above(self, bytes: __m512i, bound: u8) -> u64 { _mm512_cmpgt_epu8_mask(bytes, self.splat(bound)) }

        // A bit for each of 16 heads that has a flag of its class's mask. They are `quarter` of the block of `classes`.
        fn with_flags(self, heads: [u32; 16], classes: __m512i, quarter: usize, masks: __m512i) -> u16 {
            let lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
            let lanes = _mm512_add_epi32(lanes, _mm512_set1_epi32(16 * quarter as i32));
            let masks = _mm512_permutexvar_epi32(_mm512_permutexvar_epi8(lanes, classes), masks);
            _mm512_test_epi32_mask(self.or(self.dwords(heads), _mm512_set1_epi32(Filter::ALWAYS as i32)), masks)
        }
    }
}

/// Fills `slots` with the batch's tokens, and appends their checkpoints to `out`.
#[inline(always)]
pub(super) fn fill<T: Tables>(simd: Avx512, batch: Batch, slots: Slots, out: &mut Stamping) {
    let mut words = [[0; 8]; _];
    let groups = if Group::can_read(batch) { batch.starts().as_chunks().0 } else { &[] };
    let count = groups.len();
    let keys = &mut slots.keys.as_chunks_mut().0[..count];
    let heads = &mut slots.heads.as_chunks_mut().0[..count];
    let sums = &mut slots.sums.as_chunks_mut().0[..count];
    let flags = &mut words.as_flattened_mut().as_chunks_mut().0[..count];
    for index in 0..count {
        let group = Group::read::<T>(simd, batch, &groups[index]);
        keys[index] = simd.keys(group.heads);
        heads[index] = simd.lanes(group.heads);
        sums[index] = group.deltas;
        flags[index] = group.irregular.to_le_bytes();
    }
    // In one loop, the chain from a start to its sum would be too long for the CPU to overlap one group with the next.
    let mut before = simd.splat(0);
    for sums in sums {
        (*sums, before) = simd.carry(simd.running_sums(*sums), before);
    }
    let mut storage = Storage::uninit();
    let mut irregular = Irregular::new(&mut storage);
    list_bits(simd, &words, 16 * count, &mut irregular);
    slots.complete::<T>(batch, 16 * count, &mut irregular, out);
}

impl Sifting for Avx512 {
    #[inline(always)]
    fn sift_block(self, filter: &MaskClasses, keys: &[u8; BLOCK], heads: &[u32; BLOCK]) -> u64 {
        let classes = self.lookup(&filter.of_key, self.load(*keys));
        if self.above(classes, MaskClasses::ALWAYS) == 0 {
            return self.above(classes, MaskClasses::NEVER);
        }
        let masks = self.dwords(std::array::from_fn(|class| filter.masks[class % 8]));
        let mut word = 0;
        unrolled!(for quarter in 0..4 {
            let passed = self.with_flags(heads.as_chunks().0[quarter], classes, quarter, masks);
            word |= u64::from(passed) << (16 * quarter);
        });
        word
    }

    #[inline(always)]
    fn compress(self, passed: u64, first_row: u32, columns: [&[u32; BLOCK]; 2], picked: &mut Picked, count: usize) {
        let [heads, sums] = columns.map(|column| column.as_chunks().0);
        unrolled!(for quarter in 0..4 {
            let own = (passed >> (16 * quarter)) as u16;
            let before = passed & ((1 << (16 * quarter)) - 1);
            let place = (count + before.count_ones() as usize) % Picked::MOST;
            let rows = std::array::from_fn(|lane| first_row.wrapping_add((16 * quarter + lane) as u32));
            picked.rows[place..][..16].copy_from_slice(&self.chosen(rows, own));
            picked.heads[place..][..16].copy_from_slice(&self.chosen(heads[quarter], own));
            picked.sums[place..][..16].copy_from_slice(&self.chosen(sums[quarter], own));
        });
    }
}
