//! How the reading of a stream went.

use std::ops::Range;
use std::{fmt, io};

use crate::analysis::{Damage, Dispatches, Health};
use crate::decode::End;
use crate::token::Position;

/// How far a stream was read, and whether it can be trusted.
#[derive(Debug)]
#[must_use = "a stream that could not be read shows only here"]
pub struct Outcome {
    pub(super) health: Health,
    pub(super) end: End,
    pub(super) error: Option<io::Error>,
    pub(super) blank: Option<Range<u64>>,
    /// Where a second trace starts, if the reading went on there.
    pub(super) second_trace: Option<u64>,
    pub(crate) unfollowed_loads: u64,
}

impl Outcome {
    /// The stream's losses, stalls and signs of damage.
    pub fn health(&self) -> &Health {
        &self.health
    }

    /// How its last token ended.
    pub fn end(&self) -> End {
        self.end
    }

    /// The bytes that were read, with any software header.
    pub fn bytes(&self) -> u64 {
        self.end.bytes()
    }

    /// The time of the last token, whatever its kind. After a scan it is 0.
    pub fn last_time(&self) -> u64 {
        self.end.time
    }

    /// Why the stream was not read to its end. What came before still counts.
    pub fn error(&self) -> Option<&io::Error> {
        self.error.as_ref()
    }

    /// The first long stretch of zero bytes that has tokens after it. No hardware writes one.
    pub fn blank(&self) -> Option<Range<u64>> {
        self.blank.clone()
    }

    /// The first loss that the hardware reported. After a sign of damage any bits may read as a loss, so none counts.
    pub fn reported_loss(&self) -> Option<Position> {
        let damage = self.health.damage().map(|damage| damage.bit_offset() / 8);
        let doubts = [damage, self.blank.as_ref().map(|blank| blank.start), self.second_trace];
        let trusted_bytes = doubts.into_iter().flatten().min().unwrap_or(u64::MAX);
        self.health.first_losses().first().copied().filter(|loss| loss.bit_offset() / 8 < trusted_bytes)
    }

    /// All that a user should be told, the gravest first.
    pub fn faults(&self) -> Vec<Fault> {
        let found = [
            self.error.as_ref().map(|error| Fault::Unreadable { cause: error.to_string() }),
            self.health.damage().map(Fault::Damaged),
            self.second_trace.map(|byte| Fault::SecondTrace { byte }),
            self.blank().map(|bytes| Fault::Blank { bytes }),
            self.reported_loss().map(|first| Fault::DataLost { losses: self.health.losses(), first }),
            (self.unfollowed_loads > 0).then_some(Fault::UnfollowedLoads { loads: self.unfollowed_loads }),
        ];
        found.into_iter().flatten().collect()
    }
}

/// Something that is wrong with one stream. It prints as a phrase to put after the stream's name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// It could not be read to its end.
    #[non_exhaustive]
    Unreadable {
        /// Why not.
        cause: String,
    },
    /// It does not look like tokens of its generation.
    Damaged(Damage),
    /// Its header comes again, and the reading went on.
    #[non_exhaustive]
    SecondTrace {
        /// Where.
        byte: u64,
    },
    /// A stretch of it was zeroed.
    #[non_exhaustive]
    Blank {
        /// The first such stretch.
        bytes: Range<u64>,
    },
    /// The hardware dropped tokens.
    #[non_exhaustive]
    DataLost {
        /// How often.
        losses: u64,
        /// Where first.
        first: Position,
    },
    /// It loads more code objects at once than [are followed](Dispatches::CODE_OBJECT_LIMIT).
    #[non_exhaustive]
    UnfollowedLoads {
        /// How many more.
        loads: u64,
    },
}

impl Fault {
    /// Whether the input is bad. Otherwise it only deserves a warning.
    pub fn is_error(&self) -> bool {
        matches!(self, Self::Unreadable { .. } | Self::Damaged(_))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable { cause } => f.write_str(cause),
            Self::Damaged(damage) => damage.fmt(f),
            Self::SecondTrace { byte } => write!(f, "a second trace starts at byte {byte}"),
            Self::Blank { bytes } => {
                write!(f, "bytes {} to {} are all zero, so data is missing", bytes.start, bytes.end)
            }
            Self::DataLost { losses, first } => {
                let times = if *losses == 1 { "once".into() } else { format!("{losses} times") };
                write!(f, "the hardware lost data {times}, first at byte {}", first.bit_offset() / 8)
            }
            Self::UnfollowedLoads { loads } => {
                write!(f, "{loads} code objects past the limit of {} were not followed", Dispatches::CODE_OBJECT_LIMIT)
            }
        }
    }
}
