//! `[events]`: the pipeline events that are reported.

use super::{section, variant};
use crate::front::entry::Entry;
use crate::model::Enum;
use crate::resolve::Scope;

/// Each reported id with its name, in the order of the ids.
pub(super) fn read(scope: Scope<'_>, enums: &[Enum]) -> Vec<(u64, String)> {
    const MAX_ID: u64 = 255;
    let Some(table) = section(scope, "events", &["enum", "report"]) else { return Vec::new() };
    let Some(name) = table.require("enum").and_then(Entry::text) else { return Vec::new() };
    let ids = enums.iter().find(|each| *each.name == *name);
    let mut events = Vec::new();
    let names = table.require("report").filter(|entry| !entry.is_off()).into_iter().flat_map(Entry::items);
    for entry in names {
        let Some(event) = entry.text() else { continue };
        let Some(found) = variant(scope, ids, event, &format!("an enum `{}`", *name)) else { continue };
        for values in &found.values {
            if *values.end() > MAX_ID {
                entry.refuse::<()>(format!("`{}` has an id over {MAX_ID}", *found.name), "", "leave it unreported");
                continue;
            }
            events.extend(values.value.clone().map(|id| (id, found.name.to_ascii_uppercase())));
        }
    }
    events.sort();
    events.dedup();
    events
}
