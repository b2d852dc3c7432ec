//! Where and when a token came.

use super::Record;

/// Where and when a token came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    bit_offset: u64,
    time: Option<u64>,
}

impl Position {
    #[inline]
    pub(crate) fn of(record: &impl Record) -> Self {
        Self { bit_offset: record.bit_offset(), time: record.known_time() }
    }

    /// Where the token starts, in bits.
    pub fn bit_offset(&self) -> u64 {
        self.bit_offset
    }

    /// The token's time, unless it came from a scan.
    pub fn time(&self) -> Option<u64> {
        self.time
    }
}
