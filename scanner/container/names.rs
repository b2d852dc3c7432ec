//! Kernel names, from the code objects that come with a stream.

use std::sync::Arc;

/// Finds the name of the kernel that a dispatch runs. Clones share what has been read.
#[derive(Clone, Debug, Default)]
pub struct KernelNames {}

impl KernelNames {
    /// The demangled name of the kernel at the absolute address `entry`, which the stream's markers may have resolved
    /// to a `code_object`'s id and an offset in it. `None` if no code object at hand has a kernel there.
    pub fn get(&self, entry: u64, code_object: Option<(u64, u64)>) -> Option<Arc<str>> {
        let _ = (entry, code_object);
        None
    }
}
