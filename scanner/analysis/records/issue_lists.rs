//! What a batch's issue tokens say, sorted by slot.
//!
//! Keeping these apart from the instruction tokens spares the ordered step a branch on each token's kind, which no
//! predictor could learn.

use super::events::LATEST_TIME;
use super::prepare::Batch;
use crate::analysis::plain::{in_head, only_bit, set_bits};
use crate::analysis::traced::Numbering;
use crate::kernel::{Filter, Picked};
use crate::tables::meaning::{Condition, Narrow, Role};
use crate::token::{Index, Sealed, Token};

/// A list ends with this many of [`Mention::END`], so that one can look as far ahead with one check.
pub(super) const LOOK_AHEAD: usize = 4;
/// An issue token has room for 16 slots, and the generator admits 8 SIMDs.
const SLOTS_PER_SIMD: u32 = 16;
const PLACES: usize = 8 * SLOTS_PER_SIMD as usize;
/// Few tokens are about more slots than this. So this many mentions are always written, with no branch on their number.
/// Each has a spare list, before the slots' lists, to go to if the token has too few.
const USUAL_MOST: usize = 3;
/// The low bit of each slot's state.
const LOW_BITS: u32 = 0x5555_5555;

/// What an issue token says of a slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Said {
    Immediate = 0,
    Issued = 1,
    Stalled = 3,
}

/// In place of a [`Said`], for a state that the spec does not explain.
const NOTHING: u32 = 2;

/// What one issue token says of one slot.
#[derive(Clone, Copy)]
pub(super) struct Mention([u32; 2]);

impl Mention {
    /// What is said lies above the token's position in the batch, so that one comparison can test both.
    const SAID_SHIFT: u32 = 30;
    /// A position after those of all tokens.
    pub(super) const LAST_POSITION: u32 = (1 << Self::SAID_SHIFT) - 1;
    const END: [u32; 2] = [NOTHING << Self::SAID_SHIFT | Self::LAST_POSITION, 0];

    #[inline(always)]
    pub(super) fn new(entry: [u32; 2]) -> Self {
        Self(entry)
    }

    #[inline(always)]
    pub(super) fn says(self, said: Said) -> bool {
        self.0[0] >> Self::SAID_SHIFT == said as u32
    }

    #[inline(always)]
    pub(super) fn is_before(self, position: u32) -> bool {
        self.0[0] & Self::LAST_POSITION < position
    }

    #[inline(always)]
    pub(super) fn says_before(self, said: Said, position: u32) -> bool {
        self.0[0].wrapping_sub((said as u32) << Self::SAID_SHIFT) < position
    }

    /// The low half of its time.
    #[inline(always)]
    pub(super) fn low_time(self) -> u64 {
        self.0[1].into()
    }
}

/// The generation's issue token. If it has several, records are made from the first.
#[derive(Clone, Copy)]
pub(super) struct IssueRule {
    row: u8,
    when: Condition,
    simd: Narrow,
    states: Narrow,
    /// Two bits for each state: the number of what it [says](Said).
    said: u32,
}

impl IssueRule {
    pub(super) fn of(index: &Index) -> Option<Self> {
        index.meaning.rules.iter().find_map(|rule| {
            let Role::Issue { simd, slots: states, issued, immediate, stalled } = rule.role else { return None };
            let meanings = [(Some(issued), Said::Issued), (Some(immediate), Said::Immediate), (stalled, Said::Stalled)];
            let said_by =
                |state| meanings.iter().find(|(own, _)| *own == Some(state)).map_or(NOTHING, |&(_, said)| said as u32);
            let said = (0..4).map(|state| said_by(state) << (2 * state)).sum();
            Some(Self { row: rule.row, when: rule.when, simd, states, said })
        })
    }

    pub(super) fn filter(&self, index: &Index) -> Filter {
        let is_own = |key| index.rules(key).iter().any(|rule| rule.row == self.row);
        Filter::of_flags(|key| if is_own(key) { Filter::ALWAYS } else { 0 })
    }

    /// What the state in the two lowest bits says, in its place in a [`Mention`].
    #[inline(always)]
    fn said_by(&self, states: u32) -> u32 {
        self.said >> (2 * (states % 4)) << Mention::SAID_SHIFT
    }

    /// Whether every token of the row is an issue token, whose head has all that it says.
    fn is_plain(&self) -> bool {
        self.when.always_holds() && in_head(self.simd) && in_head(self.states)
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

    /// Replaces the lists with those of the batch's tokens that pass `filter`.
    pub(super) fn fill(
        &mut self,
        batch: &(impl Batch + ?Sized),
        filter: &Filter,
        picked: &mut Picked,
        rule: IssueRule,
        numbering: Numbering,
    ) {
        /// Enough for any batch but one that had to wait for a timestamp.
        const FIRST_ROOM: usize = 1 << 14;
        let mut tokens = batch.len().min(FIRST_ROOM - LOOK_AHEAD);
        loop {
            if self.room < tokens + LOOK_AHEAD {
                // The odd cache line keeps the ends of the lists from all competing for one set of the cache.
                self.room = (tokens + LOOK_AHEAD).next_power_of_two() + 8;
                self.mentions = vec![[0; 2]; self.start_of(numbering.count())];
            }
            tokens = self.fill_if_room(batch, filter, picked, rule, numbering);
            if tokens + LOOK_AHEAD <= self.room {
                return;
            }
        }
    }

    /// Returns how many tokens passed. The lists are complete only if they have room for as many mentions.
    fn fill_if_room(
        &mut self,
        batch: &(impl Batch + ?Sized),
        filter: &Filter,
        picked: &mut Picked,
        rule: IssueRule,
        numbering: Numbering,
    ) -> usize {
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

/// A few hundred issue tokens, taken apart by vector code as far as it can.
struct Block {
    /// The place of the SIMD's first slot.
    first_places: [u32; Picked::MOST],
    /// The slots' states, of which the usual mentions are then taken out.
    states: [u32; Picked::MOST],
    low_times: [u32; Picked::MOST],
    /// For each of the usual mentions: the place of its slot, and what it says with its position.
    places: [[u32; Picked::MOST]; USUAL_MOST],
    said: [[u32; Picked::MOST]; USUAL_MOST],
}

impl Block {
    fn new() -> Self {
        Self { first_places: [0; _], states: [0; _], low_times: [0; _], places: [[0; _]; _], said: [[0; _]; _] }
    }

    fn cut_from(&mut self, rule: IssueRule, tokens: impl Iterator<Item = u64>) {
        for (index, bits) in tokens.enumerate() {
            self.first_places[index] = rule.simd.of(bits) * SLOTS_PER_SIMD;
            self.states[index] = rule.states.of(bits);
        }
    }

    /// Tokens that are not plain must have been [cut](Self::cut_from).
    #[inline(always)]
    fn read(&mut self, rule: IssueRule, picked: &Picked) {
        let len = picked.rows().len().min(Picked::MOST);
        if rule.is_plain() {
            for (index, &head) in picked.heads()[..len].iter().enumerate() {
                self.first_places[index] = rule.simd.of_head(head) * SLOTS_PER_SIMD;
                self.states[index] = rule.states.of_head(head);
            }
        }
        for (low_time, &time) in self.low_times.iter_mut().zip(picked.times()) {
            *low_time = if time / LATEST_TIME == 0 { time as u32 } else { LATEST_TIME as u32 };
        }
        let positions = &picked.rows()[..len];
        for rank in 0..USUAL_MOST {
            for index in 0..len {
                let states = self.states[index];
                let slots = (states | states >> 1) & LOW_BITS;
                let lowest = slots & slots.wrapping_neg();
                let bit = only_bit(lowest);
                let place = if slots == 0 { (PLACES + rank) as u32 } else { self.first_places[index] + bit / 2 };
                self.places[rank][index] = place;
                self.said[rank][index] = rule.said_by(states.wrapping_shr(bit)) | positions[index];
                self.states[index] = states & !(3 * lowest);
            }
        }
    }

    /// Appends the mentions of the tokens, which have these positions, to the lists, which have these `ends` by place.
    #[inline(never)]
    fn distribute(&self, positions: &[u32], rule: IssueRule, ends: &mut [usize; 256], mentions: &mut [[u32; 2]]) {
        for (index, &position) in positions[..positions.len().min(Picked::MOST)].iter().enumerate() {
            let low_time = self.low_times[index];
            // A token's places all differ. Their ends are read before any is written, or each read would wait for a write.
            let places: [usize; USUAL_MOST] = std::array::from_fn(|rank| self.places[rank][index] as usize % 256);
            let found = places.map(|place| ends[place]);
            for rank in 0..USUAL_MOST {
                mentions[found[rank]] = [self.said[rank][index], low_time];
                ends[places[rank]] = found[rank] + 1;
            }
            let states = self.states[index];
            if states != 0 {
                for bit in set_bits(((states | states >> 1) & LOW_BITS).into()) {
                    let end = &mut ends[(self.first_places[index] as usize + bit / 2) % 256];
                    mentions[*end] = [rule.said_by(states >> bit) | position, low_time];
                    *end += 1;
                }
            }
        }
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
