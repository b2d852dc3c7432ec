//! Records where an instruction takes two tokens.
//!
//! An issue token says, for one SIMD and one turn, which slots began to stall, issued or ran an immediate. An instruction
//! token follows for each that issued, with its class. It belongs to the wave's oldest *open* issue, and often comes after
//! the wave's next one. So each slot has a queue of what issue tokens said, which its instruction tokens work off.

use std::hint::select_unpredictable;

use super::events::{Event, Events, Numbering, op};
use super::watcher::{Change, Watcher};
use super::{Consumer, Destination, InstructionRecord, Note, Trail};
use crate::tables::RecordClass;
use crate::tables::meaning::OpEffect;
use crate::token::{Arch, Header, OPS, OpRule};

/// The SIMDs take turns to issue, so each has a turn every this many cycles. No record is shorter.
pub(crate) const TURN: u64 = 4;
/// The value that AMD's decoder starts its guess of the phase from.
const FIRST_PHASE: u64 = 3;
/// A slot's queue holds no more than this. Real ones hold two or three.
const QUEUE_LIMIT: usize = 4096;

const NO_STALL: u64 = u64::MAX;
/// Ends a queue twice over, so that a look ahead needs no check. It comes after every position.
const QUEUE_END: Event = Event { time: 0, detail: u32::MAX, slot: 0, op: op::RARE };
/// The position of what is left from earlier batches, which comes before all of this batch.
const EARLIER: u32 = 0;

pub(super) struct IssueSlots {
    rules: Box<[OpRule; OPS]>,
    slots: Vec<Slot>,
    /// A guess at the cycle, within a turn, on which the first SIMD issues. It ties all the waves of a stream together.
    phase: u64,
}

struct Slot {
    queue: Vec<Event>,
    /// The first event of `queue` that has not been worked off.
    head: usize,
    simd: u64,
    /// When the wave began the stall that its next issue will end.
    stalled_at: u64,
    state: State,
    trail: Option<Trail>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The only state in which the wave's tokens count.
    Running,
    Empty,
    /// In the trap handler, until that sets the program counter.
    Trapped,
    /// A context save has begun.
    Saving,
    Saved,
    /// Back in its slot, and in the handler.
    Restored,
}

impl IssueSlots {
    pub(super) fn new(arch: Arch, header: Option<Header>, numbering: Numbering) -> Self {
        let slot = |number| Slot {
            queue: vec![QUEUE_END; 2],
            head: 0,
            simd: numbering.simd_and_slot(number).0.into(),
            stalled_at: NO_STALL,
            state: State::Empty,
            trail: None,
        };
        let slots = (0..numbering.count()).map(slot).collect();
        Self { rules: arch.meaning().op_rules(header), slots, phase: FIRST_PHASE }
    }

    pub(super) fn push(&mut self, events: &Events, watcher: &mut Watcher, consumer: &mut dyn Consumer) {
        for (slot, issues) in self.slots.iter_mut().zip(&events.by_slot) {
            slot.refill(issues, consumer);
        }
        let mut rare = events.rare.iter();
        for event in &events.in_order {
            if let Some(&rule) = self.rules.get(usize::from(event.op)) {
                self.complete(event, rule, watcher, consumer);
            } else if let Some(token) = (event.op == op::RARE).then(|| rare.next()).flatten() {
                watcher.read(token, consumer, |change, _, consumer| self.apply(change, event.detail, consumer));
            }
        }
    }

    pub(super) fn finish(&mut self, consumer: &mut dyn Consumer) -> Vec<Trail> {
        self.slots.iter_mut().filter_map(|slot| slot.vacate(u32::MAX, consumer)).collect()
    }

    /// Takes in an instruction token.
    #[inline]
    fn complete(&mut self, event: &Event, rule: OpRule, watcher: &mut Watcher, consumer: &mut dyn Consumer) {
        let now = event.detail;
        let slot = &mut self.slots[usize::from(event.slot)];
        if slot.state != State::Running {
            return slot.complete_while_away(event, rule, watcher);
        }
        let Some(issue) = slot.next_open(now, consumer) else { return };
        slot.head += 1;
        let newer = slot.newer(now, issue);
        let Some(trail) = &mut slot.trail else { return };

        // An instruction cannot issue while the one before is still at it, so such an overlap means a wrong phase.
        let mut free_from = 0;
        let mut overlaps = false;
        if let Some(before) = trail.records.last_mut() {
            overlaps = issue < before.end();
            before.trim(issue);
            free_from = before.end();
        }
        if (overlaps & newer.is_none) | newer.overlaps {
            self.phase += 1;
        }

        match rule.class.filter(|_| matches!(rule.effect, OpEffect::Plain | OpEffect::SetsPc)) {
            Some(class) => {
                let late = ((self.phase + slot.simd) % TURN + u64::from(rule.cycles)) / TURN * TURN;
                let end = issue + TURN + event.time.saturating_sub(issue + late);
                let has_stalled = slot.stalled_at < issue;
                let start = select_unpredictable(has_stalled, slot.stalled_at.max(free_from), issue);
                slot.stalled_at = select_unpredictable(has_stalled, NO_STALL, slot.stalled_at);
                let duration = end.saturating_sub(start).max(TURN);
                let record = InstructionRecord::new(class, start, issue.saturating_sub(start), duration);
                trail.records.push(InstructionRecord { op: event.op, ..record });
                if rule.effect == OpEffect::SetsPc {
                    trail.await_address(Destination::Jumped);
                }
                trail.offer(consumer);
            }
            None => slot.complete_oddly(event, rule, issue),
        }
        if newer.starts_with_immediate {
            slot.append_overlapping_immediate(now);
        }
    }

    /// `now` is the position of the token that tells of `change`.
    fn apply(&mut self, change: Change, now: u32, consumer: &mut dyn Consumer) {
        match change {
            Change::Launched(trail) => {
                let slot = &mut self.slots[trail.slot];
                if let Some(mut displaced) = slot.vacate(now, consumer) {
                    displaced.close(consumer);
                }
                slot.occupy(*trail);
            }
            Change::Ended { slot, time } => {
                let slot = &mut self.slots[slot];
                if matches!(slot.state, State::Running | State::Trapped)
                    && let Some(mut trail) = slot.vacate(now, consumer)
                {
                    trail.wave.end = Some(time);
                    if let Some(last) = trail.records.last_mut().filter(|last| last.class == RecordClass::Message) {
                        last.note = Note::End;
                    }
                    trail.close(consumer);
                }
            }
            Change::Switched { slot, time, .. } => self.slots[slot].switch(time, consumer),
            Change::ProgramCounter { slot, address, .. } => {
                let slot = &mut self.slots[slot];
                slot.settle(now, consumer);
                let queued = slot.queued(now).filter(|event| event.op != op::STALLED).count() as u64;
                if let Some(trail) = slot.trail.as_mut().filter(|_| slot.state == State::Running) {
                    trail.give_address(address, trail.next_position() + queued);
                }
            }
            Change::ContextSave => {
                for slot in self.slots.iter_mut().filter(|slot| slot.state != State::Empty) {
                    slot.settle(now, consumer);
                    slot.state = if slot.state == State::Saved { State::Saved } else { State::Saving };
                }
            }
            Change::Loss => {
                for slot in self.slots.iter_mut().filter(|slot| slot.state != State::Empty) {
                    slot.settle(now, consumer);
                    slot.trail.iter_mut().for_each(Trail::lose);
                }
            }
        }
    }
}

/// What a wave's issue tokens have said since one of its open issues.
#[derive(Clone, Copy)]
struct Newer {
    /// They began no record.
    is_none: bool,
    /// They began two or more, and the last but one ends after the open issue.
    overlaps: bool,
    starts_with_immediate: bool,
}

impl Slot {
    /// Goes on to the next batch.
    fn refill(&mut self, issues: &[Event], consumer: &mut dyn Consumer) {
        if issues.is_empty() && self.queue.len() == 2 {
            return;
        }
        self.limit_queue(u32::MAX, consumer);
        self.queue.truncate(self.queue.len() - 2);
        self.queue.drain(..std::mem::take(&mut self.head));
        self.queue.iter_mut().for_each(|event| event.detail = EARLIER);
        self.queue.extend_from_slice(issues);
        self.queue.extend([QUEUE_END; 2]);
    }

    /// The events before the position `now` that have not been worked off.
    fn queued(&self, now: u32) -> impl Iterator<Item = &Event> {
        self.queue[self.head..].iter().take_while(move |event| event.detail < now)
    }

    fn skip_to(&mut self, now: u32) {
        self.head += self.queued(now).count();
        self.stalled_at = NO_STALL;
    }

    /// Works off the queue up to the oldest open issue, and gives the time of that.
    #[inline]
    fn next_open(&mut self, now: u32, consumer: &mut dyn Consumer) -> Option<u64> {
        if self.queue.get(self.head + QUEUE_LIMIT).is_some_and(|event| event.detail < now) {
            self.limit_queue(now, consumer);
        }
        loop {
            // Stalls come in no order that a predictor could learn.
            let first = &self.queue[self.head];
            let is_stall = (first.op == op::STALLED) & (first.detail < now);
            self.stalled_at = select_unpredictable(is_stall, first.time, self.stalled_at);
            self.head += usize::from(is_stall);

            let event = self.queue[self.head];
            match event.op {
                _ if event.detail >= now => return None,
                op::ISSUED => return Some(event.time),
                op::IMMEDIATE => self.append_immediate(event.time, consumer),
                _ => {}
            }
        }
    }

    /// Brings the wave up to the position `now`, as far as its open issues let it.
    fn settle(&mut self, now: u32, consumer: &mut dyn Consumer) {
        match self.state {
            State::Running => _ = self.next_open(now, consumer),
            _ => self.skip_to(now),
        }
    }

    /// Gives up on the oldest events of a queue that is too long, as it gets if instruction tokens do not come.
    #[cold]
    fn limit_queue(&mut self, now: u32, consumer: &mut dyn Consumer) {
        if self.state != State::Running {
            return self.skip_to(now);
        }
        while self.queue.get(self.head + QUEUE_LIMIT).is_some_and(|event| event.detail < now) {
            let event = self.queue[self.head];
            if event.op == op::IMMEDIATE {
                self.append_immediate(event.time, consumer);
                continue;
            }
            self.head += 1;
            if let Some(trail) = self.trail.as_mut().filter(|_| event.op == op::ISSUED) {
                trail.lose();
            }
        }
    }

    /// Works off the immediate at the head of the queue. Its token marks its last turn, so a wait takes in all the time
    /// since the instruction before it.
    #[inline]
    fn append_immediate(&mut self, time: u64, consumer: &mut dyn Consumer) {
        self.head += 1;
        let Some(trail) = &mut self.trail else { return };
        let start = trail.records.last_mut().map_or(time, |before| {
            before.trim(time);
            before.end().min(time)
        });
        trail.records.push(immediate(start, time));
        trail.offer(consumer);
    }

    /// Works off an immediate that came while the issue before it was open. It then starts at its own token.
    fn append_overlapping_immediate(&mut self, now: u32) {
        while let Some(&event) = self.queue.get(self.head).filter(|event| event.detail < now) {
            self.head += 1;
            if event.op == op::STALLED {
                self.stalled_at = event.time;
                continue;
            }
            if let Some(trail) = self.trail.as_mut().filter(|_| self.state == State::Running) {
                trail.records.push(immediate(event.time, event.time));
            }
            return;
        }
    }

    /// What has come between the open issue at time `issue`, which was just taken off the queue, and the position `now`.
    #[inline]
    fn newer(&self, now: u32, issue: u64) -> Newer {
        let (first, second) = (&self.queue[self.head], &self.queue[self.head + 1]);
        if second.detail < now {
            return self.several_newer(now, issue);
        }
        let has_come = first.detail < now;
        let is_none = !has_come | (first.op == op::STALLED);
        Newer { is_none, overlaps: false, starts_with_immediate: has_come & (first.op == op::IMMEDIATE) }
    }

    #[inline(never)]
    fn several_newer(&self, now: u32, issue: u64) -> Newer {
        let queued = &self.queue[self.head..];
        let queued = &queued[..queued.partition_point(|event| event.detail < now)];
        let records = || queued.iter().filter(|event| event.op != op::STALLED);
        // An open issue has no duration yet.
        let end = |event: &Event| event.time + if event.op == op::IMMEDIATE { TURN } else { 0 };
        let first = records().next();
        Newer {
            is_none: first.is_none(),
            overlaps: records().nth_back(1).is_some_and(|event| issue < end(event)),
            starts_with_immediate: first.is_some_and(|event| event.op == op::IMMEDIATE),
        }
    }

    /// Completes an issue that turned out to be no new instruction.
    #[cold]
    fn complete_oddly(&mut self, event: &Event, rule: OpRule, issue: u64) {
        let Some(trail) = &mut self.trail else { return };
        if rule.effect == OpEffect::EntersTrap {
            trail.records.push(InstructionRecord::new(RecordClass::Trap, issue, 0, TURN));
            self.state = State::Trapped;
            return;
        }
        trail.close_gap();
        let OpEffect::ReplayOf(plain_op) = rule.effect else { return };
        let mut recent = trail.records.iter_mut().rev().take(Trail::KEPT_BACK).enumerate();
        if let Some((distance, replayed)) = recent.find(|(_, record)| record.op == plain_op) {
            if distance > 0 && replayed.note != Note::Replayed {
                let longer = (event.time + TURN).saturating_sub(replayed.end());
                replayed.duration += longer;
                replayed.stall += longer;
            }
            replayed.note = Note::Replayed;
        }
    }

    /// Takes in an instruction token for a slot whose wave is not running.
    #[cold]
    fn complete_while_away(&mut self, event: &Event, rule: OpRule, watcher: &mut Watcher) {
        self.skip_to(event.detail);
        match (self.state, &mut self.trail) {
            (State::Empty, _) => self.occupy(watcher.unlaunched(event.slot.into())),
            (State::Trapped | State::Restored, Some(trail)) if rule.effect == OpEffect::SetsPc => {
                if let Some(trap) = trail.records.last_mut().filter(|last| last.class == RecordClass::Trap) {
                    trap.duration = (event.time + TURN).saturating_sub(trap.start).max(TURN);
                }
                trail.await_address(Destination::Returned);
                self.state = State::Running;
            }
            _ => {}
        }
    }

    /// Takes in a wave start that saves or restores. Only their order tells the two apart.
    fn switch(&mut self, time: u64, consumer: &mut dyn Consumer) {
        match (self.state, &mut self.trail) {
            (State::Saving, Some(trail)) => {
                trail.records.push(InstructionRecord::new(RecordClass::Trap, time, 0, TURN));
                trail.wave.context_switches = trail.wave.context_switches.saturating_add(1);
                trail.offer(consumer);
                self.state = State::Saved;
            }
            (State::Saved, _) => self.state = State::Restored,
            _ => {}
        }
    }

    fn occupy(&mut self, trail: Trail) {
        self.trail = Some(trail);
        self.state = State::Running;
    }

    /// Takes out the wave, with its records up to its first open issue.
    fn vacate(&mut self, now: u32, consumer: &mut dyn Consumer) -> Option<Trail> {
        self.settle(now, consumer);
        self.skip_to(now);
        self.state = State::Empty;
        self.trail.take()
    }
}

/// An immediate from `start` to the end of the turn of its token, which came at `time`. All of it counts as stall.
#[inline]
fn immediate(start: u64, time: u64) -> InstructionRecord {
    let duration = time + TURN - start;
    InstructionRecord::new(RecordClass::Immediate, start, duration, duration)
}

impl InstructionRecord {
    /// Cuts the record short at `time`, if it lasts beyond that.
    #[inline]
    fn trim(&mut self, time: u64) {
        self.duration = self.duration.min(time.saturating_sub(self.start).max(TURN));
        self.stall = self.stall.min(self.duration);
    }
}
