//! Time deltas on AVX-512, 16 tokens at a time, from the first 28 bits of each.

use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::mem::transmute;

use super::Avx512;
use super::avx512_tokens::{GROUPS, Times};
use super::lookup::Flat;
use super::simd::{Simd, Starts, unsafe_intrinsics};
use crate::kernel::batch::{Batch, Stamping};
use crate::kernel::list::{List, Storage};
use crate::kernel::portable::{self, Timing};
use crate::kernel::rules::{DELTA_LIMIT, Formula, Pattern, Rules, fits_head};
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
    windows: __m512i,
    pub(super) heads: __m512i,
    pub(super) deltas: [u32; 16],
    /// The tokens that integer code must read again: their window, head and delta may be wrong here. All resets and
    /// anchors are among them.
    pub(super) irregular: u16,
    /// The tokens whose records need more than their window's first 4 bytes copied.
    long: u16,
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
}

/// A bit for each token of a batch.
struct Flags([[u8; 2]; GROUPS]);

impl Flags {
    const NONE: Self = Self([[0; 2]; _]);

    #[inline(always)]
    fn set(&mut self, index: usize, flag: bool) {
        let byte = &mut self.0.as_flattened_mut()[index / 8];
        *byte = *byte & !(1 << (index % 8)) | u8::from(flag) << (index % 8);
    }

    /// The indices of the tokens whose bit is set.
    #[inline(always)]
    fn list<'a>(&self, simd: Avx512, batch: Batch, storage: &'a mut Storage<u16, { Batch::CAPACITY }>) -> Starts<'a> {
        let mut indices = List::new(storage);
        for (first, &word) in (0..batch.len()).step_by(64).zip(self.0.as_flattened().as_chunks().0) {
            simd.list_word(&mut indices, u64::from_le_bytes(word), first as u16, 1);
        }
        indices
    }
}

/// Appends the batch's tokens, or the wanted ones, with their times.
#[inline(always)]
pub(super) fn stamp<T: Tables>(simd: Avx512, batch: Batch, out: &mut Stamping) {
    let grouped = batch.len() / 16 * 16;
    let done = if grouped > 0 && stamp_groups::<T>(simd, batch.part(0, grouped), out) { grouped } else { 0 };
    portable::stamp::<T>(batch.part(done, batch.len() - done), out);
}

/// As [`stamp`], for a multiple of 16 tokens.
///
/// Returns false, having changed nothing, if a delta reaches [`DELTA_LIMIT`] or the batch has fewer than [`SPAN`]
/// bytes.
#[inline(always)]
fn stamp_groups<T: Tables>(simd: Avx512, batch: Batch, out: &mut Stamping) -> bool {
    debug_assert!(batch.len().is_multiple_of(16));
    if !Group::can_read(batch) {
        return false;
    }

    let mut storages = [Storage::<[u32; 16], GROUPS>::uninit(); 2];
    let [mut deltas, mut short_windows] = storages.each_mut().map(List::new);
    // The tokens that integer code must time.
    let mut irregular = Flags::NONE;
    // With a filter, the tokens to keep. Without one, the tokens whose records need more than 4 bytes copied.
    let mut picked = Flags::NONE;
    let flags = irregular.0.iter_mut().zip(&mut picked.0);
    for (starts, (irregular, picked)) in batch.starts().as_chunks().0.iter().zip(flags) {
        let group = Group::read::<T>(simd, batch, starts);
        deltas.extend([group.deltas], 1);
        short_windows.extend([simd.lanes(group.windows)], 1);
        *irregular = group.irregular.to_le_bytes();
        *picked = match out.wanted {
            Some(wanted) => simd.flagged(simd.permute(wanted, 256, group.heads), 1),
            None => group.long,
        }
        .to_le_bytes();
    }

    let mut storage = Storage::uninit();
    // All the deltas ORed together, which is under a power of two only if each of them is.
    let mut widest = 0;
    let anchors_before = out.anchors.len();
    for index in irregular.list(simd, batch, &mut storage).iter().map(|&index| usize::from(index)) {
        let timing = Timing::of::<T>(batch.get(index));
        deltas.as_flattened_mut()[index] = timing.delta as u32;
        widest |= timing.delta;
        if let Some(wanted) = out.wanted {
            picked.set(index, timing.is_kept(wanted));
        } else if timing.is_reset_or_anchor {
            out.anchors.push(timing.anchored::<T>(out.tokens.len() + index));
        }
    }
    if widest >= DELTA_LIMIT {
        out.anchors.truncate(anchors_before);
        return false;
    }

    let mut clocks = Storage::uninit();
    let times = Times::new(simd, &mut deltas, out.clock, &mut clocks);
    match out.wanted {
        Some(_) => times.append_chosen::<T>(batch, &picked.list(simd, batch, &mut storage), out),
        None => times.append::<T>(simd, batch, &short_windows, &picked.0, out),
    }
    true
}
