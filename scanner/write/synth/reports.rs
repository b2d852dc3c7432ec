//! Writes the tokens that tell what a wave of a real kernel does. This is the inverse of making records.

use super::program::Program;
use super::script::Script;
use crate::tables::meaning::{Narrow, OpEffect, Role, Rule};
use crate::tables::{InstructionClass, Location, RecordClass};
use crate::token::Arch;
use crate::write::encoder::Draft;

/// Something that a traced wave does.
#[derive(Clone, Copy)]
pub(super) enum Report {
    /// It has an instruction that cannot issue yet.
    Stalled,
    Issued(RecordClass, OpEffect),
    Immediate,
    /// It has jumped to this address.
    GoesOnAt(u64),
}

/// The generation's own rule for each role that is needed.
pub(super) struct Reporter {
    issue: Option<&'static Rule>,
    ready: Option<&'static Rule>,
    instruction: Option<&'static Rule>,
    program_counter: Option<&'static Rule>,
    has_vector_alu: bool,
}

impl Reporter {
    pub(super) fn new(arch: Arch) -> Self {
        let first = |wanted: fn(&Role) -> bool| arch.meaning().meaning.rules.iter().find(|rule| wanted(&rule.role));
        Self {
            issue: first(|role| matches!(role, Role::Issue { .. })),
            ready: first(|role| matches!(role, Role::Ready { .. })),
            instruction: first(|role| matches!(role, Role::Instruction { .. })),
            program_counter: first(|role| matches!(role, Role::ProgramCounter { .. })),
            has_vector_alu: first(|role| matches!(role, Role::VectorAlu { .. })).is_some(),
        }
    }

    pub(super) fn report(&self, script: &mut Script<'_>, program: &mut Program, wave: Location, report: Report) {
        let rules = match report {
            Report::Immediate => return program.run(script, wave, InstructionClass::Immediate),
            Report::Issued(RecordClass::Valu, _) if self.has_vector_alu => {
                return program.run(script, wave, InstructionClass::VectorAlu);
            }
            Report::Issued(..) => [self.issue, self.instruction],
            Report::Stalled => [self.issue, self.ready],
            Report::GoesOnAt(_) => [None, self.program_counter],
        };
        for rule in rules.into_iter().flatten() {
            if let Some(draft) = draft(script.arch, rule, wave, report) {
                script.put(draft);
            }
        }
    }
}

fn draft(arch: Arch, rule: &Rule, wave: Location, report: Report) -> Option<Draft> {
    let meaning = arch.meaning().meaning;
    let on_simd = |simd: Narrow| Draft::new(rule.row).meeting(rule.when).with_narrow(simd, wave.simd());
    Some(match (rule.role, report) {
        (Role::Issue { simd, slots, issued, stalled, .. }, _) => {
            let state = if let Report::Stalled = report { stalled? } else { issued };
            on_simd(simd).with_narrow(slots, state << (2 * wave.slot()))
        }
        (Role::Ready { simd, waves }, _) => on_simd(simd).with_narrow(waves, 1_u32 << wave.slot()),
        (Role::Instruction { simd, wave: slot, op }, Report::Issued(class, effect)) => {
            let run = meaning.ops.iter().find(|run| run.record == Some(class) && run.effect == effect)?;
            on_simd(simd).with_narrow(slot, wave.slot()).with_narrow(op, *run.ops.start())
        }
        (Role::ProgramCounter { simd, wave: slot, pc }, Report::GoesOnAt(address)) => {
            on_simd(simd).with_narrow(slot, wave.slot()).with(pc, address >> meaning.addresses.pc_shift)
        }
        _ => return None,
    })
}
