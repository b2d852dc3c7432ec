//! Plain tokens, which are most of a busy trace: those whose head says one thing of the traced unit's waves, and nothing
//! else.
//!
//! Kinds come in no order that a branch predictor can learn. So each key has a **recipe**, which says where in the head
//! the slot and the op lie, and one loop with no branch, which the compiler turns into vector code, follows the recipes.

mod code;
mod list;

pub(crate) use code::{Code, op, set_bits};
use list::ListUse;
pub(crate) use list::Opening;

use super::RecentWaves;
use super::instruction::slots_in_state;
use super::recent_waves::ShortList;
use super::traced::Numbering;
use crate::kernel::{Columns, Kernel};
use crate::tables::meaning::{Narrow, Role, Rule};
use crate::token::{Arch, Index};

#[inline(always)]
fn has_one_bit(mask: u32) -> bool {
    (mask ^ mask.wrapping_sub(1)) > mask.wrapping_sub(1)
}

/// The position of the only bit of `mask`, which is not the top one. Vectors cannot count zeros, but they can make a
/// float, whose exponent tells it.
#[inline(always)]
pub(crate) fn only_bit(mask: u32) -> u32 {
    ((mask as i32 as f32).to_bits() >> 23).wrapping_sub(127)
}

/// How to make a code of a head. From the lowest bit, it has a left and a right shift that cut out the slot, the same
/// for the op, what is added to the op, and whether the slot's field has a bit for each slot.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Recipe(u32);

impl Recipe {
    const WHOLE: Self = Self::new(Narrow::ABSENT, Narrow::ABSENT, op::WHOLE, false);

    const fn new(slot: Narrow, op: Narrow, first_op: u16, is_mask: bool) -> Self {
        /// With no field, they leave the head's top bit, which is cleared.
        const fn shifts(field: Narrow) -> u32 {
            match field.width() {
                0 => 31 << 5,
                width => (32 - width - field.start as u32) | (32 - width) << 5,
            }
        }
        Self(shifts(slot) | shifts(op) << 10 | (first_op as u32) << 20 | (is_mask as u32) << 31)
    }

    /// `spread` makes a slot's number of the fields for its SIMD and its wave.
    #[inline(always)]
    fn follow(self, head: u32, spread: impl Fn(u32) -> u32) -> Code {
        let cut = |shifts: u32| (head & u32::MAX >> 1).wrapping_shl(shifts).wrapping_shr(shifts >> 5);
        let slots = cut(self.0);
        let op = cut(self.0 >> 10) + (self.0 >> 20) % (1 << 11);
        let of_mask = if has_one_bit(slots) { only_bit(slots) } else { slots + (u32::from(op::EACH) << u16::BITS) };
        let is_mask = (self.0 as i32) < 0;
        Code((op << u16::BITS) + if is_mask { of_mask } else { spread(slots) })
    }
}

/// Reads the plain tokens of one generation.
pub(crate) struct Plain {
    by_key: Box<[Recipe; 256]>,
    /// The bits of a token's field for its wave, and how far a slot's number has its SIMD above the end of those.
    wave_bits: u32,
    simd_gap: u32,
    list: Option<ListUse>,
    issue: Option<IssueFields>,
}

/// What tells the immediates of an issue token, which has a state of two bits for each slot of one SIMD.
#[derive(Clone, Copy)]
struct IssueFields {
    simd: Narrow,
    states: Narrow,
    immediate: u32,
}

impl IssueFields {
    #[inline(always)]
    fn code(self, head: u32, slot_bits: u32) -> Code {
        let immediates = slots_in_state(self.states.of_head(head), self.states, self.immediate);
        let slot = (self.simd.of_head(head) << slot_bits) | (only_bit(immediates) / 2);
        let otherwise = Code::new(0, if immediates == 0 { op::ISSUE } else { op::WHOLE });
        if has_one_bit(immediates) { Code::new(slot as u16, op::IMMEDIATE) } else { otherwise }
    }
}

impl Plain {
    /// Slots are numbered by `numbering`, which must have room for those that the generation's tokens name.
    pub(crate) fn new(arch: Arch, numbering: Numbering) -> Self {
        let index = arch.meaning();
        let wave_bits = Numbering::dense(index).slot_bits();
        let mut by_key = Box::new(std::array::from_fn(|key| recipe(index.rules(key as u8), wave_bits)));
        let list = RecentWaves::new(arch).and_then(|recent| ListUse::adapt(index, &recent, &mut by_key));
        Self { by_key, wave_bits, simd_gap: numbering.slot_bits() - wave_bits, list, issue: None }
    }

    /// Also takes an issue token for plain if it reports at most one immediate, and gives the code of that.
    pub(crate) fn with_issue_tokens(mut self, index: &Index) -> Self {
        let mut own_row = None;
        for (key, recipe) in (0..=u8::MAX).zip(self.by_key.iter_mut()) {
            if let [Rule { when, role: Role::Issue { simd, slots, immediate, .. }, row }] = *index.rules(key)
                && when.always_holds()
                && in_head(simd)
                && in_head(slots)
                && *own_row.get_or_insert(row) == row
            {
                *recipe = Recipe::new(Narrow::ABSENT, Narrow::ABSENT, op::ISSUE, false);
                self.issue = Some(IssueFields { simd, states: slots, immediate });
            }
        }
        self
    }

    #[cfg(feature = "disasm")]
    pub(crate) fn is_plain(&self, key: u8) -> bool {
        self.by_key[usize::from(key)] != Recipe::WHOLE
    }

    /// Whether there is a list of recent waves, and [`follow_list`](Self::follow_list) can follow it. Where it cannot,
    /// no token that bears on the list is plain.
    pub(crate) fn covers_list(&self) -> bool {
        self.list.is_some()
    }

    /// Fills `codes` with that of each head.
    pub(crate) fn read(&self, backend: Kernel, heads: &[u32], codes: &mut [Code]) {
        #[inline(always)]
        fn read(plain: &Plain, heads: &[u32], codes: &mut [Code]) {
            // Vectors are slow to look things up, so that has a loop of its own.
            for (code, &head) in codes.iter_mut().zip(heads) {
                code.0 = plain.by_key[usize::from(head as u8)].0;
            }
            let Plain { wave_bits, simd_gap, .. } = *plain;
            let wave_mask = (1 << wave_bits) - 1;
            let spread = |slot: u32| (slot & !wave_mask) << simd_gap | slot & wave_mask;
            for (code, &head) in codes.iter_mut().zip(heads) {
                *code = Recipe(code.0).follow(head, spread);
            }
            if let Some(issue) = plain.issue {
                for (code, &head) in codes.iter_mut().zip(heads) {
                    let of_issue = issue.code(head, wave_bits + simd_gap);
                    *code = if code.op() == op::ISSUE { of_issue } else { *code };
                }
            }
        }
        backend.run(
            #[inline(always)]
            || read(self, heads, codes),
        );
    }

    /// Takes `list` through the codes, and gives them the slots that they name by it.
    ///
    /// One that names an empty entry gets [`Code::NO_SLOT`]. With `stops_at_empty` it stops there, and gives its index.
    pub(crate) fn follow_list(
        &self,
        backend: Kernel,
        list: &mut ShortList,
        codes: &mut [Code],
        stops_at_empty: bool,
    ) -> Option<usize> {
        let uses = self.list.as_ref()?;
        backend.run(
            #[inline(always)]
            || uses.follow(list, codes, stops_at_empty),
        )
    }
}

/// The recipe for the tokens that play these roles.
fn recipe(rules: &[Rule], wave_bits: u32) -> Recipe {
    let [Rule { when, role, .. }] = rules else { return Recipe::WHOLE };
    let (simd, slots, op, first_op) = match *role {
        _ if !when.always_holds() => return Recipe::WHOLE,
        Role::Instruction { simd, wave, op } if op.mask != 0 => (simd, wave, op, 0),
        Role::VectorAlu { simd, wave } => (simd, wave, Narrow::ABSENT, op::VECTOR_ALU),
        Role::Immediate { simd, wave } => (simd, wave, Narrow::ABSENT, op::IMMEDIATE),
        Role::Immediates { simd, waves } => (simd, waves, Narrow::ABSENT, op::IMMEDIATE),
        Role::Ready { simd, waves } => (simd, waves, Narrow::ABSENT, op::READY),
        _ => return Recipe::WHOLE,
    };
    let is_mask = matches!(role, Role::Immediates { .. } | Role::Ready { .. });
    // A SIMD's field that comes right after the wave's is cut out with it.
    let adjoins = !is_mask && slots.width() == wave_bits && u32::from(simd.start) == u32::from(slots.start) + wave_bits;
    let slots = Narrow { mask: slots.mask | simd.mask << wave_bits, ..slots };
    let fits = (simd.mask == 0 || adjoins) && (1..=u16::BITS).contains(&slots.width()) && in_head(slots) && in_head(op);
    if fits { Recipe::new(slots, op, first_op, is_mask) } else { Recipe::WHOLE }
}

pub(crate) fn in_head(field: Narrow) -> bool {
    u32::from(field.start) + field.width() <= Columns::HEAD_BITS
}
