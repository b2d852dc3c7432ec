//! Vector framing: a tile of the stream is cut into stretches, and each byte lane frames one.

use std::marker::PhantomData;
use std::ops::ControlFlow;

use super::machine::{Lanes, Machine};
use super::marks::{self, Scale};
use super::simd::Simd;
use crate::kernel::batch::{List, Sink, WINDOW};
use crate::kernel::choice::Tile;
use crate::kernel::steps::{OPEN, Steps, UNIT};
use crate::kernel::walk::{Cursor, Span};
use crate::layout::Tables;

/// The longest stretch. It is an odd number of cache lines, so that the stretches fall in different cache sets.
const STRETCH: usize = 7 * 64;
const MOST_BLOCKS: usize = STRETCH / 16;

/// A tile's bytes, as one stretch for each lane.
struct Stretches<'a, S, T> {
    bytes: &'a [u8],
    /// The blocks in a stretch.
    blocks: usize,
    /// The lanes that have a stretch. The others repeat the last.
    lanes: usize,
    /// Where each lane's stretch starts. A whole stretch lies within `bytes` from there.
    starts: [u32; 64],
    shape: PhantomData<(S, T)>,
}

impl<'a, S: Simd, T: Tables> Stretches<'a, S, T> {
    /// The bytes of one stretch in a block, which has 16 bytes that start a key.
    const BLOCK: usize = if T::LAYOUT.unit == 16 { 32 } else { 16 };

    #[inline(always)]
    fn new(bytes: &'a [u8]) -> Self {
        let blocks = (bytes.len() / Self::BLOCK).div_ceil(S::LANES).min(STRETCH / Self::BLOCK);
        let stretch = blocks * Self::BLOCK;
        let lanes = (bytes.len() / stretch).min(S::LANES);
        assert!(lanes > 0);
        let mut starts = [0; 64];
        for (lane, start) in (0..).zip(&mut starts) {
            *start = u32::min(lane, lanes as u32 - 1) * stretch as u32;
        }
        Self { bytes, blocks, lanes, starts, shape: PhantomData }
    }

    #[inline(always)]
    fn row<const N: usize>(&self, lane: usize, block: usize) -> &'a [u8; N] {
        assert!(N == Self::BLOCK && block < self.blocks);
        let offset = self.starts[lane] as usize + block * N;
        // SAFETY: by the assertion the row lies within the lane's stretch, which `new` placed within `bytes`.
        unsafe { &*self.bytes.as_ptr().add(offset).cast() }
    }

    #[inline(always)]
    fn rows<const N: usize>(&self, lane: usize, block: usize) -> [&'a [u8; N]; 4] {
        [self.row(lane, block), self.row(lane + 16, block), self.row(lane + 32, block), self.row(lane + 48, block)]
    }

    /// A block: vector `i` holds byte, or 16-bit unit, `i` of every lane.
    #[inline(always)]
    fn block(&self, simd: S, block: usize) -> [S::Bytes; 16] {
        let mut rows = [simd.splat(0); 16];
        for (lane, row) in rows.iter_mut().enumerate() {
            *row = if Self::BLOCK == 32 {
                simd.even_rows(self.rows(lane, block))
            } else {
                simd.rows(self.rows(lane, block))
            };
        }
        simd.transpose(rows)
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
    let mut checkpoints = List::<S::Bytes, MOST_BLOCKS>::new();
    let mut marks = List::<S::Bytes, { 4 * MOST_BLOCKS }>::new();

    // Guessing the first lane's state is right for a run of equal tokens, which no wrong framing might ever leave.
    let first_state = (cursor.at / nibbles + lag) as u8 * UNIT + u8::from(cursor.open) * OPEN;
    let mut entry = Lanes { states: simd.splat(first_state), previous: simd.splat(0) };
    // So many blocks of the first pass only serve to find the framing, and are always run again.
    let warm_up = blocks.min(if nibbles == 4 { 1 } else { 2 });
    let mut budget = 3 * blocks + 8;
    let exact_lanes = loop {
        let (first_pass, mut lanes, mut eventful) = (checkpoints.is_empty(), entry, false);
        for index in 0..blocks {
            let block = stretches.block(simd, index);
            let mut run = None;
            if !eventful && Machine::<S, T, ALL>::EVENTS != 0 {
                let mut quick = Machine::<S, T, ALL>::quick(simd, lanes, &block);
                quick.eventful &= !(first_pass && index < warm_up);
                run = if quick.eventful { None } else { Some(quick) };
            }
            let run = match run {
                Some(run) => run,
                None => Machine::<S, T, ALL>::full(simd, lanes, &block),
            };
            (lanes, eventful, budget) = (run.lanes, run.eventful, budget.saturating_sub(1));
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
