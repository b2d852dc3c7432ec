//! Verdicts and lists of engines as sentences.

use super::{counted, grouped, times};
use crate::report::summary::Verdict;

/// What was found, without what to do about it.
pub fn verdict(verdict: &Verdict) -> String {
    let place = engines(verdict.engines());
    let first_place = engines(verdict.engines().get(..1).unwrap_or_default());
    match verdict {
        Verdict::Complete => "Complete: no data was lost, and every wave ended.".into(),
        Verdict::Unreadable { .. } => format!("Unreadable: {place} could not be read to the end."),
        Verdict::Damaged { first, .. } => {
            let others = if place == first_place { String::new() } else { format!(" in {place}") };
            format!("Damaged{others}: {first_place} {first}.")
        }
        Verdict::OnlyPadding => "Only padding: nothing was recorded.".into(),
        Verdict::DataLost { losses, first, .. } => format!(
            "Data lost {} in {place}, first at byte {}, cycle {} of {first_place}.",
            times(*losses),
            first.bit_offset() / 8,
            grouped(first.time().unwrap_or(0)),
        ),
        Verdict::NoWaves { dispatches: 0, .. } => "No waves, and no dispatch was traced.".into(),
        Verdict::NoWaves { dispatches, .. } => {
            format!("No waves: {} ran none in the traced engines.", counted(*dispatches, "dispatch"))
        }
        Verdict::Unfinished { waves, .. } => {
            format!("{} still running at the end of {place}, so the buffer probably filled.", counted(*waves, "wave"))
        }
        Verdict::Stalled { stalls, cycles, .. } => {
            format!("Tracing stalled the GPU {} in {place}, for {}.", times(*stalls), counted(*cycles, "cycle"))
        }
        Verdict::NoInstructions => "Waves, but no instruction tokens.".into(),
        Verdict::Blank { first, .. } => {
            let of_which = if place == first_place { String::new() } else { format!(" of {first_place}") };
            format!("Data missing in {place}: bytes {} to {}{of_which} are all zero.", first.start, first.end)
        }
        Verdict::Unpaired { without_end, without_start, .. } => {
            let lacking =
                [(*without_end, "end"), (*without_start, "start")].into_iter().filter(|&(waves, _)| waves > 0);
            let phrase = |(waves, what)| {
                format!("{} {} no {what}", counted(waves, "wave"), if waves == 1 { "has" } else { "have" })
            };
            format!("Not complete in {place}: {}.", Vec::from_iter(lacking.map(phrase)).join(", and "))
        }
        Verdict::StopsEarly { engines, dispatches, .. } => {
            let stop = if engines.len() == 1 { "stops" } else { "stop" };
            let which = if *dispatches == 1 {
                "the dispatch".into()
            } else {
                format!("the last of the {} dispatches", grouped(*dispatches))
            };
            format!("Not complete: {place} {stop} before {which} that another engine saw.")
        }
    }
}

/// As `engine 3` or `engines 0-7, 22`. Streams that have no engine number are not joined, so such a one is alone.
pub fn engines(engines: &[Option<u32>]) -> String {
    let numbers: Vec<u32> = engines.iter().flatten().copied().collect();
    let run = |run: &[u32]| match run {
        [first, _, .., last] => format!("{first}-{last}"),
        few => Vec::from_iter(few.iter().map(u32::to_string)).join(", "),
    };
    let runs = Vec::from_iter(numbers.chunk_by(|a, b| a.checked_add(1) == Some(*b)).map(run)).join(", ");
    match numbers.len() {
        0 => "the stream".into(),
        1 => format!("engine {runs}"),
        _ => format!("engines {runs}"),
    }
}
