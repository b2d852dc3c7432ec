//! Time deltas on AVX-512, 16 tokens at a time, from the first 28 bits of each.

use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::mem::transmute;

use super::Avx512;
use super::lookup::Whole;
use super::simd::{Simd, Starts, intrinsics};
use crate::kernel::batch::{Batch, Stamping};
use crate::kernel::list::{List, Room};
use crate::kernel::portable;
use crate::kernel::rules::{Formula, Pattern, Rules};
use crate::layout::Tables;

/// The bits of a token that 4 bytes hold wherever it starts.
const HEAD: u8 = 28;
/// The bytes that 16 tokens are picked from.
pub(super) const SPAN: usize = 128;

/// In a key's class: the token is left to integer code.
const IRREGULAR: u8 = 0x80;
/// Deltas below this sum to 32 bits over 16 tokens.
const NARROW: u64 = 1 << 28;

/// A [`Formula`] that fits in registers. Keys fall in 32 classes, with `delta = (head >> shift & mask) + bias`.
struct Classes {
    of_key: Whole,
    shift: [u32; 32],
    mask: [u32; 32],
    bias: [u32; 32],
}

impl Classes {
    const fn new(formula: &Formula, scale: u64) -> Self {
        let (mut shift, mut mask, mut bias) = ([0; 32], [0; 32], [0; 32]);
        let mut of_key = [IRREGULAR; 256];
        let (mut key, mut count) = (0, 0);
        while key < of_key.len() {
            let own = (formula.shift[key] as u32, formula.mask[key] as u32, formula.bias[key] as u32);
            let mut class = 0;
            while class < count && (shift[class] != own.0 || mask[class] != own.1 || bias[class] != own.2) {
                class += 1;
            }
            if class < shift.len() && is_regular(formula, key, scale) {
                (shift[class], mask[class], bias[class]) = own;
                count += (class == count) as usize;
                of_key[key] = class as u8;
            }
            key += 1;
        }
        Self { of_key: Whole::new(of_key), shift, mask, bias }
    }
}

/// Whether a key's head gives its delta, and that is under [`NARROW`].
const fn is_regular(formula: &Formula, key: usize, scale: u64) -> bool {
    let largest = formula.mask[key].saturating_add(formula.bias[key]).saturating_mul(scale);
    formula.is_plain(key, HEAD) && largest < NARROW && formula.any_reset.mask >> HEAD == 0
}

struct ClassesOf<T>(PhantomData<T>);

impl<T: Tables> ClassesOf<T> {
    const CLASSES: &'static Classes = &Classes::new(Rules::<T>::FORMULA, T::LAYOUT.time_scale);
}

impl Avx512 {
    intrinsics! {
        // The starts in the first lanes. The others repeat the first start.
        fn starts(self, starts: &[u16]) -> __m256i {
            let present = _bzhi_u32(0xFFFF, starts.len().min(16) as u32) as u16;
            _mm256_mask_loadu_epi16(_mm256_set1_epi16(starts[0] as i16), present, starts.as_ptr().cast())
        }

        // The tokens' heads, from `span`, which starts at byte `base`; and the tokens that lie beyond it.
        fn heads(self, span: &[u8; SPAN], base: usize, starts: __m256i, by_nibble: bool) -> (__m512i, u16) {
            let offsets = _mm256_sub_epi16(_mm256_srli_epi16::<1>(starts), _mm256_set1_epi16(base as i16));
            let beyond = _mm256_cmpgt_epu16_mask(offsets, _mm256_set1_epi16(SPAN as i16 - 4));
            let fourfold = _mm512_permutexvar_epi8(self.load(LOW_BYTE_FOURFOLD), _mm512_zextsi256_si512(offsets));
            let bytes = _mm512_add_epi8(fourfold, _mm512_set1_epi32(0x0302_0100));
            let [low, high] = transmute::<[u8; SPAN], [__m512i; 2]>(*span);
            let heads = _mm512_permutex2var_epi8(low, bytes, high);
            let odd = _mm256_test_epi16_mask(starts, _mm256_set1_epi16(1));
            (if by_nibble { _mm512_mask_srli_epi32::<4>(heads, odd, heads) } else { heads }, beyond)
        }

        fn by_class(self, column: &[u32; 32], classes: __m512i) -> __m512i {
            let [low, high] = transmute::<[u32; 32], [__m512i; 2]>(*column);
            _mm512_permutex2var_epi32(low, classes, high)
        }

        fn deltas(self, table: &Classes, biases: bool, scale: u64, classes: __m512i, heads: __m512i) -> [u32; 16] {
            let shifted = _mm512_rorv_epi32(heads, self.by_class(&table.shift, classes));
            let mut deltas = self.and(shifted, self.by_class(&table.mask, classes));
            if biases {
                deltas = _mm512_add_epi32(deltas, self.by_class(&table.bias, classes));
            }
            transmute::<__m512i, [u32; 16]>(_mm512_mullo_epi32(deltas, _mm512_set1_epi32(scale as i32)))
        }

        fn flagged(self, lanes: __m512i, flag: u8) -> u16 { _mm512_test_epi32_mask(lanes, _mm512_set1_epi32(flag.into())) }

        fn matching(self, heads: __m512i, pattern: Pattern) -> u16 {
            let masked = self.and(heads, _mm512_set1_epi32(pattern.mask as i32));
            _mm512_cmpeq_epi32_mask(masked, _mm512_set1_epi32(pattern.value as i32))
        }
    }
}

/// Spreads the low byte of each 16-bit lane over a 32-bit one.
const LOW_BYTE_FOURFOLD: [u8; 64] = {
    let (mut lanes, mut lane) = ([0; 64], 0);
    while lane < lanes.len() {
        lanes[lane] = lane as u8 / 4 * 2;
        lane += 1;
    }
    lanes
};

/// A bit for each token of a batch.
struct Flags([[u8; 2]; Batch::CAPACITY / 16]);

impl Flags {
    const NONE: Self = Self([[0; 2]; _]);

    #[inline(always)]
    fn set(&mut self, index: usize, flag: bool) {
        let byte = &mut self.0.as_flattened_mut()[index / 8];
        *byte = *byte & !(1 << (index % 8)) | u8::from(flag) << (index % 8);
    }

    /// Lists the set bits among the first `len`.
    #[inline(always)]
    fn list<'a>(&self, simd: Avx512, len: usize, room: &'a mut Room<u16, { Batch::CAPACITY }>) -> Starts<'a> {
        let mut indices = List::new(room);
        for (first, &word) in (0..len).step_by(64).zip(self.0.as_flattened().as_chunks().0) {
            let present = u64::MAX >> 64usize.saturating_sub(len - first);
            simd.list_dense(&mut indices, u64::from_le_bytes(word) & present, first as u16, 1);
        }
        indices
    }
}

/// Appends the batch's tokens, or the wanted ones, with their times.
#[inline(always)]
pub(super) fn stamp<T: Tables>(simd: Avx512, batch: Batch, out: &mut Stamping) {
    let (layout, table) = (T::LAYOUT, ClassesOf::<T>::CLASSES);
    let Some(last_base) = batch.bytes().len().checked_sub(SPAN).filter(|_| batch.len() >= 8) else {
        return portable::stamp::<T>(batch, out);
    };

    let mut room = Room::<u32, { Batch::CAPACITY }>::uninit();
    let (mut deltas, mut irregular, mut kept) = (List::new(&mut room), Flags::NONE, Flags::NONE);
    for (group, starts) in batch.starts().chunks(16).enumerate() {
        let base = last_base.min(usize::from(starts[0]) / 2);
        let span = batch.bytes()[base..].first_chunk().expect("a span fits at the last base");
        let (heads, beyond) = simd.heads(span, base, simd.starts(starts), layout.unit == 4);
        let classes = simd.permute(&table.of_key.entries, table.of_key.period, heads);
        deltas.extend(simd.deltas(table, Rules::<T>::FORMULA.biases, layout.time_scale, classes, heads), starts.len());
        let mut flags = beyond | simd.flagged(classes, IRREGULAR);
        if layout.anchoring.is_some() {
            flags |= simd.matching(heads, Rules::<T>::FORMULA.any_reset);
        }
        irregular.0[group] = flags.to_le_bytes();
        if let Some(wanted) = out.wanted {
            kept.0[group] = simd.flagged(simd.permute(wanted, 256, heads), 1).to_le_bytes();
        }
    }

    let (mut room, mut widest, anchors_before) = (Room::uninit(), 0, out.anchors.len());
    for index in irregular.list(simd, batch.len(), &mut room).iter().map(|&index| usize::from(index)) {
        let reading = portable::read::<T>(&batch, index);
        (deltas[index], widest) = (reading.delta as u32, widest | reading.delta);
        if let Some(wanted) = out.wanted {
            kept.set(index, reading.is_kept(wanted));
        } else if reading.anchors {
            out.anchors.push(out.tokens.len() + index);
        }
    }
    if widest >= NARROW {
        out.anchors.truncate(anchors_before);
        return portable::stamp::<T>(batch, out);
    }

    if out.wanted.is_some() {
        return portable::append_chosen::<T>(batch, &deltas, &kept.list(simd, batch.len(), &mut room), out);
    }
    super::avx512_tokens::append::<T>(simd, batch, &deltas, out);
}
