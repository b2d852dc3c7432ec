//! The sections and functions of an ELF image. Only the tables are read, however large the image is.

mod functions;
mod header;
mod segments;

use elf::abi::{SHN_XINDEX, SHT_DYNSYM, SHT_STRTAB, SHT_SYMTAB, STT_OBJECT};
use elf::endian::LittleEndian;
use elf::file::Class;
use elf::symbol::{Symbol, SymbolTable};

use super::MAX_NAME;
use crate::bytes::Span;
pub(super) use functions::Function;
pub(super) use header::{Header, Section};

/// The size of a kernel's descriptor.
const DESCRIPTOR: u64 = 64;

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
        let header = Header::read(image)?;
        let (mut elf, is_from_segments) = match header.sections(image) {
            Ok(sections) => (Self::of_sections(header, sections), false),
            // The table comes last, so it is the first thing that a file loses when it is cut off.
            Err(cause) => {
                let Some(sections) = segments::as_sections(&header, image) else { return Err(cause) };
                let fault = (header.sections_at != 0).then(|| format!("{cause}, so only its segments are read"));
                (Self { fault, ..Self::of_sections(header, sections) }, true)
            }
        };
        let (table, strings) = symbol_table(image, &elf.sections).unwrap_or_else(|cause| {
            elf.fault.get_or_insert(format!("its functions have no names: {cause}"));
            Default::default()
        });
        let table = SymbolTable::new(LittleEndian, Class::ELF64, &table);
        let placed = |symbol| if is_from_segments { segments::place(symbol, &elf.sections) } else { symbol };
        let symbols = || table.iter().map(placed);
        let is_descriptor = |symbol: &Symbol| symbol.st_symtype() == STT_OBJECT && symbol.st_size == DESCRIPTOR;
        elf.descriptors = symbols().filter(is_descriptor).map(|it| (it.st_shndx.into(), it.st_value)).collect();
        elf.functions = functions::functions(symbols, &elf.sections);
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
        Ok(Self::of_sections(header, header.sections(image)?))
    }

    fn of_sections(header: Header, sections: Vec<Section>) -> Self {
        Self { header, sections, functions: Vec::new(), descriptors: Vec::new(), fault: None, strings: Vec::new() }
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
