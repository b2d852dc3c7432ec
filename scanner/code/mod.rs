//! GPU code: the code objects that a trace's addresses point into, the names of their kernels, and their instructions.
//!
//! [`Stream::code`](crate::container::Stream::code) gives a stream's [`Code`]. Without the `containers` feature it
//! finds nothing. The `disasm` feature adds listings with source lines.

// Much here serves only those two features.
#![cfg_attr(not(feature = "disasm"), allow(dead_code, unused_imports))]

#[cfg(feature = "containers")]
mod demangle;
#[cfg(feature = "disasm")]
mod disasm;
#[cfg(feature = "containers")]
mod elf;
mod hash;
mod names;
#[cfg_attr(not(feature = "containers"), path = "no_object.rs")]
mod object;
mod resolve;

#[cfg(feature = "disasm")]
pub(crate) use disasm::CodeJson;
#[cfg(feature = "disasm")]
pub use disasm::{Candidate, CodeError, CodeFile, Frame, Function, Listing, Origin, Row, SourceFile, SourceLine};
pub(crate) use names::MAX_NAME;
pub use names::{KernelName, KernelNames};
pub use object::CodeObject;
#[cfg(feature = "containers")]
pub(crate) use object::{Image, Provenance};
pub use resolve::{Code, CodeAddress};
pub(crate) use resolve::{Finder, only_chip};
/// Instruction sets, and what instructions mean.
#[cfg(feature = "disasm")]
pub use sqtt_isa as isa;
