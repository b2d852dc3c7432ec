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

mod kernels;
mod perfetto;
mod svg;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, Read, Write};

use crate::analysis::{Health, Occupancy, RealTime};
use crate::container::Stream;
use crate::kernel::Kernel;
use crate::run::{CaptureClock, CaptureNumbers};
use kernels::{Entries, KernelId, Labels};
use walk::{Stay, Step, Trace};

/// The streams of any number of captures, ready to be drawn.
///
/// A stream is read when it is added, to learn its clock, and again for each drawing. No file is kept open in between,
/// and memory does not grow with a stream's length.
pub struct Timeline {
    kernel: Kernel,
    numbers: CaptureNumbers,
    captures: Vec<Vec<Engine>>,
    labels: Labels,
}

/// A stream, and what its first reading showed.
struct Engine {
    trace: Trace,
    entries: Entries,
    realtime: RealTime,
    health: Health,
    totals: Totals,
}

struct Totals {
    occupancy: Occupancy,
    kernels: BTreeMap<KernelId, Share>,
    /// The resident waves of each array, unit and SIMD that has had one.
    simds: BTreeMap<[u8; 3], u32>,
    most_per_simd: u32,
    unstarted_waves: u64,
    unended_waves: u64,
    /// Whether there is any wave, dispatch or event.
    is_active: bool,
}

/// A kernel's waves that have a start.
#[derive(Clone, Copy, Default)]
struct Share {
    waves: u64,
    wave_cycles: u128,
}

impl Default for Timeline {
    fn default() -> Self {
        Self::new()
    }
}

impl Timeline {
    /// The most captures in a picture. Those with the most wave-cycles are drawn.
    pub const PICTURE_CAPTURES: usize = 8;

    /// An empty timeline, which decodes with the best kernel for this CPU.
    pub fn new() -> Self {
        Self::with_kernel(Kernel::best())
    }

    /// An empty timeline, which decodes with the given kernel.
    pub fn with_kernel(kernel: Kernel) -> Self {
        Self { kernel, numbers: CaptureNumbers::default(), captures: Vec::new(), labels: Labels::default() }
    }

    /// Reads `stream`, and adds it to its capture. One that only looks damaged is added too; the result tells of that.
    ///
    /// # Errors
    ///
    /// The stream could not be read to its end, and is left out. The error names it.
    pub fn add(&mut self, stream: Stream) -> io::Result<Health> {
        let name = stream.to_string();
        let mut trace = Trace::new(stream.rereadable().map_err(|error| walk::named(name, error))?, self.kernel);
        let stream = &trace.stream;
        let (mut health, mut opening) = (Health::new(), Vec::new());
        trace.reader()?.take(Health::OPENING_BYTES as u64).read_to_end(&mut opening)?;
        health.check_opening(stream.arch(), &opening, stream.first_token());

        let (mut entries, mut realtime, mut totals) = (Entries::default(), RealTime::new(stream.arch()), Totals::new());
        let kernel_of = |dispatch: &_| entries.learn(dispatch, stream.kernel_names(), &mut self.labels);
        trace.walk(kernel_of, |step| {
            if let Step::Tokens(tokens) = step {
                realtime.push(tokens);
                health.push(tokens);
            }
            totals.count(&step);
            Ok(())
        })?;

        let number = self.numbers.assign(stream);
        self.captures.resize_with(self.captures.len().max(number + 1), Vec::new);
        trace.stream.close_file();
        let engines = &mut self.captures[number];
        let position = engines.partition_point(|engine| engine.trace.stream.engine() <= trace.stream.engine());
        engines.insert(position, Engine { trace, entries, realtime, health: health.clone(), totals });
        Ok(health)
    }

    /// How many captures the streams belong to.
    pub fn captures(&self) -> usize {
        self.captures.len()
    }

    /// How many waves the streams have.
    pub fn waves(&self) -> u64 {
        self.captures.iter().flatten().map(|engine| engine.totals.started_waves() + engine.totals.unstarted_waves).sum()
    }

    /// Writes Perfetto's protobuf format: a slice for each wave and each dispatch, counters of waves, and events.
    ///
    /// # Errors
    ///
    /// `output` failed, or a stream could not be read again.
    pub fn write_perfetto(&self, output: impl Write + Send) -> io::Result<()> {
        perfetto::write(self, output)
    }

    /// Writes a self-contained picture of each engine's resident waves over time, coloured by kernel.
    ///
    /// # Errors
    ///
    /// `output` failed, or a stream could not be read again.
    pub fn write_svg(&self, output: impl Write) -> io::Result<()> {
        svg::write(self, output)
    }
}

impl fmt::Debug for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timeline").field("captures", &self.captures()).finish_non_exhaustive()
    }
}

impl Engine {
    /// Reads the stream again.
    fn walk(&self, visit: impl FnMut(Step) -> io::Result<()> + Send) -> io::Result<()> {
        self.trace.walk(|dispatch| self.entries.get(dispatch), visit)
    }

    fn name(&self) -> String {
        self.trace.stream.engine().map_or("engine".into(), |number| format!("engine {number}"))
    }
}

impl Totals {
    fn new() -> Self {
        let (occupancy, kernels, simds) = (Occupancy::new(0), BTreeMap::new(), BTreeMap::new());
        Self { occupancy, kernels, simds, most_per_simd: 0, unstarted_waves: 0, unended_waves: 0, is_active: false }
    }

    fn count(&mut self, step: &Step) {
        self.is_active |= !matches!(step, Step::Tokens(_));
        match *step {
            Step::Started(stay) => {
                self.occupancy.enter(stay.time);
                let resident = self.simd(stay);
                *resident += 1;
                self.most_per_simd = (*resident).max(self.most_per_simd);
            }
            Step::Ended(stay) => {
                let Some(start) = stay.wave.start() else { return self.unstarted_waves += 1 };
                self.occupancy.leave(stay.time);
                *self.simd(stay) -= 1;
                self.unended_waves += u64::from(stay.wave.end().is_none());
                let share = self.kernels.entry(stay.kernel).or_default();
                share.waves += 1;
                share.wave_cycles += u128::from(stay.time.saturating_sub(start));
            }
            _ => {}
        }
    }

    fn simd(&mut self, stay: Stay) -> &mut u32 {
        let at = stay.wave.location();
        self.simds.entry([at.array(), at.unit(), at.simd()]).or_default()
    }

    fn units(&self) -> usize {
        self.simds.keys().map(|[array, unit, _]| (array, unit)).collect::<BTreeSet<_>>().len()
    }

    fn started_waves(&self) -> u64 {
        self.kernels.values().map(|share| share.waves).sum()
    }
}

/// The engines of a capture, with the axis that they share if they can.
struct Aligned<'a> {
    engines: &'a [Engine],
    clock: CaptureClock,
    /// Each engine's position on the clock. One with nothing to draw needs none, so it cannot spoil the others'.
    positions: Vec<Option<usize>>,
}

impl<'a> Aligned<'a> {
    fn new(engines: &'a [Engine], is_drawn: impl Fn(&Totals) -> bool) -> Self {
        let drawn = engines.iter().filter(|engine| is_drawn(&engine.totals));
        let container_hz = engines.iter().find_map(|engine| engine.trace.stream.realtime_hz());
        let clock = CaptureClock::new(drawn.map(|engine| engine.realtime.clone()), container_hz);
        let mut next = 0..;
        let positions = engines.iter().map(|engine| is_drawn(&engine.totals).then(|| next.next()).flatten()).collect();
        Self { engines, clock, positions }
    }

    fn title(&self) -> String {
        self.engines[0].trace.stream.run().to_string()
    }

    /// The time of a cycle of the engine at `index`.
    fn time(&self, index: usize, cycle: u64) -> f64 {
        self.positions[index].map_or(0.0, |position| self.clock.time(position, cycle))
    }
}
