//! What a rule can refer to, and what becomes of a rule that no longer fits.

use crate::front::diagnostic::Diagnostic;
use crate::front::entry::Entry;
use crate::front::source::{Span, Spanned};
use crate::model::{Bits, Row, Test};

/// A generation whose rows are settled, for the sections that name them.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    /// The generation's own source.
    pub file: usize,
    /// That file alone.
    pub own: Entry<'a>,
    /// That file merged over its ancestors.
    pub settings: Entry<'a>,
    /// That file and then each ancestor, unmerged.
    pub files: &'a [Entry<'a>],
    /// Every row of the lineage, oldest first, those with no key left included.
    pub history: &'a [Row],
}

impl<'a> Scope<'a> {
    pub fn is_own(self, span: Span) -> bool {
        span.file == self.file
    }

    /// How many steps of `extends` away the file of `span` is.
    pub fn age_of(self, span: Span) -> usize {
        self.files.iter().position(|file| file.span().file == span.file).unwrap_or(0)
    }

    /// The rows that still hold a key.
    pub fn rows(self) -> impl DoubleEndedIterator<Item = &'a Row> {
        self.history.iter().filter(|row| !row.keys.is_empty())
    }

    /// The kind that a rule names. An inherited rule lapses in silence when its kind is gone.
    pub fn kind(self, name: Spanned<&'a str>) -> Option<&'a str> {
        if self.rows().any(|row| *row.kind == *name) {
            return Some(*name);
        }
        let is_reported = self.history.iter().any(|row| *row.kind == *name && row.pattern.is_none());
        if self.is_own(name.span) && !is_reported {
            Diagnostic::error(format!("there is no token `{}`", *name))
                .label(name.span, "no row has this kind")
                .suggest(&name, self.rows().map(|row| row.kind.as_str()))
                .report(self.own.sink);
        }
        None
    }

    /// Where a rule finds the field `name` in `row`.
    ///
    /// Rules belong to a kind, so a row that lacks the field is read where the kind's newest row to have it put it.
    pub fn field(self, row: &Row, name: Spanned<&str>) -> Option<Bits> {
        let of_kind = || self.history.iter().rev().filter(|other| *other.kind == *row.kind);
        let Some(field) = row.field(&name).or_else(|| of_kind().find_map(|other| other.field(&name))) else {
            return self.no_field(&row.kind, name, of_kind());
        };
        if field.bits.end > *row.bits {
            return self.misfit(name.span, row, format!("it reads bits {}, past the row's end", *field.bits));
        }
        Some(*field.bits)
    }

    /// Where a rule finds the field `name` in every row of `kind`.
    pub fn field_of_kind(self, kind: &str, name: Spanned<&str>) -> Option<Bits> {
        let mut rows = self.rows().rev().filter(|row| *row.kind == kind);
        let bits = self.field(rows.next()?, name)?;
        for row in rows {
            if self.field(row, name)? != bits {
                return self.misfit(name.span, row, format!("the rows of `{kind}` have `{}` in different bits", *name));
            }
        }
        Some(bits)
    }

    /// The newest row of `kind` that itself has the field `name`, and the field's bits.
    ///
    /// Unlike [`field`](Self::field), it does not fall back on an older row. If the name is inherited and no row has the
    /// field, nothing is reported.
    pub fn stated_field(self, kind: &str, name: Spanned<&str>) -> Option<(&'a Row, Bits)> {
        let of_kind = || self.rows().rev().filter(|row| *row.kind == kind);
        let found = of_kind().find_map(|row| Some((row, *row.field(&name)?.bits)));
        found.or_else(|| self.no_field(kind, name, of_kind()))
    }

    fn no_field<T>(self, kind: &str, name: Spanned<&str>, rows: impl Iterator<Item = &'a Row>) -> Option<T> {
        if self.is_own(name.span) {
            Diagnostic::error(format!("`{kind}` has no field `{}`", *name))
                .label(name.span, "")
                .suggest(&name, rows.flat_map(|row| &row.fields).map(|field| field.name.as_str()))
                .report(self.own.sink);
        }
        None
    }

    /// The test that `condition` states, with `find` to place its field.
    pub fn test(self, condition: Entry<'a>, find: impl FnOnce(Spanned<&str>) -> Option<Bits>) -> Option<Test> {
        let (field, equals) = *condition.condition()?;
        let bits = find(condition.span().with(field))?;
        if equals > bits.max_value() {
            let help = format!("`{field}` is bits {bits}, so it is at most {}", bits.max_value());
            return condition.refuse(format!("`{field}` is never {equals}"), "", help);
        }
        Some(Test { field: field.to_owned(), bits, equals })
    }

    /// Reports that the rule at `rule` cannot apply to `row`.
    ///
    /// That is an error in the file that states the rule. A later file that restates the row gets a warning, and the
    /// rule lapses, since its author may never have heard of it.
    pub fn misfit<T>(self, rule: Span, row: &Row, why: String) -> Option<T> {
        let name = row.name.as_str();
        if self.is_own(rule) {
            Diagnostic::error(format!("this rule does not fit `{name}`"))
                .label(rule, why)
                .label(row.name.span, "the row")
                .help("change the rule or the row")
                .report(self.own.sink);
        } else if self.is_own(row.name.span) {
            Diagnostic::warning(format!("an inherited rule does not fit `{name}`, and is not applied"))
                .label(row.name.span, "")
                .label(rule, why)
                .help("restate the rule to fit, or turn it off by setting its key to `false`")
                .report(self.own.sink);
        }
        None
    }
}
