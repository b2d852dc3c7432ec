//! From the lanes' marks to token starts in stream order.

use std::ops::ControlFlow;

use super::simd::{Simd, Starts};
use crate::kernel::batch::{Batch, Sink};
use crate::kernel::walk::{Cursor, Span};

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
) -> ControlFlow<Cursor> {
    let mut any = simd.splat(0);
    for &marks in marks {
        any = simd.or(any, marks);
    }
    if simd.is_zero(any) {
        return ControlFlow::Continue(());
    }
    let mut bitmap = [0; BITMAP];
    to_stream_order(simd, marks, &mut bitmap);
    bitmap[len..][..32].fill(0);

    let (mut starts, mut first) = (Starts::new(), scale.first);
    for group in bitmap[..len.next_multiple_of(32)].as_chunks::<32>().0 {
        if *group == [0; 32] {
            first = first.wrapping_add(256 * scale.stride);
            continue;
        }
        for &word in group.as_chunks().0 {
            if scale.dense {
                simd.list_dense(&mut starts, u64::from_le_bytes(word), first, scale.stride);
            } else {
                simd.list_sparse(&mut starts, u64::from_le_bytes(word), first, scale.stride);
            }
            first = first.wrapping_add(64 * scale.stride);
        }
        if starts.len() > Batch::CAPACITY - 256 {
            span.deliver(&starts, sink)?;
            starts.clear();
        }
    }
    span.deliver(&starts, sink)
}

/// Writes byte `lane` of `marks[index]` to `bitmap[lane * marks.len() + index]`.
#[inline(always)]
fn to_stream_order<S: Simd>(simd: S, marks: &[S::Bytes], bitmap: &mut [u8; BITMAP]) {
    // A short last group overruns into the next lane, so it goes first and is then overwritten.
    for (group, columns) in marks.chunks(16).enumerate().rev() {
        let mut square = [simd.splat(0); 16];
        for (index, column) in square.iter_mut().enumerate() {
            *column = columns[index.min(columns.len() - 1)];
        }
        let rows = simd.transpose(square);
        for lane in 0..S::LANES {
            let row = simd.to_array(rows[lane % 16]);
            bitmap[lane * marks.len() + 16 * group..][..16].copy_from_slice(&row.as_ref()[lane / 16 * 16..][..16]);
        }
    }
}
