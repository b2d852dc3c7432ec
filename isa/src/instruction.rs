//! Cuts code into instructions.

use std::fmt;
use std::iter::FusedIterator;

use crate::generated::{NAMES, PIECES, ROWS, SHAPES};
use crate::meaning::Meaning;
use crate::tables::{Form, Generation, Piece, Register, Row, Set, Source, Word};
use crate::target::Target;
use crate::text;

/// One instruction, or a word of data. `Display` gives its text.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub(crate) target: Target,
    address: u64,
    pub(crate) word: Word,
    /// The rows of its operation and of a second one. Data has neither.
    pub(crate) rows: [Option<&'static Row>; 2],
    /// Where its literal would start, in bytes.
    pub(crate) literal_at: u8,
    size: u8,
}

impl Instruction {
    #[inline]
    pub(crate) fn decode(target: Target, code: &[u8], address: u64) -> Self {
        let word = Word::new(code);
        let known = identify(target.0.set, &word).filter(|&(_, _, size)| usize::from(size) <= code.len());
        let (rows, literal_at, size) = known.unwrap_or(([None; 2], 0, if code.len() < 4 { 1 } else { 4 }));
        Self { target, address, word, rows, literal_at, size }
    }

    /// The address that it was decoded at.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Its length in bytes. Data is 4 bytes, or 1 where fewer than that are left.
    pub fn size(&self) -> usize {
        self.size.into()
    }

    /// Its machine code.
    pub fn bytes(&self) -> &[u8] {
        &self.word.0[..self.size()]
    }

    /// Whether it is no instruction that the target is known to have. Its text is then `.long` or `.byte`, and a number.
    pub fn is_data(&self) -> bool {
        self.rows[0].is_none()
    }

    /// The first word of its text, such as `v_add_f32_e32`. Data has none.
    pub fn name(&self) -> Option<&'static str> {
        self.rows[0].map(Row::name)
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
        &NAMES[self.0 as usize..][..self.1.into()]
    }

    pub(crate) fn pieces(&self) -> impl Iterator<Item = &'static Piece> {
        SHAPES[usize::from(self.2)].iter().map(|&index| &PIECES[usize::from(index)])
    }
}

/// The rows of the instruction in `word`, the length of its form, and its whole length.
fn identify(set: &Set, word: &Word) -> Option<([Option<&'static Row>; 2], u8, u8)> {
    let generation = set.generation;
    let row_in = |form: usize| {
        let opcode = generation.forms[form].opcode.get(word);
        let index = set.rows[form].get(opcode as usize).filter(|&&index| index != 0)?;
        Some(&ROWS[usize::from(*index)])
    };
    let head = word.head();
    let start = usize::from(generation.first_form[usize::from(word.0[3])]);
    // An opcode that lacks a form may still have a plainer one, in which the form's bits are not used.
    let forms = generation.forms.iter().enumerate().skip(start);
    let mut least_bytes = 0;
    let (form, row) =
        forms.filter(|(_, form)| form.values.contains(&(head & form.mask))).find_map(|(index, form)| {
            if form.always_adds {
                least_bytes = form.bytes;
            }
            Some((form, row_in(index)?))
        })?;
    let mut added = added_bytes(generation, form, row, word)?;
    let mut second = None;
    if let Some(index) = form.second {
        let row = second.insert(row_in(index.into())?);
        added = added.max(added_bytes(generation, form, row, word)?);
    }
    Some(([Some(row), second], form.bytes, least_bytes.max(form.bytes + added)))
}

/// The length of the literal that a row's operands share. `None` if one of them is a reserved source.
fn added_bytes(generation: &Generation, form: &Form, row: &Row, word: &Word) -> Option<u8> {
    let mut added = 0;
    for piece in row.pieces() {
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
        self.address = self.address.wrapping_add(instruction.size.into());
        Some(instruction)
    }
}

impl FusedIterator for Instructions<'_> {}
