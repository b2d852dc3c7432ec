//! Pairs wave starts with ends.

use std::num::NonZeroU64;

use super::Wave;
use super::reader::{Action, Readers};
use crate::tables::meaning::{Role, Rule};
use crate::tables::{Kind, Location, Pipe};
use crate::token::{Arch, Fact, Index, Sealed, Token};

/// Keeps waves from their start to their end. They are written once and ended in place, since copies cost the most.
pub(super) trait Store {
    /// Takes a wave that has started, and gives a ticket for it.
    fn open(&mut self, wave: Wave) -> NonZeroU64;
    /// The wave has left its slot: at `end`, or at a time that is not known.
    fn close(&mut self, ticket: NonZeroU64, end: Option<u64>);
    /// Takes a wave of which only the end was seen.
    fn add_ended(&mut self, wave: Wave);
}

#[derive(Clone)]
pub(super) struct Pairing {
    index: &'static Index,
    readers: Readers,
    /// By the number of a location: the wave that runs there.
    tickets: Vec<Option<NonZeroU64>>,
    waves: u64,
    dispatches: u64,
    latest_dispatch: [Option<u64>; Pipe::COUNT],
}

impl Pairing {
    pub(super) fn new(arch: Arch) -> Self {
        let index = arch.meaning();
        Self {
            index,
            readers: Readers::new(arch),
            tickets: vec![None; index.locations()],
            waves: 0,
            dispatches: 0,
            latest_dispatch: [None; Pipe::COUNT],
        }
    }

    pub(super) fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        let index = arch.meaning();
        Index::kinds(arch, |role| matches!(role, Role::WaveStart { .. } | Role::WaveEnd { .. }) || index.triggers(role))
    }

    #[inline]
    pub(super) fn push(&mut self, tokens: &[Token], store: &mut impl Store) {
        let Self { index, readers, tickets, waves, dispatches, latest_dispatch } = self;
        let (tickets, mut count) = (&mut tickets[..], *waves);
        for token in tokens {
            let bits = token.capture().unmasked() as u64;
            for reader in readers.of(bits) {
                let ticket = &mut tickets[reader.number.of(bits) as usize];
                let mut next_wave = || {
                    count += 1;
                    Wave::at(count - 1, Location(reader.location.of(bits)))
                };
                match &reader.action {
                    Action::End => match ticket.take() {
                        Some(ticket) => store.close(ticket, Some(token.time())),
                        None => store.add_ended(next_wave().ending(Some(token.time()))),
                    },
                    Action::Start { pipe, count, switch_counts } => {
                        let is_launch = !switch_counts.contains(&count.of(bits));
                        match *ticket {
                            Some(displaced) if is_launch => store.close(displaced, None),
                            Some(_) => continue,
                            None => {}
                        }
                        let dispatch = latest_dispatch[pipe.of(bits).index()].filter(|_| is_launch);
                        *ticket = Some(store.open(next_wave().starting(token.time(), dispatch)));
                    }
                    Action::MayTrigger(rule) => {
                        if let Some(pipe) = triggered(index, rule, token) {
                            latest_dispatch[pipe.index()] = Some(*dispatches);
                            *dispatches += 1;
                        }
                    }
                }
            }
        }
        *waves = count;
    }
}

#[inline(never)]
fn triggered(index: &Index, rule: &Rule, token: &Token) -> Option<Pipe> {
    let bits = token.capture().unmasked();
    match Fact::of(bits, &rule.role, index) {
        Some(Fact::Trigger { pipe, .. }) if rule.when.holds(bits as u64) => Some(pipe),
        _ => None,
    }
}
