//! Stands in for a missing table of sections with what a loader goes by: segments, and dynamic symbols.

use elf::abi::{DT_HASH, DT_STRSZ, DT_STRTAB, DT_SYMTAB, PF_X, PT_DYNAMIC, PT_LOAD};
use elf::abi::{SHF_EXECINSTR, SHN_UNDEF, SHT_DYNSYM, SHT_PROGBITS, SHT_STRTAB};
use elf::dynamic::DynamicTable;
use elf::endian::LittleEndian;
use elf::file::Class;
use elf::section::SectionHeader;
use elf::segment::{ProgramHeader, SegmentTable};
use elf::symbol::Symbol;

use super::header::{Header, Section, table};
use crate::bytes::{Span, u32_at};

/// A linker makes about ten.
const MAX_SEGMENTS: u16 = 64;
const SEGMENT_HEADER: u64 = 56;
const SYMBOL: u64 = 24;

/// An empty section, one for each loaded segment, and those of the symbols if they can be found. `None` if there is no code.
pub(super) fn as_sections(header: &Header, image: &Span) -> Option<Vec<Section>> {
    let len = u64::from(header.segment_count.min(MAX_SEGMENTS)) * SEGMENT_HEADER;
    let bytes = table(image, header.segments_at, len, "segment table").ok()?;
    let segments = SegmentTable::new(LittleEndian, Class::ELF64, &bytes);
    let of_segment = |segment: ProgramHeader| {
        let sh_flags = if segment.p_flags & PF_X != 0 { SHF_EXECINSTR.into() } else { 0 };
        let stored = stored(SHT_PROGBITS, segment.p_offset, segment.p_filesz);
        Section(SectionHeader { sh_flags, sh_addr: segment.p_vaddr, ..stored })
    };
    let mut sections = vec![Section(stored(0, 0, 0))];
    sections.extend(segments.iter().filter(|segment| segment.p_type == PT_LOAD).map(of_segment));
    let dynamic = segments.iter().find(|segment| segment.p_type == PT_DYNAMIC);
    sections.extend(dynamic.and_then(|dynamic| symbol_sections(&dynamic, &sections, image)).into_iter().flatten());
    sections.iter().any(Section::is_code).then_some(sections)
}

/// `symbol`, in the one of `sections` that has its address.
pub(super) fn place(mut symbol: Symbol, sections: &[Section]) -> Symbol {
    if !symbol.is_undefined() {
        symbol.st_shndx = holding(sections, symbol.st_value).map_or(SHN_UNDEF, |index| index as u16);
    }
    symbol
}

fn holding(sections: &[Section], address: u64) -> Option<usize> {
    sections.iter().position(|section| section.0.sh_type == SHT_PROGBITS && section.addresses().contains(&address))
}

/// The names of the dynamic symbols, and the symbols, as sections that follow `loaded`.
fn symbol_sections(dynamic: &ProgramHeader, loaded: &[Section], image: &Span) -> Option<[Section; 2]> {
    let bytes = table(image, dynamic.p_offset, dynamic.p_filesz, "dynamic table").ok()?;
    let entries = DynamicTable::new(LittleEndian, Class::ELF64, &bytes);
    let value = |tag| entries.iter().find(|entry| entry.d_tag == tag).map(|entry| entry.d_val());
    let offset = |tag| {
        let address = value(tag)?;
        let segment = &loaded[holding(loaded, address)?].0;
        segment.sh_offset.checked_add(address - segment.sh_addr)
    };
    // Only the hash table says how many symbols there are, in its second word.
    let count = u32_at(&image.padded::<8>(offset(DT_HASH)?).ok()?, 4);
    let strings = stored(SHT_STRTAB, offset(DT_STRTAB)?, value(DT_STRSZ)?);
    let symbols = stored(SHT_DYNSYM, offset(DT_SYMTAB)?, u64::from(count) * SYMBOL);
    Some([Section(strings), Section(SectionHeader { sh_link: loaded.len() as u32, ..symbols })])
}

fn stored(sh_type: u32, sh_offset: u64, sh_size: u64) -> SectionHeader {
    SectionHeader {
        sh_name: 0,
        sh_type,
        sh_flags: 0,
        sh_addr: 0,
        sh_offset,
        sh_size,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: 0,
        sh_entsize: 0,
    }
}
