//! What analyses ask of columns on x86, written once for both instruction sets: the tokens that pass a filter, and counts of keys.

use super::simd::{Simd, Starts};
use crate::kernel::batch::Batch;
use crate::kernel::columns::{BLOCK, Blocks, Filter, MaskClasses, Picked, Tally, pick_portably, sift_portably};
use crate::kernel::list::{List, Storage};

/// The rows whose bits are listed together.
const GROUP: usize = 4 * BLOCK;

/// An instruction set that can test a filter.
pub(super) trait Sifting: Simd {
    /// A bit for each of a block's tokens that passes.
    fn sift_block(self, filter: &MaskClasses, keys: &[u8; BLOCK], heads: &[u32; BLOCK]) -> u64;

    /// Writes the row, head and sum of each token of a block that has its bit in `passed`, from `picked`'s entry
    /// `count` on. It may write one vector of leftovers after them.
    fn compress(self, passed: u64, first_row: u32, columns: [&[u32; BLOCK]; 2], picked: &mut Picked, count: usize);
}

/// See [`Sift`](crate::kernel::columns::Sift).
#[inline(always)]
pub(super) fn sift(simd: impl Sifting, filter: &Filter, keys: &[u8], heads: &[u32], rows: &mut Vec<u32>) {
    let Some(classes) = &filter.classes else { return sift_portably(filter, keys, heads, rows) };
    let batches = keys.chunks(Batch::CAPACITY).zip(heads.chunks(Batch::CAPACITY));
    for (first_row, (keys, heads)) in (0..).step_by(Batch::CAPACITY).zip(batches) {
        let mut words = [[0; 8]; Batch::CAPACITY / BLOCK];
        for ((word, keys), heads) in words.iter_mut().zip(keys.as_chunks().0).zip(heads.as_chunks().0) {
            *word = simd.sift_block(classes, keys, heads).to_le_bytes();
        }
        let mut storage = Storage::uninit();
        let mut indices = Starts::new(&mut storage);
        list_bits(simd, &words, keys.len(), &mut indices);
        rows.extend(indices.iter().map(|&index| first_row + u32::from(index)));
    }
}

/// See [`Pick`](crate::kernel::columns::Pick).
#[inline(always)]
pub(super) fn pick(simd: impl Sifting, filter: &Filter, blocks: Blocks, picked: &mut Picked) -> usize {
    let Some(classes) = &filter.classes else { return pick_portably(filter, blocks, picked) };
    let mut count = 0;
    let columns = blocks.keys.as_chunks().0.iter().zip(blocks.heads.as_chunks().0).zip(blocks.sums.as_chunks().0);
    for (index, ((keys, heads), sums)) in columns.enumerate() {
        let passed = simd.sift_block(classes, keys, heads);
        simd.compress(passed, blocks.first_row + (BLOCK * index) as u32, [heads, sums], picked, count);
        count += passed.count_ones() as usize;
    }
    count
}

/// Appends the index of each set bit of `words`, none of which lies past the first `len`.
#[inline(always)]
pub(super) fn list_bits<S: Simd>(
    simd: S,
    words: &[[u8; 8]; Batch::CAPACITY / BLOCK],
    len: usize,
    indices: &mut Starts,
) {
    let groups = words.as_flattened().as_chunks::<{ GROUP / 8 }>().0;
    for (first, group) in (0..len as u16).step_by(GROUP).zip(groups) {
        let words: [u64; 4] = std::array::from_fn(|word| u64::from_le_bytes(group.as_chunks().0[word]));
        match words.iter().map(|word| word.count_ones()).sum::<u32>() {
            0 => {}
            1..32 => {
                for (offset, word) in (0..).step_by(BLOCK).zip(words) {
                    simd.list_sparse(indices, word, first + offset, 1);
                }
            }
            _ => simd.list_dense(indices, group, first, 1),
        }
    }
}

/// See [`Count`](crate::kernel::columns::Count).
///
/// A histogram waits on a store for every key. This counts one encoding at a time instead, a vector of keys for three
/// instructions. It takes the most frequent first, and stops once all the keys are accounted for.
#[inline(always)]
pub(super) fn count<S: Simd>(simd: S, tally: &mut Tally, keys: &[u8]) -> usize {
    // A lane counts in one byte.
    const MOST_VECTORS: usize = 128;
    let keys = &keys[..keys.len() / S::LANES * S::LANES];
    for keys in keys.chunks(MOST_VECTORS * S::LANES) {
        let mut storage = Storage::<_, MOST_VECTORS>::uninit();
        let mut vectors = List::new(&mut storage);
        for keys in keys.chunks_exact(S::LANES) {
            let mut array = simd.to_array(simd.splat(0));
            array.as_mut().copy_from_slice(keys);
            vectors.extend([simd.lookup(&tally.lowest_keys, simd.load(array))], 1);
        }

        let mut left = keys.len() as u32;
        for (key, total) in &mut tally.counts {
            // Each lane counts down, by one for every other encoding.
            let mut lanes = simd.splat(vectors.len() as u8);
            for &vector in vectors.iter() {
                lanes = simd.sub(lanes, simd.min(simd.xor(vector, simd.splat(*key)), simd.splat(1)));
            }
            let count: u32 = simd.to_array(lanes).as_ref().iter().map(|&lane| u32::from(lane)).sum();
            *total += u64::from(count);
            left -= count;
            if left == 0 {
                break;
            }
        }
    }
    keys.len()
}
