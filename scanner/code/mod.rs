//! Code objects, and the names of the kernels in them.

#![cfg_attr(not(feature = "containers"), allow(dead_code, unused_imports))]

#[cfg(feature = "containers")]
mod demangle;
mod names;
#[cfg(feature = "containers")]
mod object;

#[cfg(feature = "containers")]
pub(crate) use demangle::{MAX_NAME, demangle};
pub use names::KernelNames;
pub(crate) use names::Lookup;
#[cfg(feature = "containers")]
pub(crate) use object::{CodeObject, Image};
