//! What a batch's issue tokens say, sorted by slot.
//!
//! Keeping these apart from the instruction tokens spares the ordered step a branch on each token's kind, which no
//! predictor could learn.

use super::events::{LATEST_TIME, Numbering};
use super::prepare::{Batch, Seen};
use crate::kernel::{Columns, Filter};
use crate::tables::meaning::{Condition, Narrow, Role};
use crate::token::{Index, Sealed};

/// A list ends with this many of [`Mention::END`], so that one can look as far ahead with one check.
pub(super) const LOOK_AHEAD: usize = 4;
/// An issue token has room for 16 slots, and the generator admits 8 SIMDs. The next 16 places of each stand for no slot.
const PLACES_PER_SIMD: usize = 32;
const PLACES: usize = 8 * PLACES_PER_SIMD;

/// What one issue token says of one slot, in a word: from the top, the low half of its time, its position in the batch,
/// and the slot's state.
#[derive(Clone, Copy)]
pub(super) struct Mention(pub(super) u64);

impl Mention {
    /// It comes after every position, and its state is the one that says nothing.
    const END: u64 = (u32::MAX << 2) as u64;

    #[inline(always)]
    pub(super) fn state(self) -> u32 {
        self.0 as u32 % 4
    }

    #[inline(always)]
    pub(super) fn position(self) -> u32 {
        self.0 as u32 / 4
    }

    #[inline(always)]
    pub(super) fn low_time(self) -> u64 {
        self.0 >> u32::BITS
    }
}

/// The generation's issue token. If it has several, records are made from the first.
#[derive(Clone, Copy)]
pub(super) struct IssueRule {
    row: u8,
    when: Condition,
    simd: Narrow,
    states: Narrow,
    pub(super) issued: u32,
    pub(super) immediate: u32,
    /// No state has this value, if the spec gives none for a stall.
    pub(super) stalled: u32,
}

impl IssueRule {
    pub(super) fn of(index: &Index) -> Option<Self> {
        index.meaning.rules.iter().find_map(|rule| {
            let Role::Issue { simd, slots: states, issued, immediate, stalled } = rule.role else { return None };
            let stalled = stalled.unwrap_or(u32::MAX);
            Some(Self { row: rule.row, when: rule.when, simd, states, issued, immediate, stalled })
        })
    }

    pub(super) fn filter(&self, index: &Index) -> Filter {
        let is_own = |key| index.rules(key).iter().any(|rule| rule.row == self.row);
        Filter::of_flags(|key| if is_own(key) { Filter::ALWAYS } else { 0 })
    }

    /// Whether every token of the row is an issue token, whose head has all that it says.
    fn is_plain(&self) -> bool {
        let end = |field: Narrow| u32::from(field.start) + field.width();
        self.when.mask == 0 && self.when.holds(0) && end(self.simd).max(end(self.states)) <= Columns::HEAD_BITS
    }
}

/// A list of [`Mention`]s for each slot, all in one array.
#[derive(Default)]
pub(super) struct IssueLists {
    /// Each list has room for a mention by every token. The system supplies only the pages that are used.
    pub(super) mentions: Vec<u64>,
    room: usize,
    /// The positions from which the high half of the time has each value.
    high_times: Vec<(u32, u64)>,
}

impl IssueLists {
    /// Where the list of the slot with this number starts.
    pub(super) fn start_of(&self, slot: usize) -> usize {
        (1 + slot) * self.room
    }

    /// What to add to a low half to get a time, if that is the same for the whole batch.
    pub(super) fn only_high_time(&self) -> Option<u64> {
        if let [(_, high)] = self.high_times[..] { Some(high) } else { None }
    }

    pub(super) fn time_of(&self, mention: Mention) -> u64 {
        let later = self.high_times.partition_point(|&(from, _)| from <= mention.position());
        self.high_times[later - 1].1 + mention.low_time()
    }

    /// Replaces the lists with those of the tokens in `rows`.
    #[inline(never)]
    pub(super) fn fill(&mut self, batch: &(impl Batch + ?Sized), rows: &[u32], rule: IssueRule, numbering: Numbering) {
        /// Few tokens are about more slots than this. So this many mentions are always written, with no branch on their
        /// number, and those that are too many go to a place before the lists.
        const USUAL_MOST: usize = 3;
        const SPARE_SLOTS: u64 = 0b01_0101 << u32::BITS;
        const LOW_BITS: u64 = 0x5555_5555;

        if self.room < rows.len() + LOOK_AHEAD {
            // The odd cache line keeps the ends of the lists from all competing for one set of the cache.
            self.room = (rows.len() + LOOK_AHEAD).next_power_of_two() + 8;
            self.mentions = vec![0; self.start_of(numbering.count())];
        }
        let place_of = |slot: usize| {
            let (simd, slot) = numbering.simd_and_slot(slot);
            (usize::from(slot) < PLACES_PER_SIMD / 2).then(|| usize::from(simd) * PLACES_PER_SIMD + usize::from(slot))
        };
        let mut ends = [0; PLACES];
        for slot in 0..numbering.count() {
            place_of(slot).into_iter().for_each(|place| ends[place] = self.start_of(slot));
        }

        self.high_times.clear();
        let mut high_time = u64::MAX;
        let is_plain = rule.is_plain();
        let mentions = &mut self.mentions[..];
        for seen in batch.read(rows) {
            let bits = if is_plain { seen.head().into() } else { whole_if_issue(seen, rule.when) };
            let time = seen.time().min(LATEST_TIME);
            if time >> u32::BITS != high_time {
                high_time = time >> u32::BITS;
                note_high_time(&mut self.high_times, seen.position(), high_time << u32::BITS);
            }
            let blank = (time << u32::BITS) | (u64::from(seen.position()) << 2);
            let first_place = rule.simd.of(bits) as usize * PLACES_PER_SIMD;
            let states = u64::from(rule.states.of(bits));
            let mut add_lowest = |slots: u64| {
                let bit = slots.trailing_zeros() as usize % 64;
                let end = &mut ends[(first_place + bit / 2) % PLACES];
                mentions[*end] = blank | ((states >> bit) % 4);
                *end += 1 - bit / 32;
                slots & (slots - 1)
            };
            let mut slots = ((states | (states >> 1)) & LOW_BITS) | SPARE_SLOTS;
            for _ in 0..USUAL_MOST {
                slots = add_lowest(slots);
            }
            while slots as u32 != 0 {
                slots = add_lowest(slots);
            }
        }
        for slot in 0..numbering.count() {
            let end = place_of(slot).map_or(self.start_of(slot), |place| ends[place]);
            self.mentions[end..][..LOOK_AHEAD].fill(Mention::END);
        }
    }
}

/// The token's bits, or else bits that say nothing of any slot.
#[cold]
fn whole_if_issue(seen: impl Seen, when: Condition) -> u64 {
    Some(seen.token().capture().unmasked() as u64).filter(|&bits| when.holds(bits)).unwrap_or(0)
}

#[cold]
fn note_high_time(high_times: &mut Vec<(u32, u64)>, position: u32, high: u64) {
    high_times.push((position, high));
}
