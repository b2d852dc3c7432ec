//! Compiles the specs of instruction sets into the tables of the `sqtt-isa` crate.
//!
//! A folder has a hand-written spec for each generation, and in `rows/` a learnt file for each target. The passes are
//! `load`, then `generation` and `rows`, which resolve and check the two kinds of file, and `emit`.

mod emit;
mod families;
mod field;
mod generation;
mod load;
mod meaning;
mod operand;
mod rows;
mod shape;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use crate::front::diagnostic::{Report, Sink};

/// The whole of `sqtt-isa`'s build script: compiles the specs in `folder` into `OUT_DIR`, or prints the errors.
#[must_use = "return this from `main`, so that a faulty spec stops the build"]
pub fn build(folder: impl AsRef<Path>) -> ExitCode {
    println!("cargo::rerun-if-changed={}", folder.as_ref().display());
    crate::front::script::finish_build(compile(folder), |tables, out| {
        fs::write(out.join("instruction-sets.rs"), tables)
    })
}

/// The Rust source of the tables for the specs in `folder`, or all the errors at once.
pub fn compile(folder: impl AsRef<Path>) -> Result<String, Report> {
    let sink = Sink::default();
    let files = load::Files::read(folder.as_ref(), &sink);
    let generations = Vec::from_iter(files.specs().filter_map(|spec| generation::resolve(&files, spec, &sink)));
    let sets = rows::resolve(&files, &generations, &sink);
    let report = sink.into_report(&files.sources);
    if report.errors() > 0 { Err(report) } else { Ok(emit::tables(&generations, &sets)) }
}
