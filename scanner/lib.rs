//! Reads AMD GPU thread traces (SQTT, also called ATT).
//!
//! A [`Scanner`] finds the rare tokens of a stream, and a [`Decoder`] gives every token with its time. Both take input
//! that is split anywhere, and run on the best SIMD [`Kernel`] for the CPU. A [`ColumnDecoder`] gives the same tokens as
//! [`Columns`], which cost less to count and to filter.
//!
//! ```
//! let arch: sqtt::Arch = "gfx12".parse()?;
//! let stream = sqtt::Synth::new(arch).bytes(4096).to_vec();
//!
//! let mut scanner = sqtt::Scanner::new(arch);
//! let mut captures = Vec::new();
//! for chunk in stream.chunks(1000) {
//!     scanner.feed(chunk, &mut captures);
//! }
//! scanner.finish(&mut captures);
//! for capture in &captures {
//!     println!("{} at bit {}: {:#x}", capture.kind(), capture.bit_offset(), capture.raw());
//! }
//! # assert!(!captures.is_empty());
//! # Ok::<(), sqtt::UnknownArch>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | open a capture file | [`container`], or [`Header`] for bytes in memory |
//! | read a token's fields | [`generations`] for typed views, and [`Field`] by name |
//! | find dispatches, waves and events | [`Dispatches`], [`Waves`], [`Events`] |
//! | judge a capture | [`Health`], [`summary`] |
//! | find where waves stall | `Walk` and `hotspots`, with the feature `disasm` |
//! | write a trace | [`Cutter`], [`Encoder`], [`Synth`] |
//!
//! With no features the crate has no run-time dependencies. `threads` spreads work over a rayon pool, `containers` opens
//! `.rgp` files and tinygrad profiles, `disasm` lists machine code and follows waves through it,
//! `timeline` draws captures, `report` compares them and writes pages, and `specs` loads spec files with no rebuild.

// Generated code names this crate the same way here and in other people's crates.
extern crate self as sqtt;

mod analysis;
mod bytes;
pub mod code;
pub mod container;
mod decode;
mod kernel;
mod report;
mod run;
#[cfg(feature = "specs")]
pub mod spec;
mod tables;
mod token;
mod write;

pub use analysis::*;
pub use decode::*;
pub use kernel::{Columns, Filter, Kernel, KernelError, TokenRef};
pub use report::*;
pub use run::*;
pub use tables::{InstructionClass, Kind, Location, Pipe, RecordClass, ShaderStage};
pub use token::{Arch, Capture, Field, FieldValue, Fields, Header, HeaderError, Position, Record, Token};
pub use token::{Chip, LimitedBy, OccupancyLimit, Stage as PipelineStage, UnknownArch, UnknownChip, generations};
pub use write::*;

/// Runs the manual's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

/// What generated code is written against. It is outside the compatibility promise.
#[doc(hidden)]
pub mod __private {
    pub use crate::__view as view;
    #[cfg(target_arch = "x86_64")]
    pub use crate::kernel::BackendTables;
    pub use crate::tables::layout::*;
    pub use crate::tables::meaning;
    pub use crate::tables::verify::require_version;
    pub use crate::token::arch::{Generation, layout_of};
    pub use crate::token::field::{bits, bits_if_row, debug_view};
}
