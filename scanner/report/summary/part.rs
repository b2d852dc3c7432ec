//! What a summary takes from one batch of tokens. Only this sees every token, so it runs on all threads.
//!
//! Kinds come in no order that a branch predictor can learn. So a first pass picks the tokens that matter, and a second
//! reads plain instructions through a table by key, both without a branch that depends on the kind.

use std::hint::select_unpredictable;

use super::unit::Target;
use crate::analysis::{Health, Instructions};
use crate::tables::InstructionClass;
use crate::tables::meaning::{Narrow, Role, Rule, Signal};
use crate::token::{Arch, Capture, Fact, Index, OPS, Sealed, Token};

/// The generator admits 3 bits for a SIMD, and 7 for a slot.
const SLOT_BITS: u32 = 7;
pub(super) const SLOTS: usize = 1 << (3 + SLOT_BITS);
/// Stands for the slot of what belongs to no traced wave.
const NO_SLOT: usize = SLOTS;
/// Counts as set in every token.
const ALWAYS: u64 = 1 << 63;

/// A count for each class, and one for the ops that report no instruction.
pub(super) type Counts = [u64; InstructionClass::ALL.len() + 1];

/// Numbers the slots of the traced unit.
pub(super) fn slot_number(simd: u32, slot: u32) -> usize {
    ((simd << SLOT_BITS) | slot) as usize % SLOTS
}

pub(super) fn simd_and_slot(number: usize) -> (u8, u8) {
    ((number >> SLOT_BITS) as u8, (number % (1 << SLOT_BITS)) as u8)
}

/// How the tokens of one generation are picked and read.
pub(super) struct Tables {
    index: &'static Index,
    target: Target,
    /// By key: bits of which a token that matters has at least one set.
    telltales: [u64; 256],
    /// By key, for tokens that are one instruction and nothing else.
    plain: [Option<Plain>; 256],
    /// By key: whether the token can be an instruction.
    issues: [bool; 256],
    /// By key: whether the token can part a slot's next instruction from its last.
    interrupts: [bool; 256],
    /// By op, and then by class for the tokens that have no op.
    classes: [Option<InstructionClass>; 2 * OPS],
}

#[derive(Clone, Copy)]
struct Plain {
    simd: Narrow,
    wave: Narrow,
    op: Narrow,
    first_class: u32,
}

impl Tables {
    pub(super) fn new(arch: Arch, target: Target) -> Self {
        let index = arch.meaning();
        let class = |at: usize| match at.checked_sub(OPS) {
            None => index.class(at as u32),
            Some(class) => InstructionClass::ALL.get(class).copied(),
        };
        let telltale = |key| {
            let notable = index.notable.flags(key as u8).map_or(ALWAYS, u64::from);
            index.rules(key as u8).iter().map(instruction_telltale).fold(notable, |all, bits| all | bits)
        };
        let plays = |wanted: fn(&Role) -> bool| {
            std::array::from_fn(|key| index.rules(key as u8).iter().any(|rule| wanted(&rule.role)))
        };
        Self {
            index,
            target,
            telltales: std::array::from_fn(telltale),
            plain: std::array::from_fn(|key| Plain::of(index.rules(key as u8))),
            issues: plays(Role::is_instruction),
            interrupts: plays(|role| {
                matches!(role, Role::WaveStart { .. } | Role::WaveEnd { .. } | Role::Signal(Signal::Loss))
            }),
            classes: std::array::from_fn(class),
        }
    }
}

fn instruction_telltale(rule: &Rule) -> u64 {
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

/// An instruction.
#[derive(Clone, Copy)]
pub(super) struct Issued {
    pub(super) time: u64,
    pub(super) class: InstructionClass,
}

/// What the slots of the traced unit did, as far as it bears on the longest gaps.
pub(super) enum Mark {
    /// Two successive instructions. What came before the first of a batch is known only to the batches before it.
    Step { slot: usize, before: Option<Issued>, after: Issued },
    /// The slot's last instruction in the batch, or `None` where a wave came or went.
    Latest { slot: usize, issued: Option<Issued> },
    /// Instructions may be missing here.
    Loss,
}

/// One thread's findings in its latest batch.
#[derive(Default)]
pub(super) struct Part {
    picked: Vec<u32>,
    pub(super) health: Health,
    /// The tokens that tell of anything but instructions.
    pub(super) notable: Vec<Token>,
    pub(super) issue: Issue,
}

pub(super) struct Issue {
    /// Gaps up to this long are no longer among the longest.
    pub(super) floor: u64,
    pub(super) counts: Counts,
    /// In stream order.
    pub(super) marks: Vec<Mark>,
    pub(super) times: Times,
    latest: Box<[Option<Issued>; SLOTS + 1]>,
    /// The slots that may have a latest instruction.
    used: Vec<usize>,
}

/// The different times at which traced waves issued instructions.
#[derive(Clone, Copy, Default)]
pub(super) struct Times {
    pub(super) count: u64,
    pub(super) latest: u64,
}

impl Default for Issue {
    fn default() -> Self {
        let (marks, used, latest) = (Vec::new(), Vec::new(), Box::new([None; SLOTS + 1]));
        Self { floor: 0, counts: Counts::default(), marks, times: Times::default(), latest, used }
    }
}

impl Part {
    /// The first pass.
    pub(super) fn pick(&mut self, tables: &Tables, tokens: &[Token]) {
        self.picked.resize(tokens.len(), 0);
        let (picked, mut count) = (&mut self.picked[..], 0);
        for (position, token) in tokens.iter().enumerate() {
            let bits = token.capture().head();
            picked[count] = position as u32;
            count += usize::from((bits | ALWAYS) & tables.telltales[usize::from(bits as u8)] != 0);
        }
        self.picked.truncate(count);
    }

    /// The second pass. `instructions` reads those that are not plain and, if `IN_ORDER`, follows the recent waves.
    pub(super) fn read<const IN_ORDER: bool>(
        &mut self,
        tables: &Tables,
        tokens: &[Token],
        instructions: &mut Instructions,
    ) {
        let Self { picked, health, notable, issue } = self;
        notable.clear();
        let mut times = Times { count: 0, latest: u64::MAX };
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
            if tables.index.notable.passes(bits as u32) {
                notable.push(*token);
            }
            if tables.interrupts[key] {
                tables.index.facts(token, |fact| issue.note(fact, tables.target));
            }
            if !tables.issues[key] {
                continue;
            }
            instructions.push(std::slice::from_ref(token), |found| {
                let number = |slot: u8| slot_number(found.simd().unwrap_or(0).into(), slot.into());
                times = issue.add(times, found.time(), found.slot().map_or(NO_SLOT, number), Some(found.class()));
            });
        }
        issue.times = times;
        issue.hand_over_slots();
        health.push(notable);
    }
}

impl Issue {
    /// `times` is passed through so that it stays in registers.
    #[inline(always)]
    fn add(&mut self, times: Times, time: u64, slot: usize, class: Option<InstructionClass>) -> Times {
        self.counts[class.map_or(InstructionClass::ALL.len(), |class| class as usize)] += 1;
        let class = class.unwrap_or(InstructionClass::OtherSimd);
        let slot = select_unpredictable(class == InstructionClass::OtherSimd, NO_SLOT, slot);
        let after = Issued { time, class };
        if self.latest[slot].is_none_or(|before| time.wrapping_sub(before.time) > self.floor) {
            self.mark_step(slot, after);
        }
        self.latest[slot] = Some(after);
        let latest = select_unpredictable(slot == NO_SLOT, times.latest, time);
        Times { count: times.count + u64::from(latest != times.latest), latest }
    }

    #[cold]
    fn mark_step(&mut self, slot: usize, after: Issued) {
        if slot != NO_SLOT {
            let before = self.latest[slot];
            self.used.extend(before.is_none().then_some(slot));
            self.marks.push(Mark::Step { slot, before, after });
        }
    }

    #[inline]
    fn note(&mut self, fact: Fact, target: Target) {
        match fact {
            Fact::Launch { location, .. }
            | Fact::Graphics { location, .. }
            | Fact::Switch { location, .. }
            | Fact::WaveEnd { location } => {
                if let Some(slot) = target.slot_at(location) {
                    self.latest[slot] = None;
                    self.marks.push(Mark::Latest { slot, issued: None });
                }
            }
            Fact::Signal(Signal::Loss) => {
                self.hand_over_slots();
                self.marks.push(Mark::Loss);
            }
            _ => {}
        }
    }

    /// Moves each slot's latest instruction into a mark.
    fn hand_over_slots(&mut self) {
        for slot in self.used.drain(..) {
            self.marks.extend(self.latest[slot].take().map(|issued| Mark::Latest { slot, issued: Some(issued) }));
        }
    }
}
