//! The rules by which one slot's ready marks and instruction tokens become records.

use std::hint::select_unpredictable;

use super::record::Untimed;
use super::{Destination, Findings, InstructionRecord, Note, Trail};
use crate::analysis::plain::op;
use crate::tables::RecordClass;
use crate::tables::meaning::OpEffect;
use crate::token::{OpRule, Switch};

/// What an event does to its wave.
///
/// Kinds of event come in no order that a predictor could learn, so it has numbers to compute with in place of flags to
/// branch on.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Action {
    cycles: u32,
    /// 0 for a ready mark, and otherwise [`NEVER`].
    unready: u64,
    /// 0 if it does nothing but [`Slot::step`], and otherwise more than any slot's room.
    weight: u32,
    /// The record that it makes, and whether that is 1 record or 0.
    untimed: Untimed,
    records: u32,
    /// The moment at which its stall begins, and the one that its end gives.
    waits_from: Moment,
    ends: Moment,
    effect: OpEffect,
    /// It comes from an instruction token.
    has_op: bool,
}

/// An index into [`Slot::moments`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    /// When the wave was marked ready, if it has not moved since.
    Ready = 0,
    /// The end of its last record. An immediate's token marks its last cycle, so that a wait takes in all the time
    /// since then.
    LastEnd = 1,
    Unused = 2,
}

impl Action {
    const UNUSUAL: u32 = u32::MAX;

    /// By an event's op.
    pub(super) fn all(rules: &[OpRule]) -> Box<[Self; op::COUNT]> {
        let of_rule = |&OpRule { class, effect, cycles }: &OpRule| Self {
            cycles,
            unready: NEVER,
            weight: if class.is_some() && effect == OpEffect::Plain { 0 } else { Self::UNUSUAL },
            untimed: Untimed::of(InstructionRecord::new(class.unwrap_or(RecordClass::Trap), 0, 0, 0)),
            records: class.is_some().into(),
            waits_from: if effect == OpEffect::Barrier { Moment::LastEnd } else { Moment::Ready },
            ends: Moment::LastEnd,
            effect,
            has_op: true,
        };
        let plain = |class| Self { has_op: false, ..of_rule(&OpRule { class, effect: OpEffect::Plain, cycles: 1 }) };
        let of_op = |op: usize| match op as u16 {
            op::VECTOR_ALU | op::LISTED.. => plain(Some(RecordClass::Valu)),
            op::IMMEDIATE => Self { waits_from: Moment::LastEnd, ..plain(Some(RecordClass::Immediate)) },
            op::READY => Self { unready: 0, weight: 0, ends: Moment::Unused, ..plain(None) },
            _ => rules.get(op).map_or(plain(None), of_rule),
        };
        Vec::from_iter((0..op::COUNT).map(of_op)).try_into().ok().expect("the length is right")
    }

    fn is_ready_mark(&self) -> bool {
        self.unready == 0
    }
}

/// In place of a time from which a stall would count: there is none.
const NEVER: u64 = u64::MAX;

pub(super) struct Slot {
    pub(super) trail: Trail,
    /// The time up to which the wave is accounted for.
    mark: u64,
    /// By [`Moment`].
    moments: [u64; 3],
    /// Events are mere steps while the trail has fewer records than this. It is 0 in the four states below.
    room: u64,
    /// In a trap handler, or saved. It gets no records then.
    pub(super) is_suspended: bool,
    /// Its last record is a barrier, which lasts until its next token.
    is_at_barrier: bool,
    /// Its next instruction began a cycle before its token, with a prefix.
    has_prefix: bool,
    /// Ready marks before this time do not count. A replay sets it to the end of time, and the next stall brings it back.
    marks_count_from: u64,
}

impl Slot {
    pub(super) fn new(trail: Trail) -> Self {
        Self {
            mark: trail.wave.start().unwrap_or(0),
            trail,
            moments: [NEVER; 3],
            room: 0,
            is_suspended: false,
            is_at_barrier: false,
            has_prefix: false,
            marks_count_from: 0,
        }
    }

    #[inline]
    fn move_to(&mut self, time: u64) {
        self.mark = self.mark.max(time);
        self.moments[Moment::Ready as usize] = NEVER;
    }

    /// Takes in an event if it is just a step of the wave, and gives whether it was.
    #[inline(always)]
    pub(super) fn take_if_usual(&mut self, time: u64, action: &Action) -> bool {
        let records = &self.trail.records;
        // With the second test, the loop that has this needs no call to grow the vector.
        let is_usual =
            records.len() as u64 + u64::from(action.weight) < self.room && records.len() != records.capacity();
        if is_usual {
            self.step(time, action);
        }
        is_usual
    }

    /// Takes in a ready mark or an instruction, with no branch on which it is, and gives the stall.
    #[inline(always)]
    fn step(&mut self, time: u64, action: &Action) -> u64 {
        let waiting_from = self.moments[action.waits_from as usize];
        let start = select_unpredictable(waiting_from < time, waiting_from, time);
        let stall = time - start;
        let end = time + u64::from(action.cycles);
        let records = &mut self.trail.records;
        let length = records.len() + action.records as usize;
        records.push(action.untimed.timed(start, stall, end - start));
        // SAFETY: `Action::all` gives no action more than the one record that was just pushed.
        unsafe { records.set_len(length) };
        self.moments[action.ends as usize] = end;
        // A wave is past the last cycle of an immediate.
        let reached = time + action.waits_from as u64;
        self.mark = select_unpredictable(reached > self.mark, reached, self.mark);
        self.moments[Moment::Ready as usize] = self.mark | action.unready;
        stall
    }

    /// Takes in any event.
    pub(super) fn take(&mut self, time: u64, action: &Action, found: &mut Findings) {
        if action.effect == OpEffect::OtherSimd {
            return;
        }
        self.leave_barrier(time.saturating_sub(action.is_ready_mark().into()));
        let takes_prefix = action.has_op && std::mem::take(&mut self.has_prefix);
        let time = time.saturating_sub(takes_prefix.into());
        match action.effect {
            OpEffect::EntersTrap => self.enter_trap(time),
            OpEffect::LeavesTrap => self.leave_trap(time),
            _ if self.is_suspended => {}
            OpEffect::Prefix => self.has_prefix = true,
            OpEffect::Replay => self.replay(),
            _ if action.is_ready_mark() && time >= self.marks_count_from => {
                self.marks_count_from = 0;
                self.step(time, action);
            }
            _ if action.records > 0 => {
                self.issue(time, &Action { cycles: action.cycles.saturating_add(takes_prefix.into()), ..*action })
            }
            _ => {}
        }
        self.trail.offer(found);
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
        self.moments[Moment::LastEnd as usize] = self.trail.records.last().map_or(NEVER, InstructionRecord::end);
        let is_unusual = self.is_suspended || self.is_at_barrier || self.has_prefix || self.marks_count_from > 0;
        let room = self.trail.room().min(Action::UNUSUAL as usize);
        self.room = if is_unusual { 0 } else { room as u64 };
    }

    /// A barrier's token comes when the wave arrives. It is released at `time`, that of the wave's next token.
    #[inline]
    pub(super) fn leave_barrier(&mut self, time: u64) {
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

    pub(super) fn suspend(&mut self) {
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

    pub(super) fn switch(&mut self, time: u64, switch: Switch, found: &mut Findings) {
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
        self.trail.offer(found);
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
        self.moments[Moment::Ready as usize] = self.mark;
        self.marks_count_from = NEVER;
    }

    /// The instruction that ends a wave has no token. It lasts from the one before until the wave has gone.
    pub(super) fn end(&mut self, time: u64) {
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
