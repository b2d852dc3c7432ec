//! Cuts code into instructions.

use std::fmt;
use std::iter::FusedIterator;

use crate::generated::{NAMES, PIECES, ROWS, SHAPES};
use crate::meaning::Meaning;
use crate::tables::{Form, Generation, Piece, Register, Row, Set, Shape, Source, Word};
use crate::target::Target;
use crate::text;

/// One instruction, or a word of data. `Display` gives its text.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub(crate) target: Target,
    address: u64,
    pub(crate) word: Word,
    pub(crate) reading: Reading,
}

/// What a word turns out to be. It is small enough to be returned in a register.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub(crate) struct Reading {
    /// Its operation and a second one, as indices in `ROWS`. Data has neither.
    rows: [u16; 2],
    /// Where its literal would start, in bytes.
    pub literal_at: u8,
    size: u8,
}

impl Reading {
    #[inline]
    pub fn row(self, operation: usize) -> Option<&'static Row> {
        Some(self.rows[operation]).filter(|&index| index != 0).map(|index| &ROWS[usize::from(index)])
    }
}

impl Instruction {
    #[inline]
    pub(crate) fn decode(target: Target, code: &[u8], address: u64) -> Self {
        let word = Word::new(code);
        Self { target, address, word, reading: read(target.0.set, &word, code.len()) }
    }

    /// The address that it was decoded at.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Its length in bytes. Data is 4 bytes, or 1 where fewer than that are left.
    #[inline]
    pub fn size(&self) -> usize {
        self.reading.size.into()
    }

    /// Its machine code.
    pub fn bytes(&self) -> &[u8] {
        &self.word.0[..self.size()]
    }

    /// Whether it is no known instruction of the target. Its text is then `.long` or `.byte`, and a number.
    pub fn is_data(&self) -> bool {
        self.reading.row(0).is_none()
    }

    /// The first word of its text, such as `v_add_f32_e32`. Data has none.
    pub fn name(&self) -> Option<&'static str> {
        self.reading.row(0).map(Row::name)
    }

    /// Where it goes, if it is a direct branch or call.
    pub fn branch_target(&self) -> Option<u64> {
        self.generation().branch_target(self.name()?, &self.word, self.address)
    }

    /// What it does. This looks its name up in several lists, so keep the answer for an instruction that runs often.
    pub fn meaning(&self) -> Meaning {
        let shows = |part: &str| text::write(self, |text| text.contains(part));
        Meaning::new(self.generation(), self.name().unwrap_or_default(), Some(self.word), self.address, shows)
    }

    /// Appends its text, which is LLVM's without comments. The text is one line of ASCII.
    pub fn write_text(&self, out: &mut String) {
        text::write(self, |text| out.push_str(text));
    }

    fn generation(&self) -> &'static Generation {
        self.target.0.set.generation
    }
}

impl Row {
    pub(crate) fn name(&self) -> &'static str {
        let Self(start, length, _) = *self;
        &NAMES[start as usize..][..length.into()]
    }

    pub(crate) fn pieces(&self) -> impl Iterator<Item = &'static Piece> {
        let Shape(all, _) = self.shape();
        pieces(all)
    }

    #[inline]
    fn shape(&self) -> &'static Shape {
        let Self(_, _, shape) = *self;
        &SHAPES[usize::from(shape)]
    }
}

fn pieces(indices: &[u16]) -> impl Iterator<Item = &'static Piece> {
    indices.iter().map(|&index| &PIECES[usize::from(index)])
}

/// Reads `word`, of which `available` bytes are code.
fn read(set: &Set, word: &Word, available: usize) -> Reading {
    let data = Reading { rows: [0; 2], literal_at: 0, size: if available < 4 { 1 } else { 4 } };
    identify(set, word).filter(|known| usize::from(known.size) <= available).unwrap_or(data)
}

#[inline]
fn identify(set: &Set, word: &Word) -> Option<Reading> {
    let (form, row, least_bytes) = form_and_row(set, word)?;
    let mut added = added_bytes(set.generation, form, row, word)?;
    let mut second = 0;
    if let Some(index) = form.second {
        second = row_in(set, index.into(), word)?;
        added = added.max(added_bytes(set.generation, form, second, word)?);
    }
    Some(Reading { rows: [row, second], literal_at: form.bytes, size: least_bytes.max(form.bytes + added) })
}

/// The first form that fits `word` and has a row for its opcode, that row, and the word's least length.
///
/// That length comes from an earlier form that fits, lacks the row and has `always_adds`. Otherwise it is 0.
#[inline]
fn form_and_row(set: &Set, word: &Word) -> Option<(&'static Form, u16, u8)> {
    let first = usize::from(set.generation.first_form[usize::from(word.0[3])]);
    let head = word.head();
    let mut least_bytes = 0;
    for (index, form) in (first..).zip(&set.generation.forms[first..]) {
        if !form.values.contains(&(head & form.mask)) {
            continue;
        }
        if let Some(row) = row_in(set, index, word) {
            return Some((form, row, least_bytes));
        }
        // An opcode that lacks a form may still have a plainer one, in which the form's bits are not used.
        if form.always_adds {
            least_bytes = form.bytes;
        }
    }
    None
}

#[inline]
fn row_in(set: &Set, form: usize, word: &Word) -> Option<u16> {
    let opcode = set.generation.forms[form].opcode.get(word);
    set.rows[form].get(opcode as usize).copied().filter(|&index| index != 0)
}

/// The length of the literal that a row's operands share. `None` if one of them is a reserved source.
#[inline(always)]
fn added_bytes(generation: &Generation, form: &Form, row: u16, word: &Word) -> Option<u8> {
    let mut added = 0;
    let Shape(_, affecting_length) = ROWS[usize::from(row)].shape();
    for piece in pieces(affecting_length) {
        match piece {
            Piece::Number(number) => added = added.max(number.adds),
            Piece::Register(register) => match generation.sources.get(register.source(word) as usize) {
                Some(Source::Literal(bytes)) if form.literals => added = added.max(*bytes),
                Some(Source::Reserved | Source::Literal(_))
                    if !matches!(register.width(word), 0 | Register::HIDDEN) =>
                {
                    return None;
                }
                _ => {}
            },
            _ => {}
        }
    }
    Some(added)
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::write(self, |text| f.pad(text))
    }
}

impl fmt::Debug for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}: {self}", self.address)
    }
}

/// The iterator of [`Target::instructions`].
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    pub(crate) target: Target,
    pub(crate) code: &'a [u8],
    pub(crate) address: u64,
}

impl Iterator for Instructions<'_> {
    type Item = Instruction;

    #[inline]
    fn next(&mut self) -> Option<Instruction> {
        let instruction = self.target.decode(self.code, self.address)?;
        self.code = &self.code[instruction.size()..];
        self.address = self.address.wrapping_add(instruction.size() as u64);
        Some(instruction)
    }
}

impl FusedIterator for Instructions<'_> {}
