//! What a summary takes from one batch of tokens. Only this sees every instruction, so it runs on all threads.
//!
//! Where a token names its wave by the list of recent waves, a thread does not know the list that its batch starts
//! with. So the batch's [`Opening`] is read in stream order, with the true list.

use std::ops::Range;

use super::issue::{Issue, Meaning, Meanings, Packed, Times};
use crate::analysis::TracedSlots;
use crate::analysis::instruction::{InstructionTokens, immediate_slots};
use crate::analysis::plain::{Code, Opening, Plain, in_head};
use crate::analysis::recent_waves::ShortList;
use crate::analysis::traced::{Numbering, slot_number};
use crate::kernel::{Columns, Filter, Picked};
use crate::tables::InstructionClass;
use crate::tables::meaning::{Role, Rule, Signal};
use crate::token::{Arch, Fact, Index, Token};

/// How the tokens of one generation are picked and read.
pub(super) struct Tables {
    arch: Arch,
    index: &'static Index,
    traced: TracedSlots,
    /// Passes the tokens that may be instructions, or state facts.
    filter: Filter,
    plain: Plain,
    meanings: Box<Meanings>,
    /// By key: whether the token can be an instruction.
    issues: [bool; 256],
    /// By key: whether the token can come between one wave's instructions and another's, or hide some.
    interrupts: [bool; 256],
}

impl Tables {
    pub(super) fn new(arch: Arch, traced: TracedSlots) -> Self {
        let index = arch.meaning();
        let flags =
            |key| index.rules(key).iter().map(instruction_flags).fold(index.with_facts.flags(key), |a, b| a | b);
        let plays = |wanted: fn(&Role) -> bool| {
            std::array::from_fn(|key| index.rules(key as u8).iter().any(|rule| wanted(&rule.role)))
        };
        Self {
            arch,
            index,
            traced,
            filter: Filter::of_flags(flags),
            plain: Plain::new(arch, Numbering::WIDE).with_issue_tokens(index),
            meanings: Box::new(std::array::from_fn(|op| Meaning::of(index, op as u16))),
            issues: plays(Role::is_instruction),
            interrupts: plays(|role| {
                matches!(role, Role::WaveStart { .. } | Role::WaveEnd { .. } | Role::Signal(Signal::Loss))
            }),
        }
    }

    fn has_list(&self) -> bool {
        self.arch.layout().recent_waves.is_some()
    }
}

/// Bits of which a token has at least one set, if it reports an instruction by this rule.
fn instruction_flags(rule: &Rule) -> u32 {
    match rule.role {
        // Most of these report no immediate, and a slot that does has this bit set.
        Role::Issue { slots, immediate: immediate @ 1.., .. } if in_head(slots) => {
            (slots.mask & (0x5555_5555 << immediate.trailing_zeros())) << slots.start
        }
        role if role.is_instruction() => Filter::ALWAYS,
        _ => 0,
    }
}

/// Reads a run of tokens, and keeps what it found until that is joined to the stream.
pub(super) struct Reader {
    /// The tokens that tell of anything but instructions.
    pub(super) facts: Vec<Token>,
    pub(super) issue: Issue,
    /// Reads the instructions that are not plain. It follows a list of recent waves that `list` cannot.
    others: InstructionTokens,
    list: ShortList,
    picked: Box<Picked>,
    codes: Vec<Code>,
}

/// One thread's findings in its latest batch.
#[derive(Default)]
pub(super) struct Batch {
    /// In rows.
    opening: Opening,
    /// Has the findings in the rows after those.
    rest: Option<Reader>,
}

/// Reads the batches' openings, and so knows the true list of recent waves.
#[derive(Default)]
pub(super) struct Openings(Option<Reader>);

impl Batch {
    /// Reads all that needs nothing from the batches before.
    pub(super) fn read(&mut self, tables: &Tables, columns: &Columns) {
        let reader = self.rest.get_or_insert_with(|| Reader::new(tables));
        if tables.has_list() && !tables.plain.covers_list() {
            self.opening = Opening::whole(columns.len());
            return;
        }
        self.opening = Opening::find(columns.len(), |list, first| {
            reader.list = *list;
            let stop = reader.read(tables, columns, first..columns.len(), true);
            *list = reader.list;
            stop.inspect(|_| reader.forget())
        });
    }

    /// Reads the opening, and hands its findings and then the rest's to `join`. Call it in stream order.
    pub(super) fn complete(
        &mut self,
        tables: &Tables,
        columns: &Columns,
        openings: &mut Openings,
        mut join: impl FnMut(&mut Reader),
    ) {
        let rest = self.rest.as_mut().expect("the batch was read");
        if tables.has_list() {
            let reader = openings.0.get_or_insert_with(|| Reader::new(tables));
            if self.opening.len > 0 {
                reader.read(tables, columns, 0..self.opening.len, false);
                join(reader);
            }
            reader.list.append(self.opening.rest);
        }
        join(rest);
    }
}

impl Reader {
    fn new(tables: &Tables) -> Self {
        Self {
            facts: Vec::new(),
            issue: Issue::default(),
            others: InstructionTokens::new(tables.arch),
            list: ShortList::NEW,
            picked: Box::default(),
            codes: vec![Code::default(); Picked::MOST],
        }
    }

    fn forget(&mut self) {
        self.facts.clear();
        self.issue.hand_over_all(0);
        self.issue.marks.clear();
        self.issue.take_unplaced();
    }

    /// Reads the tokens in `rows`. With `stops_at_empty` it stops at the first that names an empty entry of the list of
    /// recent waves, and gives its row.
    fn read(&mut self, tables: &Tables, columns: &Columns, rows: Range<usize>, stops_at_empty: bool) -> Option<usize> {
        let backend = columns.backend();
        let mut picker = columns.picker(&tables.filter, rows);
        let mut whole_reader = columns.reader();
        self.issue.times = Times::NONE;
        while picker.pick(&mut self.picked) {
            let len = self.picked.rows().len();
            let codes = &mut self.codes[..len];
            tables.plain.read(backend, self.picked.heads(), codes);
            if let Some(index) = tables.plain.follow_list(backend, &mut self.list, codes, stops_at_empty) {
                return Some(self.picked.rows()[index] as usize);
            }
            let mut done = 0;
            loop {
                done += self.issue.add(&tables.meanings, &self.codes[done..len], &self.picked.times()[done..]);
                let Some(&row) = self.picked.rows().get(done) else { break };
                if !self.read_immediates(tables, self.picked.heads()[done], self.picked.times()[done]) {
                    self.read_whole(tables, &whole_reader.read(row as usize).token());
                }
                done += 1;
            }
        }
        self.issue.hand_over_all(self.facts.len());
        None
    }

    /// Reads a token whose head has immediates of any number of slots and nothing else, and gives whether it is one.
    #[inline]
    fn read_immediates(&mut self, tables: &Tables, head: u32, time: u64) -> bool {
        let [Rule { when, role, .. }] = tables.index.rules(head as u8) else { return false };
        let (Role::Immediates { simd, waves: slots } | Role::Issue { simd, slots, .. }) = *role else { return false };
        if !when.always_holds() || !in_head(simd) || !in_head(slots) {
            return false;
        }
        for slot in immediate_slots(role, head.into()) {
            let slot = slot_number(simd.of(head.into()), slot.into());
            self.issue.add_any(Packed::new(Some(slot), Some(InstructionClass::Immediate)), time);
        }
        true
    }

    /// Reads a token that is not plain.
    fn read_whole(&mut self, tables: &Tables, token: &Token) {
        let Self { facts, issue, others, .. } = self;
        let key = usize::from(token.key());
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
        facts.extend(tables.index.sift(std::slice::from_ref(token)));
        if tables.issues[key] {
            others.read(token, |found| {
                issue.add_any(Packed::new(found.slot_number(), Some(found.class())), found.time())
            });
        }
    }
}
