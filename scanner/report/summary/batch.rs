//! What a summary takes from one batch of tokens. Only this sees every token, so it runs on all threads.
//!
//! Kinds come in no order that a branch predictor can learn. So a first pass picks the tokens that matter, and a second
//! reads plain instructions through a table by key, both without a branch that depends on the kind.

use std::hint::select_unpredictable;

use super::issue::{Issue, NO_SLOT, Times};
use crate::analysis::TracedSlots;
use crate::analysis::instruction::InstructionTokens;
use crate::analysis::traced::slot_number;
use crate::tables::InstructionClass;
use crate::tables::meaning::{Narrow, Role, Rule, Signal};
use crate::token::{Arch, Capture, Fact, Index, OPS, Sealed, Token};

/// A bit that the first pass sets in every token. A mask with it picks all tokens of its key.
const ALWAYS: u64 = 1 << 63;

/// How the tokens of one generation are picked and read.
pub(super) struct Tables {
    index: &'static Index,
    traced: TracedSlots,
    /// By key: a token is picked if it has one of these bits set.
    pick_masks: [u64; 256],
    /// By key, for tokens that are one instruction and nothing else.
    plain: [Option<Plain>; 256],
    /// By key: whether the token can be an instruction.
    issues: [bool; 256],
    /// By key: whether the token can come between one wave's instructions and another's, or hide some.
    interrupts: [bool; 256],
    /// By op, and then by class for the tokens that have no op.
    classes: [Option<InstructionClass>; 2 * OPS],
}

/// Where a token that is one instruction has its fields.
#[derive(Clone, Copy)]
struct Plain {
    simd: Narrow,
    wave: Narrow,
    op: Narrow,
    /// The position in [`Tables::classes`] that the op counts from.
    first_class: u32,
}

impl Tables {
    pub(super) fn new(arch: Arch, traced: TracedSlots) -> Self {
        let index = arch.meaning();
        let class = |at: usize| match at.checked_sub(OPS) {
            None => index.class(at as u32),
            Some(class) => InstructionClass::ALL.get(class).copied(),
        };
        let pick_mask = |key| {
            let for_facts = index.notable.flags(key as u8).map_or(ALWAYS, u64::from);
            index.rules(key as u8).iter().map(instruction_mask).fold(for_facts, |all, bits| all | bits)
        };
        let plays = |wanted: fn(&Role) -> bool| {
            std::array::from_fn(|key| index.rules(key as u8).iter().any(|rule| wanted(&rule.role)))
        };
        Self {
            index,
            traced,
            pick_masks: std::array::from_fn(pick_mask),
            plain: std::array::from_fn(|key| Plain::of(index.rules(key as u8))),
            issues: plays(Role::is_instruction),
            interrupts: plays(|role| {
                matches!(role, Role::WaveStart { .. } | Role::WaveEnd { .. } | Role::Signal(Signal::Loss))
            }),
            classes: std::array::from_fn(class),
        }
    }
}

/// Bits of which a token has at least one set, if it reports an instruction by this rule.
fn instruction_mask(rule: &Rule) -> u64 {
    match rule.role {
        // Most of these report no immediate, and a slot that does has this bit set.
        Role::Issue { slots, immediate: immediate @ 1.., .. } if in_head(slots) => {
            u64::from(slots.mask & (0x5555_5555 << immediate.trailing_zeros())) << slots.start
        }
        role if role.is_instruction() => ALWAYS,
        _ => 0,
    }
}

fn in_head(field: Narrow) -> bool {
    u32::from(field.start) + field.width() <= Capture::HEAD_BITS
}

impl Plain {
    fn of(rules: &[Rule]) -> Option<Self> {
        let [Rule { when, role, .. }] = rules else { return None };
        let fixed = |class: InstructionClass| (OPS + class as usize) as u32;
        let (simd, wave, op, first_class) = match *role {
            Role::Instruction { simd, wave, op } if op.mask != 0 => (simd, wave, op, 0),
            Role::Instruction { simd, wave, op } => (simd, wave, op, fixed(InstructionClass::Other)),
            Role::VectorAlu { simd, wave } => (simd, wave, Narrow::ABSENT, fixed(InstructionClass::VectorAlu)),
            Role::Immediate { simd, wave } => (simd, wave, Narrow::ABSENT, fixed(InstructionClass::Immediate)),
            _ => return None,
        };
        (when.mask == 0 && [simd, wave, op].into_iter().all(in_head)).then_some(Self { simd, wave, op, first_class })
    }
}

/// One thread's findings in its latest batch.
#[derive(Default)]
pub(super) struct Batch {
    /// The positions of the tokens that the first pass picked.
    picked: Vec<u32>,
    /// The tokens that tell of anything but instructions.
    pub(super) facts: Vec<Token>,
    pub(super) issue: Issue,
}

impl Batch {
    /// The first pass.
    pub(super) fn pick(&mut self, tables: &Tables, tokens: &[Token]) {
        self.picked.resize(tokens.len(), 0);
        let picked = &mut self.picked[..];
        let mut count = 0;
        for (position, token) in tokens.iter().enumerate() {
            let bits = token.capture().head();
            picked[count] = position as u32;
            count += usize::from((bits | ALWAYS) & tables.pick_masks[usize::from(bits as u8)] != 0);
        }
        self.picked.truncate(count);
    }

    /// The second pass. `instructions` reads those that are not plain and, if `IN_ORDER`, follows the recent waves.
    pub(super) fn read<const IN_ORDER: bool>(
        &mut self,
        tables: &Tables,
        tokens: &[Token],
        instructions: &mut InstructionTokens,
    ) {
        let Self { picked, facts, issue } = self;
        facts.clear();
        let mut times = Times::NONE;
        for token in picked.iter().map(|&position| &tokens[position as usize]) {
            let bits = token.capture().head();
            let key = usize::from(bits as u8);
            if let Some(plain) = &tables.plain[key] {
                let class = tables.classes[(plain.first_class + plain.op.of(bits)) as usize % (2 * OPS)];
                let simd = plain.simd.of(bits);
                let mut slot = slot_number(simd, plain.wave.of(bits));
                if IN_ORDER {
                    let listed =
                        instructions.follow(token).map_or(NO_SLOT, |wave| slot_number(simd, (wave as u8).into()));
                    slot = select_unpredictable(plain.wave.mask == 0, listed, slot);
                }
                times = issue.add(times, token.time(), slot, class);
                continue;
            }
            if tables.interrupts[key] {
                tables.index.facts(token, |fact| match fact {
                    Fact::Signal(Signal::Loss) => issue.lose(facts.len()),
                    Fact::Launch { location, .. }
                    | Fact::Graphics { location, .. }
                    | Fact::Switch { location, .. }
                    | Fact::WaveEnd { location } => {
                        if let Some(slot) = tables.traced.slot_at(location) {
                            issue.change_wave(slot, facts.len());
                        }
                    }
                    _ => {}
                });
            }
            if tables.index.notable.passes(bits as u32) {
                facts.push(*token);
            }
            if tables.issues[key] {
                instructions.read(token, |found| {
                    let slot = found.slot_number().unwrap_or(NO_SLOT);
                    issue.count_release(slot, found.class());
                    times = issue.add(times, found.time(), slot, Some(found.class()));
                });
            }
        }
        issue.end_batch(times, facts.len());
    }
}
