//! Adds up the records of one stream.

use std::convert::Infallible;
use std::fmt;
use std::hint::select_unpredictable;

use super::takings::Takings;
use super::{CodeFit, PerWave, Totals};
use crate::analysis::plain::set_bits;
use crate::analysis::records::{InstructionRecord, Note};
use crate::code::CodeError;
use crate::code::isa::Counter;
use crate::run::{GpuKernel, Outcome, Piece, Reading, Site, Waits, Walked, usual_class};
use crate::tables::RecordClass;

/// Records are added up this many at a time, so that a word has a bit for each.
const BLOCK: usize = u64::BITS as usize;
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
    pub(super) taken: u64,
    /// What its meaning says, in a form that is quick to use.
    joins: &'static [Counter],
    is_unordered: bool,
    waits: Box<[(Counter, u32)]>,
    pub(super) takings: Takings,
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
        let mut walk = reading.walker().without_steps();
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
        if piece.is_nowhere {
            wave.add_unplaced(piece.records(), kernel);
        } else {
            wave.add(piece.records(), program, kernel);
        }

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

/// What a record adds. `busy_until` is the latest end among its wave's records, and takes in its own.
#[inline(always)]
fn totals_of(record: &InstructionRecord, busy_until: &mut u64) -> Totals {
    let idle = select_unpredictable(record.start > *busy_until, record.start.wrapping_sub(*busy_until), 0);
    *busy_until = select_unpredictable(record.end() > *busy_until, record.end(), *busy_until);
    Totals { hits: 1, latency: record.duration, stall: record.stall, idle }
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

    fn correct(&mut self, usual: Option<RecordClass>, class: RecordClass, totals: Totals) {
        self.corrections[usize::from(usual.map_or(0, RecordClass::number))] += totals.negated();
        self.corrections[usize::from(class.number())] += totals;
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
            let sums = InstructionSums {
                site: site.clone(),
                class: usual_class(meaning),
                taken: 0,
                joins: meaning.joins(),
                is_unordered: meaning.is_unordered(),
                waits: meaning.waits().collect(),
                takings: Takings::default(),
            };
            self.plain.push(sums.class.filter(|_| sums.joins.is_empty() && sums.waits.is_empty()));
            self.instructions.push(sums);
        }
        self.totals.resize(self.plain.len(), Totals::default());
    }
}

impl WaveSums {
    fn restart(&mut self, start: Option<u64>) {
        self.busy_until = start;
        self.totals = Totals::default();
        self.waits.clear();
        self.has_gap = false;
    }

    fn add(&mut self, records: &[InstructionRecord], program: &mut ProgramSums, kernel: &mut KernelSums) {
        let mut idle_times = [0; BLOCK];
        for block in records.chunks(BLOCK) {
            for position in set_bits(self.add_totals(block, program, &mut idle_times)) {
                self.add_rest(&block[position], idle_times[position], &mut program.instructions, kernel);
            }
        }
    }

    /// As [`add`](Self::add), for records of which none has an address.
    #[inline(never)]
    fn add_unplaced(&mut self, records: &[InstructionRecord], kernel: &mut KernelSums) {
        let Some(first) = records.first() else { return };
        let mut busy_until = self.busy_until.unwrap_or(first.start);
        // The wave's totals grow by as much as the kernel's.
        self.totals += kernel.unplaced.iter().copied().sum::<Totals>().negated();
        for record in records {
            let totals = totals_of(record, &mut busy_until);
            if record.note == Note::Nothing {
                kernel.unplaced[usize::from(record.class.number())] += totals;
            } else {
                self.add_noted(record, totals.idle, kernel);
            }
        }
        self.totals += kernel.unplaced.iter().copied().sum();
        self.busy_until = Some(busy_until);
        self.has_gap |= records.iter().any(|record| record.class != RecordClass::Trap);
    }

    #[cold]
    fn add_noted(&mut self, record: &InstructionRecord, idle: u64, kernel: &mut KernelSums) {
        let totals = Totals { hits: 1, latency: record.duration, stall: record.stall, idle };
        kernel.add_unplaced(record.class, record.note, totals);
        if record.note != Note::Replayed {
            self.totals += totals;
        }
    }

    /// Adds each record to its instruction's totals, and notes its idle time. Returns a bit for each record that has more
    /// to add. Nothing here branches on a record.
    #[inline(never)]
    fn add_totals(
        &mut self,
        block: &[InstructionRecord],
        program: &mut ProgramSums,
        idle_times: &mut [u64; BLOCK],
    ) -> u64 {
        let mut busy_until = self.busy_until.unwrap_or(block[0].start);
        let mut of_wave = self.totals;
        let by_number = &mut program.totals[..];
        let plain = &program.plain[..by_number.len()];
        let mut with_more: u64 = 0;
        for (record, idle) in block.iter().zip(idle_times) {
            let totals = totals_of(record, &mut busy_until);
            of_wave += totals;
            let number = record.site as usize;
            by_number[number] += totals;
            *idle = totals.idle;
            with_more = 2 * with_more + u64::from(plain[number] != Some(record.class));
        }
        self.totals = of_wave;
        self.busy_until = Some(busy_until);
        with_more.reverse_bits() >> (BLOCK - block.len())
    }

    /// Counts what a record has beside its instruction's totals.
    #[inline(always)]
    fn add_rest(
        &mut self,
        record: &InstructionRecord,
        idle: u64,
        instructions: &mut [InstructionSums],
        kernel: &mut KernelSums,
    ) {
        let totals = Totals { hits: 1, latency: record.duration, stall: record.stall, idle };
        let Some(sums) = instructions.get_mut((record.site as usize).wrapping_sub(1)) else {
            self.has_gap |= record.class != RecordClass::Trap;
            return kernel.add_unplaced(record.class, record.note, totals);
        };
        if sums.class != Some(record.class) {
            sums.taken += u64::from(record.class == RecordClass::Jump);
            kernel.correct(sums.class, record.class, totals);
        }
        if self.has_gap {
            self.has_gap = false;
            self.waits.clear();
        }
        if sums.waits.is_empty() {
            self.waits.join(sums.joins, sums.is_unordered, record.site);
        } else {
            sums.takings.add(self.waits.wait(&sums.waits), record.stall);
        }
    }
}
