//! Vector framing: a tile of the stream is cut into stretches, and each byte lane frames one.

use std::hint::black_box;
use std::marker::PhantomData;
use std::ops::ControlFlow;

use super::machine::{Lanes, Machine};
use super::marks::{self, Scale};
use super::simd::Simd;
use crate::kernel::batch::{Sink, WINDOW};
use crate::kernel::choice::Tile;
use crate::kernel::list::{List, Room};
use crate::kernel::steps::{OPEN, Steps, UNIT};
use crate::kernel::walk::{Cursor, Span};
use crate::layout::Tables;

const MOST_BLOCKS: usize = 56;

/// A tile's bytes, as one stretch for each lane.
struct Stretches<'a, S, T> {
    bytes: &'a [u8],
    /// The blocks in a stretch.
    blocks: usize,
    /// The lanes that have a stretch. The others repeat the last.
    lanes: usize,
    /// Where each lane's stretch starts. None is later than the last lane's.
    starts: [u32; 64],
    shape: PhantomData<(S, T)>,
}

impl<'a, S: Simd, T: Tables> Stretches<'a, S, T> {
    /// The bytes of one stretch in a block, which has 16 bytes that start a key.
    const BLOCK: usize = if T::LAYOUT.unit == 16 { 32 } else { 16 };

    /// The longest stretch. It is no power of two, so that the stretches fall in different cache sets.
    const LONGEST: usize = if S::LANES == 64 { 7 * 64 } else { 16 * MOST_BLOCKS };
    const WHOLE_TILE: [u32; 64] = starts(S::LANES, Self::LONGEST);

    #[inline(always)]
    fn new(bytes: &'a [u8]) -> Self {
        let blocks = (bytes.len() / Self::BLOCK).div_ceil(S::LANES).min(Self::LONGEST / Self::BLOCK);
        let lanes = (bytes.len() / (blocks * Self::BLOCK)).min(S::LANES);
        Self { bytes, blocks, lanes, starts: starts(lanes, blocks * Self::BLOCK), shape: PhantomData }
    }

    /// A block: vector `i` holds byte, or 16-bit unit, `i` of every lane.
    #[inline(always)]
    fn block(&self, simd: S, block: usize) -> [S::Bytes; 16] {
        let bytes = &self.bytes[block * Self::BLOCK..];
        // In a whole tile the offsets are constants, and need no loads of their own. Hiding the others from the
        // compiler keeps it from unpacking all 64 onto the stack for every tile.
        let whole = self.blocks * Self::BLOCK == Self::LONGEST && self.lanes == S::LANES;
        simd.transpose(if whole {
            Self::rows(simd, bytes, &Self::WHOLE_TILE)
        } else {
            Self::rows(simd, bytes, black_box(&self.starts))
        })
    }

    #[inline(always)]
    fn rows(simd: S, bytes: &[u8], starts: &[u32; 64]) -> [S::Bytes; 16] {
        assert!(starts[63] as usize + Self::BLOCK <= bytes.len());
        // Written out, since the compiler would leave a loop rolled, and the rows in memory.
        macro_rules! rows {
            ($($lane:literal)*) => {
                // SAFETY: `starts` never falls, and by the assertion a block at the last of them lies within `bytes`.
                unsafe { [$(Self::row(simd, bytes.as_ptr(), starts, $lane)),*] }
            };
        }
        rows!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    }

    /// The rows of `lane` and of every 16th after it.
    ///
    /// # Safety
    ///
    /// A block must be readable at each of `starts` from `base`.
    #[inline(always)]
    unsafe fn row(simd: S, base: *const u8, starts: &[u32; 64], lane: usize) -> S::Bytes {
        let (a, b) = (base.wrapping_add(starts[lane] as usize), base.wrapping_add(starts[lane + 16] as usize));
        let (c, d) = (base.wrapping_add(starts[lane + 32] as usize), base.wrapping_add(starts[lane + 48] as usize));
        // SAFETY: the caller's promise.
        unsafe {
            match Self::BLOCK {
                32 => simd.even_rows([&*a.cast(), &*b.cast(), &*c.cast(), &*d.cast()]),
                _ => simd.rows([&*a.cast(), &*b.cast(), &*c.cast(), &*d.cast()]),
            }
        }
    }

    /// Fetches one block's share of the next tile, in address order. The hardware cannot follow so many stretches.
    #[inline(always)]
    fn prefetch(&self, simd: S, block: usize) {
        let share = self.bytes.as_ptr().wrapping_add((self.blocks + block) * Self::BLOCK * S::LANES);
        for line in 0..Self::BLOCK * S::LANES / 64 {
            simd.prefetch(share.wrapping_add(64 * line));
        }
    }
}

/// Where each lane starts, if so many have a stretch of this length.
#[inline(always)]
const fn starts(lanes: usize, stretch: usize) -> [u32; 64] {
    let (mut starts, mut lane, last) = ([0; 64], 0, lanes as u32 - 1);
    while lane < 64 {
        starts[lane as usize] = if lane < last { lane } else { last } * stretch as u32;
        lane += 1;
    }
    starts
}

/// Frames a tile at the start of `span`, which has at least `Framing::SMALLEST_TILE` bytes.
///
/// Only the first lane knows where its first token starts. The others guess, which soon stops mattering: two framings
/// that meet once agree from there on. Each lane then starts again from where the one before it ended, until it meets
/// its earlier run. The result is exact when every lane started where its predecessor ended.
#[inline(always)]
pub(super) fn frame<S: Simd, T: Tables, const ALL: bool>(
    simd: S,
    span: Span,
    cursor: Cursor,
    sink: Sink,
) -> ControlFlow<Cursor, Tile> {
    let nibbles = Steps::<T, ALL>::NIBBLES;
    let lag = usize::from(nibbles == 1);
    let (block_bytes, block_marks) = (Stretches::<S, T>::BLOCK, Machine::<S, T, ALL>::MARKS);
    let stretches = Stretches::<S, T>::new(span.bytes);
    let blocks = stretches.blocks;

    // The lanes' states after each block, and their marks.
    let mut room = (Room::<_, MOST_BLOCKS>::uninit(), Room::<_, { 4 * MOST_BLOCKS }>::uninit());
    let (mut checkpoints, mut marks) = (List::new(&mut room.0), List::new(&mut room.1));

    // Guessing the first lane's state is right for a run of equal tokens, which no wrong framing might ever leave.
    let first_state = (cursor.at / nibbles + lag) as u8 * UNIT + u8::from(cursor.open) * OPEN;
    let mut entry = Lanes { states: simd.splat(first_state), previous: simd.splat(0) };
    // So many blocks of the first pass only serve to find the framing, and are always run again.
    let warm_up = blocks.min(if nibbles == 4 { 1 } else { 2 });
    let mut machine = Machine::<S, T, ALL>::new(simd);
    let mut budget = 3 * blocks + 8;
    let exact_lanes = loop {
        let (first_pass, mut lanes) = (checkpoints.is_empty(), entry);
        for index in 0..blocks {
            let run = machine.run(lanes, &stretches.block(simd, index), first_pass && index < warm_up);
            (lanes, budget) = (run.lanes, budget.saturating_sub(1));
            if first_pass {
                stretches.prefetch(simd, index);
                marks.extend(run.marks, block_marks);
                checkpoints.extend([lanes.states], 1);
                continue;
            }
            marks[index * block_marks..][..block_marks].copy_from_slice(&run.marks[..block_marks]);
            let earlier = std::mem::replace(&mut checkpoints[index], lanes.states);
            if index + 1 >= warm_up && simd.first_difference(earlier, lanes.states) >= stretches.lanes {
                break;
            }
        }
        let states = simd.shift_lanes(checkpoints[blocks - 1], first_state);
        if first_pass {
            entry.previous = simd.shift_lanes(lanes.previous, 0);
        } else {
            let exact_lanes = simd.first_difference(states, entry.states);
            if exact_lanes >= stretches.lanes || budget == 0 {
                break exact_lanes.min(stretches.lanes);
            }
        }
        entry.states = states;
    };

    // Stop at a block's end that leaves room for the window of the last token.
    let done = (exact_lanes * blocks).min((span.bytes.len() + 1 - WINDOW) / block_bytes);
    let scale = Scale { first: 0u16.wrapping_sub(lag as u16), stride: nibbles as u16, dense: ALL };
    marks::deliver(simd, &marks, done * block_marks, scale, span, sink)?;

    let state = simd.to_array(checkpoints[(done - 1) % blocks]).as_ref()[(done - 1) / blocks];
    let end = done * block_bytes;
    let cursor = Cursor { at: 2 * end + usize::from(state / UNIT) * nibbles - lag, open: state & OPEN != 0 };
    ControlFlow::Continue(Tile { end, cursor, converged: exact_lanes == stretches.lanes })
}
