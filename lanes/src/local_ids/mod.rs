//! The block that tells each lane of an Intel GPU thread its position in the work group.
//!
//! Describe a dispatch with a [`Request`], check it once to get a [`Layout`], then fill a buffer:
//!
//! ```
//! use gpu_lanes::local_ids::Request;
//!
//! let layout = Request::new(16, [8, 8, 1]).layout()?;
//! assert_eq!((layout.threads(), layout.buffer_bytes()), (4, 384));
//!
//! let mut buffer = [0; 384];
//! layout.fill(&mut buffer)?;
//!
//! let y = layout.offset(3, 9, 1).unwrap(); // thread 3, lane 9, dimension Y
//! assert_eq!(u16::from_le_bytes([buffer[y], buffer[y + 1]]), 7);
//! # Ok::<(), gpu_lanes::local_ids::Error>(())
//! ```

mod error;
mod kernel;
mod layout;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod order;
mod request;
mod vector;
mod walk;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use error::Error;
pub use kernel::Kernel;
pub use layout::Layout;
pub use order::Order;
pub use request::{Request, TilingRule};

/// The most items a group may have: 65,536, so that every coordinate fits its 16 bits.
///
/// Intel's driver stops at 1,024.
pub const MAX_ITEMS: u32 = 1 << 16;
