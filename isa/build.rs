//! Compiles `specs/` into the tables that the crate includes.

fn main() -> std::process::ExitCode {
    sqtt_codegen::isa::build("specs")
}
