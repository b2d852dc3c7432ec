//! The memory instructions of the traced SIMD's neighbour, which some generations trace too.

use crate::tables::meaning::{OpEffect, Role};
use crate::tables::{Location, RecordClass};
use crate::token::{Header, Index, OPS, OpRule, Sealed, Token};

/// Tells the tokens of [`InstructionClass::OtherSimd`](crate::InstructionClass::OtherSimd) apart. They belong to no
/// traced wave.
#[derive(Clone)]
pub struct OtherSimdOps {
    index: &'static Index,
    rules: Box<[OpRule; OPS]>,
    unit: Location,
}

impl OtherSimdOps {
    /// The ops of the stream that starts with `header`.
    pub fn new(header: Header) -> Self {
        let index = header.arch().meaning();
        let [array, unit, _] = index.traced_unit(Some(header)).map(|part| part.unwrap_or(0));
        Self { index, rules: index.op_rules(Some(header)), unit: Location::new([array, unit, 0, 0]) }
    }

    /// The array and the unit of both SIMDs.
    pub fn unit(&self) -> Location {
        self.unit
    }

    /// The class and the cycles of the neighbour's instruction, if `token` reports one.
    #[inline]
    pub fn of(&self, token: &Token) -> Option<(RecordClass, u32)> {
        let bits = token.capture().unmasked() as u64;
        self.index.roles(bits).find_map(|role| {
            let Role::Instruction { op, .. } = role else { return None };
            let rule = self.rules[op.of(bits) as usize % OPS];
            (rule.effect == OpEffect::OtherSimd).then_some((rule.class?, rule.cycles))
        })
    }
}
