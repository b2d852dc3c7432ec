//! Counting the tokens of columns by encoding, in vectors.

use std::cmp::Reverse;
use std::fmt;

use super::Columns;
#[cfg(target_arch = "x86_64")]
use crate::kernel::vector::Lookup;
use crate::token::Arch;

/// Adds as many of the first keys as it can to the tally's counts, and returns how many those are.
pub(in crate::kernel) type Count = unsafe fn(&mut Tally, &[u8]) -> usize;

/// Counts the tokens of one generation.
#[derive(Clone)]
pub(crate) struct Tally {
    pub(crate) arch: Arch,
    /// By key: the lowest key that has the same encoding.
    #[cfg(target_arch = "x86_64")]
    pub(in crate::kernel) lowest_keys: Lookup,
    /// Each encoding's lowest key with its count in the latest columns, the most frequent first.
    pub(in crate::kernel) counts: Vec<(u8, u64)>,
}

impl Tally {
    pub(crate) fn new(arch: Arch) -> Self {
        let rows = arch.layout().row_of_key;
        let mut lowest_of_row = [None; 256];
        let lowest_keys: [u8; 256] =
            std::array::from_fn(|key| *lowest_of_row[usize::from(rows[key % rows.len()])].get_or_insert(key as u8));
        let counts = (0..=u8::MAX).filter(|&key| lowest_keys[usize::from(key)] == key).map(|key| (key, 0)).collect();
        Self {
            arch,
            #[cfg(target_arch = "x86_64")]
            lowest_keys: Lookup::new(lowest_keys),
            counts,
        }
    }

    /// Counts what vector code can. Returns a key and a count for each encoding, and the keys that are left to count.
    pub(crate) fn count<'a>(&mut self, columns: &'a Columns) -> (&[(u8, u64)], &'a [u8]) {
        self.counts.iter_mut().for_each(|(_, count)| *count = 0);
        let done = columns.backend.count(self, columns.keys());
        self.counts.sort_by_key(|&(_, count)| Reverse(count));
        (&self.counts, &columns.keys()[done..])
    }
}

impl fmt::Debug for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tally").field("arch", &self.arch).finish_non_exhaustive()
    }
}
