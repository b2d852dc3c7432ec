//! `sqtt cut`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use sqtt::container::Stream;
use sqtt::{CutError, Cutter};

use crate::input::{Input, ReadOptions};
use crate::text::counted;
use crate::{output_file, progress, report};

#[derive(Args)]
pub struct Cut {
    /// A capture file, a folder of them, or - for standard input
    path: PathBuf,
    /// The dispatch, from 0 as `sqtt dispatches` lists them; N..M is N to M, both included
    #[arg(long, value_name = "N[..M]", value_parser = dispatches)]
    dispatch: RangeInclusive<u64>,
    /// The stream, from 0, if PATH holds several
    #[arg(long, value_name = "K")]
    stream: Option<usize>,
    /// The trace to write
    #[arg(short, long, value_name = "FILE.att")]
    output: PathBuf,
    #[command(flatten)]
    options: ReadOptions,
}

fn dispatches(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        (Ok(_), Ok(_)) => Err("the first dispatch comes after the last"),
        _ => Err("write one number, or two as in 2..5"),
    }
}

impl Cut {
    pub fn run(&self) -> Result<()> {
        let input = self.options.open(std::slice::from_ref(&self.path))?;
        let Some(stream) = self.choose(&input)? else { return Ok(()) };
        let mut cutter = Cutter::new(stream.arch(), self.dispatch.clone()).with_kernel(input.options().backend());
        if let Some(header) = stream.header() {
            cutter = cutter.with_header(header);
        }
        let tokens = stream.reader().map(progress::Counted).with_context(|| stream.to_string())?;

        // Kept apart from the output's own errors, so that a fault of the input is not told as a failed write.
        let mut outcome = None;
        let written = output_file::write(&self.output, &input.files(), |output| match cutter.cut(tokens, output) {
            Err(CutError::Write(error)) => Err(error.into()),
            other => outcome.insert(other).as_ref().map(drop).map_err(|error| anyhow!("{error}")),
        });
        let cut = outcome.transpose().with_context(|| stream.to_string())?;
        written?;
        cut.iter().for_each(|cut| report_flaws(&stream, cut));
        Ok(())
    }

    /// The stream to cut, or `None` if an error has said why there is none.
    fn choose(&self, input: &Input) -> Result<Option<Stream>> {
        let path = self.path.display();
        let mut failed = false;
        let mut streams = input.streams().filter_map(|stream| {
            failed |= stream.is_err();
            stream.map_err(report::error).ok()
        });
        let Some(wanted) = self.stream else {
            let only = streams.next();
            let others = streams.count();
            if others > 0 {
                let advice = format!("choose one with --stream, from 0 to {others} as `sqtt info` lists them");
                return Err(report::usage(format_args!("{path} holds {} streams; {advice}", others + 1)));
            }
            return Ok(only);
        };
        // A container's streams keep their numbers when one before them is unreadable.
        let in_folder = self.path.is_dir();
        let mut seen = 0;
        let found = streams.find(|stream| {
            seen += 1;
            stream.index().filter(|_| !in_folder).unwrap_or(seen - 1) == wanted
        });
        drop(streams);
        if found.is_none() && !(failed && seen == 0) {
            report::error(format_args!(
                "{path}: no stream {wanted}: it has {}, counted from 0",
                counted(seen as u64, "readable stream")
            ));
        }
        Ok(found)
    }
}

fn report_flaws(stream: &Stream, cut: &sqtt::Cut) {
    if let Some(damage) = cut.health.damage() {
        report::error(format_args!("{stream}: {damage}"));
    } else if let Some(first) = cut.health.first_losses().first() {
        report::warning(format_args!("{stream}: the hardware lost data, first at byte {}", first.bit_offset() / 8));
    }
    if cut.waves_left_out > 0 {
        let waves = counted(cut.waves_left_out, "wave");
        let mebibytes = Cutter::PAUSE_LIMIT >> 20;
        report::warning(format_args!("{stream}: left out {waves} that started after a pause of over {mebibytes} MiB"));
    }
}
