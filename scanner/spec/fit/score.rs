//! What a reading of a trace finds for and against itself.

use std::ops::{AddAssign, Sub};

use super::{Contradictions, Sign};

/// What a guess knows enough to check. A spec with no token for a wave's start cannot be blamed for ends without one.
#[derive(Clone, Copy)]
pub(super) struct Checks {
    pub(super) knows_starts: bool,
    pub(super) knows_ends: bool,
    /// It has the token that says which slots issue, and the one that follows with the op.
    pub(super) knows_issues: bool,
}

impl Checks {
    pub(super) fn admits(self, sign: Sign) -> bool {
        match sign {
            Sign::UnknownKey | Sign::AbsurdTime | Sign::Impossible => true,
            Sign::StartInUsedSlot | Sign::EndWithoutStart | Sign::StartWithoutEnd => {
                self.knows_starts && self.knows_ends
            }
            Sign::InstructionWithoutWave => self.knows_starts,
            Sign::UnpairedIssue => self.knows_issues,
        }
    }
}

/// Counts of everything, whether or not a guess can be blamed for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Tally {
    /// By [`Sign`].
    pub(super) signs: [u64; Sign::ALL.len()],
    /// Tokens that could have been a contradiction, and were not.
    pub(super) confirmations: u64,
}

impl Tally {
    pub(super) fn contradictions(&self, checks: Checks) -> Contradictions {
        Contradictions(Sign::ALL.map(|sign| if checks.admits(sign) { self.signs[sign as usize] } else { 0 }))
    }

    pub(super) fn score(&self, checks: Checks) -> Score {
        let found = self.contradictions(checks);
        let count = |sign: Sign| found.0[sign as usize];
        Score {
            contradictions: found.total(),
            noise: count(Sign::UnknownKey) + count(Sign::AbsurdTime) + count(Sign::Impossible),
            unended: count(Sign::StartWithoutEnd),
            confirmations: self.confirmations,
        }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, more: Self) {
        self.signs.iter_mut().zip(more.signs).for_each(|(count, more)| *count += more);
        self.confirmations += more.confirmations;
    }
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        let signs = std::array::from_fn(|sign| self.signs[sign] - earlier.signs[sign]);
        Self { signs, confirmations: self.confirmations - earlier.confirmations }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Score {
    pub(super) contradictions: u64,
    /// Those of them that only misread bits cause. A trace that has lost tokens has the others too.
    noise: u64,
    /// Those of them that are waves with no end, of which a trace that is cut short has many.
    unended: u64,
    pub(super) confirmations: u64,
}

impl Score {
    /// Misread bits confirm a guess about as often as they contradict it, so a contradiction must count for more.
    const WEIGHT: i64 = 4;

    /// Lower is better. Counting contradictions alone would favour lengths that swallow the tokens after them.
    pub(super) fn badness(self) -> i64 {
        Self::WEIGHT * self.contradictions as i64 - self.confirmations as i64
    }

    /// Whether a change with this score is better than none, by more than luck.
    ///
    /// A length that swallows the next token hides that token's contradictions too. So a change must also bear out more
    /// tokens than before, or remove noise, or remove nearly everything. Waves with no end are left out of
    /// that, unless it `shortens` a token and so swallows no start.
    pub(super) fn improves_on(self, before: Self, shortens: bool) -> bool {
        let [after, before] = [self, before].map(|score| if shortens { score } else { score.without_unended() });
        let is_fewer = after.contradictions < before.contradictions && after.rate() < 0.9 * before.rate();
        let explains_more = after.confirmations > before.confirmations || after.noise < before.noise;
        let is_sound =
            (explains_more && after.noise <= before.noise) || 10 * after.contradictions < before.contradictions;
        is_fewer && is_sound && (after.contradictions == 0 || after.badness() < before.badness())
    }

    /// Whether at most a tenth of the contradictions of `before` are left, apart from waves with no end.
    pub(super) fn removes_most_of(self, before: Self) -> bool {
        10 * self.without_unended().contradictions <= before.without_unended().contradictions
    }

    /// As if the traces were known to be cut short.
    pub(super) fn without_unended(self) -> Self {
        Self { contradictions: self.contradictions - self.unended, unended: 0, ..self }
    }

    pub(super) fn is_as_good_as(self, other: Self) -> bool {
        self.contradictions <= other.contradictions && self.confirmations >= other.confirmations
    }

    /// The share of what was checked that is a contradiction.
    pub(super) fn rate(self) -> f64 {
        self.contradictions as f64 / (self.contradictions + self.confirmations).max(1) as f64
    }
}
