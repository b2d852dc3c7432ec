//! What a recorder finds in one batch. It is kept, so that one thread can walk it while another records the next batch.

use super::trail::Anchor;
use super::{InstructionRecord, TracedWave};
use crate::analysis::{Event, Launch, Sample, Step, Wave};

/// This many vectors are kept for use again, if each has room for no more than this many records.
const SPARE_LIMIT: usize = 512;

/// Successive records of one wave.
#[derive(Clone)]
pub(crate) struct Stretch {
    pub(crate) wave: TracedWave,
    pub(crate) launch: Option<Launch>,
    /// The number of the wave's slot, which no other wave has until this one's last stretch.
    pub(crate) slot: usize,
    /// Those after the first `settled` may still change, and come again in the next stretch.
    pub(crate) records: Vec<InstructionRecord>,
    pub(crate) settled: usize,
    /// How many of the wave's records came before these.
    pub(crate) position: u64,
    /// In the order of their records.
    pub(crate) anchors: Vec<Anchor>,
    /// Whether the wave has no more. All the records are then settled.
    pub(crate) is_last: bool,
}

impl Stretch {
    /// Joins the wave's next stretch on.
    pub(crate) fn append(&mut self, next: &Self) {
        self.records.truncate(self.settled);
        self.records.extend_from_slice(&next.records);
        self.settled += next.settled;
        self.anchors.retain(|anchor| anchor.record < next.position);
        self.anchors.extend_from_slice(&next.anchors);
        self.wave = next.wave;
        self.is_last = next.is_last;
    }
}

/// One of the [`Findings`].
pub(crate) enum Found<'a> {
    Step(u64, Step<'a>),
    Records(&'a Stretch),
}

/// Steps and stretches, in stream order.
#[derive(Default)]
pub(crate) struct Findings {
    /// Nobody wants the steps.
    pub(crate) omits_steps: bool,
    items: Vec<Item>,
    /// The large parts of the items, each list in their order.
    launches: Vec<Launch>,
    stretches: Vec<Stretch>,
    spare_vectors: Vec<Vec<InstructionRecord>>,
}

/// A [`Found`] that borrows nothing. Its steps come with their times.
enum Item {
    Dispatched(u64),
    WaveStarted { time: u64, wave: Wave, has_launch: bool },
    WaveEnded { time: u64, wave: Wave, has_launch: bool },
    DispatchDone(u64),
    Event(u64, Event),
    ClockSample(u64, Sample),
    Records,
}

impl Findings {
    #[inline(always)]
    pub(super) fn add_step(&mut self, time: u64, step: Step) {
        if self.omits_steps {
            return;
        }
        let (item, launch) = match step {
            Step::Dispatched(launch) => (Item::Dispatched(time), Some(launch)),
            Step::WaveStarted(wave, launch) => (Item::WaveStarted { time, wave, has_launch: launch.is_some() }, launch),
            Step::WaveEnded(wave, launch) => (Item::WaveEnded { time, wave, has_launch: launch.is_some() }, launch),
            Step::DispatchDone(launch) => (Item::DispatchDone(time), Some(launch)),
            Step::Event(event) => (Item::Event(time, *event), None),
            Step::ClockSample(sample) => (Item::ClockSample(time, sample), None),
        };
        self.items.push(item);
        self.launches.extend(launch);
    }

    /// [`add_step`](Self::add_step), as a closure that is always inlined.
    #[inline(always)]
    pub(super) fn step_adder(&mut self) -> impl FnMut(u64, Step) {
        #[inline(always)]
        |time, step| self.add_step(time, step)
    }

    pub(super) fn add_stretch(&mut self, stretch: Stretch) {
        self.items.push(Item::Records);
        self.stretches.push(stretch);
    }

    /// An empty vector, which mostly has room for a stretch already.
    pub(super) fn spare_vector(&mut self) -> Vec<InstructionRecord> {
        self.spare_vectors.pop().unwrap_or_default()
    }

    /// Hands each to `visit` until that fails, and then forgets them all.
    pub(crate) fn take_each<E>(&mut self, mut visit: impl FnMut(Found) -> Result<(), E>) -> Result<(), E> {
        let mut launches = self.launches.iter();
        let mut launch = || launches.next().expect("it was added with its item");
        let mut stretches = self.stretches.iter();
        let visited = self.items.iter().try_for_each(|item| {
            visit(match *item {
                Item::Dispatched(time) => Found::Step(time, Step::Dispatched(launch())),
                Item::WaveStarted { time, wave, has_launch } => {
                    Found::Step(time, Step::WaveStarted(wave, has_launch.then(&mut launch)))
                }
                Item::WaveEnded { time, wave, has_launch } => {
                    Found::Step(time, Step::WaveEnded(wave, has_launch.then(&mut launch)))
                }
                Item::DispatchDone(time) => Found::Step(time, Step::DispatchDone(launch())),
                Item::Event(time, ref event) => Found::Step(time, Step::Event(event)),
                Item::ClockSample(time, sample) => Found::Step(time, Step::ClockSample(sample)),
                Item::Records => Found::Records(stretches.next().expect("it was added with its item")),
            })
        });
        self.clear();
        visited
    }

    fn clear(&mut self) {
        self.items.clear();
        self.launches.clear();
        for Stretch { mut records, .. } in self.stretches.drain(..) {
            if self.spare_vectors.len() < SPARE_LIMIT && records.capacity() <= SPARE_LIMIT {
                records.clear();
                self.spare_vectors.push(records);
            }
        }
    }
}
