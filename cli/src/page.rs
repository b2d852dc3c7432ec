//! `sqtt report`, which writes a page.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use sqtt::Findings;
use sqtt::page::Page;

use crate::code_files::CodeArgs;
use crate::findings::{self, Reader};
use crate::input::{NameArgs, ReadOptions};
use crate::{output_file, report};

#[derive(Args)]
pub struct Command {
    /// Capture files (.att, .rgp, .pkl), folders of them, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The page to write, or - for standard output
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
    /// Show how the kernels have changed since this capture
    #[arg(long, value_name = "BEFORE")]
    against: Option<PathBuf>,
    /// Put into the page the kernels' source files that are found under this folder
    #[arg(long, value_name = "FOLDER")]
    source_root: Option<PathBuf>,
    #[command(flatten)]
    code: CodeArgs,
    #[command(flatten)]
    kernels: NameArgs,
    #[command(flatten)]
    options: ReadOptions,
}

impl Command {
    pub fn run(&self) -> Result<()> {
        let paths = Vec::from_iter(self.against.iter().chain(&self.paths).cloned());
        findings::check_standard_input(&paths)?;
        let mut page = Page::new();
        if let Some(root) = &self.source_root {
            page.set_source_root(root).with_context(|| format!("cannot use {} as the source root", root.display()))?;
        }
        let input = self.options.open(&paths)?.with_code(&self.code);
        let mut reader = Reader::new(&input, &self.kernels);
        let inputs = [input.files(), self.code.paths().to_vec()].concat();
        // The streams are read only once the output is known to be writable.
        output_file::write(&self.output, &inputs, |file| {
            if let Some(before) = &self.against {
                page = page.against(reader.side(0, before)?);
            }
            let mut has_kernels = false;
            let own_paths = usize::from(self.against.is_some())..paths.len();
            for run in Findings::read_with_waves(input.runs_of(own_paths), input.options()) {
                if let Some(findings) = reader.accept(run) {
                    has_kernels |= findings.has_kernels();
                    page.add(findings);
                }
            }
            ensure!(page.runs() > 0, "no stream could be read");
            if let Some(name) = self.kernels.name.as_ref().filter(|_| !has_kernels) {
                report::warning(format_args!("no kernel has `{name}` in its name"));
            }
            page.write(file)?.iter().for_each(report::warning);
            Ok(())
        })
    }
}
