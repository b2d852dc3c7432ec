//! The code objects that are loaded at one point of a stream.

use std::collections::BTreeMap;

use super::markers::Load;

/// Finds the latest object that holds an address, in logarithmic time however objects come, go and overlap.
///
/// An object of at most 2^k bytes touches one or two of the aligned cells of that size, and is listed under them. Only a
/// few objects that do not overlap fit one cell, so a lookup reads one short list for each k in use.
#[derive(Clone, Default)]
pub(crate) struct Loaded {
    /// Each object with the number of its load.
    by_id: BTreeMap<u64, (u64, Load)>,
    /// By k, cell and the number of the load.
    by_cell: BTreeMap<(u32, u64, u64), Load>,
    /// A bit for each k that has been used.
    scales: u64,
    loads: u64,
    pub(crate) refused: u64,
}

impl Loaded {
    /// The most objects that are followed at once.
    pub(crate) const LIMIT: usize = 1 << 18;
    /// A lookup reads this many of a cell's objects, latest first.
    const OVERLAP_LIMIT: usize = 256;

    /// Adds an object, unless its id is loaded already. Returns whether the load is news.
    pub(crate) fn load(&mut self, object: Load) -> bool {
        if self.by_id.contains_key(&object.id) {
            return false;
        }
        if self.by_id.len() == Self::LIMIT {
            self.refused += 1;
            return true;
        }
        self.loads += 1;
        self.by_id.insert(object.id, (self.loads, object));
        for (scale, cell) in cells(object) {
            self.scales |= 1 << scale;
            self.by_cell.insert((scale, cell, self.loads), object);
        }
        true
    }

    /// Removes an object. Returns whether it was loaded.
    pub(crate) fn unload(&mut self, id: u64) -> bool {
        let Some((number, object)) = self.by_id.remove(&id) else { return false };
        for (scale, cell) in cells(object) {
            self.by_cell.remove(&(scale, cell, number));
        }
        true
    }

    /// The latest loaded object that holds `address`.
    pub(crate) fn holding(&self, address: u64) -> Option<Load> {
        if self.by_cell.is_empty() {
            return None;
        }
        let latest_of_scale = |scale: u32| {
            let cell = self.by_cell.range((scale, address >> scale, 0)..=(scale, address >> scale, u64::MAX));
            let holds = |object: &Load| address.checked_sub(object.address).is_some_and(|offset| offset < object.size);
            cell.rev().take(Self::OVERLAP_LIMIT).find(|(_, object)| holds(object))
        };
        let found = (0..u64::BITS).filter(|scale| self.scales >> scale & 1 == 1).filter_map(latest_of_scale);
        found.max_by_key(|((_, _, number), _)| number).map(|(_, object)| *object)
    }

    pub(crate) fn oldest_first(&self) -> Vec<Load> {
        let mut objects: Vec<_> = self.by_id.values().copied().collect();
        objects.sort_unstable_by_key(|&(number, _)| number);
        objects.into_iter().map(|(_, object)| object).collect()
    }
}

/// The cells that `object` touches, each with its k.
fn cells(object: Load) -> impl Iterator<Item = (u32, u64)> {
    let last_offset = object.size.saturating_sub(1);
    let scale = (u64::BITS - last_offset.leading_zeros()).min(u64::BITS - 1);
    (object.address >> scale..=object.address.saturating_add(last_offset) >> scale).map(move |cell| (scale, cell))
}
