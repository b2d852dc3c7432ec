//! `sqtt compare`.

mod rows;
mod table;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use sqtt::compare::{Comparison, Finding, KernelComparison, Shift};

use crate::code_files::CodeArgs;
use crate::findings::{self, Reader};
use crate::input::{NameArgs, ReadOptions};
use crate::list::rows::Format;
use crate::report;

#[derive(Args)]
#[command(after_help = "Exit status: as for every command, and 3 if a kernel is slower than --fail-if-slower allows.")]
pub struct Command {
    /// The capture from before the change: a file, or a folder of one or more runs
    before: PathBuf,
    /// The capture from after it
    after: PathBuf,
    #[command(flatten)]
    code: CodeArgs,
    #[command(flatten)]
    kernels: NameArgs,
    /// List the changes by this [default: in a table, opcodes and then lines or instructions; otherwise the measures]
    #[arg(long, value_enum, ignore_case = true)]
    by: Option<By>,
    /// Show this many places that rose most, and as many that fell [default: 5 in a table, and otherwise all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// End with status 3 if a kernel's dispatches take more than this much longer, beyond the spread
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_if_slower: Option<f64>,
    /// How to print the results
    #[arg(long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,
    #[command(flatten)]
    options: ReadOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum By {
    /// All the instructions of one name
    Opcode,
    /// Each source line, followed where an edit has moved it
    Line,
    /// Each instruction, paired whatever its address and registers
    Instruction,
}

impl By {
    fn shifts(self, kernel: &KernelComparison) -> &[Shift] {
        match self {
            Self::Opcode => &kernel.opcodes,
            Self::Line => &kernel.lines,
            Self::Instruction => &kernel.instructions,
        }
    }
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').trim_end().parse().ok();
    number.filter(|number: &f64| number.is_finite() && *number >= 0.0).ok_or("give a percentage such as 5 or 2.5")
}

impl Command {
    pub fn run(&self) -> Result<()> {
        let paths = [self.before.clone(), self.after.clone()];
        findings::check_standard_input(&paths)?;
        let input = self.options.open(&paths)?.with_code(&self.code);
        let mut reader = Reader::new(&input, &self.kernels);
        let before = reader.side(0, &self.before)?;
        let after = reader.side(1, &self.after)?;
        let comparison = Comparison::of(&before, &after);
        comparison.warnings.iter().for_each(report::warning);

        let printed = if self.format == Format::Table {
            report::print(table::Table { sides: [&before, &after], comparison: &comparison, command: self }.to_string())
        } else {
            rows::print(&comparison, self)
        };
        // A reader that has closed the pipe must not make the check pass.
        self.judge(&comparison)?;
        printed
    }

    fn judge(&self, comparison: &Comparison) -> Result<()> {
        const NO_PAIR: &str = "no kernel ran waves on both sides; where its name has changed, --name can single it out";
        if let Some(by) = self.by {
            for kernel in comparison.kernels.iter().filter(|kernel| by.shifts(kernel).is_empty()) {
                let needed = if by == By::Line { "code with source lines" } else { "code" };
                report::warning(format_args!(
                    "{}: --by needs traced waves and their {needed} on both sides",
                    short(kernel)
                ));
            }
        }
        let Some(allowed) = self.fail_if_slower else {
            if comparison.kernels.is_empty() {
                report::warning(NO_PAIR);
            }
            return Ok(());
        };
        ensure!(!comparison.kernels.is_empty(), NO_PAIR);
        for kernel in &comparison.kernels {
            let name = short(kernel);
            match kernel.duration.percent() {
                None => report::warning(format_args!("{name} has no duration on one side, and is not checked")),
                Some(percent) if percent <= allowed => {}
                Some(percent) if kernel.duration.finding == Finding::Higher => {
                    report::failed_check(format_args!("{name} is {percent:.1}% slower, and {allowed}% is allowed"));
                }
                Some(percent) => {
                    report::warning(format_args!("{name} is {percent:.1}% slower, but that is within the spread"));
                }
            }
        }
        Ok(())
    }
}

/// Enough of a kernel's name to tell it by in a message.
fn short(kernel: &KernelComparison) -> String {
    sqtt::shortened(&kernel.name, 60).into()
}
