//! Where a shader's directives, declarations and calls are in its text.
//!
//! naga's module cannot say: it keeps few positions, and drops calls that never run, as in `false && f()`.
//! Every position here is an index into [`Outline::tokens`]. Any text has an outline, valid WGSL or not.

use std::collections::HashMap;
use std::ops::Range;

use super::lexer::{Kind, Token};

/// The keywords that start a named declaration at module scope.
pub(super) const DECLARATION_KEYWORDS: [&str; 6] = ["fn", "struct", "alias", "const", "override", "var"];

pub(super) struct Outline<'a> {
    pub tokens: Vec<Token<'a>>,
    /// For each token, where it ends: at its closing bracket if it is an opening one, and else at itself.
    ends: Vec<usize>,
    /// The tokens of each directive, from its keyword up to its semicolon.
    pub directives: Vec<Range<usize>>,
    /// The position of each name that is declared at module scope.
    declarations: HashMap<&'a str, usize>,
    pub functions: Vec<Function<'a>>,
}

pub(super) struct Function<'a> {
    pub name: Token<'a>,
    /// The name of its stage attribute, if it is an entry point.
    pub stage: Option<&'a str>,
    /// The `(` of its parameters.
    pub parameters: usize,
    /// The `{` of its body.
    pub body: usize,
}

impl<'a> Outline<'a> {
    pub fn new(tokens: Vec<Token<'a>>) -> Self {
        let ends = match_brackets(&tokens);
        let mut outline =
            Self { tokens, ends, directives: Vec::new(), declarations: HashMap::new(), functions: Vec::new() };
        outline.find_directives();
        outline.find_declarations();
        outline
    }

    fn find_directives(&mut self) {
        let mut keyword = 0;
        while matches!(self.text(keyword), "enable" | "requires" | "diagnostic")
            && let Some(semicolon) = self.find(keyword, ";")
        {
            self.directives.push(keyword..semicolon);
            keyword = semicolon + 1;
        }
    }

    fn find_declarations(&mut self) {
        let mut stage = None;
        let mut unfinished_function = None;
        for at in self.siblings(0).collect::<Vec<_>>() {
            match (self.text(at), self.text(at + 1)) {
                ("@", name @ ("compute" | "fragment" | "vertex" | "task" | "mesh")) => stage = Some(name),
                ("{", _) => {
                    if let Some(name) = unfinished_function.take() {
                        let function = Function { name: self.tokens[name], stage, parameters: name + 1, body: at };
                        self.functions.push(function);
                    }
                    stage = None;
                }
                (keyword, next) if DECLARATION_KEYWORDS.contains(&keyword) => {
                    // The name follows the address space in `var<private> name`.
                    let name = if next == "<" { self.end_of(at + 1) + 1 } else { at + 1 };
                    self.declarations.insert(self.text(name), name);
                    unfinished_function = (keyword == "fn" && self.text(name + 1) == "(").then_some(name);
                }
                _ => {}
            }
        }
    }

    /// The text of a token, which is empty past the last.
    pub fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    /// Whether the tokens from `at` on start with these.
    pub fn reads(&self, at: usize, texts: &[&str]) -> bool {
        (at..).zip(texts).all(|(at, &text)| self.text(at) == text)
    }

    /// The bracket that closes the one at `open`, or the end of the text if none does.
    pub fn end_of(&self, open: usize) -> usize {
        self.ends[open]
    }

    /// The tokens from `first` to the end of the brackets around it. Inner brackets give only their opening token.
    pub fn siblings(&self, first: usize) -> impl Iterator<Item = usize> {
        let is_inside = |&at: &usize| self.tokens.get(at).is_some_and(|t| !matches!(t.kind, Kind::Close | Kind::End));
        std::iter::successors(Some(first).filter(is_inside), move |&at| Some(self.end_of(at) + 1).filter(is_inside))
    }

    /// The first of the [`siblings`](Self::siblings) that reads `text`.
    pub fn find(&self, first: usize, text: &str) -> Option<usize> {
        self.siblings(first).find(|&at| self.text(at) == text)
    }

    /// Where `name` is declared at module scope. Such a declaration hides a built-in of the same name.
    pub fn declaration(&self, name: &str) -> Option<usize> {
        self.declarations.get(name).copied()
    }

    /// The `:` between the name and the type of each parameter.
    pub fn parameter_colons(&self, function: &Function) -> impl Iterator<Item = usize> {
        self.siblings(function.parameters + 1).filter(|&at| self.text(at) == ":")
    }

    /// The name in each call that `function` makes.
    pub fn calls(&self, function: &Function) -> impl DoubleEndedIterator<Item = usize> {
        let body = function.body + 1..self.end_of(function.body);
        body.filter(|&at| self.tokens[at].kind == Kind::Word && self.text(at + 1) == "(" && self.text(at - 1) != "@")
    }

    /// The first call of a built-in function.
    pub fn first_call_of(&self, built_in: &str) -> Option<Token<'a>> {
        if self.declaration(built_in).is_some() {
            return None;
        }
        let calls = self.functions.iter().flat_map(|function| self.calls(function));
        calls.map(|at| self.tokens[at]).find(|name| name.text == built_in)
    }
}

fn match_brackets(tokens: &[Token]) -> Vec<usize> {
    let mut ends: Vec<usize> = (0..tokens.len()).collect();
    let mut open = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::Open => open.push(at),
            Kind::Close => {
                if let Some(start) = open.pop() {
                    ends[start] = at;
                }
            }
            Kind::End => open.drain(..).for_each(|start| ends[start] = at),
            _ => {}
        }
    }
    ends
}
