//! Reads the text of a learnt row, such as `_e64 vdst:2 src0:2:f64:neg clamp`, against its form's operands.

use std::fmt::Write;

use super::families::Form;
use super::field::Field;
use super::operand::{Kind, Operand, Register, SWITCHES, word};
use crate::front::diagnostic::Diagnostic;
use crate::front::entry::Entry;

/// Each type's name in a row, and in the crate.
const TYPES: [(&str, &str); 8] = [
    ("b64", "B64"),
    ("f64", "F64"),
    ("i16", "I16"),
    ("f16", "F16"),
    ("bf16", "Bf16"),
    ("2xf16", "PackedF16"),
    ("2xbf16", "PackedBf16"),
    ("bits", "Bits"),
];
const FILES: [(&str, &str); 3] = [("scalar", "Any"), ("vector", "Vector"), ("agpr", "Accumulator")];
const MAX_WIDTH: u8 = 64;

/// One word of a row's text, as an expression of the crate's `Piece`. `table` gives the index of a table of names.
pub(super) fn piece(text: &str, form: &Form, row: Entry<'_>, table: &mut impl FnMut(&str) -> usize) -> Option<String> {
    let between = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    if let Some(fixed) = between('\'', '\'') {
        return Some(format!("Piece::Operand({:?})", word(row, fixed)?));
    }
    if let Some(fixed) = between('(', ')') {
        return Some(format!("Piece::Modifier({:?})", word(row, fixed)?));
    }
    let mut parts = text.split(':');
    let name = parts.next()?;
    let traits: Vec<&str> = parts.collect();
    let piece = match (name, form.operands.iter().find(|operand| operand.name == name)) {
        ("[", _) => Ok("Piece::Open".to_owned()),
        ("]", _) => Ok("Piece::Close".to_owned()),
        (_, Some(operand)) => expression(operand, &traits, table),
        (_, None) => {
            Diagnostic::error(format!("`{}` has no operand `{name}`", form.title()))
                .label(row.span(), "")
                .suggest(name, form.operands.iter().map(|operand| operand.name.as_str()))
                .report(row.sink);
            return None;
        }
    };
    match piece {
        Ok(piece) => Some(piece),
        Err(fault) => row.refuse(format!("`{fault}` does not suit the operand `{name}`"), "", super::rows::RELEARN),
    }
}

/// Whether the piece that a word of a row's text stands for can add a literal, or name a reserved source.
pub(super) fn bears_on_length(text: &str, form: &Form) -> bool {
    let mut words = text.split(':');
    let name = words.next();
    form.operands.iter().find(|operand| Some(operand.name.as_str()) == name).is_some_and(|operand| {
        match &operand.kind {
            Kind::Register(register) => !register.is_vector || words.any(|word| word == "scalar"),
            _ => operand.adds() > 0,
        }
    })
}

/// The error is the trait at fault.
fn expression<'a>(
    operand: &Operand,
    traits: &[&'a str],
    table: &mut impl FnMut(&str) -> usize,
) -> Result<String, &'a str> {
    let field = &operand.field;
    Ok(match (&operand.kind, traits) {
        (Kind::Register(register), _) => register_expression(field, register, traits)?,
        (Kind::List, [bits, options @ ..]) => list(operand, bits, options)?,
        (Kind::List, []) => return Err("no bits"),
        (Kind::Styled { style, parts }, _) => {
            let parts = present_parts(parts, traits)?;
            let table = table(&operand.name);
            format!(
                "Piece::Styled(Styled {{ style: Style::{style}, field: {field}, table: {table}, parts: &[{parts}] }})"
            )
        }
        (_, [unwanted, ..]) => return Err(unwanted),
        (Kind::Number { notation, label, always, adds }, []) => format!(
            "Piece::Number(Number {{ field: {field}, notation: Notation::{notation}, label: {label:?}, \
            always: {always}, adds: {adds} }})"
        ),
        (Kind::Flag { label }, []) => format!("Piece::Flag({field}, {label:?})"),
        (Kind::Names { is_operand }, []) => {
            let table = table(&operand.name);
            format!("Piece::Named(Named {{ field: {field}, table: {table}, is_operand: {is_operand} }})")
        }
    })
}

/// A style's parts, less those that a row says the target lacks, as in `-NAME`.
fn present_parts<'a>(parts: &[(String, Field)], traits: &[&'a str]) -> Result<String, &'a str> {
    let names = |lacking: &str, part: &str| lacking.strip_prefix('-') == Some(part);
    if let Some(unknown) = traits.iter().find(|each| !parts.iter().any(|(part, _)| names(each, part))) {
        return Err(unknown);
    }
    let present = parts.iter().filter(|(part, _)| !traits.iter().any(|each| names(each, part)));
    Ok(Vec::from_iter(present.map(|(part, field)| format!("({part:?}, {field})"))).join(", "))
}

fn list<'a>(operand: &Operand, bits: &'a str, options: &[&'a str]) -> Result<String, &'a str> {
    let place = |bit: &str| match bit {
        "-" => Some(None),
        _ => operand.field.places().nth(bit.parse().ok()?).map(Some),
    };
    let places: Vec<Option<u32>> = bits.split('/').map(place).collect::<Option<_>>().ok_or(bits)?;
    if let Some(unknown) = options.iter().find(|option| !["ones", "always"].contains(option)) {
        return Err(unknown);
    }
    let label = format!("{}:", operand.name);
    let [usual, always] = ["ones", "always"].map(|option| options.contains(&option));
    Ok(format!("Piece::List(List {{ label: {label:?}, bits: &{places:?}, usual: {usual}, always: {always} }})"))
}

fn register_expression<'a>(field: &Field, register: &Register, traits: &[&'a str]) -> Result<String, &'a str> {
    let variant =
        |table: &[(&str, &'static str)], name: &str| table.iter().find(|each| each.0 == name).map(|each| each.1);
    let switch = |name: &str| register.switches[SWITCHES.iter().position(|&each| each == name)?];
    let mut file = if register.is_vector { "Vector" } else { "Any" };
    let mut members = String::new();
    let mut switches = 0_u128;
    let mut switched = |name: &str, bit: u64| {
        switches |= 1 << bit;
        format!("{name}: Some({bit})")
    };
    for (index, &each) in traits.iter().enumerate() {
        let member = match each {
            _ if traits[..index].contains(&each) => None,
            "half" => switch(each).map(|bit| match field.places().any(|place| u64::from(place) == bit) {
                true => "half: Half::TopBit".to_owned(),
                false => format!("half: Half::Bit({bit})"),
            }),
            // In the long encodings, an integer operand is sign-extended by the bit that negates a float.
            "sext" => switch(each).or(switch("neg")).map(|bit| switched(each, bit)),
            _ if SWITCHES.contains(&each) => switch(each).map(|bit| switched(each, bit)),
            _ => match (variant(&FILES, each), variant(&TYPES, each)) {
                (Some(stated), _) => {
                    file = stated;
                    continue;
                }
                (_, Some(kind)) => Some(format!("constants: Type::{kind}")),
                _ => widths(register, each).filter(|_| index == 0),
            },
        };
        _ = write!(members, "{}, ", member.ok_or(each)?);
    }
    if switches != 0 {
        _ = write!(members, "switches: {switches:#x}, ");
    }
    if register.shift != 0 {
        _ = write!(members, "shift: {}, ", register.shift);
    }
    if let Some(off) = &register.off {
        _ = write!(members, "off: {off:?}, ");
    }
    Ok(format!("Piece::Register(Register {{ field: {field}, file: File::{file}, {members}..Register::PLAIN }})"))
}

/// One width, or one for each value of the register's `by`.
fn widths(register: &Register, text: &str) -> Option<String> {
    let width =
        |text: &str| if text == "-" { Some(u8::MAX) } else { text.parse().ok().filter(|&width| width <= MAX_WIDTH) };
    let widths: Vec<u8> = text.split('/').map(width).collect::<Option<_>>()?;
    if widths.len() == 1 {
        return Some(format!("widths: &{widths:?}"));
    }
    let by = Vec::from_iter(register.by.iter().map(Field::to_string)).join(", ");
    let selections = 1 << register.by.iter().map(Field::width).sum::<u32>();
    (widths.len() == selections).then(|| format!("widths: &{widths:?}, by: &[{by}]"))
}
