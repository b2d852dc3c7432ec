//! The text of a spec, and places in it.

use std::ops::{Deref, Range};

/// One spec's text.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// The generation's name.
    pub name: String,
    /// What messages call the file.
    pub path: String,
    pub text: String,
}

impl Source {
    pub fn new(name: &str, path: String, text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        Self { name: name.to_owned(), path, text }
    }
}

/// Some bytes of one source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    /// An index into the sources.
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(file: usize, bytes: Range<usize>) -> Self {
        Self { file, start: bytes.start, end: bytes.end }
    }

    pub fn with<T>(self, value: T) -> Spanned<T> {
        Spanned { value, span: self }
    }
}

/// A value, and where a spec states it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl Spanned<&str> {
    pub fn owned(self) -> Spanned<String> {
        self.span.with(self.value.to_owned())
    }
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
