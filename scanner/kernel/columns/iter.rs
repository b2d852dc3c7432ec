//! Reading tokens out of columns.

use std::fmt;

use super::{BLOCK, Columns, Filter, Latest};
use crate::kernel::batch::Start;
use crate::token::Token;

/// One token of some [`Columns`]. Its key and time are at hand, and the rest is fetched when asked for.
#[derive(Clone, Copy)]
pub struct TokenRef<'a> {
    columns: &'a Columns,
    row: usize,
    /// The index of the checkpoint that the row counts from.
    checkpoint: usize,
    key: u8,
    time: u64,
}

impl TokenRef<'_> {
    /// Its position in the columns, from 0.
    #[inline]
    pub fn index(self) -> usize {
        self.row
    }

    /// See [`Record::key`](crate::Record::key).
    #[inline]
    pub fn key(self) -> u8 {
        self.key
    }

    /// See [`Token::time`].
    #[inline]
    pub fn time(self) -> u64 {
        self.time
    }

    /// The whole token, as a [`Decoder`](crate::Decoder) gives it.
    #[inline(always)]
    pub fn token(self) -> Token {
        let Self { columns, row, checkpoint, time, .. } = self;
        let nibbles = columns.starts[row] - columns.starts[columns.checkpoint_rows[checkpoint]];
        let place = columns.checkpoints[checkpoint].capture.place.plus(nibbles.into());
        let window = columns.bytes[columns.byte_at(place)..].first_chunk().expect("a window follows every start");
        Token { capture: Start::new(window, place).capture(columns.wraps), time }
    }
}

impl fmt::Debug for TokenRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.token().fmt(f)
    }
}

impl Columns {
    /// Every token, in stream order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = TokenRef<'_>> {
        let mut reader = self.reader();
        (0..self.len).map(move |row| reader.read(row))
    }

    /// The tokens that pass `filter`, in stream order.
    #[inline]
    pub fn select(&self, filter: &Filter) -> impl ExactSizeIterator<Item = TokenRef<'_>> + use<'_> {
        let mut rows = Vec::new();
        self.sift(filter, &mut rows);
        let mut reader = self.reader();
        rows.into_iter().map(move |row| reader.read(row as usize))
    }

    /// The last token.
    pub fn last(&self) -> Option<TokenRef<'_>> {
        let checkpoint = self.checkpoints.len().checked_sub(1)?;
        Some(RowReader::new(self, checkpoint).read(self.len - 1))
    }

    /// Replaces `rows` with those of the tokens that pass `filter`, in rising order.
    fn sift(&self, filter: &Filter, rows: &mut Vec<u32>) {
        let blocks = ..self.len.next_multiple_of(BLOCK);
        rows.clear();
        self.backend.sift(filter, &self.keys[blocks], &self.heads[blocks], rows);
        // The last block ends with leftovers.
        while rows.pop_if(|row| *row as usize >= self.len).is_some() {}
    }

    /// A reader of any of its rows.
    #[inline]
    pub(crate) fn reader(&self) -> RowReader<'_> {
        RowReader::new(self, 0)
    }
}

/// Reads rows in rising order, and so keeps up with the checkpoints without a search.
#[derive(Clone, Copy)]
pub(crate) struct RowReader<'a> {
    columns: &'a Columns,
    keys: &'a [u8],
    sums: &'a [u32],
    /// The index of the first checkpoint that has not been reached, and its row.
    next_checkpoint: usize,
    next_row: usize,
    latest: Latest,
}

impl<'a> RowReader<'a> {
    /// A reader of the rows from the checkpoint with this index on.
    #[inline]
    fn new(columns: &'a Columns, checkpoint: usize) -> Self {
        let keys = columns.keys();
        let sums = &columns.sums[..columns.len];
        Self { columns, keys, sums, next_checkpoint: checkpoint, next_row: 0, latest: Latest::default() }
    }

    #[inline(always)]
    pub(crate) fn read(&mut self, row: usize) -> TokenRef<'a> {
        self.reach(row);
        let time = self.latest.time_at(self.sums[row]);
        TokenRef { columns: self.columns, row, checkpoint: self.next_checkpoint - 1, key: self.keys[row], time }
    }

    /// Fills `times` with those of `rows`, which have these `sums`.
    #[inline(always)]
    pub(super) fn find_times(&mut self, rows: &[u32], sums: &[u32], times: &mut [u64]) {
        const GROUP: usize = 16;
        let mut done = 0;
        while let Some(&row) = rows.get(done) {
            self.reach(row as usize);
            let Self { latest, next_row, .. } = *self;
            // Whole groups are timed from this checkpoint. Any rows past the next one are timed again.
            loop {
                let (Some(rows), Some(sums), Some(times)) = (
                    rows[done..].first_chunk::<GROUP>(),
                    sums[done..].first_chunk::<GROUP>(),
                    times[done..].first_chunk_mut::<GROUP>(),
                ) else {
                    for index in done..rows.len() {
                        times[index] = self.read(rows[index] as usize).time();
                    }
                    return;
                };
                *times = std::array::from_fn(|index| latest.time_at(sums[index]));
                if rows[GROUP - 1] as usize >= next_row {
                    done += rows.iter().map(|&row| u32::from(row < next_row as u32)).sum::<u32>() as usize;
                    break;
                }
                done += GROUP;
            }
        }
    }

    /// Moves on to the checkpoint that `row` counts from.
    #[inline(always)]
    fn reach(&mut self, row: usize) {
        let columns = self.columns;
        while row >= self.next_row {
            let sum = self.sums[columns.checkpoint_rows[self.next_checkpoint]];
            self.latest = Latest { time: columns.checkpoints[self.next_checkpoint].time, sum };
            self.next_checkpoint += 1;
            self.next_row = columns.checkpoint_rows.get(self.next_checkpoint).copied().unwrap_or(usize::MAX);
        }
    }
}
