//! A shader's text, and the errors that point into it.

use naga::WithSpan;
use naga::front::wgsl::ParseError;

use super::Error;
use super::lexer::tokenize;
use super::outline::Outline;

pub(super) struct Source<'a> {
    /// The name that errors carry.
    pub file: &'a str,
    /// Without a byte-order mark, which WGSL does not allow.
    pub text: &'a str,
    pub outline: Outline<'a>,
}

impl<'a> Source<'a> {
    pub fn new(file: &'a str, text: &'a str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        Self { file, text, outline: Outline::new(tokenize(text)) }
    }

    /// Only an entry point can receive the subgroup size, so without one no ballot can be masked.
    pub fn check_entry_point(&self) -> Result<(), Error> {
        let has_entry_point = self.outline.functions.iter().any(|function| function.stage.is_some());
        match self.outline.first_call_of("subgroupBallot") {
            Some(ballot) if !has_entry_point => Err(self.error_at(
                ballot.start,
                "this ballot cannot be masked, because the file has no entry point to receive the subgroup size: \
                 join it with the shader that calls it, and translate the whole",
            )),
            _ => Ok(()),
        }
    }

    /// Refuses a shader that gives another meaning to a built-in name which added code needs.
    pub fn check_not_hidden(&self, built_in: &str) -> Result<(), Error> {
        let Some(name) = self.outline.declaration(built_in) else {
            return Ok(());
        };
        let cause = format!("gpu-lanes adds code that needs the built-in `{built_in}`, which this hides: rename it");
        Err(self.error_at(self.outline.tokens[name].start, cause))
    }

    /// The file, line and column of a byte.
    pub fn place(&self, offset: usize) -> String {
        let location = naga::Span::from(offset..offset).location(&self.quotable());
        format!("{}:{}:{}", self.file, location.line_number, location.line_position)
    }

    pub fn error_at(&self, offset: usize, cause: impl std::fmt::Display) -> Error {
        Error::new(&self.place(offset), cause)
    }

    pub fn parse_error(&self, error: &ParseError) -> Error {
        let diagnostic = error.emit_to_string_with_path(&self.quotable(), self.file);
        self.with_file_name(&diagnostic, error.labels().any(|(span, _)| span.is_defined()))
    }

    /// An error that quotes the lines of its spans.
    pub fn quoting_error(&self, error: &WithSpan<impl std::error::Error>) -> Error {
        let diagnostic = error.emit_to_string_with_path(&self.quotable(), self.file);
        self.with_file_name(&diagnostic, error.spans().len() > 0)
    }

    /// Adds the file's name to a diagnostic that has no place, since naga leaves it out there.
    fn with_file_name(&self, diagnostic: &str, has_place: bool) -> Error {
        match diagnostic.strip_prefix("error: ") {
            Some(cause) if !has_place => Error::new(self.file, cause),
            _ => Error::rendered(diagnostic),
        }
    }

    /// The text as diagnostics should see it, with every offset unchanged.
    ///
    /// naga counts only `\n` as a line's end. It also prints control characters as longer ones, which would move its
    /// marks, so they become `?`.
    fn quotable(&self) -> String {
        let mut quotable = String::with_capacity(self.text.len());
        for (offset, c) in self.text.char_indices() {
            match c {
                '\r' if self.text[offset..].starts_with("\r\n") => quotable.push(' '),
                '\r' | '\n' => quotable.push('\n'),
                _ if c.is_control() && c != '\t' => quotable += &"?".repeat(c.len_utf8()),
                _ => quotable.push(c),
            }
        }
        quotable
    }
}
