//! Compiles `specs/`, and offers that folder to other crates' build scripts as `DEP_SQTT_SPECS`.

fn main() -> std::process::ExitCode {
    let package = std::env::var("CARGO_MANIFEST_DIR").expect("Cargo runs this script");
    println!("cargo::metadata=specs={package}/specs");
    sqtt_codegen::build("specs")
}
