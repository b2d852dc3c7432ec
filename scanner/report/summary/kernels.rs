//! The kernels of one engine, with their dispatches and waves.

use std::ops::Range;

use super::Limit;
use super::lives::Lives;
use super::mix::Counts;
use crate::analysis::{Dispatch, Occupancy, Wave};
use crate::run::{GpuKernel, KernelId, KernelTable};
use crate::tables::Location;
use crate::token::{Arch, Index};

/// Past this many different lives in an engine, they are rounded: to 12 leading bits first, and to 5 at the least.
pub(super) const MOST_LIVES: usize = 1 << 16;
const ROUNDED_BITS: Range<u32> = 5..12;
/// Past this many stretches in an engine, only their total length is kept.
pub(super) const MOST_STRETCHES: usize = 1 << 16;
const OCCUPANCY_STEPS: usize = 256;
/// Lives are counted this many at a time. Their tables are large, and would be out of the cache for each single one.
const LIVES_AT_ONCE: usize = 1 << 15;

/// One kernel in one engine.
pub(super) struct Kernel {
    pub(super) identity: GpuKernel,
    pub(super) first: Option<Dispatch>,
    /// Whether a later dispatch asked for other resources than the first.
    pub(super) resources_vary: bool,
    pub(super) dispatches: u64,
    pub(super) waves: u64,
    pub(super) lives: Lives,
    pub(super) occupancy: Occupancy,
    pub(super) units: Vec<[u8; 2]>,
    pub(super) peak_simd_waves: u32,
    /// Most kernels of most engines have none.
    pub(super) instructions: Option<Box<Counts>>,
    /// From a dispatch's first wave to the end of its last. Dispatches that overlap make one stretch.
    pub(super) stretches: Vec<Range<u64>>,
    /// The length of all stretches, whether they are kept or not.
    pub(super) cycles: u64,
    open: Option<OpenStretch>,
}

/// The latest stretch, which more waves may lengthen.
struct OpenStretch {
    cycles: Range<u64>,
    latest_dispatch: Option<u64>,
}

impl Kernel {
    fn new(identity: GpuKernel) -> Self {
        Self {
            identity,
            first: None,
            resources_vary: false,
            dispatches: 0,
            waves: 0,
            lives: Lives::default(),
            occupancy: Occupancy::new(OCCUPANCY_STEPS),
            units: Vec::new(),
            peak_simd_waves: 0,
            instructions: None,
            stretches: Vec::new(),
            cycles: 0,
            open: None,
        }
    }

    pub(super) fn count_dispatch(&mut self, dispatch: &Dispatch) {
        self.dispatches += 1;
        if !self.identity.is_past_limit() {
            self.resources_vary |= !self.first.get_or_insert(*dispatch).uses_the_same(dispatch);
        }
    }

    pub(super) fn count_instructions(&mut self, counts: &Counts) {
        self.instructions.get_or_insert_default().add(counts);
    }

    /// `closed` counts the stretches of all the engine's kernels.
    fn close_stretch(&mut self, closed: &mut usize) {
        let Some(OpenStretch { cycles, .. }) = self.open.take() else { return };
        self.cycles = self.cycles.saturating_add(cycles.end - cycles.start);
        *closed += 1;
        if *closed <= MOST_STRETCHES {
            self.stretches.push(cycles);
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

/// Adds each wave of one stream to its kernel.
pub(super) struct Kernels {
    index: &'static Index,
    /// By their numbers in the stream's table.
    kernels: Vec<Kernel>,
    /// The resident waves of each SIMD, by the number of its first slot.
    simd_waves: Vec<u8>,
    life_bits: u32,
    /// How many more different lives can be kept before they are rounded further.
    life_room: usize,
    uncounted_lives: Vec<(KernelId, u64)>,
    closed_stretches: usize,
}

impl Kernels {
    pub(super) fn new(arch: Arch) -> Self {
        let index = arch.meaning();
        Self {
            index,
            kernels: Vec::new(),
            simd_waves: vec![0; index.locations()],
            life_bits: u64::BITS,
            life_room: MOST_LIVES,
            uncounted_lives: Vec::new(),
            closed_stretches: 0,
        }
    }

    /// The kernel that has this number in `table`.
    #[inline]
    pub(super) fn get(&mut self, id: KernelId, table: &KernelTable) -> &mut Kernel {
        if id.index() >= self.kernels.len() {
            self.catch_up(table);
        }
        &mut self.kernels[id.index()]
    }

    #[cold]
    fn catch_up(&mut self, table: &KernelTable) {
        self.kernels.extend(table.after(self.kernels.len()).iter().cloned().map(Kernel::new));
    }

    #[inline]
    pub(super) fn enter(&mut self, id: KernelId, table: &KernelTable, wave: &Wave, time: u64) {
        let simd = self.simd_of(wave.location());
        self.simd_waves[simd] += 1;
        self.get(id, table).count_wave(wave.location());

        let kernel = &mut self.kernels[id.index()];
        let is_of_another_dispatch = kernel.open.as_ref().is_some_and(|open| open.latest_dispatch != wave.dispatch());
        // Graphics waves have no dispatch to group them by, so any pause ends their stretch.
        if kernel.occupancy.resident() == 0 && (is_of_another_dispatch || wave.stage().is_some()) {
            kernel.close_stretch(&mut self.closed_stretches);
        }
        let open = kernel.open.get_or_insert(OpenStretch { cycles: time..time, latest_dispatch: None });
        open.latest_dispatch = wave.dispatch();
        kernel.occupancy.enter(time);
        kernel.peak_simd_waves = kernel.peak_simd_waves.max(self.simd_waves[simd].into());
    }

    #[inline]
    pub(super) fn leave(&mut self, id: KernelId, table: &KernelTable, wave: &Wave, time: u64) {
        if wave.start().is_none() {
            return self.get(id, table).count_wave(wave.location());
        }
        let simd = self.simd_of(wave.location());
        self.simd_waves[simd] -= 1;

        let kernel = &mut self.kernels[id.index()];
        kernel.occupancy.leave(time);
        if let Some(open) = &mut kernel.open {
            open.cycles.end = time;
        }
        self.uncounted_lives.extend(wave.lifetime().map(|life| (id, life)));
        if self.uncounted_lives.len() == LIVES_AT_ONCE {
            self.count_lives();
        }
    }

    fn count_lives(&mut self) {
        for (id, life) in std::mem::take(&mut self.uncounted_lives) {
            if self.kernels[id.index()].lives.add(life, self.life_bits) {
                match self.life_room.checked_sub(1) {
                    Some(room) => self.life_room = room,
                    None => self.coarsen_lives(),
                }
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

    #[inline]
    fn simd_of(&self, location: Location) -> usize {
        self.index.location_number(location) - usize::from(location.slot())
    }

    /// The kernels that did anything, and the limits that were passed. Every wave must have left.
    pub(super) fn finish(mut self) -> (Vec<Kernel>, Vec<Limit>) {
        self.count_lives();
        self.kernels.retain(|kernel| kernel.dispatches > 0 || kernel.waves > 0);
        self.kernels.iter_mut().for_each(|kernel| kernel.close_stretch(&mut self.closed_stretches));
        self.kernels.shrink_to_fit();
        let limits = [
            self.kernels.iter().any(|kernel| kernel.identity.is_past_limit()).then_some(Limit::Kernels),
            (self.life_bits < u64::BITS).then_some(Limit::Lives),
            (self.closed_stretches > MOST_STRETCHES).then_some(Limit::Stretches),
        ];
        (self.kernels, limits.into_iter().flatten().collect())
    }
}
