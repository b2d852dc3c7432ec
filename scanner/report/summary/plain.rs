//! Plain instructions, which are most of a busy trace: tokens that report one instruction at most, and nothing else.
//!
//! Kinds come in no order that a branch predictor can learn, so these are read through tables alone. A token's head is
//! cut in three pieces: its key, and two of 10 bits. Each piece looks up its share of the token's slot and of its
//! **selector**, and the shares add up. The selector is an instruction's op or, in a token that has a bit or a state
//! for each slot, the number of immediates that it reports. It looks up the rest of the meaning.

use super::issue::Packed;
use crate::analysis::RecentWaves;
use crate::analysis::instruction::immediate_slots;
use crate::analysis::traced::{simd_and_slot, slot_number};
use crate::kernel::Columns;
use crate::tables::InstructionClass;
use crate::tables::meaning::{Narrow, Role, Rule};
use crate::token::{Arch, Index, OPS};

const KEY_BITS: u32 = 8;
const PIECE_BITS: u32 = (Columns::HEAD_BITS - KEY_BITS) / 2;
const PIECE_VALUES: usize = 1 << PIECE_BITS;
/// A share has the slot's number below this bit, and the selector from it on.
const SELECTOR_SHIFT: u32 = u16::BITS - Packed::CLASS_BITS;

/// What the tokens of one encoding and one selector mean.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub(super) struct Meaning {
    /// The instruction, in slot 0 if it counts for the slot that its token names.
    packed: Packed,
    /// All ones if it does, and otherwise 0.
    slot_mask: u16,
    /// Whether it can change the list of recent waves, or takes its wave from there.
    pub(super) uses_list: bool,
    /// Whether it puts its wave at the front of that list.
    pub(super) touches: bool,
    /// If not, the position that it moves to the front.
    pub(super) position: u8,
    /// All ones if it counts for the slot of the wave at that position, and otherwise 0.
    pub(super) listed: u8,
}

impl Meaning {
    const NOT_PLAIN: Self = Self { packed: Packed::NOT_PLAIN, ..Self::of(None, false) };

    /// A token with no class reports no instruction.
    const fn of(class: Option<InstructionClass>, has_slot: bool) -> Self {
        let is_placed = has_slot && !matches!(class, None | Some(InstructionClass::OtherSimd));
        Self {
            packed: Packed::new(if is_placed { Some(0) } else { None }, class),
            slot_mask: if is_placed { u16::MAX } else { 0 },
            uses_list: false,
            touches: false,
            position: 0,
            listed: 0,
        }
    }
}

/// The sum of a token's shares.
#[derive(Clone, Copy, Default)]
pub(super) struct Shares(u32);

impl Shares {
    /// The wave that the token itself names.
    #[inline(always)]
    pub(super) fn wave(self) -> u8 {
        simd_and_slot(self.0 as usize).1
    }

    #[inline(always)]
    pub(super) fn packed(self, meaning: &Meaning) -> Packed {
        Packed((self.0 << Packed::CLASS_BITS) as u16 & meaning.slot_mask | meaning.packed.0)
    }
}

/// The tables for one generation.
pub(super) struct Plain {
    /// By key: its share, with the position of its encoding's first meaning added to the selector, and the index of
    /// its encoding in `pieces`.
    keys: [(u32, u32); 256],
    /// By encoding: the shares of the other two pieces.
    pieces: Vec<[[u32; PIECE_VALUES]; 2]>,
    meanings: Vec<Meaning>,
    /// Whether every token that bears on the list of recent waves is plain, and the list is short. If not, none is.
    pub(super) covers_list: bool,
}

impl Plain {
    pub(super) fn new(arch: Arch) -> Self {
        let index = arch.meaning();
        let recent = RecentWaves::new(arch);
        let recent = recent.as_ref();
        let bears_on_list = |key| recent.is_some_and(|recent| recent.selector(key).is_some());
        let covers_list = recent.is_none_or(RecentWaves::is_short)
            && (0..=u8::MAX).all(|key| !bears_on_list(key) || Encoding::of(index, recent, key).is_some());

        // The keys that are not plain have no shares, which leads to the first meaning.
        let pieces = vec![[[0; PIECE_VALUES]; 2]];
        let mut plain = Self { keys: [(0, 0); 256], pieces, meanings: vec![Meaning::NOT_PLAIN], covers_list };
        let mut added = [None; 256];
        for key in (0..=u8::MAX).filter(|&key| covers_list || !bears_on_list(key)) {
            let Some(encoding) = Encoding::of(index, recent, key) else { continue };
            let row = usize::from(index.rules(key)[0].row);
            let (first, pieces) = *added[row].get_or_insert_with(|| plain.add(&encoding, index, recent, key));
            plain.keys[usize::from(key)] = (encoding.share(key.into()) + (first << SELECTOR_SHIFT), pieces);
        }
        plain
    }

    /// Adds the tables of the encoding that `key` has. Returns where its meanings start, and where its pieces are.
    fn add(&mut self, encoding: &Encoding, index: &Index, recent: Option<&RecentWaves>, key: u8) -> (u32, u32) {
        let places = (self.meanings.len() as u32, self.pieces.len() as u32);
        let shares = |shift: u32| std::array::from_fn(|value| encoding.share((value as u64) << shift));
        self.pieces.push([shares(KEY_BITS), shares(KEY_BITS + PIECE_BITS)]);
        match *encoding {
            Encoding::Immediates { .. } => {
                self.meanings.extend([None, Some(InstructionClass::Immediate)].map(|class| Meaning::of(class, true)));
                self.meanings.extend([Meaning::NOT_PLAIN; Columns::HEAD_BITS as usize]);
            }
            Encoding::One { wave, selector, class, .. } => self.meanings.extend((0..=selector.mask).map(|value| {
                let moved = recent.map(|recent| recent.move_for(key, value.into())).unwrap_or_default();
                let meaning = Meaning::of(class.or_else(|| index.class(value)), wave.mask != 0 || moved.names);
                Meaning {
                    uses_list: moved.touches || moved.names,
                    touches: moved.touches,
                    position: moved.position,
                    listed: if wave.mask == 0 { meaning.slot_mask as u8 } else { 0 },
                    ..meaning
                }
            })),
        }
        places
    }

    #[inline(always)]
    pub(super) fn shares(&self, head: u32) -> Shares {
        let (of_key, encoding) = self.keys[usize::from(head as u8)];
        let [second, third] = &self.pieces[encoding as usize];
        let piece = |shift: u32| (head >> shift) as usize % PIECE_VALUES;
        Shares(of_key + second[piece(KEY_BITS)] + third[piece(KEY_BITS + PIECE_BITS)])
    }

    #[inline(always)]
    pub(super) fn meaning(&self, shares: Shares) -> &Meaning {
        &self.meanings[(shares.0 >> SELECTOR_SHIFT) as usize]
    }
}

/// The fields of a plain token.
enum Encoding {
    /// One instruction. Without a `class`, the selector is its op.
    One { simd: Narrow, wave: Narrow, selector: Narrow, class: Option<InstructionClass> },
    /// Immediates of any slots, by this role.
    Immediates { simd: Narrow, role: &'static Role },
}

impl Encoding {
    fn of(index: &Index, recent: Option<&RecentWaves>, key: u8) -> Option<Self> {
        let [Rule { when, role, .. }] = index.rules(key) else { return None };
        let list_selector = recent.and_then(|recent| recent.selector(key));
        let (simd, wave, op, class) = match *role {
            _ if when.mask != 0 => return None,
            Role::Instruction { simd, wave, op } => (simd, wave, op, InstructionClass::Other),
            Role::VectorAlu { simd, wave } => (simd, wave, Narrow::ABSENT, InstructionClass::VectorAlu),
            Role::Immediate { simd, wave } => (simd, wave, Narrow::ABSENT, InstructionClass::Immediate),
            Role::Immediates { simd, waves: slots } | Role::Issue { simd, slots, .. } => {
                // A slot's state must lie in one piece, and a piece of zeros must report nothing.
                let splits_states = matches!(role, Role::Issue { .. }) && slots.start % 2 == 1;
                let adds_up = !splits_states && immediate_slots(role, 0).next().is_none();
                let is_plain = adds_up && in_head(simd) && in_head(slots) && list_selector.is_none();
                return is_plain.then_some(Self::Immediates { simd, role });
            }
            _ => return None,
        };

        // The list of recent waves may read only the token's own wave, and its op if it has one.
        let selector = match list_selector {
            Some(bits) if op.mask == 0 && u32::from(bits.end) <= Columns::HEAD_BITS => Narrow::at(bits.start..bits.end),
            Some(bits) if op.bits() != Some(bits) => return None,
            _ => op,
        };
        let touched = recent.and_then(|recent| recent.touched_wave(key));
        let fits = [simd, wave, selector].into_iter().all(in_head) && (selector.mask as usize) < OPS;
        let class = (op.mask == 0).then_some(class);
        (fits && touched.is_none_or(|bits| wave.bits() == Some(bits))).then_some(Self::One {
            simd,
            wave,
            selector,
            class,
        })
    }

    /// The share of a piece, given the head that has only that piece's bits.
    #[inline]
    fn share(&self, bits: u64) -> u32 {
        let share = |slot: usize, selector: u32| slot as u32 + (selector << SELECTOR_SHIFT);
        match *self {
            Self::One { simd, wave, selector, .. } => {
                share(slot_number(simd.of(bits), wave.of(bits)), selector.of(bits))
            }
            Self::Immediates { simd, role } => {
                let slots = immediate_slots(role, bits).map(|slot| share(slot.into(), 1));
                share(slot_number(simd.of(bits), 0), 0) + slots.sum::<u32>()
            }
        }
    }
}

pub(super) fn in_head(field: Narrow) -> bool {
    u32::from(field.start) + field.width() <= Columns::HEAD_BITS
}
