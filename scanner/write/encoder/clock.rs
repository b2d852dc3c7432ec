//! The time that a decoder will give to what has been written.

use super::draft::units_of;
use crate::tables::layout::Layout;

/// Follows the clock token by token. Unlike a decoder it does not look ahead, so an anchor corrects it afterwards.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    pub(crate) now: u64,
    /// The absolute time of cycle 0, once an anchor has given it.
    pub(crate) base: u64,
    /// The clock at a reset whose anchor has not come yet.
    pub(crate) reset_at: Option<u64>,
}

/// What a token is to the rule that anchors the clock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Plain,
    Reset,
    /// The anchor that a reset was waiting for.
    Answer,
    /// A second reset, which ends the wait and is itself ignored.
    Cancel,
}

impl Clock {
    pub(crate) fn step(&mut self, layout: &Layout, token: u128) -> Part {
        let row = layout.row_of(token as u8);
        let scale = layout.time_scale;
        let mut part = Part::Plain;
        if let Some(rule) = layout.anchoring {
            if row.kind == rule.reset_kind && rule.reset_if.holds(token) {
                if self.reset_at.take().is_some() {
                    return Part::Cancel;
                }
                part = Part::Reset;
            } else if let Some(reset_at) = self.reset_at.take_if(|_| row.kind == rule.anchor_kind) {
                self.anchor(reset_at, rule.value.of(token), scale);
                return Part::Answer;
            }
        }
        self.now = self.now.wrapping_add(units_of(row, token).wrapping_mul(scale));
        if part == Part::Reset {
            self.reset_at = Some(self.now);
        }
        part
    }

    fn anchor(&mut self, reset_at: u64, value: u64, scale: u64) {
        if self.base == 0 {
            self.base = value.wrapping_sub(reset_at).wrapping_add(scale);
        }
        if value as i64 > self.base as i64 {
            let anchored = value.wrapping_sub(self.base) / scale * scale;
            self.now = anchored.wrapping_add(self.now.wrapping_sub(reset_at));
        }
    }
}
