//! `sqtt spec`: checks, shows and compares specs, and holds one against traces.

mod fit;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::bail;
use sqtt::Arch;
use sqtt_codegen::{Generation, Specs};

use crate::report;

#[derive(clap::Subcommand)]
pub enum Spec {
    /// Check spec files as a build would
    ///
    /// `extends` names a file beside the spec, or else a built-in generation.
    Check {
        /// The spec files; those of one folder are checked together
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Show a generation with all that it inherits: its rows, its map of keys and each token's bits
    Show {
        /// A built-in generation, or a spec file
        #[arg(value_name = "NAME|FILE")]
        spec: PathBuf,
        #[command(flatten)]
        output: Output,
    },
    /// Show what changes from one generation to another, in rows, keys and fields
    Diff {
        /// A built-in generation, or a spec file
        #[arg(value_name = "A")]
        before: PathBuf,
        /// The one to compare it with
        #[arg(value_name = "B")]
        after: PathBuf,
        #[command(flatten)]
        output: Output,
    },
    /// Hold a spec against real traces, and suggest the lengths and patterns that make it fit
    ///
    /// The exit status is 0 whenever the spec and the traces could be read, whether or not they fit.
    Fit(fit::Command),
}

#[derive(clap::Args)]
pub struct Output {
    /// How to write it
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
}

impl From<Output> for sqtt_codegen::Format {
    fn from(output: Output) -> Self {
        match output.format {
            Format::Text => Self::Text,
            Format::Markdown => Self::Markdown,
        }
    }
}

impl Spec {
    pub fn run(self) -> anyhow::Result<()> {
        let text = match self {
            Self::Check { files } => return check(&files),
            Self::Fit(command) => return command.run(),
            Self::Show { spec, output } => load(&spec)?.map(|generation| generation.show(output.into())),
            Self::Diff { before, after, output } => {
                load(&before)?.zip(load(&after)?).map(|(before, after)| before.diff(&after, output.into()))
            }
        };
        text.map_or(Ok(()), report::print)
    }
}

/// The generation that a spec file describes, ready to read and write traces. Its warnings are printed.
pub fn load_file(path: &Path) -> anyhow::Result<Arch> {
    let spec = sqtt::spec::Spec::open(path)?;
    if let Some(warnings) = spec.warnings() {
        report::to_stderr(&format!("{warnings}\n"));
    }
    Ok(spec.arch())
}

fn builtins() -> Specs {
    let mut specs = Specs::new();
    Arch::all().iter().for_each(|arch| _ = specs.builtin(arch.name(), arch.spec()));
    specs
}

/// The files of one folder are compiled together, as a build does, so that they cannot share a header version.
fn check(files: &[PathBuf]) -> anyhow::Result<()> {
    let mut by_folder: BTreeMap<Option<&Path>, Vec<&PathBuf>> = BTreeMap::new();
    files.iter().for_each(|file| by_folder.entry(file.parent()).or_default().push(file));
    for files in by_folder.values() {
        let mut together = builtins();
        files.iter().for_each(|file| _ = together.add_file(file));
        let errors = together.compile().map(|compiled| warn(&compiled.warnings)).err();
        errors.iter().for_each(report::diagnostic);
        for file in files {
            let alone = builtins().add_file(file).compile().into_iter().flat_map(|compiled| compiled.generations);
            for generation in alone.filter(|each| errors.as_ref().is_none_or(|errors| !errors.blames(each.name()))) {
                let file = report::printable(&file.display().to_string());
                report::print(format!("{file}: ok, {}\n", generation.summary()))?;
            }
        }
    }
    Ok(())
}

/// The generation that an argument names, or `None` if its spec has errors, which are then reported.
fn load(argument: &Path) -> anyhow::Result<Option<Generation>> {
    let mut specs = builtins();
    match argument.to_string_lossy().parse::<Arch>() {
        Ok(arch) => specs.add_builtin(arch.name()),
        Err(unknown) if argument.extension().is_none() && !argument.exists() => bail!("no such file, and {unknown}"),
        Err(_) => specs.add_file(argument),
    };
    let compiled = specs.compile().map_err(report::diagnostic).ok();
    Ok(compiled.inspect(|compiled| warn(&compiled.warnings)).and_then(|mut compiled| compiled.generations.pop()))
}

fn warn(warnings: &sqtt_codegen::Report) {
    if !warnings.is_empty() {
        report::to_stderr(&format!("{warnings}\n"));
    }
}
