//! The vector backends: one framing algorithm over a few operations, and those operations for each instruction set.

#[cfg(target_arch = "x86_64")]
mod record_layout;

mod lookup;
mod machine;
mod marks;
mod simd;
mod stretches;
mod tile;

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx2_columns;
#[cfg(target_arch = "x86_64")]
mod avx2_deltas;
#[cfg(target_arch = "x86_64")]
mod avx2_stamp;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod avx512_columns;
#[cfg(target_arch = "x86_64")]
mod avx512_deltas;
#[cfg(target_arch = "x86_64")]
mod avx512_stamp;
#[cfg(target_arch = "x86_64")]
pub(crate) mod inspect;
#[cfg(target_arch = "x86_64")]
mod irregular;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
mod sift;

#[cfg(target_arch = "aarch64")]
pub(super) use neon::Neon;
#[cfg(target_arch = "x86_64")]
pub(super) use {avx2::Avx2, avx2::with_avx2, avx512::Avx512, lookup::Lookup};
