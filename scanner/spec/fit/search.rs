//! Finds the changes that remove the most contradictions.
//!
//! There are about a thousand candidates, and most are plainly wrong after a kilobyte. So they race: each round gives
//! every one an equal share of reading, and the better half goes on.

use super::baseline::{Baseline, Trial};
use super::candidates::{built_in_rows, candidates};
use super::guess::{Change, Model};
use super::score::Score;

/// The bytes that one round of a race reads, among all its trials.
const ROUND_BYTES: usize = 4 << 20;
/// The fewest trials that are read to the end of the traces. Where those are short, it is as many as one round can read.
const FINALISTS: usize = 3;
/// The most changes that one search makes.
const MOST_CHANGES: usize = 8;

/// A change that has been tried on all of the traces.
#[derive(Clone, Copy)]
struct Tried {
    change: Change,
    score: Score,
}

pub(super) struct Outcome<'a> {
    /// In the order in which they were found. No two have the same keys.
    pub(super) changes: Vec<Change>,
    /// The traces with all of them made.
    pub(super) mended: Baseline<'a>,
    /// Further changes that would fit just as well.
    pub(super) ties: Vec<Change>,
}

/// Makes the best change, and then looks again, until none helps.
pub(super) fn search(mut baseline: Baseline<'_>) -> Outcome<'_> {
    let known = built_in_rows(baseline.guess.arch);
    let mut changes: Vec<Change> = Vec::new();
    let mut steps = 0;
    loop {
        let present = baseline.score();
        let tried = race(&baseline, candidates(&baseline, &changes, &known));
        let rank = |tried: &&Tried| rank(&baseline, &known, tried);
        let ties: Vec<&Tried> = tried.iter().filter(|tried| tried.score.is_as_good_as(present)).collect();

        let helpful = tried.iter().filter(|tried| tried.score.improves_on(present, shortens(&baseline, &tried.change)));
        // A length that was chosen amid the noise of another mistake may have a likelier equal once that is mended.
        let is_likelier = |tie: &&Tried| {
            let earlier = changes.iter().find(|earlier| earlier.keys == tie.change.keys);
            earlier.is_some_and(|&change| rank(tie) < rank(&&Tried { change, score: present }))
        };
        let best = helpful.min_by_key(rank).or_else(|| ties.iter().copied().filter(is_likelier).min_by_key(rank));

        let Some(&Tried { change, .. }) = best.filter(|_| steps < MOST_CHANGES) else {
            return Outcome { changes, ties: ties.iter().map(|tie| tie.change).collect(), mended: baseline };
        };
        match changes.iter_mut().find(|earlier| earlier.keys == change.keys) {
            Some(earlier) => *earlier = change,
            None => changes.push(change),
        }
        baseline = baseline.with(&change);
        steps += 1;
    }
}

fn shortens(baseline: &Baseline<'_>, change: &Change) -> bool {
    change.keys.iter().all(|key| change.shape.bits < baseline.guess.shapes[usize::from(key)].bits)
}

/// Lower is better. Between changes that fit equally well, the likelier one has the length of the most similar built-in
/// row, has a meaning that needs no bits cut off, keeps the spec's own fields, and is nearer to the stated length.
fn rank(baseline: &Baseline<'_>, known: &[Change], Tried { change, score }: &Tried) -> impl Ord + use<> {
    let shape = change.shape;
    let cuts_fields = shape.model.is_none_or(|model| model.bits_used() > shape.bits);
    let stated = change.keys.iter().find_map(|key| Model::of_key(baseline.guess.arch, key));
    let distance = stated.map_or(0, |stated| stated.row.bits.abs_diff(shape.bits));
    let usual = known.iter().find(|known| known.keys == change.keys);
    let is_unusual = usual.is_none_or(|usual| usual.shape.bits != shape.bits);
    let is_borrowed = shape.model.is_some_and(|model| model.arch != baseline.guess.arch);
    (score.contradictions > 0, score.badness(), is_unusual, cuts_fields, is_borrowed, distance)
}

/// The candidates that reached the end of the traces, in the order in which they were given.
fn race(baseline: &Baseline<'_>, candidates: Vec<Change>) -> Vec<Tried> {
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
