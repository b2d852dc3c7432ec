//! The sections and functions of an ELF image. Only the tables are read, however large the image is.

use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use elf::abi::{EM_AMDGPU, EM_NONE, ET_REL, SHF_EXECINSTR, SHN_XINDEX, STB_LOCAL, STT_FUNC, STT_NOTYPE, STT_OBJECT};
use elf::abi::{SHT_DYNSYM, SHT_NOBITS, SHT_STRTAB, SHT_SYMTAB};
use elf::endian::LittleEndian;
use elf::file::Class;
use elf::section::{SectionHeader, SectionHeaderTable};
use elf::symbol::{Symbol, SymbolTable};

use super::{KernelName, MAX_NAME};
use crate::bytes::{Span, u16_at, u32_at, u64_at};

/// The most bytes in a section, symbol or string table.
const MAX_TABLE: u64 = 64 << 20;
const SECTION_HEADER: u64 = 64;
/// The size of a kernel's descriptor.
const DESCRIPTOR: u64 = 64;

/// An ELF header. It is not left to the `elf` crate, which refuses the nearly blank ones that tinygrad writes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub(super) flags: u32,
    pub(super) is_relocatable: bool,
    machine: u16,
    sections_at: u64,
    section_count: u16,
    names_section: u16,
}

impl Header {
    /// Whether `head` is meant as one. Some of tinygrad's lack even the magic number, and state only their sections.
    pub(super) fn starts(head: &[u8; 64]) -> bool {
        let has_sections = u64_at(head, 40) != 0 && u16_at(head, 60) != 0;
        head.starts_with(b"\x7FELF") || (head[..16] == [0; 16] && has_sections)
    }

    pub(super) fn read(image: &Span) -> Result<Self, String> {
        let bytes: [u8; 64] = image.padded(0).map_err(|error| error.to_string())?;
        match bytes {
            [b'B', b'C', 0xC0, 0xDE, ..] => {
                Err("this is LLVM bitcode, which has not been compiled for a GPU yet".into())
            }
            _ if !Self::starts(&bytes) => Err("this is not an ELF file".into()),
            _ if image.len() < bytes.len() as u64 => Err("the file ends in its ELF header".into()),
            [0x7F, _, _, _, 2, 0 | 1, ..] | [0, ..] => Ok(Self {
                flags: u32_at(&bytes, 48),
                is_relocatable: u16_at(&bytes, 16) == ET_REL,
                machine: u16_at(&bytes, 18),
                sections_at: u64_at(&bytes, 40),
                section_count: u16_at(&bytes, 60),
                names_section: u16_at(&bytes, 62),
            }),
            _ => Err("this ELF file is not 64-bit and little-endian".into()),
        }
    }

    pub(super) fn may_be_for_gpu(&self) -> bool {
        matches!(self.machine, EM_AMDGPU | EM_NONE)
    }

    /// The section table. Numbers too large for the header are in the table's first entry.
    fn sections(&self, image: &Span) -> Result<Vec<Section>, String> {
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
pub(super) struct Section(pub(super) SectionHeader);

impl Section {
    pub(super) fn is_code(&self) -> bool {
        self.0.sh_flags & u64::from(SHF_EXECINSTR) != 0 && self.0.sh_type != SHT_NOBITS
    }

    pub(super) fn addresses(&self) -> Range<u64> {
        self.0.sh_addr..self.0.sh_addr.saturating_add(self.0.sh_size)
    }

    /// As much of it as `image` has.
    pub(super) fn bytes_in(&self, image: &Span) -> Span {
        image.after(self.0.sh_offset).first(self.0.sh_size)
    }

    /// As much as `image` has of it from `address` on. `None` if that address is not in it.
    pub(super) fn bytes_at(&self, image: &Span, address: u64) -> Option<Span> {
        self.addresses().contains(&address).then(|| self.bytes_in(image).after(address - self.0.sh_addr))
    }

    pub(super) fn table(&self, image: &Span, what: &str) -> Result<Vec<u8>, String> {
        table(image, self.0.sh_offset, self.0.sh_size, what)
    }
}

fn table(image: &Span, offset: u64, len: u64, what: &str) -> Result<Vec<u8>, String> {
    let cut_off = || format!("the {what} of {len} bytes at byte {offset} runs past the end of the file");
    let bytes = image.part(offset, len).ok_or_else(cut_off)?;
    if len > MAX_TABLE {
        return Err(format!("the {what} is over the limit of {} MiB", MAX_TABLE >> 20));
    }
    bytes.to_vec().map_err(|error: io::Error| error.to_string())
}

/// A function or, in an image that has none, an executable section.
#[derive(Debug)]
pub(super) struct Function {
    pub(super) address: u64,
    pub(super) size: u64,
    /// An index into [`Elf::sections`], unless the symbol is damaged.
    pub(super) section: usize,
    name_at: u32,
    pub(super) name: OnceLock<Option<KernelName>>,
}

impl Function {
    fn of_symbol(symbol: Symbol) -> Self {
        let section = symbol.st_shndx.into();
        Self { address: symbol.st_value, size: symbol.st_size, section, name_at: symbol.st_name, name: OnceLock::new() }
    }

    fn of_section((index, section): (usize, &Section)) -> Self {
        let SectionHeader { sh_addr, sh_size, .. } = section.0;
        Self { address: sh_addr, size: sh_size, section: index, name_at: u32::MAX, name: OnceLock::new() }
    }

    pub(super) fn addresses(&self) -> Range<u64> {
        self.address..self.address.saturating_add(self.size.max(1))
    }
}

#[derive(Debug)]
pub(super) struct Elf {
    pub(super) header: Header,
    pub(super) sections: Vec<Section>,
    /// In address order. Those of one section do not overlap.
    pub(super) functions: Vec<Function>,
    /// The section and address of each object that may be a kernel's descriptor.
    pub(super) descriptors: Vec<(usize, u64)>,
    /// Why some functions, or their names, are missing.
    pub(super) fault: Option<String>,
    strings: Vec<u8>,
}

impl Elf {
    pub(super) fn read(image: &Span) -> Result<Self, String> {
        let mut elf = Self::read_sections(image)?;
        let (symbols, strings) = symbol_table(image, &elf.sections).unwrap_or_else(|cause| {
            elf.fault = Some(format!("its functions have no names: {cause}"));
            Default::default()
        });
        let symbols = SymbolTable::new(LittleEndian, Class::ELF64, &symbols);
        let is_descriptor = |symbol: &Symbol| symbol.st_symtype() == STT_OBJECT && symbol.st_size == DESCRIPTOR;
        let descriptors = symbols.iter().filter(is_descriptor).map(|symbol| (symbol.st_shndx.into(), symbol.st_value));
        elf.descriptors = descriptors.collect();
        elf.functions = functions(&symbols, &elf.sections);
        elf.strings = strings;

        // Sections that share their bytes would make a small file stand for any amount of code.
        let code = elf.sections.iter().filter(|section| section.is_code());
        if code.map(|section| section.bytes_in(image).len()).sum::<u64>() > image.len() {
            return Err("its sections of code overlap".into());
        }
        Ok(elf)
    }

    /// With no functions.
    pub(super) fn read_sections(image: &Span) -> Result<Self, String> {
        let header = Header::read(image)?;
        let sections = header.sections(image)?;
        Ok(Self { header, sections, functions: Vec::new(), descriptors: Vec::new(), fault: None, strings: Vec::new() })
    }

    pub(super) fn section_names(&self, image: &Span) -> Result<SectionNames<'_>, String> {
        let index = match (self.header.names_section, self.sections.first()) {
            (SHN_XINDEX, Some(first)) => first.0.sh_link as usize,
            (index, _) => index.into(),
        };
        let table = self.sections.get(index).filter(|section| section.0.sh_type == SHT_STRTAB);
        let strings = table.map_or(Ok(Vec::new()), |table| table.table(image, "table of section names"))?;
        Ok(SectionNames { sections: &self.sections, strings })
    }

    /// The function that covers `address`. A GPU that preloads arguments enters a kernel past its start.
    pub(super) fn function_at(&self, address: u64) -> Option<&Function> {
        Some(&self.functions[self.index_at(address)?])
    }

    /// The same, as an index into [`functions`](Self::functions).
    pub(super) fn index_at(&self, address: u64) -> Option<usize> {
        let index = self.functions.partition_point(|function| function.address <= address).checked_sub(1)?;
        self.functions[index].addresses().contains(&address).then_some(index)
    }

    pub(super) fn symbol_of(&self, function: &Function) -> &[u8] {
        text_at(&self.strings, function.name_at)
    }
}

pub(super) struct SectionNames<'a> {
    sections: &'a [Section],
    strings: Vec<u8>,
}

impl SectionNames<'_> {
    pub(super) fn index_of(&self, name: &str) -> Option<usize> {
        let after_name =
            |section: &Section| self.strings.get(section.0.sh_name as usize..)?.strip_prefix(name.as_bytes());
        self.sections.iter().position(|section| after_name(section).is_some_and(|rest| rest.starts_with(b"\0")))
    }
}

/// An entry of a string table, which is empty if it is damaged or too long.
fn text_at(strings: &[u8], offset: u32) -> &[u8] {
    let rest = strings.get(offset as usize..).unwrap_or_default();
    &rest[..rest.iter().take(MAX_NAME).position(|&byte| byte == 0).unwrap_or(0)]
}

/// The bytes of the symbols, and of their names.
fn symbol_table(image: &Span, sections: &[Section]) -> Result<(Vec<u8>, Vec<u8>), String> {
    let of_type = |wanted| sections.iter().find(|section| section.0.sh_type == wanted);
    let Some(symbols) = of_type(SHT_SYMTAB).or_else(|| of_type(SHT_DYNSYM)) else { return Ok(Default::default()) };
    let strings = sections.get(symbols.0.sh_link as usize).filter(|section| section.0.sh_type == SHT_STRTAB);
    let strings = strings.ok_or("the symbol table has no string table")?;
    Ok((symbols.table(image, "symbol table")?, strings.table(image, "string table")?))
}

fn functions(symbols: &SymbolTable<'_, LittleEndian>, sections: &[Section]) -> Vec<Function> {
    let code_section = |index: usize| sections.get(index).filter(|section| section.is_code());
    let is_function = |symbol: &Symbol| symbol.st_symtype() == STT_FUNC && !symbol.is_undefined();
    let mut found: Vec<Function> = symbols.iter().filter(is_function).map(Function::of_symbol).collect();
    if found.is_empty() {
        // Assembly that people write often gives a kernel's symbol neither a type nor a size.
        let is_exported = |symbol: &Symbol| symbol.st_symtype() == STT_NOTYPE && symbol.st_bind() != STB_LOCAL;
        let exported = symbols.iter().filter(is_exported).map(Function::of_symbol);
        found.extend(exported.filter(|function| code_section(function.section).is_some()));
    }
    if found.is_empty() {
        found.extend(sections.iter().enumerate().filter(|(_, section)| section.is_code()).map(Function::of_section));
    }

    // Of several names for one place, the longest function's is kept, or else the first.
    found.sort_by_key(|function| (function.section, function.address, std::cmp::Reverse(function.size)));
    found.dedup_by_key(|function| (function.section, function.address));
    for in_section in found.chunk_by_mut(|a, b| a.section == b.section) {
        if let Some(code) = code_section(in_section[0].section) {
            settle_sizes(in_section, code.addresses().end);
        }
    }
    found.sort_by_key(|function| function.address);
    found
}

/// Gives each byte of a section's functions, which are in order, to just one of them.
///
/// A function with no size reaches to the next one or to `section_end`. One inside another takes over the other's rest.
fn settle_sizes(functions: &mut [Function], section_end: u64) {
    let mut covered_to = 0;
    for index in 0..functions.len() {
        let next = functions.get(index + 1).map(|next| next.address);
        let function = &mut functions[index];
        let own_end = if function.size == 0 { next.unwrap_or(section_end) } else { function.addresses().end };
        covered_to = own_end.max(covered_to);
        function.size = next.map_or(covered_to, |next| next.min(covered_to)).saturating_sub(function.address);
    }
}
