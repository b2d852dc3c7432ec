//! Writes each random description as a parent spec and a child spec, and compiles the children.

#[path = "src/description.rs"]
mod description;

use std::error::Error;
use std::fmt::{self, Write};

use description::{Description, Range, Row};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=awkward");
    let mut specs = sqtt_codegen::Specs::new();
    for spec in Description::all() {
        let parent = format!("{}_parent", spec.name);
        let child = format!("extends = {parent:?}\n{}", rows(&spec.overrides)?);
        specs.builtin(&parent, &(settings(&spec)? + &rows(&spec.rows)?));
        specs.builtin(&spec.name, &child).add_builtin(&spec.name);
    }
    let builtins = std::env::var("DEP_SQTT_SPECS")?;
    println!("cargo::rerun-if-changed={builtins}");
    let compiled = specs.builtin_folder(builtins).add_folder("awkward").compile()?;
    assert!(compiled.warnings.is_empty(), "{}", compiled.warnings);
    Ok(compiled.write(std::env::var("OUT_DIR")?)?)
}

fn range((start, end): Range) -> String {
    format!("\"{start}..{end}\"")
}

fn settings(spec: &Description) -> Result<String, fmt::Error> {
    let kinds =
        |wanted: fn(&Row) -> bool| Vec::from_iter(spec.rows.iter().filter(|row| wanted(row)).map(|row| &row.kind));
    let mut out =
        format!("unit = {}\ntime_scale = {}\npadding = {:?}\n", spec.unit, spec.scale, kinds(|row| row.padding));
    let after = kinds(|row| row.continues);
    writeln!(out, "continuation = {{ after = {after:?}, past_padding = {} }}", spec.continues_past_padding)?;
    if let Some(rule) = &spec.anchoring {
        writeln!(out, "[anchoring]\nreset = {:?}\nreset_if = \"payload == {}\"", rule.reset, rule.payload)?;
        writeln!(out, "anchor = {:?}\nanchor_field = \"payload\"", rule.anchor)?;
    }
    for row in spec.rows.iter().filter(|row| row.time.is_some()) {
        writeln!(out, "[time.{}]\nbias = {}", row.kind, row.bias)?;
        row.table.iter().try_for_each(|table| writeln!(out, "table = {table:?}"))?;
        row.only_if_payload.iter().try_for_each(|value| writeln!(out, "only_if = \"payload == {value}\""))?;
    }
    Ok(out)
}

fn rows(rows: &[Row]) -> Result<String, fmt::Error> {
    let mut out = String::new();
    for Row { kind, pattern, prefix, bits, time, capture, payload, .. } in rows {
        writeln!(out, "[tokens.{kind}]")?;
        writeln!(out, "pattern = {pattern:#b}\nprefix = {prefix}\nbits = {bits}\ncapture = {capture}")?;
        time.iter().try_for_each(|&time| writeln!(out, "time = {}", range(time)))?;
        writeln!(out, "fields.payload = {}", range(*payload))?;
    }
    Ok(out)
}
