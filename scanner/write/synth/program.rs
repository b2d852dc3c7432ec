//! Writes the instructions of made-up waves.

use super::script::Script;
use crate::tables::meaning::{Narrow, Role, Rule};
use crate::tables::{InstructionClass, Location};
use crate::token::Arch;
use crate::write::encoder::Draft;

/// The generation's own rule for each role that reports instructions.
pub(super) struct Program {
    instruction: Option<&'static Rule>,
    vector_alu: Option<&'static Rule>,
    issue: Option<&'static Rule>,
    immediates: Vec<&'static Rule>,
    /// The slot at the head of the list of recent waves.
    most_recent: Option<u8>,
}

impl Program {
    pub(super) fn new(arch: Arch) -> Self {
        let rules = arch.meaning().meaning.rules;
        let first = |wanted: fn(&Role) -> bool| rules.iter().find(|rule| wanted(&rule.role));
        let issue = first(|role| matches!(role, Role::Issue { .. }));
        let immediate = first(|role| matches!(role, Role::Immediate { .. }));
        Self {
            instruction: first(|role| matches!(role, Role::Instruction { .. })),
            vector_alu: first(|role| matches!(role, Role::VectorAlu { .. })),
            issue,
            immediates: [immediate, first(|role| matches!(role, Role::Immediates { .. })), issue]
                .into_iter()
                .flatten()
                .collect(),
            most_recent: None,
        }
    }

    /// Whether the instructions of a wave at `location` are traced.
    pub(super) fn traces(&self, location: Location) -> bool {
        let names_simd = |rule: &Rule| matches!(rule.role, Role::Instruction { simd, .. } if simd.mask != 0);
        location.array() == 0
            && location.unit() == 0
            && (location.simd() == 0 || self.instruction.is_some_and(names_simd))
    }

    pub(super) fn run(&mut self, script: &mut Script<'_>, wave: Location, class: InstructionClass) {
        let rules = match (class, self.vector_alu) {
            (InstructionClass::Immediate, _) => [None, script.random.pick(&self.immediates)],
            (InstructionClass::VectorAlu, Some(rule)) if self.can_name(script, rule, wave.slot()) => [None, Some(rule)],
            (InstructionClass::VectorAlu, Some(_)) => return,
            _ => [self.issue, self.instruction],
        };
        for rule in rules.into_iter().flatten() {
            let draft = draft(script, rule, wave, class);
            script.put(draft);
        }
    }

    /// Whether a token of `rule` can be given `slot`. If not, this writes the token that makes `slot` the most recent.
    fn can_name(&mut self, script: &mut Script<'_>, rule: &Rule, slot: u8) -> bool {
        let by_position = matches!(rule.role, Role::VectorAlu { wave, .. } if wave.mask == 0);
        let layout = script.arch.layout();
        let Some(list) = layout.recent_waves.as_ref().filter(|_| by_position && self.most_recent != Some(slot)) else {
            return true;
        };
        let op = list.touch_values.first().map_or(0, |ops| *ops.start());
        let kind = layout.kinds[usize::from(list.touch_kind)].name;
        let written = script.encoder.token(kind, &[(list.touch_wave, slot.into()), (list.touch_field, op)]).is_ok();
        self.most_recent = written.then_some(slot);
        false
    }
}

fn draft(script: &mut Script<'_>, rule: &Rule, wave: Location, class: InstructionClass) -> Draft {
    let on_simd = |simd: Narrow| Draft::new(rule.row).meeting(rule.when).with_narrow(simd, wave.simd());
    match rule.role {
        Role::Instruction { simd, wave: slot, op } => {
            let runs = script.arch.meaning().meaning.ops;
            let classed = || runs.iter().filter(|run| run.class.is_some());
            let ops = classed().find(|run| run.class == Some(class)).or(classed().next()).map(|run| &run.ops);
            let value = ops.map_or(0, |ops| u64::from(*ops.start()) + script.random.below(ops.clone().count() as u64));
            on_simd(simd).with_narrow(slot, wave.slot()).with_narrow(op, value)
        }
        Role::VectorAlu { simd, wave: slot } | Role::Immediate { simd, wave: slot } => {
            on_simd(simd).with_narrow(slot, wave.slot())
        }
        Role::Immediates { simd, waves } => on_simd(simd).with_narrow(waves, 1_u32 << wave.slot()),
        Role::Issue { simd, slots, issued, immediate, .. } => {
            let state = if class == InstructionClass::Immediate { immediate } else { issued };
            on_simd(simd).with_narrow(slots, state << (2 * wave.slot()))
        }
        _ => Draft::new(rule.row),
    }
}
