//! Records where an instruction takes one token, which comes when it issues.
//!
//! A wave that could issue but must wait its turn is first marked *ready*, and the time from that mark is its stall. A
//! wave stays in its slot after its end, until the next launch there, since its tokens can come late.

use std::hint::select_unpredictable;

use super::events::{Event, Events, op};
use super::watcher::{Change, Watcher};
use super::{Consumer, Destination, InstructionRecord, Note, Trail};
use crate::analysis::RecentWaves;
use crate::tables::RecordClass;
use crate::tables::meaning::OpEffect;
use crate::token::{Arch, Header, OPS, OpRule, Switch, Token};

/// The most events of one cycle that wait for the next batch. A real cycle has a handful.
const HOLD_LIMIT: usize = 4096;

pub(super) struct ReadyMarks {
    rules: Box<[OpRule; OPS]>,
    slots: Vec<Option<Slot>>,
    recent: Option<RecentWaves>,
    /// How many cycles before its token a ready mark takes effect.
    ready_lead: u64,
    /// The last events so far, which a ready mark in the next batch may have to come before, and their rare tokens.
    held: (Vec<Event>, Vec<Token>),
}

struct Slot {
    trail: Trail,
    /// The time up to which the wave is accounted for.
    mark: u64,
    is_ready: bool,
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
            rules: index.op_rules(header),
            slots: (0..slots).map(|_| None).collect(),
            recent: RecentWaves::new(arch),
            ready_lead: index.meaning.records.ready_lead,
            held: Default::default(),
        }
    }

    pub(super) fn push(&mut self, events: &Events, watcher: &mut Watcher, consumer: &mut dyn Consumer) {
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
            self.release(watcher, consumer);
        }
        let last_time = rest.0.last().map_or(0, |last| last.time);
        let unsure = rest.0.iter().rev().take_while(|event| event.time + self.ready_lead > last_time);
        let unsure = if self.ready_lead == 0 { 0 } else { unsure.take(HOLD_LIMIT).count() };
        let (sure, unsure) = split_at(rest, rest.0.len() - unsure);
        self.take_all(sure, watcher, consumer);
        self.hold(unsure);
    }

    pub(super) fn finish(&mut self, watcher: &mut Watcher, consumer: &mut dyn Consumer) -> Vec<Trail> {
        self.release(watcher, consumer);
        self.slots.iter_mut().filter_map(|slot| Some(slot.take()?.trail)).collect()
    }

    fn hold(&mut self, (events, rare): Stretch) {
        self.held.0.extend_from_slice(events);
        self.held.1.extend_from_slice(rare);
    }

    fn release(&mut self, watcher: &mut Watcher, consumer: &mut dyn Consumer) {
        let (events, rare) = std::mem::take(&mut self.held);
        self.take_all((&events, &rare), watcher, consumer);
    }

    fn take_all(&mut self, (events, rare): Stretch, watcher: &mut Watcher, consumer: &mut dyn Consumer) {
        let mut rare = rare.iter();
        for event in events {
            if event.op != op::RARE {
                self.take(event, consumer);
            } else if let Some(token) = rare.next() {
                watcher.read(token, consumer, |change, watcher, consumer| self.apply(change, watcher, consumer));
            }
        }
    }

    #[inline]
    fn take(&mut self, event: &Event, consumer: &mut dyn Consumer) {
        let mut number = usize::from(event.slot);
        if let Some(recent) = &mut self.recent {
            let listed = recent.follow_bits(event.detail.into());
            if event.op == op::VECTOR_ALU {
                number = listed.map_or(usize::MAX, |slot| slot as usize);
            }
        }
        let Some(Some(slot)) = self.slots.get_mut(number) else { return };
        match event.op {
            op::VECTOR_ALU => slot.vector_alu(event.time),
            op::IMMEDIATE => slot.immediate(event.time, Note::Nothing),
            op::READY => slot.ready(event.time),
            op => slot.instruction(event.time, self.rules[usize::from(op) % OPS]),
        }
        slot.trail.offer(consumer);
    }

    fn apply(&mut self, change: Change, watcher: &mut Watcher, consumer: &mut dyn Consumer) {
        let running = |slot: &&mut Slot| slot.trail.wave.end.is_none();
        match change {
            Change::Launched(trail) => self.occupy(*trail, consumer),
            Change::Ended { slot, time } => self.slots[slot].iter_mut().filter(running).for_each(|slot| slot.end(time)),
            Change::Switched { slot: number, time, switch } => {
                if switch == Switch::Restore && self.slots[number].as_mut().filter(running).is_none() {
                    self.occupy(watcher.unlaunched(number), consumer);
                }
                if let Some(slot) = self.slots[number].as_mut().filter(running) {
                    slot.switch(time, switch);
                    slot.trail.offer(consumer);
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
            Change::ContextSave => self.slots.iter_mut().flatten().for_each(|slot| slot.is_suspended = true),
            Change::Loss => self.slots.iter_mut().flatten().for_each(|slot| slot.trail.lose()),
        }
    }

    fn occupy(&mut self, trail: Trail, consumer: &mut dyn Consumer) {
        let number = trail.slot;
        if let Some(mut earlier) = self.slots[number].replace(Slot::new(trail)) {
            earlier.trail.close(consumer);
        }
    }
}

/// Successive events, with their rare tokens.
type Stretch<'a> = (&'a [Event], &'a [Token]);

fn split_at((events, rare): Stretch<'_>, count: usize) -> (Stretch<'_>, Stretch<'_>) {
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
            is_ready: false,
            is_suspended: false,
            is_at_barrier: false,
            has_prefix: false,
            marks_count_from: 0,
        }
    }

    #[inline]
    fn move_to(&mut self, time: u64) {
        self.mark = self.mark.max(time);
        self.is_ready = false;
    }

    #[inline]
    fn ready(&mut self, time: u64) {
        self.leave_barrier(time.saturating_sub(1));
        if time >= self.marks_count_from {
            self.move_to(time);
            self.is_ready = true;
        }
    }

    #[inline]
    fn vector_alu(&mut self, time: u64) {
        self.leave_barrier(time);
        self.issue(time, RecordClass::Valu, 1);
    }

    /// Appends an instruction that goes to a unit, and gives its stall.
    #[inline]
    fn issue(&mut self, time: u64, class: RecordClass, cycles: u64) -> u64 {
        let stall = select_unpredictable(self.is_ready, time.saturating_sub(self.mark), 0);
        if !self.is_suspended {
            self.trail.records.push(InstructionRecord::new(class, time - stall, stall, stall + cycles));
        }
        self.move_to(time);
        stall
    }

    /// An immediate's token marks its last cycle, so a wait takes in all the time since the instruction before it.
    #[inline]
    fn immediate(&mut self, time: u64, note: Note) {
        self.leave_barrier(time);
        if !self.is_suspended {
            let stall = self.trail.records.last().map_or(0, |last| time.saturating_sub(last.end()));
            let record = InstructionRecord::new(RecordClass::Immediate, time - stall, stall, stall + 1);
            self.trail.records.push(InstructionRecord { note, ..record });
            self.is_at_barrier = note == Note::Barrier;
        }
        self.move_to(time + 1);
    }

    #[inline]
    fn instruction(&mut self, time: u64, rule: OpRule) {
        if rule.effect == OpEffect::OtherSimd {
            return;
        }
        self.leave_barrier(time);
        let prefix = u64::from(std::mem::take(&mut self.has_prefix));
        let time = time.saturating_sub(prefix);
        match (rule.effect, rule.class) {
            (OpEffect::Barrier, _) => self.immediate(time, Note::Barrier),
            (OpEffect::EntersTrap, _) => self.enter_trap(time),
            (OpEffect::LeavesTrap, _) => self.leave_trap(time),
            (OpEffect::Prefix, _) => self.has_prefix = true,
            (OpEffect::Replay, _) if !self.is_suspended => self.replay(),
            (OpEffect::Plain | OpEffect::SetsPc, Some(class)) => {
                let stall = self.issue(time, class, u64::from(rule.cycles) + prefix);
                if self.marks_count_from == u64::MAX && stall > 0 {
                    self.marks_count_from = time + 1;
                }
                if rule.effect == OpEffect::SetsPc && !self.is_suspended {
                    self.trail.await_address(Destination::Jumped);
                }
            }
            _ => {}
        }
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
        }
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
        self.is_ready = true;
        self.marks_count_from = u64::MAX;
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
    }
}
