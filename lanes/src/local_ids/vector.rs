use super::walk::RECIPROCAL_BITS;

/// Wrapping arithmetic on vectors of `u16`. A value of the type proves that the CPU can do it.
pub(super) trait Vectors: Copy {
    type Vector: Copy;
    const LANES: usize;

    fn splat(self, value: u16) -> Self::Vector;
    /// Reads the first `LANES` values.
    fn load(self, values: &[u16]) -> Self::Vector;
    /// Writes the first `2 * LANES` bytes, little-endian.
    fn store(self, vector: Self::Vector, bytes: &mut [u8]);
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `n * reciprocal >> RECIPROCAL_BITS`.
    fn quotient(self, n: Self::Vector, reciprocal: Self::Vector) -> Self::Vector;
    /// `from - amount` in the lanes where `a == b`, and `from` in the others.
    fn sub_where_equal(
        self,
        from: Self::Vector,
        amount: Self::Vector,
        a: Self::Vector,
        b: Self::Vector,
    ) -> Self::Vector;
}

/// Implements [`Vectors`] with one expression of intrinsics for each operation.
///
/// The caller promises that `$proof` can be built only on a little-endian CPU that has those
/// intrinsics, and that `$vector` is a plain vector of `$lanes` 16-bit lanes.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
macro_rules! unsafe_impl_vectors {
    (
        $proof:ty: $vector:ty = [u16; $lanes:literal];
        splat($value:ident) = $splat:expr;
        $($operation:ident($($operand:ident),+) = $intrinsics:expr;)+
    ) => {
        impl Vectors for $proof {
            type Vector = $vector;
            const LANES: usize = $lanes;

            #[inline(always)]
            fn splat(self, $value: u16) -> $vector {
                // SAFETY: `self` proves that the CPU has the instruction.
                unsafe { $splat }
            }

            #[inline(always)]
            fn load(self, values: &[u16]) -> $vector {
                // SAFETY: the slicing checks that a vector's worth is there; any bits are valid.
                unsafe { values[..$lanes].as_ptr().cast::<$vector>().read_unaligned() }
            }

            #[inline(always)]
            fn store(self, vector: $vector, bytes: &mut [u8]) {
                let target = bytes[..size_of::<$vector>()].as_mut_ptr();
                // SAFETY: the slicing checked that there is room.
                unsafe { target.cast::<$vector>().write_unaligned(vector) }
            }

            $(
                #[inline(always)]
                fn $operation(self, $($operand: $vector),+) -> $vector {
                    // SAFETY: `self` proves that the CPU has the instructions.
                    unsafe { $intrinsics }
                }
            )+
        }
    };
}

#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
pub(super) use unsafe_impl_vectors;

/// One lane at a time, on any CPU.
#[derive(Clone, Copy)]
pub(super) struct Scalar;

impl Vectors for Scalar {
    type Vector = u16;
    const LANES: usize = 1;

    fn splat(self, value: u16) -> u16 {
        value
    }

    fn load(self, values: &[u16]) -> u16 {
        values[0]
    }

    fn store(self, vector: u16, bytes: &mut [u8]) {
        bytes[..2].copy_from_slice(&vector.to_le_bytes());
    }

    fn add(self, a: u16, b: u16) -> u16 {
        a.wrapping_add(b)
    }

    fn sub(self, a: u16, b: u16) -> u16 {
        a.wrapping_sub(b)
    }

    fn mul(self, a: u16, b: u16) -> u16 {
        a.wrapping_mul(b)
    }

    fn min(self, a: u16, b: u16) -> u16 {
        a.min(b)
    }

    fn quotient(self, n: u16, reciprocal: u16) -> u16 {
        (n * reciprocal) >> RECIPROCAL_BITS
    }

    fn sub_where_equal(self, from: u16, amount: u16, a: u16, b: u16) -> u16 {
        from.wrapping_sub(if a == b { amount } else { 0 })
    }
}
