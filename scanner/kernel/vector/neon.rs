//! NEON, on little-endian AArch64.

use std::arch::aarch64::*;
use std::mem::transmute;
use std::ops::ControlFlow;

use super::simd::{Simd, unsafe_intrinsics};
use super::tile;
use crate::kernel::batch::Sink;
use crate::kernel::choice::{Backend, Routines, Tile};
use crate::kernel::columns::fill_portably;
use crate::kernel::portable;
use crate::kernel::walk::{Cursor, Span};
use crate::tables::layout::Tables;

/// Proof that the CPU has NEON: only a function that enables it makes one.
#[derive(Clone, Copy)]
pub(in crate::kernel) struct Neon(());

impl Backend for Neon {
    const NAME: &'static str = "neon";

    fn detected() -> bool {
        std::arch::is_aarch64_feature_detected!("neon")
    }
}

impl Neon {
    pub(in crate::kernel) const fn routines<T: Tables>() -> Routines {
        Routines::new::<T>([Some(frame::<T, false>), Some(frame::<T, true>)], portable::stamp::<T>, fill_portably::<T>)
    }
}

#[target_feature(enable = "neon")]
fn frame<T: Tables, const ALL: bool>(span: Span, cursor: Cursor, sink: Sink) -> ControlFlow<usize, Tile> {
    tile::frame::<_, T, ALL>(Neon(()), span, cursor, sink)
}

impl Simd for Neon {
    const LANES: usize = 16;

    type Array = [u8; 16];
    type Bytes = uint8x16_t;

    #[inline(always)]
    fn to_array(self, bytes: uint8x16_t) -> [u8; 16] {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<uint8x16_t, [u8; 16]>(bytes) }
    }

    #[inline(always)]
    fn load(self, array: [u8; 16]) -> uint8x16_t {
        // SAFETY: a vector and an integer array of its size are both valid for any bits.
        unsafe { transmute::<[u8; 16], uint8x16_t>(array) }
    }

    #[inline(always)]
    fn rows(self, rows: [&[u8; 16]; 4]) -> uint8x16_t {
        // SAFETY: `self` proves that the CPU has NEON, and the load reads the 16 bytes that `rows[0]` refers to.
        unsafe { vld1q_u8(rows[0].as_ptr()) }
    }

    #[inline(always)]
    fn even_rows(self, rows: [&[u8; 32]; 4]) -> uint8x16_t {
        // SAFETY: `self` proves that the CPU has NEON, and the load reads the 32 bytes that `rows[0]` refers to.
        unsafe { vld2q_u8(rows[0].as_ptr()).0 }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        // SAFETY: a prefetch changes no register or memory and never faults, whatever the address.
        unsafe { std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags)) }
    }

    unsafe_intrinsics! {
        fn splat(self, byte: u8) -> uint8x16_t { vdupq_n_u8(byte) }

        fn zip(self, a: uint8x16_t, b: uint8x16_t) -> [uint8x16_t; 2] { [vzip1q_u8(a, b), vzip2q_u8(a, b)] }

        fn and(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { vandq_u8(a, b) }
        fn or(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { vorrq_u8(a, b) }
        fn xor(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { veorq_u8(a, b) }
        fn sub(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { vsubq_u8(a, b) }
        fn min(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { vminq_u8(a, b) }
        fn average(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { vrhaddq_u8(a, b) }
        fn high_nibbles(self, bytes: uint8x16_t) -> uint8x16_t { vshrq_n_u8::<4>(bytes) }
        fn shuffle(self, table: &[u8; 16], nibbles: uint8x16_t) -> uint8x16_t { vqtbl1q_u8(self.load(*table), nibbles) }

        fn select(self, bytes: uint8x16_t, bit: u8, yes: uint8x16_t, no: uint8x16_t) -> uint8x16_t {
            vbslq_u8(vtstq_u8(bytes, self.splat(bit)), yes, no)
        }
        fn first_difference(self, a: uint8x16_t, b: uint8x16_t) -> usize {
            // NEON has no mask of one bit a lane. Narrowing gives a 64-bit mask with one nibble a lane.
            let equal = vshrn_n_u16::<4>(vreinterpretq_u16_u8(vceqq_u8(a, b)));
            vget_lane_u64::<0>(vreinterpret_u64_u8(equal)).trailing_ones() as usize / 4
        }
    }
}
