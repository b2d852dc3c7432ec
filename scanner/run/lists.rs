//! A stream's dispatches and waves as rows, in the order in which they began, each with its kernel.

use super::{GpuKernel, KernelId, KernelTable, Outcome, Reading};
use crate::analysis::in_order::InOrder;
use crate::analysis::{Launch, Step, Wave, WaveOrder};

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
        self.steps(|_, step| {
            order.take(step, |wave, launch| (wave, table.of_wave(&wave, launch)), &mut listed);
            listed.drain(..).try_for_each(|(wave, kernel)| visit(&wave, table.get(kernel)))
        })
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
        self.steps(|_, step| {
            match step {
                Step::Dispatched(_) => order.begin(&mut listed),
                Step::DispatchDone(launch) => {
                    order.complete(launch.dispatch().index(), (*launch, table.of_launch(launch)), &mut listed);
                }
                _ => {}
            }
            listed.drain(..).try_for_each(|(launch, kernel)| match kernel {
                // A list needs no table, so it names every kernel.
                KernelId::PAST_LIMIT => visit(&launch, &GpuKernel::of(launch.dispatch(), &code)),
                kernel => visit(&launch, table.get(kernel)),
            })
        })
    }

    /// An empty table for the stream's kernels.
    pub fn kernel_table(&self) -> KernelTable {
        self.stream().map_or_else(KernelTable::new, KernelTable::of)
    }
}
