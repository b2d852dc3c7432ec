//! Reads one stream for a summary.

use std::convert::Infallible;
use std::fmt;
use std::io::{self, Read};

use super::Limit;
use super::batch::{Batch, Openings, Reader, Tables};
use super::issue::Mark;
use super::kernels::{self, Kernels};
use super::unit::Unit;
use crate::analysis::{Activity, Health, Step, TracedSlots};
use crate::container::Stream;
use crate::kernel::{Columns, Kernel};
use crate::run::{EngineClock, KernelTable, Outcome, ReadOptions, Reading};
use crate::tables::layout::CAPTURE;
use crate::token::Token;

/// What one shader engine's stream adds to a summary.
pub struct Engine {
    pub(super) number: Option<u32>,
    pub(super) outcome: Outcome,
    pub(super) clock: EngineClock,
    pub(super) kernels: Vec<kernels::Kernel>,
    pub(super) limits: Vec<Limit>,
    pub(super) unit: Unit,
    pub(super) dispatches: u64,
    pub(super) unpaired: Unpaired,
    /// Whether it has a register write or an event.
    pub(super) has_captures: bool,
    /// Whether a walk found instructions, where `unit` has not counted them.
    pub(super) has_records: bool,
}

/// The waves that lack their start or their end.
#[derive(Clone, Copy, Default)]
pub(super) struct Unpaired {
    pub(super) unstarted: u64,
    /// Those whose slot was taken by another wave before they ended.
    pub(super) displaced: u64,
    /// Those that were running when the stream ended.
    pub(super) unfinished: u64,
}

/// What the steps of a stream add up to.
pub(super) struct Totals {
    table: KernelTable,
    kernels: Kernels,
    unit: Unit,
    unstarted: u64,
    pub(super) unended: u64,
}

impl Engine {
    /// Reads `tokens`, which are those of [`stream.reader()`](Stream::reader), to their end or their first error.
    ///
    /// With the `threads` feature the work is spread over the current rayon pool.
    pub fn read(stream: &Stream, tokens: impl Read + Send, kernel: Kernel) -> Self {
        Self::of(stream, Reading::of_stream(stream, tokens).with(&ReadOptions::new().with_backend(kernel)))
    }

    pub(super) fn of(stream: &Stream, reading: Reading) -> Self {
        let arch = stream.arch();
        let traced = TracedSlots::new(arch, stream.header());
        let tables = Tables::new(arch, traced);
        let mut activity = reading.activity();
        let mut totals = Totals::new(stream, &reading);
        let mut has_captures = false;

        let mut openings = Openings::default();
        let map = |columns: &Columns, batch: &mut Batch| batch.read(&tables, columns);
        let Ok(mut outcome) = reading.read_columns(
            map,
            |_| {},
            |columns, batch, health| {
                batch.complete(&tables, columns, &mut openings, |found| {
                    has_captures = has_captures || found.facts.iter().any(is_capture);
                    health.push(&found.facts);
                    totals.join(found, &mut activity);
                });
                Ok::<_, Infallible>(())
            },
        );

        let displaced = totals.unended;
        activity.finish(outcome.last_time(), |time, step| totals.take(time, step));
        outcome.unfollowed_loads = activity.unfollowed_loads();
        Self { has_captures, ..totals.finish(stream, &activity, outcome, displaced) }
    }

    /// The stream's losses, stalls and signs of damage.
    pub fn health(&self) -> &Health {
        self.outcome.health()
    }

    /// Why the stream could not be read to its end. What came before still counts.
    pub fn error(&self) -> Option<&io::Error> {
        self.outcome.error()
    }

    pub(super) fn has_waves(&self) -> bool {
        self.kernels.iter().any(|kernel| kernel.waves > 0)
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("number", &self.number).field("outcome", &self.outcome).finish_non_exhaustive()
    }
}

impl Totals {
    pub(super) fn new(stream: &Stream, reading: &Reading) -> Self {
        let arch = stream.arch();
        Self {
            table: reading.kernel_table(),
            kernels: Kernels::new(arch),
            unit: Unit::new(arch, TracedSlots::new(arch, stream.header()), stream.engine()),
            unstarted: 0,
            unended: 0,
        }
    }

    /// `activity` has finished. Of the waves with no end, `displaced` had left before that.
    pub(super) fn finish(mut self, stream: &Stream, activity: &Activity, outcome: Outcome, displaced: u64) -> Engine {
        self.unit.end_stream();
        let (kernels, mut limits) = self.kernels.finish();
        limits.extend((activity.unfollowed_loads() > 0).then_some(Limit::CodeObjects));
        Engine {
            number: stream.engine(),
            outcome,
            clock: EngineClock::new(stream, activity),
            kernels,
            limits,
            unit: self.unit,
            dispatches: activity.dispatches(),
            unpaired: Unpaired { unstarted: self.unstarted, displaced, unfinished: self.unended - displaced },
            has_captures: false,
            has_records: false,
        }
    }

    /// Takes in the stream's next batch, and leaves it ready for another.
    fn join(&mut self, batch: &mut Reader, activity: &mut Activity) {
        self.unit.begin_batch(&mut batch.issue);
        let mut facts_taken = 0;
        for mark in &batch.issue.marks {
            // Which wave is in the slot, and so whose instructions these are, shows in the facts before the mark.
            if let Mark::Issued { facts_before, .. } = *mark {
                self.take_facts(&batch.facts[facts_taken..facts_before], activity);
                facts_taken = facts_before;
            }
            if let Some((id, counts)) = self.unit.take(mark) {
                self.kernels.get(id, &self.table).count_instructions(&counts);
            }
        }
        self.take_facts(&batch.facts[facts_taken..], activity);
        batch.facts.clear();
        batch.issue.marks.clear();
        batch.issue.floor = self.unit.floor();
    }

    fn take_facts(&mut self, facts: &[Token], activity: &mut Activity) {
        activity.push(
            facts,
            #[inline(always)]
            |time, step| self.take(time, step),
        );
    }

    #[inline(always)]
    pub(super) fn take(&mut self, time: u64, step: Step) {
        match step {
            Step::Dispatched(launch) => {
                let id = self.table.of_launch(launch);
                self.kernels.get(id, &self.table).count_dispatch(launch.dispatch());
            }
            Step::WaveStarted(wave, launch) => {
                let id = self.table.of_wave(&wave, launch);
                self.kernels.enter(id, &self.table, &wave, time);
                self.unit.enter(&wave, id, time);
            }
            Step::WaveEnded(wave, launch) => {
                let id = self.table.of_wave(&wave, launch);
                self.kernels.leave(id, &self.table, &wave, time);
                self.unit.leave(&wave, time);
                self.unstarted += u64::from(wave.start().is_none());
                self.unended += u64::from(wave.end().is_none());
            }
            _ => {}
        }
    }
}

fn is_capture(token: &Token) -> bool {
    token.arch().layout().info_of(token.key()) & CAPTURE != 0
}
