//! Figures as people read them.

use std::fmt::{self, Display};

/// With its digits in groups of three.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// As `1 wave` or `2,048 waves`.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = match noun.ends_with(['s', 'h']) {
        _ if count == 1 => "",
        true => "es",
        false => "s",
    };
    format!("{} {noun}{ending}", grouped(count))
}

/// As `once` or `3 times`.
pub fn times(count: u64) -> String {
    if count == 1 { "once".into() } else { counted(count, "time") }
}

/// Writes `lines` beside `label`, or nothing if there are none.
pub fn labelled(f: &mut fmt::Formatter<'_>, mut label: &str, lines: impl IntoIterator<Item: Display>) -> fmt::Result {
    lines.into_iter().try_for_each(|line| writeln!(f, "  {:9}  {line}", std::mem::take(&mut label)))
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
