//! The running clock and the records on AVX-512: two tokens for one permute, one addition and one store.

use std::arch::x86_64::*;
use std::hint::black_box;
use std::mem::{MaybeUninit, transmute};

use super::Avx512;
use super::avx512_deltas::Group;
use super::irregular::{MOST_IRREGULAR, read_irregular, set_bits};
use super::simd::{Simd, unrolled, unsafe_intrinsics};
use crate::kernel::batch::{Batch, Stamping};
use crate::kernel::portable;
use crate::tables::layout::Tables;
use crate::token::Token;

/// The bytes of a pair of tokens that [`PAIRS`] fills. The others are zero.
const FILLED: u64 = 0x0F03_000F_0F03_000F;

/// For each of a group's eight pairs of tokens, the permute that lays the pair out as `record_layout` describes.
///
/// It indexes two vectors. Bytes 0 to 31 are the first 4 bytes of eight windows, bytes 32 to 63 are the group's starts,
/// and bytes 64 to 127 are its times, counted from the group's start.
const PAIRS: [[u8; 64]; 8] = {
    let mut pairs = [[0; 64]; 8];
    let mut byte = 0;
    while byte < 16 * size_of::<Token>() {
        let token = (byte / 32) as u8;
        let within = byte as u8 % 32;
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
    #[inline(always)]
    pub(super) fn dwords(self, lanes: [u32; 16]) -> __m512i {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<[u32; 16], __m512i>(lanes) }
    }

    /// The first of the two vectors that [`PAIRS`] indexes.
    #[inline(always)]
    fn windows_and_starts(self, windows: [u32; 8], starts: [u16; 16]) -> __m512i {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        let windows = unsafe { transmute::<[u32; 8], __m256i>(windows) };
        self.join(windows, self.starts(&starts))
    }

    #[inline(always)]
    fn tokens(self, laid_out: __m512i) -> [MaybeUninit<Token>; 2] {
        // SAFETY: `record_layout` asserts that a token is 32 bytes of integers, so any bits are valid for it.
        unsafe { transmute::<__m512i, [MaybeUninit<Token>; 2]>(laid_out) }
    }

    unsafe_intrinsics! {
        // A prefix sum: each lane gets the sum of its own delta and all before it.
        pub(super) fn running_sums(self, deltas: [u32; 16]) -> [u32; 16] {
            let zero = _mm512_setzero_si512();
            let ones = self.dwords(deltas);
            let twos = _mm512_add_epi32(ones, _mm512_alignr_epi32::<15>(ones, zero));
            let fours = _mm512_add_epi32(twos, _mm512_alignr_epi32::<14>(twos, zero));
            let eights = _mm512_add_epi32(fours, _mm512_alignr_epi32::<12>(fours, zero));
            self.lanes(_mm512_add_epi32(eights, _mm512_alignr_epi32::<8>(eights, zero)))
        }

        // A pair of tokens that hold only `place` and `clock`. Adding it turns starts and sums into places and times.
        fn bases(self, place: u64, clock: u64) -> __m512i {
            _mm512_mask_set1_epi64(_mm512_maskz_set1_epi64(0x44, place as i64), 0x88, clock as i64)
        }

        // Moves the clock in `bases` on by the last of a group's sums.
        fn advance(self, bases: __m512i, sums: [u32; 16]) -> __m512i {
            _mm512_add_epi64(bases, _mm512_maskz_permutexvar_epi32(0x4040, _mm512_set1_epi32(15), self.dwords(sums)))
        }

        fn clock_in(self, bases: __m512i) -> u64 { _mm256_extract_epi64::<3>(_mm512_castsi512_si256(bases)) as u64 }

        // Lays out the pair of tokens with index `pair` in their group. `filled` is `FILLED`.
        fn lay_out(self, pair: usize, filled: u64, joined: __m512i, times: [u32; 16], bases: __m512i) -> __m512i {
            let relative = _mm512_maskz_permutex2var_epi8(filled, joined, self.load(PAIRS[pair]), self.dwords(times));
            _mm512_add_epi64(relative, bases)
        }
    }
}

/// Appends the batch's tokens, or the wanted ones, with their times.
#[inline(always)]
pub(super) fn stamp<T: Tables>(simd: Avx512, batch: Batch, out: &mut Stamping) {
    let done = match (out.wanted, batch.is_dense()) {
        _ if !Group::can_read(batch) => 0,
        (None, true) => stamp_groups::<T, true>(simd, batch, None, out),
        (None, false) => stamp_groups::<T, false>(simd, batch, None, out),
        (Some(wanted), _) => stamp_groups::<T, true>(simd, batch, Some(wanted), out),
    };
    portable::stamp::<T>(batch.part(done, batch.len() - done), out);
}

/// As [`stamp`], for two groups at a time, and returns how many tokens it did. Unless the batch is `DENSE`, every
/// window is copied whole, which is quicker than picking out so many long tokens.
///
/// Reading a group is a long chain of shuffles. Each round reads the next round's groups, so that the CPU can run that
/// chain while it stores this round's records.
#[inline(always)]
fn stamp_groups<T: Tables, const DENSE: bool>(
    simd: Avx512,
    batch: Batch,
    wanted: Option<&[u8; 256]>,
    out: &mut Stamping,
) -> usize {
    // Without `black_box`, the compiler would take the mask out of the permute, and spend an AND on it.
    let filled = black_box(FILLED);
    let mut bases = simd.bases(batch.place().0, *out.clock);
    let mut done = 0;
    out.tokens.reserve(if wanted.is_none() { batch.len() } else { 0 });
    let all_starts = batch.starts().as_chunks::<16>().0.as_chunks::<2>().0;
    let Some([low, high]) = all_starts.first() else { return 0 };
    let mut ahead = [Group::read::<T>(simd, batch, low), Group::read::<T>(simd, batch, high)];
    for (index, starts) in all_starts.iter().enumerate() {
        let these = batch.part(done, 32);
        let [low, high] = ahead;
        let irregular = join_masks(low.irregular, high.irregular);
        // With a filter, the tokens to keep. Without one, the tokens whose records need more than 4 bytes copied.
        let mut picked = match wanted {
            Some(wanted) => join_masks(low.among(simd, wanted), high.among(simd, wanted)),
            None => join_masks(low.long, high.long),
        };
        let mut deltas = [low.deltas, high.deltas];
        if irregular != 0 {
            let anchors_before = out.anchors.len();
            let mut corrected = deltas;
            let flat = corrected.as_flattened_mut().first_chunk_mut().expect("two groups have 32 deltas");
            if irregular.count_ones() > MOST_IRREGULAR || !read_irregular::<T>(these, irregular, flat, &mut picked, out)
            {
                out.anchors.truncate(anchors_before);
                break;
            }
            deltas = corrected;
        }
        done += 32;

        let sums = [simd.running_sums(deltas[0]), simd.running_sums(deltas[1])];
        let group_bases = [bases, simd.advance(bases, sums[0])];
        bases = simd.advance(group_bases[1], sums[1]);
        let next = all_starts.get(index + 1).unwrap_or(starts);
        ahead = [Group::read::<T>(simd, batch, &next[0]), Group::read::<T>(simd, batch, &next[1])];
        if wanted.is_some() {
            if picked != 0 {
                let clocks = [simd.clock_in(group_bases[0]), simd.clock_in(group_bases[1])];
                let time = |index: usize| clocks[index / 16].wrapping_add(sums.as_flattened()[index].into());
                out.tokens.extend(set_bits(picked).map(|index| portable::token::<T>(these.get(index), time(index))));
            }
            continue;
        }

        let first = out.tokens.len();
        let slots = out.tokens.spare_capacity_mut()[..32].as_chunks_mut::<2>().0;
        let windows = [simd.lanes(low.windows), simd.lanes(high.windows)];
        unrolled!(for eight in 0..4 {
            let group = eight / 2;
            let joined = simd.windows_and_starts(windows.as_flattened().as_chunks().0[eight], starts[group]);
            unrolled!(for pair in 0..4 {
                let laid_out = simd.lay_out(eight % 2 * 4 + pair, filled, joined, sums[group], group_bases[group]);
                slots[4 * eight + pair] = simd.tokens(laid_out);
            });
        });
        // SAFETY: `slots` is the first 32 spare slots, and the 16 rounds above wrote two each.
        unsafe { out.tokens.set_len(first + 32) };
        let tokens = &mut out.tokens[first..][..32];
        let copy_whole = |index: usize| tokens[index].capture.window = portable::window::<T>(these.get(index));
        if DENSE { set_bits(picked).for_each(copy_whole) } else { (0..32).for_each(copy_whole) }
    }
    *out.clock = simd.clock_in(bases);
    done
}

#[inline(always)]
fn join_masks(low: u16, high: u16) -> u32 {
    u32::from(high) << 16 | u32::from(low)
}
