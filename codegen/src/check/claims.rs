//! No two rows of one file may claim one key.

use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::source::Span;
use crate::model::{Generation, Row};

/// The row with the most rivals is reported once, with them all.
pub(super) fn check_claims(generation: &Generation, sink: &Sink) {
    let mut rows: Vec<&Row> = generation.rows.iter().filter(|row| row.age == 0).collect();
    rows.sort_by_key(|row| row.name.span);
    let mut rivals: Vec<Vec<usize>> = (0..rows.len())
        .map(|a| (0..rows.len()).filter(|&b| a != b && shared_key(rows[a], rows[b]).is_some()).collect())
        .collect();
    while let Some(worst) = (0..rows.len()).filter(|&row| !rivals[row].is_empty()).max_by_key(|&row| rivals[row].len())
    {
        let row = rows[worst];
        let others = std::mem::take(&mut rivals[worst]);
        let names: Vec<String> = others.iter().map(|&other| format!("`{}`", *rows[other].name)).collect();
        let mut error = Diagnostic::error(format!("`{}` claims the same keys as {}", *row.name, names.join(", ")))
            .label(pattern_span(row), format!("`{}` claims {}", *row.name, wildcards(row)));
        for other in others {
            rivals[other].retain(|&rival| rival != worst);
            let other = rows[other];
            let key = shared_key(row, other).unwrap_or_default();
            let label = format!("`{}` claims {}, so both claim key {key:#04x}", *other.name, wildcards(other));
            error = error.label(pattern_span(other), label);
        }
        error.help("order means nothing within a file: change a pattern, or lengthen the shorter prefix").report(sink);
    }
}

fn shared_key(a: &Row, b: &Row) -> Option<u8> {
    let a = a.pattern?;
    let b = b.pattern?;
    let differing = u32::from(*a.value ^ *b.value);
    (differing.trailing_zeros() >= a.prefix.min(*b.prefix)).then_some(*a.value | *b.value)
}

/// The row's pattern, or its name where the pattern comes from another file.
pub(super) fn pattern_span(row: &Row) -> Span {
    row.pattern
        .map(|pattern| pattern.value.span)
        .filter(|span| *span > row.name.span && span.file == row.name.span.file)
        .unwrap_or(row.name.span)
}

/// The row's keys, as in `xxxx1001`.
fn wildcards(row: &Row) -> String {
    match row.pattern {
        Some(pattern) if *pattern.prefix > 0 => format!("{pattern:x>8}"),
        _ => "xxxxxxxx".to_owned(),
    }
}
