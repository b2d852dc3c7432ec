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
    head: u32,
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
        self.head as u8
    }

    /// See [`Token::time`].
    #[inline]
    pub fn time(self) -> u64 {
        self.time
    }

    /// The whole token, as a [`Decoder`](crate::Decoder) gives it.
    #[inline]
    pub fn token(self) -> Token {
        let Self { columns, row, checkpoint, time, .. } = self;
        let nibbles = columns.starts[row] - columns.starts[columns.checkpoint_rows[checkpoint]];
        let place = columns.checkpoints[checkpoint].capture.place.plus(nibbles.into());
        let window = columns.bytes[columns.byte_at(place)..].first_chunk().expect("a window follows every start");
        Token { capture: Start::new(window, place).capture(columns.wraps), time }
    }

    /// The token's first [`Columns::HEAD_BITS`] bits, followed by whatever came after a shorter token.
    #[inline]
    #[allow(dead_code)]
    pub(crate) fn head(self) -> u32 {
        self.head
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
        let mut reader = RowReader::new(self, 0);
        (0..self.len).map(move |row| reader.read(row))
    }

    /// The tokens that pass `filter`, in stream order.
    #[inline]
    pub fn select(&self, filter: &Filter) -> impl Iterator<Item = TokenRef<'_>> + use<'_> {
        let mut reader = RowReader::new(self, 0);
        SetBits::new(self.sift(filter).into_iter()).map(move |row| reader.read(row))
    }

    /// The last token.
    pub fn last(&self) -> Option<TokenRef<'_>> {
        let checkpoint = self.checkpoints.len().checked_sub(1)?;
        Some(RowReader::new(self, checkpoint).read(self.len - 1))
    }

    /// A bit for each token, set if it passes.
    fn sift(&self, filter: &Filter) -> Vec<u64> {
        let mut words = vec![0; self.len.div_ceil(BLOCK)];
        self.backend.sift(filter, self.keys.as_chunks().0, self.heads.as_chunks().0, &mut words);
        let leftovers = BLOCK * words.len() - self.len;
        if let Some(last) = words.last_mut() {
            *last &= u64::MAX >> leftovers;
        }
        words
    }
}

/// Reads rows in rising order, and so keeps up with the checkpoints without a search.
struct RowReader<'a> {
    columns: &'a Columns,
    heads: &'a [u32],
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
        let heads = &columns.heads[..columns.len];
        let sums = &columns.sums[..columns.len];
        Self { columns, heads, sums, next_checkpoint: checkpoint, next_row: 0, latest: Latest::default() }
    }

    #[inline(always)]
    fn read(&mut self, row: usize) -> TokenRef<'a> {
        let columns = self.columns;
        while row >= self.next_row {
            let sum = self.sums[columns.checkpoint_rows[self.next_checkpoint]];
            self.latest = Latest { time: columns.checkpoints[self.next_checkpoint].time, sum };
            self.next_checkpoint += 1;
            self.next_row = columns.checkpoint_rows.get(self.next_checkpoint).copied().unwrap_or(usize::MAX);
        }
        let time = self.latest.time_at(self.sums[row]);
        TokenRef { columns, row, checkpoint: self.next_checkpoint - 1, head: self.heads[row], time }
    }
}

/// The indices of the set bits in a run of words, lowest first.
struct SetBits<I> {
    words: I,
    /// What is left of the latest word, and the index of its lowest bit.
    word: u64,
    first: usize,
}

impl<I> SetBits<I> {
    #[inline(always)]
    fn new(words: I) -> Self {
        Self { words, word: 0, first: 0_usize.wrapping_sub(64) }
    }
}

impl<I: Iterator<Item = u64>> Iterator for SetBits<I> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.word == 0 {
            self.word = self.words.next()?;
            self.first = self.first.wrapping_add(64);
        }
        let index = self.first + self.word.trailing_zeros() as usize;
        self.word &= self.word - 1;
        Some(index)
    }
}
