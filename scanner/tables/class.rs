//! The classes of instruction.

use std::fmt;

/// What sort of work an instruction does, as far as its generation's spec says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum InstructionClass {
    /// Scalar arithmetic.
    ScalarAlu,
    /// Vector arithmetic.
    VectorAlu,
    /// A transcendental function, where the generation tells it from other vector arithmetic.
    Transcendental,
    /// A matrix operation.
    Matrix,
    /// Interpolation of a pixel's attributes.
    Interpolation,
    /// A scalar read or write of memory.
    ScalarMemory,
    /// A vector read or write of a buffer or of global memory.
    VectorMemory,
    /// A vector read or write through a flat address.
    Flat,
    /// An access to the local data share.
    Lds,
    /// An export.
    Export,
    /// A branch, taken or not, a call, or another write of the program counter.
    Branch,
    /// A message.
    Message,
    /// A barrier, where the generation tells it from other immediates.
    Barrier,
    /// An instruction that needs no execution unit, such as a wait.
    Immediate,
    /// An instruction of the SIMD next to the traced one. It belongs to no traced wave.
    OtherSimd,
    /// An op whose class is not known.
    Other,
}

impl InstructionClass {
    /// Every class, each at the position that `class as usize` gives.
    pub const ALL: &[Self] = &[
        Self::ScalarAlu,
        Self::VectorAlu,
        Self::Transcendental,
        Self::Matrix,
        Self::Interpolation,
        Self::ScalarMemory,
        Self::VectorMemory,
        Self::Flat,
        Self::Lds,
        Self::Export,
        Self::Branch,
        Self::Message,
        Self::Barrier,
        Self::Immediate,
        Self::OtherSimd,
        Self::Other,
    ];

    /// The name in lower case, such as `vector_alu`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::ScalarAlu => "scalar_alu",
            Self::VectorAlu => "vector_alu",
            Self::Transcendental => "transcendental",
            Self::Matrix => "matrix",
            Self::Interpolation => "interpolation",
            Self::ScalarMemory => "scalar_memory",
            Self::VectorMemory => "vector_memory",
            Self::Flat => "flat",
            Self::Lds => "lds",
            Self::Export => "export",
            Self::Branch => "branch",
            Self::Message => "message",
            Self::Barrier => "barrier",
            Self::Immediate => "immediate",
            Self::OtherSimd => "other_simd",
            Self::Other => "other",
        }
    }
}

impl fmt::Display for InstructionClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
