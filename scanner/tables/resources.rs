//! The constants that say how a dispatch is described, and what a chip has to give it.

use super::narrow::Narrow;

/// A compute register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    /// The workgroup's size in x.
    SizeX,
    /// The workgroup's size in y.
    SizeY,
    /// The workgroup's size in z.
    SizeZ,
    /// The low word of the entry address, after [`Addresses::entry_shift`].
    EntryLow,
    /// The rest of the entry address.
    EntryHigh,
    /// Counts vector and scalar registers.
    Resources1,
    /// Counts LDS and enables scratch.
    Resources2,
    /// The low word of the address of the dispatch's packet.
    PacketLow,
    /// Its high word.
    PacketHigh,
    /// A write may trigger a dispatch.
    Initiator,
    /// A write gives the id of a pipeline event.
    Event,
}

/// Where the compute registers hold what describes a dispatch.
#[derive(Clone, Copy, Debug)]
pub struct RegisterFields {
    /// In each size register: the workgroup's extent.
    pub size: Narrow,
    /// In the first resource register: the granules of vector registers, less one.
    pub vgprs: Narrow,
    /// In the first resource register: the granules of scalar registers, less one.
    pub sgprs: Narrow,
    /// In the second resource register: the granules of LDS.
    pub lds: Narrow,
    /// In the second resource register: the waves get scratch memory.
    pub scratch: Narrow,
    /// In an initiator: it launches. Without this it is part of a queue's state being replayed.
    pub enable: Narrow,
    /// In an initiator: the waves have 32 lanes, not 64.
    pub wave32: Narrow,
    /// Bits that no initiator uses. A write that sets one is something else.
    pub unused: Narrow,
    /// In the second resource register: the scalar registers that are filled before a wave starts.
    pub user_sgprs: Narrow,
    /// In an initiator: the scalar cache is invalidated first.
    pub scalar_invalidate: Narrow,
    /// In an initiator: the vector cache is invalidated first.
    pub vector_invalidate: Narrow,
    /// In an initiator: it restores a saved context.
    pub restore: Narrow,
}

/// How addresses of code are written.
#[derive(Clone, Copy, Debug)]
pub struct Addresses {
    /// The width of an address, from 1 to 64.
    pub bits: u32,
    /// The low bits that the entry registers leave out.
    pub entry_shift: u32,
    /// The low bits that a program counter leaves out.
    pub pc_shift: u32,
}

/// The units in which a dispatch allocates, and how much there is. `None` is what the spec leaves out.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// Vector registers per count in the resource register.
    pub vgpr_granule: Option<u32>,
    /// The same for 64-lane waves, where the initiator chooses the wave size. The other figures are then for 32 lanes.
    pub wave64_vgpr_granule: Option<u32>,
    /// Scalar registers per count.
    pub sgpr_granule: Option<u32>,
    /// Scalar registers, where every wave gets the same number.
    pub sgprs: Option<u32>,
    /// LDS bytes per count.
    pub lds_granule: Option<u32>,
    /// The lanes of a wave, where the initiator has no choice.
    pub wave_size: Option<u32>,
    /// Vector registers are allocated in multiples of this, if that is more than the granule.
    pub vgpr_step: Option<u32>,
    /// The same for LDS bytes.
    pub lds_step: Option<u32>,
    /// The vector registers that a SIMD's waves share.
    pub vgprs_per_simd: Option<u32>,
    /// The most waves on a SIMD.
    pub wave_slots: Option<u32>,
    /// The SIMDs of a compute unit or workgroup processor.
    pub simds_per_unit: Option<u32>,
    /// The LDS bytes that such a unit's workgroups share.
    pub lds_per_unit: Option<u32>,
    /// The usual frequency of the real-time counter.
    pub realtime_hz: Option<u32>,
}

/// One chip of a generation.
#[derive(Clone, Copy, Debug)]
pub struct ChipLayout {
    /// LLVM's name for it.
    pub name: &'static str,
    /// The low byte of `e_flags` in its code objects.
    pub elf_machine: Option<u8>,
    /// The header versions that its traces can have. With none, they can have any.
    pub header_versions: &'static [u64],
    /// Its generation's resources, with its own differences.
    pub resources: Resources,
}
