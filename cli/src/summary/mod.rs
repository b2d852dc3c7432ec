//! `sqtt summary`.

mod json;
mod table;
mod words;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::input::{InputArgs, NameArgs};
use crate::report;

#[derive(Args)]
pub struct Command {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    kernels: NameArgs,
    /// How to print the summary
    #[arg(long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Text and plots, for people
    Table,
    /// One JSON object per capture
    Jsonl,
}

impl Command {
    pub fn run(&self) -> Result<()> {
        let input = self.input.open()?;
        let summaries = sqtt::summary::read(input.runs(), input.options());
        for (index, mut summary) in summaries.filter_map(|summary| summary.map_err(report::error).ok()).enumerate() {
            // What only deserves a warning is in the verdicts and the limits.
            let errors = summary.faults.iter().filter(|(_, fault)| fault.is_error());
            errors.for_each(|(stream, fault)| report::fault(stream, fault));
            summary.kernels.retain(|kernel| self.kernels.keeps(&kernel.kernel));
            match self.format {
                Format::Table => {
                    let table = table::Table { summary: &summary, name: self.kernels.name.as_deref() };
                    report::print(format!("{}{table}", if index > 0 { "\n" } else { "" }))?;
                }
                Format::Jsonl => report::print(json::line(&summary))?,
            }
        }
        Ok(())
    }
}
