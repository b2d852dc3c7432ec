//! Vector framing: a tile of the stream is cut into stretches, and each byte lane frames one.

use std::ops::ControlFlow;

use super::machine::{Lanes, Machine};
use super::marks::{self, Scale};
use super::simd::Simd;
use super::stretches::{MOST_BLOCKS, Stretches};
use crate::kernel::batch::{Sink, WINDOW};
use crate::kernel::choice::Tile;
use crate::kernel::list::{List, Room};
use crate::kernel::steps::{OPEN, Steps, UNIT};
use crate::kernel::walk::{Cursor, Span};
use crate::tables::layout::Tables;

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
) -> ControlFlow<usize, Tile> {
    let nibbles = Steps::<T, ALL>::NIBBLES;
    let lag = usize::from(nibbles == 1);
    let (block_bytes, block_marks) = (Stretches::<S, T, ALL>::BLOCK, Machine::<S, T, ALL>::MARKS);
    let stretches = Stretches::<S, T, ALL>::new(span.bytes);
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
    let mut done = (exact_lanes * blocks).min((span.bytes.len() + 1 - WINDOW) / block_bytes);
    let in_lane = |bytes: S::Bytes, lane: usize| simd.to_array(bytes).as_ref()[lane];
    // But a last block with nothing to report needs no window, and nothing is left to walk if a token ends with it.
    if !ALL && exact_lanes * blocks * block_bytes == span.bytes.len() {
        let mut last_marks = simd.splat(0);
        for &marks in &marks[marks.len() - block_marks..] {
            last_marks = simd.or(last_marks, marks);
        }
        let ends = usize::from(in_lane(checkpoints[blocks - 1], exact_lanes - 1) / UNIT) == lag;
        done += usize::from(ends & (in_lane(last_marks, exact_lanes - 1) == 0));
    }
    let scale = Scale { first: 0u16.wrapping_sub(lag as u16), stride: nibbles as u16, dense: ALL };
    marks::deliver(simd, &marks, done * block_marks, scale, span, sink)?;

    let state = in_lane(checkpoints[(done - 1) % blocks], (done - 1) / blocks);
    let end = done * block_bytes;
    let cursor = Cursor { at: 2 * end + usize::from(state / UNIT) * nibbles - lag, open: state & OPEN != 0 };
    ControlFlow::Continue(Tile { end, cursor, converged: exact_lanes == stretches.lanes })
}
