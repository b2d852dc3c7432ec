//! How much the waves and the dispatches of each kernel differ among themselves.

use std::collections::HashMap;

use crate::analysis::{Launch, Step};
use crate::report::hotspots::Spread;
use crate::run::{GpuKernel, KernelId, KernelTable};

/// The spreads of one kernel, in cycles.
#[derive(Clone, Copy, Default)]
pub(in crate::report) struct Variation {
    /// The lives of its waves, traced or not, that have a start and an end.
    pub(in crate::report) lives: Spread,
    /// From the first wave of a dispatch to the end of its last, in the engine where they add up to most.
    pub(in crate::report) durations: Spread,
}

/// Follows the steps of one stream.
pub(super) struct Variations {
    table: KernelTable,
    /// By a kernel's number in the table.
    kernels: Vec<Variation>,
    /// By the position of an open dispatch: when its first wave started.
    starts: Vec<u64>,
}

impl Variations {
    pub(super) fn new(table: KernelTable) -> Self {
        Self { table, kernels: Vec::new(), starts: Vec::new() }
    }

    #[inline]
    pub(super) fn take(&mut self, time: u64, step: Step) {
        match step {
            Step::WaveStarted(_, Some(launch)) if launch.waves() == 1 => {
                self.starts.resize(self.starts.len().max(launch.position() + 1), 0);
                self.starts[launch.position()] = time;
            }
            Step::WaveEnded(wave, launch) => {
                if let Some(life) = wave.lifetime() {
                    let id = self.table.of_wave(&wave, launch);
                    self.kernel(id).lives.add(life);
                }
            }
            Step::DispatchDone(launch) if launch.waves() > 0 => self.add_dispatch(launch),
            _ => {}
        }
    }

    fn add_dispatch(&mut self, launch: &Launch) {
        let duration = launch.span().end.saturating_sub(self.starts[launch.position()]);
        let id = self.table.of_launch(launch);
        self.kernel(id).durations.add(duration);
    }

    fn kernel(&mut self, id: KernelId) -> &mut Variation {
        self.kernels.resize(self.table.len(), Variation::default());
        &mut self.kernels[id.index()]
    }

    /// Lets go of the stream's code, which may keep a file open.
    pub(super) fn end_stream(&mut self) {
        self.table.leave_stream();
    }

    /// Joins these to those of the run's other engines.
    pub(super) fn add_to(&self, run: &mut HashMap<GpuKernel, Variation>) {
        let total = |durations: &Spread| durations.mean() * durations.count() as f64;
        for ((_, kernel), own) in self.table.iter().zip(&self.kernels) {
            let joined = run.entry(kernel.clone()).or_default();
            joined.lives.join(&own.lives);
            if total(&own.durations) > total(&joined.durations) {
                joined.durations = own.durations;
            }
        }
    }
}
