//! Figures and findings as people read them. The command, the comparison and the page all say them the same way.
//!
//! This is outside the compatibility promise.

#[cfg(feature = "disasm")]
mod code;
mod verdicts;

#[cfg(feature = "disasm")]
pub use code::*;
pub use verdicts::{engines, verdict};

/// With its digits in groups of three.
pub fn grouped(number: u64) -> String {
    let mut digits = number.to_string();
    for position in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(position, ',');
    }
    digits
}

/// A mean, which is not negative. It has decimals only while it is small enough for them to matter.
pub fn figure(value: f64) -> String {
    let decimals = match value {
        ..10.0 => 2,
        ..100.0 => 1,
        _ => return grouped(value.round() as u64),
    };
    format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').into()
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

/// A percentage that is 0 or 100 only if it is so exactly.
pub fn percent(part: u64, whole: u64) -> String {
    let share = 100.0 * part as f64 / whole.max(1) as f64;
    let share = if part == 0 || part >= whole { share } else { share.clamp(0.1, 99.9) };
    format!("{share:.1}%")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_grouped_and_rounded() {
        assert_eq!([0, 999, 1000, 123_456, 1_234_567].map(grouped), ["0", "999", "1,000", "123,456", "1,234,567"]);
        assert_eq!([0.0, 0.254, 10.0, 57.66, 99.99, 1234.5].map(figure), ["0", "0.25", "10", "57.7", "100", "1,235"]);
    }
}
