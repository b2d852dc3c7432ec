//! Writes what a made-up GPU does, leaving out whatever its generation has no token for.

use std::io::{self, Write};

use super::Mix;
use super::random::Random;
use crate::tables::Kind;
use crate::tables::layout::CAPTURE;
use crate::token::{Arch, Fact, Index};
use crate::write::Encoder;
use crate::write::encoder::{CHUNK, Draft, FIRST_ANCHOR};

pub(super) struct Script<'a> {
    pub(super) arch: Arch,
    pub(super) mix: Mix,
    pub(super) random: Random,
    pub(super) encoder: Encoder,
    output: &'a mut dyn Write,
    /// A row of each kind that plays no role: those that a scan passes over, and those that it reports.
    rows_without_role: [Vec<u8>; 2],
}

impl<'a> Script<'a> {
    pub(super) fn new(arch: Arch, seed: u64, mix: Mix, output: &'a mut dyn Write) -> Self {
        let mut encoder = Encoder::new(arch);
        // A spec with no header gets bare tokens.
        let _ = encoder.header(None);
        let _ = encoder.open_clock(Some(FIRST_ANCHOR));
        let with_roles: Vec<Kind> = Index::kinds(arch, |_| true).collect();
        let mut rows_without_role = [Vec::new(), Vec::new()];
        for kind in arch.kinds().filter(|kind| !with_roles.contains(kind) && !encoder.has_written(*kind)) {
            let Some(row) = encoder.rows_of(kind).next() else { continue };
            let Some((token, _)) = encoder.complete(Draft::new(row), 0) else { continue };
            rows_without_role[usize::from(arch.layout().info_of(token as u8) & CAPTURE != 0)].push(row);
        }
        Self { arch, mix, random: Random(seed), encoder, output, rows_without_role }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.encoder.bit_offset() / 8
    }

    /// Writes `draft` if the generation can, sooner than asked if it cannot wait.
    pub(super) fn put(&mut self, draft: Draft) {
        if self.encoder.put(draft).is_err() && self.encoder.stop_waiting().put(draft).is_err() {
            return;
        }
        if self.encoder.may_continue() && self.random.one_in(2) {
            let _ = self.encoder.continuation(self.random.word() as u8);
        }
    }

    /// States `fact`, now and then with a token other than the usual one. Returns whether the generation can.
    pub(super) fn state(&mut self, fact: Fact) -> bool {
        let mut ways: Vec<(Kind, Draft)> = self.encoder.ways_to_state(fact).collect();
        ways.dedup_by_key(|(kind, _)| *kind);
        let unused = ways.iter().find(|(kind, _)| !self.encoder.has_written(*kind)).copied();
        let choice = if self.random.one_in(8) { self.random.pick(&ways) } else { ways.first().copied() };
        unused.or(choice).map(|(_, draft)| self.put(draft)).is_some()
    }

    /// Writes a token that plays no role, with random contents.
    pub(super) fn token_without_role(&mut self) {
        let [passed, captured] = &self.rows_without_role;
        let odds = match self.mix {
            Mix::Busy => 512,
            Mix::Control => 4,
        };
        let rows = if passed.is_empty() || self.random.one_in(odds) { captured } else { passed };
        // In real traces the short tokens are the common ones.
        let picks = [(); 3].map(|()| self.random.pick(rows));
        let Some(row) = picks.into_iter().flatten().min_by_key(|&row| self.arch.layout().rows[usize::from(row)].bits)
        else {
            return;
        };
        let noise = (u128::from(self.random.word()) << 64) | u128::from(self.random.word());
        self.put(Draft::new(row).with_noise(noise));
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        if self.encoder.untaken() >= CHUNK { self.output.write_all(&self.encoder.take()) } else { Ok(()) }
    }

    /// Ends the trace with one token of each kind that it lacks, but for those that would make it unhealthy.
    pub(super) fn finish(mut self) -> io::Result<()> {
        let index = self.arch.meaning();
        let is_harmless = |(token, _): (u128, u64)| !index.roles(token as u64).any(|role| role.bears_on_health());
        for kind in self.arch.kinds() {
            let mut drafts = self.encoder.rows_of(kind).map(Draft::new);
            let draft = drafts.find(|&draft| self.encoder.complete(draft, 0).is_some_and(is_harmless));
            if let Some(draft) = draft.filter(|_| !self.encoder.has_written(kind)) {
                self.put(draft);
            }
        }
        self.close()
    }

    pub(super) fn close(self) -> io::Result<()> {
        self.output.write_all(&self.encoder.finish())?;
        self.output.flush()
    }
}
