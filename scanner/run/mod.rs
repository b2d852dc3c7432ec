//! A run, which is the engines that were traced together: reading their streams, their one clock, and their kernels.

mod clock;
mod kernels;
mod lists;
mod numbers;
mod reading;
mod results;
mod runs;
#[cfg(feature = "disasm")]
mod walk;

pub use clock::CaptureClock;
pub(crate) use clock::EngineClock;
pub use kernels::{GpuKernel, KernelId, KernelTable};
pub use numbers::CaptureNumbers;
pub use reading::{Batches, Fault, Outcome, ReadOptions, Reading};
pub use results::{EngineResult, RunResults};
pub(crate) use results::{Gathered, Source};
pub use runs::Runs;
#[cfg(feature = "disasm")]
pub(crate) use walk::usual_class;
#[cfg(feature = "disasm")]
pub use walk::{CodeSource, Misfit, Piece, Site, StreamCode, Texts, Waits, Walk, Walked};
