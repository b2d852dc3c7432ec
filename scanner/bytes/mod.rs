//! Bytes in files, plain or compressed, which streams and code objects are both read from.

#![cfg_attr(not(feature = "containers"), allow(dead_code))]

mod span;
#[cfg(feature = "containers")]
mod zstd;

#[cfg(feature = "containers")]
pub(crate) use span::SpanReader;
pub(crate) use span::{Source, Span};
#[cfg(feature = "containers")]
pub(crate) use zstd::Decompressor;
