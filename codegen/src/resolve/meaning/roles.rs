//! `[roles]` and `[role_fields]`: which tokens play which part, and where they have what that part reads.

use super::role_list::{INSTRUCTION, LOCATION, OP_BITS, OPENING, ROLES, Reads, Role, WAVE_BITS};
use super::selector::{Selector, Unfit, first_word_field};
use crate::front::diagnostic::Diagnostic;
use crate::front::entry::Entry;
use crate::model::meaning::{Operand, Rule};
use crate::model::{Bits, Enum, RecentWaves, Row};
use crate::resolve::Scope;

/// The keys of `[role_fields]`. Other fields have one name in every spec.
const RENAMED: &[&str] = &["array", "unit", "inverted_me", "graphics", "stage"];

pub(super) struct Reader<'a> {
    scope: Scope<'a>,
    enums: &'a [Enum],
    recent_waves: Option<&'a RecentWaves>,
    renamed: Vec<(&'a str, &'a str)>,
    selectors: Vec<(&'static Role, Selector<'a>)>,
}

impl<'a> Reader<'a> {
    pub fn new(scope: Scope<'a>, enums: &'a [Enum], recent_waves: Option<&'a RecentWaves>) -> Self {
        let keys: Vec<&str> = ROLES.iter().map(|role| role.key).collect();
        let table = scope.settings.get("roles").and_then(|entry| entry.table(&keys));
        let stated = ROLES.iter().filter_map(|role| Some((role, table?.get(role.key)?)));
        let selectors =
            stated.flat_map(|(role, entry)| entry.items().filter_map(Selector::parse).map(move |s| (role, s)));
        Self { scope, enums, recent_waves, renamed: renamed(scope), selectors: selectors.collect() }
    }

    pub fn rules(&self) -> Vec<Rule> {
        let mut rules = Vec::new();
        let mut opening_is_whole = true;
        for (role, selector) in &self.selectors {
            let (found, is_whole) = self.rules_of(role, selector);
            opening_is_whole &= is_whole || role.key != OPENING;
            rules.extend(found);
        }
        // A stream counts as damaged unless one of the `opening` rules fits its start. So if one of them has lapsed,
        // all must go.
        rules.retain(|rule| opening_is_whole || rule.role != OPENING);
        rules
    }

    /// The rules for the rows that `selector` fits, and whether that is all the rows of its kind.
    fn rules_of(&self, role: &'static Role, selector: &Selector<'a>) -> (Vec<Rule>, bool) {
        let Some(kind) = self.scope.kind(selector.span.with(selector.kind)) else {
            selector.warn_if_displaced(self.scope, role.key);
            return (Vec::new(), false);
        };
        let mut rules = Vec::new();
        let mut lack = None;
        let mut misshapen = false;
        for row in self.scope.rows().filter(|row| *row.kind == kind) {
            match self.rule(role, selector, row) {
                Ok(rule) => rules.push(rule),
                Err(Unfit::Lacks(name)) => lack = Some((row, name)),
                Err(Unfit::Misshapen(why)) => {
                    self.scope.misfit::<()>(selector.span, row, why);
                    misshapen = true;
                }
            }
        }
        match lack.filter(|_| rules.is_empty()) {
            Some((row, name)) if self.scope.is_own(selector.span) => {
                selector.report_lack(self.scope, role.key, row, name)
            }
            Some((row, name)) if self.scope.is_own(row.name.span) => {
                selector.warn_of_lapse(self.scope, role.key, row, name)
            }
            _ => {}
        }
        (rules, lack.is_none() && !misshapen)
    }

    fn rule(&self, role: &'static Role, selector: &Selector<'a>, row: &Row) -> Result<Rule, Unfit<'a>> {
        let when = selector.condition(row)?;
        let mut operands = Vec::new();
        for &reads in role.reads {
            match reads {
                Reads::Required(name, _) | Reads::Optional(name, _) | Reads::IfNamed(name) => {
                    operands.push((name, Operand::Narrow(self.narrow(row, reads)?)));
                }
                Reads::Payload(name) => {
                    operands.push((name, Operand::Wide(*row.field(name).ok_or(Unfit::Lacks(name))?.bits)))
                }
                Reads::Pipe => {
                    let inverted = self.narrow(row, Reads::Optional("inverted_me", 32))?;
                    let me = inverted.or(self.narrow(row, Reads::Optional("me", 32))?);
                    let pipe = self.narrow(row, Reads::Optional("pipe", 4))?;
                    operands.push(("pipe", Operand::Pipe { me, me_inverted: inverted.is_some(), pipe }));
                }
                Reads::Location => {
                    let parts = LOCATION.iter().map(|&part| self.narrow(row, part)).collect::<Result<_, _>>()?;
                    operands.push(("location", Operand::Location(parts)));
                }
                Reads::Wave => operands.push(("wave", Operand::Narrow(self.narrow(row, reads)?))),
                Reads::Op => operands.push(("op", Operand::Narrow(self.narrow(row, reads)?))),
                Reads::Slots => operands.extend(self.slots(row)?),
            }
        }
        Ok(Rule { key: row.keys[0], when, role: role.key, operands })
    }

    /// What this generation calls the field that roles know as `name`.
    pub fn field_name(&self, name: &'static str) -> &'a str {
        self.renaming(name).unwrap_or(name)
    }

    fn renaming(&self, name: &str) -> Option<&'a str> {
        self.renamed.iter().find(|(key, _)| *key == name).map(|&(_, field)| field)
    }

    fn narrow(&self, row: &Row, reads: Reads) -> Result<Option<Bits>, Unfit<'a>> {
        let named = |name| self.field_name(name);
        let by_position = |rule: &RecentWaves| rule.token == *row.kind && row.field(&rule.field).is_some();
        match reads {
            Reads::Required(name, width) => first_word_field(row, named(name), width).map(Some),
            Reads::Optional(name, width) if row.field(named(name)).is_some() => {
                self.narrow(row, Reads::Required(name, width))
            }
            Reads::Wave if !self.recent_waves.is_some_and(by_position) => {
                self.narrow(row, Reads::Required("wave", WAVE_BITS))
            }
            Reads::IfNamed(name) => Ok(self.renaming(name).and_then(|field| first_word_field(row, field, 32).ok())),
            Reads::Op if op_enum_of(row).is_none() => Ok(first_word_field(row, "op", OP_BITS).ok()),
            // A row whose ops have other names than the newest row's has other ops too.
            Reads::Op if op_enum_of(row).is_some_and(|name| self.op_enum().is_some_and(|ops| *ops.name == name)) => {
                self.narrow(row, Reads::Required("op", OP_BITS))
            }
            _ => Ok(None),
        }
    }

    /// The fields `slot0`, `slot1` and so on as one, with the values of their states.
    fn slots(&self, row: &Row) -> Result<[(&'static str, Operand); 4], Unfit<'a>> {
        let first = row.field("slot0").ok_or(Unfit::Lacks("slot0"))?;
        let slots: Vec<Bits> = (0..).map_while(|slot| Some(*row.field(&format!("slot{slot}"))?.bits)).collect();
        let all = Bits { start: first.bits.start, end: first.bits.start + 2 * slots.len() as u32 };
        let in_a_row =
            slots.iter().zip((all.start..).step_by(2)).all(|(&bits, start)| bits == Bits { start, end: start + 2 });
        if !in_a_row || all.width() > 32 || all.end > 64 {
            return Err(Unfit::Misshapen("it needs up to 16 slots of 2 bits, in a row within the first 64".to_owned()));
        }
        let state = |name: &'static str| {
            let states = self.enum_named(first.enumeration.as_deref().map(String::as_str));
            let variant = states.and_then(|states| states.variants.iter().find(|variant| *variant.name == name));
            let value = variant.and_then(|variant| variant.values.first()).map(|values| *values.start());
            let unnamed = || Unfit::Misshapen(format!("it needs the enum of `slot0` to name a state `{name}`"));
            value.filter(|&value| value < 4).ok_or_else(unnamed)
        };
        Ok([
            ("slots", Operand::Narrow(Some(all))),
            ("issued", Operand::Number(state("issued")?)),
            ("immediate", Operand::Number(state("immediate")?)),
            ("stalled", Operand::OptionalNumber(state("stalled").ok())),
        ])
    }

    /// The enum that names the ops of the newest instruction token.
    pub fn op_enum(&self) -> Option<&'a Enum> {
        let is_instruction = |row: &&Row| {
            self.selectors.iter().any(|(role, selector)| role.key == INSTRUCTION && selector.kind == *row.kind)
        };
        self.enum_named(self.scope.rows().rev().filter(is_instruction).find_map(op_enum_of))
    }

    fn enum_named(&self, name: Option<&str>) -> Option<&'a Enum> {
        self.enums.iter().find(|each| Some(each.name.as_str()) == name)
    }
}

fn op_enum_of(row: &Row) -> Option<&str> {
    row.field("op")?.enumeration.as_deref().map(String::as_str)
}

fn renamed(scope: Scope<'_>) -> Vec<(&str, &str)> {
    let table = scope.settings.get("role_fields").and_then(|entry| entry.table(RENAMED));
    let known = || scope.rows().flat_map(|row| &row.fields).map(|field| field.name.as_str());
    let read = |entry| {
        let field = Entry::text(entry)?;
        if scope.is_own(field.span) && known().all(|name| name != *field) {
            Diagnostic::error(format!("no token has a field `{}`", *field))
                .label(field.span, "")
                .suggest(&field, known())
                .report(scope.own.sink);
        }
        Some((entry.name().value, field.value))
    };
    table.into_iter().flat_map(Entry::entries).filter_map(read).collect()
}
