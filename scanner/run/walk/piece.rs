//! What a walk gives for one wave at a time.

use std::fmt;

use super::Site;
use super::follow::Cursor;
use crate::analysis::records::{InstructionRecord, TracedWave};
use crate::code::KernelName;
use crate::run::{GpuKernel, KernelId};

/// Successive records of one traced wave.
///
/// Every traced wave gives at least one piece, which may be empty, and the pieces of different waves come mixed. Where a
/// generation's tokens can come after their wave's end, the last piece comes when the slot is launched again.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub(super) wave: &'a TracedWave,
    pub(super) kernel: (KernelId, &'a GpuKernel),
    pub(super) records: &'a [InstructionRecord],
    /// If so, no record has an address.
    pub(crate) is_nowhere: bool,
    pub(super) cursor: &'a Cursor,
    pub(super) is_first: bool,
    pub(super) is_last: bool,
    /// The number of the wave's slot, which no other wave has until this one's last piece.
    pub(crate) slot: usize,
    /// The number of the wave's program in this walk, and its instructions so far. They only ever grow.
    pub(crate) program: usize,
    pub(crate) sites: &'a [Site],
    /// Other code that the user gave fitted as well.
    pub(crate) has_rival: bool,
    /// The generation's waits have their token early, so that their time shows as the next instruction's idle time.
    pub(crate) has_early_waits: bool,
}

impl<'a> Piece<'a> {
    /// The wave.
    pub fn wave(&self) -> &'a TracedWave {
        self.wave
    }

    /// The wave's kernel.
    pub fn kernel(&self) -> &'a GpuKernel {
        self.kernel.1
    }

    /// The kernel's name, from the capture or else from the code that the wave is walked over.
    pub fn name(&self) -> Option<&'a KernelName> {
        self.kernel().name().or_else(|| self.sites.first()?.listed()?.0.name())
    }

    /// The kernel's number in [`Walk::kernels`](super::Walk::kernels).
    pub fn kernel_id(&self) -> KernelId {
        self.kernel.0
    }

    /// The records, in the order in which the wave issued them.
    pub fn records(&self) -> &'a [InstructionRecord] {
        self.records
    }

    /// The instruction of one of this wave's records, if it has an address.
    #[inline]
    pub fn site(&self, record: &InstructionRecord) -> Option<&'a Site> {
        self.sites.get((record.site as usize).checked_sub(1)?)
    }

    /// Whether the wave has had no piece before.
    pub fn is_first(&self) -> bool {
        self.is_first
    }

    /// Whether the wave has no more.
    pub fn is_last(&self) -> bool {
        self.is_last
    }

    /// The first of the wave's records so far that did not fit the code.
    pub fn misfit(&self) -> Option<&'a Misfit> {
        self.cursor.first_misfit.as_ref()
    }

    /// How many of these records have no address because they, or one before them, did not fit the code.
    pub fn unfit_records(&self) -> u64 {
        self.cursor.unfit
    }

    /// How many of these records have no address because tokens were lost before them.
    pub fn records_after_loss(&self) -> u64 {
        self.cursor.after_loss
    }
}

impl fmt::Debug for Piece<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Piece").field("wave", self.wave).field("records", &self.records.len()).finish_non_exhaustive()
    }
}

/// A record that the instruction at its wave's place cannot have given. It prints as a phrase.
#[derive(Clone, Debug)]
pub struct Misfit {
    pub(super) record: InstructionRecord,
    pub(super) site: Site,
    pub(super) is_past_end: bool,
}

impl Misfit {
    /// The record.
    pub fn record(&self) -> &InstructionRecord {
        &self.record
    }

    /// The instruction, or the one before if the code ends there.
    pub fn site(&self) -> &Site {
        &self.site
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { record, site, .. } = self;
        let code = if self.is_past_end { "has nothing after" } else { "has" };
        let class = record.class();
        let start = record.start();
        write!(
            f,
            "at cycle {start} a wave ran {class} where the code {code} `{}`, at {:#x}",
            site.text(),
            site.address()
        )
    }
}
