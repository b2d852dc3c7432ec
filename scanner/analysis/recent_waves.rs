//! The wave of an instruction token that names none.

use std::hint::select_unpredictable;
use std::ops::RangeInclusive;

use crate::tables::layout::{Bits, RecentWavesLayout};
use crate::token::{Arch, Record};

/// An entry that no wave has reached yet.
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
    /// The most recent first.
    waves: Vec<u64>,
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

impl RecentWaves {
    /// An empty list, or `None` if the tokens of `arch` all name their waves.
    pub fn new(arch: Arch) -> Option<Self> {
        let (layout, rule) = (arch.layout(), arch.layout().recent_waves.as_ref()?);
        let (position, wave, decider) =
            (arch.field(rule.field)?, arch.field(rule.touch_wave)?, arch.field(rule.touch_field)?);
        let step = |key: u8| {
            let (kind, unused) = (layout.row_of(key).kind, Bits::new(0..1));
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
        let waves = vec![EMPTY; usize::from(*rule.positions.iter().max()?) + 1];
        Some(Self { arch, rule, by_key: Box::new(std::array::from_fn(|key| step(key as u8))), waves })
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
        let (step, rule, waves) = (self.by_key[usize::from(token as u8)], self.rule, &mut self.waves[..]);
        let (selector, wave) = (step.selector.of(token), step.wave.of(token));
        let names = step.names & (selector < rule.positions.len() as u64);
        let chosen = |any, run: &RangeInclusive<u64>| any | (*run.start() <= selector) & (selector <= *run.end());
        let touches = step.touches & rule.touch_values.iter().fold(false, chosen);

        let mut touched = waves.len() - 1;
        for (position, &listed) in waves.iter().enumerate() {
            touched = select_unpredictable(listed == wave, position, touched);
        }
        // A token that does neither moves the first wave to the front.
        let named = rule.positions[select_unpredictable(names, selector as usize, 0)];
        let position = select_unpredictable(touches, touched, usize::from(named) * usize::from(names));
        let front = select_unpredictable(touches, wave, waves[position]);
        let mut moved = front;
        for (index, listed) in waves.iter_mut().enumerate() {
            moved = std::mem::replace(listed, select_unpredictable(index <= position, moved, *listed));
        }
        (names & (front != EMPTY)).then_some(front)
    }
}
