//! What a batch's issue tokens say, sorted by slot.
//!
//! Keeping these apart from the instruction tokens spares the ordered step a branch on each token's kind, which no
//! predictor could learn.

use super::events::LATEST_TIME;
use super::issue_block::{Block, PLACES, SLOTS_PER_SIMD, USUAL_MOST};
use super::mention::{IssueRule, Mention};
use super::prepare::Batch;
use crate::analysis::traced::Numbering;
use crate::kernel::{Filter, Picked};
use crate::tables::meaning::Condition;
use crate::token::{Index, Sealed, Token};

/// A list ends with this many of [`Mention::END`], so that one can look as far ahead with one check.
pub(super) const LOOK_AHEAD: usize = 4;

/// What [`IssueLists`] are filled from.
pub(super) struct IssueTokens {
    rule: IssueRule,
    filter: Filter,
    numbering: Numbering,
}

impl IssueTokens {
    pub(super) fn of(index: &Index, numbering: Numbering) -> Option<Self> {
        IssueRule::of(index).map(|rule| Self { rule, filter: rule.filter(index), numbering })
    }
}

/// A list of [`Mention`]s for each slot, all in one array.
#[derive(Default)]
pub(super) struct IssueLists {
    /// Each list has room for a mention by every token. The system supplies only the pages that are used.
    pub(super) mentions: Vec<[u32; 2]>,
    room: usize,
    /// The positions from which the high half of the time has each value.
    high_times: Vec<(u32, u64)>,
    block: Option<Box<Block>>,
}

impl IssueLists {
    /// Where the list of the slot with this number starts.
    pub(super) fn start_of(&self, slot: usize) -> usize {
        (USUAL_MOST + slot) * self.room
    }

    /// What to add to a low half to get a time, if that is the same for the whole batch.
    pub(super) fn only_high_time(&self) -> Option<u64> {
        if let [(_, high)] = self.high_times[..] { Some(high) } else { None }
    }

    pub(super) fn time_of(&self, mention: Mention) -> u64 {
        let later = self.high_times.partition_point(|&(from, _)| !mention.is_before(from));
        self.high_times[later - 1].1 + mention.low_time()
    }

    /// Replaces the lists with those of the batch's issue tokens.
    pub(super) fn fill(&mut self, batch: &(impl Batch + ?Sized), wanted: &IssueTokens, picked: &mut Picked) {
        /// Enough for any batch but one that had to wait for a timestamp.
        const FIRST_ROOM: usize = 1 << 14;
        let mut tokens = batch.len().min(FIRST_ROOM - LOOK_AHEAD);
        loop {
            if self.room < tokens + LOOK_AHEAD {
                // The odd cache line keeps the ends of the lists from all competing for one set of the cache.
                self.room = (tokens + LOOK_AHEAD).next_power_of_two() + 8;
                self.mentions = vec![[0; 2]; self.start_of(wanted.numbering.count())];
            }
            tokens = self.fill_if_room(batch, wanted, picked);
            if tokens + LOOK_AHEAD <= self.room {
                return;
            }
        }
    }

    /// Returns how many tokens passed. The lists are complete only if they have room for as many mentions.
    fn fill_if_room(&mut self, batch: &(impl Batch + ?Sized), wanted: &IssueTokens, picked: &mut Picked) -> usize {
        let IssueTokens { rule, ref filter, numbering } = *wanted;
        let place_of = |slot: usize| {
            let (simd, slot) = numbering.simd_and_slot(slot);
            (u32::from(slot) < SLOTS_PER_SIMD).then(|| usize::from(simd) * SLOTS_PER_SIMD as usize + usize::from(slot))
        };
        let mut ends = [0; 256];
        for slot in 0..numbering.count() {
            place_of(slot).into_iter().for_each(|place| ends[place] = self.start_of(slot));
        }

        self.high_times.clear();
        let block = self.block.get_or_insert_with(|| Box::new(Block::new()));
        let mut token_at = batch.tokens();
        let mut tokens = 0;
        batch.pick(filter, picked, |picked| {
            tokens += picked.rows().len();
            if tokens + LOOK_AHEAD > self.room {
                return;
            }
            if !rule.is_plain() {
                block.cut_from(rule, picked.rows().iter().map(|&row| bits_if_issue(token_at(row), rule.when)));
            }
            (0..USUAL_MOST).for_each(|spare| ends[PLACES + spare] = spare * self.room);
            batch.backend().run(
                #[inline(always)]
                || {
                    note_high_times(&mut self.high_times, picked);
                    block.read(rule, picked);
                },
            );
            block.distribute(picked.rows(), rule, &mut ends, &mut self.mentions);
        });
        for slot in 0..numbering.count() {
            let end = place_of(slot).map_or(self.start_of(slot), |place| ends[place]);
            self.mentions[end..][..LOOK_AHEAD].fill(Mention::END);
        }
        tokens
    }
}

/// The token's bits, or else bits that say nothing of any slot.
fn bits_if_issue(token: Token, when: Condition) -> u64 {
    Some(token.capture().unmasked() as u64).filter(|&bits| when.holds(bits)).unwrap_or(0)
}

/// Notes where the high half of the time changes, which is seldom.
#[inline(always)]
fn note_high_times(high_times: &mut Vec<(u32, u64)>, picked: &Picked) {
    const HIGH_HALF: u64 = u64::MAX << u32::BITS;
    let mut latest = high_times.last().map_or(u64::MAX, |&(_, high)| high);
    if picked.times().iter().fold(0, |changes, time| changes | (time & HIGH_HALF) ^ latest) == 0 {
        return;
    }
    for (&time, &position) in picked.times().iter().zip(picked.rows()) {
        let high = time.min(LATEST_TIME) & HIGH_HALF;
        if high != latest {
            high_times.push((position, high));
            latest = high;
        }
    }
}
