//! What a run shows. Each report consumes the readings of `run`, and has no pipeline of its own.

#[cfg(feature = "report")]
pub mod compare;
#[cfg(feature = "disasm")]
pub mod hotspots;
#[cfg(feature = "report")]
pub mod page;
pub mod summary;
#[cfg(feature = "timeline")]
pub mod timeline;
#[doc(hidden)]
pub mod words;

#[cfg(feature = "report")]
mod findings;
mod shorten;

#[cfg(feature = "report")]
pub use findings::Findings;
pub use shorten::shortened;
