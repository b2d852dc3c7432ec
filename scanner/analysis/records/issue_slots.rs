//! Records where an instruction takes two tokens.
//!
//! An issue token says, for one SIMD and one turn, which slots began to stall, issued or ran an immediate. An instruction
//! token follows for each that issued, with its class. It belongs to the wave's oldest *open* issue, and often comes after
//! the wave's next one. So each slot has a queue of what issue tokens said, which its instruction tokens work off.
//!
//! [`Slot`] has the rules. Nearly every instruction is a plain case of them, which [`IssueSlots::complete_usual`] takes
//! straight from the batch's lists.

use std::hint::select_unpredictable;

use super::events::{Event, Events, Numbering, op};
use super::issue_lists::{IssueLists, IssueRule, LOOK_AHEAD, Mention};
use super::issue_slot::{Said, Slot, TURN, lateness};
use super::watcher::{Change, Watcher};
use super::{Findings, InstructionRecord, Trail};
use crate::tables::RecordClass;
use crate::tables::meaning::{OpEffect, Role};
use crate::token::{Index, OPS, OpRule, Sealed};

/// The value that AMD's decoder starts its guess of the phase from.
const FIRST_PHASE: u64 = 3;

pub(super) struct IssueSlots {
    index: &'static Index,
    issue: IssueRule,
    rules: Box<[OpRule; OPS]>,
    /// By an event's op: the class and the lag of an instruction that does nothing else.
    usual: Box<[Option<(RecordClass, u8)>; 2 * OPS]>,
    lanes: Vec<Lane>,
    /// A guess at the cycle, within a turn, on which the first SIMD issues. It ties all the waves of a stream together.
    phase: u64,
}

/// A slot, and its place in the batch.
struct Lane {
    /// The index of the first mention in its list that it has not taken in.
    next: usize,
    /// How many more records the quick way may append. It is 0 whenever the slot is in an unusual state.
    room: u32,
    /// The end of its wave's last record, if there is room.
    busy_until: u64,
    slot: Slot,
}

impl IssueSlots {
    pub(super) fn new(index: &'static Index, rules: Box<[OpRule; OPS]>, numbering: Numbering) -> Option<Self> {
        let usual_of = |op: usize| {
            let rule = rules.get(op).filter(|rule| rule.effect == OpEffect::Plain)?;
            rule.class.zip(rule.cycles.try_into().ok())
        };
        let lane =
            |number| Lane { next: 0, room: 0, busy_until: 0, slot: Slot::new(numbering.simd_and_slot(number).0) };
        Some(Self {
            index,
            issue: IssueRule::of(index)?,
            usual: Box::new(std::array::from_fn(usual_of)),
            rules,
            lanes: (0..numbering.count()).map(lane).collect(),
            phase: FIRST_PHASE,
        })
    }

    pub(super) fn push(&mut self, events: &Events, watcher: &mut Watcher, found: &mut Findings) {
        let lists = &events.issues;
        for (number, lane) in self.lanes.iter_mut().enumerate() {
            lane.next = lists.start_of(number);
        }
        let mut rare = events.rare.iter();
        let mut rest = &events.in_order[..];
        loop {
            if let Some(high_time) = lists.only_high_time() {
                rest = self.complete_usual(rest, &lists.mentions, high_time);
            }
            let Some(event) = rest.split_off_first() else { break };
            if event.op != op::RARE {
                self.complete(event, lists, watcher, found);
                continue;
            }
            let Some(token) = rare.next() else { break };
            watcher.read(token, found, |change, _, found| self.apply(change, lists, event.detail, found));
            // An instruction token of an unusual row comes whole.
            let bits = token.capture().unmasked() as u64;
            for role in self.index.roles(bits) {
                if let Role::Instruction { simd, wave, op } = role {
                    let slot = watcher.numbering.number(simd.of(bits), wave.of(bits));
                    self.complete(&Event { slot, op: op.of(bits) as u16, ..*event }, lists, watcher, found);
                }
            }
        }
        for lane in &mut self.lanes {
            lane.catch_up(lists, &self.issue, u32::MAX / 4, found);
            lane.take_stock();
        }
    }

    fn complete(&mut self, event: &Event, lists: &IssueLists, watcher: &mut Watcher, found: &mut Findings) {
        let lane = &mut self.lanes[usize::from(event.slot)];
        lane.catch_up(lists, &self.issue, event.detail, found);
        lane.slot.complete(event, &self.rules[usize::from(event.op) % OPS], &mut self.phase, watcher, found);
        lane.take_stock();
    }

    pub(super) fn finish(&mut self, found: &mut Findings) -> Vec<Trail> {
        self.lanes.iter_mut().filter_map(|lane| lane.slot.vacate(found)).collect()
    }

    /// `now` is the position of the token that tells of `change`.
    fn apply(&mut self, change: Change, lists: &IssueLists, now: u32, found: &mut Findings) {
        let mut apply_to = |lane: &mut Lane, change| {
            lane.catch_up(lists, &self.issue, now, found);
            lane.slot.apply(change, found);
            lane.take_stock();
        };
        match change {
            Change::Launched(ref trail) => apply_to(&mut self.lanes[trail.slot], change),
            Change::Ended { slot, .. } | Change::Switched { slot, .. } | Change::ProgramCounter { slot, .. } => {
                apply_to(&mut self.lanes[slot], change);
            }
            Change::ContextSave => self.lanes.iter_mut().for_each(|lane| apply_to(lane, Change::ContextSave)),
            Change::Loss => self.lanes.iter_mut().for_each(|lane| apply_to(lane, Change::Loss)),
        }
    }

    /// Does what [`Slot::complete`] would for the first of `events`, for as long as they are plain cases, and gives the
    /// rest. In a plain case the open issue comes after at most one stall, and before at most one other mention.
    ///
    /// Stalls and lags come in no order that a predictor could learn, so nothing branches on them.
    #[inline(never)]
    fn complete_usual<'a>(&mut self, mut events: &'a [Event], mentions: &[u64], high_time: u64) -> &'a [Event] {
        let later_of = |first: u64, second: u64| select_unpredictable(first > second, first, second);
        while let Some((event, rest)) = events.split_first() {
            let Some((class, lag)) = self.usual[usize::from(event.op) % (2 * OPS)] else { break };
            let Some(lane) = self.lanes.get_mut(usize::from(event.slot)).filter(|lane| lane.room > 0) else { break };
            let Some(ahead) = mentions.get(lane.next..).and_then(<[u64]>::first_chunk::<LOOK_AHEAD>) else { break };
            let Some(trail) = &mut lane.slot.trail else { break };

            let first = Mention(ahead[0]);
            let has_stalled = first.state() == self.issue.stalled;
            let after_stall = |at: usize| Mention(select_unpredictable(has_stalled, ahead[at + 1], ahead[at]));
            let open = after_stall(0);
            let now = event.detail;
            if open.position() >= now {
                break;
            }
            let issue = high_time + open.low_time();
            if open.state() != self.issue.issued {
                if first.state() != self.issue.immediate || issue < lane.busy_until {
                    break;
                }
                trail.records.push(InstructionRecord::immediate(lane.busy_until, issue));
                lane.appended(1, issue + TURN);
                continue;
            }
            if first.low_time() + u64::from(has_stalled) > open.low_time() {
                break;
            }
            let mut has_issued_again = false;
            if after_stall(1).position() < now {
                if after_stall(2).position() < now || after_stall(1).state() == self.issue.immediate {
                    break;
                }
                has_issued_again = after_stall(1).state() == self.issue.issued;
            }

            // With no stall, the first mention is the issue itself.
            let mut start = later_of(high_time + first.low_time(), lane.busy_until);
            if issue < lane.busy_until {
                self.phase += u64::from(!has_issued_again);
                let free_from = trail.records.last_mut().map_or(0, |before| before.trim(issue));
                start = if has_stalled { free_from.max(high_time + first.low_time()) } else { issue };
            }
            let late = lateness(lag.into(), self.phase + lane.slot.simd);
            let end = later_of(later_of(event.time, issue + late) - late, start) + TURN;
            let record = InstructionRecord::new(class, start, later_of(issue, start) - start, end - start);
            trail.records.push(InstructionRecord { op: event.op, ..record });
            lane.appended(1 + usize::from(has_stalled), end);
            events = rest;
        }
        events
    }
}

impl Lane {
    /// Notes that the quick way has made one record, which ends at `end`, of this many mentions.
    #[inline(always)]
    fn appended(&mut self, mentions: usize, end: u64) {
        self.next += mentions;
        self.room -= 1;
        self.busy_until = end;
    }

    /// Tells the slot what issue tokens have said of it before the position `now`.
    fn catch_up(&mut self, lists: &IssueLists, rule: &IssueRule, now: u32, found: &mut Findings) {
        loop {
            let mention = Mention(lists.mentions[self.next]);
            if mention.position() >= now {
                return;
            }
            self.next += 1;
            let said = match mention.state() {
                state if state == rule.issued => Said::Issued,
                state if state == rule.immediate => Said::Immediate,
                state if state == rule.stalled => Said::Stalled,
                _ => continue,
            };
            self.slot.hear(said, lists.time_of(mention), found);
        }
    }

    /// Works out what the quick way goes by, after the slot has changed.
    fn take_stock(&mut self) {
        let (room, last_end) = self.slot.room_and_last_end().unwrap_or_default();
        self.room = room.try_into().unwrap_or(u32::MAX);
        self.busy_until = last_end;
    }
}
