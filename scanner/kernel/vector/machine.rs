//! The framing machine, run in every byte lane at once.
//!
//! A lane's state is the latest token's step, counted down by [`UNIT`] for each unit that has passed. A token starts
//! where it is below [`UNIT`].

use std::marker::PhantomData;

use super::lookup::Lookup;
use super::simd::Simd;
use crate::kernel::steps::{MARK, OPEN, Steps, UNIT};
use crate::layout::Tables;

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
    /// Some lane met what [`Machine::quick`] cannot handle.
    pub(super) eventful: bool,
}

/// The machine of one generation, on one instruction set.
pub(super) struct Machine<S, T, const ALL: bool>(PhantomData<(S, T)>);

impl<S: Simd, T: Tables, const ALL: bool> Machine<S, T, ALL> {
    const CLOSED: &'static Lookup = &Lookup::new(Steps::<T, ALL>::CLOSED);
    const OPENED: &'static Lookup = &Lookup::new(Steps::<T, ALL>::OPENED);
    const BY_NIBBLE: bool = Steps::<T, ALL>::NIBBLES == 1;

    /// The vectors of marks that a block gives.
    pub(super) const MARKS: usize = if Self::BY_NIBBLE { 4 } else { 2 };
    /// What [`quick`](Self::quick) leaves out. If that is nothing, it is the same as [`full`](Self::full).
    pub(super) const EVENTS: u8 = if ALL { 0 } else { MARK } | if Steps::<T, ALL>::CONTINUES { OPEN } else { 0 };

    /// Runs a block as if it had no continuation and, in a scan, no capture. It is right unless `eventful`.
    #[inline(always)]
    pub(super) fn quick(simd: S, lanes: Lanes<S::Bytes>, block: &[S::Bytes; 16]) -> Run<S::Bytes> {
        Self::run(simd, lanes, block, ALL, false)
    }

    /// Runs any block.
    #[inline(always)]
    pub(super) fn full(simd: S, lanes: Lanes<S::Bytes>, block: &[S::Bytes; 16]) -> Run<S::Bytes> {
        Self::run(simd, lanes, block, true, Steps::<T, ALL>::CONTINUES)
    }

    #[inline(always)]
    fn run(simd: S, lanes: Lanes<S::Bytes>, block: &[S::Bytes; 16], mark: bool, continues: bool) -> Run<S::Bytes> {
        let Lanes { mut states, mut previous } = lanes;
        let (mut marks, mut seen) = ([simd.splat(0); 4], states);
        for (marks, bytes) in marks.iter_mut().zip(block.chunks_exact(16 / Self::MARKS)) {
            for index in 0..8 {
                let byte = bytes[if Self::BY_NIBBLE { index / 2 } else { index }];
                let before = (Self::BY_NIBBLE && index % 2 == 0).then_some(previous);
                let mut steps = Self::steps(simd, Self::CLOSED, before, byte);
                if continues {
                    steps = simd.select(simd.has(states, OPEN), Self::steps(simd, Self::OPENED, before, byte), steps);
                }
                let starting = simd.less(states, simd.splat(UNIT));
                states = simd.select(starting, steps, simd.sub(states, simd.splat(UNIT)));
                if mark {
                    *marks = simd.note(*marks, simd.both(starting, simd.has(steps, MARK)), index);
                }
                (seen, previous) = (simd.or(seen, states), byte);
            }
        }
        let eventful = Self::EVENTS != 0 && !simd.is_zero(simd.and(seen, simd.splat(Self::EVENTS)));
        Run { lanes: Lanes { states, previous }, marks, eventful }
    }

    /// The steps for the keys in `byte`, or for those that start in the middle of the byte `before` it.
    #[inline(always)]
    fn steps(simd: S, table: &Lookup, before: Option<S::Bytes>, byte: S::Bytes) -> S::Bytes {
        match before {
            Some(before) => simd.lookup_across(table, before, byte),
            None => simd.lookup(table, byte),
        }
    }
}
