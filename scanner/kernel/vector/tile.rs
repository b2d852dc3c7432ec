//! Vector framing: a tile of the stream is cut into stretches, and each byte lane frames one.

use std::ops::ControlFlow;

use super::machine::{Lanes, Machine};
use super::marks::{self, BitScale};
use super::simd::Simd;
use super::stretches::{MOST_BLOCKS, Stretches};
use crate::kernel::batch::{Sink, WINDOW};
use crate::kernel::choice::Tile;
use crate::kernel::list::{List, Storage};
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
    // With 4-bit units the machine runs one nibble behind the bytes, since a key may span two of them.
    let lag = usize::from(nibbles == 1);
    let block_bytes = Stretches::<S, T, ALL>::BLOCK;
    let block_marks = Machine::<S, T, ALL>::MARKS;
    let stretches = Stretches::<S, T, ALL>::new(span.bytes);
    let blocks = stretches.blocks;

    let mut checkpoint_storage = Storage::<_, MOST_BLOCKS>::uninit();
    let mut mark_storage = Storage::<_, { 4 * MOST_BLOCKS }>::uninit();
    // The lanes' states after each block.
    let mut checkpoints = List::new(&mut checkpoint_storage);
    let mut marks = List::new(&mut mark_storage);

    // Every lane takes the first lane's state as its guess. In a long run of one token a wrong framing may never meet
    // the right one, and there this guess is right if the token's length divides the stretch.
    let first_state = (cursor.at / nibbles + lag) as u8 * UNIT + u8::from(cursor.open) * OPEN;
    let mut entry = Lanes { states: simd.splat(first_state), previous: simd.splat(0) };
    // The first pass uses this many blocks only to find a likely framing. The second pass always runs them again.
    let warm_up = blocks.min(if nibbles == 4 { 1 } else { 2 });
    let mut machine = Machine::<S, T, ALL>::new(simd);
    // The blocks to run before giving up on the lanes that are still wrong: about three passes.
    let mut budget = 3 * blocks + 8;
    // Each round is one pass. The result is how many lanes, from the first, are known to be right.
    let exact_lanes = loop {
        let first_pass = checkpoints.is_empty();
        let mut lanes = entry;
        for index in 0..blocks {
            let run = machine.run(lanes, &stretches.block(simd, index), first_pass && index < warm_up);
            lanes = run.lanes;
            budget = budget.saturating_sub(1);
            if first_pass {
                stretches.prefetch(simd, index);
                marks.extend(run.marks, block_marks);
                checkpoints.extend([lanes.states], 1);
                continue;
            }
            marks[index * block_marks..][..block_marks].copy_from_slice(&run.marks[..block_marks]);
            let earlier = std::mem::replace(&mut checkpoints[index], lanes.states);
            // Once every lane has met its earlier run, the rest of this pass would repeat that run.
            if index + 1 >= warm_up && simd.first_difference(earlier, lanes.states) >= stretches.lanes {
                break;
            }
        }
        // In the next pass, each lane starts in the state that the lane before it ended in.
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

    debug_assert!(exact_lanes >= 1, "the first lane never guesses");

    // The blocks to deliver, counted in stream order. They end early enough that the last token's window can be read.
    let mut done = (exact_lanes * blocks).min((span.bytes.len() + 1 - WINDOW) / block_bytes);
    let in_lane = |bytes: S::Bytes, lane: usize| simd.to_array(bytes).as_ref()[lane];
    // A scan also takes the span's very last block if it has no marks, so needs no window, and a token ends with it.
    // That leaves nothing for the scalar walk.
    if !ALL && exact_lanes * blocks * block_bytes == span.bytes.len() {
        let mut last_marks = simd.splat(0);
        for &marks in &marks[marks.len() - block_marks..] {
            last_marks = simd.or(last_marks, marks);
        }
        let ends_a_token = usize::from(in_lane(checkpoints[blocks - 1], exact_lanes - 1) / UNIT) == lag;
        done += usize::from(ends_a_token & (in_lane(last_marks, exact_lanes - 1) == 0));
    }
    debug_assert!(done >= 1, "a span that is worth a tile holds a block and a window");
    let scale = BitScale { first: 0u16.wrapping_sub(lag as u16), stride: nibbles as u16, dense: ALL };
    marks::deliver(simd, &marks, done * block_marks, scale, span, sink)?;

    let state = in_lane(checkpoints[(done - 1) % blocks], (done - 1) / blocks);
    let end = done * block_bytes;
    let cursor = Cursor { at: 2 * end + usize::from(state / UNIT) * nibbles - lag, open: state & OPEN != 0 };
    ControlFlow::Continue(Tile { end, cursor, converged: exact_lanes == stretches.lanes })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::batch::Batch;
    use crate::token::record::Place;
    use crate::{Arch, Decoder, Kernel, Mix, Record, Scanner, Synth};

    /// The bytes of a scan's largest tile, and of a decode's.
    fn whole_tiles(backend: Kernel) -> [usize; 2] {
        if backend.name() == "neon" { [8 << 10, 8 << 10] } else { [28 << 10, 16 << 10] }
    }

    fn records(arch: Arch, backend: Kernel, bytes: &[u8]) -> Vec<(u64, u128, Option<u64>)> {
        let mut captures = Vec::new();
        Scanner::with_kernel(arch, backend).feed(bytes, &mut captures);
        let mut tokens = Vec::new();
        Decoder::with_kernel(arch, backend).feed(bytes, &mut tokens);
        let captures = captures.iter().map(|capture| (capture.bit_offset(), capture.bits(), None));
        captures.chain(tokens.iter().map(|token| (token.bit_offset(), token.bits(), token.known_time()))).collect()
    }

    /// A whole tile takes a path of its own, with constant offsets. This test is small enough for an emulated CPU.
    #[test]
    fn whole_tiles_are_framed_in_vectors_and_agree_with_the_scalar_backend() {
        let (&scalar, vector_backends) = Kernel::available().split_last().unwrap();
        if let Ok(expected) = std::env::var("SQTT_TEST_KERNEL") {
            assert_eq!(vector_backends[0].name(), expected);
        }
        for &arch in Arch::all() {
            let file = Synth::new(arch).mix(Mix::Busy).bytes(32 << 10).to_vec();
            let bytes = &file[crate::Header::detect(&file).unwrap().first_token()..][..29 << 10];
            let expected = records(arch, scalar, bytes);
            for &backend in vector_backends {
                let routines = arch.entry_points().for_kernel(backend);
                for (framing, whole) in [routines.captures, routines.tokens].iter().zip(whole_tiles(backend)) {
                    let span = Span { bytes, place: Place::new(arch, 0) };
                    let sink = &mut |_: Batch| ControlFlow::Continue(());
                    let tile = framing.tile(span, Cursor::default(), sink).unwrap().continue_value().unwrap();
                    assert_eq!((tile.end, tile.converged), (whole, true), "{arch} on {backend}");
                }
                assert!(records(arch, backend, bytes) == expected, "{arch} on {backend}");
            }
        }
    }
}
