//! The running clock and the records on AVX-512: two tokens for two permutes, an addition and a store.

use std::arch::x86_64::*;
use std::hint::black_box;
use std::mem::{MaybeUninit, transmute};

use super::Avx512;
use super::avx512_stamp::SPAN;
use super::simd::{Simd, intrinsics};
use crate::Token;
use crate::kernel::batch::{Batch, Stamping};
use crate::kernel::portable::token;
use crate::layout::Tables;

/// The bytes of a pair of tokens that are windows.
const WINDOWS: u64 = 0x0000_FFFF_0000_FFFF;
/// A window's bytes in order.
const COUNTING: [i64; 2] = [0x0706_0504_0302_0100, 0x0F0E_0D0C_0B0A_0908];

/// Lays out each pair of 16 tokens from two vectors of 32-bit lanes: their places, and their times.
///
/// A place's bytes are its start (two), its offset in the span, and a zero. The offset fills the window.
const PAIRS: [[u8; 64]; 8] = {
    let (mut pairs, mut byte) = ([[0; 64]; 8], 0);
    while byte < 16 * size_of::<Token>() {
        let (lane, within) = ((byte / 32 * 4) as u8, byte as u8 % 32);
        pairs[byte / 64][byte % 64] = match within {
            0..16 => lane + 2,
            16..18 => lane + within - 16,
            24..28 => 64 + lane + within - 24,
            _ => lane + 3,
        };
        byte += 1;
    }
    pairs
};

impl Avx512 {
    intrinsics! {
        fn running_sums(self, deltas: [u32; 16]) -> __m512i {
            let (zero, ones) = (_mm512_setzero_si512(), transmute::<[u32; 16], __m512i>(deltas));
            let twos = _mm512_add_epi32(ones, _mm512_alignr_epi32::<15>(ones, zero));
            let fours = _mm512_add_epi32(twos, _mm512_alignr_epi32::<14>(twos, zero));
            let eights = _mm512_add_epi32(fours, _mm512_alignr_epi32::<12>(fours, zero));
            _mm512_add_epi32(eights, _mm512_alignr_epi32::<8>(eights, zero))
        }

        fn last(self, times: __m512i) -> u64 { transmute::<__m512i, [u32; 16]>(times)[15].into() }

        fn places(self, starts: &[u16; 16], bases: [usize; 2]) -> __m512i {
            let starts = _mm512_cvtepu16_epi32(_mm256_loadu_si256(starts.as_ptr().cast()));
            let bases = _mm512_mask_set1_epi32(_mm512_set1_epi32(bases[0] as i32), 0xFF00, bases[1] as i32);
            self.or(starts, _mm512_slli_epi32::<16>(_mm512_sub_epi32(_mm512_srli_epi32::<1>(starts), bases)))
        }

        // What is added to a laid-out pair to give the indices of its windows, its places and its times.
        fn bases(self, place: u64, clock: u64) -> __m512i {
            _mm512_mask_set1_epi64(_mm512_set4_epi64(0, place as i64, COUNTING[1], COUNTING[0]), 0x88, clock as i64)
        }

        // A token is its window, its place and its time: `repr(C)` integers with no padding.
        fn pair(self, layout: [u8; 64], sources: [__m512i; 3], span: [__m512i; 2], windows: u64) -> [MaybeUninit<Token>; 2] {
            let [places, times, bases] = sources;
            let indices = _mm512_add_epi64(_mm512_permutex2var_epi8(places, self.load(layout), times), bases);
            let tokens = _mm512_mask2_permutex2var_epi8(span[0], indices, windows, span[1]);
            transmute::<__m512i, [MaybeUninit<Token>; 2]>(tokens)
        }
    }

    #[inline(always)]
    fn span(self, bytes: &[u8], base: usize) -> [__m512i; 2] {
        let halves = bytes[base..][..SPAN].as_chunks().0;
        [self.load(halves[0]), self.load(halves[1])]
    }
}

/// Appends the batch's tokens, given their deltas. Any 16 must sum to 32 bits, and the bytes must hold a span.
#[inline(always)]
pub(super) fn append<T: Tables>(simd: Avx512, batch: Batch, deltas: &[u32], out: &mut Stamping) {
    let (mut clock, last_base) = (*out.clock, batch.bytes().len() - SPAN);
    out.tokens.reserve(batch.len());
    let slots = &mut out.tokens.spare_capacity_mut()[..batch.len()];
    let one_by_one = |slots: &mut [MaybeUninit<Token>], first: usize, clock: &mut u64| {
        for (slot, index) in slots.iter_mut().zip(first..) {
            *clock = clock.wrapping_add(deltas[index].into());
            slot.write(token::<T>(&batch, index, *clock));
        }
    };
    // With a constant mask, the compiler would split the permute in two.
    let windows = black_box(WINDOWS);
    let (groups, rest) = slots.as_chunks_mut::<16>();
    let inputs = batch.starts().as_chunks::<16>().0.iter().zip(deltas.as_chunks::<16>().0);
    for (group, (slots, (starts, deltas))) in groups.iter_mut().zip(inputs).enumerate() {
        // Each eight tokens take their windows from one span.
        let byte = |index: usize| usize::from(starts[index]) / 2;
        let bases = [byte(0).min(last_base), byte(8).min(last_base)];
        if byte(7) + 16 > bases[0] + SPAN || byte(15) + 16 > bases[1] + SPAN || const { T::LAYOUT.wraps() } {
            one_by_one(slots, 16 * group, &mut clock);
            continue;
        }
        let (front, back) = (simd.span(batch.bytes(), bases[0]), simd.span(batch.bytes(), bases[1]));
        let times = simd.running_sums(*deltas);
        let sources = [simd.places(starts, bases), times, simd.bases(batch.place().0, clock)];
        for (pair, slots) in slots.as_chunks_mut().0.iter_mut().enumerate() {
            *slots = simd.pair(PAIRS[pair], sources, if pair < 4 { front } else { back }, windows);
        }
        clock = clock.wrapping_add(simd.last(times));
    }
    one_by_one(rest, batch.len() - rest.len(), &mut clock);
    // SAFETY: the groups and the rest are that many spare slots, and each was written.
    unsafe { out.tokens.set_len(out.tokens.len() + batch.len()) };
    *out.clock = clock;
}
