//! The Rust names that a spec's names become.

use heck::{ToShoutySnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span};

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}

/// Whether a file's stem can name a generation.
pub(crate) fn is_generation(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || "_-.".contains(character))
}

pub(crate) fn module(generation: &str) -> String {
    let name = generation.to_ascii_lowercase().replace(['-', '.'], "_");
    if is_identifier(&name) { name } else { format!("_{name}") }
}

pub(crate) fn constant(kind: &str) -> String {
    kind.to_ascii_uppercase()
}

/// The constant that holds a kind's index.
pub(crate) fn kind_index(kind: &str) -> String {
    format!("KIND_{}", constant(kind))
}

/// The constant that holds a row's index.
pub(crate) fn row_index(row: &str) -> String {
    format!("ROW_{}", constant(row))
}

/// The constant that holds an enum's names. It has the words of the [`type_name`], which `check` keeps distinct.
pub(crate) fn value_names(enumeration: &str) -> String {
    format!("NAMES_OF_{}", enumeration.to_shouty_snake_case())
}

pub(crate) fn method(field: &str) -> String {
    field.to_ascii_lowercase()
}

/// The name of a view, an enum or a variant.
pub(crate) fn type_name(name: &str) -> String {
    name.to_upper_camel_case()
}

/// Whether Rust takes `name`, if need be as a raw identifier.
pub(crate) fn is_usable(name: &str) -> bool {
    is_identifier(name) && !["_", "self", "Self", "super", "crate"].contains(&name)
}

/// `name`, which must be usable, as an identifier.
pub(crate) fn ident(name: &str) -> Ident {
    // syn knows the keywords of the 2021 edition, and the 2024 edition adds one.
    let plain = syn::parse_str(name).ok().filter(|_| name != "gen");
    plain.unwrap_or_else(|| Ident::new_raw(name, Span::call_site()))
}
