//! Writes traces: token by token, made up, or cut out of another.

mod cut;
mod encoder;
mod excerpt;
mod synth;

pub use cut::{Cut, CutError, Cutter};
pub use encoder::{EncodeError, Encoder};
pub use excerpt::excerpt;
#[cfg(feature = "disasm")]
pub use synth::SynthKernel;
pub use synth::{Mix, Synth};
