use super::{Error, Layout, MAX_ITEMS, Order, walk::Tile};

/// Which groups of an images-only kernel get the tiled layout.
///
/// Both rules need [`Order::XYZ`], a Z of 1 and a SIMD width above 1. Any other group gets the
/// linear layout, with no error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TilingRule {
    /// X is a multiple of the tile's width (2 for SIMD8, else 4), and Y is a multiple of 4.
    Current,
    /// The rule of Intel's 2018 driver: the group is 8×4 or 8×8.
    Of2018,
}

/// An unchecked description of a dispatch. [`Request::layout`] checks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Request {
    pub(super) simd: u32,
    pub(super) size: [u32; 3],
    pub(super) grf_bytes: u32,
    pub(super) order: Order,
    pub(super) channels: u32,
    images_only: Option<TilingRule>,
}

impl Request {
    /// A group of `size` (X, Y, Z) items, run as threads of `simd` lanes: 1, 8, 16 or 32.
    ///
    /// It starts with 32-byte registers, [`Order::XYZ`], three channels and the linear layout.
    #[inline]
    pub const fn new(simd: u32, size: [u32; 3]) -> Self {
        Self { simd, size, grf_bytes: 32, order: Order::XYZ, channels: 3, images_only: None }
    }

    /// Sets the size of a register: 32 or 64 bytes.
    #[inline]
    pub const fn grf_bytes(self, grf_bytes: u32) -> Self {
        Self { grf_bytes, ..self }
    }

    /// Sets the order in which items are dealt to lanes.
    #[inline]
    pub const fn order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Sets how many coordinates are stored: 1 (X), 2 (X and Y) or 3. SIMD1 always stores three.
    ///
    /// The stored dimensions must be the fastest ones of the order.
    #[inline]
    pub const fn channels(self, channels: u32) -> Self {
        Self { channels, ..self }
    }

    /// Gives the tiling rule for a kernel that has an image argument and no buffer argument, or
    /// `None` for any other kernel.
    #[inline]
    pub const fn images_only(self, rule: Option<TilingRule>) -> Self {
        Self { images_only: rule, ..self }
    }

    /// Checks the request and works out its layout. It does not allocate.
    // Inlined, the layout is built in place. Copying its many small fields costs more than a fill.
    #[inline(always)]
    pub fn layout(self) -> Result<Layout, Error> {
        let Self { size, order, channels, .. } = self;
        if !matches!(self.simd, 1 | 8 | 16 | 32) {
            return Err(Error::Simd(self.simd));
        }
        if !matches!(self.grf_bytes, 32 | 64) {
            return Err(Error::Grf(self.grf_bytes));
        }
        let rows_exist = match channels {
            1 => order.dimensions()[0] == 0,
            2 => order.dimensions()[2] == 2,
            3 => true,
            _ => return Err(Error::Channels(channels)),
        };
        if !rows_exist && self.simd != 1 {
            return Err(Error::MissingRow { order, channels });
        }
        match size[0].saturating_mul(size[1]).saturating_mul(size[2]) {
            0 => Err(Error::EmptyGroup(size)),
            items @ 1..=MAX_ITEMS => Ok(Layout::new(self, items)),
            _ => Err(Error::GroupTooLarge(size)),
        }
    }

    /// The tile that one thread covers, if this request gets the tiled layout.
    #[inline]
    pub(super) fn tile(&self) -> Option<&'static Tile> {
        let rule = self.images_only?;
        let tile = Tile::of_thread(self.simd)?;
        let [x, y, z] = self.size;
        let fits = match rule {
            TilingRule::Current => tile.divides(x) && y % 4 == 0,
            TilingRule::Of2018 => x == 8 && matches!(y, 4 | 8),
        };
        (fits && z == 1 && self.order == Order::XYZ).then_some(tile)
    }
}
