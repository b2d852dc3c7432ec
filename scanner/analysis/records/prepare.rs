//! The step that needs no order: from a batch of tokens to [`Events`].
//!
//! Kinds of token come in no order that a branch predictor can learn. So the usual ones are read through a table by key,
//! with no branch on which kind they are.

use std::hint::select_unpredictable;

use super::events::{Event, Events, LATEST_TIME, Numbering, op};
use super::issue_lists::IssueRule;
use crate::kernel::{Columns, Filter, RowReader, TokenRef};
use crate::tables::meaning::{Narrow, RecordFamily, Role, Rule};
use crate::token::{Arch, Index, Sealed, Token};

/// A ready mark is moved ahead of at most this many events. A real cycle has a handful.
const FURTHEST_MOVE: usize = 256;

/// Tokens in either of their forms.
pub(crate) trait Batch {
    /// Replaces `rows` with the indices of the tokens that pass `filter`, in order.
    fn sift(&self, filter: &Filter, rows: &mut Vec<u32>);
    /// The tokens with these indices, which rise.
    fn read(&self, rows: &[u32]) -> impl Iterator<Item = impl Seen>;
}

/// One token of a [`Batch`].
pub(crate) trait Seen: Copy {
    /// Its position in the batch.
    fn position(self) -> u32;
    /// At least its first [`Columns::HEAD_BITS`] bits.
    fn head(self) -> u32;
    fn time(self) -> u64;
    fn token(self) -> Token;
}

impl Batch for Columns {
    fn sift(&self, filter: &Filter, rows: &mut Vec<u32>) {
        Columns::sift(self, filter, rows);
    }

    #[inline(always)]
    fn read(&self, rows: &[u32]) -> impl Iterator<Item = impl Seen> {
        Rows { rows: rows.iter(), reader: self.reader() }
    }
}

/// A closure in place of this would not be inlined into the large loops that use it.
struct Rows<'a, 'b> {
    rows: std::slice::Iter<'b, u32>,
    reader: RowReader<'a>,
}

impl<'a> Iterator for Rows<'a, '_> {
    type Item = TokenRef<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<TokenRef<'a>> {
        Some(self.reader.read(*self.rows.next()? as usize))
    }
}

impl Seen for TokenRef<'_> {
    #[inline(always)]
    fn position(self) -> u32 {
        self.index() as u32
    }

    #[inline(always)]
    fn head(self) -> u32 {
        TokenRef::head(self)
    }

    #[inline(always)]
    fn time(self) -> u64 {
        TokenRef::time(self)
    }

    #[inline(always)]
    fn token(self) -> Token {
        TokenRef::token(self)
    }
}

impl Batch for [Token] {
    fn sift(&self, filter: &Filter, rows: &mut Vec<u32>) {
        rows.resize(self.len(), 0);
        let mut passed = 0;
        for seen in (0..).zip(self) {
            rows[passed] = seen.0;
            passed += usize::from(filter.passes(seen.head()));
        }
        rows.truncate(passed);
    }

    #[inline(always)]
    fn read(&self, rows: &[u32]) -> impl Iterator<Item = impl Seen> {
        rows.iter().map(|&row| (row, &self[row as usize]))
    }
}

impl Seen for (u32, &Token) {
    #[inline(always)]
    fn position(self) -> u32 {
        self.0
    }

    #[inline(always)]
    fn head(self) -> u32 {
        self.1.capture().head() as u32
    }

    #[inline(always)]
    fn time(self) -> u64 {
        self.1.time()
    }

    #[inline(always)]
    fn token(self) -> Token {
        *self.1
    }
}

/// Makes [`Events`]. It has no state, so threads can share it.
pub(crate) struct Preparer {
    index: &'static Index,
    numbering: Numbering,
    /// Passes the tokens of [`Events::in_order`].
    ordered: Filter,
    /// By key. `None` for the tokens that must be read whole, by their roles.
    usual: Box<[Option<Usual>; 256]>,
    /// The issue token and what passes it, where slots have lists of their own.
    issues: Option<(IssueRule, Filter)>,
}

/// How to read a token that plays one role whatever its fields say, and whose head has all of that role's fields.
#[derive(Clone, Copy)]
struct Usual {
    /// The slot's number, or a bit for each slot.
    slots: Narrow,
    is_mask: bool,
    op: Narrow,
    /// What is added to that field, which only instruction tokens have.
    first_op: u16,
    /// The cycles by which its event comes before it.
    lead: u64,
}

fn is_in_head(field: Narrow) -> bool {
    u32::from(field.start) + field.width() <= Columns::HEAD_BITS
}

impl Usual {
    const NONE: Self = Self { slots: Narrow::ABSENT, is_mask: false, op: Narrow::ABSENT, first_op: 0, lead: 0 };

    fn of(rules: &[Rule], numbering: Numbering, ready_lead: u64) -> Option<Self> {
        let [rule] = rules else { return None };
        let (simd, slots, op, first_op) = match rule.role {
            Role::Instruction { simd, wave, op } => (simd, wave, op, 0),
            Role::VectorAlu { simd, wave } => (simd, wave, Narrow::ABSENT, op::VECTOR_ALU),
            Role::Immediate { simd, wave } => (simd, wave, Narrow::ABSENT, op::IMMEDIATE),
            Role::Immediates { simd, waves } => (simd, waves, Narrow::ABSENT, op::IMMEDIATE),
            Role::Ready { simd, waves } => (simd, waves, Narrow::ABSENT, op::READY),
            _ => return None,
        };
        let is_mask = matches!(rule.role, Role::Immediates { .. } | Role::Ready { .. });
        // A SIMD's field that comes right after the slot's makes the slot's number with it.
        let adjoins = !is_mask
            && slots.width() == numbering.slot_bits
            && u32::from(simd.start) == u32::from(slots.start) + slots.width();
        let slots = match simd.mask {
            0 => slots,
            _ if adjoins => Narrow { mask: slots.mask | (simd.mask << numbering.slot_bits), ..slots },
            _ => return None,
        };
        let lead = if first_op == op::READY { ready_lead } else { 0 };
        (rule.when.mask == 0 && rule.when.holds(0) && is_in_head(slots) && is_in_head(op)).then_some(Self {
            slots,
            is_mask,
            op,
            first_op,
            lead,
        })
    }
}

impl Preparer {
    pub(crate) fn new(arch: Arch) -> Self {
        let index = arch.meaning();
        let numbering = Numbering::new(index);
        let issue = IssueRule::of(index).filter(|_| index.meaning.records.family == Some(RecordFamily::IssueSlots));
        let is_ordered = |rule: &Rule| match rule.role {
            Role::Issue { .. } => false,
            Role::Ready { .. } => true,
            role => role.is_instruction(),
        };
        let all_if = |is_wanted: bool| if is_wanted { Filter::ALWAYS } else { 0 };
        let instruction = index.meaning.rules.iter().find(|rule| matches!(rule.role, Role::Instruction { .. }));
        let usual_of = |key: usize| {
            let rules = index.rules(key as u8);
            let is_read =
                issue.is_none() || rules.first().zip(instruction).is_some_and(|(own, first)| own.row == first.row);
            Usual::of(rules, numbering, index.meaning.records.ready_lead).filter(|_| is_read)
        };
        Self {
            index,
            numbering,
            ordered: Filter::of_flags(|key| {
                index.with_facts.flags(key) | all_if(index.rules(key).iter().any(is_ordered))
            }),
            usual: Box::new(std::array::from_fn(usual_of)),
            issues: issue.map(|issue| (issue, issue.filter(index))),
        }
    }

    /// Replaces what `events` holds.
    pub(crate) fn prepare(&self, batch: &(impl Batch + ?Sized), events: &mut Events) {
        events.rare.clear();
        let mut rows = std::mem::take(&mut events.rows);
        batch.sift(&self.ordered, &mut rows);
        if let Some((issue, filter)) = &self.issues {
            self.list_by_position(batch, &rows, events);
            batch.sift(filter, &mut rows);
            events.issues.fill(batch, &rows, *issue, self.numbering);
        } else {
            self.list_by_time(batch, &rows, events);
        }
        events.rows = rows;
    }

    /// Makes one event of each token. Those that are not of the usual row of instruction tokens count as rare.
    #[inline(never)]
    fn list_by_position(&self, batch: &(impl Batch + ?Sized), rows: &[u32], events: &mut Events) {
        let usual = self.usual.iter().flatten().next().copied().unwrap_or(Usual::NONE);
        events.in_order.resize(rows.len(), Event::default());
        for (event, seen) in events.in_order.iter_mut().zip(batch.read(rows)) {
            let head = seen.head();
            let slot = usual.slots.of(head.into()) as u16;
            let op = usual.op.of(head.into()) as u16;
            *event = Event { time: seen.time().min(LATEST_TIME), detail: seen.position(), slot, op };
            if self.usual[usize::from(head as u8)].is_none() {
                event.op = op::RARE;
                keep_whole(seen, &mut events.rare);
            }
        }
    }

    #[inline(never)]
    fn list_by_time(&self, batch: &(impl Batch + ?Sized), rows: &[u32], events: &mut Events) {
        events.in_order.clear();
        let mut latest = 0;
        for seen in batch.read(rows) {
            let head = seen.head();
            let before = std::mem::replace(&mut latest, seen.time().min(LATEST_TIME));
            let Some(usual) = &self.usual[usize::from(head as u8)] else {
                self.read_whole(&seen.token(), head, events);
                continue;
            };
            let slots = usual.slots.of(head.into());
            let op = usual.first_op + usual.op.of(head.into()) as u16;
            let event = Event { time: latest.saturating_sub(usual.lead), detail: head, slot: slots as u16, op };
            let names_one_slot = !usual.is_mask | slots.is_power_of_two();
            if names_one_slot & (event.time >= before) {
                let slot = select_unpredictable(usual.is_mask, slots.trailing_zeros(), slots) as u16;
                events.in_order.push(Event { slot, ..event });
            } else if usual.is_mask {
                events.add_for_each(slots, 0, event);
            } else {
                events.in_order.push(event);
            }
        }
    }

    #[inline(never)]
    fn read_whole(&self, token: &Token, detail: u32, events: &mut Events) {
        let bits = token.capture().unmasked() as u64;
        let blank = Event { time: token.time().min(LATEST_TIME), detail, slot: 0, op: op::RARE };
        if self.index.with_facts.passes(bits as u32) {
            events.in_order.push(blank);
            events.rare.push(*token);
        }
        let number = |simd: Narrow, wave: Narrow| self.numbering.number(simd.of(bits), wave.of(bits));
        let about = |simd, wave, op| Event { slot: number(simd, wave), op, ..blank };
        for role in self.index.roles(bits) {
            match *role {
                Role::Instruction { simd, wave, op } => events.in_order.push(about(simd, wave, op.of(bits) as u16)),
                Role::VectorAlu { simd, wave } => events.in_order.push(about(simd, wave, op::VECTOR_ALU)),
                Role::Immediate { simd, wave } => events.in_order.push(about(simd, wave, op::IMMEDIATE)),
                Role::Immediates { simd, waves } => {
                    events.add_for_each(
                        waves.of(bits),
                        number(simd, Narrow::ABSENT),
                        Event { op: op::IMMEDIATE, ..blank },
                    );
                }
                Role::Ready { simd, waves } => {
                    let time = blank.time.saturating_sub(self.index.meaning.records.ready_lead);
                    events.add_for_each(
                        waves.of(bits),
                        number(simd, Narrow::ABSENT),
                        Event { time, op: op::READY, ..blank },
                    );
                }
                _ => {}
            }
        }
    }
}

#[cold]
fn keep_whole(seen: impl Seen, rare: &mut Vec<Token>) {
    rare.push(seen.token());
}

impl Events {
    /// Adds `event` for each slot of `mask`, counted from the number `first`. A ready mark goes ahead of later events.
    #[inline(never)]
    fn add_for_each(&mut self, mut mask: u32, first: u16, event: Event) {
        let recent = self.in_order.iter().rev().take(if event.op == op::READY { FURTHEST_MOVE } else { 0 });
        let later = recent.take_while(|other| other.time > event.time).count();
        let place = self.in_order.len() - later;
        while mask != 0 {
            self.in_order.push(Event { slot: first + mask.trailing_zeros() as u16, ..event });
            mask &= mask - 1;
        }
        self.in_order[place..].rotate_left(later);
    }
}
