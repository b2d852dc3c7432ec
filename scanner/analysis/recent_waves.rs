//! The wave of an instruction token that names none.

use std::hint::select_unpredictable;
use std::ops::RangeInclusive;

use crate::tables::layout::{Bits, RecentWavesLayout};
use crate::token::{Arch, Record};

/// In a long list: an entry that no wave has reached yet.
const EMPTY: u64 = u64::MAX;

/// Follows the list of recently used waves, by which some generations' tokens name their wave.
///
/// Pass it a stream's tokens in order. Kernels know nothing of the list, so only those who use it pay for it.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let arch: sqtt::Arch = "mi400".parse()?;
/// let mut tokens = Vec::new();
/// // A vector INST of wave 3, then a VALU_INST of the most recent wave.
/// sqtt::Decoder::new(arch).feed(&[0x82, 0xA1, 0x00, 0x03], &mut tokens);
///
/// let mut recent = sqtt::RecentWaves::new(arch).ok_or("this generation keeps no list")?;
/// let waves: Vec<_> = tokens.iter().map(|token| recent.follow(token)).collect();
/// assert_eq!(waves, [None, Some(3)]);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct RecentWaves {
    arch: Arch,
    rule: &'static RecentWavesLayout,
    by_key: Box<[Step; 256]>,
    list: List,
}

/// The waves, the most recent first.
#[derive(Clone, Debug)]
enum List {
    Short(ShortList),
    /// For a spec with more positions, or wider wave fields, than a short list holds.
    Long(Vec<u64>),
}

/// What the tokens of one key do to the list.
#[derive(Clone, Copy, Debug)]
struct Step {
    names: bool,
    touches: bool,
    /// Gives the position of the wave that it names, or decides whether it touches one.
    selector: Bits,
    wave: Bits,
}

/// What one token does to the list: it moves the wave at `position` to the front or, if it `touches` its own, that one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Move {
    /// Whether the token's own wave is the one at `position`. If not, the position is 0.
    pub(crate) names: bool,
    pub(crate) position: u8,
    pub(crate) touches: bool,
}

impl RecentWaves {
    /// An empty list, or `None` if the tokens of `arch` all name their waves.
    pub fn new(arch: Arch) -> Option<Self> {
        let layout = arch.layout();
        let rule = layout.recent_waves.as_ref()?;
        let position = arch.field(rule.field)?;
        let wave = arch.field(rule.touch_wave)?;
        let decider = arch.field(rule.touch_field)?;
        let step = |key: u8| {
            let kind = layout.row_of(key).kind;
            let unused = Bits::new(0..1);
            match (position.bits(key), wave.bits(key).zip(decider.bits(key))) {
                (Some(selector), _) if kind == rule.kind => {
                    Step { names: true, touches: false, selector, wave: unused }
                }
                (_, Some((wave, selector))) if kind == rule.touch_kind => {
                    Step { names: false, touches: true, selector, wave }
                }
                _ => Step { names: false, touches: false, selector: unused, wave: unused },
            }
        };
        let by_key: Box<[Step; 256]> = Box::new(std::array::from_fn(|key| step(key as u8)));
        let len = usize::from(*rule.positions.iter().max()?) + 1;
        let is_short = len <= ShortList::LEN && by_key.iter().all(|step| step.wave.of(u128::MAX) < ShortList::WAVES);
        let list = if is_short { List::Short(ShortList::NEW) } else { List::Long(vec![EMPTY; len]) };
        Some(Self { arch, rule, by_key, list })
    }

    /// Updates the list, and gives the wave slot of a token that names it by position.
    ///
    /// Other tokens give `None`, as does a position that no wave has reached yet.
    #[inline]
    pub fn follow(&mut self, token: &impl Record) -> Option<u64> {
        (token.arch() == self.arch).then(|| self.follow_bits(token.capture().unmasked()))?
    }

    /// As `follow`, for a token of this generation. Kinds come in no order, so no branch depends on them.
    #[inline(always)]
    pub(crate) fn follow_bits(&mut self, token: u128) -> Option<u64> {
        let step = self.by_key[usize::from(token as u8)];
        let moved = self.move_for(token as u8, step.selector.of(token));
        let wave = step.wave.of(token);
        match &mut self.list {
            List::Short(list) => {
                let front = list.apply(&moved.into(), wave as u8 * u8::from(moved.touches));
                (moved.names & (front != ShortList::EMPTY)).then_some(front.into())
            }
            List::Long(waves) => {
                let front = apply_to_long(waves, moved, wave);
                (moved.names & (front != EMPTY)).then_some(front)
            }
        }
    }

    /// Whether a [`ShortList`] can stand in for this list.
    pub(crate) fn is_short(&self) -> bool {
        matches!(self.list, List::Short(_))
    }

    /// The field that decides what a token with this key does to the list, if it can do anything.
    pub(crate) fn selector(&self, key: u8) -> Option<Bits> {
        let step = self.by_key[usize::from(key)];
        (step.names || step.touches).then_some(step.selector)
    }

    /// The field with the wave that a token with this key may put at the front.
    pub(crate) fn touched_wave(&self, key: u8) -> Option<Bits> {
        let step = self.by_key[usize::from(key)];
        step.touches.then_some(step.wave)
    }

    /// What a token with this key does to the list, given the value of its [selector](Self::selector).
    #[inline(always)]
    pub(crate) fn move_for(&self, key: u8, selector: u64) -> Move {
        let step = self.by_key[usize::from(key)];
        let names = step.names & (selector < self.rule.positions.len() as u64);
        let named = self.rule.positions[select_unpredictable(names, selector as usize, 0)];
        let chosen = |any, run: &RangeInclusive<u64>| any | (*run.start() <= selector) & (selector <= *run.end());
        let touches = step.touches & self.rule.touch_values.iter().fold(false, chosen);
        Move { names, position: named * u8::from(names), touches }
    }
}

/// Makes the move of a token of `wave`, and returns the wave that is then at the front.
fn apply_to_long(waves: &mut [u64], moved: Move, wave: u64) -> u64 {
    let mut position = usize::from(moved.position);
    if moved.touches {
        position = waves.iter().position(|&listed| listed == wave).unwrap_or(waves.len() - 1);
        waves[position] = wave;
    }
    waves[..=position].rotate_right(1);
    waves[0]
}

/// A list in one word: a byte for each wave, the most recent in the lowest.
///
/// It may remember more waves than the hardware's list does. That changes none of the positions that a token can name.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ShortList(u64);

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// A [`Move`] in the numbers that a [`ShortList`] computes with.
#[derive(Clone, Copy, Default)]
pub(crate) struct ShortMove {
    /// The top bit of each entry if the token touches its wave, and otherwise that of the entry which it names.
    compared: u64,
    marked: u64,
    /// What brings that entry to the front, and a mask for it.
    shift: u32,
    kept: u32,
}

impl From<Move> for ShortMove {
    #[inline(always)]
    fn from(moved: Move) -> Self {
        let shift = 8 * u32::from(moved.position);
        let touches = u64::from(moved.touches).wrapping_neg();
        Self {
            compared: (0x80 * EACH_BYTE) & touches,
            marked: (0x80 << shift) & !touches,
            shift,
            kept: 0xFF & !touches as u32,
        }
    }
}

impl ShortList {
    const LEN: usize = 8;
    /// Every wave's number is below this.
    const WAVES: u64 = 128;
    /// An entry that no wave has reached yet.
    pub(crate) const EMPTY: u8 = 0xFF;
    pub(crate) const NEW: Self = Self(u64::MAX);

    /// Makes a move, and returns the wave that is then at the front. `wave` must be 0 unless the move touches it.
    #[inline(always)]
    pub(crate) fn apply(&mut self, moved: &ShortMove, wave: u8) -> u8 {
        let list = self.0;
        // Subtracting 1 sets the top bit of a zero byte. The lowest such bit marks the entry that equals the wave.
        let differences = list ^ (EACH_BYTE * u64::from(wave));
        let marks = differences.wrapping_sub(EACH_BYTE) & (!differences & moved.compared) | moved.marked;
        // The entries up to the first mark move back by one. With no mark they all do, and the last drops out.
        let moving = marks ^ marks.wrapping_sub(1);
        let front = list.wrapping_shr(moved.shift) & u64::from(moved.kept) | u64::from(wave);
        self.0 = list & !moving | (list << 8 | front) & moving;
        front as u8
    }

    /// Goes on with the tokens that took `later` from [`NEW`](Self::NEW) to where it is, and named no empty entry.
    pub(crate) fn append(&mut self, later: Self) {
        for wave in later.0.to_be_bytes().into_iter().filter(|&wave| wave != Self::EMPTY) {
            self.apply(&Move { touches: true, ..Move::default() }.into(), wave);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_list_names_the_waves_that_a_long_one_does() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for len in 1..=ShortList::LEN as u8 {
            let mut short = ShortList::NEW;
            let mut long = vec![EMPTY; len.into()];
            for _ in 0..2000 {
                let touches = rng.bool();
                let wave = rng.u64(..12) * 11;
                let moved = Move { names: !touches, position: rng.u8(..len), touches };
                assert_eq!(
                    short.apply(&moved.into(), if touches { wave as u8 } else { 0 }),
                    apply_to_long(&mut long, moved, wave) as u8
                );
            }
        }
    }
}
