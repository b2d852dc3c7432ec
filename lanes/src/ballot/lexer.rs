//! Splits WGSL into tokens, for the jobs done outside naga, whose lexer is private.

use std::ops::Range;

/// The symbols of more than one character, longest first.
const LONG_SYMBOLS: [&str; 21] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "->", "+=", "-=", "*=", "/=", "%=", "&=",
    "|=", "^=",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name or a keyword.
    Word,
    Number,
    /// `(`, `[`, `{`, or the `<` of a template list such as `array<u32, 4>`.
    Open,
    /// `)`, `]`, `}`, or the `>` of a template list.
    Close,
    /// An operator, a separator, or a character that WGSL does not have.
    Symbol,
    /// The empty token that follows all others.
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// The offset of its first byte in the source.
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }
}

/// The tokens of `source`, without blank space and comments. The last is always [`Kind::End`].
pub(super) fn tokenize(source: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut templates = Templates::default();
    let mut rest = skip_space(source);
    while !rest.is_empty() {
        let start = source.len() - rest.len();
        let token = if rest.starts_with('>')
            && let Some(open) = templates.close()
        {
            tokens[open].kind = Kind::Open;
            Token { kind: Kind::Close, text: &rest[..1], start }
        } else {
            let (kind, length) = first_token(rest);
            Token { kind, text: &rest[..length], start }
        };
        templates.follow(token, &tokens);
        tokens.push(token);
        rest = skip_space(&source[token.end()..]);
    }
    tokens.push(Token { kind: Kind::End, text: "", start: source.len() });
    tokens
}

/// Tells `vec4<u32>` from `a < b`, by the WGSL specification's "template list discovery".
#[derive(Default)]
struct Templates {
    /// How many `(` and `[` are open.
    depth: usize,
    /// Each `<` that may still turn out to open a template list.
    candidates: Vec<Candidate>,
}

struct Candidate {
    token_index: usize,
    depth: usize,
}

impl Templates {
    /// The index of the `<` that a `>` at this point would close.
    fn close(&mut self) -> Option<usize> {
        let depth = self.depth;
        self.candidates.pop_if(|candidate| candidate.depth == depth).map(|candidate| candidate.token_index)
    }

    fn follow(&mut self, token: Token, earlier: &[Token]) {
        match token.text {
            "<" if earlier.last().is_some_and(|previous| previous.kind == Kind::Word) => {
                self.candidates.push(Candidate { token_index: earlier.len(), depth: self.depth });
            }
            "(" | "[" => self.depth += 1,
            ")" | "]" => {
                self.drop_candidates_at_this_depth();
                self.depth = self.depth.saturating_sub(1);
            }
            "&&" | "||" => self.drop_candidates_at_this_depth(),
            "==" | "!=" | "<=" | ">=" => {}
            text if matches!(text, ";" | "{" | ":") || text.ends_with('=') => *self = Self::default(),
            _ => {}
        }
    }

    fn drop_candidates_at_this_depth(&mut self) {
        while self.close().is_some() {}
    }
}

/// The kind and the length of the token that `text` starts with.
fn first_token(text: &str) -> (Kind, usize) {
    let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    match text.as_bytes()[0] {
        b'(' | b'[' | b'{' => (Kind::Open, 1),
        b')' | b']' | b'}' => (Kind::Close, 1),
        _ if starts_with_digit(text.strip_prefix('.').unwrap_or(text)) => (Kind::Number, number_length(text)),
        _ if text.starts_with(is_word) => (Kind::Word, text.len() - skip_word(text).len()),
        _ => {
            let long = LONG_SYMBOLS.iter().find(|&symbol| text.starts_with(symbol));
            (Kind::Symbol, long.map_or(1, |symbol| symbol.len()))
        }
    }
}

/// Takes in the point and the exponent's sign, as in `1.5e-3f`, so that they do not count as operators.
fn number_length(text: &str) -> usize {
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    let exponent_letters = if is_hex { ['p', 'P'] } else { ['e', 'E'] };
    let mut rest = skip_word(text);
    if let Some(fraction) = rest.strip_prefix('.') {
        rest = skip_word(fraction);
    }
    if text[..text.len() - rest.len()].ends_with(exponent_letters)
        && let Some(exponent) = rest.strip_prefix(['+', '-'])
    {
        rest = skip_word(exponent);
    }
    text.len() - rest.len()
}

pub(super) fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_blank(c: char) -> bool {
    is_line_break(c) || matches!(c, ' ' | '\t' | '\u{200e}' | '\u{200f}')
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !(c.is_ascii() || is_blank(c))
}

fn skip_word(text: &str) -> &str {
    text.trim_start_matches(is_word)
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
    let mut depth = 0;
    let mut at = 0;
    while let Some(pair) = text.as_bytes().get(at..at + 2) {
        match pair {
            b"/*" => depth += 1,
            b"*/" => depth -= 1,
            _ => {
                at += 1;
                continue;
            }
        }
        at += 2;
        if depth == 0 {
            return &text[at..];
        }
    }
    ""
}
