//! The instructions of the traced unit, by class.

use std::fmt;

use crate::meaning::tables::Narrow;
use crate::meaning::{Index, Role};
use crate::record::sealed::Sealed;
use crate::{Arch, Kind, RecentWaves, Token};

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

/// One instruction of a wave in the traced unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    time: u64,
    simd: Option<u8>,
    slot: Option<u8>,
    class: InstructionClass,
}

impl Instruction {
    /// The time of the token that reported it.
    #[inline]
    pub fn time(&self) -> u64 {
        self.time
    }

    /// Its SIMD, or `None` where the generation traces only the SIMD that the header names.
    #[inline]
    pub fn simd(&self) -> Option<u8> {
        self.simd
    }

    /// Its wave's slot. That is unknown for [`InstructionClass::OtherSimd`], and for a token that refers to a recent
    /// wave from before the trace began.
    #[inline]
    pub fn slot(&self) -> Option<u8> {
        self.slot
    }

    /// What sort of work it does.
    #[inline]
    pub fn class(&self) -> InstructionClass {
        self.class
    }
}

/// Finds the instructions of one stream, each once. Replays and grants of an earlier instruction are left out.
#[derive(Clone)]
pub struct Instructions {
    index: &'static Index,
    recent: Option<RecentWaves>,
}

impl Instructions {
    /// The state at the start of a stream.
    pub fn new(arch: Arch) -> Self {
        Self { index: arch.meaning(), recent: RecentWaves::new(arch) }
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        Index::kinds(arch, Role::is_instruction)
    }

    /// Takes in the stream's next tokens, and reports their instructions in stream order.
    #[inline]
    pub fn push(&mut self, tokens: &[Token], mut report: impl FnMut(Instruction)) {
        for token in tokens {
            let bits = token.capture().unmasked() as u64;
            for role in self.index.roles(bits) {
                let Some((simd, slots, class)) = self.read(token, bits, role) else { continue };
                let simd = (simd.mask != 0).then(|| simd.of(bits) as u8);
                let mut report = |slot| report(Instruction { time: token.time(), simd, slot, class });
                match slots {
                    Slots::One(slot) => report(slot),
                    Slots::Several { mut mask, stride } => {
                        while mask != 0 {
                            report(Some((mask.trailing_zeros() / stride) as u8));
                            mask &= mask - 1;
                        }
                    }
                }
            }
        }
    }

    /// Updates the list of recent waves, if there is one, and gives the slot that `token` names by it.
    #[inline(always)]
    pub(crate) fn follow(&mut self, token: &Token) -> Option<u64> {
        self.recent.as_mut()?.follow_bits(token.capture().unmasked())
    }

    #[inline]
    fn read(&mut self, token: &Token, bits: u64, role: &Role) -> Option<(Narrow, Slots, InstructionClass)> {
        let mut slot_in = |wave: Narrow| {
            let listed = self.follow(token);
            if wave.mask == 0 { listed.map(|slot| slot as u8) } else { Some(wave.of(bits) as u8) }
        };
        Some(match *role {
            Role::Instruction { simd, wave, op } => {
                let slot = slot_in(wave);
                let class = if op.mask == 0 { InstructionClass::Other } else { self.index.class(op.of(bits))? };
                (simd, Slots::One(slot.filter(|_| class != InstructionClass::OtherSimd)), class)
            }
            Role::VectorAlu { simd, wave } => (simd, Slots::One(slot_in(wave)), InstructionClass::VectorAlu),
            Role::Immediate { simd, wave } => (simd, Slots::One(slot_in(wave)), InstructionClass::Immediate),
            Role::Immediates { simd, waves } => {
                (simd, Slots::Several { mask: waves.of(bits), stride: 1 }, InstructionClass::Immediate)
            }
            // A slot that issued anything else is reported by the instruction token that follows, which has its class.
            Role::Issue { simd, slots, immediate, .. } => {
                const LOW_BITS: u32 = 0x5555_5555;
                let same = !(slots.of(bits) ^ (immediate * LOW_BITS)) & slots.mask;
                (simd, Slots::Several { mask: same & (same >> 1) & LOW_BITS, stride: 2 }, InstructionClass::Immediate)
            }
            _ => return None,
        })
    }
}

enum Slots {
    One(Option<u8>),
    /// A bit for each slot, `stride` bits apart.
    Several {
        mask: u32,
        stride: u32,
    },
}
