//! Runs the real binary.

mod bad_input;
mod conformance;
mod cut;
mod formats;
mod robustness;
mod run;
mod spec;
#[path = "../../../tests/support/mod.rs"]
mod support;
mod synth;
mod tables;
mod timeline;
mod trace;
