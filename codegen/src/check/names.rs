//! Names must be identifiers, and stay apart in the emitted code.

use std::collections::HashMap;

use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::source::Spanned;
use crate::model::{Generation, UNKNOWN};
use crate::names;

pub(super) fn check_names(generation: &Generation, sink: &Sink) {
    let rows = &generation.rows;
    rows.iter().for_each(|row| _ = check_identifier(&row.name, sink));
    let unknown =
        Reserved { name: UNKNOWN, why: "it is what a key with no row gives; `remove = [\"NAME\"]` frees keys" };
    check_apart(rows.iter().map(|row| &row.kind), names::constant, Some(unknown), sink);
    check_apart(generation.viewed_rows().map(|row| &row.name), names::type_name, None, sink);

    let constructor = Reserved { name: "new", why: "it is the constructor of the token's typed view" };
    for fields in rows.iter().map(|row| &row.fields).chain([&generation.header.fields]) {
        check_apart(fields.iter().map(|field| &field.name), names::method, Some(constructor), sink);
    }

    let unnamed = Reserved { name: "Unknown", why: "it is the variant that keeps the values with no name" };
    check_apart(generation.enums.iter().map(|enumeration| &enumeration.name), names::type_name, None, sink);
    for enumeration in &generation.enums {
        check_apart(enumeration.variants.iter().map(|variant| &variant.name), names::type_name, Some(unnamed), sink);
    }
}

/// A Rust name that the emitted code needs for itself.
#[derive(Clone, Copy)]
struct Reserved {
    name: &'static str,
    why: &'static str,
}

fn check_identifier(name: &Spanned<String>, sink: &Sink) -> bool {
    let is_identifier = names::is_identifier(name);
    if !is_identifier {
        Diagnostic::error(format!("`{}` is not an identifier", **name))
            .label(name.span, "")
            .help("use ASCII letters, digits and `_`, and start with a letter")
            .report(sink);
    }
    is_identifier
}

/// Checks names that share a Rust namespace once `convert` has been applied.
fn check_apart<'a>(
    all: impl Iterator<Item = &'a Spanned<String>>,
    convert: fn(&str) -> String,
    reserved: Option<Reserved>,
    sink: &Sink,
) {
    let mut seen = HashMap::new();
    for name in all.filter(|name| check_identifier(name, sink)) {
        let rust = convert(name);
        let refused = || Diagnostic::error(format!("the name `{}` cannot be used", **name)).label(name.span, "");
        if let Some(reserved) = reserved.filter(|reserved| reserved.name == rust) {
            refused().help(reserved.why).report(sink);
        } else if !names::is_usable(&rust) {
            refused().help(format!("it becomes `{rust}`, which Rust does not allow as a name")).report(sink);
        } else if let Some(other) = seen.insert(rust.clone(), name).filter(|other| other.value != name.value) {
            Diagnostic::error(format!("the names `{}` and `{}` are too alike", **name, **other))
                .label(name.span, "")
                .label(other.span, "")
                .help(format!("both become `{rust}` in Rust; spell them the same, or further apart"))
                .report(sink);
        }
    }
}
