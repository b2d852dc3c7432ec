//! Writes named values into one cell: as `name=value` in a table, and as an object in JSON.

use sqtt::Fields;

use super::append::{push_decimal, push_hex};

/// Wider values would be rounded by JSON readers that hold numbers as doubles.
const WIDEST_JSON_NUMBER: usize = f64::MANTISSA_DIGITS as usize;
/// Fields of this many bits and more are addresses, masks and register values.
const NARROWEST_HEX: usize = 16;

pub fn write_plain(text: &mut Vec<u8>, fields: Fields) {
    for (index, field) in fields.enumerate() {
        if index > 0 {
            text.push(b' ');
        }
        text.extend_from_slice(field.name().as_bytes());
        text.push(b'=');
        match field.value_name() {
            Some(name) => text.extend_from_slice(name.as_bytes()),
            None if field.bits().len() >= NARROWEST_HEX => push_hex(text, field.value()),
            None => push_decimal(text, field.value()),
        }
    }
}

/// A value that has a name gives two members, so that each keeps one type: `"op":6,"op_name":"LDS"`.
pub fn write_json(text: &mut Vec<u8>, fields: Fields) {
    write_object(text, fields, |text, field| {
        push_key(text, field.name());
        if field.bits().len() > WIDEST_JSON_NUMBER {
            text.push(b'"');
            push_hex(text, field.value());
            text.push(b'"');
        } else {
            push_decimal(text, field.value());
        }
        if let Some(name) = field.value_name() {
            [",\"", field.name(), "_name\":\"", name, "\""].iter().for_each(|part| text.extend(part.as_bytes()));
        }
    });
}

pub fn write_counts(text: &mut Vec<u8>, counts: impl Iterator<Item = (&'static str, u64)>) {
    write_object(text, counts, |text, (name, count)| {
        push_key(text, name);
        push_decimal(text, count);
    });
}

fn write_object<T>(text: &mut Vec<u8>, members: impl Iterator<Item = T>, write: impl Fn(&mut Vec<u8>, T)) {
    text.push(b'{');
    for (index, member) in members.enumerate() {
        if index > 0 {
            text.push(b',');
        }
        write(text, member);
    }
    text.push(b'}');
}

/// `name` is an identifier from a spec, which needs no escapes.
#[inline]
fn push_key(text: &mut Vec<u8>, name: &str) {
    text.push(b'"');
    text.extend_from_slice(name.as_bytes());
    text.extend_from_slice(b"\":");
}
