//! From the lanes' marks to token starts in stream order.

use std::ops::ControlFlow;

use super::simd::{Simd, Starts};
use crate::kernel::batch::{Batch, Sink};
use crate::kernel::list::Room;
use crate::kernel::walk::Span;

/// The bytes of a bitmap with a bit for each nibble of the largest tile, and room to overrun it by a row.
const BITMAP: usize = Span::LIMIT / 4 + 64;

/// What the bits of a tile's bitmap stand for.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    /// The nibble of bit 0, wrapping.
    pub(super) first: u16,
    /// The nibbles from one bit to the next.
    pub(super) stride: u16,
    /// Most words have many bits set.
    pub(super) dense: bool,
}

/// Delivers the starts of the first `len` bytes of marks in stream order, where all of one lane precedes the next.
#[inline(always)]
pub(super) fn deliver<S: Simd>(
    simd: S,
    marks: &[S::Bytes],
    len: usize,
    scale: Scale,
    span: Span,
    sink: Sink,
) -> ControlFlow<usize> {
    let mut any = simd.splat(0);
    for &marks in marks {
        any = simd.or(any, marks);
    }
    if simd.is_zero(any) {
        return ControlFlow::Continue(());
    }
    let mut room = Room::uninit();
    let bitmap = to_stream_order(simd, marks, len, &mut room);

    let mut room = Room::uninit();
    let (mut starts, mut first) = (Starts::new(&mut room), scale.first);
    for group in bitmap {
        if *group == [0; 32] {
            first = first.wrapping_add(256 * scale.stride);
            continue;
        }
        if scale.dense {
            simd.list_dense(&mut starts, group, first, scale.stride);
        } else {
            for (index, &word) in (0..).zip(group.as_chunks().0) {
                simd.list_sparse(
                    &mut starts,
                    u64::from_le_bytes(word),
                    first.wrapping_add(64 * index * scale.stride),
                    scale.stride,
                );
            }
        }
        first = first.wrapping_add(256 * scale.stride);
        if starts.len() > Batch::CAPACITY - 256 {
            span.deliver(&starts, sink)?;
            starts.clear();
        }
    }
    span.deliver(&starts, sink)
}

/// Puts byte `lane` of `marks[index]` at `lane * marks.len() + index`, and pads the first `len` bytes with zeros.
#[inline(always)]
fn to_stream_order<'a, S: Simd>(
    simd: S,
    marks: &[S::Bytes],
    len: usize,
    room: &'a mut Room<u8, BITMAP>,
) -> &'a [[u8; 32]] {
    let (bitmap, pitch) = (room.as_mut_ptr(), marks.len());
    assert!(len <= S::LANES * pitch && S::LANES * pitch + 32 <= BITMAP);
    // A short last group overruns into the next lane, so it goes first and is then overwritten.
    for (group, columns) in marks.chunks(16).enumerate().rev() {
        let mut square = [simd.splat(0); 16];
        for (index, column) in square.iter_mut().enumerate() {
            *column = columns[index.min(columns.len() - 1)];
        }
        let (rows, mut to) = (simd.transpose(square), bitmap.wrapping_add(16 * group));
        for quarter in 0..S::LANES / 16 {
            for &row in &rows {
                let row = simd.to_array(row).as_ref().as_chunks::<16>().0[quarter];
                // SAFETY: the row starts within the first `LANES * pitch` bytes, and the assertion leaves 32 after them.
                unsafe { to.cast::<[u8; 16]>().write(row) };
                to = to.wrapping_add(pitch);
            }
        }
    }
    // SAFETY: the rows cover the first `LANES * pitch` bytes, and so by the assertion the first `len`, with room after.
    unsafe {
        bitmap.add(len).write_bytes(0, 32);
        std::slice::from_raw_parts(bitmap.cast(), len.div_ceil(32))
    }
}
