//! `sqtt synth`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use sqtt::Arch;

use crate::output_file;

#[derive(Args)]
pub struct Synth {
    /// The generation
    #[arg(long, value_name = "NAME")]
    arch: Arch,
    /// Chooses one of many traces; the same options always give the same bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The rough size, such as 500KiB or 1GiB
    #[arg(long, value_name = "BYTES", default_value_t = sqtt::Synth::DEFAULT_BYTES, value_parser = |text: &str| parse_size::parse_size(text))]
    size: u64,
    /// The number of dispatches [default: 4, or more in a large trace]
    #[arg(long, value_name = "N")]
    dispatches: Option<u64>,
    /// What fills the trace
    #[arg(long, value_enum, default_value_t = Mix::Busy)]
    mix: Mix,
    /// The trace to write
    #[arg(short, long, value_name = "FILE.att")]
    output: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mix {
    /// Long kernels with their instructions
    Busy,
    /// Many short dispatches
    Control,
}

impl Synth {
    pub fn run(&self) -> Result<()> {
        let mix = match self.mix {
            Mix::Busy => sqtt::Mix::Busy,
            Mix::Control => sqtt::Mix::Control,
        };
        let synth = sqtt::Synth::new(self.arch).seed(self.seed).bytes(self.size).mix(mix);
        let synth = self.dispatches.into_iter().fold(synth, sqtt::Synth::dispatches);
        output_file::write(&self.output, &[], |output| Ok(synth.write(output)?))
    }
}
