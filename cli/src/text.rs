//! Numbers as people read them.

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

/// A bar that fills `share` of `width` characters, and shows at least a sliver of a share above 0.
pub fn bar(share: f64, width: usize) -> String {
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (share * 8.0 * width as f64).ceil() as usize;
    "█".repeat(eighths / 8) + PARTS[eighths % 8]
}
