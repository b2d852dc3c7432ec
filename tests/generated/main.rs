//! The specs, the generator and the code that it emits.

mod diagnostics;
mod encodings;
mod fields;
mod header;
mod inheritance;
mod rendering;
mod snapshots;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use sqtt::{Arch, Decoder, Token};
use sqtt_codegen::{Compiled, Generation, Report, Specs};

/// No specs yet, and `fixtures/base.toml` as the only built-in one.
fn with_base() -> Specs {
    let mut specs = Specs::new();
    specs.builtin("base", include_str!("fixtures/base.toml"));
    specs
}

/// The specs in `specs/`.
fn shipped() -> Compiled {
    Specs::new().add_folder(Path::new(env!("CARGO_MANIFEST_DIR")).join("specs")).compile().unwrap()
}

/// Compiles a generation `child` that may extend `base`.
fn compile(text: &str) -> Result<(Generation, Report), Report> {
    let mut compiled = with_base().builtin("child", text).add_builtin("child").compile()?;
    Ok((compiled.generations.remove(0), compiled.warnings))
}

fn decode(arch: Arch, bytes: &[u8]) -> Vec<Token> {
    let (mut decoder, mut tokens) = (Decoder::new(arch), Vec::new());
    decoder.feed(bytes, &mut tokens);
    decoder.finish(&mut tokens);
    tokens
}
