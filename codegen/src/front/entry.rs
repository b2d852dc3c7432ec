//! Typed reading of the parsed tree. A reader that gives `None` has reported why, unless the key is simply absent.

use std::ops::RangeInclusive;

use super::diagnostic::{Diagnostic, Sink, closest};
use super::parse::{Node, Value};
use super::source::{Span, Spanned};

/// A key with its value, and the place where its errors go.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub node: &'a Node,
    pub sink: &'a Sink,
}

impl<'a> Entry<'a> {
    pub fn name(self) -> Spanned<&'a str> {
        self.node.key.with(&self.node.name)
    }

    pub fn span(self) -> Span {
        self.node.span
    }

    /// Whether the value is `false`, which takes away what a key inherits.
    pub fn is_off(self) -> bool {
        matches!(self.node.value, Value::Bool(false))
    }

    pub fn is_table(self) -> bool {
        matches!(self.node.value, Value::Table(_))
    }

    fn child(self, node: &'a Node) -> Self {
        Self { node, ..self }
    }

    /// The entry of this table that has `key`, even if it is off.
    pub fn stated(self, key: &str) -> Option<Self> {
        self.node.get(key).map(|node| self.child(node))
    }

    /// The entry of this table that has `key`, unless it is off.
    pub fn get(self, key: &str) -> Option<Self> {
        self.stated(key).filter(|entry| !entry.is_off())
    }

    /// The entry of this table that must have `key`.
    pub fn require(self, key: &str) -> Option<Self> {
        // A misspelling has an error of its own.
        let is_misspelt = || self.node.entries().iter().any(|entry| closest(&entry.name, [key]).is_some());
        let found = self.stated(key);
        if found.is_none() && !is_misspelt() {
            Diagnostic::error(format!("`{}` has no `{key}`", self.node.name))
                .label(self.node.key, "")
                .help(format!("add a line `{key} = ...`"))
                .report(self.sink);
        }
        found
    }

    /// A table with no keys but these.
    pub fn table(self, known: &[&str]) -> Option<Self> {
        for entry in self.all().filter(|entry| !known.contains(&entry.name().value)) {
            Diagnostic::error(format!("unknown key `{}`", *entry.name()))
                .label(entry.node.key, "")
                .suggest(&entry.name(), known.iter().copied())
                .report(self.sink);
        }
        self.is_table().then_some(self)
    }

    /// The entries of a table whose keys are the spec's to choose, those that are off included.
    pub fn all(self) -> impl Iterator<Item = Self> {
        if !self.is_table() {
            self.expected::<()>("a table", "write its keys under a `[heading]`, or between braces");
        }
        self.node.entries().iter().map(move |node| self.child(node))
    }

    /// The entries of such a table that are not off.
    pub fn entries(self) -> impl Iterator<Item = Self> {
        self.all().filter(|entry| !entry.is_off())
    }

    /// The items of a list. Any other value is a list of one.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = match &self.node.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self.node),
        };
        items.iter().map(move |node| self.child(node))
    }

    pub fn boolean(self) -> Option<bool> {
        match self.node.value {
            Value::Bool(flag) => Some(flag),
            _ => self.expected("`true` or `false`", "write it in lower case, without quotes"),
        }
    }

    pub fn text(self) -> Option<Spanned<&'a str>> {
        match &self.node.value {
            Value::Text(text) => Some(self.span().with(text)),
            _ => self.expected("a string", "put it in quotes"),
        }
    }

    /// The value, if it is a string that starts as a name does.
    pub fn as_name(self) -> Option<&'a str> {
        match &self.node.value {
            Value::Text(text) if !text.starts_with(|first: char| first.is_ascii_digit()) => Some(text),
            _ => None,
        }
    }

    /// A string that is one of `words`.
    pub fn choice(self, words: &[&'static str]) -> Option<&'static str> {
        let text = self.text()?;
        let found = words.iter().copied().find(|word| *word == *text);
        if found.is_none() {
            Diagnostic::error(format!("`{}` cannot be `{}`", self.node.name, *text))
                .label(text.span, "")
                .suggest(&text, words.iter().copied())
                .report(self.sink);
        }
        found
    }

    pub fn integer(self, allowed: RangeInclusive<u64>) -> Option<Spanned<u64>> {
        let Value::Integer(number) = self.node.value else {
            return self.expected("a whole number", "write it without quotes, as in `72`, `0x48` or `0b1001000`");
        };
        let valid = u64::try_from(number).ok().filter(|number| allowed.contains(number));
        valid.map(|number| self.span().with(number)).or_else(|| {
            let help = format!("it must be from {} to {}", allowed.start(), allowed.end());
            self.refuse(format!("`{}` cannot be {number}", self.node.name), "out of range", help)
        })
    }

    /// One number, or a list of them.
    pub fn integers(self, allowed: RangeInclusive<u64>) -> Vec<Spanned<u64>> {
        self.items().filter_map(|item| item.integer(allowed.clone())).collect()
    }

    /// A number, or a half-open range of them in a string.
    pub fn range(self) -> Option<Spanned<RangeInclusive<u64>>> {
        const HELP: &str = "write the first and one past the last, as in `\"8..11\"` for 8, 9 and 10";
        let text = match &self.node.value {
            Value::Integer(_) => return self.integer(0..=u64::MAX).map(|only| only.span.with(*only..=*only)),
            Value::Text(text) => text,
            _ => return self.expected("a range or a number", HELP),
        };
        let name = &self.node.name;
        match text.split_once("..").and_then(|(start, end)| Some((number(start)?, number(end)?))) {
            Some((start, end)) if start < end => Some(self.span().with(start..=end - 1)),
            Some((start, end)) if start == end => self.refuse(format!("the range of `{name}` is empty"), "", HELP),
            Some((start, end)) => self.refuse(
                format!("the range of `{name}` is reversed"),
                "",
                format!("put the low end first: `\"{end}..{start}\"` is {end} to {}", start - 1),
            ),
            None => self.refuse(format!("`{name}` is not a range"), "", HELP),
        }
    }

    /// Numbers and ranges, alone or in a list.
    pub fn ranges(self) -> Vec<Spanned<RangeInclusive<u64>>> {
        self.items().filter_map(Self::range).collect()
    }

    /// Reports an error at the value.
    pub fn refuse<T>(self, title: String, label: impl Into<String>, help: impl Into<String>) -> Option<T> {
        Diagnostic::error(title).label(self.span(), label).help(help).report(self.sink);
        None
    }

    fn expected<T>(self, wanted: &str, help: &str) -> Option<T> {
        let found = match self.node.value {
            Value::Bool(_) => "a boolean",
            Value::Integer(_) => "a number",
            Value::Text(_) => "a string",
            Value::List(_) => "a list",
            Value::Table(_) => "a table",
            Value::Other(what) => what,
        };
        self.refuse(format!("`{}` must be {wanted}", self.node.name), format!("this is {found}"), help)
    }
}

/// A number within a string: decimal, hexadecimal after `0x`, or binary after `0b`.
pub(crate) fn number(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    let prefixed = [("0x", 16), ("0b", 2)].iter().find_map(|&(mark, radix)| Some((text.strip_prefix(mark)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((&text, 10));
    u64::from_str_radix(digits, radix).ok()
}
