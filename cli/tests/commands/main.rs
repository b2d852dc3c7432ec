//! Runs the real binary.

mod agreement;
mod bad_input;
mod compare;
mod conformance;
mod cut;
mod disasm;
mod figures;
mod formats;
mod held_output;
mod hotspots;
mod kernel_names;
mod outputs;
mod page;
mod robustness;
mod run;
mod spec;
mod summary;
#[path = "../../../tests/support/mod.rs"]
mod support;
mod synth;
mod tables;
mod timeline;
mod trace;
mod verdicts;
