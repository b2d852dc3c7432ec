use super::walk::{Block, Tile, Walk};
use super::{Error, Kernel, Request};

/// A checked description of a dispatch's local IDs, made by [`Request::layout`].
///
/// The buffer holds one block for each thread. A block has a row for each channel (X, Y, Z), and
/// a row has a little-endian `u16` for each lane, then padding. A SIMD1 block is one register that
/// starts with the item's three coordinates, fastest dimension first.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    request: Request,
    items: u32,
    threads: u32,
    buffer_bytes: u32,
    block: Block,
    walk: Walk,
    /// The group's lowest band is 4 high, where the others are 8.
    short_band: bool,
}

impl Layout {
    /// `request` has passed the checks of [`Request::layout`].
    #[inline(always)]
    pub(super) fn new(request: Request, items: u32) -> Self {
        let Request { simd, size, .. } = request;
        let block = Block {
            lanes: simd as u8,
            row_bytes: if simd == 32 { 64 } else { request.grf_bytes as u8 },
            rows: if simd == 1 { 1 } else { request.channels as u8 },
        };
        let threads = (items + simd - 1) >> simd.trailing_zeros();
        let tile = request.tile();
        Self {
            request,
            items,
            threads,
            buffer_bytes: threads * block.bytes() as u32,
            block,
            walk: match tile {
                Some(tile) => Walk::tiled(tile, size[0], 0),
                None => Walk::linear(size, request.order, threads * simd),
            },
            short_band: tile.is_some() && simd == 32 && size[1] % 8 != 0,
        }
    }

    /// The number of work items in the group. Item `i` is lane `i % simd` of thread `i / simd`.
    #[inline]
    pub fn items(&self) -> usize {
        self.items as usize
    }

    /// The number of hardware threads that run the group.
    #[inline]
    pub fn threads(&self) -> usize {
        self.threads as usize
    }

    /// The size of one thread's block.
    #[inline]
    pub fn block_bytes(&self) -> usize {
        self.block.bytes()
    }

    /// The size of all blocks together.
    #[inline]
    pub fn buffer_bytes(&self) -> usize {
        self.buffer_bytes as usize
    }

    /// Whether the group gets the tiled layout rather than the linear one.
    pub fn is_tiled(&self) -> bool {
        self.request.tile().is_some()
    }

    /// Where in the buffer a lane's coordinate in `dimension` (0 is X, 1 is Y, 2 is Z) starts.
    ///
    /// It is `None` if there is no such thread or lane, or if that dimension is not stored.
    pub fn offset(&self, thread: usize, lane: usize, dimension: usize) -> Option<usize> {
        if thread >= self.threads() || lane >= self.block.lanes.into() {
            return None;
        }
        let within_block = if self.block.lanes == 1 {
            let order = self.request.order.dimensions();
            2 * order.iter().position(|&d| usize::from(d) == dimension)?
        } else if dimension < self.block.rows.into() {
            dimension * usize::from(self.block.row_bytes) + 2 * lane
        } else {
            return None;
        };
        Some(thread * self.block_bytes() + within_block)
    }

    /// Writes the first [`buffer_bytes`](Self::buffer_bytes) bytes of `buffer`, padding as zeros,
    /// with the best kernel for this CPU.
    ///
    /// It does not allocate, and `buffer` may have any alignment. One that is too short is left
    /// as it was.
    #[inline]
    pub fn fill(&self, buffer: &mut [u8]) -> Result<(), Error> {
        self.fill_with(Kernel::best(), buffer)
    }

    /// Like [`fill`](Self::fill), with a chosen kernel. Every kernel writes the same bytes.
    #[inline]
    pub fn fill_with(&self, kernel: Kernel, buffer: &mut [u8]) -> Result<(), Error> {
        let (needed, given) = (self.buffer_bytes(), buffer.len());
        let Some(buffer) = buffer.get_mut(..needed) else {
            return Err(Error::BufferTooSmall { needed, given });
        };
        if self.block.lanes == 1 {
            self.fill_simd1(buffer);
        } else if self.short_band {
            self.fill_with_short_band(kernel, buffer);
        } else {
            kernel.run(&self.walk, self.block, buffer);
        }
        Ok(())
    }

    fn fill_simd1(&self, buffer: &mut [u8]) {
        let order = self.request.order.dimensions();
        let [fast, middle, _] = order.map(|dimension| self.request.size[usize::from(dimension)]);
        let (mut c0, mut c1, mut c2) = (0, 0, 0);
        buffer.fill(0);
        for block in buffer.chunks_exact_mut(self.block_bytes()) {
            let packed = u64::from(c0) | u64::from(c1) << 16 | c2 << 32;
            block[..8].copy_from_slice(&packed.to_le_bytes());
            (c0, c1, c2) = match (c0 + 1 < fast, c1 + 1 < middle) {
                (true, _) => (c0 + 1, c1, c2),
                (false, true) => (0, c1 + 1, c2),
                (false, false) => (0, 0, c2 + 1),
            };
        }
    }

    /// In the short band, a SIMD32 thread takes two 4×4 tiles.
    fn fill_with_short_band(&self, kernel: Kernel, buffer: &mut [u8]) {
        let [width, height, _] = self.request.size;
        let top = height - 4;
        let threads_above = (width * top / 32) as usize;
        let (above, band) = buffer.split_at_mut(threads_above * self.block_bytes());
        kernel.run(&self.walk, self.block, above);
        kernel.run(&Walk::tiled(Tile::SQUARE, width, top), self.block, band);

        // If the last thread has only one tile, its idle lanes repeat the group's first 16 items.
        if !self.items.is_multiple_of(32) {
            let last = buffer.len() - self.block_bytes();
            for row in (0..self.block_bytes()).step_by(64) {
                buffer.copy_within(row..row + 32, last + row + 32);
            }
        }
    }
}
