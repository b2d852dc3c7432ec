use std::arch::{aarch64::*, is_aarch64_feature_detected};

use super::vector::{Vectors, unsafe_impl_vectors};
use super::walk::{Block, RECIPROCAL_BITS, Walk};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Neon(());

impl Neon {
    pub fn detect() -> Option<Self> {
        is_aarch64_feature_detected!("neon").then_some(Self(()))
    }

    pub fn run(self, walk: &Walk, block: Block, buffer: &mut [u8]) {
        walk.run::<_, 4>(self, block, buffer);
    }
}

unsafe_impl_vectors! {
    Neon: uint16x8_t = [u16; 8];
    splat(value) = vdupq_n_u16(value);
    add(a, b) = vaddq_u16(a, b);
    sub(a, b) = vsubq_u16(a, b);
    mul(a, b) = vmulq_u16(a, b);
    min(a, b) = vminq_u16(a, b);
    quotient(n, reciprocal) = vshrq_n_u16::<RECIPROCAL_BITS>(vmulq_u16(n, reciprocal));
    sub_where_equal(from, amount, a, b) = vsubq_u16(from, vandq_u16(amount, vceqq_u16(a, b)));
}
