//! The operations that an instruction set supplies, and what is built from them alone.

use std::hint::black_box;

use super::lookup::Lookup;
use crate::kernel::batch::Batch;
use crate::kernel::list::List;

/// Storage for a batch of starts.
pub(super) type Starts<'a> = List<'a, u16, { Batch::CAPACITY }>;

/// Vectors of bytes. A value of the implementing type proves that the CPU has the instructions.
///
/// Every method is inlined into a function that enables those instructions. A closure might not be, and would then
/// call each intrinsic as a function, so no closure may use one.
pub(super) trait Simd: Copy {
    /// The bytes in a vector: a multiple of 16, and at most 64.
    const LANES: usize;

    /// `[u8; LANES]`.
    type Array: Copy + AsRef<[u8]> + AsMut<[u8]>;
    type Bytes: Copy;

    fn splat(self, byte: u8) -> Self::Bytes;
    fn to_array(self, bytes: Self::Bytes) -> Self::Array;
    fn load(self, array: Self::Array) -> Self::Bytes;

    /// Joins the first `LANES / 16` of `rows` into one vector.
    fn rows(self, rows: [&[u8; 16]; 4]) -> Self::Bytes;
    /// As `rows`, but takes only the even bytes of each row.
    fn even_rows(self, rows: [&[u8; 32]; 4]) -> Self::Bytes;
    /// Within each 16 lanes, interleaves the low halves of `a` and `b`, and their high halves.
    fn zip(self, a: Self::Bytes, b: Self::Bytes) -> [Self::Bytes; 2];

    fn and(self, a: Self::Bytes, b: Self::Bytes) -> Self::Bytes;
    fn or(self, a: Self::Bytes, b: Self::Bytes) -> Self::Bytes;
    fn xor(self, a: Self::Bytes, b: Self::Bytes) -> Self::Bytes;
    fn sub(self, a: Self::Bytes, b: Self::Bytes) -> Self::Bytes;
    fn min(self, a: Self::Bytes, b: Self::Bytes) -> Self::Bytes;
    /// `(a + b + 1) / 2`, with no overflow.
    fn average(self, a: Self::Bytes, b: Self::Bytes) -> Self::Bytes;
    fn high_nibbles(self, bytes: Self::Bytes) -> Self::Bytes;
    /// `table[nibble]`, for nibbles below 16.
    fn shuffle(self, table: &[u8; 16], nibbles: Self::Bytes) -> Self::Bytes;

    /// In each lane, `if bytes & bit != 0 { yes } else { no }`. `bit` must be a power of two.
    fn select(self, bytes: Self::Bytes, bit: u8, yes: Self::Bytes, no: Self::Bytes) -> Self::Bytes;
    /// The first lane in which `a` and `b` differ, or at least `LANES` if none does.
    fn first_difference(self, a: Self::Bytes, b: Self::Bytes) -> usize;

    /// Asks for a cache line, which need not be mapped.
    fn prefetch(self, address: *const u8);

    /// The entry for the key in each lane.
    #[inline(always)]
    fn lookup(self, table: &Lookup, keys: Self::Bytes) -> Self::Bytes {
        self.lookup_nibbles(table, self.and(keys, self.splat(0x0F)), self.high_nibbles(keys))
    }

    /// The entry for the key made of the high nibble of `before` and the low nibble of `after`.
    #[inline(always)]
    fn lookup_across(self, table: &Lookup, before: Self::Bytes, after: Self::Bytes) -> Self::Bytes {
        self.lookup_nibbles(table, self.high_nibbles(before), self.and(after, self.splat(0x0F)))
    }

    #[inline(always)]
    fn lookup_nibbles(self, table: &Lookup, low: Self::Bytes, high: Self::Bytes) -> Self::Bytes {
        let mut entries = self.shuffle(&table.base, low);
        for term in &table.terms[..table.term_count] {
            entries = self.xor(entries, self.and(self.shuffle(&term.low, low), self.shuffle(&term.high, high)));
        }
        entries
    }

    /// Appends `first + stride * i` for each set bit `i`, where many are set. `starts` has room for 256.
    #[inline(always)]
    fn list_dense(self, starts: &mut Starts, bits: &[u8; 32], first: u16, stride: u16) {
        let mut bases = [first; 8];
        // Without `black_box`, the compiler would broadcast a new base for every byte instead of adding this.
        let step = black_box([8 * stride; 8]);
        starts.extend_each(bits, |byte| {
            let mut eight = SET_BITS[usize::from(byte)].0;
            for lane in 0..8 {
                eight[lane] = bases[lane].wrapping_add(eight[lane] * stride);
                bases[lane] = bases[lane].wrapping_add(step[lane]);
            }
            (eight, byte.count_ones() as usize)
        });
    }

    /// As `list_dense`, for one word where few bits are set.
    #[inline(always)]
    fn list_sparse(self, starts: &mut Starts, mut bits: u64, first: u16, stride: u16) {
        loop {
            // Four are always written, which spares a branch on each bit. Only `count` of them are kept.
            let mut four = [0; 4];
            let count = bits.count_ones();
            for start in &mut four {
                *start = first.wrapping_add(bits.trailing_zeros() as u16 * stride);
                bits &= bits.wrapping_sub(1);
            }
            starts.extend(four, count as usize);
            if bits == 0 {
                return;
            }
        }
    }

    /// Transposes the 16×16 bytes that each 16 lanes of `rows` hold.
    #[inline(always)]
    fn transpose(self, rows: [Self::Bytes; 16]) -> [Self::Bytes; 16] {
        self.interleave(self.interleave(self.interleave(self.interleave(rows))))
    }

    /// Zips each row with the one 8 further on. Written as `row << 4 | column`, a byte's position rotates left by one
    /// bit, so four rounds swap rows and columns.
    #[inline(always)]
    fn interleave(self, rows: [Self::Bytes; 16]) -> [Self::Bytes; 16] {
        let mut zipped = rows;
        for row in 0..8 {
            [zipped[2 * row], zipped[2 * row + 1]] = self.zip(rows[row], rows[row + 8]);
        }
        zipped
    }

    /// Moves each byte up one lane, and puts `first` in the lowest.
    #[inline(always)]
    fn shift_lanes(self, bytes: Self::Bytes, first: u8) -> Self::Bytes {
        let from = self.to_array(bytes);
        let mut to = self.to_array(self.splat(first));
        to.as_mut()[1..].copy_from_slice(&from.as_ref()[..Self::LANES - 1]);
        self.load(to)
    }

    #[inline(always)]
    fn is_zero(self, bytes: Self::Bytes) -> bool {
        self.first_difference(bytes, self.splat(0)) >= Self::LANES
    }
}

/// A row of a table that never straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub(super) struct Row(pub(super) [u16; 8]);

/// The indices of each byte's set bits.
pub(super) const SET_BITS: &[Row; 256] = &{
    let mut table = [Row([0; 8]); 256];
    let mut byte = 0;
    while byte < table.len() {
        let mut left = byte;
        let mut count = 0;
        while left != 0 {
            table[byte].0[count] = left.trailing_zeros() as u16;
            left &= left - 1;
            count += 1;
        }
        byte += 1;
    }
    table
};

/// Defines inlined methods of a backend, and puts **each body in an `unsafe` block**.
///
/// A body may be unsafe for one reason only: it calls intrinsics that take and return registers, which need nothing
/// but the CPU's support. A method that uses a pointer, a transmute or assembly is written out, with its own reason.
macro_rules! unsafe_intrinsics {
    ($($visibility:vis fn $name:ident($self:ident $(, $argument:tt: $type:ty)*) $(-> $result:ty)? $body:block)*) => {$(
        #[inline(always)]
        $visibility fn $name($self $(, $argument: $type)*) $(-> $result)? {
            // SAFETY: `self` proves that the CPU has these instructions, and they touch only registers.
            unsafe { $body }
        }
    )*};
}
pub(super) use unsafe_intrinsics;

/// A `for` loop that is always unrolled. The compiler will not unroll a long body, and then branches on the index.
macro_rules! unrolled {
    (for $index:ident in 0..2 $body:block) => { unrolled!($index $body 0 1) };
    (for $index:ident in 0..4 $body:block) => { unrolled!($index $body 0 1 2 3) };
    (for $index:ident in 0..8 $body:block) => { unrolled!($index $body 0 1 2 3 4 5 6 7) };
    ($index:ident $body:block $($round:literal)*) => {$({
        let $index: usize = $round;
        $body
    })*};
}
pub(super) use unrolled;
