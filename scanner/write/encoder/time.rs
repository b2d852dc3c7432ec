//! Lets time pass between tokens.

use super::{Cause, Clock, Draft, EncodeError, Encoder, highest};
use crate::tables::Kind;
use crate::tables::layout::{Anchoring, Layout};
use crate::tables::meaning::{Role, Signal};

/// The absolute time at which a made-up stream starts. Anything but 0 would do.
pub(crate) const FIRST_ANCHOR: u64 = 1 << 12;

/// One wait takes at most this many tokens.
const FILLER_LIMIT: u64 = 1 << 20;

impl Encoder {
    /// The time that the next token is to have.
    pub(crate) fn next_time(&self) -> u64 {
        self.time().wrapping_add(self.cursor.waiting)
    }

    pub(crate) fn stop_waiting(&mut self) -> &mut Self {
        self.cursor.waiting = 0;
        self
    }

    /// Completes `draft` and writes it, after the time that is waiting.
    pub(crate) fn put(&mut self, draft: Draft) -> Result<(), EncodeError> {
        let Layout { time_scale: scale, anchoring, rows, .. } = *self.layout();
        // An anchor that answers a reset adds no time.
        let takes_time = anchoring.is_none_or(|rule| rule.anchor_kind != rows[usize::from(draft.row)].kind);
        loop {
            let units = self.cursor.waiting / scale;
            let taken = || self.error(Cause::KeyTaken(self.kind_of_row(draft.row)));
            let (token, own) = self.complete(draft, if takes_time { units } else { 0 }).ok_or_else(taken)?;
            if own < units && self.fill(units - own, units)? {
                continue;
            }
            // A spacer may have used up some of the time.
            if !self.make_way(token)? || self.cursor.waiting / scale == units {
                self.write(token);
                self.cursor.waiting %= scale;
                return Ok(());
            }
        }
    }

    /// Writes one token that lets up to `all` units pass, and `needed` if it can. Returns whether it made progress.
    fn fill(&mut self, needed: u64, all: u64) -> Result<bool, EncodeError> {
        let waiting = self.cursor.waiting;
        let fitting = self.vocabulary.fillers.iter().filter(|filler| filler.least <= all);
        let enough = fitting.clone().find(|filler| filler.most >= needed);
        let filler = enough.or_else(|| fitting.max_by_key(|filler| filler.most)).copied();
        if enough.is_none() && self.jump()? {
            return Ok(true);
        }
        if needed / FILLER_LIMIT > filler.map_or(0, |filler| filler.most) || self.vocabulary.fillers.is_empty() {
            return Err(self.error(Cause::CannotWait(waiting)));
        }
        if let Some((token, 1..)) = filler.and_then(|filler| self.complete(filler.draft, all))
            && !(self.make_way(token)? && self.cursor.waiting < waiting)
        {
            self.write(token);
        }
        Ok(self.cursor.waiting < waiting)
    }

    /// Lets all the waiting time pass with a reset and an anchor, if the generation has them and the clock is open.
    fn jump(&mut self) -> Result<bool, EncodeError> {
        let clock = self.cursor.clock;
        let waiting = self.cursor.waiting;
        let Some(rule) = self.layout().anchoring else { return Ok(false) };
        let value = clock.base.wrapping_add(clock.now).saturating_add(waiting);
        if clock.base == 0 || clock.reset_at.is_some() || value > highest(rule.value) {
            return Ok(false);
        }
        self.reset(rule, 0)?;
        self.anchor(rule, value)?;
        Ok(self.cursor.waiting < waiting)
    }

    /// Opens the clock, if the generation anchors it: at the absolute time `now`, or leaving that for later.
    pub(crate) fn open_clock(&mut self, now: Option<u64>) -> Result<(), EncodeError> {
        let Some(rule) = self.layout().anchoring else { return self.open_plainly() };
        // The first anchor takes one unit back, and counts only if that leaves the clock above 0.
        self.reset(rule, if self.time() == 0 { 2 } else { 1 })?;
        match now {
            Some(now) => self.anchor(rule, now),
            None => self.reset(rule, 0),
        }
    }

    /// Opens the clock so that tokens which follow `clock` in another stream keep their distances here.
    pub(crate) fn resume_clock(&mut self, clock: Clock) -> Result<(), EncodeError> {
        let last_sure = clock.reset_at.unwrap_or(clock.now);
        self.open_clock((clock.base != 0).then(|| clock.base.wrapping_add(last_sure)))?;
        if let Some(rule) = self.layout().anchoring.filter(|_| clock.reset_at.is_some()) {
            self.reset(rule, 0)?;
            self.wait(clock.now.wrapping_sub(last_sure));
        }
        Ok(())
    }

    /// Writes a token that the spec says streams open with, if it says so.
    fn open_plainly(&mut self) -> Result<(), EncodeError> {
        let opening =
            self.layout().meaning.rules.iter().find(|rule| matches!(rule.role, Role::Signal(Signal::Opening)));
        opening.map_or(Ok(()), |rule| self.put(Draft::new(rule.row).meeting(rule.when)))
    }

    /// Whether an anchor has tied the clock to absolute time.
    pub(crate) fn clock_is_open(&self) -> bool {
        self.cursor.clock.base != 0
    }

    fn reset(&mut self, rule: Anchoring, units: u64) -> Result<(), EncodeError> {
        self.copy_kind(rule.reset_kind, units, |draft| draft.with(rule.reset_if.bits, rule.reset_if.equals))
    }

    fn anchor(&mut self, rule: Anchoring, value: u64) -> Result<(), EncodeError> {
        self.copy_kind(rule.anchor_kind, 0, |draft| draft.with(rule.value, value))
    }

    fn copy_kind(&mut self, kind: u8, units: u64, fill: impl Fn(Draft) -> Draft) -> Result<(), EncodeError> {
        let kind = Kind::new(&self.layout().kinds[usize::from(kind)]);
        let token = self.rows_of(kind).find_map(|row| self.complete(fill(Draft::new(row)), units));
        self.copy(token.ok_or_else(|| self.error(Cause::KeyTaken(kind)))?.0)
    }
}
