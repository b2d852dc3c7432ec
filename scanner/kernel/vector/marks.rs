//! From the lanes' marks to token starts in stream order.

use std::ops::ControlFlow;

use super::simd::{Simd, Starts};
use crate::kernel::batch::{Batch, Sink};
use crate::kernel::list::Storage;
use crate::kernel::walk::Span;

/// The bytes of a bitmap with a bit for each nibble of the largest tile, and room to overrun it by a row.
const BITMAP: usize = Span::LIMIT / 4 + 64;

/// What the bits of a tile's bitmap stand for.
#[derive(Clone, Copy)]
pub(super) struct BitScale {
    /// The nibble that bit 0 stands for. It is -1, wrapped, where the machine runs a nibble behind.
    pub(super) first: u16,
    /// The nibbles from one bit to the next.
    pub(super) stride: u16,
    /// Most words have many bits set.
    pub(super) dense: bool,
}

/// Gives the marked starts to `sink` in stream order: all of the first lane's, then all of the second's, and so on.
///
/// In that order the marks form a bitmap, of which only the first `len` bytes count.
#[inline(always)]
pub(super) fn deliver<S: Simd>(
    simd: S,
    marks: &[S::Bytes],
    len: usize,
    scale: BitScale,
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
    let mut storage = Storage::uninit();
    let bitmap = to_stream_order(simd, marks, len, &mut storage);

    let mut storage = Storage::uninit();
    let mut starts = Starts::new(&mut storage);
    let mut first = scale.first;
    for group in bitmap {
        if *group == [0; 32] {
            first = first.wrapping_add(256 * scale.stride);
            continue;
        }
        if scale.dense {
            simd.list_dense(&mut starts, group, first, scale.stride);
        } else {
            for (index, &word) in (0..).zip(group.as_chunks().0) {
                let first = first.wrapping_add(64 * index * scale.stride);
                simd.list_sparse(&mut starts, u64::from_le_bytes(word), first, scale.stride);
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
    storage: &'a mut Storage<u8, BITMAP>,
) -> &'a [[u8; 32]] {
    let bitmap = storage.as_mut_ptr();
    // The bytes of the bitmap that one lane fills.
    let pitch = marks.len();
    assert!(len <= S::LANES * pitch && S::LANES * pitch + 32 <= BITMAP);
    // Each lane is written 16 bytes at a time, so a short last group overruns into the next lane. Going backwards lets
    // that lane's first group overwrite the damage.
    for (group, columns) in marks.chunks(16).enumerate().rev() {
        let mut square = [simd.splat(0); 16];
        for (index, column) in square.iter_mut().enumerate() {
            *column = columns[index.min(columns.len() - 1)];
        }
        let rows = simd.transpose(square);
        let mut to = bitmap.wrapping_add(16 * group);
        for quarter in 0..S::LANES / 16 {
            for &row in &rows {
                let row = simd.to_array(row).as_ref().as_chunks::<16>().0[quarter];
                // SAFETY: the row starts within the first `LANES * pitch` bytes, and the assertion leaves 32 after
                // them.
                unsafe { to.cast::<[u8; 16]>().write(row) };
                to = to.wrapping_add(pitch);
            }
        }
    }
    // SAFETY: by the assertion, 32 bytes after the first `len` lie within the storage. The rows wrote the first `len`
    // and this writes those 32, so every byte of the slice is initialised.
    unsafe {
        bitmap.add(len).write_bytes(0, 32);
        std::slice::from_raw_parts(bitmap.cast(), len.div_ceil(32))
    }
}
