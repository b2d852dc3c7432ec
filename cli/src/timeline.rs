//! `sqtt timeline`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use sqtt::timeline::Timeline;

use crate::code_files::CodeArgs;
use crate::input::{InputArgs, NameArgs};
use crate::text::counted;
use crate::{output_file, report};

/// More instructions make a file of over a gigabyte.
const MANY_INSTRUCTIONS: u64 = 15_000_000;

#[derive(Args)]
pub struct Command {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    kernels: NameArgs,
    /// Add a slice for each instruction of the traced waves to a .pftrace
    #[arg(long)]
    instructions: bool,
    #[command(flatten)]
    code: CodeArgs,
    /// The file to write: FILE.pftrace for ui.perfetto.dev, or FILE.svg for a picture
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// What to write, for a FILE that does not say, such as - for standard output
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A trace for ui.perfetto.dev
    Pftrace,
    /// A picture
    Svg,
}

impl Command {
    fn format(&self) -> Result<Format> {
        let extension = self.output.extension().map(|extension| extension.to_string_lossy());
        let format = self.format.or(match extension {
            Some(extension) => Format::from_str(&extension, true).ok(),
            None => Some(Format::Pftrace).filter(|_| ["-", "/dev/stdout"].map(Path::new).contains(&&*self.output)),
        });
        let name = self.output.display();
        format.ok_or_else(|| {
            report::usage(format_args!("{name} must end in .pftrace or .svg, unless --format says which"))
        })
    }

    pub fn run(&self) -> Result<()> {
        let format = self.format()?;
        if self.instructions && format == Format::Svg {
            return Err(report::usage("--instructions is for a .pftrace; `sqtt report` draws them in a page"));
        }
        let input = self.input.open()?.with_code(&self.code);
        // The streams are read only once the output is known to be writable.
        output_file::write(&self.output, &[input.files(), self.code.paths().to_vec()].concat(), |file| {
            let mut timeline = Timeline::with_options(input.options());
            if let Some(name) = &self.kernels.name {
                timeline = timeline.only_kernels(name);
            }
            if self.instructions {
                timeline = timeline.with_instructions();
            }
            for stream in input.streams().filter_map(|stream| stream.map_err(report::error).ok()) {
                timeline.read(&stream)?.faults().iter().for_each(|fault| report::fault(&stream, fault));
            }
            anyhow::ensure!(timeline.captures() > 0, "no stream could be read");
            if timeline.waves() == 0 {
                report::warning("there are no waves to draw; `sqtt summary` tells why");
            }
            if self.instructions {
                warn_of_instructions(&timeline);
            }
            if format == Format::Pftrace {
                return Ok(timeline.write_perfetto(file)?);
            }
            let drawn = Timeline::PICTURE_CAPTURES;
            let all = timeline.captures();
            if drawn < all {
                report::warning(format_args!(
                    "the picture has the {drawn} busiest of {all} captures; a .pftrace has all"
                ));
            }
            Ok(timeline.write_svg(file)?)
        })
    }
}

fn warn_of_instructions(timeline: &Timeline) {
    timeline.code_errors().iter().for_each(report::warning);
    match timeline.instructions() {
        0 => report::warning("no instructions were traced; `sqtt summary` tells why"),
        count @ MANY_INSTRUCTIONS.. => report::warning(format_args!(
            "{} may be more than Perfetto can open in a browser; --name and `sqtt cut` leave fewer",
            counted(count, "instruction")
        )),
        _ => {}
    }
}
