//! Reads the registers that describe a dispatch, and writes them for made-up traces.

use super::{Chip, Header, Index};
use crate::tables::meaning::{self, ChipLayout, Narrow, Register};

/// What a dispatch allocates. `None` is what the stream or the spec leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Resources {
    pub(crate) vgprs: Option<u32>,
    pub(crate) sgprs: Option<u32>,
    pub(crate) lds_bytes: Option<u32>,
    pub(crate) scratch: Option<bool>,
    pub(crate) wave_size: Option<u32>,
    /// The chip is not known, and those that it may be would give different figures.
    pub(crate) vgprs_assumed: bool,
    pub(crate) lds_assumed: bool,
}

impl Index {
    /// Whether a write of this word to the initiator launches a dispatch.
    #[inline]
    pub(crate) fn launches(&self, initiator: u32) -> bool {
        let fields = &self.meaning.register_fields;
        fields.enable.of(initiator.into()) == fields.enable.mask && fields.unused.of(initiator.into()) == 0
    }

    /// The bits that an address has.
    pub(crate) fn address_mask(&self) -> u64 {
        u64::MAX >> (u64::BITS - self.meaning.addresses.bits)
    }

    /// The address that the two entry registers give.
    #[inline]
    pub(crate) fn entry(&self, low: u32, high: u32) -> u64 {
        let both = (u64::from(high) << u32::BITS) | u64::from(low);
        (both << self.meaning.addresses.entry_shift) & self.address_mask()
    }

    /// The address that a program counter token gives.
    #[inline]
    pub(crate) fn address_of_pc(&self, pc: u64) -> u64 {
        (pc << self.meaning.addresses.pc_shift) & self.address_mask()
    }

    /// The workgroup's extent that a size register gives.
    pub(crate) fn workgroup_extent(&self, word: u32) -> u32 {
        self.meaning.register_fields.size.of(word.into())
    }

    /// What the two resource registers allocate, in the units of `chip`.
    ///
    /// Without a chip, the header's version and the size of the LDS count narrow down which it can be. If those that are
    /// left disagree on a unit, the generation's is assumed.
    pub(crate) fn resources(
        &self,
        first: Option<u32>,
        second: Option<u32>,
        initiator: u32,
        header: Option<Header>,
        chip: Option<Chip>,
    ) -> Resources {
        let fields = &self.meaning.register_fields;
        let read = |field: Narrow, word: Option<u32>| Some(field.of(word?.into())).filter(|_| field.mask != 0);
        let lds_count = read(fields.lds, second);
        let version = header.map(|header| header.version());
        let units = chip.map_or(&self.meaning.resources, Chip::resources);
        let wave32 = read(fields.wave32, Some(initiator)).map(|flag| flag != 0);

        // Gives a unit, and whether it is assumed.
        let unit = |of: &dyn Fn(&meaning::Resources) -> Option<u32>| {
            let unknown_among = if chip.is_none() { self.meaning.chips } else { &[] };
            let possible = unknown_among.iter().filter(|chip| self.could_be(chip, version, lds_count));
            let mut candidates = possible.map(|chip| of(&chip.resources));
            match candidates.next() {
                Some(first) if candidates.all(|other| other == first) => (first, false),
                first => (of(units), first.is_some()),
            }
        };
        let (vgpr_granule, vgprs_assumed) =
            unit(&|units| units.wave64_vgpr_granule.filter(|_| wave32 == Some(false)).or(units.vgpr_granule));
        let exception = self.meaning.lds_granule_by_version.iter().find(|(listed, _)| Some(*listed) == version);
        let (lds_granule, lds_assumed) = match exception {
            Some(&(_, granule)) if chip.is_none() => (Some(granule), false),
            _ => unit(&|units| units.lds_granule),
        };

        let registers = |field, granule: Option<u32>| Some((read(field, first)? + 1) * granule?);
        let vgprs = registers(fields.vgprs, vgpr_granule);
        let lds_bytes = lds_count.zip(lds_granule).map(|(count, granule)| count * granule);
        let chosen_size = units.wave64_vgpr_granule.and(wave32).map(|wave32| if wave32 { 32 } else { 64 });
        Resources {
            vgprs,
            sgprs: registers(fields.sgprs, units.sgpr_granule).or(units.sgprs),
            lds_bytes,
            scratch: read(fields.scratch, second).map(|flag| flag != 0),
            wave_size: chosen_size.or(units.wave_size),
            vgprs_assumed: vgprs_assumed && vgprs.is_some(),
            lds_assumed: lds_assumed && lds_bytes.is_some_and(|bytes| bytes > 0),
        }
    }

    /// Whether `chip` can have written a stream with this header version and this count of LDS granules.
    fn could_be(&self, chip: &ChipLayout, version: Option<u64>, lds_count: Option<u32>) -> bool {
        let versions = chip.header_versions;
        let writes_version = versions.is_empty() || version.is_none_or(|version| versions.contains(&version));
        let capacity = chip.resources.lds_per_unit;
        let lds_bytes = lds_count.unwrap_or(0) * chip.resources.lds_granule.unwrap_or(0);
        // Some tools count in too small a granule, so a count can be too large for every chip. It then means the roomiest.
        let is_roomiest = || self.meaning.chips.iter().all(|other| other.resources.lds_per_unit <= capacity);
        writes_version && (capacity.is_none_or(|capacity| lds_bytes <= capacity) || is_roomiest())
    }

    /// The writes that describe a dispatch with this many granules of vector registers and of LDS.
    pub(crate) fn settings(&self, entry: u64, size: [u32; 3], vgpr_units: u32, lds_units: u32) -> [(Register, u32); 7] {
        const SGPR_UNITS: u32 = 3;
        let fields = &self.meaning.register_fields;
        let entry = entry >> self.meaning.addresses.entry_shift;
        let [x, y, z] = size.map(|extent| place(fields.size, extent));
        let sgprs = self.meaning.resources.sgpr_granule.map_or(0, |_| place(fields.sgprs, SGPR_UNITS - 1));
        let registers = place(fields.vgprs, vgpr_units.saturating_sub(1)) | sgprs;
        [
            (Register::EntryLow, entry as u32),
            (Register::EntryHigh, (entry >> u32::BITS) as u32),
            (Register::SizeX, x),
            (Register::SizeY, y),
            (Register::SizeZ, z),
            (Register::Resources1, registers),
            (Register::Resources2, place(fields.lds, lds_units)),
        ]
    }

    /// An initiator that launches, with waves of 32 lanes if there is a choice.
    pub(crate) fn initiator(&self) -> u32 {
        let fields = &self.meaning.register_fields;
        let has_choice = self.meaning.resources.wave64_vgpr_granule.is_some();
        place(fields.enable, u32::MAX) | place(fields.wave32, has_choice.into())
    }
}

/// A register's word with `value` in `field`.
fn place(field: Narrow, value: u32) -> u32 {
    (value & field.mask) << field.start
}
