//! The first contradiction, with the tokens around it.

use std::collections::VecDeque;

use super::guess::Guess;
use super::score::Tally;
use super::walk::{State, Taken, Trace, Walk, Widths};
use super::{Contradiction, ShownToken, Sign};

const TOKENS_BEFORE: usize = 6;
const TOKENS_AFTER: usize = 3;

/// Looks in the first trace that has any.
pub(super) fn first_contradiction(guess: &Guess, traces: &[Trace], widths: Widths) -> Option<Contradiction> {
    traces.iter().find_map(|trace| first_in(guess, trace, widths))
}

fn first_in(guess: &Guess, trace: &Trace, widths: Widths) -> Option<Contradiction> {
    let checks = guess.checks();
    let found =
        |tally: &Tally| Sign::ALL.into_iter().find(|&sign| tally.signs[sign as usize] > 0 && checks.admits(sign));
    let mut state = State::new(widths);
    let mut walk = Walk::new(guess, trace, widths, &mut state);
    let mut recent: VecDeque<Taken> = VecDeque::new();
    while found(&walk.tally).is_none() && walk.state.at < trace.bits() {
        recent.extend(walk.step().filter(|taken| !taken.shape.is_padding));
        if recent.len() > TOKENS_BEFORE + 1 {
            recent.pop_front();
        }
    }
    let culprit = found(&walk.tally).and(recent.len().checked_sub(1));
    if culprit.is_none() {
        walk.finish();
    }
    let sign = found(&walk.tally)?;

    let wanted = recent.len() + TOKENS_AFTER;
    while recent.len() < wanted && walk.state.at < trace.bits() {
        recent.extend(walk.step().filter(|taken| !taken.shape.is_padding));
    }
    let tokens: Vec<ShownToken> = recent.iter().map(|taken| shown(trace, taken)).collect();
    let end = 8 * trace.first_token + trace.bits() as u64;
    let bit_offset = culprit.map_or(end, |culprit| tokens[culprit].bit_offset);
    let following = culprit.map_or(0, |culprit| trace.bits_at(recent[culprit].at) as u64);
    Some(Contradiction { stream: trace.name.clone(), sign, bit_offset, following, tokens })
}

fn shown(trace: &Trace, Taken { at, shape }: &Taken) -> ShownToken {
    ShownToken {
        bit_offset: 8 * trace.first_token + *at as u64,
        row: shape.model.map(|model| model.row.name),
        length: shape.bits,
        bits: trace.bits_at(*at) & (u128::MAX >> (u128::BITS - shape.bits)),
    }
}
