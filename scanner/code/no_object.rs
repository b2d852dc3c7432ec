//! Without the `containers` feature no code object is ever found, and this type has no values.

use std::convert::Infallible;

use super::KernelName;

/// One ELF image for a GPU. It takes the `containers` feature to find one.
#[derive(Debug)]
pub struct CodeObject(Infallible);

impl CodeObject {
    /// A hash of its machine code, which is the same in another run and on another machine.
    pub fn hash(&self) -> u64 {
        match self.0 {}
    }

    /// The name of the function that covers an ELF address.
    pub fn kernel_at(&self, _: u64) -> Option<KernelName> {
        match self.0 {}
    }
}
