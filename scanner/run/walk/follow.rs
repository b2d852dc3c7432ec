//! Follows one wave's records through a program, and mends those that only the code explains.
//!
//! A record that does not fit its instruction means the wrong code or lost tokens. Nothing is skipped or swapped to make
//! it fit, since that would give believable numbers: the records have no address until a token gives one again.

use super::program::{NOWHERE, Program, Supply};
use super::{CodeSource, Misfit};
use crate::analysis::records::{Destination, InstructionRecord, KEPT_BACK, Stretch, TURN};
use crate::code::isa::Role;
use crate::tables::RecordClass;
use crate::tables::meaning::RecordFamily;

/// The records that are looked at to tell whether a wait at a barrier has a token.
const LOOK_AHEAD: usize = KEPT_BACK - 8;

/// What a generation's spec and a stream's header choose.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub(super) family: RecordFamily,
    /// A wave that really waits at a numbered barrier gives no token for it.
    pub(super) omits_barrier_wait: bool,
}

/// Where a wave is in its program.
#[derive(Clone)]
pub(super) struct Cursor {
    /// The position of the next record among all the wave's.
    position: u64,
    /// The instruction that is to give it.
    at: u32,
    /// Why that is nowhere, if it is.
    gap: Gap,
    /// The end of the last record.
    last_end: Option<u64>,
    /// Instructions that gave an immediate in place of their own record. Each lets one wait take any record, as the two
    /// may have changed places.
    credits: u32,
    /// The last instruction was a wait at a barrier, with no token.
    passed_barrier_wait: bool,
    pub(super) first_misfit: Option<Misfit>,
    /// The records of the latest piece that have no address because of a misfit, and because of a loss.
    pub(super) unfit: u64,
    pub(super) after_loss: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    NoCode,
    /// The code has nothing after this instruction.
    PastEnd(u32),
    Misfit,
    Loss,
}

impl Default for Cursor {
    fn default() -> Self {
        Self {
            position: 0,
            at: NOWHERE,
            gap: Gap::NoCode,
            last_end: None,
            credits: 0,
            passed_barrier_wait: false,
            first_misfit: None,
            unfit: 0,
            after_loss: 0,
        }
    }
}

impl Cursor {
    /// Moves past the stretch's settled records if none of them can get an address, and gives whether it did.
    pub(super) fn pass_over(&mut self, stretch: &Stretch) -> bool {
        let end = stretch.position + stretch.settled as u64;
        let stays_nowhere = self.at == NOWHERE
            && !matches!(self.gap, Gap::PastEnd(_))
            && self.position == stretch.position
            && stretch.anchors.first().is_none_or(|anchor| anchor.record >= end);
        if stays_nowhere {
            self.unfit = 0;
            self.after_loss = 0;
            self.count_unplaced(stretch.settled);
            self.position = end;
            self.last_end = stretch.records[..stretch.settled].last().map(InstructionRecord::end).or(self.last_end);
        }
        stays_nowhere
    }

    fn count_unplaced(&mut self, records: usize) {
        match self.gap {
            Gap::Misfit => self.unfit += records as u64,
            Gap::Loss => self.after_loss += records as u64,
            Gap::NoCode | Gap::PastEnd(_) => {}
        }
    }
}

pub(super) struct Follower<'a, S> {
    pub(super) rules: Rules,
    pub(super) program: &'a mut Program,
    pub(super) supply: Supply<'a, S>,
    pub(super) cursor: &'a mut Cursor,
    pub(super) placed: &'a mut Vec<InstructionRecord>,
}

impl<S: CodeSource> Follower<'_, S> {
    /// Fills `placed` with what becomes of the stretch's first `count` records. If the last of them makes a pair with the
    /// next, that one is used too, and is passed over in the next stretch.
    pub(super) fn follow(mut self, stretch: &Stretch, count: usize) {
        self.placed.clear();
        self.cursor.unfit = 0;
        self.cursor.after_loss = 0;
        let index_of = |position: u64| (position - stretch.position) as usize;
        let mut anchors = stretch.anchors.iter().peekable();
        let mut used = index_of(self.cursor.position);
        while used < count {
            while let Some(anchor) = anchors.next_if(|anchor| anchor.record <= stretch.position + used as u64) {
                self.go_to(anchor.destination);
            }
            let next_anchor = anchors.peek().map_or(usize::MAX, |anchor| index_of(anchor.record));
            let records = &stretch.records[..next_anchor.min(stretch.records.len())];
            let until = count.min(next_anchor);
            while used < until {
                used += self.run_straight(&records[used..until]);
                if used < until {
                    used += self.step(&records[used..]);
                }
            }
        }
        self.cursor.last_end = self.last_end();
        self.cursor.position = stretch.position + used as u64;
    }

    fn go_to(&mut self, destination: Destination) {
        (self.cursor.at, self.cursor.gap) = match destination {
            Destination::Known(address) => (self.program.enter(address, &mut self.supply), Gap::NoCode),
            Destination::Jumped => (NOWHERE, Gap::NoCode),
            Destination::Lost => (NOWHERE, Gap::Loss),
            // A handler returns to where the wave was.
            Destination::Returned => return,
        };
    }

    fn last_end(&self) -> Option<u64> {
        self.placed.last().map(InstructionRecord::end).or(self.cursor.last_end)
    }

    /// Takes the records that need no thought: those of straight code, or all of them while the wave is nowhere.
    #[inline]
    fn run_straight(&mut self, records: &[InstructionRecord]) -> usize {
        let first = self.cursor.at;
        if first == NOWHERE {
            if matches!(self.cursor.gap, Gap::PastEnd(_)) {
                return 0;
            }
            self.cursor.count_unplaced(records.len());
            self.placed.extend_from_slice(records);
            return records.len();
        }
        let count = copy_straight(records, first, &self.program.straight[first as usize..], self.placed);
        self.cursor.at += count as u32;
        self.cursor.passed_barrier_wait &= count == 0;
        count
    }

    /// Takes the first of `records`, or two, or none if it only moves the cursor. Returns how many.
    fn step(&mut self, records: &[InstructionRecord]) -> usize {
        let mut record = records[0];
        if record.class == RecordClass::Trap {
            self.placed.push(record);
            return 1;
        }
        if self.program.nodes[self.cursor.at as usize].role == Some(Role::BarrierWait) && self.has_no_token(records) {
            return self.pass_barrier_wait(records);
        }
        if !self.fits(record.class) {
            self.stop_at(&record);
            return 0;
        }
        let here = self.cursor.at;
        record.site = here;
        self.advance(record.class);
        self.cursor.passed_barrier_wait = false;

        let mut used = 1;
        match (self.program.nodes[here as usize].role, self.rules.family) {
            (Some(Role::WideMove), _) => record.duration = record.duration.max(record.stall + 2),
            // A message tells of the arrival, and an immediate of the release. A workgroup of one wave has only that.
            (Some(Role::Barrier), RecordFamily::IssueSlots) if record.class == RecordClass::Message => {
                if let Some(release) = records.get(1).filter(|next| next.class == RecordClass::Immediate) {
                    let start = record.start + record.stall;
                    let duration = release.end().saturating_sub(start);
                    record = InstructionRecord { site: here, start, stall: duration, duration, ..*release };
                    used = 2;
                }
            }
            (Some(Role::End), RecordFamily::IssueSlots) => {
                let end = record.start + record.stall + TURN;
                if record.stall == 0 {
                    record.start = self.last_end().unwrap_or(record.start).min(end);
                }
                record.duration = end - record.start;
            }
            (Some(Role::ScaledMatrix), RecordFamily::IssueSlots) => self.add_scale_half(&mut record, &records[1..]),
            _ => {}
        }
        self.placed.push(record);
        used
    }

    fn fits(&mut self, class: RecordClass) -> bool {
        let node = &self.program.nodes[self.cursor.at as usize];
        if node.gives(class) {
            return true;
        }
        if class == RecordClass::Immediate && node.can_be_idle {
            self.cursor.credits = self.cursor.credits.saturating_add(1);
            return true;
        }
        let spends_credit = node.waits && self.cursor.credits > 0 && class != RecordClass::Jump;
        self.cursor.credits -= u32::from(spends_credit);
        spends_credit
    }

    fn advance(&mut self, class: RecordClass) {
        let here = self.cursor.at;
        self.cursor.at = self.program.after(here, class, &mut self.supply);
        // Past the limit, a missing instruction is no sign of the wrong code.
        self.cursor.gap = if self.supply.room.is_exceeded { Gap::NoCode } else { Gap::PastEnd(here) };
    }

    #[cold]
    fn stop_at(&mut self, record: &InstructionRecord) {
        let (number, is_past_end) = match (self.cursor.at, self.cursor.gap) {
            (NOWHERE, Gap::PastEnd(last)) => (last, true),
            (at, _) => (at, false),
        };
        if self.cursor.first_misfit.is_none() {
            let site = self.program.site(number).cloned();
            self.cursor.first_misfit = site.map(|site| Misfit { record: *record, site, is_past_end });
        }
        self.cursor.at = NOWHERE;
        self.cursor.gap = Gap::Misfit;
    }

    /// The half of a scaled matrix instruction that loads the scales has no token. It takes a free turn on either side.
    /// The cursor is at the next instruction, whose records are `later`.
    fn add_scale_half(&self, record: &mut InstructionRecord, later: &[InstructionRecord]) {
        let next_role = self.program.nodes[self.cursor.at as usize].role;
        let end = record.end();
        // The next record is taken as it will be once it has been mended.
        let next_start = later.first().map_or(end, |next| match next_role {
            Some(Role::Barrier) if next.class == RecordClass::Message => next.start + next.stall,
            Some(Role::End) if next.stall == 0 => end,
            _ => next.start,
        });
        if record.start > self.last_end().unwrap_or(0) {
            record.duration += if end < next_start { 2 * TURN } else { TURN };
            record.start = record.start.saturating_sub(TURN);
        } else if end + TURN <= next_start {
            record.duration += TURN;
        }
    }

    /// Whether the wait at a barrier that the cursor is at gave none of `records`. One that does nothing gives an
    /// immediate, as that for barrier 0 always does. Otherwise the code after it must decide whose the immediate is.
    fn has_no_token(&mut self, records: &[InstructionRecord]) -> bool {
        let wait = self.cursor.at;
        if !self.rules.omits_barrier_wait {
            return false;
        }
        if records[0].class != RecordClass::Immediate {
            return true;
        }
        if self.program.site(wait).is_some_and(|site| site.meaning().barrier() == Some(0)) {
            return false;
        }
        let next = self.program.after(wait, RecordClass::Immediate, &mut self.supply);
        let mut without_token = Trial { at: next, has_tokens: false, idle: 0 };
        let mut with_token = Trial { at: next, has_tokens: true, idle: 0 };
        if !self.try_record(&mut without_token, RecordClass::Immediate) {
            return false;
        }
        let later = records[1..].iter().filter(|record| record.class != RecordClass::Trap);
        for record in later.take(LOOK_AHEAD) {
            if !self.try_record(&mut with_token, record.class) {
                return true;
            }
            if !self.try_record(&mut without_token, record.class) {
                return false;
            }
        }
        without_token.idle <= with_token.idle
    }

    /// Moves `trial` on by one record, if that fits.
    fn try_record(&mut self, trial: &mut Trial, class: RecordClass) -> bool {
        let mut node = self.program.nodes[trial.at as usize];
        let is_of_barrier_0 = self.program.site(trial.at).is_some_and(|site| site.meaning().barrier() == Some(0));
        let takes_record = class == RecordClass::Immediate && (trial.has_tokens || is_of_barrier_0);
        if node.role == Some(Role::BarrierWait) && !takes_record {
            trial.at = self.program.after(trial.at, RecordClass::Immediate, &mut self.supply);
            node = self.program.nodes[trial.at as usize];
        }
        let is_idle = class == RecordClass::Immediate && node.can_be_idle;
        trial.idle += u32::from(is_idle);
        let fits = is_idle || node.gives(class);
        if fits {
            trial.at = self.program.after(trial.at, class, &mut self.supply);
        }
        fits
    }

    /// Gives a wait with no token a record, from the end of the one before it to the start of the first of `records`.
    fn pass_barrier_wait(&mut self, records: &[InstructionRecord]) -> usize {
        let site = self.cursor.at;
        self.advance(RecordClass::Immediate);
        let is_repeat = std::mem::replace(&mut self.cursor.passed_barrier_wait, true);
        let Some(start) = self.last_end().filter(|_| !is_repeat) else { return 0 };

        let next = records[0];
        let lends_a_cycle = next.start == start && next.duration > 1;
        let duration = next.start.saturating_sub(start) + u64::from(lends_a_cycle);
        self.placed
            .push(InstructionRecord { site, ..InstructionRecord::new(RecordClass::Immediate, start, 0, duration) });
        if !lends_a_cycle {
            return 0;
        }
        // Further waits in a row get no record, so they can be passed here.
        while self.program.nodes[self.cursor.at as usize].role == Some(Role::BarrierWait) && self.has_no_token(records)
        {
            self.advance(RecordClass::Immediate);
        }
        self.step(&[InstructionRecord { start: start + 1, duration: next.duration - 1, ..next }])
    }
}

/// Appends the first records for as long as they have the `expected` classes, at the instructions from the number
/// `first` on. Returns how many.
#[inline(always)]
fn copy_straight(
    records: &[InstructionRecord],
    first: u32,
    expected: &[Option<RecordClass>],
    placed: &mut Vec<InstructionRecord>,
) -> usize {
    let len = records.len().min(expected.len());
    placed.reserve(len);
    let spare = &mut placed.spare_capacity_mut()[..len];
    let mut count = 0;
    while count < len && Some(records[count].class) == expected[count] {
        spare[count].write(records[count]).site = first + count as u32;
        count += 1;
    }
    // SAFETY: the loop wrote the first `count` spare slots.
    unsafe { placed.set_len(placed.len() + count) };
    count
}

/// One reading of the records after a wait at a barrier.
struct Trial {
    at: u32,
    /// Whether it takes such waits to have tokens.
    has_tokens: bool,
    /// How many instructions it takes to have done nothing.
    idle: u32,
}
