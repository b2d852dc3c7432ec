//! A stream's dispatches, waves and events as rows, in the order in which they began.

use super::{GpuKernel, KernelId, KernelTable, Outcome, Reading};
use crate::analysis::in_order::InOrder;
use crate::analysis::{Event, Launch, Step, Wave, WaveOrder};

/// The rows whose turn came in one batch.
struct Rows<T> {
    listed: Vec<(T, KernelId)>,
    /// The kernels that got their numbers in the batch. The table itself is busy with the next one.
    new_kernels: Vec<GpuKernel>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self { listed: Vec::new(), new_kernels: Vec::new() }
    }
}

impl<T> Rows<T> {
    /// Copies the kernels that `table` has after the first `known`.
    #[inline]
    fn note_kernels(&mut self, table: &KernelTable, known: &mut usize) {
        if *known < table.len() {
            self.new_kernels.extend_from_slice(table.after(*known));
            *known = table.len();
        }
    }
}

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
        let mut known = 0;
        let mut order = WaveOrder::default();
        let mut kernels = Vec::new();
        let activity = self.activity();
        self.gather(
            activity,
            #[inline(always)]
            |step, rows: &mut Rows<Wave>| {
                order.take(step, |wave, launch| (wave, table.of_wave(&wave, launch)), &mut rows.listed);
                rows.note_kernels(&table, &mut known);
            },
            |rows| {
                kernels.append(&mut rows.new_kernels);
                rows.listed.drain(..).try_for_each(|(wave, kernel)| visit(&wave, &kernels[kernel.index()]))
            },
        )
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
        let mut known = 0;
        let mut order = InOrder::default();
        let mut kernels = Vec::new();
        let mut take = |step: Step, rows: &mut Rows<Launch>| {
            if let Step::DispatchDone(launch) = step {
                order.complete(launch.dispatch().index(), (*launch, table.of_launch(launch)), &mut rows.listed);
                rows.note_kernels(&table, &mut known);
            } else {
                order.begin(&mut rows.listed);
            }
        };
        let activity = self.activity();
        self.gather(
            activity,
            #[inline(always)]
            |step, rows| {
                if matches!(step, Step::Dispatched(_) | Step::DispatchDone(_)) {
                    take(step, rows);
                }
            },
            |rows| {
                kernels.append(&mut rows.new_kernels);
                rows.listed.drain(..).try_for_each(|(launch, kernel)| match kernel {
                    // A list needs no table, so it names every kernel.
                    KernelId::PAST_LIMIT => visit(&launch, &GpuKernel::of(launch.dispatch(), &code)),
                    kernel => visit(&launch, &kernels[kernel.index()]),
                })
            },
        )
    }

    /// Visits each event. That costs less than [`steps`](Self::steps), since no wave is followed.
    ///
    /// # Errors
    ///
    /// The first error of `visit`.
    pub fn events<E: Send>(self, mut visit: impl FnMut(&Event) -> Result<(), E> + Send) -> Result<Outcome, E> {
        let activity = self.activity().without_waves();
        let gather = |step: Step, events: &mut Vec<Event>| {
            if let Step::Event(event) = step {
                events.push(*event);
            }
        };
        self.gather(activity, gather, |events| events.drain(..).try_for_each(|event| visit(&event)))
    }

    /// An empty table for the stream's kernels.
    pub fn kernel_table(&self) -> KernelTable {
        self.stream().map_or_else(KernelTable::new, KernelTable::of)
    }
}
