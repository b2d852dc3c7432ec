//! All that one pass over a run shows: its summary, its hot spots, and some of its waves in full.

mod sample;
mod variation;

use std::collections::HashMap;
use std::fmt;

use sample::Sampler;
pub(super) use sample::{Sample, SampledWave, Subject};
pub(super) use variation::Variation;
use variation::Variations;

use super::hotspots::{Hotspots, KernelHotspots, Profile};
use super::summary::{self, KernelSummary, Summary, Verdict};
use crate::code::CodeError;
use crate::container::{Error, Run, Stream};
use crate::run::{Fault, GpuKernel, ReadOptions, Reading, RunResults, Runs, Walked};

/// The parts of a plot of resident waves. A page has room for more than a terminal.
const PLOT_PARTS: usize = 200;

/// What one run shows, for a [comparison](super::compare) or a [page](super::page). Each stream is read once.
pub struct Findings {
    /// It has no mix and no traced unit, since the hot spots say more.
    pub(super) summary: Summary,
    pub(super) hotspots: Hotspots,
    pub(super) sample: Sample,
    variations: HashMap<GpuKernel, Variation>,
}

/// What a run shows of one kernel.
#[derive(Clone, Copy)]
pub(super) struct KernelFindings<'a> {
    pub(super) summary: &'a KernelSummary,
    /// There are none unless it ran in a traced unit.
    pub(super) hotspots: Option<&'a KernelHotspots>,
    pub(super) variation: Variation,
}

/// What one stream shows.
struct Engine {
    summary: summary::Engine,
    profile: Profile,
    variations: Variations,
    sampler: Option<Sampler>,
}

impl Findings {
    /// Reads each of `runs` in its turn. A file that gives no stream comes as an error, before the run that lacks it.
    pub fn read(runs: Runs, options: &ReadOptions) -> impl Iterator<Item = Result<Self, Error>> + Send + use<> {
        Self::read_runs(runs, options.clone(), false)
    }

    /// As [`read`](Self::read), and keeps every instruction of some waves, for a page to draw.
    pub fn read_with_waves(
        runs: Runs,
        options: &ReadOptions,
    ) -> impl Iterator<Item = Result<Self, Error>> + Send + use<> {
        Self::read_runs(runs, options.clone(), true)
    }

    fn read_runs(runs: Runs, options: ReadOptions, samples: bool) -> impl Iterator<Item = Result<Self, Error>> + Send {
        runs.read(move |stream| Engine::read(stream, &options, samples)).map(|run| run.map(Self::join))
    }

    fn join(results: RunResults<Engine>) -> Self {
        let mut profiles = Vec::new();
        let mut samplers = Vec::new();
        let mut variations = HashMap::new();
        let summaries = results.map(|engine| {
            profiles.push(engine.profile);
            samplers.extend(engine.sampler);
            engine.variations.add_to(&mut variations);
            engine.summary
        });
        let hotspots = Hotspots::of(profiles);
        let sample = Sample::of(samplers, &hotspots);
        Self { summary: summary::summarize_with_parts(summaries, PLOT_PARTS), hotspots, sample, variations }
    }

    /// Which run it is.
    pub fn run(&self) -> &Run {
        &self.summary.run
    }

    /// Whether the run is whole, as in its [`Summary`].
    pub fn verdicts(&self) -> &[Verdict] {
        &self.summary.verdicts
    }

    /// What is wrong with single streams, each with its stream's name.
    pub fn faults(&self) -> &[(String, Fault)] {
        &self.summary.faults
    }

    /// Why code that should have been there could not be read.
    pub fn code_errors(&self) -> &[CodeError] {
        &self.hotspots.code_errors
    }

    /// Where the traced waves of each kernel spent their time.
    pub fn hotspots(&self) -> &[KernelHotspots] {
        &self.hotspots.kernels
    }

    /// Whether anything was dispatched, or ran.
    pub fn has_kernels(&self) -> bool {
        !self.summary.kernels.is_empty()
    }

    /// Keeps only the kernels whose name or symbol contains `text`, in any letter case.
    pub fn keep_kernels(&mut self, text: &str) {
        let is_named_so = |kernel: &KernelHotspots| kernel.name.as_ref().is_some_and(|name| name.matches(text));
        let matches =
            |kernel: KernelFindings| kernel.summary.kernel.matches(text) || kernel.hotspots.is_some_and(is_named_so);
        let kept: HashMap<GpuKernel, bool> =
            self.kernels().map(|kernel| (kernel.summary.kernel.clone(), matches(kernel))).collect();
        let is_kept = |kernel: &GpuKernel| kept.get(kernel) == Some(&true);
        self.summary.kernels.retain(|kernel| is_kept(&kernel.kernel));
        self.hotspots.kernels.retain(|kernel| is_kept(&kernel.kernel));
        self.sample.retain(is_kept);
    }

    /// The kernels, the longest first.
    pub(super) fn kernels(&self) -> impl Iterator<Item = KernelFindings<'_>> {
        let hotspots: HashMap<_, _> = self.hotspots.kernels.iter().map(|kernel| (&kernel.kernel, kernel)).collect();
        self.summary.kernels.iter().map(move |summary| KernelFindings {
            summary,
            hotspots: hotspots.get(&summary.kernel).copied(),
            variation: self.variations.get(&summary.kernel).copied().unwrap_or_default(),
        })
    }
}

impl fmt::Debug for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Findings").field("run", self.run()).finish_non_exhaustive()
    }
}

impl<'a> KernelFindings<'a> {
    /// Its name, from the capture or else from the code that fits it.
    pub(super) fn name(&self) -> Option<&'a str> {
        let name = self.summary.kernel.name().or_else(|| self.hotspots?.name.as_ref());
        name.map(|name| &**name.name())
    }

    pub(super) fn label(&self) -> &'a str {
        self.name().unwrap_or(self.summary.kernel.label())
    }
}

impl Engine {
    fn read(stream: &Stream, options: &ReadOptions, samples: bool) -> Self {
        let reading = Reading::new(stream).with(options);
        let mut walk = reading.walker();
        let mut profile = Profile::new();
        let mut variations = Variations::new(reading.kernel_table());
        let mut sampler = samples.then(|| Sampler::new(stream.engine()));
        let summary = summary::Engine::of_walk(stream, reading, &mut walk, |walked| match walked {
            Walked::Step(time, step) => variations.take(time, step),
            Walked::Piece(piece) => {
                profile.add(&piece);
                sampler.iter_mut().for_each(|sampler| sampler.add(&piece));
            }
        });
        profile.add_code_errors(walk.code_errors());
        variations.end_stream();
        sampler.iter_mut().for_each(Sampler::end_stream);
        Self { summary, profile, variations, sampler }
    }
}
