//! The `sqtt` command: arguments and printing. What it knows of traces comes from the library.

mod about;
#[allow(dead_code)]
mod input;
mod output_file;
mod paths;
mod progress;
#[allow(dead_code)]
mod report;

use std::process::ExitCode;

use clap::Parser;

/// Reads AMD GPU thread traces (SQTT, also called ATT)
#[derive(Parser)]
#[command(name = "sqtt", version, max_term_width = 100)]
#[command(after_help = "Exit status: 0 for success, 1 for an unreadable, damaged or wrong input, 2 for wrong usage.")]
enum Command {
    /// List the kernels that this CPU can run, best first
    Kernels,
    /// Print a completion script for a shell
    Completions(about::Completions),
    /// Write the manual pages
    Man(about::Man),
}

fn main() -> ExitCode {
    report::exit_status(match Command::parse() {
        Command::Kernels => about::kernels(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
    })
}
