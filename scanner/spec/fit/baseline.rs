//! The traces as one guess reads them, kept block by block.
//!
//! A changed guess reads a block just as the baseline does if it enters in the same state and the block has none of the
//! changed keys. So a change to a rare token costs a few blocks, however long the traces are.

use super::Contradictions;
use super::guess::{Change, Guess};
use super::keys::Keys;
use super::score::{Checks, Score, Tally};
use super::walk::{State, Trace, Walk, Widths};

/// The fewest bytes in a block.
const BLOCK_BYTES: usize = 1024;
/// How far a sample goes past the block with its first contradiction.
const SAMPLE_BYTES: usize = 16 << 10;

struct Block {
    trace: usize,
    /// Its tokens start before this bit.
    stop: usize,
    entry: State,
    keys: Keys,
    /// What all the blocks before it gave.
    before: Tally,
}

pub(super) struct Baseline<'a> {
    pub(super) guess: Guess,
    pub(super) checks: Checks,
    pub(super) tally: Tally,
    /// The keys that start a token somewhere.
    pub(super) keys: Keys,
    pub(super) block_bytes: usize,
    traces: &'a [Trace],
    widths: Widths,
    blocks: Vec<Block>,
}

impl<'a> Baseline<'a> {
    pub(super) fn new(guess: Guess, traces: &'a [Trace], widths: Widths) -> Self {
        // The saved states take no more room than the traces.
        let block_bytes = BLOCK_BYTES.max(widths.state_bytes());
        let mut baseline = Self {
            checks: guess.checks(),
            guess,
            tally: Tally::default(),
            keys: Keys::default(),
            block_bytes,
            traces,
            widths,
            blocks: Vec::new(),
        };
        for (number, trace) in traces.iter().enumerate() {
            let mut state = State::new(widths);
            for start in (0..trace.bits()).step_by(8 * block_bytes) {
                let stop = trace.bits().min(start + 8 * block_bytes);
                let mut block =
                    Block { trace: number, stop, entry: state.clone(), keys: Keys::default(), before: baseline.tally };
                let (tally, keys) = baseline.read(&block, &baseline.guess, &mut state);
                block.keys = keys;
                baseline.tally += tally;
                baseline.keys = baseline.keys.union(keys);
                baseline.blocks.push(block);
            }
        }
        baseline
    }

    pub(super) fn with(&self, changes: &[Change]) -> Self {
        let guess = changes.iter().fold(self.guess.clone(), |guess, change| guess.with(change));
        Self::new(guess, self.traces, self.widths)
    }

    /// The same guess on other traces.
    pub(super) fn of_other<'b>(&self, traces: &'b [Trace]) -> Baseline<'b> {
        Baseline::new(self.guess.clone(), traces, self.widths)
    }

    /// The start of the trace with the most contradictions, up to a little past its first.
    pub(super) fn sample(&self) -> Option<Trace> {
        let found_in =
            |block: usize| (self.tally_before(block + 1) - self.tally_before(block)).score(self.checks).contradictions;
        let mut by_trace = vec![0; self.traces.len()];
        self.blocks.iter().enumerate().for_each(|(number, block)| by_trace[block.trace] += found_in(number));
        let worst = (0..by_trace.len()).max_by_key(|&trace| by_trace[trace])?;
        let first = (0..self.blocks.len()).find(|&block| self.blocks[block].trace == worst && found_in(block) > 0)?;
        Some(self.traces[worst].start(self.blocks[first].stop / 8 + SAMPLE_BYTES))
    }

    pub(super) fn score(&self) -> Score {
        self.tally.score(self.checks)
    }

    pub(super) fn contradictions(&self) -> Contradictions {
        self.tally.contradictions(self.checks)
    }

    pub(super) fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// In how many blocks one of `keys` starts a token.
    pub(super) fn blocks_with(&self, keys: Keys) -> usize {
        self.blocks.iter().filter(|block| block.keys.meets(keys)).count()
    }

    fn read(&self, block: &Block, guess: &Guess, state: &mut State) -> (Tally, Keys) {
        let trace = &self.traces[block.trace];
        let mut walk = Walk::new(guess, trace, self.widths, state);
        walk.run_to(block.stop);
        if block.stop == trace.bits() {
            walk.finish();
        }
        (walk.tally, walk.keys)
    }

    /// What the blocks before this one gave.
    fn tally_before(&self, block: usize) -> Tally {
        self.blocks.get(block).map_or(self.tally, |block| block.before)
    }
}

/// A change, and how far it has been tried.
pub(super) struct Trial {
    pub(super) change: Change,
    checks: Checks,
    next_block: usize,
    /// `None` while it is in step with the baseline.
    state: Option<State>,
    tally: Tally,
}

impl Trial {
    pub(super) fn new(baseline: &Baseline<'_>, change: Change) -> Self {
        let checks = baseline.guess.with(&change).checks();
        Self { change, checks, next_block: 0, state: None, tally: Tally::default() }
    }

    pub(super) fn is_done(&self, baseline: &Baseline<'_>) -> bool {
        self.next_block == baseline.blocks.len()
    }

    /// Its score so far.
    pub(super) fn score(&self) -> Score {
        self.tally.score(self.checks)
    }

    /// The baseline's score on the same blocks.
    pub(super) fn score_to_beat(&self, baseline: &Baseline<'_>) -> Score {
        baseline.tally_before(self.next_block).score(baseline.checks)
    }

    /// Goes on until it has read `allowance` blocks. Those that it can pass over are free.
    pub(super) fn advance(&mut self, baseline: &Baseline<'_>, mut allowance: usize) {
        if self.is_done(baseline) {
            return;
        }
        let guess = baseline.guess.with(&self.change);
        loop {
            self.pass_unchanged_blocks(baseline);
            let Some(block) = baseline.blocks.get(self.next_block).filter(|_| allowance > 0) else { return };
            let mut state = self.state.take().unwrap_or_else(|| block.entry.clone());
            self.tally += baseline.read(block, &guess, &mut state).0;
            self.next_block += 1;
            allowance -= 1;
            let next = baseline.blocks.get(self.next_block).filter(|next| next.trace == block.trace);
            self.state = next.is_some_and(|next| next.entry != state).then_some(state);
        }
    }

    fn pass_unchanged_blocks(&mut self, baseline: &Baseline<'_>) {
        if self.state.is_none() {
            let first = self.next_block;
            let rest = baseline.blocks[first..].iter();
            self.next_block += rest.take_while(|block| !block.keys.meets(self.change.keys)).count();
            self.tally += baseline.tally_before(self.next_block) - baseline.tally_before(first);
        }
    }
}
