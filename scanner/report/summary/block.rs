//! A few hundred tokens on their way from columns to counts.
//!
//! Each step is a loop of its own. In one loop, the chain of loads from a row to its slot's counts would be too long for
//! the CPU to overlap one token with the next.

use super::issue::Packed;
use super::plain::{Plain, Shares};
use crate::analysis::recent_waves::ShortList;
use crate::kernel::RowReader;

pub(super) struct Block {
    heads: [u32; Self::LEN],
    pub(super) times: [u64; Self::LEN],
    pub(super) instructions: [Packed; Self::LEN],
    /// The tokens that use the list of recent waves, each with its index in the block.
    list_users: [(u16, Shares); Self::LEN],
    list_user_count: usize,
}

impl Block {
    /// With this many tokens it stays in the nearest cache.
    pub(super) const LEN: usize = 512;

    pub(super) fn new() -> Self {
        Self {
            heads: [0; _],
            times: [0; _],
            instructions: [Packed::NOT_PLAIN; _],
            list_users: [Default::default(); _],
            list_user_count: 0,
        }
    }

    /// Fills in the times and instructions of `rows`. If `HAS_LIST`, [`follow`](Self::follow) must complete them.
    #[inline(never)]
    pub(super) fn read<const HAS_LIST: bool>(&mut self, plain: &Plain, reader: &mut RowReader, rows: &[u32]) {
        reader.gather(rows, &mut self.heads, &mut self.times);
        let mut users = 0;
        for (index, (instruction, &head)) in self.instructions.iter_mut().zip(&self.heads[..rows.len()]).enumerate() {
            let shares = plain.shares(head);
            let meaning = plain.meaning(shares);
            *instruction = shares.packed(meaning);
            if HAS_LIST {
                // Every token is written, which spares a branch. Only the users are kept.
                self.list_users[users % Self::LEN] = (index as u16, shares);
                users += usize::from(meaning.uses_list);
            }
        }
        self.list_user_count = users;
    }

    /// Takes `list` through the tokens, and gives them the waves that they name by it.
    ///
    /// A token that names an empty entry counts for no slot. With `stops_at_empty` it stops there, and gives its index.
    #[inline(never)]
    pub(super) fn follow(&mut self, plain: &Plain, list: &mut ShortList, stops_at_empty: bool) -> Option<usize> {
        let mut waves = *list;
        for &(index, shares) in &self.list_users[..self.list_user_count] {
            let meaning = plain.meaning(shares);
            let wave = waves.apply(meaning.position, meaning.touches, shares.wave()) & meaning.listed;
            let instruction = &mut self.instructions[usize::from(index) % Self::LEN];
            if wave != ShortList::EMPTY {
                *instruction = instruction.in_wave(wave);
            } else if stops_at_empty {
                return Some(index.into());
            } else {
                *instruction = instruction.unplaced();
            }
        }
        *list = waves;
        None
    }
}
