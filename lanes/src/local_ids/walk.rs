//! The one algorithm behind every kernel and both layouts.
//!
//! A position is a counter of three digits, fastest first. The kernel holds the counters of 32
//! consecutive items, a *batch*, in vectors. It stores them as the rows of one, two or four
//! threads, then adds 32 items to each counter. That step is split into digits beforehand, so a
//! digit wraps at most once and nothing is divided.
//!
//! The tiled layout is the same walk over tiles instead of items: a lane keeps its place within
//! the tile, and a carry out of X moves Y by a tile's height. The linear layout has 1×1 tiles.
//!
//! All arithmetic is modulo 2^16. A size of 65,536 thus reads as 0, and such a digit never wraps.

use super::{MAX_ITEMS, Order, vector::Vectors};

/// The items in a batch.
const BATCH: usize = 32;

/// For `n <= BATCH`, `n * reciprocal(d) >> RECIPROCAL_BITS` is `n / d`, and the product fits a `u16`.
pub(super) const RECIPROCAL_BITS: i32 = 10;

#[inline]
fn reciprocal(divisor: u32) -> u16 {
    const TABLE: [u16; BATCH + 1] = {
        let mut table = [0; BATCH + 1];
        let mut divisor = 1;
        while divisor <= BATCH {
            table[divisor] = (1u16 << RECIPROCAL_BITS).div_ceil(divisor as u16);
            divisor += 1;
        }
        table
    };
    TABLE.get(divisor as usize).copied().unwrap_or(0)
}

/// A tile's size, and where the items of a batch lie in an endless band of such tiles.
#[derive(Debug)]
#[repr(C, align(64))]
pub(super) struct Tile {
    number: [u16; BATCH],
    x: [u16; BATCH],
    y: [u16; BATCH],
    /// A power of two.
    width: u16,
    height: u16,
    per_batch: u16,
}

impl Tile {
    const ITEM: &Self = &Self::new(1, 1);
    pub const SQUARE: &Self = &Self::new(4, 4);

    const fn new(width: u16, height: u16) -> Self {
        let mut tile = Self {
            number: [0; BATCH],
            x: [0; BATCH],
            y: [0; BATCH],
            width,
            height,
            per_batch: BATCH as u16 / (width * height),
        };
        let mut lane = 0;
        while lane < BATCH {
            let item = lane as u16;
            tile.number[lane] = item / (width * height);
            tile.x[lane] = tile.number[lane] * width + item % width;
            tile.y[lane] = item / width % height;
            lane += 1;
        }
        tile
    }

    /// The tile that a thread of `simd` lanes covers.
    #[inline]
    pub fn of_thread(simd: u32) -> Option<&'static Self> {
        match simd {
            8 => Some(const { &Self::new(2, 4) }),
            16 => Some(Self::SQUARE),
            32 => Some(const { &Self::new(4, 8) }),
            _ => None,
        }
    }

    /// Whether whole tiles span `width`.
    #[inline]
    pub fn divides(&self, width: u32) -> bool {
        width & u32::from(self.width - 1) == 0
    }
}

/// The shape of one thread's part of the buffer.
#[derive(Clone, Copy, Debug)]
#[repr(align(4))]
pub(super) struct Block {
    pub lanes: u8,
    pub row_bytes: u8,
    pub rows: u8,
}

impl Block {
    #[inline]
    pub fn bytes(self) -> usize {
        usize::from(self.row_bytes) * usize::from(self.rows)
    }
}

/// The constants of one walk. Each array has an entry for each digit, fastest first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Walk {
    tile: &'static Tile,
    /// Where the middle digit starts.
    top: u16,
    /// What a carry adds to the middle digit.
    carry: u16,
    /// Where a digit wraps.
    size: [u16; 2],
    /// The reciprocal of that size in tiles.
    reciprocal: [u16; 2],
    /// One batch, split into digits.
    step: [u16; 3],
    /// The first digit's step less its size.
    wrapping_step: u16,
    /// The row that a digit is stored in.
    row: [u8; 3],
    /// No stored lane has a last digit above 0, as in most 2D groups.
    flat: bool,
}

impl Walk {
    /// Walks a group of `size` until `lanes` lanes, active or not, have a position.
    #[inline]
    pub fn linear(size: [u32; 3], order: Order, lanes: u32) -> Self {
        let [fast, middle, _] = order.dimensions().map(usize::from);
        Self {
            row: order.dimensions(),
            flat: lanes == size[fast] * size[middle],
            ..Self::new(Tile::ITEM, [size[fast], size[middle]])
        }
    }

    /// Walks bands of tiles `width` items wide, downwards from `top`.
    #[inline]
    pub fn tiled(tile: &'static Tile, width: u32, top: u32) -> Self {
        Self { top: top as u16, ..Self::new(tile, [width, MAX_ITEMS]) }
    }

    #[inline(always)]
    fn new(tile: &'static Tile, size: [u32; 2]) -> Self {
        let reciprocal = [size[0] >> tile.width.trailing_zeros(), size[1]].map(reciprocal);
        let size = size.map(|size| size as u16);
        let bands = (tile.per_batch * reciprocal[0]) >> RECIPROCAL_BITS;
        let planes = (bands * reciprocal[1]) >> RECIPROCAL_BITS;
        let step = [tile.per_batch * tile.width - bands * size[0], bands * tile.height - planes * size[1], planes];
        Self {
            tile,
            top: 0,
            carry: tile.height,
            size,
            reciprocal,
            step,
            wrapping_step: step[0].wrapping_sub(size[0]),
            row: Order::XYZ.dimensions(),
            flat: true,
        }
    }

    /// Fills `buffer`, a whole number of blocks. `N` vectors make a batch.
    ///
    /// This and all below it are inlined, so that they get the target features of the kernel.
    #[inline(always)]
    pub fn run<V: Vectors, const N: usize>(&self, v: V, block: Block, buffer: &mut [u8]) {
        const { assert!(N * V::LANES == BATCH) };
        match (block.lanes, block.row_bytes) {
            (8, 32) => self.run_rows::<V, N, 8, 32>(v, block.rows, buffer),
            (8, _) => self.run_rows::<V, N, 8, 64>(v, block.rows, buffer),
            (16, 32) => self.run_rows::<V, N, 16, 32>(v, block.rows, buffer),
            (16, _) => self.run_rows::<V, N, 16, 64>(v, block.rows, buffer),
            _ => self.run_rows::<V, N, 32, 64>(v, block.rows, buffer),
        }
    }

    #[inline(always)]
    fn run_rows<V: Vectors, const N: usize, const SIMD: usize, const ROW: usize>(
        &self,
        v: V,
        rows: u8,
        buffer: &mut [u8],
    ) {
        let buffer = buffer.as_chunks_mut::<ROW>().0;
        match rows {
            1 => self.run_blocks::<V, N, SIMD, ROW, 1>(v, buffer.as_chunks_mut().0),
            2 => self.run_blocks::<V, N, SIMD, ROW, 2>(v, buffer.as_chunks_mut().0),
            _ => self.run_blocks::<V, N, SIMD, ROW, 3>(v, buffer.as_chunks_mut().0),
        }
    }

    #[inline(always)]
    fn run_blocks<V: Vectors, const N: usize, const SIMD: usize, const ROW: usize, const ROWS: usize>(
        &self,
        v: V,
        blocks: &mut [[[u8; ROW]; ROWS]],
    ) {
        let mut counters = [[v.splat(0); 3]; N];
        for (index, counter) in counters.iter_mut().enumerate() {
            *counter = self.start(v, index * V::LANES);
        }
        // The request's checks keep the stored rows below ROWS; saying so spares the loop a test.
        let row = self.row.map(|row| usize::from(row).min(ROWS - 1));
        let mut rest = blocks;
        // The last batch, whole or not, is left out, since nothing follows it.
        while rest.len() > BATCH / SIMD {
            let batch;
            (batch, rest) = rest.split_at_mut(BATCH / SIMD);
            store::<V, N, SIMD, ROW, ROWS>(v, &counters, row, batch);
            for counter in &mut counters {
                *counter = self.advance(v, *counter);
            }
        }
        store::<V, N, SIMD, ROW, ROWS>(v, &counters, row, rest);
    }

    /// The counters of the first batch, from item `first` on.
    #[inline(always)]
    fn start<V: Vectors>(&self, v: V, first: usize) -> [V::Vector; 3] {
        let tile = self.tile;
        let band = v.quotient(v.load(&tile.number[first..]), v.splat(self.reciprocal[0]));
        let plane = v.quotient(band, v.splat(self.reciprocal[1]));
        let x = v.load(&tile.x[first..]);
        let y = v.add(v.load(&tile.y[first..]), v.splat(self.top));
        let y = v.add(y, v.mul(band, v.splat(self.carry)));
        [v.sub(x, v.mul(band, v.splat(self.size[0]))), v.sub(y, v.mul(plane, v.splat(self.size[1]))), plane]
    }

    /// Adds a batch to the counters.
    ///
    /// Below its size, `sum - size` underflows, so the smaller of the two is the wrapped digit.
    /// That keeps the comparisons, which only feed the next digit, out of each digit's own chain of
    /// dependencies. A step includes the carry, which is taken back where there was none.
    #[inline(always)]
    fn advance<V: Vectors>(&self, v: V, [c0, c1, c2]: [V::Vector; 3]) -> [V::Vector; 3] {
        let sum0 = v.add(c0, v.splat(self.step[0]));
        let c0 = v.min(sum0, v.add(c0, v.splat(self.wrapping_step)));

        let carry = v.splat(self.carry);
        let step1 = v.add(v.splat(self.step[1]), carry);
        let sum1 = v.add(c1, v.sub_where_equal(step1, carry, c0, sum0));
        if self.flat {
            return [c0, sum1, c2];
        }
        let c1 = v.min(sum1, v.sub(sum1, v.splat(self.size[1])));

        let carry = v.splat(1);
        let step2 = v.add(v.splat(self.step[2]), carry);
        [c0, c1, v.add(c2, v.sub_where_equal(step2, carry, c1, sum1))]
    }
}

/// Deals a batch out to the threads in `blocks`, which may be fewer than it covers.
#[inline(always)]
fn store<V: Vectors, const N: usize, const SIMD: usize, const ROW: usize, const ROWS: usize>(
    v: V,
    counters: &[[V::Vector; 3]; N],
    row: [usize; 3],
    blocks: &mut [[[u8; ROW]; ROWS]],
) {
    // The loops have constant bounds, so they unroll and `digits` stays in registers.
    let mut digits = [[0; 2 * BATCH]; ROWS];
    for (digit, bytes) in digits.iter_mut().enumerate() {
        for (index, counter) in counters.iter().enumerate() {
            v.store(counter[digit], &mut bytes[2 * V::LANES * index..]);
        }
    }
    for thread in 0..BATCH / SIMD {
        let Some(block) = blocks.get_mut(thread) else {
            return;
        };
        for digit in 0..ROWS {
            let (lanes, padding) = block[row[digit]].split_at_mut(2 * SIMD);
            lanes.copy_from_slice(&digits[digit][2 * SIMD * thread..][..2 * SIMD]);
            padding.fill(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reciprocals_divide_exactly() {
        for divisor in (1..100).chain([MAX_ITEMS]) {
            for n in 0..=BATCH as u16 {
                let quotient = (n * reciprocal(divisor)) >> RECIPROCAL_BITS;
                assert_eq!(u32::from(quotient), u32::from(n) / divisor);
            }
        }
    }
}
