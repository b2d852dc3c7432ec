//! Draws what ran when: as a trace for Perfetto, or as a picture.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut timeline = sqtt::timeline::Timeline::new();
//! for stream in sqtt::container::Opener::new().open("profile.pkl") {
//!     timeline.add(stream?)?;
//! }
//! timeline.write_svg(std::fs::File::create("profile.svg")?)?;
//! # Ok(())
//! # }
//! ```

mod engine;
mod instructions;
mod marks;
mod perfetto;
mod stored;
mod svg;

use std::fmt;
use std::io::{self, Write};

use crate::analysis::Health;
use crate::code::CodeError;
use crate::container::Stream;
use crate::kernel::Kernel;
use crate::run::{CaptureClock, Gathered, KernelTable, Outcome, ReadOptions, RunResults, Source};
use engine::Engine;
use instructions::Instructions;
use marks::{InstructionName, Marks};

/// The streams of any number of runs, ready to be drawn.
///
/// A stream is read once, when it is added. What is drawn of it waits in a temporary file, so memory does not grow with
/// its length.
pub struct Timeline {
    options: ReadOptions,
    /// Only the kernels that match this are drawn.
    name: Option<String>,
    kernels: KernelTable,
    marks: Marks,
    /// There are none unless they were asked for.
    instructions: Option<Instructions>,
    engines: Gathered<Engine>,
}

impl Default for Timeline {
    fn default() -> Self {
        Self::new()
    }
}

impl Timeline {
    /// The most runs in a picture. Those with the most wave-cycles are drawn.
    pub const PICTURE_CAPTURES: usize = 8;

    /// An empty timeline, which decodes with the best SIMD backend for this CPU.
    pub fn new() -> Self {
        Self::with_options(&ReadOptions::new())
    }

    /// An empty timeline, which decodes with the given SIMD backend.
    pub fn with_kernel(kernel: Kernel) -> Self {
        Self::with_options(&ReadOptions::new().with_backend(kernel))
    }

    /// An empty timeline, which reads with these options.
    pub fn with_options(options: &ReadOptions) -> Self {
        Self {
            options: options.clone(),
            name: None,
            kernels: KernelTable::new(),
            marks: Marks::new(),
            instructions: None,
            engines: Gathered::default(),
        }
    }

    /// Of the streams that are added from here on, draws only the kernels that [match](crate::GpuKernel::matches) `text`.
    #[must_use]
    pub fn only_kernels(self, text: &str) -> Self {
        Self { name: Some(text.into()), ..self }
    }

    /// Of the streams that are added from here on, gives Perfetto a slice for each instruction of each traced wave.
    #[must_use]
    pub fn with_instructions(self) -> Self {
        Self { instructions: self.instructions.or_else(|| Some(Instructions::default())), ..self }
    }

    /// Reads `stream`, and adds as much of it as could be read to its run.
    ///
    /// # Errors
    ///
    /// The temporary file could not be written. The stream's own faults are in the outcome.
    pub fn read(&mut self, stream: &Stream) -> io::Result<Outcome> {
        let (engine, outcome) = Engine::read(stream, self)?;
        self.engines.add(Source::of(stream), engine);
        Ok(outcome)
    }

    /// Reads `stream`, and adds it to its run. One that only looks damaged is added too; the result tells of that.
    ///
    /// # Errors
    ///
    /// The stream could not be read to its end, and is left out. The error names it.
    pub fn add(&mut self, stream: Stream) -> io::Result<Health> {
        let (engine, outcome) = Engine::read(&stream, self)?;
        if let Some(error) = outcome.error() {
            return Err(io::Error::new(error.kind(), format!("{stream}: {error}")));
        }
        self.engines.add(Source::of(&stream), engine);
        Ok(outcome.health().clone())
    }

    /// How many runs the streams belong to.
    pub fn captures(&self) -> usize {
        self.engines.runs.len()
    }

    /// How many waves are drawn.
    pub fn waves(&self) -> u64 {
        let totals = self.engines.runs.iter().flat_map(|run| &run.engines).map(|engine| &engine.result.totals);
        totals.map(|totals| totals.started_waves() + totals.unstarted_waves).sum()
    }

    /// How many instructions are drawn.
    pub fn instructions(&self) -> u64 {
        self.instructions.as_ref().map_or(0, |all| all.records)
    }

    /// Why code that should have named instructions could not be read.
    pub fn code_errors(&self) -> &[CodeError] {
        self.instructions.as_ref().map_or(&[], |all| &all.code_errors)
    }

    fn instruction_names(&self) -> &[InstructionName] {
        self.instructions.as_ref().map_or(&[], |all| &all.names)
    }

    /// Writes Perfetto's protobuf format: a slice for each wave and each dispatch, counters of waves, and events.
    ///
    /// # Errors
    ///
    /// `output` failed, or the temporary file could not be read.
    pub fn write_perfetto(&self, output: impl Write + Send) -> io::Result<()> {
        perfetto::write(self, output)
    }

    /// Writes a self-contained picture of each engine's resident waves over time, coloured by kernel.
    ///
    /// # Errors
    ///
    /// `output` failed, or the temporary file could not be read.
    pub fn write_svg(&self, output: impl Write) -> io::Result<()> {
        svg::write(self, output)
    }
}

impl fmt::Debug for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timeline").field("captures", &self.captures()).finish_non_exhaustive()
    }
}

/// The engines of a run, with the axis that they share if they can.
struct Aligned<'a> {
    run: &'a RunResults<Engine>,
    /// Each at its position on the clock.
    engines: Vec<&'a Engine>,
    clock: CaptureClock,
}

impl<'a> Aligned<'a> {
    fn new(run: &'a RunResults<Engine>) -> Self {
        let engines: Vec<&Engine> = run.engines.iter().map(|engine| &engine.result).collect();
        Self { run, clock: CaptureClock::of_run(engines.iter().map(|engine| &engine.clock)), engines }
    }
}
