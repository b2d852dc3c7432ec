//! Prints constants. Small integers and a few floats are *inline*: a source can name them without a literal.

use super::line::Line;
use crate::tables::{Type, ones, sign_extend};

const FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
/// The last of [`FLOATS`], which is 1/(2 pi), with a double's digits.
const LONG_INVERSE_TWO_PI: &str = "0.15915494309189532";

/// The bits of [`FLOATS`] in a format of `width` bits that has these for 0.5, 1.0 and 1/(2 pi).
const fn float_bits(width: u32, half: u64, one: u64, inverse_two_pi: u64) -> [u64; 9] {
    let sign = 1 << (width - 1);
    let two = one + (one - half);
    let four = two + (one - half);
    [half, half | sign, one, one | sign, two, two | sign, four, four | sign, inverse_two_pi]
}

const F16: [u64; 9] = float_bits(16, 0x3800, 0x3c00, 0x3118);
const BF16: [u64; 9] = float_bits(16, 0x3f00, 0x3f80, 0x3e22);
const F32: [u64; 9] = float_bits(32, 0x3f00_0000, 0x3f80_0000, 0x3e22_f983);
const F64: [u64; 9] = float_bits(64, 0x3fe0 << 48, 0x3ff0 << 48, 0x3fc4_5f30_6dc9_c882);

enum Inline {
    Integer(i64),
    Float(usize),
}

/// The inline constant that has the same bits as `value`, in as many bits as the type compares.
fn inline(kind: Type, value: u64) -> Option<Inline> {
    let (width, floats): (u8, &[u64]) = match kind {
        Type::B32 | Type::I16 => (32, &F32),
        Type::B64 | Type::F64 => (64, &F64),
        Type::F16 => (16, &F16),
        Type::Bf16 => (16, &BF16),
        Type::PackedF16 => (32, &F16),
        Type::PackedBf16 => (32, &BF16),
        Type::Bits => (32, &[]),
    };
    match sign_extend(value, width) {
        integer @ -16..=64 => Some(Inline::Integer(integer)),
        _ => floats.iter().position(|&bits| bits == value & ones(width)).map(Inline::Float),
    }
}

/// Prints the inline float `index`.
pub(super) fn float(line: &mut Line, kind: Type, index: usize) {
    match kind {
        Type::I16 => line.hex(F16[index]),
        Type::Bits => line.hex(F32[index]),
        Type::B64 | Type::F64 if index == FLOATS.len() - 1 => line.text(LONG_INVERSE_TWO_PI),
        _ => line.text(FLOATS[index]),
    };
}

/// Prints a constant by its value, wherever it is stored.
pub(super) fn value(line: &mut Line, kind: Type, value: u64) {
    match (inline(kind, value), kind) {
        (Some(Inline::Integer(integer)), _) => _ = line.signed(integer),
        (Some(Inline::Float(index)), _) => float(line, kind, index),
        (None, Type::F64) if value & ones(32) == 0 => _ = line.hex(value >> 32),
        (None, Type::B64 | Type::F64) => _ = line.hex(value),
        (None, Type::I16 | Type::F16) => _ = line.hex(value & ones(16)),
        (None, _) => _ = line.hex(value & ones(32)),
    }
}

/// A literal that could have been stored in fewer bytes is marked, so that it assembles to the same ones.
pub(super) fn mark(kind: Type, bits: u64, bytes: u8) -> Option<&'static str> {
    match (bytes, kind) {
        (8, _) => (bits >> 32 == 0).then_some("lit64("),
        (_, Type::F64 | Type::Bits) => None,
        _ => inline(kind, bits).map(|_| "lit("),
    }
}

/// Prints a literal of `bytes`.
pub(super) fn literal(line: &mut Line, kind: Type, bits: u64, bytes: u8) {
    match mark(kind, bits, bytes) {
        Some(mark) => _ = line.text(mark).hex(bits).byte(b')'),
        // A short literal is a double's high half.
        None if (bytes, kind) == (4, Type::F64) => value(line, kind, bits << 32),
        None => value(line, kind, bits),
    }
}

/// Prints a double that is part of an instruction, where it could not have been inline.
pub(super) fn double(line: &mut Line, bits: u64) {
    match bits {
        1.. if bits & ones(32) == 0 => _ = line.hex(bits >> 32),
        _ => literal(line, Type::F64, bits, 8),
    }
}
