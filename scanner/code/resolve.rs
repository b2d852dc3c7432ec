//! From a GPU's address to a place in a code object.

use std::fmt;
use std::sync::Arc;

use super::{CodeObject, KernelName};
use crate::token::{Arch, Chip};

/// The code that a stream may run. Files are read when they are first needed, and clones share what has been read. The
/// default knows no code.
///
/// Its methods take an absolute `address`, and as `marked` the code object's id and the offset in it, if the stream's
/// markers gave them.
#[derive(Clone, Default)]
pub struct Code {
    pub(super) captured: Option<Arc<dyn Finder>>,
    #[cfg(feature = "disasm")]
    pub(super) given: Arc<[super::CodeFile]>,
    /// The stream's generation.
    pub(super) arch: Option<Arch>,
    forced_chip: Option<Chip>,
}

/// One way in which a capture comes with its code.
pub(crate) trait Finder: Send + Sync {
    fn resolve(&self, address: u64, marked: Option<(u64, u64)>) -> Option<CodeAddress>;

    fn kernel(&self, address: u64, marked: Option<(u64, u64)>) -> Option<KernelName> {
        self.resolve(address, marked)?.kernel()
    }

    /// The chip of generation `arch` that the code was made for.
    fn chip(&self, arch: Arch) -> Option<Chip>;

    /// rocprofv3's listing of the traced dispatch.
    #[cfg(feature = "disasm")]
    fn code_json(&self) -> Option<Result<Arc<super::CodeJson>, super::CodeError>> {
        None
    }
}

impl Code {
    pub(crate) fn new(finder: Arc<dyn Finder>) -> Self {
        Self { captured: Some(finder), ..Self::default() }
    }

    /// The same code, for a stream of generation `arch`. A forced chip counts only if it is of that generation.
    pub(crate) fn for_stream(self, arch: Arch, forced_chip: Option<Chip>) -> Self {
        Self { arch: Some(arch), forced_chip: forced_chip.and_then(|chip| arch.chip(chip.name())), ..self }
    }

    #[cfg(feature = "disasm")]
    pub(crate) fn with_given(self, given: Arc<[super::CodeFile]>) -> Self {
        Self { given, ..self }
    }

    /// The code object that the capture had loaded at `address`, and the place in it.
    pub fn resolve(&self, address: u64, marked: Option<(u64, u64)>) -> Option<CodeAddress> {
        self.captured.as_ref()?.resolve(address, marked)
    }

    /// The name of the kernel or function that covers `address`.
    pub fn kernel(&self, address: u64, marked: Option<(u64, u64)>) -> Option<KernelName> {
        self.captured.as_ref()?.kernel(address, marked)
    }

    pub(crate) fn chip(&self) -> Option<Chip> {
        self.forced_chip.or_else(|| self.captured.as_ref()?.chip(self.arch?))
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Code").finish_non_exhaustive()
    }
}

/// The one chip of generation `arch` among `names`. Of two different ones, either may have been traced.
pub(crate) fn only_chip(arch: Arch, names: impl IntoIterator<Item: AsRef<str>>) -> Option<Chip> {
    let mut chips = names.into_iter().filter_map(|name| arch.chip(name.as_ref()));
    let first = chips.next()?;
    chips.all(|other| other == first).then_some(first)
}

/// A place in a code object.
#[derive(Clone, Debug)]
pub struct CodeAddress {
    object: Arc<CodeObject>,
    address: u64,
    id: Option<u64>,
}

impl CodeAddress {
    pub(crate) fn new(object: &Arc<CodeObject>, address: u64, id: Option<u64>) -> Self {
        Self { object: object.clone(), address, id }
    }

    /// The code object.
    pub fn object(&self) -> &Arc<CodeObject> {
        &self.object
    }

    /// The ELF address: the GPU's address less the load base.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The code object's id in the stream's markers.
    pub fn id(&self) -> Option<u64> {
        self.id
    }

    /// The name of the function that covers it.
    pub fn kernel(&self) -> Option<KernelName> {
        self.object.kernel_at(self.address)
    }
}
