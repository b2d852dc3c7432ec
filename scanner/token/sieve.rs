//! Quick tests that pass every token an analysis needs, and few others.
//!
//! Most tokens say nothing to most analyses, and their kinds come in no order that a branch predictor can learn. A sieve
//! decides with one lookup by key and no branch, so only its verdict, nearly always the same, is branched on.

use crate::kernel::Filter;
use crate::tables::layout::Layout;
use crate::tables::meaning::{Condition, Meaning, Narrow, Register, Role, Signal};
use crate::token::Capture;

/// Passes tokens by their flags: for each key, bits of which at least one must be set.
pub(crate) struct FlagSieve([u32; 256]);

/// Which roles a [`FlagSieve`] looks for.
#[derive(Clone, Copy)]
pub(super) enum Topic {
    Health,
    AllButInstructions,
}

impl FlagSieve {
    /// Counts as set in every token.
    const ALWAYS: u32 = Filter::ALWAYS;

    pub(super) const fn new(layout: &Layout, topic: Topic) -> Self {
        let mut by_row = [0; 256];
        let mut rules = layout.meaning.rules;
        while let [rule, rest @ ..] = rules {
            let wanted = match topic {
                Topic::Health => rule.role.bears_on_health(),
                Topic::AllButInstructions => {
                    !rule.role.is_instruction()
                        && !matches!(rule.role, Role::Ready { .. } | Role::Signal(Signal::Opening))
                }
            };
            if wanted {
                by_row[rule.row as usize] |= Self::flags_of(rule.when);
            }
            rules = rest;
        }
        Self(spread(layout, by_row))
    }

    /// Some bits, of which every token that meets `condition` has at least one set.
    const fn flags_of(condition: Condition) -> u32 {
        let bits = match (condition.negated, condition.value) {
            (false, value @ 1..) => 1 << value.ilog2(),
            (true, 0) => condition.mask,
            _ => u64::MAX,
        };
        if bits < Self::ALWAYS as u64 { bits as u32 } else { Self::ALWAYS }
    }

    /// The bits of which a token with this key needs one to pass, as a [`Filter`] takes them.
    pub(crate) fn flags(&self, key: u8) -> u32 {
        self.0[usize::from(key)]
    }

    #[inline]
    pub(crate) fn passes(&self, token: u32) -> bool {
        (token | Self::ALWAYS) & self.0[usize::from(token as u8)] != 0
    }
}

/// Passes triggers, and writes by the low byte of their address: those to the registers that describe dispatches.
pub(crate) struct WriteSieve {
    probes: [Probe; 256],
    /// By an address's low byte, and then the two constant verdicts.
    verdicts: [bool; 512],
}

/// Where in [`WriteSieve::verdicts`] a token's verdict is: at `base`, plus the bits `mask` from `start`.
#[derive(Clone, Copy)]
struct Probe {
    start: u8,
    mask: u8,
    base: u16,
}

impl Probe {
    const NEVER: Self = Self { start: 0, mask: 0, base: 256 };
    const ALWAYS: Self = Self { start: 0, mask: 0, base: 257 };
}

impl WriteSieve {
    pub(super) const fn new(layout: &Layout) -> Self {
        let mut by_row = [Probe::NEVER; 256];
        let mut verdicts = [false; 512];
        verdicts[Probe::ALWAYS.base as usize] = true;
        let mut rules = layout.meaning.rules;
        while let [rule, rest @ ..] = rules {
            let probe = &mut by_row[rule.row as usize];
            match rule.role {
                Role::Initiator { .. } => *probe = Probe::ALWAYS,
                Role::ComputeWrite(write) | Role::RegisterWrite(write)
                    if write.addr.start as u32 + 8 > Capture::HEAD_BITS =>
                {
                    *probe = Probe::ALWAYS;
                }
                Role::ComputeWrite(write) | Role::RegisterWrite(write) if probe.base != Probe::ALWAYS.base => {
                    *probe = Probe { start: write.addr.start, mask: write.addr.mask as u8, base: 0 };
                    Self::admit(&mut verdicts, &layout.meaning, write.addr);
                }
                _ => {}
            }
            rules = rest;
        }
        Self { probes: spread(layout, by_row), verdicts }
    }

    const fn admit(verdicts: &mut [bool; 512], meaning: &Meaning, addr: Narrow) {
        if let Some(marker) = meaning.marker {
            verdicts[(marker & addr.mask) as u8 as usize] = true;
        }
        if let Some(second) = meaning.second_marker() {
            verdicts[(second & addr.mask) as u8 as usize] = true;
        }
        let mut registers = meaning.registers;
        while let [(register, index), rest @ ..] = registers {
            verdicts[*index as usize] |= !matches!(register, Register::Event);
            registers = rest;
        }
    }

    #[inline]
    pub(crate) fn passes(&self, token: u64) -> bool {
        let Probe { start, mask, base } = self.probes[usize::from(token as u8)];
        self.verdicts[(usize::from(base) + usize::from((token >> start) as u8 & mask)) % self.verdicts.len()]
    }
}

/// Turns a table by row into one by key.
pub(super) const fn spread<T: Copy>(layout: &Layout, by_row: [T; 256]) -> [T; 256] {
    let mut by_key = by_row;
    let mut key = 0;
    while key < by_key.len() {
        by_key[key] = by_row[layout.row_of_key[key % layout.row_of_key.len()] as usize];
        key += 1;
    }
    by_key
}
