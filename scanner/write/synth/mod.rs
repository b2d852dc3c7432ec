//! Made-up traces for any generation.

mod gpu;
mod program;
mod random;
mod script;

use std::io::{self, Write};

use crate::token::Arch;
use gpu::Gpu;
use script::Script;

/// What fills a made-up trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mix {
    /// Long kernels with instruction tracing on. A scan finds little.
    #[default]
    Busy,
    /// Many short dispatches, whose register writes are about half of the bytes.
    Control,
}

/// Makes up a valid and healthy trace, the same for the same settings.
///
/// It holds every kind of token in the generation's spec. As far as the spec gives tokens roles, they tell of code
/// objects, dispatches of three kernels, their waves and instructions, and real time. It starts with a header if the
/// spec has one.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let arch: sqtt::Arch = "gfx12".parse()?;
/// let trace = sqtt::Synth::new(arch).seed(7).dispatches(2).to_vec();
/// assert_eq!(sqtt::Header::detect(&trace)?.arch(), arch);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Synth {
    arch: Arch,
    seed: u64,
    mix: Mix,
    bytes: u64,
    dispatches: Option<u64>,
}

impl Synth {
    /// The size of a trace unless [`bytes`](Self::bytes) sets another.
    pub const DEFAULT_BYTES: u64 = 64 << 10;

    /// A busy trace with seed 0.
    pub fn new(arch: Arch) -> Self {
        Self { arch, seed: 0, mix: Mix::default(), bytes: Self::DEFAULT_BYTES, dispatches: None }
    }

    /// Chooses one of the traces that have the other settings.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Chooses what fills the trace.
    pub fn mix(self, mix: Mix) -> Self {
        Self { mix, ..self }
    }

    /// Sets the rough size. Each dispatch takes a few hundred bytes at least.
    pub fn bytes(self, bytes: u64) -> Self {
        Self { bytes, ..self }
    }

    /// Sets the number of dispatches, which is otherwise one per MiB if busy, one per KiB if not, and at least 4.
    pub fn dispatches(self, dispatches: u64) -> Self {
        Self { dispatches: Some(dispatches), ..self }
    }

    /// Writes the trace as it is made, in little memory.
    ///
    /// # Errors
    ///
    /// Those of `output`.
    pub fn write(&self, mut output: impl Write) -> io::Result<()> {
        let usual_share = match self.mix {
            Mix::Busy => 1 << 20,
            Mix::Control => 1 << 10,
        };
        let dispatches = self.dispatches.unwrap_or((self.bytes / usual_share).max(4));
        let share = self.bytes / dispatches.max(1);
        let mut gpu = Gpu::new(Script::new(self.arch, self.seed, self.mix, &mut output), share);
        for number in 0..dispatches {
            gpu.dispatch(number, share * (number + 1))?;
        }
        gpu.finish()
    }

    /// The whole trace.
    #[must_use]
    pub fn to_vec(&self) -> Vec<u8> {
        let mut trace = Vec::new();
        self.write(&mut trace).expect("a vector takes every write");
        trace
    }
}
