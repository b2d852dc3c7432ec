//! Prints an operand that names a register or a constant.

use super::{Printer, constants, line::Line};
use crate::tables::{FIRST_VECTOR, File, Half, Register, Source};

impl Printer<'_, '_> {
    #[inline]
    pub(super) fn register(&mut self, register: &Register) {
        let width = match register.width(self.word) {
            Register::HIDDEN => return,
            0 => {
                self.operand().text(register.off);
                return;
            }
            width => u64::from(width),
        };
        if self.word.head() & register.switches == 0 {
            self.operand();
            self.source(register, width, false);
        } else {
            self.switched(register, width);
        }
    }

    /// An operand that is negated, say, or is an accumulator.
    #[inline(never)]
    fn switched(&mut self, register: &Register, width: u64) {
        let source = self.set.generation.sources.get(register.source(self.word) as usize);
        let abs = self.is_set(register.abs);
        let neg = self.is_set(register.neg);
        // `-1` would be another constant, not this one negated.
        let call = match self.is_set(register.sext) {
            true => Some("sext("),
            false => (neg && !abs && self.is_bare_constant(register, source)).then_some("neg("),
        };
        self.operand();
        if let Some(call) = call {
            self.line.text(call);
        } else if neg {
            self.line.byte(b'-');
        }
        if abs {
            self.line.byte(b'|');
        }
        self.source(register, width, self.is_set(register.acc));
        if abs {
            self.line.byte(b'|');
        }
        if call.is_some() {
            self.line.byte(b')');
        }
    }

    #[inline(always)]
    fn source(&mut self, register: &Register, width: u64, is_accumulator: bool) {
        let number = register.source(self.word);
        match self.set.generation.sources.get(number as usize) {
            Some(source) => self.scalar(register, source, width),
            None => self.vector(register, number - FIRST_VECTOR, width, is_accumulator),
        }
    }

    /// Whether the source is printed as a number, and nothing more.
    fn is_bare_constant(&self, register: &Register, source: Option<&Source>) -> bool {
        match source {
            Some(Source::Integer(_) | Source::Float(_)) => true,
            Some(&Source::Literal(bytes)) => constants::mark(register.constants, self.literal(bytes), bytes).is_none(),
            _ => false,
        }
    }

    fn literal(&self, bytes: u8) -> u64 {
        self.word.bits(8 * self.literal_at, 8 * bytes)
    }

    #[inline]
    fn is_set(&self, bit: Option<u8>) -> bool {
        bit.is_some_and(|bit| self.word.bits(bit, 1) == 1)
    }

    #[inline(always)]
    fn vector(&mut self, register: &Register, number: u64, width: u64, is_accumulator: bool) {
        let is_accumulator = is_accumulator || matches!(register.file, File::Accumulator);
        let (number, is_high) = match register.half {
            Half::Whole => (number, None),
            Half::Bit(bit) => (number, Some(self.is_set(Some(bit)))),
            Half::TopBit => (number % 128, Some(number >= 128)),
        };
        range(self.line.byte(if is_accumulator { b'a' } else { b'v' }), number, width);
        if let Some(is_high) = is_high {
            self.line.byte(b'.').byte(if is_high { b'h' } else { b'l' });
        }
    }

    fn scalar(&mut self, register: &Register, source: &Source, width: u64) {
        match *source {
            Source::Numbered(prefix, number) => {
                // The hardware ignores the low bits of a misaligned number.
                let alignment = width.next_power_of_two().min(4);
                range(self.line.text(prefix), u64::from(number) & !(alignment - 1), width);
            }
            Source::Special(name, pair) => _ = self.line.text(if width == 1 || pair.is_empty() { name } else { pair }),
            Source::Integer(value) => _ = self.line.signed(value.into()),
            Source::Float(index) => constants::float(&mut self.line, register.constants, index.into()),
            Source::Literal(bytes) => {
                let value = self.literal(bytes);
                constants::literal(&mut self.line, register.constants, value, bytes);
            }
            // A word with such an operand is data.
            Source::Reserved => {}
        }
    }
}

#[inline]
fn range(line: &mut Line, first: u64, width: u64) {
    if width == 1 {
        line.decimal(first);
    } else {
        line.byte(b'[').decimal(first).byte(b':').decimal(first + width - 1).byte(b']');
    }
}
