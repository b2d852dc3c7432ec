//! `sqtt hotspots`.

mod listing;
mod rows;
pub mod table;
pub mod words;

use std::collections::HashSet;

use anyhow::Result;
use clap::{Args, ValueEnum};
use sqtt::container::Run;
use sqtt::hotspots::{Hotspots, KernelHotspots, Profile};
use sqtt::{Arch, Fault, RunResults};

use crate::code_files::CodeArgs;
use crate::input::{Input, InputArgs, NameArgs};
use crate::list::rows::Format;
use crate::report;

#[derive(Args)]
pub struct Command {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    code: CodeArgs,
    #[command(flatten)]
    kernels: NameArgs,
    /// What to add up by [default: instruction; a table also shows the top lines and loops]
    #[arg(long, value_enum, ignore_case = true)]
    by: Option<By>,
    /// Show this many rows of each kernel, the costliest [default: 10 in a table, and otherwise all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Charge the stall of each wait to the memory instructions that it waited for
    #[arg(long)]
    charge_loads: bool,
    /// Print all of each kernel's code, with its figures, source lines and loops
    #[arg(long, conflicts_with_all = ["by", "top"])]
    listing: bool,
    /// How to print the results
    #[arg(long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum By {
    /// Each instruction that was hit
    Instruction,
    /// Each source line that was hit
    Line,
    /// Each class of instruction, which needs no code
    Class,
    /// Each cause of waiting
    Cause,
    /// Each loop that waves went round
    Loop,
}

/// The hot spots of one run.
pub struct RunHotspots {
    pub run: Run,
    pub arch: Arch,
    pub kernels: Vec<KernelHotspots>,
    /// Whether every engine was read to its end, with no sign of lost or damaged data.
    pub is_whole: bool,
}

impl Command {
    pub fn run(&self) -> Result<()> {
        let input = self.input.open()?.with_code(&self.code);
        let by = self.by.unwrap_or(By::Instruction);
        if self.format == Format::Csv {
            rows::print_heading(by)?;
        }
        for (index, mut run) in read_runs(&input).enumerate() {
            run.kernels.retain(|kernel| self.kernels.keeps_either(&kernel.kernel, kernel.name.as_ref()));
            self.warn(&run, by);
            if self.charge_loads {
                run.kernels.iter_mut().for_each(|kernel| *kernel = kernel.charged_to_loads());
            }
            if self.format == Format::Table {
                report::print(format!(
                    "{}{}",
                    if index > 0 { "\n" } else { "" },
                    table::Table { run: &run, command: self }
                ))?;
            } else {
                run.kernels.iter().try_for_each(|kernel| rows::print(&run, kernel, by, self))?;
            }
        }
        Ok(())
    }

    /// Wrong code always gets a warning. What is merely missing is said in a table, and needs one only beside rows.
    fn warn(&self, run: &RunHotspots, by: By) {
        let has_rows = self.format != Format::Table;
        if has_rows && run.kernels.is_empty() {
            report::warning(format_args!("{}: {}", run.run, words::nothing(self.kernels.name.as_deref())));
        }
        for kernel in &run.kernels {
            let needs_code = has_rows && !matches!(by, By::Class | By::Cause);
            let missing = [
                needs_code.then(|| words::missing_addresses(kernel)).flatten(),
                (needs_code && by == By::Line).then(|| words::missing_lines(kernel)).flatten(),
            ];
            for warning in words::doubts(kernel).into_iter().chain(missing.into_iter().flatten()) {
                report::warning(format_args!("{}: {}: {warning}", run.run, words::short_label(kernel)));
            }
        }
    }
}

/// The hot spots of each run. What is wrong with a stream or with a file of code is reported.
pub fn read_runs(input: &Input) -> impl Iterator<Item = RunHotspots> {
    let runs = input.runs().read(|stream| {
        let (profile, outcome) = Profile::read(input.reading(stream));
        (profile, outcome.faults())
    });
    let mut reported = HashSet::new();
    runs.filter_map(|run| run.map_err(report::error).ok()).map(move |run: RunResults<(Profile, Vec<Fault>)>| {
        let mut is_whole = run.unread.is_empty();
        let profiles = run.engines.into_iter().map(|engine| {
            let (profile, faults) = engine.result;
            faults.iter().for_each(|fault| report::fault(&engine.stream, fault));
            is_whole &= faults.is_empty();
            profile
        });
        let hotspots = Hotspots::of(profiles);
        hotspots.code_errors.into_iter().filter(|error| reported.insert(error.clone())).for_each(report::warning);
        RunHotspots { run: run.run, arch: run.arch, kernels: hotspots.kernels, is_whole }
    })
}
