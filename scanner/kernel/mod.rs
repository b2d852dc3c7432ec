//! The backends: framing and extraction for each instruction set. `README.md` in this folder explains how they work.

#[cfg(feature = "threads")]
mod agree;
mod batch;
mod choice;
mod columns;
#[cfg(feature = "specs")]
mod interpreted;
mod list;
mod portable;
mod rules;
mod steps;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
mod vector;
mod walk;

#[cfg(feature = "threads")]
pub(crate) use agree::agree;
pub(crate) use batch::{Anchored, Batch, Sink, Stamping, WINDOW};
pub(crate) use choice::{EntryPoints, Framing, Routines, Tile};
pub use choice::{Kernel, KernelError};
pub use columns::{Columns, Filter, TokenRef};
pub(crate) use columns::{Picked, Tally};
#[cfg(target_arch = "x86_64")]
pub use vector::inspect::BackendTables;
pub(crate) use walk::{Cursor, Span};
