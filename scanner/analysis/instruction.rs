//! The instructions of the traced unit, by class.

use crate::analysis::RecentWaves;
use crate::tables::meaning::{Narrow, Role};
use crate::tables::{InstructionClass, Kind};
use crate::token::{Arch, Index, Sealed, Token};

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
