//! Prints an instruction as LLVM does, piece by piece of its row.

mod constants;
mod line;
mod registers;
mod styles;

use line::Line;

use crate::instruction::Instruction;
use crate::tables::{List, Named, Notation, Number, Piece, Row, Set, Type, Word, sign_extend};

/// Room for most instructions' text, which is quicker to clear and to check, and room for any.
const USUAL_ROOM: usize = 96;
const AMPLE_ROOM: usize = 512;

/// Checking that bytes are UTF-8 is quickest if they are aligned.
#[repr(align(16))]
struct Room<const BYTES: usize>([u8; BYTES]);

/// Hands the instruction's text to `take`.
#[inline]
pub(crate) fn write<T>(instruction: &Instruction, take: impl FnOnce(&str) -> T) -> T {
    match text_in(&mut Room([0; USUAL_ROOM]).0, instruction) {
        Some(text) => take(text),
        None => take(text_in(&mut Room([0; AMPLE_ROOM]).0, instruction).unwrap_or_default()),
    }
}

fn text_in<'a>(room: &'a mut [u8], instruction: &Instruction) -> Option<&'a str> {
    let mut printer = Printer {
        line: Line::new(room),
        set: instruction.target.0.set,
        word: &instruction.word,
        literal_at: instruction.reading.literal_at,
        name: "",
        operands: 0,
    };
    match instruction.reading.row(0) {
        Some(first) => printer.operation(first),
        None => printer.data(instruction.size() as u8),
    }
    if let Some(second) = instruction.reading.row(1) {
        printer.line.text(" :: ");
        printer.operation(second);
    }
    printer.line.finish()
}

struct Printer<'room, 'word> {
    line: Line<'room>,
    set: &'static Set,
    word: &'word Word,
    literal_at: u8,
    /// The operation being printed, and how many of its operands have been.
    name: &'static str,
    operands: usize,
}

impl<'room> Printer<'room, '_> {
    fn data(&mut self, bytes: u8) {
        self.line.text(if bytes == 1 { ".byte " } else { ".long " });
        self.line.padded_hex(self.word.bits(0, 8 * bytes), 2 * u32::from(bytes));
    }

    fn operation(&mut self, row: &Row) {
        self.name = row.name();
        self.operands = 0;
        self.line.text(self.name);
        let mut first_in_brackets = 0;
        let mut bracket_at = 0;
        for piece in row.pieces() {
            match piece {
                Piece::Register(register) => self.register(register),
                Piece::Number(number) => self.number(number),
                Piece::Flag(field, text) if field.get(self.word) != 0 => _ = self.modifier().text(text),
                Piece::Flag(..) => {}
                Piece::Named(named) => self.named(named),
                Piece::List(list) => self.list(list),
                Piece::Styled(styled) => self.styled(styled),
                Piece::Operand(text) => _ = self.operand().text(text),
                Piece::Modifier(text) => _ = self.modifier().text(text),
                Piece::Open => {
                    first_in_brackets = self.operands;
                    bracket_at = self.line.len() + if self.operands == 0 { " ".len() } else { ", ".len() };
                }
                Piece::Close if self.operands > first_in_brackets + 1 => self.line.bracket(bracket_at),
                Piece::Close => {}
            }
        }
    }

    /// Starts an operand.
    #[inline]
    fn operand(&mut self) -> &mut Line<'room> {
        let (separator, count) = if self.operands > 0 { (*b",   ", 2) } else { (*b"    ", 1) };
        self.operands += 1;
        self.line.some_of(separator, count)
    }

    /// Starts a modifier.
    #[inline]
    fn modifier(&mut self) -> &mut Line<'room> {
        self.line.byte(b' ')
    }

    fn number(&mut self, number: &Number) {
        let value = number.field.get(self.word);
        if value == 0 && !number.always {
            return;
        }
        let line = if number.label.is_empty() { self.operand() } else { self.modifier().text(number.label) };
        match number.notation {
            Notation::Decimal => _ = line.decimal(value),
            Notation::Signed => _ = line.signed(sign_extend(value, number.field.width())),
            Notation::Hex => _ = line.hex(value),
            Notation::SignedHex => {
                let magnitude = line.sign(sign_extend(value, number.field.width()));
                line.hex(magnitude);
            }
            Notation::Double => constants::double(line, value),
            Notation::Constant => constants::value(line, Type::B32, value),
        }
    }

    /// The learnt name of `value`, if it has one.
    fn name_of(&self, table: u8, value: u64) -> Option<&'static str> {
        let names = self.set.names.get(usize::from(table))?;
        names.get(value as usize).copied().filter(|name| !name.is_empty())
    }

    fn named(&mut self, named: &Named) {
        let value = named.field.get(self.word);
        match (self.name_of(named.table, value), named.is_operand) {
            (Some(name), true) => _ = self.operand().text(name),
            (Some(name), false) => _ = self.modifier().text(name),
            (None, true) => _ = self.operand().hex(value),
            (None, false) => {}
        }
    }

    fn list(&mut self, list: &List) {
        let word = self.word;
        let items = list.bits.iter().map(|bit| bit.map_or(list.usual, |bit| word.bits(bit, 1) == 1));
        if list.always || items.clone().any(|item| item != list.usual) {
            styles::bracketed(self.modifier().text(list.label), items.map(u64::from));
        }
    }
}
