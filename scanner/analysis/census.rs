//! Counts tokens by kind.

use std::cmp::Reverse;

use crate::kernel::{Columns, Tally};
use crate::tables::Kind;
use crate::tables::layout::CAPTURE;
use crate::token::{Arch, Token};

/// Runs of one key are common. Counting in several tables in turn keeps each increment from waiting for the last.
const TABLES: usize = 4;

/// How many tokens of each kind a stream has.
///
/// Parts of a stream can be counted apart, as in [`Decoder::read_map`](crate::Decoder::read_map), and then joined.
#[derive(Clone, Debug)]
pub struct Census {
    by_key: Box<[[u64; TABLES]; 256]>,
    last: Option<Token>,
    /// Made for the first columns, and kept for later ones.
    tally: Option<Box<Tally>>,
}

impl Default for Census {
    fn default() -> Self {
        Self::new()
    }
}

impl Census {
    /// The census of a stream of which nothing has been seen.
    pub fn new() -> Self {
        Self { by_key: Box::new([[0; TABLES]; 256]), last: None, tally: None }
    }

    /// Takes in the stream's next tokens.
    pub fn push(&mut self, tokens: &[Token]) {
        self.count(tokens, Token::key);
        self.last = tokens.last().copied().or(self.last);
    }

    /// As [`push`](Self::push), for tokens in columns.
    pub fn push_columns(&mut self, columns: &Columns) {
        let Some(last) = columns.last().map(|last| last.token()) else { return };
        self.tally.take_if(|tally| tally.arch != last.arch());
        let (counts, rest) = self.tally.get_or_insert_with(|| Box::new(Tally::new(last.arch()))).count(columns);
        for &(key, count) in counts {
            self.by_key[usize::from(key)][0] += count;
        }
        self.count(rest, |&key| key);
        self.last = Some(last);
    }

    fn count<T>(&mut self, tokens: &[T], key: impl Fn(&T) -> u8) {
        let by_key = &mut *self.by_key;
        let mut count = |tokens: &[T]| {
            for (table, token) in tokens.iter().enumerate() {
                by_key[usize::from(key(token))][table] += 1;
            }
        };
        let (groups, rest) = tokens.as_chunks::<TABLES>();
        groups.iter().for_each(|group| count(group));
        count(rest);
    }

    /// Takes in the census of the stream's next part, and leaves `later` as new.
    pub fn append(&mut self, later: &mut Self) {
        for (count, more) in self.by_key.as_flattened_mut().iter_mut().zip(later.by_key.as_flattened_mut()) {
            *count += std::mem::take(more);
        }
        self.last = later.last.take().or(self.last);
    }

    /// The number of tokens.
    pub fn tokens(&self) -> u64 {
        self.by_key.as_flattened().iter().sum()
    }

    /// How many of them a [`Scanner`](crate::Scanner) reports.
    pub fn captures(&self) -> u64 {
        self.counts().filter(|(arch, key, _)| arch.layout().info_of(*key) & CAPTURE != 0).map(|(.., count)| count).sum()
    }

    /// The time of the last token.
    pub fn last_time(&self) -> Option<u64> {
        self.last.map(|token| token.time())
    }

    /// Each kind that occurs with its count, the most frequent first.
    pub fn by_kind(&self) -> Vec<(Kind, u64)> {
        let mut kinds: Vec<_> = self.last.iter().flat_map(|token| token.arch().kinds()).map(|kind| (kind, 0)).collect();
        for (arch, key, count) in self.counts() {
            kinds[usize::from(arch.layout().row_of(key).kind)].1 += count;
        }
        kinds.retain(|&(_, count)| count > 0);
        kinds.sort_by_key(|&(kind, count)| (Reverse(count), kind));
        kinds
    }

    fn counts(&self) -> impl Iterator<Item = (Arch, u8, u64)> {
        let keys = |arch| (0..=u8::MAX).zip(&*self.by_key).map(move |(key, counts)| (arch, key, counts.iter().sum()));
        self.last.map(|token| token.arch()).into_iter().flat_map(keys)
    }
}
