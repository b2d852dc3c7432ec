//! The directives at the top of a shader, as far as naga does not handle them.

use super::Error;
use super::lexer::{Token, tokens};

/// A shader with its directives sorted out.
pub(super) struct Directives {
    /// The shader with spaces in place of the `subgroups` extension, so that every offset holds.
    pub blanked: String,
    /// Whether it had that extension.
    pub enabled_subgroups: bool,
    /// Its `requires` and `diagnostic` directives, one a line. naga's WGSL writer drops them.
    pub others: String,
}

impl Directives {
    pub fn read(file: &str, text: &str) -> Result<Self, Error> {
        let mut blanked = text.as_bytes().to_vec();
        let mut others = String::new();
        for directive in directives(text) {
            if directive[0].text == "enable" {
                let unwanted = subgroups_tokens(&directive)
                    .map_err(|offset| Error::at(file, text, offset, "expected `,` or `;` after `subgroups`"))?;
                for token in unwanted {
                    blanked[token.range()].fill(b' ');
                }
            } else {
                let end = directive[directive.len() - 1].range().end;
                others.extend([&text[directive[0].start..end], "\n"]);
            }
        }
        let blanked = String::from_utf8(blanked).expect("only whole tokens were replaced");
        Ok(Self { enabled_subgroups: blanked != text, blanked, others })
    }
}

/// The tokens of each directive, from its keyword to its semicolon.
fn directives(text: &str) -> impl Iterator<Item = Vec<Token<'_>>> {
    let mut tokens = tokens(text);
    let is_keyword = |token: &Token| matches!(token.text, "enable" | "requires" | "diagnostic");
    std::iter::from_fn(move || {
        let mut directive = vec![tokens.next().filter(is_keyword)?];
        for token in &mut tokens {
            directive.push(token);
            if token.text == ";" {
                break;
            }
        }
        Some(directive)
    })
}

/// The tokens to take out of an `enable` directive, or the offset of a missing separator.
///
/// A list may end in a comma, so the comma before `subgroups` can always stay.
fn subgroups_tokens<'a>(directive: &[Token<'a>]) -> Result<Vec<Token<'a>>, usize> {
    let mut unwanted = Vec::new();
    for (index, &token) in directive.iter().enumerate() {
        if token.text == "subgroups" {
            match directive.get(index + 1) {
                Some(&comma) if comma.text == "," => unwanted.extend([token, comma]),
                Some(end) if end.text == ";" => unwanted.push(token),
                _ => return Err(token.range().end),
            }
        }
    }
    let list_is_emptied = !unwanted.is_empty() && unwanted.len() + 2 == directive.len();
    Ok(if list_is_emptied { directive.to_vec() } else { unwanted })
}
