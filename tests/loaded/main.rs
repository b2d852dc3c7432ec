//! Specs that are loaded while the program runs, and their fit to traces.

mod fit;
mod loading;
#[cfg(feature = "disasm")]
mod roles;
#[path = "../support/mod.rs"]
mod support;
