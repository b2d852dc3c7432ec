//! Takes issue tokens apart into [mentions](super::mention::Mention), and appends those to the slots' lists.

use super::events::LATEST_TIME;
use super::mention::IssueRule;
use crate::analysis::instruction::mentioned_slots;
use crate::analysis::plain::{only_bit, set_bits};
use crate::kernel::Picked;

/// An issue token has room for 16 slots, and the generator admits 8 SIMDs.
pub(super) const SLOTS_PER_SIMD: u32 = 16;
/// A slot's **place** is its number, if every SIMD has that many. The spare lists' places come after these.
pub(super) const PLACES: usize = 8 * SLOTS_PER_SIMD as usize;
/// Few tokens are about more slots than this. So this many mentions are always written, with no branch on their number.
/// Each has a spare list, before the slots' lists, to go to if the token has too few.
pub(super) const USUAL_MOST: usize = 3;

/// A few hundred issue tokens, taken apart by vector code as far as it can.
pub(super) struct Block {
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
    pub(super) fn new() -> Self {
        Self { first_places: [0; _], states: [0; _], low_times: [0; _], places: [[0; _]; _], said: [[0; _]; _] }
    }

    pub(super) fn cut_from(&mut self, rule: IssueRule, tokens: impl Iterator<Item = u64>) {
        for (index, bits) in tokens.enumerate() {
            self.first_places[index] = rule.simd.of(bits) * SLOTS_PER_SIMD;
            self.states[index] = rule.states.of(bits);
        }
    }

    /// Tokens that are not plain must have been [cut](Self::cut_from).
    #[inline(always)]
    pub(super) fn read(&mut self, rule: IssueRule, picked: &Picked) {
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
            for (index, &position) in positions.iter().enumerate() {
                let states = self.states[index];
                let slots = mentioned_slots(states);
                let lowest = slots & slots.wrapping_neg();
                let bit = only_bit(lowest);
                let place = if slots == 0 { (PLACES + rank) as u32 } else { self.first_places[index] + bit / 2 };
                self.places[rank][index] = place;
                self.said[rank][index] = rule.said_by(states.wrapping_shr(bit)) | position;
                self.states[index] = states & !(3 * lowest);
            }
        }
    }

    /// Appends the mentions of the tokens, which have these positions, to the lists, which have these `ends` by place.
    #[inline(never)]
    pub(super) fn distribute(
        &self,
        positions: &[u32],
        rule: IssueRule,
        ends: &mut [usize; 256],
        mentions: &mut [[u32; 2]],
    ) {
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
                for bit in set_bits(mentioned_slots(states).into()) {
                    let end = &mut ends[(self.first_places[index] as usize + bit / 2) % 256];
                    mentions[*end] = [rule.said_by(states >> bit) | position, low_time];
                    *end += 1;
                }
            }
        }
    }
}
