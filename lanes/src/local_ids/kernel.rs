use std::{fmt, str::FromStr, sync::LazyLock};

use super::Error;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
use super::neon::Neon;
use super::vector::Scalar;
use super::walk::{Block, Walk};
#[cfg(target_arch = "x86_64")]
use super::x86::{Avx2, Avx512, Sse2};

/// An implementation of the fill that this CPU can run.
///
/// The names are `avx512`, `avx2`, `sse2`, `neon` and `scalar`. Parsing one fails on a CPU that
/// cannot run it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kernel(Instructions);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Instructions {
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Sse2(Sse2),
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon(Neon),
    Scalar,
}

impl Kernel {
    /// The fastest kernel for this CPU, chosen on the first call.
    #[inline]
    pub fn best() -> Self {
        static BEST: LazyLock<Kernel> =
            LazyLock::new(|| Kernel::available().next().unwrap_or(Kernel(Instructions::Scalar)));
        *BEST
    }

    /// The kernels that this CPU can run, best first.
    pub fn available() -> impl Iterator<Item = Self> {
        let detected = [
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(Instructions::Avx512),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(Instructions::Avx2),
            #[cfg(target_arch = "x86_64")]
            Some(Instructions::Sse2(Sse2)),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Neon::detect().map(Instructions::Neon),
            Some(Instructions::Scalar),
        ];
        detected.into_iter().flatten().map(Self)
    }

    /// The name that parses back to this kernel.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Instructions::Sse2(_) => "sse2",
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Instructions::Neon(_) => "neon",
            Instructions::Scalar => "scalar",
        }
    }

    #[inline]
    pub(super) fn run(self, walk: &Walk, block: Block, buffer: &mut [u8]) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512(proof) => proof.run(walk, block, buffer),
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2(proof) => proof.run(walk, block, buffer),
            #[cfg(target_arch = "x86_64")]
            Instructions::Sse2(proof) => proof.run(walk, block, buffer),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Instructions::Neon(proof) => proof.run(walk, block, buffer),
            Instructions::Scalar => run_scalar(walk, block, buffer),
        }
    }
}

fn run_scalar(walk: &Walk, block: Block, buffer: &mut [u8]) {
    walk.run::<_, 32>(Scalar, block, buffer);
}

impl FromStr for Kernel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::available().find(|kernel| kernel.name().eq_ignore_ascii_case(name)).ok_or(Error::Kernel)
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name()).finish()
    }
}
