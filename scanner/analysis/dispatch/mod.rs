//! Dispatches: what the registers and markers said when a trigger came.

mod loaded;
pub(crate) mod markers;
mod registers;
mod rgp_markers;

pub(crate) use loaded::Loaded;
pub(crate) use registers::Registers;
use rgp_markers::Annotation;
pub(crate) use rgp_markers::RgpMarkers;

use super::{Activity, Step};
use crate::tables::meaning::Role;
use crate::tables::{Kind, Pipe};
use crate::token::{Arch, Chip, Header, Index, OccupancyLimit, Position, Record, Resources};

/// One launch of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dispatch {
    index: u64,
    position: Position,
    pipe: Pipe,
    entry: u64,
    code: Option<(u64, u64)>,
    size: [u32; 3],
    resources: Resources,
    annotation: Annotation,
    packet_address: u64,
    setup: Setup,
}

/// What the hardware does before a dispatch's waves start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Setup {
    user_sgprs: Option<u8>,
    invalidates_scalar_cache: bool,
    invalidates_vector_cache: bool,
    is_restore: bool,
}

impl Dispatch {
    /// Its position among the stream's dispatches, from 0, as in [`Wave::dispatch`](crate::Wave::dispatch).
    pub fn index(&self) -> u64 {
        self.index
    }

    /// Where its trigger starts, in bits.
    pub fn bit_offset(&self) -> u64 {
        self.position.bit_offset()
    }

    /// Its trigger's time, unless it came from a scan.
    pub fn time(&self) -> Option<u64> {
        self.position.time()
    }

    /// The pipe that launched it.
    pub fn pipe(&self) -> Pipe {
        self.pipe
    }

    /// The address of the kernel's first instruction; 0 if the stream never gave one.
    pub fn entry(&self) -> u64 {
        self.entry
    }

    /// The id of the code object that holds the entry, if markers announced one.
    pub fn code_object(&self) -> Option<u64> {
        self.code.map(|(id, _)| id)
    }

    /// The entry's distance from that code object's load address.
    pub fn code_offset(&self) -> Option<u64> {
        self.code.map(|(_, offset)| offset)
    }

    /// The size of a workgroup, not of the grid, in x, y and z.
    pub fn size(&self) -> [u32; 3] {
        self.size
    }

    /// The count of workgroups in x, y and z, if the driver marked it for the Radeon GPU Profiler.
    pub fn grid(&self) -> Option<[u32; 3]> {
        self.annotation.grid
    }

    /// The innermost debug label around it, up to 63 bytes, if the driver marked that for the Radeon GPU Profiler.
    pub fn label(&self) -> Option<&str> {
        self.annotation.label.text()
    }

    /// The vector registers allocated to each wave, accumulation registers included.
    pub fn vgprs(&self) -> Option<u32> {
        self.resources.vgprs
    }

    /// The scalar registers allocated to each wave.
    pub fn sgprs(&self) -> Option<u32> {
        self.resources.sgprs
    }

    /// The LDS allocated to each workgroup.
    pub fn lds_bytes(&self) -> Option<u32> {
        self.resources.lds_bytes
    }

    /// Whether the waves get scratch memory.
    pub fn scratch(&self) -> Option<bool> {
        self.resources.scratch
    }

    /// The lanes of each wave.
    pub fn wave_size(&self) -> Option<u32> {
        self.resources.wave_size
    }

    /// The scalar registers that are filled before each wave starts.
    pub fn user_sgprs(&self) -> Option<u32> {
        self.setup.user_sgprs.map(u32::from)
    }

    /// Whether the scalar cache is invalidated first.
    pub fn invalidates_scalar_cache(&self) -> bool {
        self.setup.invalidates_scalar_cache
    }

    /// Whether the vector cache is invalidated first.
    pub fn invalidates_vector_cache(&self) -> bool {
        self.setup.invalidates_vector_cache
    }

    /// Whether it restores a saved context.
    pub fn is_restore(&self) -> bool {
        self.setup.is_restore
    }

    /// What its pipe's registers for the packet's address hold. In real traces that is a small number, or 0.
    pub fn packet_address(&self) -> u64 {
        self.packet_address
    }

    /// The most of its waves that a SIMD of `chip` can hold, and what limits them.
    pub fn occupancy_limit(&self, chip: Chip) -> Option<OccupancyLimit> {
        let threads = self.size.into_iter().try_fold(1_u32, u32::checked_mul)?;
        chip.occupancy(self.vgprs()?, self.lds_bytes()?, threads, self.wave_size()?)
    }

    /// Whether [`vgprs`](Self::vgprs) rests on an assumption: the chip is not known, and chips count them differently.
    pub fn vgprs_are_assumed(&self) -> bool {
        self.resources.vgprs_assumed
    }

    /// The same for [`lds_bytes`](Self::lds_bytes).
    pub fn lds_is_assumed(&self) -> bool {
        self.resources.lds_assumed
    }

    /// The code object's id and the offset in it, as [`Code`](crate::code::Code) takes them.
    pub fn marked(&self) -> Option<(u64, u64)> {
        self.code
    }

    /// Whether both ask for the same workgroups, registers and LDS.
    pub(crate) fn uses_the_same(&self, other: &Self) -> bool {
        self.size == other.size && self.resources == other.resources
    }
}

/// Finds the dispatches of one stream, in the captures of a scan or, for times, in decoded tokens.
///
/// ```
/// # let arch = sqtt::Arch::all()[0];
/// # let bytes = [0_u8; 0];
/// let mut scanner = sqtt::Scanner::new(arch);
/// let mut captures = Vec::new();
/// scanner.feed(&bytes, &mut captures);
/// scanner.finish(&mut captures);
///
/// let mut found = Vec::new();
/// sqtt::Dispatches::new(arch).push(&captures, &mut found);
/// for dispatch in found {
///     println!("{:#x} in workgroups of {:?}", dispatch.entry(), dispatch.size());
/// }
/// ```
#[derive(Clone)]
pub struct Dispatches {
    index: &'static Index,
    activity: Activity,
}

impl Dispatches {
    /// The most code objects that are followed at once.
    pub const CODE_OBJECT_LIMIT: usize = Loaded::LIMIT;

    /// The state at the start of a stream.
    pub fn new(arch: Arch) -> Self {
        Self { index: arch.meaning(), activity: Activity::new(arch, None, None) }
    }

    /// Takes note of the stream's header, whose version can change the unit in which LDS is counted.
    #[must_use]
    pub fn with_header(mut self, header: Header) -> Self {
        self.activity.registers_mut().header = Some(header);
        self
    }

    /// Counts registers and LDS in the units of this chip.
    #[must_use]
    pub fn with_chip(mut self, chip: Chip) -> Self {
        self.activity.registers_mut().chip = Some(chip);
        self
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        Index::kinds(arch, |role| {
            matches!(role, Role::ComputeWrite(_) | Role::RegisterWrite(_) | Role::Initiator { .. })
        })
    }

    /// Takes in the stream's next records, and appends the dispatches that they trigger.
    pub fn push<R: Record>(&mut self, records: &[R], dispatches: &mut Vec<Dispatch>) {
        let writes = &self.index.writes;
        for record in records.iter().filter(|record| writes.passes(record.capture().head())) {
            self.activity.take(record, &mut |_, step| {
                if let Step::Dispatched(launch) = step {
                    dispatches.push(*launch.dispatch());
                }
            });
        }
    }

    /// How many loads came while [`CODE_OBJECT_LIMIT`](Self::CODE_OBJECT_LIMIT) objects were loaded. Dispatches of
    /// their kernels have an entry but no code object.
    pub fn unfollowed_loads(&self) -> u64 {
        self.activity.unfollowed_loads()
    }
}
