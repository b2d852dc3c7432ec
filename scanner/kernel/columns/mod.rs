//! Tokens as columns: an array for each thing that analyses ask of every token, in place of a record for each token.
//!
//! ```text
//! row           0     1     2     3     4     5
//! keys         1A    1D    01    1D    10    1A    the first 8 bits
//! heads         …     …     …     …     …     …    the first 28 bits
//! starts        0     4    12    28    36    40    in nibbles
//! sums          4     8     ?   ?+4   ?+8  ?+12    the running sum of the deltas
//! checkpoints   *           *
//! ```
//!
//! A **checkpoint** is a row that is also kept as a whole [`Token`]. The rows after it count their starts and their sums
//! from its own, so those columns can be narrow, and moving a checkpoint's time moves theirs too. The first row of each
//! batch is one, and so is every token that vector code cannot time, such as a timestamp. Whatever vector code took for
//! that token's delta drops out of the differences.

mod fill;
mod filter;
mod iter;
mod pick;
mod tally;

use std::fmt;

#[cfg(target_arch = "x86_64")]
pub(super) use fill::Irregular;
pub(super) use fill::{Slots, fill_portably};
pub use filter::Filter;
#[cfg(target_arch = "x86_64")]
pub(super) use filter::MaskClasses;
pub(super) use filter::{Sift, sift_portably};
use iter::RowReader;
pub use iter::TokenRef;
pub(crate) use pick::Picked;
pub(super) use pick::{Blocks, Pick, pick_portably};
pub(super) use tally::Count;
pub(crate) use tally::Tally;

use super::batch::{Anchored, Batch, Stamping, WINDOW};
use super::choice::{Kernel, Routines};
use crate::token::Token;
use crate::token::record::Place;

/// Vector code reads and writes whole blocks of this many rows, so the columns are longer than their contents.
pub(super) const BLOCK: usize = 64;

/// A row's number fits 32 bits.
const MOST_ROWS: usize = u32::MAX as usize - Batch::CAPACITY;

/// The time of the latest checkpoint, and the sum in its row.
#[derive(Clone, Copy, Default)]
struct Latest {
    time: u64,
    sum: u32,
}

impl Latest {
    /// The time of a later row that has this sum, if no other checkpoint lies between.
    #[inline(always)]
    fn time_at(self, sum: u32) -> u64 {
        self.time.wrapping_add(sum.wrapping_sub(self.sum).into())
    }
}

/// A run of one stream's tokens with their times, from a [`ColumnDecoder`](crate::ColumnDecoder).
///
/// It costs less to make than a vector of [`Token`]s, and [`select`](Self::select) finds the tokens that an analysis
/// wants without touching the others one by one.
#[derive(Clone)]
pub struct Columns {
    len: usize,
    keys: Vec<u8>,
    heads: Vec<u32>,
    starts: Vec<u16>,
    sums: Vec<u32>,
    pub(crate) checkpoints: Vec<Token>,
    /// The row of each checkpoint.
    checkpoint_rows: Vec<usize>,
    /// The part of the stream that holds the tokens, and then a window of zeros.
    bytes: Vec<u8>,
    /// Where `bytes` starts in the stream.
    place: Place,
    /// The generation's `Layout::wraps`.
    wraps: bool,
    backend: Kernel,
}

impl Columns {
    /// How many of a token's first bits its head always has. Whatever came after a shorter token follows them.
    pub(crate) const HEAD_BITS: u32 = 28;

    /// Columns with no tokens.
    pub fn new() -> Self {
        Self {
            len: 0,
            keys: Vec::new(),
            heads: Vec::new(),
            starts: Vec::new(),
            sums: Vec::new(),
            checkpoints: Vec::new(),
            checkpoint_rows: Vec::new(),
            bytes: Vec::new(),
            place: Place::default(),
            wraps: false,
            backend: Kernel::best(),
        }
    }

    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Each token's [key](Token::key).
    pub fn keys(&self) -> &[u8] {
        &self.keys[..self.len]
    }

    /// Forgets the tokens, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        self.len = 0;
        self.checkpoints.clear();
        self.checkpoint_rows.clear();
        self.bytes.clear();
    }

    /// Makes ready for the tokens in `pieces`, which follow one another in the stream from `place` on.
    pub(crate) fn begin(&mut self, backend: Kernel, wraps: bool, place: Place, pieces: [&[u8]; 2]) {
        self.clear();
        self.backend = backend;
        self.wraps = wraps;
        self.place = place;
        for piece in [pieces[0], pieces[1], &[0; WINDOW]] {
            self.bytes.extend_from_slice(piece);
        }
    }

    /// Appends a batch's tokens, timed by plain deltas from `clock`. `anchors` gets each reset and anchor, with its
    /// index among the checkpoints.
    pub(crate) fn push(&mut self, routines: &Routines, batch: Batch, clock: &mut u64, anchors: &mut Vec<Anchored>) {
        let first_row = self.add_rows(batch.len());
        self.starts[first_row..self.len].copy_from_slice(batch.starts());
        let slots = Slots {
            first_row,
            keys: &mut self.keys[first_row..],
            heads: &mut self.heads[first_row..],
            sums: &mut self.sums[first_row..],
            checkpoint_rows: &mut self.checkpoint_rows,
        };
        let tokens = &mut self.checkpoints;
        routines.fill(batch, slots, &mut Stamping { clock, wanted: None, kept_few: false, tokens, anchors });
    }

    /// Appends `later`, whose bytes go on where these end, or overlap them.
    pub(crate) fn append(&mut self, later: &Self) {
        self.bytes.truncate(self.byte_at(later.place));
        self.bytes.extend_from_slice(&later.bytes);
        self.copy_rows(later, 0);
    }

    /// Moves the tokens from the checkpoint with this index on into `later`, in place of what that held.
    pub(crate) fn split_off(&mut self, checkpoint: usize, later: &mut Self) {
        if checkpoint == 0 {
            std::mem::swap(self, later);
            return self.clear();
        }
        let byte = self.byte_at(self.checkpoints[checkpoint].capture.place);
        let bytes = &self.bytes[byte..self.bytes.len() - WINDOW];
        later.begin(self.backend, self.wraps, self.place.plus(2 * byte), [bytes, &[]]);
        later.copy_rows(self, checkpoint);
        self.len = self.checkpoint_rows[checkpoint];
        self.checkpoints.truncate(checkpoint);
        self.checkpoint_rows.truncate(checkpoint);
    }

    /// Appends the rows of `other` from one of its checkpoints on.
    fn copy_rows(&mut self, other: &Self, checkpoint: usize) {
        let Some(&first) = other.checkpoint_rows.get(checkpoint) else { return };
        let from = first..other.len;
        let to = self.add_rows(from.len())..self.len;
        self.keys[to.clone()].copy_from_slice(&other.keys[from.clone()]);
        self.heads[to.clone()].copy_from_slice(&other.heads[from.clone()]);
        self.starts[to.clone()].copy_from_slice(&other.starts[from.clone()]);
        self.sums[to.clone()].copy_from_slice(&other.sums[from]);
        self.checkpoints.extend_from_slice(&other.checkpoints[checkpoint..]);
        self.checkpoint_rows.extend(other.checkpoint_rows[checkpoint..].iter().map(|row| row - first + to.start));
    }

    /// Adds `count` rows that hold leftovers, and returns the first.
    fn add_rows(&mut self, count: usize) -> usize {
        let first = self.len;
        self.len += count;
        assert!(self.len <= MOST_ROWS, "columns hold too many tokens; feed smaller pieces");
        let room = self.len + BLOCK;
        if self.keys.len() < room {
            self.keys.resize(room, 0);
            self.heads.resize(room, 0);
            self.starts.resize(room, 0);
            self.sums.resize(room, 0);
        }
        first
    }

    /// The index in `bytes` of the byte that holds `place`.
    #[inline]
    fn byte_at(&self, place: Place) -> usize {
        (place.0 - self.place.0) as usize / 2
    }
}

impl Default for Columns {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
