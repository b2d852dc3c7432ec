//! The `sqtt` command.

fn main() -> std::process::ExitCode {
    sqtt_cli::main(std::env::args_os()).into()
}
