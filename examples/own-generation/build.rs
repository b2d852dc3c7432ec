//! Compiles this crate's specs, which may extend those of `sqtt`.

fn main() -> std::process::ExitCode {
    sqtt_codegen::build("specs")
}
