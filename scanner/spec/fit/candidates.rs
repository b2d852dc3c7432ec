//! The changes that are worth trying.

use std::cmp::Reverse;

use super::baseline::Baseline;
use super::guess::{Change, Model, Shape};
use super::keys::{Keys, Pattern};
use crate::token::Arch;

/// How many patterns of unclaimed keys are tried at a time, the most common first.
const MOST_PATTERNS: usize = 16;
/// Bits that all tokens of a pattern share are taken for part of it if this many blocks have one. Fewer agree by chance.
const BLOCKS_TO_NARROW: usize = 6;

/// Every other length for the rows in use, and every length for the unclaimed keys in use.
///
/// A token's meaning is the best evidence for its length. So keys are also tried as any built-in row that has just those
/// keys: a row that is missing or too short lacks the fields that would bear out the right length.
/// `earlier` are the changes that the baseline has already, and `known` is from [`built_in_rows`].
pub(super) fn candidates(baseline: &Baseline<'_>, earlier: &[Change], known: &[Change]) -> Vec<Change> {
    let arch = baseline.guess.arch;
    let claimed = Model::all(arch).map(Model::keys);
    let added = earlier.iter().map(|change| change.keys).filter(|&keys| is_unclaimed(arch, keys));
    let mut changes = Vec::new();
    for keys in claimed.chain(added).filter(|keys| keys.meets(baseline.keys)) {
        let Some(key) = keys.iter().next() else { continue };
        let present = baseline.guess.shapes[usize::from(key)];
        let others = lengths(arch, keys).filter(|&bits| bits != present.bits);
        changes.extend(others.map(|bits| Change { keys, shape: Shape { bits, ..present } }));
        changes.extend(known.iter().filter(|change| change.keys == keys && !reads_alike(&change.shape, &present)));
    }

    let unclaimed = Keys::matching(|key| baseline.guess.shapes[usize::from(key)].is_unknown);
    for keys in free_patterns(baseline, unclaimed) {
        changes.extend(lengths(arch, keys).map(|bits| Change { keys, shape: Shape::bare(bits) }));
    }
    changes.extend(known.iter().filter(|change| change.keys.is_within(unclaimed) && change.keys.meets(baseline.keys)));
    changes
}

fn is_unclaimed(arch: Arch, keys: Keys) -> bool {
    keys.iter().all(|key| Model::of_key(arch, key).is_none())
}

/// The lengths that a row with these keys can have.
fn lengths(arch: Arch, keys: Keys) -> impl Iterator<Item = u32> {
    let unit = arch.layout().unit;
    let prefix = keys.pattern().map_or(0, |pattern| pattern.prefix);
    (unit..=u128::BITS).step_by(unit as usize).filter(move |&bits| bits >= prefix)
}

/// Whether both have one length, and the same fields in the same places.
fn reads_alike(a: &Shape, b: &Shape) -> bool {
    let fields = |shape: &Shape| {
        shape.model.into_iter().flat_map(|model| model.row.fields).map(|field| (field.name, field.bits))
    };
    a.bits == b.bits && a.model.is_some() == b.model.is_some() && fields(a).eq(fields(b))
}

/// The rows of the built-in generations with the same unit, from the one that is most like `arch` on.
pub(super) fn built_in_rows(arch: Arch) -> Vec<Change> {
    let likeness = |other: &Arch| {
        let outline = |of: Arch, key| Model::of_key(of, key).map(|model| (model.row.name, model.row.bits));
        (0..=u8::MAX).filter(|&key| outline(arch, key) == outline(*other, key)).count()
    };
    let mut lenders = Arch::all().to_vec();
    lenders.retain(|lender| lender.layout().unit == arch.layout().unit);
    lenders.sort_by_cached_key(|lender| Reverse(likeness(lender)));
    lenders
        .into_iter()
        .flat_map(Model::all)
        .map(|model| Change { keys: model.keys(), shape: Shape::like(model, model.row.bits) })
        .collect()
}

/// Patterns that match only unclaimed keys, one for each set of keys in use that a pattern can pick out.
fn free_patterns(baseline: &Baseline<'_>, unclaimed: Keys) -> Vec<Keys> {
    let in_use = unclaimed.shared_with(baseline.keys);
    let mut widest: Vec<Keys> = Vec::new();
    for prefix in 0..=u8::BITS {
        for keys in in_use.iter().map(|key| Pattern::of_key(key, prefix).keys()) {
            let is_new = widest.iter().all(|known| known.shared_with(in_use) != keys.shared_with(in_use));
            if is_new && keys.is_within(unclaimed) {
                widest.push(keys);
            }
        }
    }
    widest.sort_by_cached_key(|&keys| Reverse(baseline.blocks_with(keys)));
    let narrowed = |keys: Keys| {
        let common = keys.shared_with(in_use).pattern().filter(|_| baseline.blocks_with(keys) >= BLOCKS_TO_NARROW);
        common.map_or(keys, Pattern::keys)
    };
    widest.into_iter().take(MOST_PATTERNS).map(narrowed).collect()
}
