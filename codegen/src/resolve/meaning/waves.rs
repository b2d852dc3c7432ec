//! `[waves]`: what the count and the stage of a wave start say.

use std::ops::RangeInclusive;

use super::{distinct_numbers, section};
use crate::front::entry::Entry;
use crate::model::meaning::Waves;
use crate::resolve::Scope;

const STAGES: &[&str] = &["pixel", "vertex", "geometry", "hull", "compute"];

pub(super) fn read(scope: Scope<'_>) -> Waves {
    let table = section(scope, "waves", &["switch_counts", "save_counts", "restore_counts", "stages"]);
    let get = |key| table?.get(key);
    let list = |key| get(key).into_iter().flat_map(Entry::items).filter_map(counts).collect();
    let stages = get("stages").and_then(|stages| stages.table(STAGES));
    Waves {
        switch_counts: get("switch_counts").and_then(counts),
        save_counts: list("save_counts"),
        restore_counts: list("restore_counts"),
        stages: distinct_numbers(scope, stages, STAGES, u32::MAX.into(), "stage"),
    }
}

fn counts(entry: Entry<'_>) -> Option<RangeInclusive<u64>> {
    let counts = entry.range()?.value;
    if *counts.end() > i32::MAX as u64 {
        return entry.refuse(format!("`{}` is out of range", *entry.name()), "", "a count has at most 31 bits");
    }
    Some(counts)
}
