//! Which tokens an analysis wants, in a form that vector code can test.

use std::fmt;

use super::{BLOCK, Columns};
#[cfg(target_arch = "x86_64")]
use crate::kernel::vector::Lookup;
use crate::tables::Kind;
use crate::token::Arch;

/// Given whole blocks of keys and of heads, appends the row of each token that passes.
pub(in crate::kernel) type Sift = unsafe fn(&Filter, &[u8], &[u32], &mut Vec<u32>);

/// Chooses tokens for [`Columns::select`]. Make it once, outside the loop.
#[derive(Clone)]
pub struct Filter {
    /// By key: bits of which a token needs one to pass.
    flags: [u32; 256],
    /// `None` if the flags take too many different values.
    #[cfg(target_arch = "x86_64")]
    pub(in crate::kernel) classes: Option<MaskClasses>,
}

impl Filter {
    /// A flag that counts as set in every token.
    pub(crate) const ALWAYS: u32 = 1 << 31;

    /// Passes the tokens of these kinds, in a stream of `arch`.
    pub fn new(arch: Arch, kinds: impl IntoIterator<Item = Kind>) -> Self {
        let wanted = arch.keys_of(kinds);
        Self::of_flags(|key| if wanted[usize::from(key)] { Self::ALWAYS } else { 0 })
    }

    /// Passes a token that has one of the `flags` of its key set. A flag beyond a token's head is as good as
    /// [`ALWAYS`](Self::ALWAYS).
    pub(crate) fn of_flags(flags: impl Fn(u8) -> u32) -> Self {
        let within_head = |flags: u32| if flags >> Columns::HEAD_BITS == 0 { flags } else { Self::ALWAYS };
        let flags = std::array::from_fn(|key| within_head(flags(key as u8)));
        Self {
            #[cfg(target_arch = "x86_64")]
            classes: MaskClasses::new(&flags),
            flags,
        }
    }

    #[inline(always)]
    pub(crate) fn passes(&self, head: u32) -> bool {
        (head | Self::ALWAYS) & self.flags[usize::from(head as u8)] != 0
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filter").finish_non_exhaustive()
    }
}

/// A filter that fits in registers: each key has a class, and each class a mask of flags.
#[cfg(target_arch = "x86_64")]
#[derive(Clone)]
pub(in crate::kernel) struct MaskClasses {
    pub(in crate::kernel) of_key: Lookup,
    pub(in crate::kernel) masks: [u32; 8],
}

#[cfg(target_arch = "x86_64")]
impl MaskClasses {
    /// The class of the keys that never pass.
    pub(in crate::kernel) const NEVER: u8 = 0;
    /// The class of the keys that always do. The higher classes depend on the token's head.
    pub(in crate::kernel) const ALWAYS: u8 = 1;

    fn new(flags: &[u32; 256]) -> Option<Self> {
        let mut masks = [0; 8];
        masks[usize::from(Self::ALWAYS)] = Filter::ALWAYS;
        let mut used = 2;
        let mut of_key = [Self::NEVER; 256];
        for (class, &flags) in of_key.iter_mut().zip(flags) {
            let index = masks[..used].iter().position(|&mask| mask == flags).unwrap_or(used);
            *masks.get_mut(index)? = flags;
            used = used.max(index + 1);
            *class = index as u8;
        }
        Some(Self { of_key: Lookup::new(of_key), masks })
    }
}

/// A [`Sift`] in plain integer code.
pub(in crate::kernel) fn sift_portably(filter: &Filter, _: &[u8], heads: &[u32], rows: &mut Vec<u32>) {
    for (first_row, heads) in (0..).step_by(BLOCK).zip(heads.as_chunks::<BLOCK>().0) {
        // Every row is written, which spares a branch. Only those that pass are kept.
        let mut passed = [0; BLOCK];
        let mut count = 0;
        for (row, &head) in (first_row..).zip(heads) {
            passed[count % BLOCK] = row;
            count += usize::from(filter.passes(head));
        }
        rows.extend_from_slice(&passed[..count]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::Picked;
    use crate::{ColumnDecoder, Kernel};

    /// Two masks fit the vector code's classes, and twenty do not.
    #[test]
    fn short_streams_are_sifted_by_their_flags() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let bytes: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(1500).collect();
        for (&arch, masks) in Arch::all().iter().zip([2, 20].into_iter().cycle()) {
            let choices =
                [0, Filter::ALWAYS, 1 << Columns::HEAD_BITS].into_iter().chain((0..masks).map(|bit| 0x90 << bit));
            let choices: Vec<u32> = choices.collect();
            let flags: [u32; 256] = std::array::from_fn(|_| choices[rng.usize(..choices.len())]);
            let filter = Filter::of_flags(|key| flags[usize::from(key)]);
            let passes = |head: u32| match flags[usize::from(head as u8)] {
                flags if flags >= 1 << Columns::HEAD_BITS => true,
                flags => head & flags != 0,
            };
            for &backend in Kernel::available() {
                let mut columns = Columns::new();
                ColumnDecoder::with_kernel(arch, backend).feed(&bytes, &mut columns);
                let expected: Vec<_> = columns
                    .iter()
                    .filter(|found| passes(columns.heads[found.index()]))
                    .map(|found| found.token())
                    .collect();
                let selected: Vec<_> = columns.select(&filter).map(|found| found.token()).collect();
                assert!(selected == expected, "{arch} on {backend}");
                let rows = 3..columns.len() - 5;
                let mut picker = columns.picker(&filter, rows.clone());
                let mut picked = Picked::default();
                let mut times = Vec::new();
                while picker.pick(&mut picked) {
                    times.extend(picked.rows().iter().map(|&row| row as usize).zip(picked.times().iter().copied()));
                    assert!(picked.rows().iter().map(|&row| &columns.heads[row as usize]).eq(picked.heads()));
                }
                let within = columns.select(&filter).filter(|found| rows.contains(&found.index()));
                assert!(within.map(|found| (found.index(), found.time())).eq(times), "{arch} on {backend}");
                assert!((1..columns.len()).contains(&selected.len()), "{arch} on {backend}");
            }
        }
    }
}
