//! A stream's dispatches, waves and events as rows, in the order in which they began.

use super::{GpuKernel, KernelId, KernelTable, Outcome, Reading};
use crate::analysis::in_order::InOrder;
use crate::analysis::{Event, Launch, Step, Wave, WaveOrder};

/// Waves are visited in groups of this many, which keeps the loops that find and that use them apart and tight.
const WAVES_AT_ONCE: usize = 256;

impl Reading<'_> {
    /// Visits each wave with its kernel, in the order of the waves' first tokens.
    ///
    /// A wave that holds back [`Waves::HOLD_LIMIT`](crate::Waves::HOLD_LIMIT) later ones is overtaken by them.
    ///
    /// # Errors
    ///
    /// The first error of `visit`.
    pub fn waves<E: Send>(
        self,
        mut visit: impl FnMut(&Wave, &GpuKernel) -> Result<(), E> + Send,
    ) -> Result<Outcome, E> {
        let mut table = self.kernel_table();
        let mut order = WaveOrder::default();
        let mut listed: Vec<(Wave, KernelId)> = Vec::new();
        let mut visit_listed = |listed: &mut Vec<(Wave, KernelId)>, table: &KernelTable| {
            listed.drain(..).try_for_each(|(wave, kernel)| visit(&wave, table.get(kernel)))
        };
        let outcome = self.steps(
            #[inline(always)]
            |_, step| {
                order.take(step, |wave, launch| (wave, table.of_wave(&wave, launch)), &mut listed);
                if listed.len() < WAVES_AT_ONCE { Ok(()) } else { visit_listed(&mut listed, &table) }
            },
        )?;
        visit_listed(&mut listed, &table).map(|()| outcome)
    }

    /// Visits each dispatch with its kernel, in their order, once it can get no more waves.
    ///
    /// A dispatch that holds back [`Waves::HOLD_LIMIT`](crate::Waves::HOLD_LIMIT) later ones is overtaken by them.
    ///
    /// # Errors
    ///
    /// The first error of `visit`.
    pub fn dispatches<E: Send>(
        self,
        mut visit: impl FnMut(&Launch, &GpuKernel) -> Result<(), E> + Send,
    ) -> Result<Outcome, E> {
        let mut table = self.kernel_table();
        let code = table.code().clone();
        let mut order = InOrder::default();
        let mut listed: Vec<(Launch, KernelId)> = Vec::new();
        let mut take = |step: Step| {
            if let Step::DispatchDone(launch) = step {
                order.complete(launch.dispatch().index(), (*launch, table.of_launch(launch)), &mut listed);
            } else {
                order.begin(&mut listed);
            }
            listed.drain(..).try_for_each(|(launch, kernel)| match kernel {
                // A list needs no table, so it names every kernel.
                KernelId::PAST_LIMIT => visit(&launch, &GpuKernel::of(launch.dispatch(), &code)),
                kernel => visit(&launch, table.get(kernel)),
            })
        };
        self.steps(
            #[inline(always)]
            |_, step| match step {
                Step::Dispatched(_) | Step::DispatchDone(_) => take(step),
                _ => Ok(()),
            },
        )
    }

    /// Visits each event. That costs less than [`steps`](Self::steps), since no wave is followed.
    ///
    /// # Errors
    ///
    /// The first error of `visit`.
    pub fn events<E: Send>(self, mut visit: impl FnMut(&Event) -> Result<(), E> + Send) -> Result<Outcome, E> {
        let mut activity = self.activity().without_waves();
        self.follow(&mut activity, |_, step| if let Step::Event(event) = step { visit(event) } else { Ok(()) })
    }

    /// An empty table for the stream's kernels.
    pub fn kernel_table(&self) -> KernelTable {
        self.stream().map_or_else(KernelTable::new, KernelTable::of)
    }
}
