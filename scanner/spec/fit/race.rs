//! Tries many changes on the traces, at a bounded cost.
//!
//! There are about a thousand candidates, and most are plainly wrong after a kilobyte. So they race: each round gives
//! every one an equal share of reading, and the better half goes on.

use super::baseline::{Baseline, Trial};
use super::guess::Change;
use super::score::Score;

/// The bytes that one round of a race reads, among all its trials.
const ROUND_BYTES: usize = 4 << 20;
/// The fewest trials that are read to the end of the traces. Where those are short, it is as many as one round can read.
const FINALISTS: usize = 3;

/// A change that has been tried on all of the traces.
#[derive(Clone, Copy)]
pub(super) struct Tried {
    pub(super) change: Change,
    pub(super) score: Score,
}

/// The candidates that reached the end of the traces, in the order in which they were given.
pub(super) fn race(baseline: &Baseline<'_>, candidates: Vec<Change>) -> Vec<Tried> {
    let mut running: Vec<(usize, Trial)> =
        candidates.into_iter().map(|change| Trial::new(baseline, change)).enumerate().collect();
    let mut done = Vec::new();
    let round_blocks = ROUND_BYTES / baseline.block_bytes;
    let finalists = FINALISTS.max(round_blocks / baseline.blocks().max(1));
    let loss = |trial: &Trial| trial.score().badness() - trial.score_to_beat(baseline).badness();
    while !running.is_empty() {
        let allowance = (round_blocks / running.len()).max(1);
        running.iter_mut().for_each(|(_, trial)| trial.advance(baseline, allowance));
        done.extend(running.extract_if(.., |(_, trial)| trial.is_done(baseline)));
        running.retain(|(_, trial)| !is_hopeless(trial.score(), trial.score_to_beat(baseline)));
        running.sort_by_cached_key(|(_, trial)| loss(trial));
        running.truncate(finalists.max(running.len() / 2));
    }
    done.sort_by_key(|&(position, _)| position);
    done.into_iter().map(|(_, trial)| Tried { change: trial.change, score: trial.score() }).collect()
}

/// Whether a trial has fallen so far behind that the rest of the traces will not save it.
fn is_hopeless(score: Score, to_beat: Score) -> bool {
    score.contradictions > 2 * to_beat.contradictions + 8
}
