//! Changes to a text, collected by their offsets in the original and applied at once.

use std::ops::Range;

use super::lexer::is_line_break;

#[derive(Default)]
pub(super) struct Edits {
    replacements: Vec<(Range<usize>, String)>,
    declarations: Vec<String>,
}

impl Edits {
    /// Insertions at one offset appear in the order of the calls.
    pub fn insert(&mut self, offset: usize, text: impl Into<String>) {
        self.replace(offset..offset, text);
    }

    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.replacements.push((range, text.into()));
    }

    /// Adds whole lines after the end of the text, where they move no line of the author's.
    pub fn append(&mut self, declaration: impl Into<String>) {
        self.declarations.push(declaration.into());
    }

    /// New lines end as the first line of `text` does.
    pub fn apply(mut self, text: &str) -> String {
        let line_end = line_end_of(text);
        self.replacements.sort_by_key(|(range, _)| (range.start, range.end));
        let mut result = String::with_capacity(text.len());
        let mut copied = 0;
        for (range, replacement) in self.replacements {
            // Edits overlap only in a text that is not WGSL.
            result += &text[copied..range.start.max(copied)];
            result += &replacement.replace('\n', line_end);
            copied = range.end.max(copied);
        }
        result += &text[copied..];
        for declaration in self.declarations {
            if !result.ends_with(is_line_break) {
                result += line_end;
            }
            result += line_end;
            result += &declaration.replace('\n', line_end);
        }
        result
    }
}

fn line_end_of(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|offset| &text.as_bytes()[offset..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}
