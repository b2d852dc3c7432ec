//! Kernel names, from the code objects that come with a stream.

use std::fmt;
use std::sync::Arc;

use super::Code;

/// The most bytes in a name, mangled or not.
pub(crate) const MAX_NAME: usize = 64 << 10;

/// What a kernel is called. It prints as its [`name`](Self::name).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KernelName {
    name: Arc<str>,
    symbol: Arc<str>,
}

impl KernelName {
    pub(crate) fn new(name: Arc<str>, symbol: Arc<str>) -> Self {
        Self { name, symbol }
    }

    /// `None` if `symbol` is empty or too long.
    #[cfg(feature = "containers")]
    pub(crate) fn of_symbol(symbol: &[u8]) -> Option<Self> {
        Self::demangled_by(symbol, super::demangle::demangle)
    }

    pub(super) fn demangled_by(symbol: &[u8], demangle: impl FnOnce(&[u8]) -> Option<String>) -> Option<Self> {
        if symbol.is_empty() || symbol.len() >= MAX_NAME {
            return None;
        }
        let mangled: Arc<str> = String::from_utf8_lossy(symbol).into();
        let name = demangle(symbol).map_or_else(|| mangled.clone(), Arc::from);
        Some(Self::new(name, mangled))
    }

    /// The name for people. C++ is demangled. A Vulkan shader has its pipeline's name or hash and its stage, as in
    /// `blur [cs]` or `pipeline 0x00c0ffee00c0ffee [ps]`.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// The symbol, as the code object has it.
    pub fn symbol(&self) -> &Arc<str> {
        &self.symbol
    }

    /// Whether the name or the symbol contains `text`, in any letter case.
    pub fn matches(&self, text: &str) -> bool {
        [&self.name, &self.symbol].iter().any(|spelling| spelling.to_lowercase().contains(&text.to_lowercase()))
    }
}

impl fmt::Display for KernelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}

/// Finds the name of the kernel that a dispatch runs. It reads a code object when first asked about it, and clones share
/// what has been read. The default knows no names.
#[derive(Clone, Debug, Default)]
pub struct KernelNames(pub(crate) Code);

impl KernelNames {
    /// The demangled name of the kernel at the absolute address `entry`, which the stream's markers may have resolved
    /// to a `code_object`'s id and an offset in it. `None` unless a readable code object has a kernel there.
    pub fn get(&self, entry: u64, code_object: Option<(u64, u64)>) -> Option<Arc<str>> {
        Some(self.0.kernel(entry, code_object)?.name)
    }
}
