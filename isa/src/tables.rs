//! What the generated tables are written against.

use crate::kinds::{Class, Counter, Role};

/// The longest instruction, in bytes.
pub(crate) const MAX_BYTES: usize = 24;
/// The first source that is a vector register.
pub(crate) const FIRST_VECTOR: u64 = 256;

/// An instruction's bytes, with room to load eight at once from any of them.
#[derive(Clone, Copy)]
pub(crate) struct Word(pub [u8; MAX_BYTES + 8]);

impl Word {
    /// The start of `code`, with zeros past its end.
    #[inline]
    pub fn new(code: &[u8]) -> Self {
        Self(code.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; MAX_BYTES + 8];
            padded[..code.len()].copy_from_slice(code);
            padded
        }))
    }

    pub fn from_bits(bits: u64) -> Self {
        Self::new(&bits.to_le_bytes())
    }

    /// `width` bits from bit `first`. More than 56 must start on a byte.
    #[inline]
    pub fn bits(&self, first: u8, width: u8) -> u64 {
        self.bits_from(first) & ones(width)
    }

    /// At least 56 bits, from bit `first`.
    #[inline]
    fn bits_from(&self, first: u8) -> u64 {
        let bytes = self.0[usize::from(first / 8).min(MAX_BYTES)..].first_chunk().copied().unwrap_or_default();
        u64::from_le_bytes(bytes) >> (first % 8)
    }

    /// The first 128 bits, which hold all that tells encodings apart.
    #[inline]
    pub fn head(&self) -> u128 {
        u128::from_le_bytes(self.0.first_chunk().copied().unwrap_or_default())
    }
}

/// A number with its low `width` bits set.
#[inline]
pub(crate) const fn ones(width: u8) -> u64 {
    u64::MAX.unbounded_shr(64 - width as u32)
}

/// A number of `width` bits, taken as signed.
pub(crate) fn sign_extend(value: u64, width: u8) -> i64 {
    (value << (64 - width)).cast_signed() >> (64 - width)
}

/// Some bits of an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    /// Each piece's first bit and width, the lowest piece first.
    pub pieces: &'static [(u8, u8)],
    /// The bits of the value that are stored inverted.
    pub invert: u16,
    /// If set, the field is one bit, which says whether the pieces have this value.
    pub equals: Option<u16>,
    /// A shortcut for the usual field, of one plain piece: its first bit and its mask. Other fields have a mask of 0.
    first: u8,
    mask: u64,
}

impl Field {
    pub const fn new(pieces: &'static [(u8, u8)], invert: u16, equals: Option<u16>) -> Self {
        let (first, mask) = match (pieces, invert, equals) {
            (&[(first, width)], 0, None) => (first, ones(width)),
            _ => (0, 0),
        };
        Self { pieces, invert, equals, first, mask }
    }

    #[inline]
    pub fn get(&self, word: &Word) -> u64 {
        if self.mask != 0 { word.bits_from(self.first) & self.mask } else { self.gather(word) }
    }

    fn gather(&self, word: &Word) -> u64 {
        let mut value = 0;
        let mut filled = 0;
        for &(first, width) in self.pieces {
            value |= word.bits(first, width) << filled;
            filled += width;
        }
        value ^= u64::from(self.invert);
        self.equals.map_or(value, |wanted| u64::from(value == u64::from(wanted)))
    }

    pub fn width(&self) -> u8 {
        if self.equals.is_some() { 1 } else { self.pieces.iter().map(|&(_, width)| width).sum() }
    }

    /// The bits of an instruction in which this field, of the first 64 bits, has `value` and all else is 0.
    pub fn spread(&self, mut value: u64) -> u64 {
        let mut bits = 0;
        for &(first, width) in self.pieces {
            bits |= (value & ones(width)) << first;
            value >>= width;
        }
        bits
    }
}

pub(crate) struct TargetTables {
    pub name: &'static str,
    pub elf: u8,
    pub set: &'static Set,
}

/// The instructions of one or more targets.
pub(crate) struct Set {
    pub generation: &'static Generation,
    /// For each of the generation's `forms`, each opcode's index in `ROWS`. Row 0 stands for none.
    pub rows: &'static [&'static [u16]],
    /// The learnt names of values, by table and then by value.
    pub names: &'static [&'static [&'static str]],
}

/// What a hand-written spec says.
pub(crate) struct Generation {
    /// In the order in which they are tried.
    pub forms: &'static [Form],
    /// For each value of a word's top byte, the first of `forms` that it might be.
    pub first_form: [u8; 256],
    pub sources: [Source; 256],
    /// The longest patterns first. One that ends in `*` is a prefix.
    pub classes: &'static [(&'static str, Class)],
    pub roles: &'static [(&'static str, Role)],
    pub queues: &'static [(&'static str, Queue)],
    pub branches: &'static [&'static str],
    pub branch_offset: Field,
    pub waits: &'static [(&'static str, &'static [Wait])],
}

/// The counters that some instructions add to.
pub(crate) struct Queue {
    /// Text that they must show for this rule to apply.
    pub with: Option<&'static str>,
    pub joins: &'static [Counter],
    pub is_unordered: bool,
}

/// One counter of a wait instruction. With no field, it waits for the counter to be 0.
pub(crate) struct Wait(pub Counter, pub Option<Field>);

/// One way in which a family's instructions are laid out.
pub(crate) struct Form {
    pub mask: u128,
    /// A word is of this form if its bits under `mask` are one of these. The second half of a pair has none.
    pub values: &'static [u128],
    pub bytes: u8,
    /// Whether its words have this length even with an opcode that has no row for it.
    pub always_adds: bool,
    pub opcode: Field,
    /// The form of a second operation in the same word.
    pub second: Option<u8>,
    /// Whether a source may be a literal.
    pub literals: bool,
    /// Bits that some of its opcodes need.
    #[cfg(test)]
    pub tries: &'static [u128],
}

/// What a source below [`FIRST_VECTOR`] stands for.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Reserved,
    /// A register file's prefix, and a number in it.
    Numbered(&'static str, u8),
    /// A register's name, and that of the pair that it starts, if it does.
    Special(&'static str, &'static str),
    Integer(i8),
    /// An index into the floats that need no literal.
    Float(u8),
    /// This many bytes after the instruction.
    Literal(u8),
}

/// An opcode in one form: its name's start and length in `NAMES`, and its index in `SHAPES`.
pub(crate) struct Row(pub u32, pub u8, pub u16);

/// What a row shows, as indices in `PIECES`: all of it, and then the few pieces that decoding must look at, since they
/// can add a literal or name a reserved source.
pub(crate) struct Shape(pub &'static [u16], pub &'static [u16]);

/// One thing that an instruction's text shows. An *operand* follows a comma, and a *modifier* a space.
pub(crate) enum Piece {
    Register(Register),
    Number(Number),
    /// A modifier that is shown if its field is set.
    Flag(Field, &'static str),
    Named(Named),
    List(List),
    Styled(Styled),
    Operand(&'static str),
    Modifier(&'static str),
    /// Brackets around operands, which are shown if they hold more than one.
    Open,
    Close,
}

pub(crate) struct Register {
    pub field: Field,
    /// The field is the source without this many low bits.
    pub shift: u8,
    pub file: File,
    /// The number of registers for each value of `by`, or 0 for `off`, or [`Register::HIDDEN`].
    pub widths: &'static [u8],
    pub by: &'static [Field],
    pub off: &'static str,
    pub constants: Type,
    /// The bits that turn on each of these.
    pub acc: Option<u8>,
    pub neg: Option<u8>,
    pub abs: Option<u8>,
    pub sext: Option<u8>,
    /// All four of those bits. Mostly none is set, which one test tells.
    pub switches: u128,
    pub half: Half,
}

impl Register {
    pub const HIDDEN: u8 = u8::MAX;
    /// What the generated tables leave unsaid.
    pub const PLAIN: Self = Self {
        field: Field::new(&[], 0, None),
        shift: 0,
        file: File::Any,
        widths: &[1],
        by: &[],
        off: "off",
        constants: Type::B32,
        acc: None,
        neg: None,
        abs: None,
        sext: None,
        switches: 0,
        half: Half::Whole,
    };

    #[inline]
    pub fn source(&self, word: &Word) -> u64 {
        let value = self.field.get(word) << self.shift;
        if matches!(self.file, File::Any) { value } else { value | FIRST_VECTOR }
    }

    #[inline]
    pub fn width(&self, word: &Word) -> u8 {
        if let [only] = self.widths { *only } else { self.chosen_width(word) }
    }

    fn chosen_width(&self, word: &Word) -> u8 {
        let selection = self.by.iter().rev().fold(0, |high, field| high << field.width() | field.get(word));
        self.widths[selection as usize]
    }
}

#[derive(Clone, Copy)]
pub(crate) enum File {
    /// Whatever the source stands for.
    Any,
    Vector,
    Accumulator,
}

/// Which 16 bits of a vector register are meant.
#[derive(Clone, Copy)]
pub(crate) enum Half {
    Whole,
    /// The high half if this bit is set.
    Bit(u8),
    /// The high half if the top bit of the register's number is set.
    TopBit,
}

/// The type of a source, which decides how its constants are printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    B32,
    B64,
    F64,
    I16,
    F16,
    Bf16,
    PackedF16,
    PackedBf16,
    /// 32 bits that are never printed as a float.
    Bits,
}

pub(crate) struct Number {
    pub field: Field,
    pub notation: Notation,
    /// A modifier has one, and an operand does not.
    pub label: &'static str,
    /// Whether it is shown when it is 0.
    pub always: bool,
    /// The bytes that it adds to the instruction.
    pub adds: u8,
}

#[derive(Clone, Copy)]
pub(crate) enum Notation {
    Decimal,
    Signed,
    Hex,
    SignedHex,
    /// As a source's 32-bit constant.
    Constant,
    /// As a literal of 64 bits.
    Double,
}

/// A field whose values have names.
pub(crate) struct Named {
    pub field: Field,
    pub table: u8,
    pub is_operand: bool,
}

/// A modifier such as `op_sel:[0,1,0]`.
pub(crate) struct List {
    pub label: &'static str,
    /// Each item's bit. One that has none always has the usual value.
    pub bits: &'static [Option<u8>],
    pub usual: bool,
    /// Whether it is shown even if every item has the usual value.
    pub always: bool,
}

/// An operand with a notation of its own.
pub(crate) struct Styled {
    pub style: Style,
    pub field: Field,
    pub table: u8,
    pub parts: &'static [(&'static str, Field)],
}

#[derive(Clone, Copy)]
pub(crate) enum Style {
    Counts,
    Delay,
    Dependencies,
    Hwreg,
    Lanes,
    Message,
    Swizzle,
    Version,
}
