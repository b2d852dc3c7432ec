//! Takes the list of recent waves through plain tokens.

use std::ops::RangeInclusive;

use super::{Code, Recipe, op};
use crate::analysis::RecentWaves;
use crate::analysis::recent_waves::{ShortList, ShortMove};
use crate::kernel::Columns;
use crate::tables::meaning::{Narrow, Role, Rule};
use crate::token::Index;

/// After starting again this often, a thread leaves its whole batch to be followed in stream order.
const MOST_STARTS: usize = 64;

/// The part of a batch that needs the list which the batches before it leave.
///
/// A thread starts with an empty list, which holds the truth about every wave that the batch itself has brought in. If a
/// token names an entry that is still empty, the opening runs to there, and the thread starts again after it. An opening
/// is mostly a few tokens.
#[derive(Clone, Copy)]
pub(crate) struct Opening {
    pub(crate) len: usize,
    /// What the rest of the batch makes of an empty list.
    pub(crate) rest: ShortList,
}

impl Opening {
    /// That of a batch of `len` items. `follow` takes a list through those from an index on, and gives the index of the
    /// first that names an empty entry, if it stops at one.
    pub(crate) fn find(len: usize, mut follow: impl FnMut(&mut ShortList, usize) -> Option<usize>) -> Self {
        let mut first = 0;
        for _ in 0..MOST_STARTS {
            let mut rest = ShortList::NEW;
            let Some(stop) = follow(&mut rest, first) else { return Self { len: first, rest } };
            first = stop + 1;
        }
        Self::whole(len)
    }

    pub(crate) fn whole(len: usize) -> Self {
        Self { len, rest: ShortList::NEW }
    }
}

impl Default for Opening {
    fn default() -> Self {
        Self::whole(0)
    }
}

/// What plain tokens do to the list.
pub(super) struct ListUse {
    /// The ops that bear on it.
    ops: Vec<RangeInclusive<u16>>,
    by_op: Box<[ShortMove; op::COUNT]>,
}

impl ListUse {
    /// Changes the recipes of the keys that bear on `recent`. Unless all of them can be plain, none is.
    pub(super) fn adapt(index: &Index, recent: &RecentWaves, by_key: &mut [Recipe; 256]) -> Option<Self> {
        let adapted = Self::try_to_adapt(index, recent, by_key);
        if adapted.is_none() {
            let users = (0..=u8::MAX).filter(|&key| recent.selector(key).is_some());
            users.for_each(|key| by_key[usize::from(key)] = Recipe::WHOLE);
        }
        adapted
    }

    /// A code must tell by its op alone what it does to the list, and by its slot which wave it puts there.
    fn try_to_adapt(index: &Index, recent: &RecentWaves, by_key: &mut [Recipe; 256]) -> Option<Self> {
        if !recent.is_short() {
            return None;
        }
        let mut by_op = Box::new([ShortMove::default(); op::COUNT]);
        let mut ops: Vec<RangeInclusive<u16>> = Vec::new();
        let mut seen_rows = [false; 256];
        for (key, recipe) in (0..=u8::MAX).zip(by_key) {
            let rules = index.rules(key);
            let Some(selector) = recent.selector(key) else {
                if rules.iter().any(|rule| matches!(rule.role, Role::Instruction { .. })) {
                    return None;
                }
                continue;
            };
            let [Rule { when, role, row }] = rules else { return None };
            let selector = (u32::from(selector.end) <= Columns::HEAD_BITS).then_some(selector)?;
            let field = Narrow::at(selector.start..selector.end);
            let first_op = match (*role, recent.touched_wave(key)) {
                (Role::Instruction { simd, wave, op }, touched @ Some(_)) if simd.mask == 0 => {
                    (*recipe != Recipe::WHOLE && op.bits() == Some(selector) && wave.bits() == touched).then_some(0)?
                }
                (Role::VectorAlu { simd, wave }, None) if simd.mask | wave.mask == 0 => {
                    *recipe = Recipe::new(Narrow::ABSENT, field, op::LISTED, false);
                    (when.always_holds() && usize::from(op::LISTED) + (field.mask as usize) < op::COUNT)
                        .then_some(op::LISTED)?
                }
                _ => return None,
            };
            if std::mem::replace(&mut seen_rows[usize::from(*row)], true) {
                continue;
            }
            for value in 0..=field.mask as u16 {
                let op = first_op + value;
                let moved = recent.move_for(key, value.into());
                if moved.names || moved.touches {
                    by_op[usize::from(op)] = moved.into();
                    let first = ops.pop_if(|run| run.end() + 1 == op).map_or(op, |run| *run.start());
                    ops.push(first..=op);
                } else if first_op == op::LISTED {
                    return None;
                }
            }
        }
        Some(Self { ops, by_op })
    }

    /// See [`Plain::follow_list`](super::Plain::follow_list).
    #[inline(always)]
    pub(super) fn follow(&self, list: &mut ShortList, codes: &mut [Code], stops_at_empty: bool) -> Option<usize> {
        let mut waves = *list;
        for (first, group) in (0..).step_by(Code::GROUP).zip(codes.chunks_mut(Code::GROUP)) {
            for index in Code::find(group, &self.ops) {
                let code = &mut group[index];
                let wave = waves.apply(&self.by_op[usize::from(code.op())], code.slot() as u8);
                // The slot was 0 or this very wave.
                code.0 |= u32::from(wave);
                if wave == ShortList::EMPTY {
                    *code = Code::new(Code::NO_SLOT, code.op());
                    if stops_at_empty {
                        return Some(first + index);
                    }
                }
            }
        }
        *list = waves;
        None
    }
}
