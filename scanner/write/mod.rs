//! Writes traces: token by token, made up, or cut out of another.

mod cut;
mod encoder;
mod synth;

pub use cut::{Cut, CutError, Cutter};
pub use encoder::{EncodeError, Encoder};
pub use synth::{Mix, Synth};
