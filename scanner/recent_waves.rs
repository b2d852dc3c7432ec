//! The wave of an instruction token that names none.

use crate::layout::RecentWavesLayout;
use crate::{Arch, Field, Record};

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
    rule: &'static RecentWavesLayout,
    position: Field,
    touch_wave: Field,
    touch_field: Field,
    /// The most recent first.
    waves: Vec<Option<u64>>,
}

impl RecentWaves {
    /// An empty list, or `None` if the tokens of `arch` all name their waves.
    pub fn new(arch: Arch) -> Option<Self> {
        let rule = arch.layout().recent_waves.as_ref()?;
        Some(Self {
            rule,
            position: arch.field(rule.field)?,
            touch_wave: arch.field(rule.touch_wave)?,
            touch_field: arch.field(rule.touch_field)?,
            waves: vec![None; usize::from(*rule.positions.iter().max()?) + 1],
        })
    }

    /// Updates the list, and gives the wave slot of a token that names it by position.
    ///
    /// Other tokens give `None`, as does a position that no wave has reached yet.
    #[inline]
    pub fn follow(&mut self, token: &impl Record) -> Option<u64> {
        let kind = token.kind().index();
        if kind == usize::from(self.rule.kind) {
            let position = self.rule.positions.get(usize::try_from(self.position.get(token)?).ok()?)?;
            self.waves[..=usize::from(*position)].rotate_right(1);
            return self.waves[0];
        }
        if kind == usize::from(self.rule.touch_kind) {
            let (wave, value) = (self.touch_wave.get(token)?, self.touch_field.get(token)?);
            if self.rule.touch_values.iter().any(|values| values.contains(&value)) {
                let position = self.waves.iter().position(|&listed| listed == Some(wave));
                let position = position.unwrap_or(self.waves.len() - 1);
                self.waves[..=position].rotate_right(1);
                self.waves[0] = Some(wave);
            }
        }
        None
    }
}
