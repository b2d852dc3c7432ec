//! What an encoder works out once about a generation's rows.

use super::draft::{Draft, highest, units_of};
use crate::tables::layout::{CAPTURE, CONTINUES, Layout};
use crate::token::Arch;

/// A token that says nothing but how much time has passed.
#[derive(Clone, Copy)]
pub(super) struct Filler {
    pub(super) draft: Draft,
    pub(super) least: u64,
    pub(super) most: u64,
}

#[derive(Clone)]
pub(super) struct Vocabulary {
    /// By row: the keys that it claims, in rising order.
    pub(super) keys: Vec<Vec<u8>>,
    /// Shortest first.
    pub(super) fillers: Vec<Filler>,
    /// Tokens that mean nothing, to put between two that would otherwise be misread. Padding comes first.
    pub(super) spacers: Vec<u128>,
}

/// Narrower time fields belong to tokens that are about something else.
const FILLER_TIME_BITS: u8 = 4;

impl Vocabulary {
    pub(super) fn new(arch: Arch) -> Self {
        let layout = arch.layout();
        let mut keys = vec![Vec::new(); layout.rows.len()];
        for key in 0..=u8::MAX {
            keys[usize::from(row_number(layout, key))].push(key);
        }
        let mut fillers = Vec::new();
        let mut spacers = Vec::new();
        for (number, row) in (0..=u8::MAX).zip(layout.rows) {
            let mut draft = Draft::new(number);
            if let Some(test) = row.time.and_then(|time| time.only_if) {
                draft = draft.with(test.bits, test.equals);
            }
            let quiet = |units| {
                let (token, _) = draft.complete(layout, &keys[usize::from(number)], units)?;
                is_quiet(arch, token).then_some(token)
            };
            let (Some(shortest), Some(longest)) = (quiet(0), quiet(u64::MAX)) else { continue };
            spacers.push(shortest);
            if row.time.is_some_and(|time| time.table.is_none()) {
                fillers.push(Filler { draft, least: units_of(row, shortest), most: units_of(row, longest) });
            }
        }
        let row_of = |filler: &Filler| &layout.rows[usize::from(filler.draft.row)];
        let is_wide = |filler: &Filler| {
            row_of(filler).time.is_some_and(|time| highest(time.field) >> (FILLER_TIME_BITS - 1) != 0)
        };
        if fillers.iter().any(is_wide) {
            fillers.retain(is_wide);
        }
        fillers.sort_by_key(|filler| row_of(filler).bits);
        spacers.sort_by_key(|&token| {
            let row = layout.row_of(token as u8);
            (!row.padding, units_of(row, token), row.bits)
        });
        Self { keys, fillers, spacers }
    }
}

pub(super) fn row_number(layout: &Layout, key: u8) -> u8 {
    layout.row_of_key[usize::from(key) % layout.row_of_key.len()]
}

/// Whether `token` can stand anywhere, unseen by a scan and by every analysis.
fn is_quiet(arch: Arch, token: u128) -> bool {
    let layout = arch.layout();
    let kind = layout.row_of(token as u8).kind;
    let anchors = layout
        .anchoring
        .is_some_and(|rule| kind == rule.anchor_kind || kind == rule.reset_kind && rule.reset_if.holds(token));
    !anchors
        && layout.info_of(token as u8) & (CAPTURE | CONTINUES) == 0
        && arch.meaning().roles(token as u64).next().is_none()
}
