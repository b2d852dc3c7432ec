//! Text that picks some tokens, such as `TIMESTAMP if pl == 1 and rt == 0`.

use crate::front::diagnostic::Diagnostic;
use crate::front::entry::{Entry, number};
use crate::front::source::{Span, Spanned};
use crate::model::meaning::Condition;
use crate::model::{Bits, Row, WORD_BITS};
use crate::resolve::Scope;

pub(super) struct Selector<'a> {
    pub span: Span,
    pub kind: &'a str,
    terms: Vec<(&'a str, u64)>,
    negated: bool,
}

/// Why a rule does not apply to a row.
pub(super) enum Unfit<'a> {
    Lacks(&'a str),
    Misshapen(String),
}

impl<'a> Selector<'a> {
    pub fn parse(entry: Entry<'a>) -> Option<Self> {
        let Spanned { value: text, span } = entry.text()?;
        let (kind, condition) = text.split_once(" if ").map_or((text, None), |(kind, rest)| (kind, Some(rest)));
        let negated = condition.is_some_and(|condition| condition.contains("!=") && !condition.contains(" and "));
        let term = |term: &'a str| {
            let (field, value) = term.split_once(if negated { "!=" } else { "==" })?;
            Some((field.trim(), number(value)?))
        };
        let terms = condition.into_iter().flat_map(|condition| condition.split(" and ")).map(term).collect();
        match terms {
            Some(terms) if !kind.trim().contains(' ') => Some(Self { span, kind: kind.trim(), terms, negated }),
            _ => entry.refuse(
                format!("`{}` does not pick tokens", *entry.name()),
                "",
                "write `\"KIND\"`, `\"KIND if a == 1 and b == 0\"` or `\"KIND if a != 0\"`",
            ),
        }
    }

    pub fn condition(&self, row: &Row) -> Result<Condition, Unfit<'a>> {
        let mut condition = Condition { negated: self.negated, ..Condition::default() };
        for &(name, value) in &self.terms {
            let bits = first_word_field(row, name, WORD_BITS)?;
            if value > bits.max_value() {
                return Err(Unfit::Misshapen(format!("`{name}` is bits {bits}, so it is never {value}")));
            }
            if condition.mask & (bits.max_value() << bits.start) != 0 {
                return Err(Unfit::Misshapen(format!("it tests `{name}` twice")));
            }
            condition.mask |= bits.max_value() << bits.start;
            condition.value |= value << bits.start;
        }
        Ok(condition)
    }

    /// Warns that a restated row has cost its kind an inherited role, since an analysis would then find nothing.
    pub fn warn_of_lapse(&self, scope: Scope<'_>, role: &str, row: &Row, name: &str) {
        Diagnostic::warning(format!("`{}` no longer plays the role `{role}`", self.kind))
            .label(row.name.span, format!("this row has no field `{name}`"))
            .label(self.span, "the inherited role")
            .help(format!("keep the old fields with `like = \"{}\"`, or set `roles.{role} = false`", self.kind))
            .report(scope.own.sink);
    }

    /// Warns that the file has left no row of the kind that an inherited role names.
    pub fn warn_if_displaced(&self, scope: Scope<'_>, role: &str) {
        let of_kind = scope.history.iter().filter(|row| *row.kind == self.kind);
        let cause = of_kind.filter_map(|row| row.displaced_by).find(|&span| scope.is_own(span));
        if let Some(cause) = cause.filter(|_| !scope.is_own(self.span)) {
            Diagnostic::warning(format!("`{}` no longer plays the role `{role}`", self.kind))
                .label(cause, format!("this leaves `{}` no key", self.kind))
                .label(self.span, "the inherited role")
                .help(format!(
                    "say which tokens play it, as in `roles.{role} = \"NAME\"`, or set `roles.{role} = false`"
                ))
                .report(scope.own.sink);
        }
    }

    /// Reports that no row of the kind has the field `name`, which the role reads.
    pub fn report_lack(&self, scope: Scope<'_>, role: &str, row: &Row, name: &str) {
        Diagnostic::error(format!("`{}` has no field `{name}`, which `{role}` reads", self.kind))
            .label(self.span, "")
            .label(row.name.span, "the row")
            .suggest(name, row.fields.iter().map(|field| field.name.as_str()))
            .report(scope.own.sink);
    }
}

/// The field `name`, which must have at most `width` bits and lie within the row's first 64.
pub(super) fn first_word_field<'a>(row: &Row, name: &'a str, width: u32) -> Result<Bits, Unfit<'a>> {
    let bits = *row.field(name).ok_or(Unfit::Lacks(name))?.bits;
    if bits.end > WORD_BITS {
        return Err(Unfit::Misshapen(format!("it needs `{name}` within the first {WORD_BITS} bits")));
    }
    if bits.width() > width {
        return Err(Unfit::Misshapen(format!("it needs `{name}` to be at most {width} bits wide")));
    }
    Ok(bits)
}
