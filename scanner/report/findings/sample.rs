//! Keeps every instruction of some traced waves, in bounded memory: each kernel's slowest waves, and then its first.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::analysis::records::{InstructionRecord, Note, TracedWave};
use crate::report::hotspots::{Hotspots, KernelHotspots};
use crate::run::{GpuKernel, Piece, Site};
use crate::tables::RecordClass;

/// The waves that are kept of one run, by kernel.
#[derive(Default)]
pub(in crate::report) struct Sample(HashMap<GpuKernel, Vec<SampledWave>>);

pub(in crate::report) struct SampledWave {
    pub(in crate::report) engine: Option<u32>,
    pub(in crate::report) wave: TracedWave,
    /// When it was launched or, if that is not in the stream, when its first record began.
    pub(in crate::report) start: u64,
    /// The cycles from then until it ended, or until its last record did.
    pub(in crate::report) life: u64,
    /// How many records it has. Only a very long wave has more than it has marks.
    pub(in crate::report) records: u64,
    pub(in crate::report) marks: Vec<Mark>,
    /// The number of its program in its stream's walk.
    program: usize,
}

/// A record, at about half its size.
#[derive(Clone, Copy)]
pub(in crate::report) struct Mark {
    /// The cycles from the end of the wave's mark before, or from its start, until this one's start.
    pub(in crate::report) gap: i32,
    pub(in crate::report) stall: u32,
    pub(in crate::report) duration: u32,
    /// Its instruction, from 1, or 0 for none. It is a site of the wave's program, and then one of the kernel's hot spots.
    instruction: u32,
    class: RecordClass,
    note: Note,
}

/// What a mark is a run of.
#[derive(Clone, Copy)]
pub(in crate::report) enum Subject {
    /// A position among the kernel's [`instructions`](KernelHotspots::instructions).
    Instruction(usize),
    Unplaced(RecordClass, Note),
}

impl Mark {
    pub(in crate::report) fn subject(&self) -> Subject {
        let position = (self.instruction as usize).checked_sub(1);
        position.map_or(Subject::Unplaced(self.class, self.note), Subject::Instruction)
    }

    /// There is none if a time does not fit, which takes billions of cycles.
    fn of(record: &InstructionRecord, after: u64) -> Option<Self> {
        Some(Self {
            gap: (i128::from(record.start()) - i128::from(after)).try_into().ok()?,
            stall: record.stall().try_into().ok()?,
            duration: record.duration().try_into().ok()?,
            instruction: record.site,
            class: record.class(),
            note: record.note,
        })
    }
}

impl Sample {
    /// The most marks, in all.
    pub(in crate::report) const MARKS: usize = 300_000;
    /// The most marks of one wave, which are its first.
    pub(in crate::report) const MARKS_OF_WAVE: usize = 40_000;
    /// The most waves, in all.
    pub(in crate::report) const WAVES: usize = 8192;
    /// The most waves of one kernel.
    pub(in crate::report) const WAVES_OF_KERNEL: usize = 256;
    /// How many of those are chosen for being the slowest.
    pub(in crate::report) const SLOWEST: usize = 4;

    pub(super) fn of(samplers: Vec<Sampler>, hotspots: &Hotspots) -> Self {
        let kernels: HashMap<_, _> = hotspots.kernels.iter().map(|kernel| (&kernel.kernel, kernel)).collect();
        let mut sample = Self::default();
        for sampler in samplers {
            let mut numbers = HashMap::new();
            for Kept { kernel, mut waves, .. } in sampler.kernels.into_iter().flatten() {
                let Some(hotspots) = kernels.get(&kernel) else { continue };
                for wave in &mut waves {
                    let numbers =
                        numbers.entry(wave.program).or_insert_with(|| renumber(&sampler.sites[wave.program], hotspots));
                    wave.marks.iter_mut().for_each(|mark| mark.instruction = numbers[mark.instruction as usize]);
                }
                sample.0.entry(kernel).or_default().extend(waves);
            }
        }
        // Among very many kernels, a stream may have had no room for one's slowest wave, and then had it for a shorter one.
        sample.0.retain(|kernel, waves| waves.iter().any(|wave| wave.life >= kernels[kernel].per_wave.life.most()));
        Self::thin([&mut sample]);
        sample
    }

    /// The waves of `kernel`, the slowest first.
    pub(in crate::report) fn of_kernel(&self, kernel: &GpuKernel) -> &[SampledWave] {
        self.0.get(kernel).map_or(&[], Vec::as_slice)
    }

    pub(super) fn retain(&mut self, is_kept: impl Fn(&GpuKernel) -> bool) {
        self.0.retain(|kernel, _| is_kept(kernel));
    }

    /// Drops waves until all these samples together keep to the limits.
    pub(in crate::report) fn thin<'a>(samples: impl IntoIterator<Item = &'a mut Self>) {
        let in_order = |sample: &'a mut Self| {
            let mut kernels = Vec::from_iter(sample.0.iter_mut());
            kernels.sort_by_key(|(kernel, _)| kernel.label());
            kernels.into_iter().map(|(_, waves)| waves)
        };
        thin(samples.into_iter().flat_map(in_order).collect());
    }
}

/// By the number of a site, from 1: the number of its instruction among the hot spots, from 1, or 0.
fn renumber(sites: &[Site], hotspots: &KernelHotspots) -> Vec<u32> {
    let number = |site| hotspots.position_of(site).map_or(0, |position| position as u32 + 1);
    std::iter::once(0).chain(sites.iter().map(number)).collect()
}

/// Puts each kernel's waves in order of preference. The kernels then take turns to keep one, while there is room.
fn thin(mut kernels: Vec<&mut Vec<SampledWave>>) {
    for waves in &mut kernels {
        waves.sort_by_key(|wave| (Reverse(wave.life), wave.engine, wave.wave.number()));
        let slowest = waves.len().min(Sample::SLOWEST);
        waves[slowest..].sort_by_key(|wave| (wave.wave.number(), wave.engine));
    }
    kernels.sort_by_key(|waves| Reverse(waves.first().map(|wave| wave.life)));
    let mut room_for_marks = Sample::MARKS;
    let mut room_for_waves = Sample::WAVES;
    for turn in 0..=Sample::WAVES_OF_KERNEL {
        kernels.retain_mut(|waves| {
            let marks_left = waves.get(turn).and_then(|wave| room_for_marks.checked_sub(wave.marks.len()));
            let Some(marks_left) = marks_left.filter(|_| turn < Sample::WAVES_OF_KERNEL && room_for_waves > 0) else {
                waves.truncate(turn);
                return false;
            };
            room_for_marks = marks_left;
            room_for_waves -= 1;
            true
        });
    }
}

/// Samples the waves of one stream.
pub(super) struct Sampler {
    engine: Option<u32>,
    /// Which wave is slowest shows only at its end, so the records of every running wave wait here, by its slot.
    running: Vec<Running>,
    /// By a kernel's number in the walk.
    kernels: Vec<Option<Kept>>,
    /// By the number of a program.
    sites: Vec<Vec<Site>>,
    /// The waves and the marks that were taken in since the last thinning.
    fresh_waves: usize,
    fresh_marks: usize,
}

#[derive(Default)]
struct Running {
    first_records: Vec<InstructionRecord>,
    records: u64,
    last_end: u64,
}

struct Kept {
    kernel: GpuKernel,
    waves: Vec<SampledWave>,
    /// The longest lives so far, the longest first.
    longest: Vec<u64>,
    /// Once waves have been dropped: the number of the latest that stayed for being early.
    latest_wanted: Option<u64>,
}

impl Sampler {
    pub(super) fn new(engine: Option<u32>) -> Self {
        Self { engine, running: Vec::new(), kernels: Vec::new(), sites: Vec::new(), fresh_waves: 0, fresh_marks: 0 }
    }

    pub(super) fn add(&mut self, piece: &Piece) {
        self.running.resize_with(self.running.len().max(piece.slot + 1), Running::default);
        let running = &mut self.running[piece.slot];
        if piece.is_first() {
            running.first_records.clear();
            running.records = 0;
        }
        let records = piece.records();
        let room = Sample::MARKS_OF_WAVE - running.first_records.len();
        running.first_records.extend_from_slice(&records[..records.len().min(room)]);
        running.records += records.len() as u64;
        running.last_end = records.last().map_or(running.last_end, InstructionRecord::end);
        if piece.is_last() && running.records > 0 {
            self.consider(piece);
        }
    }

    /// Keeps the wave whose `last` piece this is, if it is among its kernel's slowest or first.
    fn consider(&mut self, last: &Piece) {
        let running = &self.running[last.slot];
        let wave = *last.wave();
        let start = wave.start().unwrap_or(running.first_records[0].start());
        let life = wave.end().unwrap_or(running.last_end).saturating_sub(start);
        let number = last.kernel_id().index();
        self.kernels.resize_with(self.kernels.len().max(number + 1), || None);
        let kept = self.kernels[number].get_or_insert_with(|| Kept::new(last.kernel().clone()));
        let is_slow = kept.note_life(life);
        if !is_slow && kept.latest_wanted.is_some_and(|latest| wave.number() > latest) {
            return;
        }

        let mut after = start;
        let mark = |record: &InstructionRecord| Mark::of(record, std::mem::replace(&mut after, record.end()));
        let marks = Vec::from_iter(running.first_records.iter().map_while(mark));
        self.fresh_waves += 1;
        self.fresh_marks += marks.len();
        let engine = self.engine;
        let program = last.program;
        kept.waves.push(SampledWave { engine, wave, start, life, records: running.records, marks, program });
        self.sites.resize_with(self.sites.len().max(program + 1), Vec::new);
        let sites = &mut self.sites[program];
        sites.extend_from_slice(&last.sites[sites.len()..]);
        if self.fresh_waves > Sample::WAVES || self.fresh_marks > Sample::MARKS {
            self.thin();
        }
    }

    fn thin(&mut self) {
        let counts = Vec::from_iter(self.kernels.iter().flatten().map(|kept| kept.waves.len()));
        thin(self.kernels.iter_mut().flatten().map(|kept| &mut kept.waves).collect());
        for (kept, count) in self.kernels.iter_mut().flatten().zip(counts) {
            if kept.waves.len() < count {
                let early = kept.waves.iter().skip(Sample::SLOWEST).map(|wave| wave.wave.number());
                kept.latest_wanted = Some(early.max().unwrap_or(0));
            }
        }
        self.fresh_waves = 0;
        self.fresh_marks = 0;
    }

    /// Frees what only the reading needed.
    pub(super) fn end_stream(&mut self) {
        self.running = Vec::new();
        self.thin();
    }
}

impl Kept {
    fn new(kernel: GpuKernel) -> Self {
        Self { kernel, waves: Vec::new(), longest: Vec::new(), latest_wanted: None }
    }

    /// Returns whether `life` is among the longest so far.
    fn note_life(&mut self, life: u64) -> bool {
        let rank = self.longest.partition_point(|&longer| longer >= life);
        self.longest.insert(rank, life);
        self.longest.truncate(Sample::SLOWEST);
        rank < Sample::SLOWEST
    }
}
