//! Adds up the records of one stream.

use std::convert::Infallible;
use std::fmt;

use super::{CodeFit, PerWave, Totals};
use crate::analysis::records::{InstructionRecord, Note};
use crate::code::CodeError;
use crate::run::{GpuKernel, Outcome, Piece, Reading, Site, Waits, Walked, usual_class};
use crate::tables::RecordClass;

/// More than the number of any class.
const CLASSES: usize = RecordClass::ALL.len() + 1;

/// The sums over the records of one stream, by kernel and instruction. Its size follows the code that waves reached.
#[derive(Default)]
pub struct Profile {
    /// By the kernel's number in the walk.
    pub(super) kernels: Vec<Option<Box<KernelSums>>>,
    /// By the program's number in the walk.
    pub(super) programs: Vec<ProgramSums>,
    pub(super) code_errors: Vec<CodeError>,
    by_slot: Vec<WaveSums>,
}

pub(super) struct KernelSums {
    pub(super) kernel: GpuKernel,
    pub(super) waves: u64,
    pub(super) per_wave: PerWave,
    pub(super) fit: CodeFit,
    /// The records with no address, by the number of their class. Those with a note are not here.
    pub(super) unplaced: [Totals; CLASSES],
    pub(super) noted: Vec<(RecordClass, Note, Totals)>,
    /// What to add to the sums by class that come of taking each placed record to have its instruction's usual class.
    pub(super) corrections: [Totals; CLASSES],
}

#[derive(Default)]
pub(super) struct ProgramSums {
    pub(super) kernel: usize,
    pub(super) has_early_waits: bool,
    /// By an instruction's number, less 1.
    pub(super) instructions: Vec<InstructionSums>,
    /// By its number. They are apart from the rest, since every record adds to them.
    pub(super) totals: Vec<Totals>,
    /// By its number: the class of the records that have nothing to add but their totals.
    plain: Vec<Option<RecordClass>>,
}

pub(super) struct InstructionSums {
    pub(super) site: Site,
    class: Option<RecordClass>,
    uses_counters: bool,
    pub(super) taken: u64,
    /// The waits that took it. There are seldom more than two.
    pub(super) takers: Vec<Taker>,
}

pub(super) struct Taker {
    /// The wait's number in the program.
    pub(super) wait: u32,
    pub(super) times: u64,
    pub(super) cycles: u64,
}

#[derive(Default)]
struct WaveSums {
    /// The latest end among its records so far.
    busy_until: Option<u64>,
    totals: Totals,
    waits: Waits<u32>,
    /// It has had a record with no address since the last that `waits` followed.
    has_gap: bool,
}

impl Profile {
    /// A profile with no records.
    pub fn new() -> Self {
        Self::default()
    }

    /// Walks a stream, and adds up its records.
    pub fn read(reading: Reading<'_>) -> (Self, Outcome) {
        let mut profile = Self::new();
        let mut walk = reading.walker();
        let Ok(outcome) = reading.walk_with(&mut walk, |walked| {
            if let Walked::Piece(piece) = walked {
                profile.add(&piece);
            }
            Ok::<(), Infallible>(())
        });
        profile.add_code_errors(walk.code_errors());
        profile.by_slot = Vec::new();
        (profile, outcome)
    }

    /// Keeps [`Walk::code_errors`](crate::Walk::code_errors) for the run's [`Hotspots`](super::Hotspots).
    pub fn add_code_errors(&mut self, errors: &[CodeError]) {
        self.code_errors.extend_from_slice(errors);
    }

    /// Takes in the next piece. A profile is for all the pieces of one [`Walk`](crate::Walk), in their order.
    pub fn add(&mut self, piece: &Piece) {
        let kernel = entry(&mut self.kernels, piece.kernel_id().index());
        let kernel = kernel.get_or_insert_with(|| Box::new(KernelSums::new(piece.kernel().clone())));
        let program = entry(&mut self.programs, piece.program);
        program.catch_up(piece);
        let wave = entry(&mut self.by_slot, piece.slot);
        if piece.is_first() {
            wave.restart(piece.wave().start());
        }
        wave.add(piece.records(), program, kernel);

        kernel.fit.has_rival |= piece.has_rival;
        kernel.fit.unfit_records += piece.unfit_records();
        kernel.fit.records_after_loss += piece.records_after_loss();
        if piece.is_last() && wave.totals.hits > 0 {
            kernel.add_wave(piece, wave.totals);
        }
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.kernels.iter().flatten().map(|sums| sums.kernel.label())).finish()
    }
}

/// The item at `index`, for which the list grows if need be.
fn entry<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if items.len() <= index {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}

impl KernelSums {
    pub(super) fn new(kernel: GpuKernel) -> Self {
        Self {
            kernel,
            waves: 0,
            per_wave: PerWave::default(),
            fit: CodeFit::default(),
            unplaced: Default::default(),
            noted: Vec::new(),
            corrections: Default::default(),
        }
    }

    fn add_wave(&mut self, last: &Piece, totals: Totals) {
        self.waves += 1;
        if let Some((start, end)) = last.wave().start().zip(last.wave().end()) {
            self.per_wave.add_wave(end.saturating_sub(start), totals);
        }
        if let Some(misfit) = last.misfit() {
            self.fit.misfit_waves += 1;
            self.fit.first_misfit.get_or_insert_with(|| misfit.clone());
        }
    }

    #[inline]
    pub(super) fn add_unplaced(&mut self, class: RecordClass, note: Note, totals: Totals) {
        if matches!(note, Note::Nothing | Note::Replayed) {
            self.unplaced[usize::from(class.number())] += totals;
        } else if let Some((_, _, sum)) = self.noted.iter_mut().find(|noted| (noted.0, noted.1) == (class, note)) {
            *sum += totals;
        } else {
            self.noted.push((class, note, totals));
        }
    }
}

impl ProgramSums {
    /// Makes room for the instructions that the walk has come to since the last piece.
    fn catch_up(&mut self, piece: &Piece) {
        self.kernel = piece.kernel_id().index();
        self.has_early_waits = piece.has_early_waits;
        if self.plain.is_empty() {
            self.plain.push(None);
        }
        for site in piece.sites.iter().skip(self.instructions.len()) {
            let meaning = site.meaning();
            let class = usual_class(meaning);
            let uses_counters = !meaning.joins().is_empty() || meaning.waits().next().is_some();
            self.plain.push(class.filter(|_| !uses_counters));
            self.instructions.push(InstructionSums {
                site: site.clone(),
                class,
                uses_counters,
                taken: 0,
                takers: Vec::new(),
            });
        }
        self.totals.resize(self.plain.len(), Totals::default());
    }
}

impl WaveSums {
    fn restart(&mut self, start: Option<u64>) {
        self.busy_until = start;
        self.totals = Totals::default();
        self.has_gap = true;
    }

    fn add(&mut self, records: &[InstructionRecord], program: &mut ProgramSums, kernel: &mut KernelSums) {
        let Some(mut busy_until) = self.busy_until.or(records.first().map(InstructionRecord::start)) else { return };
        let mut of_wave = self.totals;
        for record in records {
            let idle = record.start.saturating_sub(busy_until);
            busy_until = busy_until.max(record.end());
            let totals = Totals { hits: 1, latency: record.duration, stall: record.stall, idle };
            of_wave += totals;
            let number = record.site as usize;
            if number == 0 {
                kernel.add_unplaced(record.class, record.note, totals);
                self.has_gap |= record.class != RecordClass::Trap;
                continue;
            }
            program.totals[number] += totals;
            if program.plain[number] != Some(record.class) {
                self.add_rest(record, totals, &mut program.instructions, kernel);
            }
        }
        self.totals = of_wave;
        self.busy_until = Some(busy_until);
    }

    /// Counts what a placed record has beside its totals.
    #[inline]
    fn add_rest(
        &mut self,
        record: &InstructionRecord,
        totals: Totals,
        instructions: &mut [InstructionSums],
        kernel: &mut KernelSums,
    ) {
        let sums = &mut instructions[record.site as usize - 1];
        if let Some(usual) = sums.class.filter(|&usual| usual != record.class) {
            sums.taken += u64::from(record.class == RecordClass::Jump);
            kernel.corrections[usize::from(usual.number())] += totals.negated();
            kernel.corrections[usize::from(record.class.number())] += totals;
        }
        if !sums.uses_counters {
            return;
        }
        if std::mem::take(&mut self.has_gap) {
            self.waits.clear();
        }
        let taken = self.waits.follow(sums.site.meaning(), record.site);
        let Some(share) = record.stall.checked_div(taken.len() as u64) else { return };
        // What is left over goes to the newest, a cycle each.
        let with_less = taken.len() - (record.stall % taken.len() as u64) as usize;
        for (position, &number) in taken.iter().enumerate() {
            let cycles = share + u64::from(position >= with_less);
            let takers = &mut instructions[number as usize - 1].takers;
            match takers.iter_mut().find(|taker| taker.wait == record.site) {
                Some(taker) => {
                    taker.times += 1;
                    taker.cycles = taker.cycles.wrapping_add(cycles);
                }
                None => takers.push(Taker { wait: record.site, times: 1, cycles }),
            }
        }
    }
}
