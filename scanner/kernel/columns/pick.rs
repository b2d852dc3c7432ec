//! Picks the tokens that pass a filter into dense arrays, for analyses that want most tokens and only their heads.

use std::ops::Range;

use super::{BLOCK, Columns, Filter, RowReader};
use crate::kernel::Kernel;
use crate::token::{Sealed, Token};

/// Given at most [`Picked::MOST`] rows in whole blocks, writes the row, head and sum of each token that passes, and
/// returns how many those are.
pub(in crate::kernel) type Pick = unsafe fn(&Filter, Blocks, &mut Picked) -> usize;

/// Successive rows of columns, as whole blocks.
#[derive(Clone, Copy)]
pub(in crate::kernel) struct Blocks<'a> {
    pub(in crate::kernel) first_row: u32,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only vector code sifts by keys"))]
    pub(in crate::kernel) keys: &'a [u8],
    pub(in crate::kernel) heads: &'a [u32],
    pub(in crate::kernel) sums: &'a [u32],
}

/// Vector code writes whole vectors of up to 16 entries.
const ROOM: usize = Picked::MOST + 16;

/// The tokens among some successive rows that passed a filter.
#[repr(C, align(64))]
pub(crate) struct Picked {
    pub(in crate::kernel) rows: [u32; ROOM],
    pub(in crate::kernel) heads: [u32; ROOM],
    pub(in crate::kernel) sums: [u32; ROOM],
    times: [u64; ROOM],
    len: usize,
}

impl Picked {
    /// With this many tokens it stays in the nearest cache.
    pub(crate) const MOST: usize = 512;

    /// Each token's position in its batch.
    #[inline]
    pub(crate) fn rows(&self) -> &[u32] {
        &self.rows[..self.len]
    }

    /// At least the first [`Columns::HEAD_BITS`] bits of each token.
    #[inline]
    pub(crate) fn heads(&self) -> &[u32] {
        &self.heads[..self.len]
    }

    #[inline]
    pub(crate) fn times(&self) -> &[u64] {
        &self.times[..self.len]
    }

    /// Picks from at most [`MOST`](Self::MOST) whole tokens, the first of which has the position `first_row`.
    #[cfg_attr(not(feature = "disasm"), expect(dead_code, reason = "only walks take whole tokens"))]
    pub(crate) fn pick_from(&mut self, filter: &Filter, first_row: u32, tokens: &[Token]) {
        let mut count = 0;
        for (row, token) in (first_row..).zip(tokens) {
            // Every token is written, which spares a branch. Only those that pass are kept.
            let head = token.capture().head() as u32;
            self.rows[count] = row;
            self.heads[count] = head;
            self.times[count] = token.time();
            count += usize::from(filter.passes(head));
        }
        self.len = count;
    }
}

impl Default for Picked {
    fn default() -> Self {
        Self { rows: [0; _], heads: [0; _], sums: [0; _], times: [0; _], len: 0 }
    }
}

/// Goes through some rows of columns, [`Picked::MOST`] at a time.
pub(crate) struct Picker<'a> {
    columns: &'a Columns,
    filter: &'a Filter,
    left: Range<usize>,
    reader: RowReader<'a>,
}

impl Columns {
    pub(crate) fn picker<'a>(&'a self, filter: &'a Filter, rows: Range<usize>) -> Picker<'a> {
        Picker { columns: self, filter, left: rows, reader: self.reader() }
    }

    /// The backend that filled them.
    pub(crate) fn backend(&self) -> Kernel {
        self.backend
    }
}

impl Picker<'_> {
    /// Replaces what `picked` holds with the next tokens, which may be none. Returns whether any rows were left.
    pub(crate) fn pick(&mut self, picked: &mut Picked) -> bool {
        if self.left.is_empty() {
            return false;
        }
        let Columns { keys, heads, sums, backend, .. } = self.columns;
        let first = self.left.start;
        let count = self.left.len().min(Picked::MOST);
        let rows = first..first + count.next_multiple_of(BLOCK);
        let blocks = Blocks {
            first_row: first as u32,
            keys: &keys[rows.clone()],
            heads: &heads[rows.clone()],
            sums: &sums[rows],
        };
        self.left.start += count;

        let mut len = backend.pick(self.filter, blocks, picked);
        // The last block can end with rows that were not asked for.
        while len > 0 && picked.rows[len - 1] as usize >= self.left.end {
            len -= 1;
        }
        picked.len = len;
        backend.run(
            #[inline(always)]
            || self.reader.find_times(&picked.rows[..len], &picked.sums[..len], &mut picked.times[..len]),
        );
        true
    }
}

/// A [`Pick`] in plain integer code.
pub(in crate::kernel) fn pick_portably(filter: &Filter, blocks: Blocks, picked: &mut Picked) -> usize {
    let mut count = 0;
    for ((row, &head), &sum) in (blocks.first_row..).zip(blocks.heads).zip(blocks.sums) {
        // Every row is written, which spares a branch. Only those that pass are kept.
        let place = count % Picked::MOST;
        picked.rows[place] = row;
        picked.heads[place] = head;
        picked.sums[place] = sum;
        count += usize::from(filter.passes(head));
    }
    count
}
