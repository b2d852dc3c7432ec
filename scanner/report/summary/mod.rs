//! Answers the first questions about a capture: whether it is whole, what ran, and how full the GPU was.
//!
//! Read each stream into an [`Engine`], on any thread, and add them to [`Summaries`], which joins the engines of each
//! capture. Memory does not grow with the length of a stream.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use sqtt::summary::{Engine, Summaries};
//!
//! let mut summaries = Summaries::new();
//! for stream in sqtt::container::Opener::new().open("profile.pkl") {
//!     let stream = stream?;
//!     summaries.add(&stream, Engine::read(&stream, stream.reader()?, sqtt::Kernel::best()));
//! }
//! for summary in summaries.finish() {
//!     for kernel in &summary.kernels {
//!         println!("{}: {:?} ran {} waves", summary.run, kernel.name, kernel.waves);
//!     }
//! }
//! # Ok(()) }
//! ```

mod capture;
mod engine;
mod kernels;
mod lives;
mod part;
mod unit;
mod verdict;

use std::ops::Range;
use std::sync::Arc;

pub use engine::Engine;
pub use verdict::Verdict;

use crate::analysis::Dispatch;
use crate::container::{Run, Stream};
use crate::run::{CaptureClock, CaptureNumbers};
use crate::tables::InstructionClass;
use crate::token::Arch;

/// Sorts engines into captures, and sums each capture up.
#[derive(Default)]
pub struct Summaries {
    numbers: CaptureNumbers,
    captures: Vec<capture::Capture>,
}

impl Summaries {
    /// Summaries of nothing so far.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the `engine` that was read from `stream`.
    pub fn add(&mut self, stream: &Stream, engine: Engine) {
        let number = self.numbers.assign(stream);
        if number == self.captures.len() {
            self.captures.push(capture::Capture::of(stream));
        }
        self.captures[number].engines.push(engine);
    }

    /// One summary for each capture, in the order in which their first streams were added.
    pub fn finish(self) -> impl ExactSizeIterator<Item = Summary> {
        self.captures.into_iter().map(capture::Capture::summarize)
    }
}

/// What one capture shows. Its engines have the numbers that [`Stream::engine`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// Which capture it is.
    pub run: Run,
    /// The generation that it was read as.
    pub arch: Arch,
    /// Its shader engines, in order.
    pub engines: Vec<Option<u32>>,
    /// The length of all their streams.
    pub bytes: u64,
    /// What a user should know before trusting the rest, the gravest first. There is at least one.
    pub verdicts: Vec<Verdict>,
    /// Whether the engines that ran waves share an axis.
    pub clock: CaptureClock,
    /// What ran, longest first.
    pub kernels: Vec<KernelSummary>,
    /// The instructions, if any engine has some.
    pub traced_unit: Option<TracedUnit>,
}

/// The dispatches of one kernel, in all engines of a capture.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelSummary {
    /// Its first dispatch, which gives its address, workgroup size, registers and LDS.
    ///
    /// `None` stands for the waves whose kernel is not known, and for kernels past an engine's first 1,024.
    pub dispatch: Option<Dispatch>,
    /// Its demangled name, if its code object is at hand.
    pub name: Option<Arc<str>>,
    /// How often it was dispatched. Every engine sees each dispatch, so this is the most that any engine saw.
    pub dispatches: u64,
    /// The cycles from each dispatch's first wave to the end of its last, summed, in the engine where that is longest.
    pub cycles: u64,
    /// The time during which a dispatch was running in any engine, if the clock is shared.
    pub microseconds: Option<f64>,
    /// Its waves, with or without a start and an end.
    pub waves: u64,
    /// The lives of those that have both.
    pub life: Option<Life>,
    /// The engines in which it ran waves.
    pub engines: Vec<Option<u32>>,
    /// The compute units or workgroup processors in which it did.
    pub units: u64,
    /// The most of its waves that one engine held at once.
    pub peak_waves: u32,
    /// The waves that an engine held on average, while a dispatch was running in it.
    pub mean_waves: f64,
    /// The most waves of any kernel that a SIMD held when one of its waves arrived there, counting that one.
    pub peak_simd_waves: u32,
    /// The engine that [`cycles`](Self::cycles) is from.
    pub longest_engine: Option<u32>,
    /// The engine that finished last. That is known if the clock is shared, or only one engine ran waves.
    pub last_engine: Option<u32>,
    /// Its resident waves over time, unless it had none.
    pub plot: Option<Plot>,
}

/// How long waves lived, in cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Life {
    /// The shortest life.
    pub shortest: u64,
    /// The middle one, or the lower of two. Lives are rounded down once an engine has over 65,536 different ones.
    pub median: u64,
    /// The longest life.
    pub longest: u64,
}

/// Resident waves over time: in all engines if the clock is shared, and otherwise in the kernel's longest engine.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plot {
    /// From the first wave of any kernel in those engines to the last, in the [clock's unit](CaptureClock::unit).
    pub axis: Range<f64>,
    /// The mean number of waves in each of some equal parts of the axis.
    pub waves: Vec<f64>,
}

/// What the units whose instructions were traced did. An engine has at most one such unit.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TracedUnit {
    /// The engines that carry instructions.
    pub engines: Vec<Option<u32>>,
    /// Each class that occurs with its count, the most frequent first.
    pub mix: Vec<(InstructionClass, u64)>,
    /// The cycles in which a unit held a wave.
    pub occupied_cycles: u64,
    /// Those of them in which it issued nothing.
    pub idle_cycles: u64,
    /// The five longest gaps, the longest first.
    pub gaps: Vec<Gap>,
}

/// The time between two successive instructions of one wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// Its length.
    pub cycles: u64,
    /// The time of the instruction before it, in its engine's cycles.
    pub start: u64,
    /// The class of that instruction.
    pub before: InstructionClass,
    /// The class of the one that ends it.
    pub after: InstructionClass,
    /// The wave's engine.
    pub engine: Option<u32>,
    /// Its SIMD, where instructions name one.
    pub simd: Option<u8>,
    /// Its slot.
    pub slot: u8,
}
