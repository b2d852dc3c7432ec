//! The instructions of the traced unit, by class.

use super::RecentWaves;
use super::plain::set_bits;
use super::traced::{SLOTS, TracedSlots, slot_number};
use crate::tables::meaning::{Narrow, RecordFamily, Role};
use crate::tables::{InstructionClass, Kind};
use crate::token::{Arch, Fact, Header, Index, Sealed, Token};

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

    #[inline]
    pub(crate) fn slot_number(&self) -> Option<usize> {
        Some(slot_number(self.simd.unwrap_or(0).into(), self.slot?.into()))
    }
}

/// Finds the instructions of one stream, each once. Replays and grants of an earlier instruction are left out.
///
/// Where a barrier is two tokens, a message and then an immediate, only the message is reported. Without the code,
/// every immediate that directly follows a message of its wave is taken for such a release.
#[derive(Clone)]
pub struct Instructions {
    arch: Arch,
    tokens: InstructionTokens,
    traced: TracedSlots,
    /// By the number of a slot: the class of its wave's latest token. It is empty unless barriers are pairs.
    latest: Vec<Option<InstructionClass>>,
}

impl Instructions {
    /// The state at the start of a stream.
    pub fn new(arch: Arch) -> Self {
        let latest = if barriers_are_pairs(arch) { vec![None; SLOTS] } else { Vec::new() };
        Self { arch, tokens: InstructionTokens::new(arch), traced: TracedSlots::new(arch, None), latest }
    }

    /// Takes note of the stream's header, which names the traced unit. Without it, a wave that starts in another unit
    /// can keep a release from being recognised.
    #[must_use]
    pub fn with_header(self, header: Header) -> Self {
        Self { traced: TracedSlots::new(self.arch, Some(header)), ..self }
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        let needs_starts = barriers_are_pairs(arch);
        Index::kinds(arch, move |role| role.is_instruction() || needs_starts && matches!(role, Role::WaveStart { .. }))
    }

    /// Takes in the stream's next tokens, and reports their instructions in stream order.
    #[inline]
    pub fn push(&mut self, tokens: &[Token], mut report: impl FnMut(Instruction)) {
        if self.latest.is_empty() {
            return tokens.iter().for_each(|token| self.tokens.read(token, &mut report));
        }
        for token in tokens {
            self.tokens.index.facts(token, |fact| {
                if let Fact::Launch { location, .. } = fact
                    && let Some(slot) = self.traced.slot_at(location)
                {
                    self.latest[slot] = None;
                }
            });
            self.tokens.read(token, |found| {
                let before = found.slot_number().and_then(|slot| self.latest[slot].replace(found.class));
                if !before.is_some_and(|before| may_be_release(before, found.class)) {
                    report(found);
                }
            });
        }
    }
}

/// Whether a barrier shows as a message when a wave arrives, and as an immediate when it is released.
pub(crate) fn barriers_are_pairs(arch: Arch) -> bool {
    matches!(arch.meaning().meaning.records.family, Some(RecordFamily::IssueSlots))
}

/// Whether two successive tokens of one wave, of these classes, look like such a pair.
#[inline]
pub(crate) fn may_be_release(before: InstructionClass, after: InstructionClass) -> bool {
    before == InstructionClass::Message && after == InstructionClass::Immediate
}

/// Reads each token that reports instructions by itself, so that a barrier may come twice.
#[derive(Clone)]
pub(crate) struct InstructionTokens {
    index: &'static Index,
    recent: Option<RecentWaves>,
}

impl InstructionTokens {
    pub(crate) fn new(arch: Arch) -> Self {
        Self { index: arch.meaning(), recent: RecentWaves::new(arch) }
    }

    /// Takes in the stream's next token, and reports its instructions.
    #[inline]
    pub(crate) fn read(&mut self, token: &Token, mut report: impl FnMut(Instruction)) {
        let whole = token.capture().unmasked();
        let bits = whole as u64;
        for role in self.index.roles(bits) {
            let mut report = |simd: Narrow, slot, class| {
                let simd = (simd.mask != 0).then(|| simd.of(bits) as u8);
                report(Instruction { time: token.time(), simd, slot, class });
            };
            let (simd, wave, class) = match *role {
                Role::Instruction { simd, wave, op } if op.mask == 0 => (simd, wave, Some(InstructionClass::Other)),
                Role::Instruction { simd, wave, op } => (simd, wave, self.index.class(op.of(bits))),
                Role::VectorAlu { simd, wave } => (simd, wave, Some(InstructionClass::VectorAlu)),
                Role::Immediate { simd, wave } => (simd, wave, Some(InstructionClass::Immediate)),
                Role::Immediates { simd, .. } | Role::Issue { simd, .. } => {
                    immediate_slots(role, bits).for_each(|slot| report(simd, Some(slot), InstructionClass::Immediate));
                    continue;
                }
                _ => continue,
            };
            let listed = self.recent.as_mut().and_then(|recent| recent.follow_bits(whole));
            let slot = if wave.mask == 0 { listed.map(|slot| slot as u8) } else { Some(wave.of(bits) as u8) };
            if let Some(class) = class {
                report(simd, slot.filter(|_| class != InstructionClass::OtherSimd), class);
            }
        }
    }
}

/// The lower bit of each slot's state in an issue token.
const LOW_BITS: u32 = 0x5555_5555;

/// Given an issue token's `states`, sets the lower bit of each slot that it says anything of.
#[cfg(any(feature = "disasm", feature = "specs"))]
#[inline(always)]
pub(crate) fn mentioned_slots(states: u32) -> u32 {
    (states | states >> 1) & LOW_BITS
}

/// Given `states`, which are a `field` of two bits for each slot, sets the lower bit of each slot that has `state`.
#[inline(always)]
pub(super) fn slots_in_state(states: u32, field: Narrow, state: u32) -> u32 {
    let same = !(states ^ (state * LOW_BITS)) & field.mask;
    same & (same >> 1) & LOW_BITS
}

/// The slots for which the token with these bits reports an immediate, in a role that can name several.
#[inline]
pub(crate) fn immediate_slots(role: &Role, bits: u64) -> impl Iterator<Item = u8> {
    // A bit for each such slot, `stride` bits apart.
    let (mask, stride) = match *role {
        Role::Immediates { waves, .. } => (waves.of(bits), 1),
        // A slot that issued anything else is reported by the instruction token that follows, which has its class.
        Role::Issue { slots, immediate, .. } => (slots_in_state(slots.of(bits), slots, immediate), 2),
        _ => (0, 1),
    };
    set_bits(mask.into()).map(move |bit| (bit / stride) as u8)
}
