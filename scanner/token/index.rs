//! A generation's meaning, arranged at compile time for lookup by key.

use super::Fact;
use super::sieve::{FlagSieve, Topic, WriteSieve, spread};
use crate::tables::layout::Layout;
use crate::tables::meaning::{Meaning, OpRun, Register, Role, Rule};
use crate::tables::{InstructionClass, Kind, Location, ShaderStage};
use crate::token::{Arch, Header, Record};

/// The generator admits no op wider than 10 bits.
pub(crate) const OPS: usize = 1 << 10;

pub(crate) struct Index {
    pub(crate) meaning: &'static Meaning,
    /// Passes what bears on a stream's health.
    pub(crate) health: FlagSieve,
    /// Passes every token that states a [`Fact`].
    pub(crate) with_facts: FlagSieve,
    /// Passes what describes dispatches.
    pub(crate) writes: WriteSieve,
    rules: [&'static [Rule]; 256],
    registers: [Option<Register>; 256],
    /// By op. `None` marks one that reports no new instruction.
    classes: [Option<InstructionClass>; OPS],
    /// The most bits that any token spends on each part of a [`Location`].
    location_widths: [u32; 4],
}

impl Index {
    pub(crate) const fn new(layout: &'static Layout) -> Self {
        Self {
            meaning: &layout.meaning,
            health: FlagSieve::new(layout, Topic::Health),
            with_facts: FlagSieve::new(layout, Topic::AllButInstructions),
            writes: WriteSieve::new(layout),
            rules: spread(layout, rules_by_row(layout.meaning.rules)),
            registers: registers_by_index(layout.meaning.registers),
            classes: classes_by_op(layout.meaning.ops),
            location_widths: location_widths(layout.meaning.rules),
        }
    }

    /// The kinds that can play a role that `wanted` accepts.
    pub(crate) fn kinds(arch: Arch, wanted: impl Fn(&Role) -> bool) -> impl Iterator<Item = Kind> {
        let layout = arch.layout();
        let mut found = [false; 256];
        for rule in layout.meaning.rules.iter().filter(|rule| wanted(&rule.role)) {
            found[usize::from(layout.rows[usize::from(rule.row)].kind)] = true;
        }
        arch.kinds().filter(move |kind| found[kind.index()])
    }

    /// The rules for the tokens that start with `key`.
    pub(crate) fn rules(&self, key: u8) -> &'static [Rule] {
        self.rules[usize::from(key)]
    }

    /// The roles that the token with these first 64 bits plays.
    #[inline]
    pub(crate) fn roles(&self, token: u64) -> impl Iterator<Item = &'static Role> + use<> {
        self.rules[usize::from(token as u8)].iter().filter(move |rule| rule.when.holds(token)).map(|rule| &rule.role)
    }

    /// Visits the facts that `record` states.
    #[inline(always)]
    pub(crate) fn facts(&self, record: &impl Record, mut visit: impl FnMut(Fact)) {
        let token = record.capture().unmasked();
        for role in self.roles(token as u64) {
            if let Some(fact) = Fact::of(token, role, self) {
                visit(fact);
            }
        }
    }

    /// The records of `batch` that may state a fact.
    #[inline]
    pub(crate) fn sift<'a, R: Record>(&'a self, batch: &'a [R]) -> impl Iterator<Item = &'a R> {
        batch.iter().filter(|record| self.with_facts.passes(record.capture().head() as u32))
    }

    #[inline]
    pub(crate) fn register(&self, index: u32) -> Option<Register> {
        *self.registers.get(index as usize)?
    }

    #[inline]
    pub(crate) fn class(&self, op: u32) -> Option<InstructionClass> {
        self.classes[op as usize % OPS]
    }

    pub(crate) fn register_index(&self, wanted: Register) -> Option<u8> {
        self.meaning.registers.iter().find(|(register, _)| *register == wanted).map(|&(_, index)| index)
    }

    /// Whether `role` can trigger a dispatch.
    pub(crate) fn triggers(&self, role: &Role) -> bool {
        match role {
            Role::ComputeWrite(_) => self.register_index(Register::Initiator).is_some(),
            role => matches!(role, Role::Initiator { .. }),
        }
    }

    /// The stage that a wave start from the graphics queue names by `number`.
    pub(crate) fn stage(&self, number: u32) -> ShaderStage {
        let named = self.meaning.stages.iter().find(|(_, known)| *known == number);
        named.map_or(ShaderStage::Other, |&(stage, _)| stage)
    }

    /// The array, the unit and the SIMD whose instructions are traced, as far as `header` names them.
    pub(crate) fn traced_unit(&self, header: Option<Header>) -> [Option<u8>; 3] {
        let stated = |part: usize| {
            let field = Some(self.meaning.traced_unit[part]).filter(|field| field.mask != 0)?;
            // Some tools spill other data into the high bits, which no wave's field has.
            let known_bits = (1 << self.location_widths[part]) - 1;
            Some((field.of(header?.raw()) & known_bits) as u8)
        };
        let [array, unit, simd] = std::array::from_fn(stated);
        // A unit that is named without its array is in the first.
        [array.or(unit.map(|_| 0)), unit, simd]
    }

    /// The most bits that any token spends on each part of a [`Location`].
    #[cfg(feature = "specs")]
    pub(crate) fn location_widths(&self) -> [u32; 4] {
        self.location_widths
    }

    /// How many locations the wave tokens can name.
    pub(crate) fn locations(&self) -> usize {
        1 << self.location_widths.iter().sum::<u32>()
    }

    /// The number of a wave token's location, below [`Index::locations`].
    #[inline]
    pub(crate) fn location_number(&self, location: Location) -> usize {
        let parts = location.parts().into_iter().zip(self.location_shifts());
        parts.fold(0, |number, (part, shift)| number | (usize::from(part) << shift))
    }

    /// Where each part of a location lies in its number.
    #[inline]
    fn location_shifts(&self) -> [u32; 4] {
        let [_, unit, simd, slot] = self.location_widths;
        [unit + simd + slot, simd + slot, slot, 0]
    }
}

const fn rules_by_row(mut rules: &'static [Rule]) -> [&'static [Rule]; 256] {
    let mut by_row: [&[Rule]; 256] = [&[]; 256];
    while let [first, ..] = rules {
        let mut len = 1;
        while len < rules.len() && rules[len].row == first.row {
            len += 1;
        }
        (by_row[first.row as usize], rules) = rules.split_at(len);
    }
    by_row
}

const fn registers_by_index(mut registers: &[(Register, u8)]) -> [Option<Register>; 256] {
    let mut by_index = [None; 256];
    while let [(register, index), rest @ ..] = registers {
        by_index[*index as usize] = Some(*register);
        registers = rest;
    }
    by_index
}

const fn classes_by_op(mut runs: &[OpRun]) -> [Option<InstructionClass>; OPS] {
    let mut by_op = [Some(InstructionClass::Other); OPS];
    while let [OpRun { ops, class, .. }, rest @ ..] = runs {
        let mut op = *ops.start();
        while op <= *ops.end() {
            by_op[op as usize] = *class;
            op += 1;
        }
        runs = rest;
    }
    by_op
}

const fn location_widths(mut rules: &[Rule]) -> [u32; 4] {
    let mut widths = [0; 4];
    while let [rule, rest @ ..] = rules {
        if let Role::WaveStart { location, .. } | Role::WaveEnd { location } = rule.role {
            let mut part = 0;
            while part < widths.len() {
                if location[part].width() > widths[part] {
                    widths[part] = location[part].width();
                }
                part += 1;
            }
        }
        rules = rest;
    }
    widths
}
