use std::fmt;

use super::{Kernel, MAX_ITEMS, Order};

/// Why a request, a buffer or a kernel was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The SIMD width is not 1, 8, 16 or 32.
    Simd(u32),
    /// The register size is not 32 or 64 bytes.
    Grf(u32),
    /// The channel count is not 1, 2 or 3.
    Channels(u32),
    /// The order is not a permutation of 0, 1 and 2.
    Order,
    /// The order would store a coordinate in a row that so few channels do not have.
    MissingRow {
        /// The order asked for.
        order: Order,
        /// The channel count asked for.
        channels: u32,
    },
    /// A dimension of the group is zero.
    EmptyGroup([u32; 3]),
    /// The group has more than [`MAX_ITEMS`] items.
    GroupTooLarge([u32; 3]),
    /// The buffer is shorter than [`Layout::buffer_bytes`](super::Layout::buffer_bytes).
    BufferTooSmall {
        /// The bytes that the layout takes.
        needed: usize,
        /// The length of the buffer.
        given: usize,
    },
    /// No kernel of that name runs on this CPU.
    Kernel,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Simd(simd) => write!(f, "the SIMD width must be 1, 8, 16 or 32, not {simd}"),
            Self::Grf(bytes) => write!(f, "a register must have 32 or 64 bytes, not {bytes}"),
            Self::Channels(count) => write!(f, "there must be 1, 2 or 3 channels, not {count}"),
            Self::Order => write!(f, "an order has each of 0, 1 and 2 once, as in 012"),
            Self::MissingRow { order, channels: 1 } => {
                write!(f, "one channel needs an order that starts with 0, not {order}")
            }
            Self::MissingRow { order, .. } => {
                write!(f, "two channels need an order that ends with 2, not {order}")
            }
            Self::EmptyGroup([x, y, z]) => {
                write!(f, "a group of {x}x{y}x{z} is empty: each size must be at least 1")
            }
            Self::GroupTooLarge([x, y, z]) => {
                write!(f, "a group of {x}x{y}x{z} is over the limit of {MAX_ITEMS} items")
            }
            Self::BufferTooSmall { needed, given } => {
                write!(f, "the local IDs take {needed} bytes, but the buffer has {given}")
            }
            Self::Kernel => {
                let names: Vec<_> = Kernel::available().map(Kernel::name).collect();
                write!(f, "the kernels this CPU can run are {}", names.join(", "))
            }
        }
    }
}

impl std::error::Error for Error {}
