//! Records where an instruction takes two tokens.
//!
//! An issue token says, for one SIMD and one turn, which slots began to stall, issued or ran an immediate. An instruction
//! token follows for each that issued, with its class. It belongs to the wave's oldest *open* issue, and often comes after
//! the wave's next one. So each slot has a queue of what issue tokens said, which its instruction tokens work off.
//!
//! [`Slot`] has the rules. Nearly every instruction is a plain case of them, which [`complete_usual`] takes
//! straight from the batch's lists.

use std::hint::select_unpredictable;

use super::events::Events;
use super::issue_lists::{IssueLists, LOOK_AHEAD};
use super::issue_slot::{Event, Slot, TURN, lateness};
use super::mention::{IssueRule, Mention, Said};
use super::record::Untimed;
use super::watcher::{Change, Watcher};
use super::{Findings, InstructionRecord, Trail};
use crate::analysis::plain::{Code, op};
use crate::analysis::traced::Numbering;
use crate::tables::meaning::{OpEffect, Role};
use crate::token::{Index, OPS, OpRule, Sealed};

/// The value that AMD's decoder starts its guess of the phase from.
const FIRST_PHASE: u64 = 3;

pub(super) struct IssueSlots {
    index: &'static Index,
    rules: Box<[OpRule; OPS]>,
    /// By an event's op.
    usual: Box<[Option<Usual>; op::COUNT]>,
    lanes: Vec<Lane>,
    /// A guess at the cycle, within a turn, on which the first SIMD issues. It ties all the waves of a stream together.
    phase: u64,
}

/// An instruction that does nothing but make a record.
#[derive(Clone, Copy)]
struct Usual {
    untimed: Untimed,
    lag: u32,
}

/// A slot, and its place in the batch.
struct Lane {
    /// The index of the first mention in its list that it has not taken in.
    next: usize,
    /// The quick way may append records while the trail has fewer than this. It is 0 in any unusual state.
    room: usize,
    /// The end of its wave's last record, if there is room.
    busy_until: u64,
    slot: Slot,
}

impl IssueSlots {
    pub(super) fn new(index: &'static Index, rules: Box<[OpRule; OPS]>, numbering: Numbering) -> Option<Self> {
        let usual_of = |op: usize| {
            let rule = rules.get(op).filter(|rule| rule.effect == OpEffect::Plain)?;
            let record = InstructionRecord { op: op as u16, ..InstructionRecord::new(rule.class?, 0, 0, 0) };
            Some(Usual { untimed: Untimed::of(record), lag: rule.cycles })
        };
        let lane =
            |number| Lane { next: 0, room: 0, busy_until: 0, slot: Slot::new(numbering.simd_and_slot(number).0) };
        IssueRule::of(index)?;
        Some(Self {
            index,
            usual: Box::new(std::array::from_fn(usual_of)),
            rules,
            lanes: (0..numbering.count()).map(lane).collect(),
            phase: FIRST_PHASE,
        })
    }

    pub(super) fn push(&mut self, events: &Events, watcher: &mut Watcher, found: &mut Findings) {
        let Events { in_order, positions, issues: lists, .. } = events;
        for (number, lane) in self.lanes.iter_mut().enumerate() {
            lane.next = lists.start_of(number);
        }
        let mut whole = in_order.whole.iter();
        let mut next = 0;
        loop {
            if let Some(high_time) = lists.only_high_time() {
                let rest = (&in_order.codes[next..], &in_order.times[next..], &positions[next..]);
                next += complete_usual(&mut self.lanes, &self.usual, &mut self.phase, rest, &lists.mentions, high_time);
            }
            let Some(code) = in_order.codes.get(next) else { break };
            let event = Event { time: in_order.times[next], slot: code.slot(), op: code.op() };
            let now = positions[next];
            next += 1;
            if usize::from(event.op) < OPS {
                self.complete(&event, now, lists, watcher, found);
            } else if event.op == op::WHOLE {
                let token = whole.next().expect("each such event has its token");
                watcher.read(token, found, |change, _, found| self.apply(change, lists, now, found));
                // It may be an instruction token that is not plain.
                let bits = token.capture().unmasked() as u64;
                for role in self.index.roles(bits) {
                    if let Role::Instruction { simd, wave, op } = role {
                        let slot = watcher.numbering.number(simd.of(bits), wave.of(bits));
                        self.complete(&Event { slot, op: op.of(bits) as u16, ..event }, now, lists, watcher, found);
                    }
                }
            }
        }
        for lane in &mut self.lanes {
            lane.catch_up(lists, Mention::LAST_POSITION, found);
            lane.take_stock();
        }
    }

    /// `now` is the position of the event's token.
    fn complete(&mut self, event: &Event, now: u32, lists: &IssueLists, watcher: &mut Watcher, found: &mut Findings) {
        let lane = &mut self.lanes[usize::from(event.slot)];
        lane.catch_up(lists, now, found);
        lane.slot.complete(event, &self.rules[usize::from(event.op) % OPS], &mut self.phase, watcher, found);
        lane.take_stock();
    }

    pub(super) fn finish(&mut self, found: &mut Findings) -> Vec<Trail> {
        self.lanes.iter_mut().filter_map(|lane| lane.slot.vacate(found)).collect()
    }

    /// `now` is the position of the token that tells of `change`.
    fn apply(&mut self, change: Change, lists: &IssueLists, now: u32, found: &mut Findings) {
        let mut apply_to = |lane: &mut Lane, change| {
            lane.catch_up(lists, now, found);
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
}

/// Does what [`Slot::complete`] would for the first events, for as long as they are plain cases, and returns how many
/// those were. In a plain case the open issue comes after at most one stall, and before at most one other mention.
///
/// Stalls and lags come in no order that a predictor could learn, so nothing branches on them.
#[inline(never)]
fn complete_usual(
    lanes: &mut [Lane],
    usual: &[Option<Usual>; op::COUNT],
    phase: &mut u64,
    (codes, times, positions): (&[Code], &[u64], &[u32]),
    mentions: &[[u32; 2]],
    high_time: u64,
) -> usize {
    let later_of = |first: u64, second: u64| select_unpredictable(first > second, first, second);
    let times = &times[..codes.len()];
    let positions = &positions[..codes.len()];
    let Some(last_next) = mentions.len().checked_sub(LOOK_AHEAD) else { return 0 };
    let mut done = 0;
    while done < codes.len() {
        let code = codes[done];
        let now = positions[done];
        let Some(Some(usual)) = usual.get(usize::from(code.op())) else { break };
        let Some(lane) = lanes.get_mut(usize::from(code.slot())) else { break };
        let Some(Trail { records, .. }) = &mut lane.slot.trail else { break };
        // With the second test, this loop needs no call to grow the vector.
        if records.len() >= lane.room || records.len() == records.capacity() || lane.next > last_next {
            break;
        }
        // SAFETY: `lane.next` is at most `last_next`, which has that many mentions from it on.
        let ahead = unsafe { mentions.get_unchecked(lane.next..lane.next + LOOK_AHEAD) };

        let first = Mention::new(ahead[0]);
        let stalls = usize::from(first.says(Said::Stalled));
        let [open, second, third] = [0, 1, 2].map(|after| Mention::new(ahead[stalls + after]));
        // With no stall, the first mention is the issue itself.
        let first_time = high_time + first.low_time();
        if !open.says_before(Said::Issued, now) {
            if !first.says_before(Said::Immediate, now) || first_time < lane.busy_until {
                break;
            }
            records.push(InstructionRecord::immediate(lane.busy_until, first_time));
            lane.next += 1;
            lane.busy_until = first_time + TURN;
            continue;
        }
        let issue = high_time + open.low_time();
        if second.says_before(Said::Immediate, now) || third.is_before(now) || first_time + stalls as u64 > issue {
            break;
        }
        if issue < lane.busy_until {
            // Cut short, the record before nearly always leaves a plain case.
            let Some(before) = records.last_mut().filter(|before| before.start + TURN <= issue) else { break };
            *phase += u64::from(!second.says_before(Said::Issued, now));
            lane.busy_until = before.trim(issue);
            continue;
        }

        let start = later_of(first_time, lane.busy_until);
        let late = lateness(usual.lag, *phase + lane.slot.simd);
        let end = later_of(times[done], issue + late) - late + TURN;
        records.push(usual.untimed.timed(start, issue - start, end - start));
        lane.next += 1 + stalls;
        lane.busy_until = end;
        done += 1;
    }
    done
}

impl Lane {
    /// Tells the slot what issue tokens have said of it before the position `now`.
    fn catch_up(&mut self, lists: &IssueLists, now: u32, found: &mut Findings) {
        loop {
            let mention = Mention::new(lists.mentions[self.next]);
            if !mention.is_before(now) {
                return;
            }
            self.next += 1;
            if let Some(said) =
                [Said::Stalled, Said::Issued, Said::Immediate].into_iter().find(|&said| mention.says(said))
            {
                self.slot.hear(said, lists.time_of(mention), found);
            }
        }
    }

    /// Works out what the quick way goes by, after the slot has changed.
    fn take_stock(&mut self) {
        (self.room, self.busy_until) = self.slot.room_and_last_end().unwrap_or_default();
    }
}
