//! What each op does to its wave's records, under one stream's header.

use super::{Header, Index, OPS};
use crate::tables::meaning::{CycleScale, OpEffect, RecordClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OpRule {
    /// `None` makes no record.
    pub(crate) class: Option<RecordClass>,
    pub(crate) effect: OpEffect,
    /// As in [`OpRun`](crate::tables::meaning::OpRun), with the header's factor applied.
    pub(crate) cycles: u32,
}

impl Index {
    /// The rule of each op. One that the spec does not know makes no record.
    pub(crate) fn op_rules(&self, header: Option<Header>) -> Box<[OpRule; OPS]> {
        let word = header.map_or(0, |header| header.raw());
        let records = &self.meaning.records;
        let double_precision = records.double_precision.of(word).saturating_sub(1);
        let mut rules = Box::new([OpRule { class: None, effect: OpEffect::Plain, cycles: 0 }; OPS]);
        for run in self.meaning.ops {
            let cycles = match run.scale {
                None => run.cycles,
                Some(CycleScale::DoublePrecision) => run.cycles << double_precision,
                Some(CycleScale::Derated) => run.cycles << (double_precision + records.derate.of(word)),
                Some(CycleScale::Halved) => run.cycles >> records.halved.of(word),
            };
            let ops = *run.ops.start() as usize..=*run.ops.end() as usize;
            rules[ops].fill(OpRule { class: run.record, effect: run.effect, cycles });
        }
        rules
    }
}
