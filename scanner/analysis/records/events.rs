//! The step that needs no order: from a batch of tokens to small events, each about one wave slot.

use crate::tables::meaning::{Narrow, RecordFamily, Role};
use crate::token::{Arch, Index, OPS, Sealed, Token};

/// Only a damaged stream's clock gets this far. Later times are cut to it, so that no sum of a few times overflows.
pub(super) const LATEST_TIME: u64 = 1 << 60;

/// What an [`Event`] reports in place of an instruction token's op.
pub(super) mod op {
    const FIRST: u16 = super::OPS as u16;
    pub(in super::super) const VECTOR_ALU: u16 = FIRST;
    pub(in super::super) const IMMEDIATE: u16 = FIRST + 1;
    pub(in super::super) const READY: u16 = FIRST + 2;
    pub(in super::super) const STALLED: u16 = FIRST + 3;
    pub(in super::super) const ISSUED: u16 = FIRST + 4;
    /// The next of [`Events::rare`](super::Events::rare) comes here.
    pub(in super::super) const RARE: u16 = FIRST + 5;
}

#[derive(Clone, Copy, Default)]
pub(super) struct Event {
    pub(super) time: u64,
    /// Where slots have lists of their own, the position of its token in the batch, from 1. Elsewhere, its token's first
    /// bits.
    pub(super) detail: u32,
    pub(super) slot: u16,
    pub(super) op: u16,
}

/// What one batch of tokens says.
#[derive(Default)]
pub(crate) struct Events {
    pub(super) in_order: Vec<Event>,
    /// By slot, what the issue tokens say of it. Keeping these apart spares the ordered step a branch on each event's
    /// kind, which no predictor could learn.
    pub(super) by_slot: Vec<Vec<Event>>,
    /// The tokens about anything but instructions.
    pub(super) rare: Vec<Token>,
}

/// Numbers the slots that instruction tokens can name.
#[derive(Clone, Copy)]
pub(super) struct Numbering {
    simd_bits: u32,
    slot_bits: u32,
}

impl Numbering {
    pub(super) fn new(index: &Index) -> Self {
        let bits_for = |slots: u32| slots.next_power_of_two().ilog2();
        let mut numbering = Self { simd_bits: 0, slot_bits: 0 };
        for rule in index.meaning.rules {
            let (simd, slot_bits) = match rule.role {
                Role::Instruction { simd, wave, .. }
                | Role::VectorAlu { simd, wave }
                | Role::Immediate { simd, wave } => (simd, wave.width()),
                Role::Immediates { simd, waves } | Role::Ready { simd, waves } => (simd, bits_for(waves.width())),
                Role::Issue { simd, slots, .. } => (simd, bits_for(slots.width() / 2)),
                _ => continue,
            };
            numbering.simd_bits = numbering.simd_bits.max(simd.width());
            numbering.slot_bits = numbering.slot_bits.max(slot_bits);
        }
        numbering
    }

    pub(super) fn count(self) -> usize {
        1 << (self.simd_bits + self.slot_bits)
    }

    #[inline]
    fn number(self, simd: u32, slot: u32) -> u16 {
        ((simd << self.slot_bits) | slot) as u16
    }

    /// The number of a slot that another kind of token names, which may have wider fields.
    pub(super) fn checked(self, simd: u8, slot: u8) -> Option<usize> {
        let fits = u32::from(simd) >> self.simd_bits == 0 && u32::from(slot) >> self.slot_bits == 0;
        fits.then(|| self.number(simd.into(), slot.into()).into())
    }

    #[inline]
    pub(super) fn simd_and_slot(self, number: usize) -> (u8, u8) {
        ((number >> self.slot_bits) as u8, (number % (1 << self.slot_bits)) as u8)
    }
}

/// Makes [`Events`]. It has no state, so threads can share it.
#[derive(Clone)]
pub(crate) struct Preparer {
    index: &'static Index,
    numbering: Numbering,
}

impl Preparer {
    /// A ready mark is moved ahead of at most this many events. A real cycle has a handful.
    const FURTHEST_MOVE: usize = 256;

    pub(crate) fn new(arch: Arch) -> Self {
        let index = arch.meaning();
        Self { index, numbering: Numbering::new(index) }
    }

    /// Replaces what `events` holds.
    pub(crate) fn prepare(&self, tokens: &[Token], events: &mut Events) {
        events.in_order.clear();
        events.rare.clear();
        events.by_slot.resize_with(self.numbering.count(), Vec::new);
        events.by_slot.iter_mut().for_each(Vec::clear);
        let has_lists = self.index.meaning.records.family == Some(RecordFamily::IssueSlots);
        for (position, token) in (1..).zip(tokens) {
            let bits = token.capture().unmasked() as u64;
            let detail = if has_lists { position } else { bits as u32 };
            let event = Event { time: token.time().min(LATEST_TIME), detail, slot: 0, op: op::RARE };
            if self.index.notable.passes(bits as u32) {
                events.in_order.push(event);
                events.rare.push(*token);
            }
            for role in self.index.roles(bits) {
                self.read(bits, role, event, events);
            }
        }
    }

    #[inline]
    fn read(&self, bits: u64, role: &Role, blank: Event, events: &mut Events) {
        let about =
            |simd: Narrow, slot: u32, op: u16| Event { slot: self.numbering.number(simd.of(bits), slot), op, ..blank };
        match *role {
            Role::Instruction { simd, wave, op } => {
                events.in_order.push(about(simd, wave.of(bits), op.of(bits) as u16))
            }
            Role::VectorAlu { simd, wave } => events.in_order.push(about(simd, wave.of(bits), op::VECTOR_ALU)),
            Role::Immediate { simd, wave } => events.in_order.push(about(simd, wave.of(bits), op::IMMEDIATE)),
            Role::Immediates { simd, waves } => {
                events.in_order.extend(set_bits(waves.of(bits)).map(|slot| about(simd, slot, op::IMMEDIATE)));
            }
            Role::Ready { simd, waves } => {
                let time = blank.time.saturating_sub(self.index.meaning.records.ready_lead);
                let later =
                    events.in_order.iter().rev().take(Self::FURTHEST_MOVE).take_while(|event| event.time > time);
                let place = events.in_order.len() - later.count();
                for slot in set_bits(waves.of(bits)) {
                    events.in_order.insert(place, Event { time, ..about(simd, slot, op::READY) });
                }
            }
            Role::Issue { simd, slots, issued, immediate, stalled } => {
                let states = slots.of(bits);
                for slot in set_bits((states | (states >> 1)) & 0x5555_5555).map(|bit| bit / 2) {
                    let op = match (states >> (2 * slot)) & 3 {
                        state if state == issued => op::ISSUED,
                        state if state == immediate => op::IMMEDIATE,
                        state if Some(state) == stalled => op::STALLED,
                        _ => continue,
                    };
                    let event = about(simd, slot, op);
                    events.by_slot[usize::from(event.slot)].push(event);
                }
            }
            _ => {}
        }
    }
}

/// The positions of the bits that are set, lowest first.
#[inline]
fn set_bits(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        lowest
    })
}
