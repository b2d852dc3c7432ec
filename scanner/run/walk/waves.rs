//! Keeps each running wave's place in the code, and decides which code that is.

use std::collections::HashMap;

use super::follow::{Cursor, Follower, Rules};
use super::program::{Program, Room, Supply};
use super::{CodeSource, Piece, Site, Walk};
use crate::analysis::records::{GpuAddress, InstructionRecord, Stretch, TracedWave};
use crate::code::{Candidate, CodeError, Origin};
use crate::run::{KernelId, KernelTable};
use crate::tables::meaning::RecordFamily;
use crate::token::{Arch, Header};

/// The most code objects that are tried for one entry.
const CANDIDATE_LIMIT: usize = 256;
/// Code is chosen by this many of a wave's first records, or by all of a shorter wave's.
const EVIDENCE: usize = 4096;

pub(super) struct Walker<S> {
    rules: Rules,
    has_early_waits: bool,
    source: S,
    pub(super) kernels: KernelTable,
    room: Room,
    /// Once that is exceeded: the source's errors, and one that says so.
    errors_past_limit: Option<Vec<CodeError>>,
    programs: Vec<Program>,
    entries: HashMap<(KernelId, Option<GpuAddress>), Entry>,
    by_slot: Vec<Option<Walking>>,
    /// By slot: the records of a wave whose code has not been chosen.
    undecided: Vec<Option<Box<Stretch>>>,
    placed: Vec<InstructionRecord>,
}

/// The code that waves with one entry address may be running.
struct Entry {
    /// A program for each candidate so far, the likeliest first, or an empty one if there is no code.
    programs: Vec<usize>,
    has_all_candidates: bool,
    /// The program that has fitted a wave well enough to be taken for all later ones.
    proven: Option<Choice>,
}

#[derive(Clone, Copy)]
struct Choice {
    program: usize,
    has_rival: bool,
}

struct Walking {
    wave: TracedWave,
    kernel: KernelId,
    choice: Choice,
    cursor: Cursor,
}

impl<S: CodeSource> Walker<S> {
    pub(super) fn new(arch: Arch, header: Option<Header>, source: S, kernels: KernelTable) -> Self {
        let records = &arch.meaning().meaning.records;
        let rules = Rules {
            // With no family there are no records, and any will do.
            family: records.family.unwrap_or(RecordFamily::ReadyMarks),
            omits_barrier_wait: header.is_some_and(|header| records.omits_barrier_wait.of(header.raw()) != 0),
        };
        Self {
            rules,
            has_early_waits: records.early_wait_token,
            source,
            kernels,
            room: Room { left: Walk::INSTRUCTION_LIMIT, is_exceeded: false },
            errors_past_limit: None,
            programs: Vec::new(),
            entries: HashMap::new(),
            by_slot: Vec::new(),
            undecided: Vec::new(),
            placed: Vec::new(),
        }
    }

    /// Walks a wave's next records, unless it needs more to choose the wave's code. It then keeps them for the next call.
    pub(super) fn walk<'a>(&'a mut self, stretch: &'a Stretch) -> Option<Piece<'a>> {
        let slot = stretch.slot;
        if self.by_slot.len() <= slot {
            self.by_slot.resize_with(slot + 1, || None);
            self.undecided.resize_with(slot + 1, || None);
        }
        let is_first = self.by_slot[slot].as_ref().is_none_or(|walking| walking.wave.number() != stretch.wave.number());
        let mut gathered = self.undecided[slot].take();
        gathered.iter_mut().for_each(|earlier| earlier.append(stretch));
        if is_first && self.begin(gathered.as_deref().unwrap_or(stretch)).is_none() {
            self.undecided[slot] = gathered.or_else(|| Some(Box::new(stretch.clone())));
            return None;
        }
        let is_last = stretch.is_last;
        let walking = self.by_slot[slot].as_mut()?;
        walking.wave = stretch.wave;
        let program = &mut self.programs[walking.choice.program];
        let is_nowhere = gathered.is_none() && walking.cursor.pass_over(stretch);
        let records = if is_nowhere {
            &stretch.records[..stretch.settled]
        } else {
            let stretch = gathered.as_deref().unwrap_or(stretch);
            let supply = Supply { source: &mut self.source, room: &mut self.room };
            Follower { rules: self.rules, program, supply, cursor: &mut walking.cursor, placed: &mut self.placed }
                .follow(stretch, stretch.settled);
            &self.placed
        };
        if self.room.is_exceeded && self.errors_past_limit.is_none() {
            let limit = Walk::INSTRUCTION_LIMIT;
            let text = format!("waves reach more than the limit of {limit} instructions, and the rest get no address");
            self.errors_past_limit = Some([self.source.errors(), &[CodeError::new(None, text)]].concat());
        }
        Some(Piece {
            wave: &walking.wave,
            kernel: (walking.kernel, self.kernels.get(walking.kernel)),
            records,
            is_nowhere: is_nowhere || program.sites.is_empty(),
            cursor: &walking.cursor,
            is_first,
            is_last,
            slot,
            program: walking.choice.program,
            sites: &program.sites,
            has_rival: walking.choice.has_rival,
            has_early_waits: self.has_early_waits,
        })
    }

    pub(super) fn errors(&self) -> &[CodeError] {
        self.errors_past_limit.as_deref().unwrap_or(self.source.errors())
    }

    /// Puts a wave at the start of its code, if its first records are enough to choose that.
    fn begin(&mut self, stretch: &Stretch) -> Option<()> {
        let kernel = stretch.wave.started().map(|wave| self.kernels.of_wave(wave, stretch.launch.as_ref()));
        let kernel = kernel.unwrap_or(KernelId::UNKNOWN);
        let choice = self.choose(kernel, stretch)?;
        self.by_slot[stretch.slot] = Some(Walking { wave: stretch.wave, kernel, choice, cursor: Cursor::default() });
        Some(())
    }

    /// The first candidate that fits the wave's records, or else the one that fits most of them.
    fn choose(&mut self, kernel: KernelId, stretch: &Stretch) -> Option<Choice> {
        let Stretch { settled, is_last, .. } = *stretch;
        let mut key = (kernel, stretch.wave.entry());
        if self.entries.len() >= 2 * KernelTable::LIMIT && !self.entries.contains_key(&key) {
            key.1 = None;
        }
        if let Some(choice) = self.entries.get(&key).and_then(|entry| entry.proven) {
            return Some(choice);
        }
        if settled < EVIDENCE && !is_last {
            return None;
        }
        let mut entry = self.entries.remove(&key).unwrap_or_else(|| {
            let mut entry = Entry { programs: Vec::new(), has_all_candidates: false, proven: None };
            self.add_candidates(&mut entry, key.1, 1);
            entry
        });
        let evidence = settled.min(EVIDENCE);
        let first_fits = self.unfit_records(entry.programs[0], stretch, evidence) == 0;
        // Only its entry ties code that the user gave to a dispatch, so other code may fit too.
        if !entry.has_all_candidates && (!first_fits || self.origin(entry.programs[0]) == Some(Origin::Given)) {
            self.add_candidates(&mut entry, key.1, CANDIDATE_LIMIT);
            entry.has_all_candidates = true;
        }
        let unfit = Vec::from_iter(
            entry.programs.iter().map(|&program| (self.unfit_records(program, stretch, evidence), program)),
        );
        let (least_unfit, program) = unfit.iter().copied().min()?;
        let has_rival =
            least_unfit == 0 && unfit.iter().any(|&(unfit, other)| unfit == 0 && self.are_rivals(program, other));
        let is_whole = is_last && settled > 0 && stretch.wave.end().is_some();
        let is_telling = (is_whole || evidence == EVIDENCE) && stretch.anchors.iter().all(|anchor| !anchor.is_loss());
        let choice = Choice { program, has_rival: has_rival && is_telling };
        let has_no_other = entry.has_all_candidates && entry.programs.len() == 1;
        if has_no_other || (least_unfit == 0 && is_telling) {
            entry.proven = Some(choice);
        }
        self.entries.insert(key, entry);
        Some(choice)
    }

    /// Gives `entry` a program for each of the first `most` candidates that has none, and at least one.
    fn add_candidates(&mut self, entry: &mut Entry, address: Option<GpuAddress>, most: usize) {
        let candidates = address.map_or_else(Vec::new, |address| self.source.candidates(address, most));
        entry.has_all_candidates = candidates.is_empty();
        let mut sites: Vec<Option<Site>> = candidates.into_iter().map(Some).collect();
        sites.resize(sites.len().max(1), None);
        for site in sites.into_iter().skip(entry.programs.len()) {
            let mut program = Program::new(self.rules.family);
            if let Some(address) = address {
                program.begin_with(address, site, &mut Supply { source: &mut self.source, room: &mut self.room });
            }
            entry.programs.push(self.programs.len());
            self.programs.push(program);
        }
    }

    /// How many of the stretch's first `count` records a misfit would leave without an address.
    fn unfit_records(&mut self, program: usize, stretch: &Stretch, count: usize) -> u64 {
        let mut cursor = Cursor::default();
        let program = &mut self.programs[program];
        let supply = Supply { source: &mut self.source, room: &mut self.room };
        Follower { rules: self.rules, program, supply, cursor: &mut cursor, placed: &mut self.placed }
            .follow(stretch, count);
        cursor.unfit
    }

    fn candidate(&self, program: usize) -> Option<&Candidate> {
        self.programs[program].sites.first()?.candidate()
    }

    fn origin(&self, program: usize) -> Option<Origin> {
        self.candidate(program).map(Candidate::origin)
    }

    /// Whether two programs are different code that the user gave.
    fn are_rivals(&self, first: usize, second: usize) -> bool {
        let given = |program| self.candidate(program).filter(|candidate| candidate.origin() == Origin::Given);
        given(first).zip(given(second)).is_some_and(|(first, second)| first.listing().hash() != second.listing().hash())
    }
}
