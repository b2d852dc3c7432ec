//! `sqtt summary`.

mod hot;
mod json;
mod table;
mod words;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::input::{InputArgs, NameArgs};
use crate::{paths, report};

/// Hot spots take a second reading, so a summary has them only if its inputs are no larger than this together.
const MOST_BYTES_FOR_HOTSPOTS: u64 = 32 << 20;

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
        let is_small = paths::total_size(&input.files()).is_some_and(|bytes| bytes <= MOST_BYTES_FOR_HOTSPOTS);
        let summaries: Box<dyn Iterator<Item = _>> = if is_small {
            Box::new(sqtt::summary::read_with_hotspots(input.runs(), input.options()))
        } else {
            Box::new(sqtt::summary::read(input.runs(), input.options()).map(|summary| Ok((summary?, None))))
        };
        for (index, (mut summary, hotspots)) in
            summaries.filter_map(|summary| summary.map_err(report::error).ok()).enumerate()
        {
            // What only deserves a warning is in the verdicts and the limits.
            let errors = summary.faults.iter().filter(|(_, fault)| fault.is_error());
            errors.for_each(|(stream, fault)| report::fault(stream, fault));
            let hotspots = &hot::by_kernel(hotspots.as_ref());
            summary.kernels.retain_mut(|kernel| {
                // A listing may name a kernel whose code object is missing.
                let listed = hotspots.get(&kernel.kernel).and_then(|hot| hot.name.as_ref());
                kernel.name = kernel.name.take().or(listed.map(|name| name.name().clone()));
                self.kernels.keeps_either(&kernel.kernel, listed)
            });
            match self.format {
                Format::Table => {
                    let table = table::Table { summary: &summary, hotspots, name: self.kernels.name.as_deref() };
                    report::print(format!("{}{table}", if index > 0 { "\n" } else { "" }))?;
                }
                Format::Jsonl => report::print(json::line(&summary, hotspots))?,
            }
        }
        Ok(())
    }
}
