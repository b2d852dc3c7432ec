//! The forms of value that only token specs have.

use crate::front::entry::{Entry, number};
use crate::front::source::Spanned;
use crate::model::{Bits, MAX_BITS, WORD_BITS};

impl<'a> Entry<'a> {
    /// One bit, or a range of bits.
    pub fn bits(self) -> Option<Spanned<Bits>> {
        let name = &self.node.name;
        let range = self.range()?;
        if *range.end() >= MAX_BITS.into() {
            let help = format!("no token is longer than {MAX_BITS} bits");
            return self.refuse(format!("`{name}` runs past the end of any token"), "", help);
        }
        let bits = Bits { start: *range.start() as u32, end: *range.end() as u32 + 1 };
        if bits.width() > WORD_BITS {
            let help = format!("a value has at most {WORD_BITS} bits; split a wider field in two");
            return self.refuse(format!("`{name}` is {} bits wide", bits.width()), "", help);
        }
        Some(range.span.with(bits))
    }

    /// A field's name and the value it must have.
    pub fn condition(self) -> Option<Spanned<(&'a str, u64)>> {
        let parts = self.text()?.value.split_once("==").and_then(|(name, value)| Some((name.trim(), number(value)?)));
        parts.map(|parts| self.span().with(parts)).or_else(|| {
            let title = format!("`{}` is not a condition", self.node.name);
            self.refuse(title, "", "compare one field with a number, as in `\"kind == 1\"`")
        })
    }
}
