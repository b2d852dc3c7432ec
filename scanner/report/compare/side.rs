//! One side of a comparison: the kernels of any number of runs, each added up over all of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use crate::analysis::Dispatch;
use crate::code::SourceLine;
use crate::report::findings::{Findings, KernelFindings};
use crate::report::hotspots::{Causes, KernelHotspots, PerWave, Spread, Totals};
use crate::report::summary::Verdict;
use crate::report::words::{self, counted};
use crate::run::GpuKernel;
use crate::token::OccupancyLimit;

/// More would bury the comparison, and `sqtt summary` tells of them all.
const TROUBLES_TOLD: usize = 3;

/// The runs before a change, or those after it. Memory follows the kernels and their code, and not the number of runs.
#[derive(Default)]
pub struct Side {
    first_run: Option<String>,
    runs: u64,
    /// The generation of each run, and its chip if that is known.
    chips: BTreeSet<(&'static str, Option<&'static str>)>,
    most_engines: Option<usize>,
    first_troubles: Vec<String>,
    troubles: usize,
    /// Those that ran waves.
    pub(super) kernels: Vec<Kernel>,
    positions: HashMap<Key, usize>,
}

/// What makes the kernels of two runs the same one.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Named(String),
    Unnamed(GpuKernel),
}

/// One kernel, over all the runs of a side.
pub(super) struct Kernel {
    pub(super) identity: GpuKernel,
    pub(super) name: Option<String>,
    pub(super) first_dispatch: Option<Dispatch>,
    pub(super) resources_vary: bool,
    pub(super) occupancy_limit: Option<OccupancyLimit>,
    /// Its dispatches with waves. Waves that have none count as one dispatch in each run.
    pub(super) dispatches: u64,
    pub(super) cycles: u64,
    /// There are none unless every run has them.
    pub(super) microseconds: Option<f64>,
    pub(super) clock_is_assumed: bool,
    pub(super) waves: u64,
    /// The waves that an engine held, summed over `cycles`.
    pub(super) wave_cycles: f64,
    pub(super) peak_simd_waves: u32,
    pub(super) lives: Spread,
    pub(super) durations: Spread,
    pub(super) traced: Traced,
}

/// What a kernel's traced waves did.
#[derive(Default)]
pub(super) struct Traced {
    pub(super) waves: u64,
    pub(super) totals: Totals,
    pub(super) causes: Causes,
    pub(super) per_wave: PerWave,
    /// By their function's address and hash, and their own address.
    pub(super) instructions: BTreeMap<[u64; 3], Instruction>,
    /// The hash of its first function, in each run.
    pub(super) builds: BTreeSet<u64>,
    /// The first reason why records have no address, or a wrong one.
    pub(super) doubt: Option<String>,
}

pub(super) struct Instruction {
    pub(super) address: u64,
    pub(super) text: String,
    pub(super) is_branch: bool,
    pub(super) is_wait: bool,
    pub(super) source: Option<SourceLine>,
    pub(super) totals: Totals,
    pub(super) causes: Causes,
}

impl Side {
    /// A side with no runs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a run. A kernel that earlier runs have is added to, so that several captures of it show how it varies.
    pub fn add(&mut self, findings: &Findings) {
        let summary = &findings.summary;
        self.first_run.get_or_insert_with(|| summary.run.to_string());
        self.runs += 1;
        self.chips.insert((summary.arch.name(), summary.chip.map(|chip| chip.name())));
        self.most_engines = self.most_engines.max(Some(summary.engines.len()));
        let is_trouble = |verdict: &&Verdict| {
            use Verdict::{Complete, NoInstructions, NoWaves, OnlyPadding};
            !matches!(verdict, Complete | NoInstructions | NoWaves { .. } | OnlyPadding)
        };
        for verdict in summary.verdicts.iter().filter(is_trouble) {
            self.troubles += 1;
            if self.troubles <= TROUBLES_TOLD {
                self.first_troubles.push(format!("{}: {}", summary.run, words::verdict(verdict)));
            }
        }
        for found in findings.kernels().filter(|found| found.summary.waves > 0) {
            let key =
                found.name().map_or_else(|| Key::Unnamed(found.summary.kernel.clone()), |name| Key::Named(name.into()));
            let position = *self.positions.entry(key).or_insert(self.kernels.len());
            if position == self.kernels.len() {
                self.kernels.push(Kernel::new(found));
            }
            self.kernels[position].add(found);
            self.kernels[position].clock_is_assumed |= summary.clock.is_assumed();
        }
    }

    /// How many runs it has.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    pub(super) fn chips(&self) -> String {
        Vec::from_iter(self.chips.iter().map(|&(generation, chip)| chip.unwrap_or(generation))).join(" and ")
    }

    /// A chip that is not known may be any of its generation.
    pub(super) fn is_of_other_chips_than(&self, other: &Self) -> bool {
        let differs = |&(generation, chip): &(&str, Option<&str>)| {
            other.chips.iter().any(|other| other.0 != generation || other.1.zip(chip).is_some_and(|(a, b)| a != b))
        };
        self.chips.iter().any(differs)
    }

    pub(super) fn engines(&self) -> Option<usize> {
        self.most_engines
    }

    /// How its runs fall short of being complete.
    pub(super) fn troubles(&self) -> impl Iterator<Item = String> {
        let untold = (self.troubles - self.first_troubles.len()) as u64;
        let rest = (untold > 0).then(|| format!("`sqtt summary` tells of {}.", counted(untold, "more fault")));
        self.first_troubles.iter().cloned().chain(rest)
    }
}

/// Prints its first run, how many others it has, and their chips.
impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(first) = &self.first_run else { return f.write_str("no run") };
        match self.runs {
            1 => write!(f, "{first} ({})", self.chips()),
            runs => write!(f, "{first} and {} ({})", counted(runs - 1, "more run"), self.chips()),
        }
    }
}

impl fmt::Debug for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Side({self})")
    }
}

impl Kernel {
    fn new(first: KernelFindings) -> Self {
        Self {
            identity: first.summary.kernel.clone(),
            name: first.name().map(Into::into),
            first_dispatch: first.summary.dispatch,
            resources_vary: false,
            occupancy_limit: first.summary.occupancy_limit,
            dispatches: 0,
            cycles: 0,
            microseconds: Some(0.0),
            clock_is_assumed: false,
            waves: 0,
            wave_cycles: 0.0,
            peak_simd_waves: 0,
            lives: Spread::default(),
            durations: Spread::default(),
            traced: Traced::default(),
        }
    }

    fn add(&mut self, found: KernelFindings) {
        let summary = found.summary;
        let differs = self.first_dispatch.zip(summary.dispatch).is_some_and(|(first, own)| !own.uses_the_same(&first));
        self.resources_vary |= summary.resources_vary || differs;
        self.dispatches += found.variation.durations.count().max(1);
        self.cycles = self.cycles.saturating_add(summary.cycles);
        self.microseconds = self.microseconds.zip(summary.microseconds).map(|(sum, more)| sum + more);
        self.waves += summary.waves;
        self.wave_cycles += summary.mean_waves * summary.cycles as f64;
        self.peak_simd_waves = self.peak_simd_waves.max(summary.peak_simd_waves);
        self.lives.join(&found.variation.lives);
        self.durations.join(&found.variation.durations);
        found.hotspots.inspect(|hotspots| self.traced.add(hotspots));
    }

    pub(super) fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(self.identity.label())
    }

    /// Whether it stands for waves that are not known to run one program.
    pub(super) fn is_stand_in(&self) -> bool {
        self.identity.is_unknown() || self.identity.is_past_limit()
    }
}

impl Traced {
    fn add(&mut self, hotspots: &KernelHotspots) {
        self.waves += hotspots.waves;
        self.totals += hotspots.totals;
        self.causes += hotspots.causes;
        self.per_wave.join(&hotspots.per_wave);
        self.builds.extend(hotspots.functions().next().map(|(function, _)| function.hash()));
        if self.doubt.is_none() {
            self.doubt = words::doubts(hotspots).into_iter().next().or_else(|| words::missing_addresses(hotspots));
        }
        for hot in &hotspots.instructions {
            let site = &hot.site;
            let [start, hash] =
                site.listed().map_or([0, 0], |(listing, _)| [listing.addresses().start, listing.hash()]);
            let instruction = self.instructions.entry([start, hash, site.address()]).or_insert_with(|| Instruction {
                address: site.address(),
                text: site.text(),
                is_branch: site.meaning().branch_target().is_some(),
                is_wait: site.meaning().waits().next().is_some(),
                source: site.source().cloned(),
                totals: Totals::default(),
                causes: Causes::default(),
            });
            instruction.totals += hot.totals;
            instruction.causes += hot.causes;
        }
    }

    /// The share of one wave in `total`.
    pub(super) fn each(&self, total: u64) -> f64 {
        total as f64 / self.waves.max(1) as f64
    }
}

impl Instruction {
    /// Its name, without the suffix that only tells its encoding.
    pub(super) fn opcode(&self) -> &str {
        let name = self.text.split(' ').next().unwrap_or_default();
        name.strip_suffix("_e32").or_else(|| name.strip_suffix("_e64")).unwrap_or(name)
    }
}
