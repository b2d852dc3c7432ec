//! The framing machine, run in every byte lane at once.
//!
//! A lane's state counts the [`UNIT`]s until its next token, with flags below. Each unit of the stream gives
//!
//! ```text
//! state = min(state - UNIT, state | step)
//! ```
//!
//! Inside a token the first term is the smaller, so the state counts down. Where a token starts the count is 0, so the
//! first term wraps round and the second wins, which loads the new token's length. The wrapped term's top bit, ANDed
//! with the step's [`MARK`], says that a marked token starts here. The chain from one state to the next is two
//! instructions long, and has no comparison.

use std::marker::PhantomData;

use super::lookup::Lookup;
use super::simd::{Simd, unrolled};
use crate::kernel::steps::{MARK, OPEN, Steps, UNIT, UNITS};
use crate::tables::layout::Tables;

/// In a short cut's table: the short cut cannot handle this token, so the block must be run again.
pub(super) const RUN_AGAIN: u8 = 1;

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
/// Most blocks need only part of it, so it tries the cheapest of three ways first, and moves on if that raises a flag:
///
/// 1. In a scan, the short cut *without marks*, which flags every capture and continuation.
/// 2. The *quick* short cut, which keeps marks but flags continuations. It may have a smaller table.
/// 3. The *full* machine.
pub(super) struct Machine<S, T, const ALL: bool> {
    simd: S,
    /// How many of the latest blocks in a row had marks.
    marked_blocks: u32,
    /// How many blocks needed the full machine since the quick short cut last worked. After 9 it goes back to 1.
    full_blocks: u32,
    generation: PhantomData<T>,
}

impl<S: Simd, T: Tables, const ALL: bool> Machine<S, T, ALL> {
    const CLOSED: &'static Lookup = &Lookup::new(Steps::<T, ALL>::CLOSED);
    const OPENED: &'static Lookup = &Lookup::new(Steps::<T, ALL>::OPENED);
    const QUICK: &'static Lookup = &Lookup::new(with_equal_halves(Steps::<T, ALL>::CLOSED, Steps::<T, false>::CLOSED));
    const WITHOUT_MARKS: &'static Lookup = &Lookup::new(without_marks(Self::QUICK.flat.entries));
    const BY_NIBBLE: bool = Steps::<T, ALL>::NIBBLES == 1;
    const CONTINUES: bool = Steps::<T, ALL>::CONTINUES;
    /// Whether the quick short cut saves any work.
    const HAS_QUICK: bool = Self::CONTINUES || (S::LANES == 64 && Self::QUICK.flat.period < Self::CLOSED.flat.period);

    /// The vectors of marks that a block gives.
    pub(super) const MARKS: usize = if Self::BY_NIBBLE { 4 } else { 2 };

    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        Self { simd, marked_blocks: 0, full_blocks: 0, generation: PhantomData }
    }

    /// Runs a block. While `warming_up` it ignores flags, and may be wrong: it only looks for a likely framing.
    #[inline(always)]
    pub(super) fn run(&mut self, lanes: Lanes<S::Bytes>, block: &[S::Bytes; 16], warming_up: bool) -> Run<S::Bytes> {
        // A short cut that failed twice in a row is left out for a while.
        let mut try_quick = Self::HAS_QUICK && self.full_blocks < 2;
        if !ALL && self.marked_blocks < 2 {
            let (run, flags) = self.short_cut(Self::WITHOUT_MARKS, false, lanes, block);
            if warming_up || self.simd.is_zero(flags) {
                self.marked_blocks = 0;
                return run;
            }
            try_quick &= self.simd.is_zero(self.simd.and(flags, self.simd.splat(OPEN)));
        }
        let mut run = None;
        if try_quick {
            let (quick, flags) = self.short_cut(Self::QUICK, true, lanes, block);
            if warming_up || self.simd.is_zero(flags) {
                self.full_blocks = 0;
                run = Some(quick);
            }
        }
        let run = match run {
            Some(run) => run,
            None => self.full(lanes, block),
        };
        let [a, b, c, d] = run.marks;
        let marked = !self.simd.is_zero(self.simd.or(self.simd.or(a, b), self.simd.or(c, d)));
        self.marked_blocks = if marked { self.marked_blocks + 1 } else { 0 };
        run
    }

    /// Runs a block as if no continuation could follow a token, and keeps marks if `mark` is set.
    ///
    /// It also returns the flags that each lane came across. The run is right only if there are none.
    #[inline(always)]
    fn short_cut(
        &self,
        table: &Lookup,
        mark: bool,
        lanes: Lanes<S::Bytes>,
        block: &[S::Bytes; 16],
    ) -> (Run<S::Bytes>, S::Bytes) {
        let simd = self.simd;
        let Lanes { mut states, mut previous } = lanes;
        let mut marks = [simd.splat(0); 4];
        for (marks, bytes) in marks.iter_mut().zip(block.chunks_exact(16 / Self::MARKS)) {
            unrolled!(for index in 0..8 {
                let (before, byte) = Self::key(bytes, index, &mut previous);
                let mut steps = Self::steps(simd, table, before, byte);
                let counted = simd.sub(states, simd.splat(UNIT));
                if mark {
                    *marks = push_mark(simd, *marks, simd.and(counted, steps), index);
                    steps = simd.and(steps, simd.splat(!MARK));
                }
                // Nothing here clears a flag, so the states remember every one.
                states = simd.min(counted, simd.or(states, steps));
            });
        }
        let flags = simd.and(states, simd.splat(!UNITS));
        let states = simd.and(states, simd.splat(UNITS));
        (Run { lanes: Lanes { states, previous }, marks }, flags)
    }

    /// Runs any block.
    #[inline(always)]
    fn full(&mut self, lanes: Lanes<S::Bytes>, block: &[S::Bytes; 16]) -> Run<S::Bytes> {
        let simd = self.simd;
        let Lanes { mut states, mut previous } = lanes;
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
                        // A key with its low bit set is a piece of continuation, and one unit long.
                        simd.select(byte, 1, simd.splat(OPEN), steps)
                    };
                    steps = simd.select(states, OPEN, if_open, steps);
                    states = simd.and(states, simd.splat(UNITS));
                }
                *marks = push_mark(simd, *marks, simd.and(counted, steps), index);
                states = simd.min(counted, simd.or(states, simd.and(steps, simd.splat(!MARK))));
            });
        }
        // Whether a short cut would have done is not known here, so it gets another try now and then.
        self.full_blocks = if self.full_blocks < 9 { self.full_blocks + 1 } else { 1 };
        Run { lanes: Lanes { states, previous }, marks }
    }

    /// The bytes that hold the key of step `index`: `(None, byte)` if the key is that whole byte, and
    /// `(Some(before), byte)` if it starts in the high nibble of `before`. It also updates `previous`.
    #[inline(always)]
    fn key(bytes: &[S::Bytes], index: usize, previous: &mut S::Bytes) -> (Option<S::Bytes>, S::Bytes) {
        let byte = bytes[if Self::BY_NIBBLE { index / 2 } else { index }];
        let before = std::mem::replace(previous, byte);
        let starts_mid_byte = Self::BY_NIBBLE && index.is_multiple_of(2);
        (starts_mid_byte.then_some(before), byte)
    }

    #[inline(always)]
    fn steps(simd: S, table: &Lookup, before: Option<S::Bytes>, byte: S::Bytes) -> S::Bytes {
        match before {
            Some(before) => simd.lookup_across(table, before, byte),
            None => simd.lookup(table, byte),
        }
    }
}

/// Shifts the top bit of `marked` into `marks`, from the top.
///
/// Begin with `marks` at zero, and call this for `index` 0 to 7. Each call's bit then ends up as bit `index`.
#[inline(always)]
fn push_mark<S: Simd>(simd: S, marks: S::Bytes, marked: S::Bytes, index: usize) -> S::Bytes {
    let marked = simd.and(marked, simd.splat(MARK));
    // x86 has no shift of bytes. Both values are even, so their average is `(marks + marked) >> 1` with no rounding.
    if index < 7 { simd.average(marks, marked) } else { simd.or(marks, marked) }
}

/// Tries to make the table's two halves equal, so that AVX-512 looks it up with one permute.
///
/// Where two keys differ only in the top bit and both are captures in `scan`, which are rare, they get one flagged
/// step.
pub(super) const fn with_equal_halves(mut steps: [u8; 256], scan: [u8; 256]) -> [u8; 256] {
    let mut key = 0;
    while key < 128 {
        if scan[key] & scan[key + 128] & MARK != 0 && steps[key] != steps[key + 128] {
            steps[key] |= RUN_AGAIN;
            steps[key + 128] = steps[key];
        }
        key += 1;
    }
    steps
}

/// Replaces each mark with a flag.
pub(super) const fn without_marks(mut steps: [u8; 256]) -> [u8; 256] {
    let mut key = 0;
    while key < steps.len() {
        if steps[key] & MARK != 0 {
            steps[key] = steps[key] & !MARK | RUN_AGAIN;
        }
        key += 1;
    }
    steps
}
