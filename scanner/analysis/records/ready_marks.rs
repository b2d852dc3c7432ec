//! Records where an instruction takes one token, which comes when it issues.
//!
//! A wave that could issue but must wait its turn is first marked *ready*, and the time from that mark is its stall. A
//! wave stays in its slot after its end, until the next launch there, since its tokens can come late.

use std::hint::select_unpredictable;

use super::events::{Event, Events, op};
use super::watcher::{Change, Watcher};
use super::{Findings, Destination, InstructionRecord, Note, Trail};
use crate::analysis::RecentWaves;
use crate::tables::RecordClass;
use crate::tables::meaning::OpEffect;
use crate::token::{Arch, Header, OpRule, Switch, Token};

/// The most events of one cycle that wait for the next batch. A real cycle has a handful.
const HOLD_LIMIT: usize = 4096;

pub(super) struct ReadyMarks {
    /// By an event's op.
    actions: Vec<Action>,
    slots: Vec<Option<Slot>>,
    recent: Option<RecentWaves>,
    /// How many cycles before its token a ready mark takes effect.
    ready_lead: u64,
    /// The last events so far, which a ready mark in the next batch may have to come before, and their rare tokens.
    held: (Vec<Event>, Vec<Token>),
}

/// What an event does to its wave.
#[derive(Clone, Copy)]
struct Action {
    /// The class of the record that it makes, if it makes one.
    class: Option<RecordClass>,
    cycles: u64,
    effect: OpEffect,
    /// Its token marks its last cycle, so that a wait takes in all the time since the instruction before it.
    is_immediate: bool,
    is_ready_mark: bool,
    /// It comes from an instruction token.
    has_op: bool,
    /// It does nothing but [`Slot::step`].
    is_usual: bool,
}

impl Action {
    fn all(rules: &[OpRule]) -> Vec<Self> {
        let of_rule = |&OpRule { class, effect, cycles }: &OpRule| Self {
            class,
            cycles: cycles.into(),
            effect,
            is_immediate: effect == OpEffect::Barrier,
            is_ready_mark: false,
            has_op: true,
            is_usual: class.is_some() && effect == OpEffect::Plain,
        };
        let plain = |class| Self { has_op: false, ..of_rule(&OpRule { class, effect: OpEffect::Plain, cycles: 1 }) };
        let mut actions = Vec::from_iter(rules.iter().map(of_rule));
        actions.resize(usize::from(op::RARE) + 1, plain(None));
        actions[usize::from(op::VECTOR_ALU)] = plain(Some(RecordClass::Valu));
        actions[usize::from(op::IMMEDIATE)] = Self { is_immediate: true, ..plain(Some(RecordClass::Immediate)) };
        actions[usize::from(op::READY)] = Self { is_ready_mark: true, is_usual: true, ..plain(None) };
        actions
    }
}

/// In place of a time from which a stall would count: there is none.
const NEVER: u64 = u64::MAX;

struct Slot {
    trail: Trail,
    /// The time up to which the wave is accounted for.
    mark: u64,
    /// When it was marked ready, if it has not moved since.
    ready_at: u64,
    /// The end of its last record.
    last_end: u64,
    /// None of the four states below holds.
    is_usual: bool,
    /// In a trap handler, or saved. It gets no records then.
    is_suspended: bool,
    /// Its last record is a barrier, which lasts until its next token.
    is_at_barrier: bool,
    /// Its next instruction began a cycle before its token, with a prefix.
    has_prefix: bool,
    /// Ready marks before this time do not count. A replay sets it to the end of time, and the next stall brings it back.
    marks_count_from: u64,
}

impl ReadyMarks {
    pub(super) fn new(arch: Arch, header: Option<Header>, slots: usize) -> Self {
        let index = arch.meaning();
        Self {
            actions: Action::all(&*index.op_rules(header)),
            slots: (0..slots).map(|_| None).collect(),
            recent: RecentWaves::new(arch),
            ready_lead: index.meaning.records.ready_lead,
            held: Default::default(),
        }
    }

    pub(super) fn push(&mut self, events: &Events, watcher: &mut Watcher, found: &mut Findings) {
        let mut rest = (&events.in_order[..], &events.rare[..]);
        if let Some(last) = self.held.0.last() {
            let rivals = rest.0.iter().take_while(|event| event.time <= last.time).count();
            let first;
            (first, rest) = split_at(rest, rivals);
            self.hold(first);
            self.held.0.sort_by_key(|event| event.time);
            if rest.0.is_empty() && self.held.0.len() < HOLD_LIMIT {
                return;
            }
            self.release(watcher, found);
        }
        let last_time = rest.0.last().map_or(0, |last| last.time);
        let unsure = rest.0.iter().rev().take_while(|event| event.time + self.ready_lead > last_time);
        let unsure = if self.ready_lead == 0 { 0 } else { unsure.take(HOLD_LIMIT).count() };
        let (sure, unsure) = split_at(rest, rest.0.len() - unsure);
        self.take_all(sure, watcher, found);
        self.hold(unsure);
    }

    pub(super) fn finish(&mut self, watcher: &mut Watcher, found: &mut Findings) -> Vec<Trail> {
        self.release(watcher, found);
        self.slots.iter_mut().filter_map(|slot| Some(slot.take()?.trail)).collect()
    }

    fn hold(&mut self, (events, rare): Run) {
        self.held.0.extend_from_slice(events);
        self.held.1.extend_from_slice(rare);
    }

    fn release(&mut self, watcher: &mut Watcher, found: &mut Findings) {
        let (events, rare) = std::mem::take(&mut self.held);
        self.take_all((&events, &rare), watcher, found);
    }

    fn take_all(&mut self, (mut events, rare): Run, watcher: &mut Watcher, found: &mut Findings) {
        let mut rare = rare.iter();
        while let Some((event, number)) = self.take_usual(&mut events) {
            if event.op == op::RARE {
                let Some(token) = rare.next() else { continue };
                watcher.read(token, found, |change, watcher, found| self.apply(change, watcher, found));
            } else if let Some(Some(slot)) = self.slots.get_mut(number) {
                slot.take(event.time, &self.actions[usize::from(event.op)]);
                slot.trail.offer(found);
            }
        }
    }

    /// Takes events off the front for as long as each is just a step of its wave, and gives the first that is more, with
    /// the number of its slot.
    #[inline(never)]
    fn take_usual<'a>(&mut self, events: &mut &'a [Event]) -> Option<(&'a Event, usize)> {
        let mut rest = events.iter();
        let unusual = rest.find_map(|event| {
            let mut number = usize::from(event.slot);
            if let Some(recent) = &mut self.recent {
                let listed = recent.follow_bits(event.detail.into()).map_or(usize::MAX, |slot| slot as usize);
                number = select_unpredictable(event.op == op::VECTOR_ALU, listed, number);
            }
            let action = &self.actions[usize::from(event.op)];
            match self.slots.get_mut(number) {
                Some(Some(slot)) if action.is_usual & slot.is_usual && slot.trail.room() > 0 => {
                    slot.step(event.time, action)
                }
                _ => return Some((event, number)),
            };
            None
        });
        *events = rest.as_slice();
        unusual
    }

    fn apply(&mut self, change: Change, watcher: &mut Watcher, found: &mut Findings) {
        let running = |slot: &&mut Slot| slot.trail.wave.end.is_none();
        match change {
            Change::Launched(trail) => self.occupy(*trail, found),
            Change::Ended { slot, time } => self.slots[slot].iter_mut().filter(running).for_each(|slot| slot.end(time)),
            Change::Switched { slot: number, time, switch } => {
                if switch == Switch::Restore && self.slots[number].as_mut().filter(running).is_none() {
                    self.occupy(watcher.unlaunched(number), found);
                }
                if let Some(slot) = self.slots[number].as_mut().filter(running) {
                    slot.switch(time, switch);
                    slot.trail.offer(found);
                }
            }
            Change::ProgramCounter { slot, time, address } => {
                if let Some(slot) = self.slots[slot].as_mut().filter(|slot| !slot.is_suspended) {
                    slot.leave_barrier(time);
                    let is_graphics = slot.trail.wave.started.is_some_and(|wave| wave.stage().is_some());
                    if slot.trail.was_anchored && !is_graphics {
                        slot.trail.give_address(address, slot.trail.next_position());
                    }
                }
            }
            Change::ContextSave => self.slots.iter_mut().flatten().for_each(Slot::suspend),
            Change::Loss => self.slots.iter_mut().flatten().for_each(|slot| slot.trail.lose()),
        }
    }

    fn occupy(&mut self, trail: Trail, found: &mut Findings) {
        let number = trail.slot;
        if let Some(earlier) = self.slots[number].replace(Slot::new(trail)) {
            earlier.trail.close(found);
        }
    }
}

/// Successive events, with their rare tokens.
type Run<'a> = (&'a [Event], &'a [Token]);

fn split_at((events, rare): Run<'_>, count: usize) -> (Run<'_>, Run<'_>) {
    let (first, second) = events.split_at(count);
    let rare_in = |events: &[Event]| events.iter().filter(|event| event.op == op::RARE).count();
    let first_rare = if first.len() < second.len() { rare_in(first) } else { rare.len() - rare_in(second) };
    ((first, &rare[..first_rare]), (second, &rare[first_rare..]))
}

impl Slot {
    fn new(trail: Trail) -> Self {
        let mark = trail.wave.start().unwrap_or(0);
        Self {
            trail,
            mark,
            last_end: NEVER,
            is_usual: true,
            ready_at: NEVER,
            is_suspended: false,
            is_at_barrier: false,
            has_prefix: false,
            marks_count_from: 0,
        }
    }

    #[inline]
    fn move_to(&mut self, time: u64) {
        self.mark = self.mark.max(time);
        self.ready_at = NEVER;
    }

    /// Takes in a ready mark or an instruction, with no branch on which it is, and gives the stall.
    #[inline(always)]
    fn step(&mut self, time: u64, action: &Action) -> u64 {
        let waiting_from = select_unpredictable(action.is_immediate, self.last_end, self.ready_at);
        let start = select_unpredictable(waiting_from < time, waiting_from, time);
        let stall = time - start;
        let records = &mut self.trail.records;
        let length = records.len() + usize::from(action.class.is_some());
        records.push(InstructionRecord::new(
            action.class.unwrap_or(RecordClass::Trap),
            start,
            stall,
            stall + action.cycles,
        ));
        records.truncate(length);
        self.last_end = select_unpredictable(action.is_ready_mark, self.last_end, time + action.cycles);
        let reached = time + u64::from(action.is_immediate);
        self.mark = select_unpredictable(reached > self.mark, reached, self.mark);
        self.ready_at = select_unpredictable(action.is_ready_mark, self.mark, NEVER);
        stall
    }

    /// Takes in any event.
    fn take(&mut self, time: u64, action: &Action) {
        if action.effect == OpEffect::OtherSimd {
            return;
        }
        self.leave_barrier(time.saturating_sub(action.is_ready_mark.into()));
        let takes_prefix = action.has_op && std::mem::take(&mut self.has_prefix);
        let time = time.saturating_sub(takes_prefix.into());
        match action.effect {
            OpEffect::EntersTrap => self.enter_trap(time),
            OpEffect::LeavesTrap => self.leave_trap(time),
            _ if self.is_suspended => {}
            OpEffect::Prefix => self.has_prefix = true,
            OpEffect::Replay => self.replay(),
            _ if action.is_ready_mark && time >= self.marks_count_from => {
                self.marks_count_from = 0;
                self.step(time, action);
            }
            _ if action.class.is_some() => {
                self.issue(time, &Action { cycles: action.cycles + u64::from(takes_prefix), ..*action })
            }
            _ => {}
        }
        self.take_stock();
    }

    fn issue(&mut self, time: u64, action: &Action) {
        let stall = self.step(time, action);
        if self.marks_count_from == NEVER && stall > 0 && action.has_op {
            self.marks_count_from = time + 1;
        }
        match (action.effect, self.trail.records.last_mut()) {
            (OpEffect::SetsPc, _) => self.trail.await_address(Destination::Jumped),
            (OpEffect::Barrier, Some(barrier)) => {
                barrier.note = Note::Barrier;
                self.is_at_barrier = true;
            }
            _ => {}
        }
    }

    /// Brings what [`step`](Self::step) goes by up to date, after anything else has changed the wave.
    fn take_stock(&mut self) {
        self.last_end = self.trail.records.last().map_or(NEVER, InstructionRecord::end);
        self.is_usual = !(self.is_suspended || self.is_at_barrier || self.has_prefix || self.marks_count_from > 0);
    }

    /// A barrier's token comes when the wave arrives. It is released at `time`, that of the wave's next token.
    #[inline]
    fn leave_barrier(&mut self, time: u64) {
        if self.is_at_barrier
            && let Some(barrier) = self.trail.records.last_mut()
        {
            let arrived = barrier.end();
            barrier.class = RecordClass::Message;
            barrier.duration = time.saturating_sub(barrier.start);
            self.is_at_barrier = false;
            self.move_to(arrived.max(time + 1));
            self.take_stock();
        }
    }

    fn suspend(&mut self) {
        self.is_suspended = true;
        self.take_stock();
    }

    #[cold]
    fn enter_trap(&mut self, time: u64) {
        self.trail.records.push(InstructionRecord::new(RecordClass::Trap, time, 0, 1));
        self.is_suspended = true;
        self.move_to(time);
    }

    #[cold]
    fn leave_trap(&mut self, time: u64) {
        self.stretch_trap(time);
        self.trail.await_address(Destination::Returned);
        self.is_suspended = false;
        self.move_to(time);
    }

    fn stretch_trap(&mut self, time: u64) {
        if let Some(trap) = self.trail.records.last_mut().filter(|last| last.class == RecordClass::Trap) {
            trap.duration = (time + 1).saturating_sub(trap.start);
        }
    }

    fn switch(&mut self, time: u64, switch: Switch) {
        match switch {
            Switch::Save => {
                self.leave_barrier(time);
                self.enter_trap(time);
                self.trail.wave.context_switches = self.trail.wave.context_switches.saturating_add(1);
            }
            Switch::Restore => {
                self.stretch_trap(time);
                self.is_suspended = true;
            }
            Switch::Unstated => {}
        }
        self.take_stock();
    }

    /// The wave will run its last memory instruction again, and the waits after it. The first try counts as stall.
    #[cold]
    fn replay(&mut self) {
        use RecordClass::{Immediate, Lds, Smem, Vmem};
        while self.trail.records.pop_if(|last| last.class == Immediate).is_some() {
            self.trail.close_gap();
        }
        if let Some(last) = self.trail.records.last() {
            self.mark = last.start.saturating_sub(1);
        }
        if self.trail.records.pop_if(|last| matches!(last.class, Vmem | Lds | Smem)).is_some() {
            self.trail.close_gap();
        }
        self.ready_at = self.mark;
        self.marks_count_from = NEVER;
    }

    /// The instruction that ends a wave has no token. It lasts from the one before until the wave has gone.
    fn end(&mut self, time: u64) {
        self.move_to(time);
        self.trail.wave.end = Some(time);
        self.is_at_barrier = false;
        if let Some(start) = self.trail.records.last().map(InstructionRecord::end).filter(|_| !self.is_suspended) {
            let record = InstructionRecord::new(RecordClass::Message, start, 0, time.saturating_sub(start));
            self.trail.records.push(InstructionRecord { note: Note::End, ..record });
        }
        self.take_stock();
    }
}
