//! The kernels, and the choice between them.

use std::fmt;
use std::str::FromStr;

use crate::layout::Tables;

/// The kernels of one generation.
pub(crate) struct EntryPoints {}

impl EntryPoints {
    pub(crate) const fn of<T: Tables>() -> Self {
        let _ = T::LAYOUT;
        Self {}
    }
}

/// An implementation for one instruction set. A value exists only if this CPU can run it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kernel(&'static str);

impl Kernel {
    /// The kernels that this CPU can run, best first.
    pub fn available() -> &'static [Kernel] {
        &[Kernel("scalar")]
    }

    /// The fastest kernel for this CPU.
    pub fn best() -> Self {
        Self::available()[0]
    }

    /// `avx512`, `avx2`, `neon` or `scalar`.
    pub fn name(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Kernel {
    type Err = KernelError;

    fn from_str(name: &str) -> Result<Self, KernelError> {
        let found = Self::available().iter().find(|kernel| kernel.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| KernelError(name.to_owned()))
    }
}

/// The kernel that was parsed does not exist, or this CPU cannot run it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelError(String);

impl fmt::Display for KernelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "this CPU has no kernel {:?}", self.0)
    }
}

impl std::error::Error for KernelError {}
