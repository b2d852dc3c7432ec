//! What a batch of tokens says, as small events that are each about one wave slot.

use super::issue_lists::IssueLists;
use crate::analysis::plain::{Code, Opening, op};
use crate::kernel::{Kernel, Picked};
use crate::token::Token;

/// Only a damaged stream's clock gets this far. Later times are cut to it, so that no sum of a few times overflows.
pub(super) const LATEST_TIME: u64 = 1 << 60;
/// In place of a slot's number: the next of [`Events::list_tokens`] that names no wave gives it.
pub(super) const BY_LIST: u16 = u16::MAX;
/// A ready mark is moved ahead of this many events one by one, and of more by sorting. A real cycle has a handful.
const FURTHEST_MOVE: usize = 256;

/// What one batch of tokens says.
#[derive(Default)]
pub(crate) struct Events {
    pub(super) in_order: EventList,
    /// Where slots have lists of their own: those lists, and the position in the batch of each event's token.
    pub(super) issues: IssueLists,
    pub(super) positions: Vec<u32>,
    /// The events that have yet to get the slots which they name by the list of recent waves, where tokens are plain.
    pub(super) opening: Opening,
    /// The tokens that bear on the list of recent waves, where those are not plain. Each comes with the number of its
    /// events whose slot is [`BY_LIST`].
    pub(super) list_tokens: Vec<(Token, usize)>,
    pub(super) picked: Box<Picked>,
    /// The backend that read the batch.
    pub(super) backend: Option<Kernel>,
}

/// Events, each of which is a code and a time.
#[derive(Default)]
pub(super) struct EventList {
    pub(super) codes: Vec<Code>,
    pub(super) times: Vec<u64>,
    /// The token of each event whose op is [`op::WHOLE`].
    pub(super) whole: Vec<Token>,
}

/// Successive events of an [`EventList`].
#[derive(Clone, Copy)]
pub(super) struct EventSlice<'a> {
    pub(super) codes: &'a [Code],
    pub(super) times: &'a [u64],
    pub(super) whole: &'a [Token],
}

impl Events {
    /// Among these are all the batch's tokens that state a fact.
    pub(crate) fn whole_tokens(&self) -> &[Token] {
        &self.in_order.whole
    }
}

impl EventList {
    pub(super) fn as_slice(&self) -> EventSlice<'_> {
        EventSlice { codes: &self.codes, times: &self.times, whole: &self.whole }
    }

    pub(super) fn clear(&mut self) {
        self.codes.clear();
        self.times.clear();
        self.whole.clear();
    }

    pub(super) fn push(&mut self, code: Code, time: u64) {
        self.codes.push(code);
        self.times.push(time);
    }

    pub(super) fn extend(&mut self, events: EventSlice) {
        self.codes.extend_from_slice(events.codes);
        self.times.extend_from_slice(events.times);
        self.whole.extend_from_slice(events.whole);
    }

    /// Moves each ready mark `lead` cycles back in time, and then ahead of the events that are later.
    pub(super) fn move_ready_marks(&mut self, lead: u64) {
        let mut latest = 0;
        let mut are_moved = true;
        for index in 0..self.codes.len().min(self.times.len()) {
            let is_mark = [op::READY, op::READY + op::EACH].contains(&self.codes[index].op());
            let time = self.times[index].saturating_sub(lead * u64::from(is_mark));
            self.times[index] = time;
            if is_mark & (time < latest) {
                are_moved = are_moved && self.move_ahead(index);
            }
            latest = self.times[index];
        }
        if !are_moved {
            let mut events = Vec::from_iter(self.times.drain(..).zip(self.codes.drain(..)));
            events.sort_by_key(|&(time, _)| time);
            (self.times, self.codes) = events.into_iter().unzip();
        }
    }

    /// Moves an event ahead of those that are later, and gives whether it has passed them all.
    fn move_ahead(&mut self, index: usize) -> bool {
        let code = self.codes[index];
        let time = self.times[index];
        let mut place = index;
        while place > index.saturating_sub(FURTHEST_MOVE) && self.times[place - 1] > time {
            self.codes[place] = self.codes[place - 1];
            self.times[place] = self.times[place - 1];
            place -= 1;
        }
        self.codes[place] = code;
        self.times[place] = time;
        index - place < FURTHEST_MOVE
    }
}

impl EventSlice<'_> {
    pub(super) fn split_at(self, count: usize) -> (Self, Self) {
        let codes = self.codes.split_at(count);
        let times = self.times.split_at(count);
        let whole_in = |codes: &[Code]| codes.iter().filter(|code| code.op() == op::WHOLE).count();
        // Only the shorter side is looked through.
        let first_whole = if count < codes.1.len() { whole_in(codes.0) } else { self.whole.len() - whole_in(codes.1) };
        let whole = self.whole.split_at(first_whole);
        (
            Self { codes: codes.0, times: times.0, whole: whole.0 },
            Self { codes: codes.1, times: times.1, whole: whole.1 },
        )
    }
}
