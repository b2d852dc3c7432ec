//! Reads wave tokens in a few instructions each. In a trace of short dispatches they are a sixth of all tokens.

use std::ops::Range;

use crate::tables::Location;
use crate::tables::meaning::{Condition, LocationFields, Narrow, PipeFields, Register, Role, Rule};
use crate::token::Arch;

/// Moves four fields of a token to their places in one word.
#[derive(Clone, Copy)]
pub(super) struct Gather([(u32, u32); 4]);

impl Gather {
    fn new(fields: LocationFields, shifts: [u32; 4]) -> Self {
        let part = |field: Narrow, shift: u32| (u32::from(field.start).wrapping_sub(shift), field.mask << shift);
        Self(std::array::from_fn(|at| part(fields[at], shifts[at])))
    }

    #[inline(always)]
    pub(super) fn of(&self, token: u64) -> u32 {
        self.0.iter().fold(0, |word, &(turn, mask)| word | (token.rotate_right(turn) as u32 & mask))
    }
}

/// One rule that concerns waves.
#[derive(Clone)]
pub(super) struct Reader {
    pub(super) when: Condition,
    pub(super) action: Action,
    /// Gives the location's [number](crate::token::Index::location_number).
    pub(super) number: Gather,
    /// Gives the location.
    pub(super) location: Gather,
}

#[derive(Clone)]
pub(super) enum Action {
    Start {
        pipe: PipeFields,
        count: Narrow,
        switch_counts: Range<u32>,
    },
    End,
    /// The token triggers a dispatch if this rule says so.
    MayTrigger(&'static Rule),
}

#[derive(Clone)]
pub(super) struct Readers {
    readers: Vec<Reader>,
    /// By key: its part of `readers`.
    by_key: [Range<u16>; 256],
}

impl Readers {
    pub(super) fn new(arch: Arch) -> Self {
        let layout = arch.layout();
        let (mut readers, mut by_row) = (Vec::new(), [const { 0..0 }; 256]);
        for rules in layout.meaning.rules.chunk_by(|a, b| a.row == b.row) {
            let first = readers.len() as u16;
            readers.extend(rules.iter().filter_map(|rule| Reader::new(arch, rule)));
            by_row[usize::from(rules[0].row)] = first..readers.len() as u16;
        }
        let mut rows = layout.row_of_key.iter().cycle();
        Self {
            readers,
            by_key: std::array::from_fn(|_| rows.next().map_or(0..0, |&row| by_row[usize::from(row)].clone())),
        }
    }

    /// The readers that apply to the token with these first 64 bits.
    #[inline(always)]
    pub(super) fn of(&self, token: u64) -> impl Iterator<Item = &Reader> {
        let Range { start, end } = self.by_key[usize::from(token as u8)];
        self.readers[start.into()..end.into()].iter().filter(move |reader| reader.when.holds(token))
    }
}

impl Reader {
    fn new(arch: Arch, rule: &'static Rule) -> Option<Self> {
        let index = arch.meaning();
        let nowhere = [Narrow::ABSENT; 4];
        let (when, action, fields) = match rule.role {
            Role::WaveStart { location, pipe, count, .. } => {
                let switch_counts = if count.mask == 0 { 0..0 } else { index.meaning.switch_counts.clone() };
                (rule.when, Action::Start { pipe, count, switch_counts }, location)
            }
            Role::WaveEnd { location } => (rule.when, Action::End, location),
            Role::Initiator { .. } => (rule.when, Action::MayTrigger(rule), nowhere),
            Role::ComputeWrite(write) => {
                let (addr, initiator) = (write.addr, u64::from(index.register_index(Register::Initiator)?));
                let to_initiator = Condition::equal(u64::from(addr.mask) << addr.start, initiator << addr.start);
                (to_initiator, Action::MayTrigger(rule), nowhere)
            }
            _ => return None,
        };
        let (number, location) = (Gather::new(fields, index.location_shifts()), Gather::new(fields, Location::SHIFTS));
        Some(Self { when, action, number, location })
    }
}
