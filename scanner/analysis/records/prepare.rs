//! The step that needs no order: from a batch of tokens to [`Events`].

use super::events::{BY_LIST, Events, LATEST_TIME};
use super::issue_lists::IssueTokens;
use crate::analysis::RecentWaves;
use crate::analysis::plain::{Code, Opening, Plain, op, set_bits};
use crate::analysis::traced::Numbering;
use crate::kernel::{Columns, Filter, Kernel, Picked};
use crate::tables::meaning::{Narrow, RecordFamily, Role, Rule};
use crate::token::{Arch, Index, Sealed, Token};

/// Tokens in either of their forms.
pub(crate) trait Batch {
    fn len(&self) -> usize;
    fn backend(&self) -> Kernel;
    /// Visits the tokens that pass `filter`, a few hundred at a time.
    fn pick(&self, filter: &Filter, picked: &mut Picked, visit: impl FnMut(&Picked));
    /// Gives the token at each position that it is asked for. They must rise.
    fn tokens(&self) -> impl FnMut(u32) -> Token;
}

impl Batch for Columns {
    fn len(&self) -> usize {
        Columns::len(self)
    }

    fn backend(&self) -> Kernel {
        Columns::backend(self)
    }

    fn pick(&self, filter: &Filter, picked: &mut Picked, mut visit: impl FnMut(&Picked)) {
        let mut picker = self.picker(filter, 0..self.len());
        while picker.pick(picked) {
            visit(picked);
        }
    }

    fn tokens(&self) -> impl FnMut(u32) -> Token {
        let mut reader = self.reader();
        move |row| reader.read(row as usize).token()
    }
}

impl Batch for [Token] {
    fn len(&self) -> usize {
        <[Token]>::len(self)
    }

    fn backend(&self) -> Kernel {
        Kernel::best()
    }

    fn pick(&self, filter: &Filter, picked: &mut Picked, mut visit: impl FnMut(&Picked)) {
        for (first_row, tokens) in (0..).step_by(Picked::MOST).zip(self.chunks(Picked::MOST)) {
            picked.pick_from(filter, first_row, tokens);
            visit(picked);
        }
    }

    fn tokens(&self) -> impl FnMut(u32) -> Token {
        |row| self[row as usize]
    }
}

/// Makes [`Events`]. It has no state, so threads can share it.
pub(crate) struct Preparer {
    index: &'static Index,
    numbering: Numbering,
    /// Passes the tokens of [`Events::in_order`].
    ordered: Filter,
    plain: Plain,
    /// Whether every token that reports an instruction or a ready mark is plain, as in each built-in generation.
    all_are_plain: bool,
    recent: Option<RecentWaves>,
    /// Only where slots have lists of their own.
    issues: Option<IssueTokens>,
}

impl Preparer {
    pub(crate) fn new(arch: Arch) -> Self {
        let index = arch.meaning();
        let numbering = Numbering::dense(index);
        let plain = Plain::new(arch, numbering);
        let has_lists = index.meaning.records.family == Some(RecordFamily::IssueSlots);
        let is_ordered = |rule: &Rule| match rule.role {
            Role::Issue { .. } => false,
            Role::Ready { .. } => true,
            role => role.is_instruction(),
        };
        let has_events = |key: u8| index.rules(key).iter().any(is_ordered);
        Self {
            index,
            numbering,
            ordered: Filter::of_flags(|key| if has_events(key) { Filter::ALWAYS } else { index.with_facts.flags(key) }),
            all_are_plain: (0..=u8::MAX).all(|key| plain.is_plain(key) || !has_events(key)),
            plain,
            recent: RecentWaves::new(arch),
            issues: IssueTokens::of(index, numbering).filter(|_| has_lists),
        }
    }

    /// Replaces what `events` holds.
    pub(crate) fn prepare(&self, batch: &(impl Batch + ?Sized), events: &mut Events) {
        events.in_order.clear();
        events.backend = Some(batch.backend());
        if let Some(issues) = &self.issues {
            self.list_plain(batch, events);
            events.issues.fill(batch, issues, &mut events.picked);
            return;
        }
        if self.all_are_plain {
            self.list_plain(batch, events);
        } else {
            self.list_whole(batch, events);
        }
        match self.index.meaning.records.ready_lead {
            0 => {}
            lead => events.in_order.move_ready_marks(lead),
        }
        if self.all_are_plain && self.plain.covers_list() {
            events.opening = self.follow_list(batch.backend(), &mut events.in_order.codes);
        }
    }

    /// Gives the codes after their opening the slots that they name by the list of recent waves.
    fn follow_list(&self, backend: Kernel, codes: &mut [Code]) -> Opening {
        let opening = Opening::find(codes.len(), |list, first| {
            self.plain.follow_list(backend, list, &mut codes[first..], true).map(|index| first + index)
        });
        // The opening will be followed again, from the start.
        for code in codes[..opening.len].iter_mut().filter(|code| code.op() >= op::LISTED) {
            *code = Code::new(0, code.op());
        }
        opening
    }

    /// Makes one event of each token.
    fn list_plain(&self, batch: &(impl Batch + ?Sized), events: &mut Events) {
        let Events { in_order, positions, picked, .. } = events;
        let backend = batch.backend();
        let mut token_at = batch.tokens();
        positions.clear();
        batch.pick(&self.ordered, picked, |picked| {
            let first = in_order.codes.len();
            in_order.codes.resize(first + picked.rows().len(), Code::default());
            let codes = &mut in_order.codes[first..];
            self.plain.read(backend, picked.heads(), codes);
            in_order.times.extend_from_slice(picked.times());
            if self.issues.is_some() {
                positions.extend_from_slice(picked.rows());
            }
            backend.run(
                #[inline(always)]
                || {
                    cut_times(&mut in_order.times[first..]);
                    for (group, rows) in codes.chunks(Code::GROUP).zip(picked.rows().chunks(Code::GROUP)) {
                        for index in Code::find(group, &[op::WHOLE..=op::WHOLE]) {
                            in_order.whole.push(token_at(rows[index]));
                        }
                    }
                },
            );
        });
    }

    /// Makes any number of events of each token, which suits any generation.
    fn list_whole(&self, batch: &(impl Batch + ?Sized), events: &mut Events) {
        let Events { in_order, list_tokens, picked, .. } = events;
        let mut token_at = batch.tokens();
        list_tokens.clear();
        batch.pick(&self.ordered, picked, |picked| {
            for token in picked.rows().iter().map(|&row| token_at(row)) {
                let bits = token.capture().unmasked() as u64;
                let time = token.time().min(LATEST_TIME);
                if self.index.with_facts.passes(bits as u32) {
                    in_order.push(Code::new(0, op::WHOLE), time);
                    in_order.whole.push(token);
                }
                let uses_list = self.recent.as_ref().is_some_and(|recent| recent.selector(token.key()).is_some());
                let mut by_list = 0;
                self.read_roles(bits, uses_list, |code| {
                    by_list += usize::from(code.slot() == BY_LIST);
                    in_order.push(code, time);
                });
                list_tokens.extend(uses_list.then_some((token, by_list)));
            }
        });
    }

    /// Visits a code for each instruction and ready mark that the token with these first bits reports.
    fn read_roles(&self, bits: u64, uses_list: bool, mut visit: impl FnMut(Code)) {
        let number = |simd: Narrow, wave: u32| self.numbering.number(simd.of(bits), wave);
        for role in self.index.roles(bits) {
            let (simd, wave, op) = match *role {
                Role::Instruction { simd, wave, op } => (simd, wave, op.of(bits) as u16),
                Role::VectorAlu { simd, wave } => (simd, wave, op::VECTOR_ALU),
                Role::Immediate { simd, wave } => (simd, wave, op::IMMEDIATE),
                Role::Immediates { simd, waves } | Role::Ready { simd, waves } => {
                    let op = if matches!(role, Role::Ready { .. }) { op::READY } else { op::IMMEDIATE };
                    set_bits(waves.of(bits).into()).for_each(|wave| visit(Code::new(number(simd, wave as u32), op)));
                    continue;
                }
                _ => continue,
            };
            visit(Code::new(if uses_list && wave.mask == 0 { BY_LIST } else { number(simd, wave.of(bits)) }, op));
        }
    }
}

/// Cuts the times to [`LATEST_TIME`].
#[inline(always)]
fn cut_times(times: &mut [u64]) {
    if times.iter().fold(0, |bits, time| bits | time) >= LATEST_TIME {
        times.iter_mut().for_each(|time| *time = LATEST_TIME.min(*time));
    }
}
