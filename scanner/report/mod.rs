//! What a run shows. Each report consumes the readings of `run`, and has no pipeline of its own.

#[cfg(feature = "disasm")]
pub mod hotspots;
pub mod summary;
#[cfg(feature = "timeline")]
pub mod timeline;

mod shorten;

pub use shorten::shortened;
