//! `--code`, for the commands that follow waves through their code.

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use sqtt::code::CodeFile;
use sqtt::container::{Opener, find_code};

use crate::{paths, report};

#[derive(Args)]
pub struct CodeArgs {
    /// Look for the kernels in this code object, bundle, HIP program, code.json or folder too; may be repeated
    #[arg(long = "code", value_name = "FILE")]
    code_paths: Vec<PathBuf>,
}

impl CodeArgs {
    pub fn paths(&self) -> &[PathBuf] {
        &self.code_paths
    }

    /// `opener`, with the files. What is wrong with them is reported.
    pub fn add_to(&self, opener: Opener) -> Opener {
        opener.with_code(open(&self.code_paths))
    }
}

/// The code in these files and folders, each file read when its turn comes. What is wrong with them is reported.
pub fn open(paths: &[PathBuf]) -> impl Iterator<Item = CodeFile> {
    let open = |path: &Path| {
        let opener = Opener::new();
        let file = if paths::is_stdin(path) { opener.read_code(path, io::stdin()) } else { opener.open_code(path) };
        file.errors().iter().for_each(report::error);
        file
    };
    let files = paths.iter().flat_map(|path| paths::expand_with(path, |folder| find_code(folder)));
    files.filter_map(move |file| file.map(|path| open(&path)).map_err(report::error).ok())
}
