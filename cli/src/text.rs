//! Figures as people read them.

use std::fmt::{self, Display};

pub use sqtt::words::{counted, grouped, times};

/// Writes `lines` beside `label`, or nothing if there are none.
pub fn labelled(f: &mut fmt::Formatter<'_>, mut label: &str, lines: impl IntoIterator<Item: Display>) -> fmt::Result {
    lines.into_iter().try_for_each(|line| writeln!(f, "  {:9}  {line}", std::mem::take(&mut label)))
}

/// Writes an empty line and then `rows`, each column as wide as its widest cell.
pub fn aligned(f: &mut fmt::Formatter<'_>, rows: &[Vec<String>], is_right: impl Fn(usize) -> bool) -> fmt::Result {
    let width_of = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..rows.first().map_or(0, Vec::len)).map(width_of));
    writeln!(f)?;
    rows.iter().try_for_each(|row| {
        let cell = |(column, (cell, &width)): (usize, (&String, &usize))| {
            if is_right(column) { format!("  {cell:>width$}") } else { format!("  {cell:width$}") }
        };
        writeln!(f, "{}", String::from_iter(row.iter().zip(&widths).enumerate().map(cell)).trim_end())
    })
}

/// A line for each of `counts`, with its share of their sum as a percentage and a bar.
pub fn shares(counts: &[(impl Display, u64)]) -> Vec<String> {
    let total = counts.iter().map(|&(_, count)| count).fold(0, u64::saturating_add);
    let name_width = counts.iter().map(|(name, _)| name.to_string().len()).max().unwrap_or(0);
    let count_width = grouped(total).len();
    let line = |(name, count): &(_, u64)| {
        let share = *count as f64 / total as f64;
        format!("{name:name_width$}  {:>count_width$}  {:5.1}%  {}", grouped(*count), 100.0 * share, bar(share, 40))
    };
    counts.iter().map(line).collect()
}

/// A bar that fills `share` of `width` characters, and shows at least a sliver of a share above 0.
pub fn bar(share: f64, width: usize) -> String {
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (share * 8.0 * width as f64).ceil() as usize;
    "█".repeat(eighths / 8) + PARTS[eighths % 8]
}
