//! The `sqtt` command: arguments and printing. What it knows of traces comes from the library.
//!
//! It is a library only so that the Python package can share it. Its API is outside the compatibility promise.

mod about;
mod code_files;
mod compare;
mod cut;
mod disasm;
mod findings;
pub mod host;
mod hotspots;
mod input;
mod list;
mod output_file;
mod page;
mod paths;
mod progress;
mod report;
mod spec;
mod summary;
mod synth;
mod text;
mod timeline;

use std::ffi::OsString;

use clap::Parser;

/// Reads AMD GPU thread traces (SQTT, also called ATT)
#[derive(Parser)]
#[command(name = "sqtt", version, max_term_width = 100)]
#[command(after_help = "Exit status: 0 for success, 1 for an unreadable, damaged or wrong input, 2 for wrong usage.")]
enum Command {
    /// Tell whether a capture is whole, what ran, and how full the GPU was
    Summary(summary::Command),
    /// Show where waves spend their time: by cause, source line, instruction and loop
    Hotspots(hotspots::Command),
    /// Tell whether a change made the kernels faster, and why
    Compare(compare::Command),
    /// Write one HTML page with the kernels, their code and source, and their waves over time
    Report(page::Command),
    /// Show each stream's size, header, token mix and health
    Info(list::ListArgs),
    /// Draw waves and dispatches over time, for Perfetto or as a picture
    Timeline(timeline::Command),
    /// List the kernel launches
    Dispatches(list::KernelListArgs),
    /// List the waves, with where and when they ran
    Waves(list::KernelListArgs),
    /// List each instruction that each traced wave ran, with its stall and its address
    Instructions(list::InstructionsArgs),
    /// List flushes, code-object loads, stalls, losses, context switches and values from shaders
    Events(list::ListArgs),
    /// List the rare tokens: register writes and events
    Scan(list::ListArgs),
    /// List every token, with its time and fields
    Tokens(list::TokensArgs),
    /// List the instructions and source lines of GPU code
    Disasm(disasm::Command),
    /// Write some dispatches of one stream as a small trace of their own
    Cut(cut::Cut),
    /// Write a made-up trace for any generation
    Synth(synth::Synth),
    /// List the SIMD backends that this CPU can run, best first
    #[command(alias = "kernels")]
    Simd,
    /// Check, show or compare the specs that describe GPU generations, or hold one against real traces
    #[command(subcommand)]
    Spec(spec::Spec),
    /// Print a completion script for a shell
    Completions(about::Completions),
    /// Write the manual pages
    Man(about::Man),
}

/// Runs the command, and gives its exit status. The first argument is the program's name.
///
/// Call it once in a process. Wrong usage, `--help` and `--version` end the process.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    report::exit_status(run(Command::parse_from(arguments)))
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Summary(command) => command.run(),
        Command::Hotspots(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Info(command) => command.run(&list::Info),
        Command::Dispatches(command) => command.run(list::Dispatches),
        Command::Waves(command) => command.run(list::Waves),
        Command::Instructions(command) => command.run(),
        Command::Events(command) => command.run(&list::Events),
        Command::Scan(command) => command.run(&list::Scan),
        Command::Tokens(command) => command.run(),
        Command::Timeline(command) => command.run(),
        Command::Disasm(command) => command.run(),
        Command::Cut(command) => command.run(),
        Command::Synth(command) => command.run(),
        Command::Simd => about::simd(),
        Command::Spec(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
    }
}
