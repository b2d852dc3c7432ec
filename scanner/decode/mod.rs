//! Bytes to tokens: the scanner and the decoders, over pieces of a stream or a whole reader, on one thread or many.

mod anchors;
mod column_decoder;
mod decoder;
mod framer;
#[cfg(feature = "threads")]
mod ordered;
mod read;
mod scanner;

pub use column_decoder::ColumnDecoder;
pub use decoder::Decoder;
pub use framer::End;
#[cfg(feature = "threads")]
pub use ordered::for_each_in_order;
pub(crate) use read::read_some;
pub use scanner::{Filled, Scanner};
