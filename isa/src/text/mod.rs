//! Prints an instruction as LLVM does, piece by piece of its row.

mod constants;
mod line;
mod registers;
mod styles;

use line::Line;

use crate::instruction::Instruction;
use crate::tables::{List, Named, Notation, Number, Piece, Row, Set, Type, Word, sign_extend};

/// Hands the instruction's text to `take`.
pub(crate) fn write<T>(instruction: &Instruction, take: impl FnOnce(&str) -> T) -> T {
    let mut line = Line::new();
    fill(instruction, &mut line);
    take(line.as_str())
}

fn fill(instruction: &Instruction, line: &mut Line) {
    let word = &instruction.word;
    let [Some(first), second] = instruction.rows else {
        let bytes = instruction.size() as u8;
        line.text(if bytes == 1 { ".byte " } else { ".long " });
        line.padded_hex(word.bits(0, 8 * bytes), 2 * u32::from(bytes));
        return;
    };
    let set = instruction.target.0.set;
    let mut printer = Printer { line, set, word, literal_at: instruction.literal_at, name: "", operands: 0 };
    printer.operation(first);
    if let Some(second) = second {
        printer.line.text(" :: ");
        printer.operation(second);
    }
}

struct Printer<'a> {
    line: &'a mut Line,
    set: &'static Set,
    word: &'a Word,
    literal_at: u8,
    /// The operation being printed, and how many of its operands have been.
    name: &'static str,
    operands: usize,
}

impl Printer<'_> {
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
    fn operand(&mut self) -> &mut Line {
        if self.operands > 0 {
            self.line.byte(b',');
        }
        self.operands += 1;
        self.modifier()
    }

    /// Starts a modifier.
    #[inline]
    fn modifier(&mut self) -> &mut Line {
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
