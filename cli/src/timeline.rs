//! `sqtt timeline`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use sqtt::timeline::Timeline;

use crate::input::InputArgs;
use crate::{output_file, report};

#[derive(Args)]
pub struct Command {
    #[command(flatten)]
    input: InputArgs,
    /// The file to write: FILE.pftrace for ui.perfetto.dev, or FILE.svg for a picture
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Command {
    pub fn run(&self) -> Result<()> {
        let is_picture = match self.output.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => true,
            Some("pftrace") => false,
            _ => return Err(report::usage(format_args!("{} must end in .pftrace or .svg", self.output.display()))),
        };
        let input = self.input.open()?;
        // The streams are read only once the output is known to be writable.
        output_file::write(&self.output, &input.files(), |file| {
            let mut timeline = Timeline::with_kernel(input.kernel());
            for stream in input.streams() {
                stream.and_then(|stream| add(&mut timeline, stream)).unwrap_or_else(report::error);
            }
            anyhow::ensure!(timeline.captures() > 0, "no stream could be read");
            if timeline.waves() == 0 {
                report::warning("there are no waves to draw; `sqtt summary` tells why");
            }
            if !is_picture {
                return Ok(timeline.write_perfetto(file)?);
            }
            let (drawn, all) = (Timeline::PICTURE_CAPTURES, timeline.captures());
            if drawn < all {
                report::warning(format_args!(
                    "the picture has the {drawn} busiest of {all} captures; a .pftrace has all"
                ));
            }
            Ok(timeline.write_svg(file)?)
        })
    }
}

fn add(timeline: &mut Timeline, stream: sqtt::container::Stream) -> Result<()> {
    let name = stream.to_string();
    let health = timeline.add(stream)?;
    health.damage().map_or(Ok(()), |damage| Err(anyhow::Error::new(damage).context(name)))
}
