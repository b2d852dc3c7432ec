//! An ELF image's header, and its table of sections.

use std::io;
use std::ops::Range;

use elf::abi::{EM_AMDGPU, EM_NONE, ET_REL, SHF_EXECINSTR, SHT_NOBITS};
use elf::endian::LittleEndian;
use elf::file::Class;
use elf::section::{SectionHeader, SectionHeaderTable};

use crate::bytes::{Span, u16_at, u32_at, u64_at};

/// The most bytes in a table, such as that of the sections, the symbols or their names.
const MAX_TABLE: u64 = 64 << 20;
const SECTION_HEADER: u64 = 64;

/// An ELF header. It is not left to the `elf` crate, which refuses the nearly blank ones that tinygrad writes.
#[derive(Clone, Copy, Debug)]
pub(in crate::code) struct Header {
    pub(in crate::code) flags: u32,
    pub(in crate::code) is_relocatable: bool,
    machine: u16,
    pub(super) segments_at: u64,
    pub(super) segment_count: u16,
    pub(super) sections_at: u64,
    section_count: u16,
    pub(super) names_section: u16,
}

impl Header {
    pub(in crate::code) const LEN: u64 = 64;

    /// Whether `head` is meant as one. Some of tinygrad's lack even the magic number, and state only their sections.
    pub(in crate::code) fn starts(head: &[u8; 64]) -> bool {
        let has_sections = u64_at(head, 40) != 0 && u16_at(head, 60) != 0;
        let is_blank = head[..16] == [0; 16] || (head[..4] == [0; 4] && u16_at(head, 18) == EM_AMDGPU);
        head.starts_with(b"\x7FELF") || (is_blank && has_sections)
    }

    pub(in crate::code) fn read(image: &Span) -> Result<Self, String> {
        let bytes: [u8; 64] = image.padded(0).map_err(|error| error.to_string())?;
        match bytes {
            [b'B', b'C', 0xC0, 0xDE, ..] => {
                Err("this is LLVM bitcode, which has not been compiled for a GPU yet".into())
            }
            _ if !Self::starts(&bytes) => Err("this is not an ELF file".into()),
            _ if image.len() < Self::LEN => Err("the file ends in its ELF header".into()),
            [0x7F, _, _, _, 2, 0 | 1, ..] | [0, ..] => Ok(Self {
                flags: u32_at(&bytes, 48),
                is_relocatable: u16_at(&bytes, 16) == ET_REL,
                machine: u16_at(&bytes, 18),
                segments_at: u64_at(&bytes, 32),
                segment_count: u16_at(&bytes, 56),
                sections_at: u64_at(&bytes, 40),
                section_count: u16_at(&bytes, 60),
                names_section: u16_at(&bytes, 62),
            }),
            _ => Err("this ELF file is not 64-bit and little-endian".into()),
        }
    }

    pub(in crate::code) fn may_be_for_gpu(&self) -> bool {
        matches!(self.machine, EM_AMDGPU | EM_NONE)
    }

    /// The section table. Numbers too large for the header are in the table's first entry.
    pub(super) fn sections(&self, image: &Span) -> Result<Vec<Section>, String> {
        let read = |count: u64| -> Result<Vec<Section>, String> {
            let bytes = table(image, self.sections_at, count.saturating_mul(SECTION_HEADER), "section table")?;
            Ok(SectionHeaderTable::new(LittleEndian, Class::ELF64, &bytes).iter().map(Section).collect())
        };
        match (self.sections_at, self.section_count) {
            (0, _) => Err("the ELF file has no section table".into()),
            (_, 0) => read(read(1)?[0].0.sh_size),
            (_, count) => read(count.into()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(in crate::code) struct Section(pub(in crate::code) SectionHeader);

impl Section {
    pub(in crate::code) fn is_code(&self) -> bool {
        self.0.sh_flags & u64::from(SHF_EXECINSTR) != 0 && self.0.sh_type != SHT_NOBITS
    }

    pub(in crate::code) fn addresses(&self) -> Range<u64> {
        self.0.sh_addr..self.0.sh_addr.saturating_add(self.0.sh_size)
    }

    /// As much of it as `image` has.
    pub(in crate::code) fn bytes_in(&self, image: &Span) -> Span {
        image.after(self.0.sh_offset).first(self.0.sh_size)
    }

    /// As much as `image` has of it from `address` on. `None` if that address is not in it.
    pub(in crate::code) fn bytes_at(&self, image: &Span, address: u64) -> Option<Span> {
        self.addresses().contains(&address).then(|| self.bytes_in(image).after(address - self.0.sh_addr))
    }

    pub(in crate::code) fn table(&self, image: &Span, what: &str) -> Result<Vec<u8>, String> {
        table(image, self.0.sh_offset, self.0.sh_size, what)
    }
}

pub(super) fn table(image: &Span, offset: u64, len: u64, what: &str) -> Result<Vec<u8>, String> {
    let cut_off = || format!("the {what} of {len} bytes at byte {offset} runs past the end of the file");
    let bytes = image.part(offset, len).ok_or_else(cut_off)?;
    if len > MAX_TABLE {
        return Err(format!("the {what} is over the limit of {} MiB", MAX_TABLE >> 20));
    }
    bytes.to_vec().map_err(|error: io::Error| error.to_string())
}
