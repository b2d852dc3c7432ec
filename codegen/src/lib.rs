//! Compiles specs of AMD thread-trace tokens into modules for the `sqtt` crate.
//!
//! A crate with generations of its own depends on `sqtt`, and has this `build.rs`:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     sqtt_codegen::build("specs")
//! }
//! ```
//!
//! It then writes `mod generations { sqtt::include_generations!(); }`, and `generations::NAME::ARCH` works with
//! everything in `sqtt`. [`Specs`] runs the same compiler for tools that check, show or compare specs.
//!
//! The passes are a folder each: `front` parses, and `resolve`, `check`, `tables` and `emit` follow. They hand on a
//! `model`, which `render` also describes in words.

#![allow(clippy::needless_doctest_main)]

mod check;
mod emit;
mod front;
#[cfg(feature = "isa")]
pub mod isa;
mod model;
mod names;
mod render;
mod resolve;
mod specs;
mod tables;

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, io, panic, thread};

pub use front::diagnostic::Report;
pub use model::Generation;
pub use render::Format;
pub use specs::{Compiled, Specs};
#[doc(hidden)]
pub use tables::Constant;

/// The whole of a build script: compiles each spec in `folder` into `OUT_DIR`, or prints the errors.
///
/// The specs may extend those built into `sqtt`, if the crate depends on it. Cargo reruns the script only when
/// something in the folder changes.
#[must_use = "return this from `main`, so that a faulty spec stops the build"]
pub fn build(folder: impl AsRef<Path>) -> ExitCode {
    let folder = folder.as_ref();
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut specs = Specs::new();
    if let Some(builtins) = env::var_os("DEP_SQTT_SPECS") {
        println!("cargo::rerun-if-changed={}", builtins.display());
        specs.builtin_folder(builtins);
    }
    front::script::finish_build(specs.add_folder(folder).compile(), |compiled, out| {
        compiled.warnings.to_string().lines().for_each(|line| println!("cargo::warning={line}"));
        compiled.write(out)
    })
}

impl Compiled {
    /// Writes each generation's module into `folder`, and the index that `sqtt::include_generations!` reads.
    pub fn write(&self, folder: impl AsRef<Path>) -> io::Result<()> {
        let folder = folder.as_ref();
        let write = |generation: &Generation| {
            let module = names::module(&generation.name);
            fs::write(folder.join(format!("{module}.rs")), generation.to_rust())?;
            fs::write(folder.join(format!("{module}.toml")), &generation.text)
        };
        // Formatting the modules is nearly all of the work, and Cargo does not optimise build scripts.
        thread::scope(|scope| {
            let writers = Vec::from_iter(self.generations.iter().map(|each| scope.spawn(move || write(each))));
            writers.into_iter().try_for_each(|writer| writer.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
        })?;
        // No module's name has a dash.
        fs::write(folder.join("sqtt-generations.rs"), emit::index(&self.generations))
    }
}
