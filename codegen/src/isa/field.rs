//! Bits of an instruction, and tests of them.

use std::fmt;

use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::entry::{Entry, number};
use crate::front::parse::Value;
use crate::front::source::Span;

/// The longest instruction.
pub(super) const MAX_BYTES: u64 = 24;
/// The bits in which a test, or a switch of a register, may lie.
pub(super) const TESTED_BITS: u32 = 128;

#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub first: u32,
    pub width: u32,
    pub is_inverted: bool,
}

/// Some bits, the lowest piece first, or whether they have one value.
#[derive(Clone, Debug)]
pub(super) struct Field {
    pub span: Span,
    pub pieces: Vec<Piece>,
    pub equals: Option<u64>,
}

impl Field {
    /// Reads `7`, `"8..16"`, an inverted `"!55"`, a list of those, or a test such as `"48..55 == 127"`.
    ///
    /// A field is compared with one value. If the text gives several, the first counts.
    pub fn read(entry: Entry<'_>) -> Option<Self> {
        let mut field = Self { span: entry.span(), pieces: Vec::new(), equals: None };
        for item in entry.items() {
            let (piece, values) = piece_and_values(item)?;
            field.pieces.push(piece);
            field.equals = field.equals.or(values.first().copied());
        }
        let stored: u32 = field.pieces.iter().map(|piece| piece.width).sum();
        let is_plain = field.equals.is_none() && field.pieces.iter().all(|piece| !piece.is_inverted);
        let most = match field.pieces[..] {
            [only] if is_plain && only.first % 8 == 0 => 64,
            _ if is_plain => 56,
            _ => 16,
        };
        if !(1..=most).contains(&stored) {
            let title = format!("`{}` is {stored} bits wide", entry.node.name);
            return entry.refuse(title, "", format!("such a field has from 1 to {most} bits"));
        }
        Some(field)
    }

    /// The field of no bits, which is always 0.
    pub fn empty(span: Span) -> Self {
        Self { span, pieces: Vec::new(), equals: None }
    }

    pub fn width(&self) -> u32 {
        if self.equals.is_some() { 1 } else { self.places().count() as u32 }
    }

    /// Where each of its bits is, from the lowest.
    pub fn places(&self) -> impl Iterator<Item = u32> {
        self.pieces.iter().flat_map(|piece| piece.first..piece.first + piece.width)
    }

    /// Reports the field if it does not lie within the first `bytes`, which is the length of `owner`.
    pub fn check_within(&self, bytes: u64, owner: &str, sink: &Sink) {
        if self.places().any(|place| u64::from(place) >= 8 * bytes) {
            Diagnostic::error(format!("a field runs past the end of {owner}"))
                .label(self.span, format!("only the first {} bits can be used", 8 * bytes))
                .help("correct the bits, or else the length")
                .report(sink);
        }
    }
}

/// As an expression of the crate's own `Field`.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pieces = Vec::from_iter(self.pieces.iter().map(|piece| (piece.first, piece.width)));
        let inverted = |piece: &Piece| if piece.is_inverted { (1 << piece.width) - 1 } else { 0 };
        let invert = self.pieces.iter().rev().fold(0_u128, |high, piece| high << piece.width | inverted(piece));
        write!(f, "Field::new(&{pieces:?}, {invert}, {:?})", self.equals)
    }
}

/// The words whose bits under `mask` are one of `values`.
#[derive(Clone, Debug)]
pub(super) struct Words {
    pub mask: u128,
    pub values: Vec<u128>,
}

impl Words {
    pub fn any() -> Self {
        Self { mask: 0, values: vec![0] }
    }

    /// Reads the top bits of the first word, most significant first.
    pub fn from_pattern(entry: Entry<'_>) -> Option<Self> {
        let digits = entry.text()?.value;
        if !(1..=32).contains(&digits.len()) || !digits.chars().all(|digit| "01".contains(digit)) {
            let help = "write the first word's top bits, most significant first, as in `\"110111\"`";
            return entry.refuse("`pattern` is not 1 to 32 binary digits".to_owned(), "", help);
        }
        let shift = 32 - digits.len();
        let value = u128::from_str_radix(digits, 2).ok()?;
        Some(Self { mask: ((1 << digits.len()) - 1) << shift, values: vec![value << shift] })
    }

    /// Those of these words that pass each test of `when`, such as `"0..9 == 233 | 234"`.
    pub fn narrowed(mut self, when: Option<Entry<'_>>) -> Option<Self> {
        for test in when.into_iter().flat_map(Entry::items) {
            let (piece, allowed) = piece_and_values(test)?;
            if allowed.is_empty() || piece.is_inverted || piece.first + piece.width > TESTED_BITS {
                let help =
                    format!("compare some of the first {TESTED_BITS} bits with a number, as in `\"14..16 == 2\"`");
                return test.refuse("`when` is not a test".to_owned(), "", help);
            }
            let mask = (u128::MAX >> (128 - piece.width)) << piece.first;
            if mask & self.mask != 0 {
                return test.refuse(
                    "these bits are tested twice".to_owned(),
                    "",
                    "the pattern or another test has them",
                );
            }
            self.mask |= mask;
            let with_each = |&value: &u128| allowed.iter().map(move |&each| value | u128::from(each) << piece.first);
            self.values = self.values.iter().flat_map(with_each).collect();
        }
        Some(self)
    }

    /// Whether some word is in both.
    pub fn meets(&self, other: &Self) -> bool {
        let shared = self.mask & other.mask;
        self.values.iter().any(|one| other.values.iter().any(|another| (one ^ another) & shared == 0))
    }

    /// Whether every word of `other` is one of these.
    pub fn covers(&self, other: &Self) -> bool {
        self.mask & !other.mask == 0 && other.values.iter().all(|value| self.values.contains(&(value & self.mask)))
    }
}

/// A run of bits, and the values that it is compared with.
fn piece_and_values(item: Entry<'_>) -> Option<(Piece, Vec<u64>)> {
    let parsed = match &item.node.value {
        Value::Integer(bit) => parse(&bit.to_string()),
        _ => parse(&item.text()?),
    };
    parsed.or_else(|| {
        let help = format!(
            "write a bit, or the first and one past the last as in `\"8..11\"`, below {}; a value after `==` must fit",
            8 * MAX_BYTES
        );
        item.refuse(format!("`{}` does not name bits of an instruction", item.node.name), "", help)
    })
}

fn parse(text: &str) -> Option<(Piece, Vec<u64>)> {
    let (bits, values) = match text.split_once("==") {
        Some((bits, values)) => (bits, values.split('|').map(number).collect::<Option<_>>()?),
        None => (text, Vec::new()),
    };
    let plain = bits.trim_start_matches('!');
    let (first, end) = match plain.split_once("..") {
        Some((first, end)) => (number(first)?, number(end)?),
        None => (number(plain)?, number(plain)?.checked_add(1)?),
    };
    let width = u32::try_from(end.checked_sub(first)?).ok()?;
    let fits = |value: &u64| value.checked_shr(width).unwrap_or(0) == 0;
    let is_valid = width > 0 && end <= 8 * MAX_BYTES && values.iter().all(fits);
    is_valid.then_some((Piece { first: first as u32, width, is_inverted: plain != bits }, values))
}
