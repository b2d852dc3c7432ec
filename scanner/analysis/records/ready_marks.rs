//! Records where an instruction takes one token, which comes when it issues.
//!
//! A wave that could issue but must wait its turn is first marked *ready*, and the time from that mark is its stall. A
//! wave stays in its slot after its end, until the next launch there, since its tokens can come late.

use super::events::{BY_LIST, EventList, EventSlice, Events};
use super::ready_slot::{Action, Slot};
use super::watcher::{Change, Watcher};
use super::{Findings, Trail};
use crate::analysis::RecentWaves;
use crate::analysis::plain::{Code, Plain, op, set_bits};
use crate::analysis::recent_waves::ShortList;
use crate::analysis::traced::Numbering;
use crate::kernel::Kernel;
use crate::token::{Arch, Header, Switch};

/// The most events of one cycle that wait for the next batch. A real cycle has a handful.
const HOLD_LIMIT: usize = 4096;

pub(super) struct ReadyMarks {
    /// By an event's op.
    actions: Box<[Action; op::COUNT]>,
    slots: Vec<Option<Slot>>,
    recent: Option<Recent>,
    /// How many cycles before its token a ready mark takes effect.
    ready_lead: u64,
    /// The last events so far, which a ready mark in the next batch may have to come before.
    held: EventList,
}

/// The list of recent waves, for plain tokens and for whole ones. A generation uses one or the other.
struct Recent {
    plain: Plain,
    short_list: ShortList,
    whole: RecentWaves,
}

impl Recent {
    /// Gives the events the slots that they name by the list.
    fn follow(&mut self, events: &mut Events) {
        let codes = &mut events.in_order.codes;
        let backend = events.backend.unwrap_or_else(Kernel::best);
        self.plain.follow_list(backend, &mut self.short_list, &mut codes[..events.opening.len], false);
        self.short_list.append(events.opening.rest);

        let mut unnamed = codes.iter_mut().filter(|code| code.slot() == BY_LIST && code.op() <= op::IMMEDIATE);
        for (token, count) in &events.list_tokens {
            let slot = self.whole.follow(token).and_then(|slot| slot.try_into().ok()).unwrap_or(Code::NO_SLOT);
            unnamed.by_ref().take(*count).for_each(|code| *code = Code::new(slot, code.op()));
        }
    }
}

impl ReadyMarks {
    pub(super) fn new(arch: Arch, header: Option<Header>, numbering: Numbering) -> Self {
        let index = arch.meaning();
        let recent = |whole| Recent { plain: Plain::new(arch, numbering), short_list: ShortList::NEW, whole };
        Self {
            actions: Action::all(&*index.op_rules(header)),
            slots: (0..numbering.count()).map(|_| None).collect(),
            recent: RecentWaves::new(arch).map(recent),
            ready_lead: index.meaning.records.ready_lead,
            held: EventList::default(),
        }
    }

    pub(super) fn push(&mut self, events: &mut Events, watcher: &mut Watcher, found: &mut Findings) {
        if let Some(recent) = &mut self.recent {
            recent.follow(events);
        }
        let mut rest = events.in_order.as_slice();
        if let Some(&last_held) = self.held.times.last() {
            let rivals;
            (rivals, rest) = rest.split_at(rest.times.iter().take_while(|&&time| time <= last_held).count());
            self.held.extend(rivals);
            // They have had their lead.
            self.held.move_ready_marks(0);
            if rest.times.is_empty() && self.held.times.len() < HOLD_LIMIT {
                return;
            }
            self.release(watcher, found);
        }
        let last_time = rest.times.last().copied().unwrap_or(0);
        let unsure = rest.times.iter().rev().take_while(|&time| time + self.ready_lead > last_time);
        let unsure = if self.ready_lead == 0 { 0 } else { unsure.take(HOLD_LIMIT).count() };
        let (sure, unsure) = rest.split_at(rest.times.len() - unsure);
        self.take_all(sure, watcher, found);
        self.held.extend(unsure);
    }

    pub(super) fn finish(&mut self, watcher: &mut Watcher, found: &mut Findings) -> Vec<Trail> {
        self.release(watcher, found);
        self.slots.iter_mut().filter_map(|slot| Some(slot.take()?.trail)).collect()
    }

    fn release(&mut self, watcher: &mut Watcher, found: &mut Findings) {
        let held = std::mem::take(&mut self.held);
        self.take_all(held.as_slice(), watcher, found);
    }

    fn take_all(&mut self, events: EventSlice, watcher: &mut Watcher, found: &mut Findings) {
        let mut whole = events.whole.iter();
        let mut next = 0;
        loop {
            next += take_usual(&mut self.slots, &self.actions, &events.codes[next..], &events.times[next..]);
            let Some(code) = events.codes.get(next) else { return };
            let time = events.times[next];
            next += 1;
            if code.op() == op::WHOLE {
                let token = whole.next().expect("each such event has its token");
                watcher.read(token, found, |change, watcher, found| self.apply(change, watcher, found));
            } else if [op::IMMEDIATE + op::EACH, op::READY + op::EACH].contains(&code.op()) {
                set_bits(code.slot().into()).for_each(|slot| self.take(slot, code.op() - op::EACH, time, found));
            } else {
                self.take(code.slot().into(), code.op(), time, found);
            }
        }
    }

    #[inline]
    fn take(&mut self, slot: usize, op: u16, time: u64, found: &mut Findings) {
        let action = &self.actions[usize::from(op)];
        if let Some(Some(slot)) = self.slots.get_mut(slot)
            && !slot.take_if_usual(time, action)
        {
            slot.take(time, action, found);
        }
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
                    slot.switch(time, switch, found);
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

/// Takes in events for as long as each is just a step of its wave, and returns how many those were.
#[inline(never)]
fn take_usual(slots: &mut [Option<Slot>], actions: &[Action; op::COUNT], codes: &[Code], times: &[u64]) -> usize {
    let times = &times[..codes.len()];
    for index in 0..codes.len() {
        let code = codes[index];
        let Some(Some(slot)) = slots.get_mut(usize::from(code.slot())) else { return index };
        if !slot.take_if_usual(times[index], &actions[usize::from(code.op())]) {
            return index;
        }
    }
    codes.len()
}
