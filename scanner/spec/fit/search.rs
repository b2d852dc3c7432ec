//! Finds the changes that remove the most contradictions.

use super::baseline::Baseline;
use super::candidates::{built_in_rows, candidates};
use super::guess::{Change, Model};
use super::race::{Tried, race};
use super::score::Score;

/// The most changes that one search makes.
const MOST_CHANGES: usize = 8;
/// Fewer contradictions than this could go by luck, if any two changes are allowed.
const FEWEST_FOR_A_PAIR: u64 = 16;
/// How many changes are tried as the first of a pair.
const FIRSTS_OF_A_PAIR: usize = 10;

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
    let mut search = Search { known: built_in_rows(baseline.guess.arch), changes: Vec::new() };
    let mut steps = 0;
    loop {
        let present = baseline.score();
        let tried = search.try_all(&baseline);
        let ties: Vec<Tried> = tried.iter().copied().filter(|tried| tried.score.is_as_good_as(present)).collect();
        let best = search.best(&baseline, &tried);

        let is_clear = best.is_some_and(|best| best.score.removes_most_of(present));
        let pair = if is_clear { None } else { search.best_pair(&baseline) };
        let single = best.or_else(|| search.likelier_equal(&baseline, &ties)).map(|tried| vec![tried.change]);
        let Some(step) = pair.or(single).filter(|step| steps + step.len() <= MOST_CHANGES) else {
            return Outcome {
                changes: search.changes,
                ties: ties.iter().map(|tie| tie.change).collect(),
                mended: baseline,
            };
        };
        step.iter().for_each(|&change| search.make(change));
        baseline = baseline.with(&step);
        steps += step.len();
    }
}

struct Search {
    /// The rows of the built-in generations.
    known: Vec<Change>,
    changes: Vec<Change>,
}

impl Search {
    fn make(&mut self, change: Change) {
        match self.changes.iter_mut().find(|earlier| earlier.keys == change.keys) {
            Some(earlier) => *earlier = change,
            None => self.changes.push(change),
        }
    }

    fn try_all(&self, baseline: &Baseline<'_>) -> Vec<Tried> {
        race(baseline, candidates(baseline, &self.changes, &self.known))
    }

    /// The best of those that help.
    fn best(&self, baseline: &Baseline<'_>, tried: &[Tried]) -> Option<Tried> {
        let present = baseline.score();
        let helpful = tried.iter().filter(|tried| tried.score.improves_on(present, shortens(baseline, &tried.change)));
        helpful.min_by_key(|tried| rank(baseline, &self.known, tried)).copied()
    }

    /// A length that was chosen amid the noise of another mistake may have a likelier equal once that is mended.
    fn likelier_equal(&self, baseline: &Baseline<'_>, ties: &[Tried]) -> Option<Tried> {
        let rank = |tried: &Tried| rank(baseline, &self.known, tried);
        let is_likelier = |tie: &Tried| {
            let earlier = self.changes.iter().find(|earlier| earlier.keys == tie.change.keys);
            earlier.is_some_and(|&change| rank(tie) < rank(&Tried { change, score: baseline.score() }))
        };
        ties.iter().copied().filter(is_likelier).min_by_key(rank)
    }

    /// Two changes that together remove most of the contradictions.
    ///
    /// With two common tokens wrong, mending one leaves nearly as much noise, and a length that swallows the noise looks
    /// better. So this takes a sample of the traces, and follows each of the likelier first changes with the best second.
    fn best_pair(&self, baseline: &Baseline<'_>) -> Option<Vec<Change>> {
        if baseline.score().without_unended().contradictions < FEWEST_FOR_A_PAIR {
            return None;
        }
        let traces = [baseline.sample()?];
        let sample = baseline.of_other(&traces);
        let follow = |first: Change| {
            let changed = sample.with(&[first]);
            let second = self.best(&changed, &self.try_all(&changed))?;
            (second.change.keys != first.keys).then_some((second.score, vec![first, second.change]))
        };
        let mut pairs = self.likely_firsts(&sample).into_iter().filter_map(follow);
        let is_convincing =
            |after: Score, before: Score| after.removes_most_of(before) && after.confirmations > before.confirmations;
        let (_, pair) = pairs.find(|&(score, _)| is_convincing(score, sample.score()))?;
        is_convincing(baseline.with(&pair).score(), baseline.score()).then_some(pair)
    }

    /// The changes back to a built-in row's length, and then those that leave the lowest share of contradictions.
    fn likely_firsts(&self, sample: &Baseline<'_>) -> Vec<Change> {
        let all = candidates(sample, &self.changes, &self.known);
        let is_resized = |change: &Change| {
            change.keys.iter().any(|key| sample.guess.shapes[usize::from(key)].bits != change.shape.bits)
        };
        let mut firsts: Vec<Change> =
            all.iter().copied().filter(|change| is_resized(change) && is_usual(&self.known, change)).collect();
        firsts.dedup_by_key(|change| change.keys);
        firsts.truncate(FIRSTS_OF_A_PAIR / 2);

        let mut tried = race(sample, all);
        tried.sort_by(|a, b| a.score.rate().total_cmp(&b.score.rate()));
        firsts.extend(tried.iter().map(|tried| tried.change));
        firsts.truncate(FIRSTS_OF_A_PAIR);
        firsts
    }
}

/// Whether `change` gives its keys the length that they have in the most similar built-in generation to have them.
fn is_usual(known: &[Change], change: &Change) -> bool {
    known.iter().find(|known| known.keys == change.keys).is_some_and(|usual| usual.shape.bits == change.shape.bits)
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
    let is_unusual = !is_usual(known, change);
    let is_borrowed = shape.model.is_some_and(|model| model.arch != baseline.guess.arch);
    (score.contradictions > 0, score.badness(), is_unusual, cuts_fields, is_borrowed, distance)
}
