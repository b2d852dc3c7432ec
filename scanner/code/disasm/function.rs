//! From a code object to its functions, and from a function to its listing.

use std::fmt::Display;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use sqtt_isa::Target;

use super::dwarf::{DebugInfo, debug_address};
use super::listing::{Basis, InUse};
use super::{CodeError, Frame, Listing, Row, SourceLine};
use crate::bytes::u64_at;
use crate::code::demangle::{Demangler, demangle, is_mangled};
use crate::code::elf::{self, Elf};
use crate::code::{CodeObject, KernelName};

/// The most bytes that are listed of one function. A row takes up to 16 times its instruction's size.
const MAX_FUNCTION: u64 = 8 << 20;
/// The most functions that are listed of a code object, and the most bytes in their symbols.
const MAX_FUNCTIONS: usize = 1 << 17;
const MAX_SYMBOLS: usize = 32 << 20;
/// A GPU that loads a kernel's arguments itself skips this many bytes of the kernel, which would load them.
const PRELOAD_SKIP: u64 = 256;

/// What a code object keeps for its listings.
#[derive(Debug, Default)]
pub(in crate::code) struct Disassembly {
    listings: InUse,
    debug: OnceLock<DebugInfo>,
    /// The addresses at which kernels with preloaded arguments are entered, in order.
    preloaded_entries: OnceLock<Vec<u64>>,
}

impl CodeObject {
    /// Its instruction set, by its ELF header or, if that is blank, by the capture that holds it.
    ///
    /// # Errors
    ///
    /// The header cannot be read, or names no known target.
    pub fn target(&self) -> Result<Target, CodeError> {
        let known = || Target::all().map(Target::name).collect::<Vec<_>>().join(", ");
        let unknown =
            |name: &str| self.error(format_args!("its target, {name}, is unknown; the known ones are {}", known()));
        let number = self.header().map_err(|cause| self.error(cause))?.flags & 0xFF;
        match (number, self.provenance.target.as_deref()) {
            (0, Some(name)) => Target::by_name(name).ok_or_else(|| unknown(name)),
            (0, None) => Err(self.error("its ELF header names no target; `sqtt disasm` takes one with --target")),
            (_, name) => Target::from_elf_flags(number).ok_or_else(|| {
                let name = name.filter(|name| Target::by_name(name).is_none());
                unknown(
                    &name.map_or_else(|| format!("number {number:#x}"), |name| format!("{name} (number {number:#x})")),
                )
            }),
        }
    }

    /// Whether its [`target`](Self::target) is a guess: that of the capture's other code, or the first of its generation.
    pub fn is_target_assumed(&self) -> bool {
        self.provenance.is_target_assumed && self.names_no_target()
    }

    pub(super) fn names_no_target(&self) -> bool {
        self.header().is_ok_and(|header| header.flags & 0xFF == 0)
    }

    /// Its functions in address order, with their names demangled. If it has no symbols, each section of code counts as one.
    ///
    /// # Errors
    ///
    /// The ELF header or the section table cannot be read, or it has more functions than any real one.
    pub fn functions(self: &Arc<Self>) -> Result<Vec<Function>, CodeError> {
        let elf = self.tables()?;
        if elf.functions.len() > MAX_FUNCTIONS {
            return Err(self.error(format_args!("it is over the limit of {MAX_FUNCTIONS} functions")));
        }
        // Symbols may share their bytes.
        let charge = |room: usize, function| room.checked_sub(elf.symbol_of(function).len());
        if elf.functions.iter().try_fold(MAX_SYMBOLS, charge).is_none() {
            return Err(self.error(format_args!("its symbols are over the limit of {} MiB", MAX_SYMBOLS >> 20)));
        }
        if elf.functions.iter().any(|function| is_mangled(elf.symbol_of(function))) {
            Demangler::lend(|demangler| {
                for function in &elf.functions {
                    self.name_of(function, |symbol| demangler.demangle(symbol));
                }
            });
        }
        Ok((0..elf.functions.len()).map(|index| Function { object: self.clone(), index }).collect())
    }

    /// Why some of its [`functions`](Self::functions), or their names, are missing.
    pub fn fault(&self) -> Option<CodeError> {
        Some(self.error(self.elf().ok()?.fault.as_ref()?))
    }

    /// The function that covers the ELF address `address`.
    pub(super) fn function_at(self: &Arc<Self>, address: u64) -> Result<Function, CodeError> {
        let index = self.tables()?.index_at(address);
        let index = index.ok_or_else(|| self.error(format_args!("it has no function at {address:#x}")))?;
        Ok(Function { object: self.clone(), index })
    }

    /// The addresses at which waves may start.
    pub(super) fn entries(&self) -> Result<impl Iterator<Item = u64>, CodeError> {
        let elf = self.tables()?;
        let preloaded = self.disassembly().preloaded_entries.get_or_init(|| self.read_preloaded_entries(elf));
        Ok(elf.functions.iter().map(|function| function.address).chain(preloaded.iter().copied()))
    }

    /// A kernel's descriptor has the distance to its code at byte 16, and the count of preloaded registers at 58.
    fn read_preloaded_entries(&self, elf: &Elf) -> Vec<u64> {
        let Ok(image) = self.bytes() else { return Vec::new() };
        let entry = |&(section, address): &(usize, u64)| {
            let descriptor: [u8; 64] = elf.sections.get(section)?.bytes_at(&image, address)?.padded(0).ok()?;
            let preloads = descriptor[58] & 0x7F != 0;
            preloads.then(|| address.wrapping_add(u64_at(&descriptor, 16)).wrapping_add(PRELOAD_SKIP))
        };
        elf.descriptors.iter().filter_map(entry).collect()
    }

    fn disassembly(&self) -> &Disassembly {
        self.disassembly.get_or_init(Box::default)
    }

    fn tables(&self) -> Result<&Elf, CodeError> {
        self.elf().map_err(|cause| self.error(cause))
    }

    pub(super) fn error(&self, cause: impl Display) -> CodeError {
        match self.part() {
            Some(part) => CodeError::new(self.path(), format_args!("{part}: {cause}")),
            None => CodeError::new(self.path(), cause),
        }
    }
}

/// A function of a code object: a kernel, or code that kernels call.
#[derive(Clone, Debug)]
pub struct Function {
    object: Arc<CodeObject>,
    index: usize,
}

impl Function {
    /// Its name, if it has a symbol or the capture names it.
    pub fn name(&self) -> Option<KernelName> {
        self.object.name_of(self.symbol(), demangle)
    }

    /// Its ELF addresses.
    pub fn addresses(&self) -> Range<u64> {
        self.symbol().addresses()
    }

    /// Its instructions, read as `target`'s. Of code that is cut off, the rest is given, and [`Listing::faults`] says so.
    ///
    /// # Errors
    ///
    /// The file cannot be read.
    pub fn listing(&self, target: Target) -> Result<Arc<Listing>, CodeError> {
        let listings = &self.object.disassembly().listings;
        if let Some(listing) = listings.get(self.index, target) {
            return Ok(listing);
        }
        let (code, cut_off) = self.code().map_err(|cause| self.object.error(cause))?;
        let mut rows = Vec::with_capacity(code.len() / 4);
        rows.extend(target.instructions(&code, self.symbol().address).map(Row::decoded));
        rows.shrink_to_fit();
        Ok(listings.share(self.index, Listing::new(target, self.name(), rows, Basis::Decoded(self.clone(), cut_off))))
    }

    /// As much of its machine code as there is, and why that is not all.
    fn code(&self) -> std::io::Result<(Vec<u8>, Option<CodeError>)> {
        let &elf::Function { address, size, section, .. } = self.symbol();
        let image = self.object.bytes()?;
        let section = self.elf().sections.get(section).filter(|section| section.is_code());
        let there = section.and_then(|section| section.bytes_at(&image, address)).map(|rest| rest.first(size));
        let code = there.map_or(Ok(Vec::new()), |there| there.first(MAX_FUNCTION).to_vec())?;
        let cut_off = ((code.len() as u64) < size).then(|| {
            let why = match code.len() as u64 {
                MAX_FUNCTION => format!("only the first {} MiB are listed, which is the limit", MAX_FUNCTION >> 20),
                len => format!("its section is cut off after {len} of them"),
            };
            self.object.error(format_args!("the function at {address:#x} has {size} bytes, but {why}"))
        });
        Ok((code, cut_off))
    }

    pub(super) fn line_at(&self, address: u64) -> Option<&SourceLine> {
        self.debug().lines.at(debug_address(self.elf(), self.symbol().section, address))
    }

    pub(super) fn frames_at(&self, address: u64) -> Vec<Frame> {
        self.debug().frames_at(debug_address(self.elf(), self.symbol().section, address))
    }

    pub(super) fn line_fault(&self) -> Option<CodeError> {
        let cause = self.debug().fault.as_ref()?;
        Some(self.object.error(format_args!("source lines are missing: {cause}")))
    }

    fn debug(&self) -> &DebugInfo {
        self.object.disassembly().debug.get_or_init(|| DebugInfo::read(&self.object, self.elf()))
    }

    fn elf(&self) -> &Elf {
        self.object.elf().expect("a function is made only from tables that were read")
    }

    fn symbol(&self) -> &elf::Function {
        &self.elf().functions[self.index]
    }
}
