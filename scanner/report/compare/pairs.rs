//! Finds which kernel of one side is which of the other.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

use super::side::{Kernel, Side};

pub(super) struct Pairs<'a> {
    pub(super) both: Vec<(&'a Kernel, &'a Kernel)>,
    pub(super) only_before: Vec<&'a Kernel>,
    pub(super) only_after: Vec<&'a Kernel>,
}

pub(super) fn of<'a>(before: &'a Side, after: &'a Side) -> Pairs<'a> {
    let mut pairs = Pairs {
        both: Vec::new(),
        only_before: before.kernels.iter().collect(),
        only_after: after.kernels.iter().collect(),
    };
    pairs.join_by(|kernel| kernel.name.as_deref(), |_, _| true);
    // Two builds can put different kernels at one address, so names that differ count for more.
    pairs.join_by(|kernel| Some(&kernel.identity), |before, after| before.name.is_none() || after.name.is_none());
    let programs = |side: &Side| side.kernels.iter().filter(|kernel| !kernel.is_stand_in()).count();
    if programs(before) == 1 && programs(after) == 1 {
        pairs.join_by(|kernel| (!kernel.is_stand_in()).then_some(()), |_, _| true);
    }
    if before.kernels.len() == 1 && after.kernels.len() == 1 {
        pairs.join_by(|_| Some(()), |_, _| true);
    }
    pairs.both.sort_by_key(|(before, after)| Reverse(before.cycles.max(after.cycles)));
    pairs.only_before.sort_by_key(|kernel| Reverse(kernel.cycles));
    pairs.only_after.sort_by_key(|kernel| Reverse(kernel.cycles));
    pairs
}

impl<'a> Pairs<'a> {
    /// Pairs those of the single kernels that have the same key, and that `may_pair`.
    fn join_by<K: Eq + Hash>(&mut self, key: impl Fn(&'a Kernel) -> Option<K>, may_pair: fn(&Kernel, &Kernel) -> bool) {
        let keyed = self.only_before.iter().enumerate().filter_map(|(position, kernel)| Some((key(kernel)?, position)));
        let positions: HashMap<K, usize> = keyed.collect();
        let mut single = Vec::from_iter(self.only_before.drain(..).map(Some));
        self.only_after.retain(|&after| {
            let position = key(after).and_then(|key| positions.get(&key).copied());
            let before = position.and_then(|position| single[position].take_if(|before| may_pair(before, after)));
            self.both.extend(before.map(|before| (before, after)));
            before.is_none()
        });
        self.only_before.extend(single.into_iter().flatten());
    }
}
