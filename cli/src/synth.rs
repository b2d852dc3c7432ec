//! `sqtt synth`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use sqtt::container::Opener;
use sqtt::{Arch, SynthKernel};

use crate::{output_file, report, spec};

#[derive(Args)]
pub struct Synth {
    /// The generation [default with --code: that of the code]
    #[arg(long, value_name = "NAME", required_unless_present_any = ["code", "spec"])]
    arch: Option<Arch>,
    /// The generation that this spec describes, with no rebuild
    #[arg(long, value_name = "FILE.toml", conflicts_with = "arch")]
    spec: Option<PathBuf>,
    /// Run the kernels of this code object, with made-up timing and branches, so that `sqtt hotspots` can follow them
    #[arg(long, value_name = "FILE", conflicts_with = "mix")]
    code: Option<PathBuf>,
    /// Run only the kernels whose name or symbol contains this text, in any letter case
    #[arg(long, value_name = "TEXT", requires = "code")]
    name: Option<String>,
    /// Chooses one of many traces; the same options always give the same bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The rough size, such as 500KiB or 1GiB
    #[arg(long, value_name = "BYTES", default_value_t = sqtt::Synth::DEFAULT_BYTES, value_parser = |text: &str| parse_size::parse_size(text))]
    size: u64,
    /// The number of dispatches [default: 4, or one for each kernel of --code, or more in a large trace]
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
        let kernels = self.code.as_deref().map(|path| self.kernels_in(path)).transpose()?;
        let of_code = kernels.iter().flatten().find_map(SynthKernel::arch);
        let own = self.spec.as_deref().map(spec::load_file).transpose()?;
        let arch = own
            .or(self.arch)
            .or(of_code)
            .ok_or_else(|| report::usage("the code is for no one chip, so give --arch"))?;
        let mut synth = sqtt::Synth::new(arch).seed(self.seed).bytes(self.size).mix(mix);
        if let Some(dispatches) = self.dispatches {
            synth = synth.dispatches(dispatches);
        }
        let inputs: Vec<PathBuf> = self.code.iter().chain(&self.spec).cloned().collect();
        output_file::write(&self.output, &inputs, |output| match &kernels {
            Some(kernels) => Ok(synth.write_running(kernels, output)?),
            None => Ok(synth.write(output)?),
        })
    }

    /// The wanted kernels of the file's first code object that has any.
    fn kernels_in(&self, path: &Path) -> Result<Vec<SynthKernel>> {
        let file = Opener::new().open_code(path);
        if let Some(error) = file.errors().first() {
            return Err(error.clone().into());
        }
        for object in file.objects() {
            // A bundle may have code for GPUs that are not known.
            let Ok(target) = object.target() else { continue };
            let mut kernels = Vec::new();
            for function in object.functions()? {
                if self.name.as_ref().is_none_or(|text| function.name().is_some_and(|name| name.matches(text))) {
                    kernels.extend(SynthKernel::new(&*function.listing(target)?));
                }
            }
            kernels.retain(|kernel| self.arch.zip(kernel.arch()).is_none_or(|(wanted, arch)| wanted == arch));
            if !kernels.is_empty() {
                return Ok(kernels);
            }
        }
        let for_arch = self.arch.map_or(String::new(), |arch| format!(" for {arch}"));
        let named = self.name.as_ref().map_or(String::new(), |text| format!(" with `{text}` in its name"));
        bail!("{}: it has no kernel{for_arch}{named} that can be run to its end", path.display())
    }
}
