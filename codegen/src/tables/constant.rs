//! A constant of the library's, as plain data. The emitter writes it as Rust, and the library can load it as it is.

use std::ops::RangeInclusive;

use crate::model::Bits;
use crate::names;

/// A value of one of the types in `sqtt::__private`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// `true` or `false`.
    Bool(bool),
    /// A number.
    Number(u64),
    /// A number that reads best in hexadecimal.
    Hex(u64),
    /// A string.
    Text(String),
    /// The text of a file that lies beside the module.
    File {
        /// The file's name.
        name: String,
        /// What it holds.
        text: String,
    },
    /// `start..end`.
    Range(Box<[Constant; 2]>),
    /// `first..=last`.
    Inclusive(Box<[Constant; 2]>),
    /// `&[a, b]`.
    Slice(Vec<Constant>),
    /// A slice with an entry for each key.
    ByKey(Vec<Constant>),
    /// `[a, b]`.
    Array(Vec<Constant>),
    /// `(a, b)`.
    Tuple(Vec<Constant>),
    /// A variant, a constant or a constructor, with its arguments if it has any.
    Call(String, Vec<Constant>),
    /// A struct or a variant, with its fields.
    Struct(String, Vec<(&'static str, Constant)>),
    /// A value that source code refers to by this name.
    Named(String, Box<Constant>),
}

impl Constant {
    /// The value itself, whether or not it has a name.
    pub fn value(&self) -> &Self {
        match self {
            Self::Named(_, value) => value,
            value => value,
        }
    }

    pub(crate) fn named(self, name: &str) -> Self {
        Self::Named(name.to_owned(), Box::new(self))
    }

    pub(crate) fn number(value: impl Into<u64>) -> Self {
        Self::Number(value.into())
    }

    pub(crate) fn text(text: &str) -> Self {
        Self::Text(text.to_owned())
    }

    pub(crate) fn call(path: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::Call(path.to_owned(), arguments.into_iter().collect())
    }

    pub(crate) fn record(path: &str, fields: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        Self::Struct(path.to_owned(), fields.into_iter().collect())
    }

    /// The variant of `enumeration` that a spec calls `word`.
    pub(crate) fn variant(enumeration: &str, word: &str) -> Self {
        Self::Call(format!("{enumeration}::{}", names::type_name(word)), Vec::new())
    }

    pub(crate) fn option(value: Option<Self>) -> Self {
        Self::call(if value.is_some() { "Some" } else { "None" }, value)
    }

    pub(crate) fn slice(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Slice(items.into_iter().collect())
    }

    pub(crate) fn range(start: impl Into<u64>, end: impl Into<u64>) -> Self {
        Self::Range(Box::new([Self::number(start), Self::number(end)]))
    }

    /// `values`, with each end written by `literal`.
    pub(crate) fn inclusive(values: &RangeInclusive<u64>, literal: fn(u64) -> Self) -> Self {
        Self::Inclusive(Box::new([literal(*values.start()), literal(*values.end())]))
    }

    pub(crate) fn bits(bits: Bits) -> Self {
        Self::call("Bits::new", [Self::range(bits.start, bits.end)])
    }
}
