//! From an ELF image's symbols to its functions.

use std::ops::Range;
use std::sync::OnceLock;

use elf::abi::{STB_LOCAL, STT_FUNC, STT_NOTYPE};
use elf::section::SectionHeader;
use elf::symbol::Symbol;

use super::Section;
use crate::code::KernelName;

/// A function or, in an image that has none, an executable section.
#[derive(Debug)]
pub(in crate::code) struct Function {
    pub(in crate::code) address: u64,
    pub(in crate::code) size: u64,
    /// An index into [`Elf::sections`], unless the symbol is damaged.
    pub(in crate::code) section: usize,
    pub(super) name_at: u32,
    pub(in crate::code) name: OnceLock<Option<KernelName>>,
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

    pub(in crate::code) fn addresses(&self) -> Range<u64> {
        self.address..self.address.saturating_add(self.size.max(1))
    }
}

/// In address order.
pub(super) fn functions<I: Iterator<Item = Symbol>>(symbols: impl Fn() -> I, sections: &[Section]) -> Vec<Function> {
    let code_section = |index: usize| sections.get(index).filter(|section| section.is_code());
    let is_function = |symbol: &Symbol| symbol.st_symtype() == STT_FUNC && !symbol.is_undefined();
    let mut found: Vec<Function> = symbols().filter(is_function).map(Function::of_symbol).collect();
    if found.is_empty() {
        // Assembly that people write often gives a kernel's symbol neither a type nor a size.
        let is_exported = |symbol: &Symbol| symbol.st_symtype() == STT_NOTYPE && symbol.st_bind() != STB_LOCAL;
        let exported = symbols().filter(is_exported).map(Function::of_symbol);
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
