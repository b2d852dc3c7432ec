//! Counts which instructions one wait took.

use std::collections::BTreeMap;
use std::ops::AddAssign;

/// How often a wait took one instruction, and that instruction's part of the wait's stall.
#[derive(Clone, Copy, Default)]
pub(super) struct Share {
    pub(super) times: u64,
    pub(super) cycles: u64,
}

impl AddAssign for Share {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.times += other.times;
        self.cycles = self.cycles.wrapping_add(other.cycles);
    }
}

/// In a loop, a wait takes the same instructions time after time. So such a streak is counted as a whole, and shared out
/// only when it ends. Instructions are known by their numbers in the program.
#[derive(Default)]
pub(super) struct Takings {
    latest: Vec<u32>,
    streak: Share,
    earlier: BTreeMap<u32, Share>,
}

impl Takings {
    #[inline]
    pub(super) fn add(&mut self, taken: &[u32], stall: u64) {
        // These are too short to be worth a call to compare them.
        if taken.len() != self.latest.len() || taken.iter().zip(&self.latest).any(|(now, before)| now != before) {
            self.begin_streak(taken);
        }
        self.streak += Share { times: 1, cycles: stall };
    }

    #[inline(never)]
    fn begin_streak(&mut self, taken: &[u32]) {
        for (number, share) in shared_out(&self.latest, std::mem::take(&mut self.streak)) {
            *self.earlier.entry(number).or_default() += share;
        }
        taken.clone_into(&mut self.latest);
    }

    /// An instruction can come more than once.
    pub(super) fn shares(&self) -> impl Iterator<Item = (u32, Share)> {
        self.earlier.iter().map(|(&number, &share)| (number, share)).chain(shared_out(&self.latest, self.streak))
    }
}

/// Even shares of the cycles. What is left over goes to the newest instructions, a cycle each.
fn shared_out(taken: &[u32], streak: Share) -> impl Iterator<Item = (u32, Share)> {
    let count = taken.len() as u64;
    let share = move |position: u64| streak.cycles / count + u64::from(position >= count - streak.cycles % count);
    taken.iter().zip(0..).map(move |(&number, position)| (number, Share { cycles: share(position), ..streak }))
}
