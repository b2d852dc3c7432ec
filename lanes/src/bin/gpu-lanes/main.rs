//! The `gpu-lanes` command: arguments and printing.

#[cfg(feature = "ballot")]
mod ballot;
mod local_ids;

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;

/// Intel GPU local IDs, and subgroupBallot for Metal
#[derive(Parser)]
#[command(name = "gpu-lanes", version)]
enum Command {
    /// Print the block that tells each lane of an Intel GPU its x, y and z
    LocalIds(local_ids::Arguments),
    /// Mask a WGSL shader's ballots by the subgroup size, and print it as MSL or WGSL
    #[cfg(feature = "ballot")]
    Ballot(ballot::Arguments),
}

enum Failure {
    /// The arguments describe nothing that can be done.
    Usage(String),
    /// The input is unreadable or wrong; this is the whole message.
    #[cfg(feature = "ballot")]
    Input(String),
    Output(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

/// Like `eprintln!`, but without a panic if standard error is closed.
fn report(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

fn run(command: Command) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    match command {
        Command::LocalIds(arguments) => local_ids::run(&arguments, &mut out)?,
        #[cfg(feature = "ballot")]
        Command::Ballot(arguments) => ballot::run(arguments, &mut out)?,
    }
    Ok(out.flush()?)
}

fn main() -> ExitCode {
    let (status, message) = match run(Command::parse()) {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => {
            return ExitCode::SUCCESS;
        }
        Err(Failure::Output(error)) => (1, format!("error: cannot write the output: {error}")),
        #[cfg(feature = "ballot")]
        Err(Failure::Input(message)) => (1, message),
        Err(Failure::Usage(cause)) => (2, format!("error: {cause}")),
    };
    report(message);
    ExitCode::from(status)
}
