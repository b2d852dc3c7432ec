//! The kernels of one engine, with their dispatches and waves.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::lives::Lives;
use super::unit::Unit;
use crate::analysis::{Dispatch, Occupancy, Wave, WaveChange};
use crate::code::KernelNames;
use crate::tables::{Location, Pipe};
use crate::token::{Arch, Index};

/// Kernels past this many count as unknown.
const MOST_KERNELS: usize = 1024;
/// Past this many different lives in an engine, they are rounded: to 12 leading bits first, and to 5 at the least.
const MOST_LIVES: usize = 1 << 16;
const ROUNDED_BITS: Range<u32> = 5..12;
/// Past this many stretches in an engine, only their total length is kept.
const MOST_STRETCHES: usize = 1 << 16;
const OCCUPANCY_STEPS: usize = 256;

/// What tells kernels apart: the entry's address, and the code object that was loaded there. `None` is any unknown one.
pub(super) type Identity = Option<(u64, Option<u64>)>;

/// The position of the unknown kernel.
const UNKNOWN: usize = 0;

/// One kernel in one engine.
pub(super) struct Kernel {
    pub(super) first: Option<Dispatch>,
    pub(super) name: Option<Arc<str>>,
    pub(super) dispatches: u64,
    pub(super) waves: u64,
    pub(super) lives: Lives,
    pub(super) occupancy: Occupancy,
    pub(super) units: Vec<[u8; 2]>,
    pub(super) peak_simd_waves: u32,
    /// From a dispatch's first wave to the end of its last. Dispatches that overlap make one stretch.
    pub(super) stretches: Vec<Range<u64>>,
    /// The length of all stretches, whether they are kept or not.
    pub(super) cycles: u64,
    /// The latest stretch and its latest dispatch.
    open: Option<(Range<u64>, Option<u64>)>,
}

impl Kernel {
    fn new(first: Option<Dispatch>) -> Self {
        Self {
            first,
            name: None,
            dispatches: 0,
            waves: 0,
            lives: Lives::default(),
            occupancy: Occupancy::new(OCCUPANCY_STEPS),
            units: Vec::new(),
            peak_simd_waves: 0,
            stretches: Vec::new(),
            cycles: 0,
            open: None,
        }
    }

    pub(super) fn identity(&self) -> Identity {
        self.first.as_ref().and_then(identity)
    }

    fn close_stretch(&mut self, room: &mut usize) {
        let Some((stretch, _)) = self.open.take() else { return };
        self.cycles = self.cycles.saturating_add(stretch.end - stretch.start);
        if let Some(left) = room.checked_sub(1) {
            *room = left;
            self.stretches.push(stretch);
        }
    }

    #[inline]
    fn count_wave(&mut self, location: Location) {
        self.waves += 1;
        let unit = [location.array(), location.unit()];
        if !self.units.contains(&unit) {
            self.units.push(unit);
        }
    }
}

fn identity(dispatch: &Dispatch) -> Identity {
    Some((dispatch.entry(), dispatch.code_object()))
}

/// Gives each wave of one stream to its kernel.
pub(super) struct Kernels {
    index: &'static Index,
    kernels: Vec<Kernel>,
    positions: BTreeMap<Identity, usize>,
    /// The dispatches that a new wave can belong to, in order, each with its pipe and kernel.
    recent: Vec<(u64, Pipe, usize)>,
    /// By the number of a location: the kernel of the wave there.
    residents: Vec<Option<u16>>,
    /// By the number of a SIMD's first slot.
    simd_waves: Vec<u8>,
    life_bits: u32,
    life_room: usize,
    stretch_room: usize,
}

impl Kernels {
    pub(super) fn new(arch: Arch) -> Self {
        let index = arch.meaning();
        Self {
            index,
            kernels: vec![Kernel::new(None)],
            positions: BTreeMap::new(),
            recent: Vec::new(),
            residents: vec![None; index.locations()],
            simd_waves: vec![0; index.locations()],
            life_bits: u64::BITS,
            life_room: MOST_LIVES,
            stretch_room: MOST_STRETCHES,
        }
    }

    /// Takes in the dispatches of a batch, ahead of its waves.
    pub(super) fn dispatch(&mut self, dispatches: &[Dispatch]) {
        let mut last_on_pipe = [0; Pipe::COUNT];
        self.recent.iter().for_each(|&(index, pipe, _)| last_on_pipe[pipe.index()] = index);
        self.recent.retain(|&(index, pipe, _)| last_on_pipe[pipe.index()] == index);
        for dispatch in dispatches {
            let position = match self.positions.get(&identity(dispatch)) {
                Some(&position) => position,
                None if self.positions.len() == MOST_KERNELS => UNKNOWN,
                None => {
                    self.kernels.push(Kernel::new(Some(*dispatch)));
                    *self.positions.entry(identity(dispatch)).or_insert(self.kernels.len() - 1)
                }
            };
            self.kernels[position].dispatches += 1;
            self.recent.push((dispatch.index(), dispatch.pipe(), position));
        }
    }

    /// Follows a wave, and tells `unit` of it.
    #[inline]
    pub(super) fn change(&mut self, change: WaveChange, unit: &mut Unit) {
        let (WaveChange::Started(wave) | WaveChange::Ended(wave)) = change;
        match (change, wave.start(), wave.end()) {
            (WaveChange::Started(_), Some(start), _) => {
                // A wave whose end was lost stays until its slot is taken.
                self.leave(wave, start, None, unit);
                self.enter(wave, start);
                unit.enter(wave.location(), start);
            }
            (_, Some(_), Some(end)) => self.leave(wave, end, wave.lifetime(), unit),
            (_, None, Some(end)) => {
                self.kernels[UNKNOWN].count_wave(wave.location());
                unit.leave_unseen(wave.location(), end);
            }
            (_, _, None) => {}
        }
    }

    #[inline]
    fn enter(&mut self, wave: Wave, time: u64) {
        let recent = wave.dispatch().and_then(|index| self.recent.binary_search_by_key(&index, |entry| entry.0).ok());
        let position = recent.map_or(UNKNOWN, |at| self.recent[at].2);
        let (place, simd) = self.numbers(wave.location());
        self.residents[place] = Some(position as u16);
        self.simd_waves[simd] += 1;

        let kernel = &mut self.kernels[position];
        let ended = |(_, dispatch): &(_, _)| *dispatch != wave.dispatch() && kernel.occupancy.resident() == 0;
        if kernel.open.as_ref().is_some_and(ended) {
            kernel.close_stretch(&mut self.stretch_room);
        }
        kernel.open.get_or_insert((time..time, None)).1 = wave.dispatch();
        kernel.occupancy.enter(time);
        kernel.count_wave(wave.location());
        kernel.peak_simd_waves = kernel.peak_simd_waves.max(self.simd_waves[simd].into());
    }

    /// Empties the slot of `wave`, if it is taken.
    #[inline]
    pub(super) fn leave(&mut self, wave: Wave, time: u64, life: Option<u64>, unit: &mut Unit) {
        let (place, simd) = self.numbers(wave.location());
        let Some(position) = self.residents[place].take() else { return };
        self.simd_waves[simd] -= 1;
        unit.leave(wave.location(), time);

        let kernel = &mut self.kernels[usize::from(position)];
        kernel.occupancy.leave(time);
        if let Some((stretch, _)) = &mut kernel.open {
            stretch.end = stretch.end.max(time);
        }
        if life.is_some_and(|life| kernel.lives.add(life, self.life_bits)) {
            match self.life_room.checked_sub(1) {
                Some(room) => self.life_room = room,
                None => self.coarsen_lives(),
            }
        }
    }

    #[cold]
    fn coarsen_lives(&mut self) {
        self.life_bits = (self.life_bits - 1).clamp(ROUNDED_BITS.start, ROUNDED_BITS.end);
        let entries: usize = self.kernels.iter_mut().map(|kernel| kernel.lives.coarsen(self.life_bits)).sum();
        let at_coarsest = self.life_bits == ROUNDED_BITS.start;
        self.life_room = if at_coarsest { usize::MAX } else { MOST_LIVES.saturating_sub(entries) };
    }

    /// The numbers of a location, and of its SIMD's first slot.
    #[inline]
    fn numbers(&self, location: Location) -> (usize, usize) {
        let place = self.index.location_number(location);
        (place, place - usize::from(location.slot()))
    }

    /// The kernels that were dispatched or ran a wave. Every wave must have left.
    pub(super) fn finish(mut self, names: &KernelNames) -> Vec<Kernel> {
        self.kernels.retain(|kernel| kernel.dispatches > 0 || kernel.waves > 0);
        for kernel in &mut self.kernels {
            kernel.close_stretch(&mut self.stretch_room);
            // Now, because `names` may keep a file open.
            kernel.name =
                kernel.first.and_then(|first| names.get(first.entry(), first.code_object().zip(first.code_offset())));
        }
        self.kernels
    }
}
