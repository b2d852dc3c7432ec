//! Extraction and the running clock on AVX-512, eight tokens at a time.

use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::mem::{MaybeUninit, transmute};

use super::Avx512;
use super::lookup::Whole;
use super::simd::{Simd, intrinsics};
use crate::Token;
use crate::kernel::batch::{Batch, Stamping};
use crate::kernel::portable::{self, Kept};
use crate::kernel::rules::{Formula, Pattern, Rules};
use crate::layout::Tables;
use crate::record::Place;

/// In a key's class: the delta depends on [`Classes::test`].
const TESTED: u8 = 0x40;
/// In a key's class: it is a reset or an anchor, if it passes [`Classes::reset`] or its `always` is set.
const ANCHORING: u8 = 0x80;
/// The low byte of each 64-bit lane.
const LOW_BYTES: u64 = 0x0101_0101_0101_0101;

/// A [`Formula`] that fits in registers: keys fall in 64 classes, with `delta = (bits << left >> right) + bias`.
struct Classes {
    of_key: Whole,
    left: [u8; 64],
    right: [u8; 64],
    bias: [u8; 64],
    /// All ones for the anchors' classes.
    always: [u8; 64],
    test: Pattern,
    reset: Pattern,
}

impl Classes {
    /// `None` if the formula does not fit.
    const fn new(formula: &Formula) -> Option<Self> {
        let (mut of_key, mut columns) = ([0; 256], [[0; 64]; 4]);
        let (mut test, mut reset) = (Pattern::ALWAYS, Pattern::NEVER);
        let (mut key, mut known, mut count) = (0, [0; 64], 0);
        while key < of_key.len() {
            let (own_test, anchoring) = (formula.test[key], formula.anchoring[key]);
            let rival_test =
                own_test.mask != 0 && test.mask != 0 && (own_test.mask != test.mask || own_test.value != test.value);
            if !formula.exact || formula.bias[key] > 0xFF || rival_test {
                return None;
            }
            let width = formula.mask[key].count_ones() as u8;
            let always = if anchoring.mask == 0 && anchoring.matches(0) { 0xFF } else { 0 };
            let row = [64 - width - formula.shift[key], 64 - width, formula.bias[key] as u8, always];
            let mut class = 0;
            while class < count && known[class] != u32::from_le_bytes(row) {
                class += 1;
            }
            if class == known.len() {
                return None;
            }
            (known[class], count) = (u32::from_le_bytes(row), count + (class == count) as usize);
            [columns[0][class], columns[1][class], columns[2][class], columns[3][class]] = row;
            of_key[key] = class as u8;
            if own_test.mask != 0 {
                (test, of_key[key]) = (own_test, of_key[key] | TESTED);
            }
            if anchoring.mask != 0 {
                (reset, of_key[key]) = (anchoring, of_key[key] | ANCHORING);
            }
            key += 1;
        }
        let [left, right, bias, always] = columns;
        Some(Self { of_key: Whole::new(of_key), left, right, bias, always, test, reset })
    }
}

struct ClassesOf<T>(PhantomData<T>);

impl<T: Tables> ClassesOf<T> {
    const CLASSES: &'static Option<Classes> = &if T::LAYOUT.wraps() { None } else { Classes::new(Rules::<T>::FORMULA) };
}

/// Eight tokens, one in each 64-bit lane.
struct Eight {
    /// Four to a vector.
    windows: [__m512i; 2],
    starts: __m512i,
    bits: __m512i,
    times: __m512i,
    /// The resets and anchors.
    anchors: u8,
}

/// The running sum, carried from one [`Eight`] to the next: the sums of the latest 1, 2, 4 and all deltas.
struct Sums([__m512i; 4]);

impl Avx512 {
    intrinsics! {
        fn sums(self, clock: u64) -> Sums {
            let zero = _mm512_setzero_si512();
            Sums([zero, zero, zero, _mm512_set1_epi64(clock as i64)])
        }

        fn clock(self, sums: &Sums) -> u64 { transmute::<__m512i, [u64; 8]>(sums.0[3])[7] }

        // Each lane's time is that of the token eight before it, plus the eight deltas since.
        fn advance(self, sums: &mut Sums, ones: __m512i) -> __m512i {
            let twos = _mm512_add_epi64(ones, _mm512_alignr_epi64::<7>(ones, sums.0[0]));
            let fours = _mm512_add_epi64(twos, _mm512_alignr_epi64::<6>(twos, sums.0[1]));
            let eights = _mm512_add_epi64(fours, _mm512_alignr_epi64::<4>(fours, sums.0[2]));
            sums.0 = [ones, twos, fours, _mm512_add_epi64(eights, sums.0[3])];
            sums.0[3]
        }

        fn by_class(self, column: &[u8; 64], classes: __m512i) -> __m512i {
            _mm512_maskz_permutexvar_epi8(LOW_BYTES, classes, self.load(*column))
        }

        fn flagged(self, lanes: __m512i, flag: u8) -> u8 { _mm512_test_epi64_mask(lanes, _mm512_set1_epi64(flag.into())) }

        fn matching(self, bits: __m512i, pattern: Pattern) -> u8 {
            let masked = self.and(bits, _mm512_set1_epi64(pattern.mask as i64));
            _mm512_cmpeq_epi64_mask(masked, _mm512_set1_epi64(pattern.value as i64))
        }

        // Each token's first 64 bits, or at least 60 unless `whole`.
        fn first_bits(self, windows: [__m512i; 2], starts: __m512i, by_nibble: bool, whole: bool) -> __m512i {
            let low = self.pick(windows, [0, 2, 4, 6, 8, 10, 12, 14]);
            let (odd, high) = (self.flagged(starts, 1), self.pick(windows, [1, 3, 5, 7, 9, 11, 13, 15]));
            match (by_nibble, whole) {
                (false, _) => low,
                (true, false) => _mm512_mask_srli_epi64::<4>(low, odd, low),
                (true, true) => _mm512_mask_shrdi_epi64::<4>(low, odd, low, high),
            }
        }

        fn deltas(self, table: &Classes, formula: &Formula, scale: u64, classes: __m512i, bits: __m512i) -> __m512i {
            let aligned = _mm512_sllv_epi64(bits, self.by_class(&table.left, classes));
            let mut deltas = _mm512_srlv_epi64(aligned, self.by_class(&table.right, classes));
            if formula.biases {
                deltas = _mm512_add_epi64(deltas, self.by_class(&table.bias, classes));
            }
            if formula.tests {
                deltas = _mm512_maskz_mov_epi64(!self.flagged(classes, TESTED) | self.matching(bits, table.test), deltas);
            }
            _mm512_mullo_epi64(deltas, _mm512_set1_epi64(scale as i64))
        }

        fn widen(self, starts: &[u16; 8]) -> __m512i { _mm512_cvtepu16_epi64(_mm_loadu_si128(starts.as_ptr().cast())) }

        fn pick(self, pair: [__m512i; 2], lanes: [u64; 8]) -> __m512i {
            _mm512_permutex2var_epi64(pair[0], transmute::<[u64; 8], __m512i>(lanes), pair[1])
        }

        // A token is its window, its place and its time: `repr(C)` integers with no padding.
        fn tokens(self, eight: &Eight, place: Place) -> [Token; 8] {
            let tails = [_mm512_add_epi64(eight.starts, _mm512_set1_epi64(place.0 as i64)), eight.times];
            let front = [eight.windows[0], self.pick(tails, [0, 8, 1, 9, 2, 10, 3, 11])];
            let back = [eight.windows[1], self.pick(tails, [4, 12, 5, 13, 6, 14, 7, 15])];
            let (low, high) = ([0, 1, 8, 9, 2, 3, 10, 11], [4, 5, 12, 13, 6, 7, 14, 15]);
            let pairs = [self.pick(front, low), self.pick(front, high), self.pick(back, low), self.pick(back, high)];
            transmute::<[__m512i; 4], [Token; 8]>(pairs)
        }

        fn keep(self, kept: &mut Kept, eight: &Eight, mask: u8) {
            let starts = _mm512_cvtepi64_epi16(_mm512_maskz_compress_epi64(mask, eight.starts));
            let times = _mm512_maskz_compress_epi64(mask, eight.times);
            kept.starts.extend(transmute::<__m128i, [u16; 8]>(starts), mask.count_ones() as usize);
            kept.times.extend(transmute::<__m512i, [u64; 8]>(times), mask.count_ones() as usize);
        }
    }

    /// Reads the eight tokens from `first` on, and runs the clock over them.
    #[inline(always)]
    fn eight<T: Tables>(self, table: &Classes, batch: &Batch, first: usize, sums: &mut Sums) -> Eight {
        let (layout, formula) = (T::LAYOUT, Rules::<T>::FORMULA);
        let starts = self.widen(batch.starts()[first..].first_chunk().expect("eight starts are left"));
        let mut rows = [&[0; 16]; 8];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = batch.window(first + index).first_chunk().expect("a window is longer");
        }
        let [a, b, c, d, e, f, g, h] = rows;
        let windows = [self.rows([a, b, c, d]), self.rows([e, f, g, h])];
        let bits = self.first_bits(windows, starts, layout.unit == 4, formula.reach > 60);
        let classes = self.permute(&table.of_key.entries, table.of_key.period, bits);
        let times = self.advance(sums, self.deltas(table, formula, layout.time_scale, classes, bits));
        let mut anchors = 0;
        if layout.anchoring.is_some() {
            let resets = self.flagged(classes, ANCHORING) & self.matching(bits, table.reset);
            anchors = resets | self.flagged(self.by_class(&table.always, classes), 1);
        }
        Eight { windows, starts, bits, times, anchors }
    }
}

/// Appends the batch's tokens, or the wanted ones, with their times.
#[inline(always)]
pub(super) fn stamp<T: Tables>(simd: Avx512, batch: Batch, out: &mut Stamping) {
    let Some(table) = ClassesOf::<T>::CLASSES else { return portable::stamp::<T>(batch, out) };
    let (eights, rest) = batch.split_at(batch.len() / 8 * 8);
    let mut sums = simd.sums(*out.clock);
    if let Some(wanted) = out.wanted {
        let mut kept = Kept::new();
        for index in 0..eights.len() / 8 {
            let eight = simd.eight::<T>(table, &eights, 8 * index, &mut sums);
            let mask = simd.flagged(simd.permute(wanted, 256, eight.bits), 1) | eight.anchors;
            if mask != 0 {
                simd.keep(&mut kept, &eight, mask);
            }
        }
        *out.clock = simd.clock(&sums);
        kept.select::<T>(rest, wanted, out.clock);
        return kept.append::<T>(batch, out);
    }

    let (first, mut anchors) = (out.tokens.len(), [0; Batch::CAPACITY / 8]);
    out.tokens.reserve(batch.len());
    let slots = out.tokens.spare_capacity_mut()[..eights.len()].as_chunks_mut::<8>().0;
    for (index, slots) in slots.iter_mut().enumerate() {
        let eight = simd.eight::<T>(table, &eights, 8 * index, &mut sums);
        *slots = simd.tokens(&eight, batch.place()).map(MaybeUninit::new);
        anchors[index] = eight.anchors;
    }
    // SAFETY: the loop wrote that many spare slots.
    unsafe { out.tokens.set_len(first + eights.len()) };
    *out.clock = simd.clock(&sums);
    for (word, &bytes) in anchors.as_chunks().0.iter().enumerate() {
        let mut bits = u64::from_le_bytes(bytes);
        while bits != 0 {
            out.anchors.push(first + 64 * word + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
    portable::stamp_all::<T>(rest, out);
}
