//! A wave's life as a row of states, as AMD's viewer draws it.

use super::{InstructionRecord, Note, TracedWave};
use crate::tables::RecordClass;

/// What a wave is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WaveState {
    /// It has been launched, and has not come to its first instruction.
    Idle = 1,
    /// It is issuing, or between two instructions.
    Executing = 2,
    /// It is in a wait, another immediate or a barrier.
    Waiting = 3,
    /// It has an instruction that cannot issue.
    Stalled = 4,
}

impl WaveState {
    /// The number that AMD's decoder gives it.
    pub fn number(self) -> u8 {
        self as u8
    }

    /// The states of a wave with these records, each with its cycles, from the wave's start to its end. Neighbours differ.
    pub fn timeline(wave: &TracedWave, records: &[InstructionRecord]) -> Vec<(Self, u64)> {
        let mut states: Vec<(Self, u64)> = Vec::new();
        let mut now = wave.start().or(records.first().map(InstructionRecord::start)).unwrap_or(0);
        let last_time = wave.end().unwrap_or(u64::MAX);
        let mut stay = |state: Self, until: u64| {
            let cycles = until.min(last_time).saturating_sub(now);
            now += cycles;
            match states.last_mut() {
                Some((last, so_far)) if *last == state => *so_far += cycles,
                _ if cycles > 0 => states.push((state, cycles)),
                _ => {}
            }
        };
        let mut between = Self::Idle;
        for record in records {
            stay(between, record.start);
            between = Self::Executing;
            if record.class == RecordClass::Immediate || record.note == Note::Barrier {
                stay(Self::Waiting, record.end());
            } else {
                stay(Self::Stalled, record.start + record.stall);
            }
        }
        stay(between, wave.end().or(records.last().map(InstructionRecord::end)).unwrap_or(0));
        states
    }
}
