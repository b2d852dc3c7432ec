//! Kernel names, from the code objects that come with a stream.

use std::fmt;
use std::sync::Arc;

/// Finds the name of the kernel that a dispatch runs. It reads a code object when first asked about it, and clones share
/// what has been read. The default knows no names.
#[derive(Clone, Default)]
pub struct KernelNames(Option<Arc<dyn Lookup>>);

/// One way in which a capture comes with its code.
pub(crate) trait Lookup: Send + Sync {
    fn name(&self, entry: u64, code_object: Option<(u64, u64)>) -> Option<Arc<str>>;
}

impl KernelNames {
    pub(crate) fn new(lookup: impl Lookup + 'static) -> Self {
        Self(Some(Arc::new(lookup)))
    }

    /// The demangled name of the kernel at the absolute address `entry`, which the stream's markers may have resolved
    /// to a `code_object`'s id and an offset in it. `None` unless a readable code object has a kernel there.
    pub fn get(&self, entry: u64, code_object: Option<(u64, u64)>) -> Option<Arc<str>> {
        self.0.as_ref()?.name(entry, code_object)
    }
}

impl fmt::Debug for KernelNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelNames").finish_non_exhaustive()
    }
}
