//! `sqtt summary`.

mod json;
mod table;
mod words;

use anyhow::Result;
use clap::{Args, ValueEnum};
use sqtt::container::Stream;
use sqtt::summary::{Engine, Summaries};

use crate::input::InputArgs;
use crate::report;

/// The bytes of small streams that one thread reads ahead of their turn.
const READ_AHEAD: u64 = 1 << 24;

#[derive(Args)]
pub struct Command {
    #[command(flatten)]
    input: InputArgs,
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
        let read = |stream: Stream| {
            let engine = Engine::read(&stream, input.reader(&stream)?, input.kernel());
            Ok((stream, engine))
        };
        let mut summaries = Summaries::new();
        let add = |read: &mut Option<Result<(Stream, Engine)>>| {
            match read.take().expect("every job emits its result") {
                Ok((stream, engine)) => {
                    engine.error().inspect(|error| report::error(format_args!("{stream}: {error}")));
                    engine.health().damage().inspect(|damage| report::error(format_args!("{stream}: {damage}")));
                    summaries.add(&stream, engine);
                }
                Err(error) => report::error(error),
            }
            Ok(())
        };
        input.for_each_in_order(READ_AHEAD, |stream, emit| emit(&mut Some(stream.and_then(read))), add)?;

        summaries.finish().enumerate().try_for_each(|(index, summary)| match self.format {
            Format::Table => report::print(format!("{}{}", if index > 0 { "\n" } else { "" }, table::Table(&summary))),
            Format::Jsonl => report::print(format!("{}\n", json::summary(&summary))),
        })
    }
}
