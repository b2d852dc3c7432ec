//! Answers the first questions about a run: whether it is whole, what ran, and how full the GPU was.
//!
//! Memory follows neither the length of a stream nor the number of runs.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use sqtt::{ReadOptions, Runs, container::Opener};
//!
//! for summary in sqtt::summary::read(Runs::open(&Opener::new(), ["samples"]), &ReadOptions::new()) {
//!     let summary = summary?;
//!     for kernel in &summary.kernels {
//!         println!("{}: {} has lives {:?} and the mix {:?}", summary.run, kernel.kernel, kernel.life, kernel.mix);
//!     }
//! }
//! # Ok(()) }
//! ```

mod batch;
mod engine;
mod issue;
mod join;
mod kernels;
mod limit;
mod lives;
mod mix;
mod unit;
mod verdict;
#[cfg(feature = "report")]
mod walked;
#[cfg(feature = "disasm")]
mod with_hotspots;

use std::ops::Range;
use std::sync::Arc;

pub use engine::Engine;
#[cfg(feature = "report")]
pub(crate) use join::summarize_with_parts;
pub use limit::Limit;
pub use verdict::Verdict;
#[cfg(feature = "disasm")]
pub use with_hotspots::read_with_hotspots;

use crate::analysis::Dispatch;
use crate::container::{Error, Run, Stream};
use crate::run::{CaptureClock, Fault, Gathered, GpuKernel, ReadOptions, Reading, Runs, Source};
use crate::tables::InstructionClass;
use crate::token::{Arch, Chip, OccupancyLimit};

/// Sums up each of `runs` in its turn. A file that gives no stream comes as an error, before the run that lacks it.
pub fn read(runs: Runs, options: &ReadOptions) -> impl Iterator<Item = Result<Summary, Error>> + Send + use<> {
    let options = options.clone();
    let engines = runs.read(move |stream| Engine::of(stream, Reading::new(stream).with(&options)));
    engines.map(|run| run.map(join::summarize))
}

/// Sorts engines into runs, and sums each run up. It suits a caller that reads the streams itself; [`read`] does all.
#[derive(Default)]
pub struct Summaries(Gathered<Engine>);

impl Summaries {
    /// Summaries of nothing so far.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the `engine` that was read from `stream`.
    pub fn add(&mut self, stream: &Stream, engine: Engine) {
        self.0.add(Source::of(stream), engine);
    }

    /// One summary for each run, in the order in which their first streams were added.
    pub fn finish(self) -> impl ExactSizeIterator<Item = Summary> {
        self.0.finish(Vec::new()).map(join::summarize)
    }
}

/// What one run shows. Its engines have the numbers that [`Stream::engine`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// Which run it is.
    pub run: Run,
    /// The generation that it was read as.
    pub arch: Arch,
    /// The chip, if it is known.
    pub chip: Option<Chip>,
    /// Its shader engines, in order.
    pub engines: Vec<Option<u32>>,
    /// The length of all their streams.
    pub bytes: u64,
    /// What a user should know before trusting the rest, the gravest first. There is at least one.
    pub verdicts: Vec<Verdict>,
    /// What is wrong with single streams, each with its stream's name.
    pub faults: Vec<(String, Fault)>,
    /// The limits that make some figures coarser.
    pub limits: Vec<Limit>,
    /// Whether the engines that ran waves share an axis.
    pub clock: CaptureClock,
    /// What ran, longest first: the kernels, and then the graphics waves of each stage.
    pub kernels: Vec<KernelSummary>,
    /// The instructions, if any engine has some.
    pub traced_unit: Option<TracedUnit>,
}

/// The dispatches of one kernel, in all engines of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelSummary {
    /// Which kernel it is, or which waves it stands for.
    pub kernel: GpuKernel,
    /// Its first dispatch, which gives its address, workgroup size, registers and LDS.
    ///
    /// There is none for graphics waves, for those whose dispatch is not known, and for the kernels past the limit.
    pub dispatch: Option<Dispatch>,
    /// Whether other dispatches have other workgroups, registers or LDS than the first.
    pub resources_vary: bool,
    /// The most waves of the first dispatch that a SIMD can hold, unless that depends on a chip that is not known.
    pub occupancy_limit: Option<OccupancyLimit>,
    /// The instructions of its waves in the traced units: each class that occurs with its count, the most frequent first.
    pub mix: Vec<(InstructionClass, u64)>,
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
    /// The engine that finished last. That is known if the engines are aligned, or only one engine ran waves.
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

/// Resident waves over time: in all engines if they are aligned, and otherwise in the kernel's longest engine.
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
    /// Whether the generation has no token for a barrier, so that a message and the immediate after it are taken for one.
    pub barriers_are_inferred: bool,
    /// Whether the generation reports `global_*` instructions as [`InstructionClass::Flat`].
    pub flat_includes_global: bool,
}

impl TracedUnit {
    /// The instructions of the traced waves: all of the mix but [`InstructionClass::OtherSimd`].
    pub fn instructions(&self) -> u64 {
        self.mix.iter().filter(|(class, _)| *class != InstructionClass::OtherSimd).map(|(_, count)| count).sum()
    }
}

/// The time between two successive instructions of one wave, or between its arrival at a barrier and its release.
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
