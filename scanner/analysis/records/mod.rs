//! Per-wave records: when each instruction of each traced wave started, stalled and ended.
//!
//! A trace names no instruction. It says when a wave issued one, and of what class, so records have no address here.
//! The work has two steps. A [`Preparer`] reduces a batch of tokens to [`Events`], on any thread. A [`Recorder`] takes
//! those in stream order, by the rules of the family that the generation's spec selects, and adds each wave's records to
//! the batch's [`Findings`] in small stretches. `docs/stalls.md` states the rules.

mod events;
mod findings;
mod issue_block;
mod issue_lists;
mod issue_slot;
mod issue_slots;
mod mention;
mod prepare;
mod ready_marks;
mod ready_slot;
mod record;
mod states;
mod trail;
mod watcher;

pub(crate) use events::Events;
pub(crate) use findings::{Findings, Found, Stretch};
pub(crate) use issue_slot::TURN;
use issue_slots::IssueSlots;
pub(crate) use prepare::Preparer;
use ready_marks::ReadyMarks;
pub use record::InstructionRecord;
pub(crate) use record::Note;
pub use states::WaveState;
use trail::Trail;
pub(crate) use trail::{Destination, KEPT_BACK};
pub use trail::{GpuAddress, TracedWave};
use watcher::Watcher;

use super::Activity;
use crate::tables::meaning::RecordFamily;
use crate::token::{Arch, Chip, Header};

/// Makes the records of one stream. Its memory follows the waves that run at once.
pub(crate) struct Recorder {
    watcher: Watcher,
    family: Family,
}

enum Family {
    IssueSlots(IssueSlots),
    ReadyMarks(ReadyMarks),
    /// The spec has no rules for records, so there are only steps.
    Unstated,
}

impl Recorder {
    pub(crate) fn new(arch: Arch, header: Option<Header>, chip: Option<Chip>) -> Self {
        let watcher = Watcher::new(arch, header, chip);
        let index = arch.meaning();
        let family = match index.meaning.records.family {
            Some(RecordFamily::IssueSlots) => IssueSlots::new(index, index.op_rules(header), watcher.numbering)
                .map_or(Family::Unstated, Family::IssueSlots),
            Some(RecordFamily::ReadyMarks) => Family::ReadyMarks(ReadyMarks::new(arch, header, watcher.numbering)),
            None => Family::Unstated,
        };
        Self { watcher, family }
    }

    /// Lets a wave gather about this many records before they are handed on.
    pub(crate) fn set_piece_len(&mut self, records: usize) {
        self.watcher.piece_len = records;
    }

    pub(crate) fn activity(&self) -> &Activity {
        &self.watcher.activity
    }

    #[cfg(feature = "report")]
    pub(crate) fn has_captures(&self) -> bool {
        self.watcher.has_captures
    }

    /// Takes in the stream's next events.
    pub(crate) fn push(&mut self, events: &mut Events, found: &mut Findings) {
        match &mut self.family {
            Family::IssueSlots(family) => family.push(events, &mut self.watcher, found),
            Family::ReadyMarks(family) => family.push(events, &mut self.watcher, found),
            Family::Unstated => {
                events.in_order.whole.iter().for_each(|token| self.watcher.read(token, found, |_, _, _| {}));
            }
        }
    }

    /// Ends the stream, whose last token came at `last_time`. The waves that are left come oldest first.
    pub(crate) fn finish(&mut self, last_time: u64, found: &mut Findings) {
        let mut trails = match &mut self.family {
            Family::IssueSlots(family) => family.finish(found),
            Family::ReadyMarks(family) => family.finish(&mut self.watcher, found),
            Family::Unstated => Vec::new(),
        };
        trails.sort_unstable_by_key(|trail| trail.wave.number());
        trails.into_iter().for_each(|trail| trail.close(found));
        self.watcher.activity.finish(last_time, |time, step| found.add_step(time, step));
    }
}
