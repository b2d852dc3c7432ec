//! Bytes to tokens: the scanner and the decoder, over pieces of a stream or a whole reader, on one thread or many.

mod anchors;
mod decoder;
mod framer;
#[cfg(feature = "threads")]
mod ordered;
mod read;
mod scanner;

pub use decoder::Decoder;
pub use framer::End;
#[cfg(feature = "threads")]
pub use ordered::for_each_in_order;
pub use scanner::{Filled, Scanner};
