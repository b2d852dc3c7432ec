//! What an issue token says of one slot, and where in the token that is.

use crate::analysis::plain::in_head;
use crate::kernel::Filter;
use crate::tables::meaning::{Condition, Narrow, Role};
use crate::token::Index;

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
    pub(super) const END: [u32; 2] = [NOTHING << Self::SAID_SHIFT | Self::LAST_POSITION, 0];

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
    pub(super) when: Condition,
    pub(super) simd: Narrow,
    pub(super) states: Narrow,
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
    pub(super) fn said_by(&self, states: u32) -> u32 {
        self.said >> (2 * (states % 4)) << Mention::SAID_SHIFT
    }

    /// Whether every token of the row is an issue token, whose head has all that it says.
    pub(super) fn is_plain(&self) -> bool {
        self.when.always_holds() && in_head(self.simd) && in_head(self.states)
    }
}
