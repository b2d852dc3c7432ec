//! Warns of rows that take inherited keys, where it looks like a slip.

use super::claims::pattern_span;
use crate::front::diagnostic::{Diagnostic, Sink};
use crate::model::{Generation, Pattern, Row, Taken};

const REVERSED: &str = "the rightmost digit comes first in the stream";

pub(super) fn check_shadows(generation: &Generation, sink: &Sink) {
    let own = || generation.rows.iter().filter(|row| row.age == 0);
    // If the file states a new row for a token, taking that token's old keys is no slip.
    let is_restated = |taken: &Taken| own().any(|row| *row.kind == taken.kind || *row.name == *taken.name);
    for row in own() {
        let Some(pattern) = row.pattern else { continue };
        let unsaid: Vec<&Taken> = row.taken.iter().filter(|taken| !taken.is_stated && !is_restated(taken)).collect();
        let reversed = pattern.reversed();
        let is_free = |key: u8| generation.rows.iter().all(|other| !other.keys.contains(&key));
        let fits_reversed = reversed.keys().all(is_free);
        for taken in unsaid.iter().filter(|taken| taken.is_whole || fits_reversed) {
            shadowing(row, taken, Some(reversed).filter(|_| fits_reversed)).report(sink);
        }
        check_mirror(generation, row, pattern, sink);
    }
}

/// `free` is the row's pattern reversed, if no row claims its keys.
fn shadowing(row: &Row, taken: &Taken, free: Option<Pattern>) -> Diagnostic {
    let name = row.name.as_str();
    let old = taken.name.as_str();
    let share = if taken.is_whole { "every key" } else { "some keys" };
    let left = if taken.is_whole { "this row is left with no key" } else { "this row had them" };
    let if_meant = format!("add `replaces = \"{old}\"` to the row");
    let help = match free {
        Some(free) => {
            format!("the pattern looks reversed: {REVERSED}, and `0b{free}` is free. If it is right, {if_meant}")
        }
        None => format!("if that is meant, {if_meant}"),
    };
    Diagnostic::warning(format!("`{name}` takes {share} of the inherited `{old}`"))
        .label(pattern_span(row), "")
        .label(taken.name.span, left)
        .help(help)
}

/// Warns of a row whose pattern is that of the inherited row of its name, backwards.
fn check_mirror(generation: &Generation, row: &Row, pattern: Pattern, sink: &Sink) {
    let reversed = pattern.reversed();
    let is_mirror = |old: &&Row| {
        let has_reversed =
            old.pattern.is_some_and(|old| (*old.value, *old.prefix) == (*reversed.value, *reversed.prefix));
        old.age > 0 && *old.name == *row.name && has_reversed
    };
    if let Some(old) = generation.rows.iter().find(is_mirror) {
        let name = row.name.as_str();
        Diagnostic::warning(format!("the pattern of `{name}` looks reversed"))
            .label(pattern_span(row), "")
            .label(pattern_span(old), "the inherited row has these digits backwards, and keeps its keys")
            .help(format!("{REVERSED}. If the token has moved, add `remove = [\"{name}\"]`"))
            .report(sink);
    }
}
