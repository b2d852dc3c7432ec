//! A traced wave as AMD's record.

use sqtt::{InstructionRecord, Piece, RecordClass};

use super::others::OtherRecords;
use crate::Info;
use crate::records::{Instruction, Pc, Wave, WaveState};

/// A wave with no end is said to end this many cycles after its last instruction.
const CYCLES_AFTER_LAST: u64 = 4;
const LONGEST_STALL: u64 = (1 << 24) - 1;
const LONGEST_DURATION: u64 = i32::MAX as u64;

/// A wave's record, with the arrays that it points to.
pub(super) struct WholeWave {
    wave: Wave,
    states: Vec<WaveState>,
    instructions: Vec<Instruction>,
    has_end: bool,
    left_known_code: bool,
}

impl WholeWave {
    /// `piece` holds all of its wave's records.
    pub(super) fn new(piece: &Piece, others: &OtherRecords) -> Self {
        let traced = piece.wave();
        let records = piece.records();
        let location = traced.location();
        let launched = traced.index().and_then(|index| others.launch_of(location, index)).unwrap_or_default();
        let begin = traced.start().or(records.first().map(InstructionRecord::start)).unwrap_or(0);
        let last_busy = records.last().map_or(begin, InstructionRecord::end);
        let wave = Wave {
            cu: others.cu(location),
            simd: location.simd(),
            slot: location.slot(),
            context_switches: traced.context_switches().try_into().unwrap_or(u8::MAX),
            dispatcher: (launched.me << 4) | launched.pipe,
            workgroup: launched.workgroup,
            cluster: launched.cluster,
            size: size_of::<Wave>() as u64,
            begin: begin as i64,
            end: traced.end().unwrap_or(last_busy.saturating_add(CYCLES_AFTER_LAST)) as i64,
            ..Wave::default()
        };
        let state = |(state, cycles): (sqtt::WaveState, u64)| WaveState {
            state: state.number().into(),
            cycles: cycles.min(LONGEST_DURATION) as i32,
        };
        let instruction = |record: &InstructionRecord| Instruction {
            class_and_stall: u32::from(record.class().number()) | (record.stall().min(LONGEST_STALL) as u32) << 8,
            duration: record.duration().min(LONGEST_DURATION) as i32,
            time: record.start() as i64,
            pc: piece.site(record).map_or(Pc::default(), |site| others.pc(site.gpu_address())),
        };
        let is_in_known_code = traced.entry().is_some_and(|entry| others.pc(entry).code_object_id != 0);
        let lacks_address =
            |record: &InstructionRecord| record.class() != RecordClass::Trap && piece.site(record).is_none();
        Self {
            wave,
            states: sqtt::WaveState::timeline(traced, records).into_iter().map(state).collect(),
            instructions: records.iter().map(instruction).collect(),
            has_end: traced.end().is_some(),
            left_known_code: is_in_known_code && records.iter().any(lacks_address),
        }
    }

    pub(super) fn simd_and_slot(&self) -> (u8, u8) {
        (self.wave.simd, self.wave.slot)
    }

    /// What a client should know before it reads this wave.
    pub(super) fn notices(&self) -> impl Iterator<Item = Info> + use<> {
        let unplaced = self.left_known_code.then_some(Info::STITCH_INCOMPLETE);
        let unended = (!self.has_end).then_some(Info::WAVE_INCOMPLETE);
        [unplaced, unended].into_iter().flatten()
    }

    /// The record. Its pointers are valid until `self` is used again.
    pub(super) fn record(&mut self) -> Wave {
        Wave {
            state_count: self.states.len() as u64,
            instruction_count: self.instructions.len() as u64,
            states: self.states.as_mut_ptr(),
            instructions: self.instructions.as_mut_ptr(),
            ..self.wave
        }
    }
}
