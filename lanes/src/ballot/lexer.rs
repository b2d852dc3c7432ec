//! Just enough of WGSL's lexical rules for the jobs done outside naga, whose lexer is private.

use std::ops::Range;

/// A word (a name, a keyword or a run of digits), or any other single character.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(is_word)
    }
}

/// The tokens of `source`, without blank space and comments.
pub(super) fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = source;
    std::iter::from_fn(move || {
        rest = skip_space(rest);
        let start = source.len() - rest.len();
        let first = rest.chars().next()?;
        let word = rest.len() - rest.trim_start_matches(is_word).len();
        let text;
        (text, rest) = rest.split_at(word.max(first.len_utf8()));
        Some(Token { text, start })
    })
}

/// The first token that reads `text` and follows one that reads `before`.
pub(super) fn find_after<'a>(source: &'a str, before: &str, text: &str) -> Option<Token<'a>> {
    let mut previous = "";
    tokens(source).find(|token| (std::mem::replace(&mut previous, token.text), token.text) == (before, text))
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_blank(c: char) -> bool {
    is_line_break(c) || matches!(c, ' ' | '\t' | '\u{200e}' | '\u{200f}')
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !(c.is_ascii() || is_blank(c))
}

fn skip_space(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(is_blank);
        if text.starts_with("//") {
            text = text.trim_start_matches(|c| !is_line_break(c));
        } else if text.starts_with("/*") {
            text = skip_block_comment(text);
        } else {
            return text;
        }
    }
}

/// Block comments nest.
fn skip_block_comment(text: &str) -> &str {
    let (mut depth, mut at) = (0usize, 0);
    while let Some(pair) = text.as_bytes().get(at..at + 2) {
        match pair {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return &text[at + 2..],
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    ""
}
