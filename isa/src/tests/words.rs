//! Makes up instructions: an opcode in one of its forms, with random operands.

use fastrand::Rng;

use crate::generated::ROWS;
use crate::tables::{FIRST_VECTOR, Field, File, Form, MAX_BYTES, Piece, Register, Row, Set, Word, ones};

/// The source that stands for a literal.
const LITERAL: u64 = 255;
/// Literals that some type could have had inline, and some that are nearly so.
const EDGE_CASES: [u64; 10] =
    [0, 5, 65, 0xfff0, 0xffff_ffff, 0x3c00, 0x3f80, 0x3f80_0000, 0x3ff0_0000, 0x3ff0_0000_0000_0000];

/// An opcode in one form, which the target may or may not have.
#[derive(Clone, Copy)]
pub struct Slot {
    set: &'static Set,
    pub form: usize,
    opcode: u64,
}

impl Slot {
    pub fn all(set: &'static Set) -> impl Iterator<Item = Self> {
        let forms = set.generation.forms.iter().enumerate();
        forms.flat_map(move |(form, Form { opcode, .. })| {
            (0..=ones(opcode.width())).map(move |opcode| Self { set, form, opcode })
        })
    }

    pub fn row(self) -> Option<&'static Row> {
        let index = self.set.rows[self.form].get(self.opcode as usize).filter(|&&index| index != 0)?;
        Some(&ROWS[usize::from(*index)])
    }

    fn form(self) -> &'static Form {
        &self.set.generation.forms[self.form]
    }

    /// A random opcode of another form, if the target has any.
    fn any_of(self, form: usize, rng: &mut Rng) -> Option<Self> {
        let end = self.set.rows[form].len() as u64;
        let mut slots = (rng.u64(..=end)..end).chain(0..end).map(|opcode| Self { form, opcode, ..self });
        slots.find(|slot| slot.row().is_some())
    }

    /// The other operation of a pair.
    fn partner(self, rng: &mut Rng) -> Option<Self> {
        let first = self.set.generation.forms.iter().position(|form| form.second == Some(self.form as u8));
        self.any_of(self.form().second.map(usize::from).or(first)?, rng)
    }

    /// The word that has no bits but those of its form and its opcode.
    pub fn plainest(self) -> Word {
        let forms = &self.set.generation.forms;
        let owner = forms.iter().find(|form| form.second == Some(self.form as u8)).unwrap_or(self.form());
        let mut word = Word::new(&owner.values[0].to_le_bytes());
        put(&mut word, &self.form().opcode, self.opcode);
        word
    }

    /// A word, with random bytes after it for a literal, and the length that it has without one.
    pub fn make_up(self, rng: &mut Rng) -> (Word, usize) {
        let form = self.form();
        let length = usize::from(form.bytes);
        let slots = Vec::from_iter([self].into_iter().chain(self.partner(rng)));
        let mut word = Word::new(&form.tries[rng.usize(..form.tries.len())].to_le_bytes());
        let literal = if rng.bool() { rng.u64(..) >> rng.u32(..64) } else { EDGE_CASES[rng.usize(..EDGE_CASES.len())] };
        word.0[length..][..8].copy_from_slice(&literal.to_le_bytes());
        // An opcode that we lack gets the operands of a neighbour, to give LLVM every chance of reading it.
        let rows = slots.iter().filter_map(|slot| slot.row().or_else(|| slot.any_of(slot.form, rng)?.row()));
        let pieces = Vec::from_iter(rows.flat_map(Row::pieces));
        // An instruction grows only once. LLVM reads a literal after most of these all the same, but not after all.
        let literals = form.literals && !self.row().is_some_and(|row| row.name().ends_with("_dpp"));
        for piece in &pieces {
            fill(&mut word, piece, literals, rng);
        }
        // A stray bit shows whether LLVM prints something that the row lacks.
        if !pieces.is_empty() && rng.u8(..4) == 0 {
            let bit = rng.usize(..8 * length);
            word.0[bit / 8] ^= 1 << (bit % 8);
        }
        for piece in pieces {
            self.keep_to_names(&mut word, piece, rng);
        }
        for slot in slots {
            put(&mut word, &slot.form().opcode, slot.opcode);
            if let Some(value) = rng.choice(slot.form().values) {
                let head = word.head() & !slot.form().mask | value;
                word.0[..16].copy_from_slice(&head.to_le_bytes());
            }
        }
        (Word::new(&word.0[..MAX_BYTES]), length)
    }

    /// Replaces a value that has no name. LLVM takes it that there are none such, and crashes on some.
    fn keep_to_names(self, word: &mut Word, piece: &Piece, rng: &mut Rng) {
        let Piece::Named(named) = piece else { return };
        let names = self.set.names[usize::from(named.table)];
        let is_named = |value: &u64| names.get(*value as usize).is_some_and(|name| !name.is_empty());
        let value = named.field.get(word);
        if value != 0 && !is_named(&value) {
            let values = Vec::from_iter((0..names.len() as u64).filter(is_named));
            put(word, &named.field, rng.choice(values).unwrap_or(0));
        }
    }
}

fn put(word: &mut Word, field: &Field, value: u64) {
    let value = field.equals.map_or(value, u64::from) ^ u64::from(field.invert);
    let places = field.pieces.iter().flat_map(|&(first, width)| first..first + width);
    for (bit, place) in places.enumerate() {
        put_bit(word, place, value >> bit & 1 == 1);
    }
}

fn put_bit(word: &mut Word, place: u8, is_set: bool) {
    let byte = &mut word.0[usize::from(place / 8)];
    *byte = *byte & !(1 << (place % 8)) | u8::from(is_set) << (place % 8);
}

/// Gives a piece a random value. Most bits are more often left alone, since many combinations are refused.
fn fill(word: &mut Word, piece: &Piece, literals: bool, rng: &mut Rng) {
    let mut fields = Vec::new();
    let mut bits = Vec::new();
    match piece {
        Piece::Register(register) => {
            put(word, &register.field, source(register, literals, rng) >> register.shift);
            fields.extend(register.by);
            bits.extend([register.acc, register.neg, register.abs, register.sext]);
        }
        Piece::Number(number) => fields.push(number.field),
        Piece::Flag(field, _) => fields.push(*field),
        Piece::Named(named) => fields.push(named.field),
        Piece::List(list) => bits.extend(list.bits),
        Piece::Styled(styled) => {
            fields.push(styled.field);
            fields.extend(styled.parts.iter().map(|&(_, field)| field));
        }
        Piece::Operand(_) | Piece::Modifier(_) | Piece::Open | Piece::Close => {}
    }
    for field in fields {
        if rng.bool() {
            let width = if rng.bool() { field.width() } else { rng.u8(1..=field.width()) };
            put(word, &field, rng.u64(..) & ones(width));
        }
    }
    for bit in bits.into_iter().flatten() {
        if rng.u8(..3) == 0 {
            put_bit(word, bit, rng.bool());
        }
    }
}

fn source(register: &Register, literals: bool, rng: &mut Rng) -> u64 {
    let is_single = register.widths == [1];
    let mut number = |end: u64| if is_single { rng.u64(..end) } else { 4 * rng.u64(..end / 4 - 4) };
    let vector = FIRST_VECTOR + number(if is_single { 256 } else { 240 });
    let scalar = number(100);
    let bits = register.field.width() + register.shift;
    match rng.u8(..10) {
        _ if !matches!(register.file, File::Any) => vector,
        0 if literals && bits >= 8 => LITERAL,
        1 => rng.u64(100..LITERAL),
        2 => rng.u64(240..249),
        4.. if bits > 8 => vector,
        _ => scalar,
    }
}
