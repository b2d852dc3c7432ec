//! Filling and sifting columns on AVX2.

use std::arch::x86_64::*;
use std::hint::black_box;

use super::Avx2;
use super::avx2_deltas::Group;
use super::sift::{Sifting, list_bits};
use super::simd::{SET_BITS, Simd, unrolled, unsafe_intrinsics};
use crate::kernel::batch::{Batch, Stamping};
use crate::kernel::columns::{BLOCK, Filter, Irregular, MaskClasses, Picked, Slots};
use crate::kernel::list::Storage;
use crate::tables::layout::Tables;

impl Avx2 {
    #[inline(always)]
    fn store_dwords(self, vector: __m256i, entries: &mut [u32]) {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        entries[..8].copy_from_slice(&unsafe { std::mem::transmute::<__m256i, [u32; 8]>(vector) });
    }

    unsafe_intrinsics! {
        fn chosen(self, entries: [u32; 8], lanes: __m256i) -> __m256i {
            _mm256_permutevar8x32_epi32(self.dwords(entries), lanes)
        }

        fn plus(self, dwords: __m256i, addend: u32) -> __m256i {
            _mm256_add_epi32(dwords, _mm256_set1_epi32(addend as i32))
        }

        fn above(self, bytes: __m256i, bound: u8) -> u32 {
            _mm256_movemask_epi8(_mm256_cmpgt_epi8(bytes, self.splat(bound))) as u32
        }

        // Puts bytes in the order of `low_bytes`.
        fn out_of_stream_order(self, bytes: __m256i) -> __m256i {
            _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7))
        }

        // All ones for each of eight heads that has no flag of its class's mask.
        fn without_flags(self, heads: [u32; 8], classes: __m256i, masks: __m256i) -> __m256i {
            let heads = self.or(self.dwords(heads), _mm256_set1_epi32(Filter::ALWAYS as i32));
            _mm256_cmpeq_epi32(self.and(heads, _mm256_permutevar8x32_epi32(masks, classes)), self.splat(0))
        }
    }
}

/// Fills `slots` with the batch's tokens, and appends their checkpoints to `out`.
#[inline(always)]
pub(super) fn fill<T: Tables>(simd: Avx2, batch: Batch, mut slots: Slots, out: &mut Stamping) {
    let mut storage = Storage::uninit();
    let mut irregular = Irregular::new(&mut storage);
    let done = if batch.is_dense() {
        fill_groups::<T, true>(simd, batch, &mut slots, &mut irregular)
    } else {
        fill_groups::<T, false>(simd, batch, &mut slots, &mut irregular)
    };
    slots.complete::<T>(batch, done, &mut irregular, out);
}

/// Fills the rows of whole groups, and returns how many those are.
#[inline(always)]
fn fill_groups<T: Tables, const DENSE: bool>(
    simd: Avx2,
    batch: Batch,
    slots: &mut Slots,
    irregular: &mut Irregular,
) -> usize {
    // Without `black_box`, the compiler would take single starts out of a vector instead of loading them.
    let groups = black_box(batch.starts()).as_chunks::<32>().0;
    let count = groups.len();
    let keys = &mut slots.keys.as_chunks_mut().0[..count];
    let heads = &mut slots.heads.as_chunks_mut().0[..count];
    let sums = &mut slots.sums.as_chunks_mut().0[..count];
    let mut words = [[0; 8]; _];
    let flags = &mut words.as_flattened_mut().as_chunks_mut().0[..count];
    let mut before = simd.splat(0);
    for index in 0..count {
        let group = Group::read::<T, DENSE>(simd, batch.part(32 * index, 32), &groups[index], None);
        let mut running = group.deltas;
        unrolled!(for eight in 0..4 {
            (running[eight], before) = simd.running_sums(group.deltas[eight], before);
        });
        keys[index] = simd.to_array(simd.in_stream_order(group.keys));
        heads[index] = simd.unpack(group.heads);
        sums[index] = simd.unpack(running);
        flags[index] = group.irregular.to_le_bytes();
    }
    list_bits(simd, &words, 32 * count, irregular);
    32 * count
}

impl Sifting for Avx2 {
    #[inline(always)]
    fn sift_block(self, filter: &MaskClasses, keys: &[u8; BLOCK], heads: &[u32; BLOCK]) -> u64 {
        let low = sift_half(self, filter, keys.as_chunks().0[0], &heads.as_chunks().0[0]);
        let high = sift_half(self, filter, keys.as_chunks().0[1], &heads.as_chunks().0[1]);
        u64::from(high) << 32 | u64::from(low)
    }

    #[inline(always)]
    fn compress(self, passed: u64, first_row: u32, columns: [&[u32; BLOCK]; 2], picked: &mut Picked, mut count: usize) {
        let [heads, sums] = columns.map(|column| column.as_chunks().0);
        for (eight, byte) in passed.to_le_bytes().into_iter().enumerate() {
            let lanes = self.widen(&SET_BITS[usize::from(byte)].0);
            let place = count % Picked::MOST;
            self.store_dwords(self.plus(self.plus(lanes, 8 * eight as u32), first_row), &mut picked.rows[place..]);
            self.store_dwords(self.chosen(heads[eight], lanes), &mut picked.heads[place..]);
            self.store_dwords(self.chosen(sums[eight], lanes), &mut picked.sums[place..]);
            count += byte.count_ones() as usize;
        }
    }
}

#[inline(always)]
fn sift_half(simd: Avx2, filter: &MaskClasses, keys: [u8; 32], heads: &[u32; 32]) -> u32 {
    let classes = simd.lookup(&filter.of_key, simd.load(keys));
    if simd.above(classes, MaskClasses::ALWAYS) == 0 {
        return simd.above(classes, MaskClasses::NEVER);
    }
    let classes = simd.out_of_stream_order(classes);
    let masks = simd.dwords(filter.masks);
    let mut failed = [classes; 4];
    unrolled!(for eight in 0..4 {
        failed[eight] = simd.without_flags(heads.as_chunks().0[eight], simd.spread(classes, eight), masks);
    });
    !simd.flags(simd.narrow_flags(failed))
}
