//! Where waves spend their time: by cause, by instruction, by source line and by loop.
//!
//! A [`Profile`] adds up one stream's records, and [`Hotspots`] joins those of a run's engines.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use sqtt::hotspots::{Hotspots, Profile};
//! use sqtt::{Reading, Runs, container::Opener};
//!
//! for run in Runs::open(&Opener::new(), ["samples/matmul"]).read(|stream| Profile::read(Reading::new(stream))) {
//!     let hotspots = Hotspots::of(run?.engines.into_iter().map(|engine| engine.result.0));
//!     for kernel in &hotspots.kernels {
//!         let worst = kernel.ranked()[0];
//!         println!("{}: {} cycles in `{}`", kernel.label(), worst.totals.cost(), worst.site.text());
//!     }
//! #   assert_eq!(hotspots.kernels.len(), 1);
//! }
//! # Ok(()) }
//! ```

mod causes;
mod join;
mod loops;
mod profile;
mod takings;
mod totals;
mod views;

use std::path::PathBuf;

pub(crate) use causes::Split;
pub use causes::{Cause, Causes};
pub use loops::Loop;
pub use profile::Profile;
pub use totals::{PerWave, Spread, Totals};
pub use views::HotLine;

use crate::code::{CodeError, KernelName, Origin};
use crate::run::{GpuKernel, Misfit, Site};
use crate::tables::RecordClass;

/// The hot spots of one run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Hotspots {
    /// The kernels that have records, the costliest first.
    pub kernels: Vec<KernelHotspots>,
    /// Why code that should have been there could not be read.
    pub code_errors: Vec<CodeError>,
}

/// Where the traced waves of one kernel spent their time, over all its dispatches.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelHotspots {
    /// The kernel.
    pub kernel: GpuKernel,
    /// Its name, from the capture or else from the code that fits it.
    pub name: Option<KernelName>,
    /// Its waves that have records.
    pub waves: u64,
    /// The sums over all its records.
    pub totals: Totals,
    /// The sums over those that have an address, which are also the sums over `instructions`.
    pub placed: Totals,
    /// What the cost of all its records went to.
    pub causes: Causes,
    /// The sums over all its records by class, for the classes that have any.
    pub classes: Vec<(RecordClass, Totals)>,
    /// The instructions that were hit, by code object and address.
    pub instructions: Vec<HotInstruction>,
    /// The loops that waves went round, each before those inside it.
    pub loops: Vec<Loop>,
    /// How much its waves differ.
    pub per_wave: PerWave,
    /// Where its code came from, and how well that fits.
    pub code: CodeFit,
}

/// One instruction that waves ran.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HotInstruction {
    /// The instruction.
    pub site: Site,
    /// The sums over its records.
    pub totals: Totals,
    /// How many of its hits were branches that were taken.
    pub taken: u64,
    /// What its cost went to.
    pub causes: Causes,
    /// What it waited for, if it is a wait, by address.
    pub waited_for: Vec<WaitedFor>,
    /// The innermost of the kernel's [`loops`](KernelHotspots::loops) that it is in.
    pub in_loop: Option<usize>,
    /// How `causes` came of `totals`.
    pub(crate) split: Split,
}

/// An instruction that a wait took from its counter. That is inferred from the order of the instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitedFor {
    /// Its position among the kernel's [`instructions`](KernelHotspots::instructions).
    pub instruction: usize,
    /// How often, whether the wait stalled or not.
    pub times: u64,
    /// Its share of the wait's stall. That is split evenly among all that the wait took at once.
    pub cycles: u64,
}

/// Where a kernel's code came from, and how well it fits the records.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CodeFit {
    /// How the code was found, if any was.
    pub origin: Option<Origin>,
    /// Its file, unless that is the capture's own.
    pub path: Option<PathBuf>,
    /// Other code that was given fits the records as well.
    pub has_rival: bool,
    /// The waves that have a record which does not fit.
    pub misfit_waves: u64,
    /// One such record: the first of the first such wave to be done.
    pub first_misfit: Option<Misfit>,
    /// The records that have no address because they, or one before them, did not fit.
    pub unfit_records: u64,
    /// The records that have no address because tokens were lost before them.
    pub records_after_loss: u64,
    /// Misfits left more records without an address than have one. The code is then taken to be wrong, and what fitted
    /// to be chance, so the kernel has no `instructions`.
    pub rejected: bool,
}

impl KernelHotspots {
    /// Its name, or else words that say what is known of it.
    pub fn label(&self) -> &str {
        self.name.as_ref().map_or(self.kernel.label(), |name| name.name())
    }
}
