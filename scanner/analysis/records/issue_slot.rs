//! The rules by which one slot's issue tokens and instruction tokens become records.

use std::collections::VecDeque;

use super::mention::Said;
use super::watcher::{Change, Watcher};
use super::{Destination, Findings, InstructionRecord, KEPT_BACK, Note, Trail};
use crate::tables::RecordClass;
use crate::tables::meaning::OpEffect;
use crate::token::OpRule;

/// The SIMDs take turns to issue, so each has a turn every this many cycles. No record is shorter.
pub(crate) const TURN: u64 = 4;
/// A slot's queue holds no more than this. Real ones hold two or three.
const QUEUE_LIMIT: usize = 64;

/// What an instruction token says.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub(super) time: u64,
    pub(super) slot: u16,
    pub(super) op: u16,
}

pub(super) struct Slot {
    pub(super) simd: u64,
    pub(super) trail: Option<Trail>,
    /// What has been said and not yet worked off, with its times.
    queue: VecDeque<(Said, u64)>,
    /// When the wave began the stall that its next issue will end.
    stalled_at: Option<u64>,
    state: State,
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

impl Slot {
    pub(super) fn new(simd: u8) -> Self {
        Self { simd: simd.into(), trail: None, queue: VecDeque::new(), stalled_at: None, state: State::Empty }
    }

    /// The trail's [room](Trail::room), and the end of the last. `None` unless the wave is
    /// running, has a record, and has nothing left over to work off.
    pub(super) fn room_and_last_end(&self) -> Option<(usize, u64)> {
        let is_usual = self.state == State::Running && self.queue.is_empty() && self.stalled_at.is_none();
        let trail = self.trail.as_ref().filter(|_| is_usual)?;
        Some((trail.room(), trail.records.last()?.end()))
    }

    /// Takes in what an issue token says.
    pub(super) fn hear(&mut self, said: Said, time: u64, found: &mut Findings) {
        if self.state != State::Running {
            return;
        }
        // The queue gets too long only if instruction tokens do not come.
        if self.queue.len() == QUEUE_LIMIT {
            self.settle(found);
        }
        if self.queue.len() == QUEUE_LIMIT {
            self.queue.pop_front();
            self.trail.iter_mut().for_each(Trail::lose);
        }
        self.queue.push_back((said, time));
    }

    /// Works off the queue up to the oldest open issue.
    fn settle(&mut self, found: &mut Findings) {
        let Some(trail) = &mut self.trail else { return };
        while let Some(&(said, time)) = self.queue.front().filter(|(said, _)| *said != Said::Issued) {
            self.queue.pop_front();
            if said == Said::Stalled {
                self.stalled_at = Some(time);
                continue;
            }
            // An immediate's token marks its last turn, so a wait takes in all the time since the instruction before it.
            let start = trail.records.last_mut().map_or(time, |before| before.trim(time).min(time));
            trail.records.push(InstructionRecord::immediate(start, time));
            // When this runs can depend on where batches end, so it must not decide where pieces do.
            trail.offer_if_overdue(found);
        }
    }

    /// Takes in an instruction token.
    pub(super) fn complete(
        &mut self,
        event: &Event,
        rule: &OpRule,
        phase: &mut u64,
        watcher: &mut Watcher,
        found: &mut Findings,
    ) {
        if self.state != State::Running {
            return self.complete_while_away(event, rule, watcher);
        }
        self.settle(found);
        let Some(((_, issue), trail)) = self.queue.pop_front().zip(self.trail.as_mut()) else { return };

        // An instruction cannot issue while the one before is still at it, so such an overlap means a wrong phase. AMD's
        // test takes the last record but one for that, whichever it is. An open issue has no duration yet.
        let newer = self.queue.iter().filter(|(said, _)| *said != Said::Stalled);
        let ends = newer.map(|&(said, time)| if said == Said::Immediate { time + TURN } else { time });
        let last_but_one =
            trail.records.last().map(InstructionRecord::end).into_iter().chain([issue]).chain(ends).nth_back(1);
        *phase += u64::from(last_but_one.is_some_and(|end| issue < end));
        let free_from = trail.records.last_mut().map_or(0, |before| before.trim(issue));

        match (rule.effect, rule.class) {
            (OpEffect::Plain | OpEffect::SetsPc, Some(class)) => {
                let stalled_at = self.stalled_at.take_if(|stalled_at| *stalled_at < issue);
                let start = stalled_at.map_or(issue, |stalled_at| stalled_at.max(free_from));
                let last_turn =
                    event.time.saturating_sub(lateness(rule.cycles, *phase + self.simd)).max(issue).max(start);
                let record =
                    InstructionRecord::new(class, start, issue.saturating_sub(start), last_turn + TURN - start);
                trail.records.push(InstructionRecord { op: event.op, ..record });
                if rule.effect == OpEffect::SetsPc {
                    trail.await_address(Destination::Jumped);
                }
            }
            (OpEffect::EntersTrap, _) => {
                trail.records.push(InstructionRecord::new(RecordClass::Trap, issue, 0, TURN));
                trail.offer(found);
                return self.suspend(State::Trapped);
            }
            // It was no new instruction.
            (effect, _) => {
                trail.close_gap();
                if let OpEffect::ReplayOf(plain_op) = effect {
                    charge_replay(trail, plain_op, event.time);
                }
            }
        }
        trail.offer(found);

        // An immediate that came while the issue was open starts at its own token.
        let next = self.queue.iter().position(|(said, _)| *said != Said::Stalled);
        if let Some((_, time)) =
            next.filter(|&at| self.queue[at].0 == Said::Immediate).and_then(|at| self.queue.remove(at))
        {
            trail.records.push(InstructionRecord::immediate(time, time));
            trail.offer(found);
        }
    }

    fn complete_while_away(&mut self, event: &Event, rule: &OpRule, watcher: &mut Watcher) {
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

    pub(super) fn apply(&mut self, change: Change, found: &mut Findings) {
        self.settle(found);
        match (change, self.state, &mut self.trail) {
            (Change::Launched(trail), ..) => {
                self.vacate(found).into_iter().for_each(|displaced| displaced.close(found));
                self.occupy(*trail);
            }
            (Change::Ended { time, .. }, State::Running | State::Trapped, Some(trail)) => {
                trail.wave.end = Some(time);
                if let Some(last) = trail.records.last_mut().filter(|last| last.class == RecordClass::Message) {
                    last.note = Note::End;
                }
                self.vacate(found).into_iter().for_each(|ended| ended.close(found));
            }
            // Only their order tells the wave start that saves from the one that restores.
            (Change::Switched { time, .. }, State::Saving, Some(trail)) => {
                trail.records.push(InstructionRecord::new(RecordClass::Trap, time, 0, TURN));
                trail.wave.context_switches = trail.wave.context_switches.saturating_add(1);
                trail.offer(found);
                self.state = State::Saved;
            }
            (Change::Switched { .. }, State::Saved, _) => self.state = State::Restored,
            (Change::ProgramCounter { address, .. }, State::Running, Some(trail)) => {
                let queued = self.queue.iter().filter(|(said, _)| *said != Said::Stalled).count();
                trail.give_address(address, trail.next_position() + queued as u64);
            }
            (Change::ContextSave, State::Running | State::Trapped | State::Restored, _) => self.suspend(State::Saving),
            (Change::Loss, _, Some(trail)) => trail.lose(),
            _ => {}
        }
    }

    fn occupy(&mut self, trail: Trail) {
        self.trail = Some(trail);
        self.state = State::Running;
    }

    fn suspend(&mut self, state: State) {
        self.queue.clear();
        self.stalled_at = None;
        self.state = state;
    }

    /// Takes out the wave, with its records up to its first open issue.
    pub(super) fn vacate(&mut self, found: &mut Findings) -> Option<Trail> {
        self.settle(found);
        self.suspend(State::Empty);
        self.trail.take()
    }
}

/// The cycles by which an instruction's token comes after its last turn, on a SIMD whose turn is `phase`.
#[inline(always)]
pub(super) fn lateness(lag: u32, phase: u64) -> u64 {
    (phase % TURN + u64::from(lag)) / TURN * TURN
}

/// Makes the latest record of `plain_op` stall until its replay at `time`, unless it is the last or has had one.
fn charge_replay(trail: &mut Trail, plain_op: u16, time: u64) {
    let mut recent = trail.records.iter_mut().rev().take(KEPT_BACK).enumerate();
    if let Some((distance, replayed)) = recent.find(|(_, record)| record.op == plain_op) {
        if distance > 0 && replayed.note != Note::Replayed {
            let longer = (time + TURN).saturating_sub(replayed.end());
            replayed.duration += longer;
            replayed.stall += longer;
        }
        replayed.note = Note::Replayed;
    }
}

impl InstructionRecord {
    /// An immediate from `start` to the end of the turn of its token, which came at `time`. All of it counts as stall.
    #[inline(always)]
    pub(super) fn immediate(start: u64, time: u64) -> Self {
        let duration = time + TURN - start;
        Self::new(RecordClass::Immediate, start, duration, duration)
    }

    /// Cuts the record short at `time`, if it lasts beyond that, and gives its end.
    #[inline]
    pub(super) fn trim(&mut self, time: u64) -> u64 {
        self.duration = self.duration.min(time.saturating_sub(self.start).max(TURN));
        self.stall = self.stall.min(self.duration);
        self.end()
    }
}
