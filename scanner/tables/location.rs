//! Where a wave runs.

use std::fmt;

/// Where in a shader engine a wave runs. It holds one wave at a time.
// Its four parts share one word, which is quicker to pass than four bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(pub(crate) u32);

impl Location {
    #[inline]
    pub(crate) const fn new(parts: [u8; 4]) -> Self {
        Self(u32::from_be_bytes(parts))
    }

    #[inline]
    pub(crate) const fn parts(self) -> [u8; 4] {
        self.0.to_be_bytes()
    }

    /// The shader array.
    pub const fn array(self) -> u8 {
        self.parts()[0]
    }

    /// The compute unit or workgroup processor within the array.
    pub const fn unit(self) -> u8 {
        self.parts()[1]
    }

    /// The SIMD within the unit.
    pub const fn simd(self) -> u8 {
        self.parts()[2]
    }

    /// The wave slot within the SIMD.
    pub const fn slot(self) -> u8 {
        self.parts()[3]
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Location");
        fields.field("array", &self.array()).field("unit", &self.unit());
        fields.field("simd", &self.simd()).field("slot", &self.slot()).finish()
    }
}
