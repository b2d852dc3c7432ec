//! Bytes in files, plain or compressed, which streams and code objects are both read from.

#![cfg_attr(not(feature = "containers"), allow(dead_code, unused_imports))]

mod packing;
mod record;
mod span;
#[cfg(feature = "containers")]
mod spool;
#[cfg(feature = "containers")]
mod unpack;
#[cfg(feature = "containers")]
mod zstd;

pub(crate) use packing::{Packing, unpacked_name};
pub(crate) use record::{u16_at, u32_at, u64_at, until_zero};
#[cfg(feature = "containers")]
pub(crate) use span::SpanReader;
pub(crate) use span::{Source, Span};
#[cfg(feature = "containers")]
pub(crate) use spool::Spool;
#[cfg(feature = "containers")]
pub(crate) use unpack::{UNPACKED_LIMIT, most_unpacked};
#[cfg(feature = "containers")]
pub(crate) use zstd::Decompressor;

pub(crate) type Input = Box<dyn std::io::Read + Send>;
