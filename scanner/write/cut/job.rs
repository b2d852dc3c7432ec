//! Copies tokens, and keeps the clock's resets and anchors paired at both ends of the copy.

use std::io::Write;
use std::ops::ControlFlow::{self, Break, Continue};

use super::progress::Progress;
use super::{Cut, CutError, Cutter};
use crate::analysis::{Activity, Health};
use crate::token::Token;
use crate::write::encoder::{CHUNK, Clock, Cursor, Part};
use crate::write::{EncodeError, Encoder};

/// A point at which the cut may end.
#[derive(Clone, Copy)]
struct Ending {
    cursor: Cursor,
    /// Whether a reset before it is still waiting for its anchor.
    unanswered: bool,
    /// That anchor, without which the last tokens would get other times.
    anchor: Option<u128>,
}

pub(super) struct Job<'a, W> {
    cutter: &'a Cutter,
    output: W,
    encoder: Encoder,
    progress: Progress,
    /// The original stream's clock.
    clock: Clock,
    /// Whether a reset before the cut is still waiting for its anchor.
    reset_before: bool,
    /// Where the cut ends unless another chosen wave starts. `None` while it is sure to go on.
    ending: Option<Ending>,
    /// Whether the pause since `ending` has passed the limit.
    given_up: bool,
    cut: Cut,
}

impl<'a, W: Write> Job<'a, W> {
    pub(super) fn new(cutter: &'a Cutter, activity: Activity, output: W) -> Self {
        Self {
            cutter,
            output,
            encoder: Encoder::new(cutter.arch),
            progress: Progress::new(activity, cutter.dispatches.clone()),
            clock: Clock::default(),
            reset_before: false,
            ending: None,
            given_up: false,
            cut: Cut::default(),
        }
    }

    /// Takes in the stream's next tokens. If one completes the cut, it breaks off with the number that it took.
    pub(super) fn push(&mut self, tokens: &[Token]) -> Result<ControlFlow<usize>, CutError> {
        for (position, token) in tokens.iter().enumerate() {
            self.take(token)?;
            if self.is_done() {
                return Ok(Break(position + 1));
            }
        }
        Ok(Continue(()))
    }

    fn take(&mut self, token: &Token) -> Result<(), CutError> {
        let arch = self.cutter.arch;
        let bits = token.bits() | u128::from(token.key());
        let had_begun = self.progress.has_begun();
        let awaited_trigger = self.progress.awaits_trigger();
        let concerned = arch.meaning().with_facts.passes(bits as u32) && self.progress.take(token);
        let before = self.clock;
        let part = self.clock.step(arch.layout(), bits);
        if !self.progress.has_begun() {
            return Ok(());
        }
        if !had_begun {
            self.begin(before, token)?;
        }
        if awaited_trigger && !self.progress.awaits_trigger() && !concerned && self.progress.running == 0 {
            self.may_end_here(before);
        }
        self.copy(bits, part, token.time())?;
        if concerned && !self.given_up {
            self.ending = None;
            self.cut.waves = self.progress.started;
            if self.progress.running == 0 && self.progress.has_all() && !self.progress.awaits_trigger() {
                self.may_end_here(self.clock);
            }
        }
        match self.ending {
            None if self.encoder.untaken() >= CHUNK => {
                self.output.write_all(&self.encoder.take()).map_err(CutError::Write)?
            }
            None => {}
            Some(_) => self.given_up |= self.encoder.untaken() >= self.cutter.pause_limit + CHUNK,
        }
        Ok(())
    }

    /// Writes what goes before the first trigger. `before` is the clock ahead of that token.
    fn begin(&mut self, before: Clock, trigger: &Token) -> Result<(), CutError> {
        // A spec with no header gets bare tokens.
        let _ = self.encoder.header(self.cutter.header);
        self.reset_before = before.reset_at.is_some();
        let previous_time = trigger.time().wrapping_sub(self.clock.now.wrapping_sub(before.now));
        self.encoder.open_clock((before.base != 0).then(|| before.base.wrapping_add(previous_time)))?;
        for fact in self.progress.activity.restate() {
            self.encoder.state(fact)?;
        }
        Ok(())
    }

    fn copy(&mut self, token: u128, part: Part, time: u64) -> Result<(), EncodeError> {
        let answers = matches!(part, Part::Answer | Part::Cancel);
        if let Some(ending) = self.ending.as_mut().filter(|ending| answers && ending.unanswered) {
            ending.unanswered = false;
            ending.anchor = (part == Part::Answer).then_some(token);
        }
        if answers && std::mem::take(&mut self.reset_before) {
            // Its reset is not in the cut. If it is the stream's first anchor, the cut's clock is opened only now.
            if part == Part::Answer && !self.encoder.clock_is_open() {
                self.encoder.open_clock(Some(self.clock.base.wrapping_add(time)))?;
            }
            return Ok(());
        }
        if self.given_up { Ok(()) } else { self.encoder.copy(token) }
    }

    fn may_end_here(&mut self, clock: Clock) {
        let unanswered = clock.reset_at.is_some() && !self.reset_before;
        self.ending = Some(Ending { cursor: self.encoder.cursor(), unanswered, anchor: None });
    }

    fn is_done(&self) -> bool {
        self.ending.is_some_and(|ending| !ending.unanswered) && self.progress.launching.is_empty()
    }

    pub(super) fn finish(mut self, health: Health) -> Result<Cut, CutError> {
        self.cut.health = health;
        if !self.progress.has_all() {
            if let Some(damage) = self.cut.health.damage() {
                return Err(CutError::Damaged(damage));
            }
            return Err(CutError::NoSuchDispatch {
                wanted: *self.progress.chosen.end(),
                found: self.progress.activity.dispatches(),
            });
        }
        if let Some(ending) = self.ending {
            self.encoder.rewind(ending.cursor);
            ending.anchor.map_or(Ok(()), |anchor| self.encoder.copy(anchor))?;
        }
        let taken = self.encoder.bit_offset() / 8 - self.encoder.untaken() as u64;
        let rest = self.encoder.finish();
        self.output.write_all(&rest).and_then(|()| self.output.flush()).map_err(CutError::Write)?;
        let waves_left_out = self.progress.started - self.cut.waves;
        Ok(Cut { bytes: taken + rest.len() as u64, waves_left_out, ..self.cut })
    }
}
