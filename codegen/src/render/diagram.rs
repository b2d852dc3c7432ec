//! Drawings: a token's bits, and the map of keys.

use crate::model::{Bits, Field, Row};

/// A drawing wider than this goes on in another strip.
const MAX_WIDTH: usize = 100;

/// The bits of a row. The first bit is on the right, as in a pattern.
pub(super) fn of_row(row: &Row) -> Vec<String> {
    let pattern = row.pattern.map(|pattern| (Bits { start: 0, end: *pattern.prefix }, pattern.to_string()));
    let time = row.time.map(|time| (*time, "tm".to_owned()));
    draw(*row.bits, &pattern.into_iter().chain(labels(&row.fields)).chain(time).collect::<Vec<_>>())
}

pub(super) fn of_fields(length: u32, fields: &[Field]) -> Vec<String> {
    draw(length, &labels(fields).collect::<Vec<_>>())
}

fn labels(fields: &[Field]) -> impl Iterator<Item = (Bits, String)> {
    fields.iter().map(|field| (*field.bits, field.name.to_string()))
}

/// Where parts overlap, the earlier one is drawn.
fn draw(length: u32, parts: &[(Bits, String)]) -> Vec<String> {
    let owner = |bit: &u32| parts.iter().position(|(bits, _)| (bits.start..bits.end).contains(bit));
    let bits: Vec<u32> = (0..length).rev().collect();
    let mut strips: Vec<[String; 4]> = Vec::new();
    for run in bits.chunk_by(|a, b| owner(a) == owner(b)) {
        let start = run[run.len() - 1];
        let last = run[0];
        let range = if start == last { start.to_string() } else { Bits { start, end: last + 1 }.to_string() };
        let label = owner(&start).map_or("", |part| &parts[part].1);
        let width = range.len().max(label.len() + 2);
        if strips.last().is_none_or(|strip| strip[0].len() + width >= MAX_WIDTH) {
            strips.push([" ", "+", "|", "+"].map(str::to_owned));
        }
        let rule = format!("{:-<width$}+", "");
        let cell = [format!("{range:^width$} "), rule.clone(), format!("{label:^width$}|"), rule];
        strips.last_mut().into_iter().flatten().zip(cell).for_each(|(line, more)| line.push_str(&more));
    }
    strips.into_iter().flatten().collect()
}

/// The 16×16 keys, each as the number of its row, or a dot.
pub(super) fn of_keys(row_of_key: &[u8]) -> Vec<String> {
    let heading: String = (0..16).map(|low| format!("  x{low:x}")).collect();
    let line = |high: usize| {
        let rows = (0..16).map(|low| row_of_key[(16 * high + low) % row_of_key.len()]);
        let cells: String = rows.map(|row| if row == 0 { "   .".to_owned() } else { format!("{row:4}") }).collect();
        format!("{high:x}x{cells}")
    };
    std::iter::once(format!("  {heading}")).chain((0..16).map(line)).collect()
}
