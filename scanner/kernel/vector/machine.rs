//! The framing machine, run in every byte lane at once.
//!
//! A lane's state counts the [`UNIT`]s until its next token, with flags below. Each unit of the stream gives
//!
//! ```text
//! state = min(state - UNIT, state | step)
//! ```
//!
//! Inside a token the first is smaller. Where one starts it wraps round, so the second loads the token's step, and its
//! top bit tells of the start. That is two instructions deep, and needs no comparison.

use std::marker::PhantomData;

use super::lookup::Lookup;
use super::simd::{Simd, unrolled};
use crate::kernel::steps::{MARK, OPEN, Steps, UNIT, UNITS};
use crate::tables::layout::Tables;

/// In a step of a short cut: this token is beyond it.
const BEYOND: u8 = 1;

/// All lanes between two blocks.
#[derive(Clone, Copy)]
pub(super) struct Lanes<V> {
    pub(super) states: V,
    /// The latest byte. With 4-bit units the machine runs a nibble behind, since a key there spans two bytes.
    pub(super) previous: V,
}

/// What running a block gave.
pub(super) struct Run<V> {
    pub(super) lanes: Lanes<V>,
    /// A bit for each step that started a marked token, 8 steps to a vector. A block has 16 or 32 steps.
    pub(super) marks: [V; 4],
}

/// The machine of one generation, on one instruction set.
///
/// Most blocks need only part of it, so it tries two short cuts first. The quick one knows no continuation, and may
/// have a smaller table; a scan's skim keeps no marks either.
pub(super) struct Machine<S, T, const ALL: bool> {
    simd: S,
    /// How many of the latest blocks in a row had marks, and how many were beyond the quick short cut.
    streaks: [u32; 2],
    generation: PhantomData<T>,
}

impl<S: Simd, T: Tables, const ALL: bool> Machine<S, T, ALL> {
    const CLOSED: &'static Lookup = &Lookup::new(Steps::<T, ALL>::CLOSED);
    const OPENED: &'static Lookup = &Lookup::new(Steps::<T, ALL>::OPENED);
    const QUICK: &'static Lookup = &Lookup::new(halved(Steps::<T, ALL>::CLOSED, Steps::<T, false>::CLOSED));
    const SKIM: &'static Lookup = &Lookup::new(unmarked(Self::QUICK.whole.entries));
    const BY_NIBBLE: bool = Steps::<T, ALL>::NIBBLES == 1;
    const CONTINUES: bool = Steps::<T, ALL>::CONTINUES;
    /// Whether the quick short cut saves any work.
    const HAS_QUICK: bool = Self::CONTINUES || S::LANES == 64 && Self::QUICK.whole.period < Self::CLOSED.whole.period;

    /// The vectors of marks that a block gives.
    pub(super) const MARKS: usize = if Self::BY_NIBBLE { 4 } else { 2 };

    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        Self { simd, streaks: [0; 2], generation: PhantomData }
    }

    /// Runs a block. A `rough` run may be wrong: it is only after a likely framing.
    #[inline(always)]
    pub(super) fn run(&mut self, lanes: Lanes<S::Bytes>, block: &[S::Bytes; 16], rough: bool) -> Run<S::Bytes> {
        // A short cut that failed twice in a row is left out for a while.
        let mut try_quick = Self::HAS_QUICK && self.streaks[1] < 2;
        if !ALL && self.streaks[0] < 2 {
            let (run, met) = self.short_cut(Self::SKIM, false, lanes, block);
            if rough || self.simd.is_zero(met) {
                self.streaks[0] = 0;
                return run;
            }
            try_quick &= self.simd.is_zero(self.simd.and(met, self.simd.splat(OPEN)));
        }
        let mut run = None;
        if try_quick {
            let (quick, met) = self.short_cut(Self::QUICK, true, lanes, block);
            if rough || self.simd.is_zero(met) {
                (self.streaks[1], run) = (0, Some(quick));
            }
        }
        let run = match run {
            Some(run) => run,
            None => self.full(lanes, block),
        };
        let [a, b, c, d] = run.marks;
        let marked = !self.simd.is_zero(self.simd.or(self.simd.or(a, b), self.simd.or(c, d)));
        self.streaks[0] = if marked { self.streaks[0] + 1 } else { 0 };
        run
    }

    /// Runs a block as if no continuation could follow a token. That is right unless it met a flag, which it returns.
    #[inline(always)]
    fn short_cut(
        &self,
        table: &Lookup,
        mark: bool,
        lanes: Lanes<S::Bytes>,
        block: &[S::Bytes; 16],
    ) -> (Run<S::Bytes>, S::Bytes) {
        let (simd, Lanes { mut states, mut previous }) = (self.simd, lanes);
        let mut marks = [simd.splat(0); 4];
        for (marks, bytes) in marks.iter_mut().zip(block.chunks_exact(16 / Self::MARKS)) {
            unrolled!(for index in 0..8 {
                let (before, byte) = Self::key(bytes, index, &mut previous);
                let mut steps = Self::steps(simd, table, before, byte);
                let counted = simd.sub(states, simd.splat(UNIT));
                if mark {
                    *marks = note(simd, *marks, simd.and(counted, steps), index);
                    steps = simd.and(steps, simd.splat(!MARK));
                }
                // Nothing here clears a flag, so the states remember every one.
                states = simd.min(counted, simd.or(states, steps));
            });
        }
        let met = simd.and(states, simd.splat(!UNITS));
        (Run { lanes: Lanes { states: simd.and(states, simd.splat(UNITS)), previous }, marks }, met)
    }

    /// Runs any block.
    #[inline(always)]
    fn full(&mut self, lanes: Lanes<S::Bytes>, block: &[S::Bytes; 16]) -> Run<S::Bytes> {
        let (simd, Lanes { mut states, mut previous }) = (self.simd, lanes);
        let mut marks = [simd.splat(0); 4];
        for (marks, bytes) in marks.iter_mut().zip(block.chunks_exact(16 / Self::MARKS)) {
            unrolled!(for index in 0..8 {
                let (before, byte) = Self::key(bytes, index, &mut previous);
                let mut steps = Self::steps(simd, Self::CLOSED, before, byte);
                let counted = simd.sub(states, simd.splat(UNIT));
                if Self::CONTINUES {
                    let if_open = if Self::BY_NIBBLE || T::LAYOUT.continues_past_padding {
                        Self::steps(simd, Self::OPENED, before, byte)
                    } else {
                        simd.select(byte, 1, simd.splat(OPEN), steps)
                    };
                    (steps, states) = (simd.select(states, OPEN, if_open, steps), simd.and(states, simd.splat(UNITS)));
                }
                *marks = note(simd, *marks, simd.and(counted, steps), index);
                states = simd.min(counted, simd.or(states, simd.and(steps, simd.splat(!MARK))));
            });
        }
        // Whether a short cut would have done is not known here, so it gets another try now and then.
        self.streaks[1] = if self.streaks[1] < 9 { self.streaks[1] + 1 } else { 1 };
        Run { lanes: Lanes { states, previous }, marks }
    }

    /// The bytes that step `index` reads: the one that its key starts in the middle of, if any, and the one it ends in.
    #[inline(always)]
    fn key(bytes: &[S::Bytes], index: usize, previous: &mut S::Bytes) -> (Option<S::Bytes>, S::Bytes) {
        let byte = bytes[if Self::BY_NIBBLE { index / 2 } else { index }];
        let before = std::mem::replace(previous, byte);
        ((Self::BY_NIBBLE && index.is_multiple_of(2)).then_some(before), byte)
    }

    #[inline(always)]
    fn steps(simd: S, table: &Lookup, before: Option<S::Bytes>, byte: S::Bytes) -> S::Bytes {
        match before {
            Some(before) => simd.lookup_across(table, before, byte),
            None => simd.lookup(table, byte),
        }
    }
}

/// Notes the top bit of `marked`. After indices 0 to 7 in turn, from zero, it stands in bit `index` of `marks`.
#[inline(always)]
fn note<S: Simd>(simd: S, marks: S::Bytes, marked: S::Bytes, index: usize) -> S::Bytes {
    let marked = simd.and(marked, simd.splat(MARK));
    // Both are even, so their average is exact, and shifts them right.
    if index < 7 { simd.average(marks, marked) } else { simd.or(marks, marked) }
}

/// Flags two captures whose keys differ only in the top bit, but whose steps differ. That may halve the table.
const fn halved(mut steps: [u8; 256], scan: [u8; 256]) -> [u8; 256] {
    let mut key = 0;
    while key < 128 {
        if scan[key] & scan[key + 128] & MARK != 0 && steps[key] != steps[key + 128] {
            (steps[key], steps[key + 128]) = (steps[key] | BEYOND, steps[key] | BEYOND);
        }
        key += 1;
    }
    steps
}

/// Flags the marked tokens instead.
const fn unmarked(mut steps: [u8; 256]) -> [u8; 256] {
    let mut key = 0;
    while key < steps.len() {
        if steps[key] & MARK != 0 {
            steps[key] = steps[key] & !MARK | BEYOND;
        }
        key += 1;
    }
    steps
}
