//! Generations from spec files that are read while the program runs, and how well a spec fits real traces.
//!
//! ```
//! use sqtt::spec::Spec;
//!
//! let text = "extends = 'gfx12'\n\
//!             header.version = 6\n\
//!             tokens.THERMAL = { pattern = 0b0111, prefix = 4, bits = 24, capture = true }";
//! let arch = Spec::parse("nova", text)?.arch();
//!
//! let mut scanner = sqtt::Scanner::new(arch);
//! let mut captures = Vec::new();
//! scanner.feed(&[0x07, 0x00, 0x2A], &mut captures);
//! assert_eq!(captures[0].kind(), "THERMAL");
//! # Ok::<(), sqtt::spec::SpecError>(())
//! ```

mod fit;
mod load;

use std::fmt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

pub use fit::{Contradiction, Contradictions, Fit, FitReport, ShownToken, Sign, Suggestion, Undecided};
use load::Load;
use sqtt_codegen::{Constant, Specs};

use crate::tables::layout::Layout;
use crate::token::Arch;
use crate::token::arch::Generation;

/// A spec that has been checked and loaded.
///
/// Its [`Arch`] works wherever a compiled one does, and gives the same results. Whichever SIMD backend is asked for,
/// scalar code frames and times its tokens, so compile a spec that is to read gigabytes.
#[derive(Clone, Debug)]
pub struct Spec {
    arch: Arch,
    warnings: String,
}

impl Spec {
    /// The most different specs that one program can load. Each takes about 100 KiB until the program ends.
    pub const LIMIT: usize = 200;

    /// Loads the spec at `path`. Its `extends` names a file beside it, or else a built-in generation.
    ///
    /// # Errors
    ///
    /// Those that a build would report, except that the spec may have another generation's header version.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SpecError> {
        Self::compile(builtins().add_file(path))
    }

    /// Loads `text` as the generation `name`. It may extend a built-in generation of another name.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn parse(name: &str, text: &str) -> Result<Self, SpecError> {
        Self::compile(builtins().add_text(name, text))
    }

    /// The generation. A spec that is loaded again unchanged gives the same one.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// What its author should hear of, laid out as a compiler's messages are and safe for a terminal.
    pub fn warnings(&self) -> Option<&str> {
        Some(self.warnings.as_str()).filter(|warnings| !warnings.is_empty())
    }

    fn compile(specs: &mut Specs) -> Result<Self, SpecError> {
        let compiled = specs.ignore_rivals().compile().map_err(|errors| SpecError(errors.to_string()))?;
        let generation = compiled.generations.first().expect("a compilation with no errors has what was asked for");
        Ok(Self { arch: arch_of(generation.layout())?, warnings: compiled.warnings.to_string() })
    }
}

fn builtins() -> Specs {
    let mut specs = Specs::new();
    for arch in Arch::all() {
        specs.builtin(arch.name(), arch.spec());
    }
    specs
}

fn arch_of(layout: Constant) -> Result<Arch, SpecError> {
    static LOADED: Mutex<Vec<(Constant, Arch)>> = Mutex::new(Vec::new());
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, arch)) = loaded.iter().find(|(known, _)| *known == layout) {
        return Ok(*arch);
    }
    // A record names its generation in one byte, and the compiled generations need some of its values.
    if loaded.len() == Spec::LIMIT {
        return Err(SpecError(format!("error: a program can load at most {} different specs", Spec::LIMIT)));
    }
    let generation = Generation::interpreted(Box::leak(Box::new(Layout::load(&layout))));
    let arch = Box::leak(Box::new(generation)).arch();
    loaded.push((layout, arch));
    Ok(arch)
}

/// Why a spec could not be loaded. It prints as a compiler's messages do, and is safe for a terminal.
#[derive(Clone, PartialEq, Eq)]
pub struct SpecError(String);

impl fmt::Display for SpecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// As `Display`, so that `unwrap` and a `main` that returns the error print it legibly.
impl fmt::Debug for SpecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for SpecError {}
