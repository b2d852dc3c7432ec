//! The chips of a generation, and how many waves fit on one.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use super::Arch;
use crate::tables::meaning::{ChipLayout, Resources};

/// One GPU of a generation, such as `gfx950`. Chips write the same tokens, but count registers and LDS differently.
///
/// ```
/// let chip: sqtt::Chip = "gfx950".parse()?;
/// let limit = chip.occupancy(128, 37_120, 256, 64).expect("the spec gives this chip's capacities");
/// assert_eq!((limit.waves_per_simd, limit.wave_slots), (4.0, 8));
/// # Ok::<(), sqtt::UnknownChip>(())
/// ```
#[derive(Clone, Copy)]
pub struct Chip {
    arch: Arch,
    layout: &'static ChipLayout,
}

impl Arch {
    /// The chips that its spec lists.
    pub fn chips(self) -> impl ExactSizeIterator<Item = Chip> + Clone {
        self.layout().meaning.chips.iter().map(move |layout| Chip { arch: self, layout })
    }

    /// Its chip of this name, in any letter case. Features after a colon, as in `gfx90a:xnack-`, are ignored.
    pub fn chip(self, name: &str) -> Option<Chip> {
        let name = name.split_once(':').map_or(name, |(name, _)| name).trim();
        self.chips().find(|chip| chip.name().eq_ignore_ascii_case(name))
    }

    /// Its chip that a code object with these `e_flags` was made for. A generic target names none.
    pub fn chip_of_elf_flags(self, flags: u32) -> Option<Chip> {
        self.chips().find(|chip| chip.layout.elf_machine == Some(flags as u8))
    }

    /// The usual frequency of its real-time counter. A recorded frequency, or the chip's, is better evidence.
    pub fn realtime_hz(self) -> Option<u64> {
        self.layout().meaning.resources.realtime_hz.map(u64::from)
    }
}

impl Chip {
    /// The chips of the built-in generations.
    pub fn all() -> impl Iterator<Item = Chip> + Clone {
        Arch::all().iter().flat_map(|arch| arch.chips())
    }

    /// The built-in chip that a code object with these `e_flags` was made for. A generic target names none.
    pub fn from_elf_flags(flags: u32) -> Option<Chip> {
        Arch::all().iter().find_map(|arch| arch.chip_of_elf_flags(flags))
    }

    /// LLVM's name for it.
    pub const fn name(self) -> &'static str {
        self.layout.name
    }

    /// Its generation.
    pub const fn arch(self) -> Arch {
        self.arch
    }

    /// The usual frequency of its real-time counter, if that is known.
    pub fn realtime_hz(self) -> Option<u64> {
        self.resources().realtime_hz.map(u64::from)
    }

    /// The SIMDs of a compute unit or workgroup processor.
    pub fn simds_per_unit(self) -> Option<u32> {
        self.resources().simds_per_unit
    }

    /// The most waves of a kernel that fit at once, given each wave's vector registers and each workgroup's LDS.
    ///
    /// Only whole workgroups count. Scalar registers, scratch memory and barriers are taken not to run out first.
    /// `None` if the spec lacks a capacity, or a workgroup has no threads.
    pub fn occupancy(
        self,
        vgprs: u32,
        lds_bytes: u32,
        workgroup_threads: u32,
        wave_size: u32,
    ) -> Option<OccupancyLimit> {
        let chip = self.resources();
        let wave_slots = chip.wave_slots?;
        let simds = u64::from(chip.simds_per_unit?);
        if workgroup_threads == 0 || wave_size == 0 {
            return None;
        }
        let waves_per_group = u64::from(workgroup_threads.div_ceil(wave_size));
        let groups_of = |waves_per_simd: u64| waves_per_simd * simds / waves_per_group;

        // Where there are two wave sizes, a register of the wider wave takes two of the narrower one's.
        let width = if chip.wave64_vgpr_granule.is_some() && wave_size == 64 { 2 } else { 1 };
        let vgpr_step = chip.vgpr_step.or(chip.vgpr_granule)?;
        let wave_vgprs = (u64::from(vgprs.max(1)) * width).next_multiple_of(vgpr_step.into());
        let group_lds = u64::from(lds_bytes).next_multiple_of(chip.lds_step.or(chip.lds_granule)?.into());

        let limits = [
            (groups_of(wave_slots.into()), LimitedBy::WaveSlots),
            (groups_of(u64::from(chip.vgprs_per_simd?) / wave_vgprs), LimitedBy::Vgprs),
            (u64::from(chip.lds_per_unit?).checked_div(group_lds).unwrap_or(u64::MAX), LimitedBy::Lds),
        ];
        let (groups, limited_by) = limits.into_iter().min_by_key(|&(groups, _)| groups)?;
        let waves_per_simd = (groups * waves_per_group) as f64 / simds as f64;
        Some(OccupancyLimit { waves_per_simd, wave_slots, limited_by })
    }

    pub(super) const fn resources(self) -> &'static Resources {
        &self.layout.resources
    }
}

impl PartialEq for Chip {
    fn eq(&self, other: &Self) -> bool {
        self.arch == other.arch && self.name() == other.name()
    }
}

impl Eq for Chip {}

impl Hash for Chip {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Debug for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Chip {
    type Err = UnknownChip;

    /// Finds a built-in chip by name, as [`Arch::chip`] does.
    fn from_str(name: &str) -> Result<Self, UnknownChip> {
        Arch::all().iter().find_map(|arch| arch.chip(name)).ok_or_else(|| UnknownChip(name.to_owned()))
    }
}

/// No built-in chip has the name that was parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownChip(String);

impl fmt::Display for UnknownChip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known: Vec<&str> = Chip::all().map(Chip::name).collect();
        write!(f, "unknown chip {:?}; the known ones are {}", self.0, known.join(", "))
    }
}

impl std::error::Error for UnknownChip {}

/// The theoretical occupancy of a kernel on a chip.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OccupancyLimit {
    /// The most waves on a SIMD. It is a mean over the SIMDs that share workgroups, so it can be a fraction.
    pub waves_per_simd: f64,
    /// The waves that a SIMD has slots for.
    pub wave_slots: u32,
    /// What leaves no room for another workgroup. Of several, this is the first in the order of [`LimitedBy`].
    pub limited_by: LimitedBy,
}

/// What a chip runs out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LimitedBy {
    /// Slots for waves.
    WaveSlots,
    /// Vector registers.
    Vgprs,
    /// The local data share.
    Lds,
}

impl LimitedBy {
    /// The name in lower case, such as `wave_slots`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::WaveSlots => "wave_slots",
            Self::Vgprs => "vgprs",
            Self::Lds => "lds",
        }
    }
}

/// As in a sentence: `wave slots`, `VGPRs` or `LDS`.
impl fmt::Display for LimitedBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::WaveSlots => "wave slots",
            Self::Vgprs => "VGPRs",
            Self::Lds => "LDS",
        })
    }
}
