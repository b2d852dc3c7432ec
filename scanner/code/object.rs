//! The functions of an ELF code object.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use elf::ElfStream;
use elf::abi::{SHT_DYNSYM, SHT_STRTAB, SHT_SYMTAB, STT_FUNC};
use elf::endian::LittleEndian;

use super::demangle::{MAX_NAME, demangle};
use crate::bytes::{Decompressor, Source, Span};

/// The most bytes in a symbol or string table.
const MAX_TABLE: u64 = 64 << 20;

/// A code object, which is read when it is first asked for a name.
#[derive(Debug)]
pub(crate) struct CodeObject {
    image: Image,
    functions: OnceLock<Option<Functions>>,
}

#[derive(Debug)]
pub(crate) enum Image {
    /// Stored bytes, and their length after decompression if they are compressed.
    Embedded(Span, Option<u64>),
    File(PathBuf),
}

impl CodeObject {
    pub(crate) fn new(image: Image) -> Self {
        Self { image, functions: OnceLock::new() }
    }

    /// The function that covers `address`. A GPU that preloads arguments enters a kernel past its start.
    pub(crate) fn name_at(&self, address: u64) -> Option<Arc<str>> {
        let functions = self.functions.get_or_init(|| Functions::read(&self.image.open()?)).as_ref()?;
        let after = functions.by_address.partition_point(|function| function.address <= address);
        let function = functions.by_address[..after].last()?;
        if address - function.address >= function.size.max(1) {
            return None;
        }
        let name = function.name.get_or_init(|| {
            let rest = functions.strings.get(function.name_at as usize..)?;
            let len = rest.iter().take(MAX_NAME).position(|&byte| byte == 0).filter(|&len| len > 0)?;
            Some(demangle(&rest[..len]))
        });
        name.clone()
    }
}

impl Image {
    fn open(&self) -> Option<Span> {
        match self {
            Self::Embedded(stored, None) => Some(stored.clone()),
            Self::Embedded(frames, Some(len)) => Span::copy_of(Decompressor::new(frames, *len)).ok(),
            Self::File(path) => {
                // Opening a named pipe would wait for a writer.
                let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
                Some(Span::new(Source::File(File::open(path).ok()?), metadata.len()))
            }
        }
    }
}

#[derive(Debug)]
struct Functions {
    by_address: Vec<Function>,
    strings: Vec<u8>,
}

#[derive(Debug)]
struct Function {
    address: u64,
    size: u64,
    name_at: u32,
    name: OnceLock<Option<Arc<str>>>,
}

impl Functions {
    fn read(image: &Span) -> Option<Self> {
        // Counts that overflow the header's 16 bits would let the file choose how much `elf` allocates.
        let header: [u8; 64] = image.padded(0).ok()?;
        let (is_64_bit, segments, sections) = (header[4] == 2, &header[56..58], &header[60..62]);
        if !is_64_bit || segments == [0xFF; 2] || sections == [0; 2] {
            return None;
        }
        let mut elf = ElfStream::<LittleEndian, _>::open_stream(image.reader()).ok()?;
        let sections = elf.section_headers();
        let of_type = |wanted| sections.iter().find(|section| section.sh_type == wanted).copied();
        let symbols = of_type(SHT_SYMTAB).or_else(|| of_type(SHT_DYNSYM))?;
        let strings = *sections.get(symbols.sh_link as usize).filter(|section| section.sh_type == SHT_STRTAB)?;
        if symbols.sh_size > MAX_TABLE || strings.sh_size > MAX_TABLE {
            return None;
        }
        let table = if symbols.sh_type == SHT_SYMTAB { elf.symbol_table() } else { elf.dynamic_symbol_table() };
        let defined = table.ok()??.0.iter().filter(|symbol| symbol.st_symtype() == STT_FUNC && !symbol.is_undefined());
        let function = |symbol: elf::symbol::Symbol| Function {
            address: symbol.st_value,
            size: symbol.st_size,
            name_at: symbol.st_name,
            name: OnceLock::new(),
        };
        let mut by_address: Vec<Function> = defined.map(function).collect();
        by_address.sort_unstable_by_key(|function| (function.address, function.size, function.name_at));
        Some(Self { by_address, strings: elf.section_data(&strings).ok()?.0.to_vec() })
    }
}
