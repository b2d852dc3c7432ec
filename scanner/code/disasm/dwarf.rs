//! A code object's debug information: its sections, and the chains of inlined calls in them.

use std::collections::HashMap;
use std::fmt;
use std::io::Read;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use elf::abi::{ELFCOMPRESS_ZLIB, ELFCOMPRESS_ZSTD, SHF_COMPRESSED, SHT_NOBITS, SHT_RELA};
use elf::endian::LittleEndian;
use elf::file::Class;
use elf::relocation::RelaIterator;
use elf::symbol::SymbolTable;
use gimli::{Dwarf, EndianArcSlice, Reader as _, SectionId};

use super::line_table::LineTable;
use super::source::SourceFiles;
use super::{Frame, SourceLine, vet};
use crate::bytes::{Packing, Span, u32_at, u64_at};
use crate::code::elf::{Elf, Section};
use crate::code::{CodeObject, KernelName};

/// The most bytes in the sections that are read, after decompression.
const MAX_DWARF: u64 = 128 << 20;
/// The most rows in a line table whose calls are followed.
const MAX_ROWS: usize = 1 << 22;
const COMPRESSION_HEADER: usize = 24;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_ABS32: u32 = 6;

/// The sections that lines and calls are in. The others, which are the larger part, describe variables.
const NEEDED: [SectionId; 9] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugInfo,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];

pub(super) type Reader = EndianArcSlice<gimli::LittleEndian>;

/// The address that debug information has for `address` in a section. Before linking every section starts at 0, so each
/// is given a range of its own.
pub(super) fn debug_address(elf: &Elf, section: usize, address: u64) -> u64 {
    let is_unlinked_code = elf.header.is_relocatable && elf.sections.get(section).is_some_and(Section::is_code);
    if is_unlinked_code { address.wrapping_add((section as u64) << 32) } else { address }
}

#[derive(Default)]
pub(super) struct DebugInfo {
    pub(super) lines: LineTable,
    /// Why some lines are missing.
    pub(super) fault: Option<String>,
    dwarf: Option<Arc<Dwarf<Reader>>>,
    calls: OnceLock<Option<Mutex<Calls>>>,
}

impl DebugInfo {
    pub(super) fn read(object: &CodeObject, elf: &Elf) -> Self {
        let image = object.bytes().map_err(|error| error.to_string());
        match image.and_then(|image| load(elf, &image)) {
            Ok(None) => Self::default(),
            Ok(Some(dwarf)) => {
                let (lines, fault) = LineTable::read(&dwarf, elf);
                // `addr2line` reads the line table again, and has no limits of its own.
                let dwarf = (fault.is_none() && lines.row_count <= MAX_ROWS).then(|| Arc::new(dwarf));
                Self { lines, fault, dwarf, calls: OnceLock::new() }
            }
            Err(cause) => Self { fault: Some(cause), ..Self::default() },
        }
    }

    /// The first frame has the line table's line, so that it is there even if the calls cannot be read.
    pub(super) fn frames_at(&self, address: u64) -> Vec<Frame> {
        let calls = self.calls.get_or_init(|| Calls::new(self.dwarf.clone()?).map(Mutex::new));
        let of_calls = |calls: &Mutex<Calls>| {
            calls.lock().unwrap_or_else(PoisonError::into_inner).frames_at(address, &self.lines.files).ok()
        };
        let mut frames = calls.as_ref().and_then(of_calls).unwrap_or_default();
        let line = self.lines.at(address).cloned();
        match frames.first_mut() {
            Some(innermost) => innermost.line = line,
            None => frames.extend(line.map(|line| Frame { function: None, line: Some(line) })),
        }
        frames
    }
}

impl fmt::Debug for DebugInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DebugInfo").field("fault", &self.fault).finish_non_exhaustive()
    }
}

/// `None` if the code object has no line table.
fn load(elf: &Elf, image: &Span) -> Result<Option<Dwarf<Reader>>, String> {
    let names = elf.section_names(image)?;
    let find = |id: SectionId| {
        let index = names.index_of(id.name()).filter(|_| NEEDED.contains(&id))?;
        (elf.sections[index].0.sh_type != SHT_NOBITS).then_some(index)
    };
    if find(SectionId::DebugLine).is_none() {
        return Ok(None);
    }
    let mut room = MAX_DWARF;
    let read = |id: SectionId| {
        let bytes = find(id).map_or(Ok(Arc::default()), |index| section_bytes(elf, image, index, &mut room));
        Ok(Reader::new(bytes.map_err(|cause| format!("{} {cause}", id.name()))?, gimli::LittleEndian))
    };
    let mut dwarf = Dwarf::load::<_, String>(read)?;
    vet::units(&mut dwarf).map_err(|cause| cause.to_string())?;
    Ok(Some(dwarf))
}

/// A section's contents, which are charged to `room`.
fn section_bytes(elf: &Elf, image: &Span, index: usize, room: &mut u64) -> Result<Arc<[u8]>, String> {
    let header = &elf.sections[index].0;
    let stored = image.part(header.sh_offset, header.sh_size).ok_or("runs past the end of the file")?;
    let unreadable = |error: std::io::Error| format!("cannot be read: {error}");
    let mut len = stored.len();
    let mut input: Box<dyn Read> = Box::new(stored.reader());
    if header.sh_flags & u64::from(SHF_COMPRESSED) != 0 {
        let compression: [u8; COMPRESSION_HEADER] = stored.padded(0).map_err(unreadable)?;
        let packing = match u32_at(&compression, 0) {
            ELFCOMPRESS_ZLIB => Packing::Zlib,
            ELFCOMPRESS_ZSTD => Packing::Zstd,
            other => return Err(format!("is compressed by the unknown method {other}")),
        };
        len = u64_at(&compression, 8);
        input = packing.reader(Box::new(stored.after(COMPRESSION_HEADER as u64).reader()));
    }
    let over_limit = || format!("takes the debug information over the limit of {} MiB", MAX_DWARF >> 20);
    *room = room.checked_sub(len).ok_or_else(over_limit)?;
    let mut bytes: Arc<[u8]> = std::iter::repeat_n(0, len as usize).collect();
    let unshared = Arc::make_mut(&mut bytes);
    input.read_exact(unshared).map_err(unreadable)?;
    if elf.header.is_relocatable {
        relocate(elf, image, index, unshared).map_err(|cause| format!("cannot be relocated: {cause}"))?;
    }
    Ok(bytes)
}

/// Fills in the addresses and offsets that a linker would.
fn relocate(elf: &Elf, image: &Span, index: usize, bytes: &mut [u8]) -> Result<(), String> {
    let applies = |section: &&Section| section.0.sh_type == SHT_RELA && section.0.sh_info as usize == index;
    let Some(relocations) = elf.sections.iter().find(applies) else { return Ok(()) };
    let symbols = elf.sections.get(relocations.0.sh_link as usize).ok_or("it has no symbol table")?;
    let symbols = symbols.table(image, "symbol table")?;
    let symbols = SymbolTable::new(LittleEndian, Class::ELF64, &symbols);
    for relocation in RelaIterator::new(LittleEndian, Class::ELF64, &relocations.table(image, "relocation table")?) {
        let width = match relocation.r_type {
            R_AMDGPU_ABS32 => 4,
            R_AMDGPU_ABS64 => 8,
            _ => continue,
        };
        let symbol = symbols.get(relocation.r_sym as usize).map_err(|_| "a symbol is missing")?;
        let value =
            debug_address(elf, symbol.st_shndx.into(), symbol.st_value).wrapping_add_signed(relocation.r_addend);
        let place = bytes.get_mut(relocation.r_offset as usize..).and_then(|rest| rest.get_mut(..width));
        place.ok_or("a relocation lies outside it")?.copy_from_slice(&value.to_le_bytes()[..width]);
    }
    Ok(())
}

/// Finds the inlined calls at an address.
struct Calls {
    context: addr2line::Context<Reader>,
    /// Demangled once each.
    names: HashMap<Box<[u8]>, Option<KernelName>>,
    /// The files that hold calls, and no instruction.
    files: SourceFiles,
}

impl Calls {
    fn new(dwarf: Arc<Dwarf<Reader>>) -> Option<Self> {
        vet::entries(&dwarf).ok()?.then_some(())?;
        let context = addr2line::Context::from_arc_dwarf(dwarf).ok()?;
        Some(Self { context, names: HashMap::new(), files: SourceFiles::default() })
    }

    fn frames_at(&mut self, address: u64, files: &SourceFiles) -> gimli::Result<Vec<Frame>> {
        let mut found = self.context.find_frames(address).skip_all_loads()?;
        let mut frames = Vec::new();
        while let Some(frame) = found.next()? {
            let symbol = frame.function.as_ref().map(|function| function.name.to_slice()).transpose()?;
            let function = symbol.and_then(|symbol| {
                self.names.entry(symbol.as_ref().into()).or_insert_with(|| KernelName::of_symbol(&symbol)).clone()
            });
            let line = frame.location.and_then(|place| {
                let path = place.file?;
                let file = files.get(path).unwrap_or_else(|| self.files.add(path, None));
                Some(SourceLine { file, line: place.line.filter(|&line| line != 0)? })
            });
            frames.push(Frame { function, line });
        }
        Ok(frames)
    }
}
