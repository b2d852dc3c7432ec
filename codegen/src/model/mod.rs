//! A generation with its inheritance flattened: what `resolve` builds, `check` vets and the later passes read.

pub(crate) mod meaning;

use std::fmt;
use std::ops::RangeInclusive;

use crate::front::source::{Span, Spanned};

/// The kind that an unclaimed key gives.
pub(crate) const UNKNOWN: &str = "UNKNOWN";
/// The length of the longest token.
pub(crate) const MAX_BITS: u32 = 128;
/// The length of a header, and of the widest field.
pub(crate) const WORD_BITS: u32 = 64;
/// The most rows in a generation. A row's index is one byte, and UNKNOWN takes one value.
pub(crate) const MAX_ROWS: usize = 255;
/// The bits at a token's start that decide its row.
pub(crate) const KEY_BITS: u32 = 8;

/// One GPU generation, with all that it inherits.
#[derive(Clone, Debug)]
pub struct Generation {
    pub(crate) name: String,
    /// The index of its own source.
    pub(crate) file: usize,
    pub(crate) text: String,
    pub(crate) description: String,
    /// Its parent, its parent's parent, and so on.
    pub(crate) ancestors: Vec<String>,
    pub(crate) unit: Spanned<u32>,
    pub(crate) time_scale: u64,
    /// The rows that hold a key, by kind and then newest first.
    pub(crate) rows: Vec<Row>,
    pub(crate) enums: Vec<Enum>,
    pub(crate) header: Header,
    pub(crate) containers: Containers,
    pub(crate) continues_past_padding: bool,
    pub(crate) anchoring: Option<Anchoring>,
    pub(crate) recent_waves: Option<RecentWaves>,
    pub(crate) meaning: meaning::Meaning,
}

impl Generation {
    /// The spec file's stem.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of the generation that it extends.
    pub fn parent(&self) -> Option<&str> {
        self.ancestors.first().map(String::as_str)
    }

    /// The rows that get a typed view: those with fields, and of one name only the newest.
    pub(crate) fn viewed_rows(&self) -> impl Iterator<Item = &Row> {
        let is_newest = |row: &Row| self.rows.iter().all(|other| *other.name != *row.name || other.age >= row.age);
        self.rows.iter().filter(move |row| !row.fields.is_empty() && is_newest(row))
    }
}

/// One encoding of a kind of token.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub name: Spanned<String>,
    pub kind: Spanned<String>,
    /// The generation that states the row.
    pub origin: String,
    /// How many steps of `extends` away that is.
    pub age: usize,
    pub description: String,
    /// `None` only in a row that has been reported.
    pub pattern: Option<Pattern>,
    pub bits: Spanned<u32>,
    pub time: Option<Spanned<Bits>>,
    pub capture: bool,
    /// In the order of their first bit.
    pub fields: Vec<Field>,
    /// The keys that match the pattern, less those that later files took.
    pub keys: Vec<u8>,
    /// The inherited rows that had some of its keys.
    pub taken: Vec<Taken>,
    /// If it has no key left: the row that took the last of them, or its name in `remove`.
    pub displaced_by: Option<Span>,
    pub padding: bool,
    pub continues: bool,
    pub rule: TimeRule,
}

impl Row {
    /// Whether this is its name or its kind.
    pub fn is_called(&self, name: &str) -> bool {
        *self.name == name || *self.kind == name
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| *field.name == name)
    }
}

/// An inherited row from which a newer one took keys.
#[derive(Clone, Debug)]
pub(crate) struct Taken {
    pub name: Spanned<String>,
    pub kind: String,
    /// The newer row's file left it no key.
    pub is_whole: bool,
    /// The newer row names it in `replaces`.
    pub is_stated: bool,
}

/// The low bits that identify a row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pattern {
    pub value: Spanned<u8>,
    pub prefix: Spanned<u32>,
}

impl Pattern {
    pub fn keys(self) -> impl Iterator<Item = u8> {
        (*self.value..=u8::MAX).step_by(1 << *self.prefix)
    }

    /// The pattern with its digits in the other order.
    pub fn reversed(self) -> Self {
        let value = u32::from(self.value.reverse_bits()) >> (KEY_BITS - *self.prefix);
        Self { value: self.value.span.with(value as u8), ..self }
    }
}

/// As many binary digits as the prefix has.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self.prefix as usize {
            0 => f.pad("any"),
            digits => f.pad(&format!("{:0digits$b}", *self.value)),
        }
    }
}

/// A half-open range of 1 to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bits {
    pub start: u32,
    pub end: u32,
}

impl Bits {
    pub fn width(self) -> u32 {
        self.end - self.start
    }

    pub fn max_value(self) -> u64 {
        u64::MAX >> (WORD_BITS - self.width())
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}

impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}..{}", self.start, self.end))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: Spanned<String>,
    pub bits: Spanned<Bits>,
    /// Whether the spec gave a bit's number, not a range. A flag reads as a `bool`.
    pub is_flag: bool,
    pub description: String,
    pub enumeration: Option<Spanned<String>>,
}

/// Names for a field's values.
#[derive(Clone, Debug)]
pub(crate) struct Enum {
    pub name: Spanned<String>,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub name: Spanned<String>,
    pub values: Vec<Spanned<RangeInclusive<u64>>>,
}

impl Variant {
    /// As in `10, 12 to 15`.
    pub fn values_in_words(&self) -> String {
        in_words(self.values.iter().map(|range| &range.value))
    }
}

pub(crate) fn in_words<'a>(ranges: impl IntoIterator<Item = &'a RangeInclusive<u64>>) -> String {
    let words = ranges.into_iter().map(|range| match (range.start(), range.end()) {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first} to {last}"),
    });
    words.collect::<Vec<_>>().join(", ")
}

/// Holds when a field has one value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Test {
    pub field: String,
    pub bits: Bits,
    pub equals: u64,
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}) == {}", self.field, self.bits, self.equals)
    }
}

/// How a row's time field becomes a delta.
#[derive(Clone, Debug, Default)]
pub(crate) struct TimeRule {
    pub table: Option<Vec<u64>>,
    pub bias: u64,
    pub only_if: Option<Test>,
}

#[derive(Clone, Debug)]
pub(crate) struct Anchoring {
    pub reset: String,
    pub reset_if: Test,
    pub anchor: String,
    pub value: Bits,
}

#[derive(Clone, Debug)]
pub(crate) struct RecentWaves {
    pub token: String,
    pub field: String,
    pub positions: Vec<u8>,
    pub touch: String,
    pub touch_wave: String,
    pub touch_field: String,
    pub touch_values: Vec<RangeInclusive<u64>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub software: bool,
    pub signature_bits: Bits,
    pub signatures: Vec<u64>,
    pub version_bits: Bits,
    pub versions: Vec<Spanned<u64>>,
    pub fields: Vec<Field>,
    /// The row or the table that states the fields.
    pub stated_at: Option<Span>,
}

/// The numbers by which container files name a generation.
#[derive(Clone, Debug, Default)]
pub(crate) struct Containers {
    pub sqtt_versions: Vec<Spanned<u64>>,
    pub ip_levels: Vec<Spanned<u64>>,
}

/// The place of something that no file states, such as a default.
pub(crate) fn nowhere(file: usize) -> Span {
    Span::new(file, 0..0)
}
