//! Made-up traces for any generation.

#[cfg(feature = "disasm")]
mod course;
mod gpu;
mod program;
mod random;
#[cfg(feature = "disasm")]
mod reports;
#[cfg(feature = "disasm")]
mod running;
mod script;

use std::io::{self, Write};

use crate::token::Arch;
#[cfg(feature = "disasm")]
pub use course::SynthKernel;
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
        let mut gpu = Gpu::new(Script::new(self.arch, self.seed, self.mix, &mut output), &gpu::CODE_OBJECTS, share);
        for number in 0..dispatches {
            gpu.dispatch(number, share * (number + 1))?;
        }
        gpu.finish()
    }

    /// Writes a trace in which waves run `kernels`, a dispatch each in turn, so that hot spots can be found in it.
    ///
    /// The kernels are from one code object, which the trace loads under the id 1. Their timing and the way that they
    /// branch are made up. Each dispatch runs whole waves, so the trace can be longer than asked. Unless
    /// [`dispatches`](Self::dispatches) is set, there is one per MiB, and at least one for each kernel. The mix plays no
    /// part.
    ///
    /// # Errors
    ///
    /// Those of `output`.
    #[cfg(feature = "disasm")]
    pub fn write_running(&self, kernels: &[SynthKernel], mut output: impl Write) -> io::Result<()> {
        let dispatches = self.dispatches.unwrap_or((self.bytes >> 20).max(kernels.len() as u64));
        let share = self.bytes / dispatches.max(1);
        let mut object = gpu::CODE_OBJECTS[0];
        object.size = kernels.iter().map(|kernel| kernel.end).max().unwrap_or(0);
        let mut gpu = Gpu::new(Script::new(self.arch, self.seed, Mix::Busy, &mut output), &[object], share);
        for (number, kernel) in (0..dispatches).zip(kernels.iter().cycle()) {
            running::Running::new(&mut gpu, kernel, object.address).dispatch(share * (number + 1))?;
        }
        gpu.finish_plainly()
    }

    /// The whole trace.
    #[must_use]
    pub fn to_vec(&self) -> Vec<u8> {
        let mut trace = Vec::new();
        self.write(&mut trace).expect("a vector takes every write");
        trace
    }
}
