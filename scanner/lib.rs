//! Reads AMD GPU thread traces (SQTT, also called ATT).
//!
//! A [`Scanner`] finds the rare tokens of a stream, and a [`Decoder`] gives every token with its time. Both take input
//! that is split anywhere, and run on the best SIMD [`Kernel`] for the CPU.
//!
//! ```
//! let arch: sqtt::Arch = "gfx12".parse()?;
//! let stream = sqtt::Synth::new(arch).bytes(4096).to_vec();
//!
//! let (mut scanner, mut captures) = (sqtt::Scanner::new(arch), Vec::new());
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
//! | write a trace | [`Cutter`], [`Encoder`], [`Synth`] |
//!
//! With no features the crate has no run-time dependencies. `threads` spreads work over a rayon pool, `containers` opens
//! `.rgp` files and tinygrad profiles, and `timeline` draws captures.

// Generated code names this crate the same way here and in other people's crates.
extern crate self as sqtt;

mod anchors;
mod arch;
mod capture_clock;
mod census;
pub mod container;
mod cut;
mod decoder;
mod dispatch;
mod encoder;
mod event;
mod field;
mod framer;
mod header;
mod health;
mod instruction;
mod kernel;
mod kind;
mod layout;
mod meaning;
mod occupancy;
#[cfg(feature = "threads")]
mod ordered;
mod read;
mod realtime;
mod recent_waves;
mod record;
mod scanner;
pub mod summary;
mod synth;
#[cfg(feature = "timeline")]
pub mod timeline;
mod verify;
mod wave;

pub use arch::{Arch, UnknownArch};
pub use capture_clock::{CaptureClock, CaptureNumbers};
pub use census::Census;
pub use cut::{Cut, CutError, Cutter};
pub use decoder::Decoder;
pub use dispatch::{Dispatch, Dispatches};
pub use encoder::{EncodeError, Encoder};
pub use event::{Event, EventKind, Events};
pub use field::{Field, FieldValue, Fields};
pub use framer::End;
pub use header::{Header, HeaderError};
pub use health::{Damage, Health, Position};
pub use instruction::{Instruction, InstructionClass, Instructions};
pub use kernel::{Kernel, KernelError};
pub use kind::Kind;
pub use meaning::{Location, Pipe};
pub use occupancy::Occupancy;
#[cfg(feature = "threads")]
pub use ordered::for_each_in_order;
pub use realtime::{RealTime, Sample};
pub use recent_waves::RecentWaves;
pub use record::{Capture, Record, Token};
pub use scanner::{Filled, Scanner};
pub use synth::{Mix, Synth};
pub use wave::{Wave, WaveChange, WaveTracker, Waves};

/// Declares a module for each spec that this crate's build script gave to `sqtt_codegen::build`, and `ALL`, which lists
/// their handles.
#[macro_export]
macro_rules! include_generations {
    () => {
        include!(concat!(env!("OUT_DIR"), "/sqtt-generations.rs"));
    };
}

/// The generations in `specs/`, one module each.
pub mod generations {
    include_generations!();
}

/// Runs the manual's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

/// What generated code is written against. It is outside the compatibility promise.
#[doc(hidden)]
pub mod __private {
    pub use crate::__view as view;
    pub use crate::arch::{Generation, layout_of};
    pub use crate::field::{bits, bits_if_row, debug_view};
    pub use crate::layout::*;
    pub use crate::meaning::tables as meaning;
    pub use crate::verify::require_version;
}
