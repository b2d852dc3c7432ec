//! What holding a spec against traces finds.

use std::fmt;

use super::Suggestion;
use crate::token::Arch;

/// How well a spec fits some traces, and what would make it fit better.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FitReport {
    /// The streams that had any tokens.
    pub streams: usize,
    /// The bytes that were looked at.
    pub bytes: u64,
    /// The traces have more than [`Fit::BYTE_LIMIT`](super::Fit::BYTE_LIMIT) bytes.
    pub is_partial: bool,
    /// The spec has tokens that start and end waves. Without them, little can contradict it.
    pub pairs_waves: bool,
    /// The contradictions under the spec as it is.
    pub contradictions: Contradictions,
    /// The first of them.
    pub first: Option<Contradiction>,
    /// Changes that remove contradictions, best first. They are meant to be made together.
    pub suggestions: Vec<Suggestion>,
    /// Rows whose length is right, but which fit only with the fields of that built-in generation's row.
    pub misplaced: Vec<(&'static str, Arch)>,
    /// The contradictions that are left with the suggestions made and those fields moved.
    pub left: Contradictions,
    /// Rows for which, with the suggestions made, other lengths were found to fit just as well.
    pub undecided: Vec<Undecided>,
    /// The rows that no token has, of which the traces say nothing.
    pub unused: Vec<&'static str>,
}

/// Something that a whole trace does not have, if it is read rightly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sign {
    /// No row claims a token's key.
    UnknownKey,
    /// A wave starts where another still runs.
    StartInUsedSlot,
    /// A wave ends where none runs.
    EndWithoutStart,
    /// A wave still runs at the end of the stream.
    StartWithoutEnd,
    /// A token gives an instruction to a slot of the traced unit that has no wave.
    InstructionWithoutWave,
    /// A slot issues and no op follows, or an op follows no issue.
    UnpairedIssue,
    /// A time step of about a second or more, or an absolute clock that goes back or leaps.
    AbsurdTime,
    /// A token that plays the role `damage`.
    Impossible,
}

impl Sign {
    /// Each is at the position that `sign as usize` gives.
    pub(super) const ALL: [Self; 8] = [
        Self::UnknownKey,
        Self::StartInUsedSlot,
        Self::EndWithoutStart,
        Self::StartWithoutEnd,
        Self::InstructionWithoutWave,
        Self::UnpairedIssue,
        Self::AbsurdTime,
        Self::Impossible,
    ];
}

/// As a phrase, such as `a key that no row claims`.
impl fmt::Display for Sign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::UnknownKey => "a key that no row claims",
            Self::StartInUsedSlot => "a wave that starts where another runs",
            Self::EndWithoutStart => "a wave that ends and never started",
            Self::StartWithoutEnd => "a wave that never ends",
            Self::InstructionWithoutWave => "an instruction in a slot where no wave runs",
            Self::UnpairedIssue => "an issue and an op that do not pair",
            Self::AbsurdTime => "an absurd time",
            Self::Impossible => "a token that the spec calls damage",
        })
    }
}

/// How often each sign was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contradictions(pub(super) [u64; Sign::ALL.len()]);

impl Contradictions {
    /// All of them together.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    /// The signs that were found, each with its count.
    pub fn by_sign(&self) -> impl Iterator<Item = (Sign, u64)> + use<> {
        Sign::ALL.into_iter().zip(self.0).filter(|&(_, count)| count > 0)
    }
}

/// One contradiction. The mistake that caused it is usually a few tokens earlier.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Contradiction {
    /// The stream's name.
    pub stream: String,
    /// What it is.
    pub sign: Sign,
    /// Where its token starts. A wave that never ends is found at the end of the stream.
    pub bit_offset: u64,
    /// The stream's 64 bits from there on.
    pub following: u64,
    /// The tokens around it, without padding.
    pub tokens: Vec<ShownToken>,
}

/// A token as the spec reads it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ShownToken {
    /// Where it starts.
    pub bit_offset: u64,
    /// Its row's name, unless no row claims its key.
    pub row: Option<&'static str>,
    /// Its length in bits.
    pub length: u32,
    /// Its bits.
    pub bits: u128,
}

/// Keys whose length the traces cannot decide, as when padding always follows the token.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Undecided {
    /// Their pattern, in binary digits.
    pub pattern: String,
    /// Their row's name, unless the spec has none for them.
    pub row: Option<&'static str>,
    /// The lengths that fit equally well, in rising order.
    pub lengths: Vec<u32>,
}
