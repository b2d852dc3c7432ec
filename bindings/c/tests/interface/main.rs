//! Calls the exported functions as a C program would. `tests/clients` has real C and Python programs.

mod chunks;
mod client;
mod misuse;
mod parse;
mod records;
#[path = "../../../../tests/support/mod.rs"]
#[allow(dead_code)]
mod support;
