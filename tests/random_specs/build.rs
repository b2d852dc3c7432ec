//! Writes each random description as a parent spec and a child spec, and compiles the children.
//!
//! The specs also go to `OUT_DIR/specs`, from where the tests load them.

#[path = "src/description.rs"]
mod description;

use std::error::Error;
use std::fmt::{self, Write};
use std::fs;
use std::path::PathBuf;

use description::{Description, OVERRIDDEN, Range, Row};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=awkward");
    let mut specs = sqtt_codegen::Specs::new();
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let folder = out.join("specs");
    fs::create_dir_all(&folder)?;
    for spec in Description::all() {
        let parent = format!("{}_parent", spec.name);
        // The child's one row is the last table of its file, and takes keys of this row.
        let replaces = spec.rows.get(OVERRIDDEN).map(|old| format!("replaces = {:?}\n", old.kind)).unwrap_or_default();
        let child = folder.join(format!("{}.toml", spec.name));
        fs::write(folder.join(format!("{parent}.toml")), settings(&spec)? + &rows(&spec.rows)?)?;
        fs::write(&child, format!("extends = {parent:?}\n{}{replaces}", rows(&spec.overrides)?))?;
        specs.add_file(child);
    }
    let builtins = std::env::var("DEP_SQTT_SPECS")?;
    println!("cargo::rerun-if-changed={builtins}");
    let compiled = specs.builtin_folder(builtins).add_folder("awkward").compile()?;
    assert!(compiled.warnings.is_empty(), "{}", compiled.warnings);
    Ok(compiled.write(out)?)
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
