//! Reads runs for `compare` and `report`, and tells what is wrong with them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use sqtt::Findings;
use sqtt::code::CodeError;
use sqtt::compare::Side;
use sqtt::container::Error;

use crate::hotspots::words;
use crate::input::{Input, NameArgs};
use crate::{paths, report};

pub struct Reader<'a> {
    input: &'a Input,
    kernels: &'a NameArgs,
    reported: HashSet<CodeError>,
}

impl<'a> Reader<'a> {
    pub fn new(input: &'a Input, kernels: &'a NameArgs) -> Self {
        Self { input, kernels, reported: HashSet::new() }
    }

    /// The runs under `path`, which is at `position` among the input's paths.
    pub fn side(&mut self, position: usize, path: &Path) -> Result<Side> {
        let mut side = Side::new();
        for run in Findings::read(self.input.runs_of(position..position + 1), self.input.options()) {
            self.accept(run).inspect(|findings| side.add(findings));
        }
        ensure!(side.runs() > 0, "{}: no stream could be read", path.display());
        Ok(side)
    }

    /// The run with the kernels that were asked for, if it could be read.
    pub fn accept(&mut self, run: Result<Findings, Error>) -> Option<Findings> {
        let mut findings = run.map_err(report::error).ok()?;
        findings.faults().iter().for_each(|(stream, fault)| report::fault(stream, fault));
        let errors = findings.code_errors().iter().filter(|&error| self.reported.insert(error.clone()));
        errors.for_each(report::warning);
        if let Some(name) = &self.kernels.name {
            findings.keep_kernels(name);
        }
        for kernel in findings.hotspots() {
            for doubt in words::doubts(kernel) {
                report::warning(format_args!("{}: {}: {doubt}", findings.run(), words::short_label(kernel)));
            }
        }
        Some(findings)
    }
}

pub fn check_standard_input(paths: &[PathBuf]) -> Result<()> {
    match paths.iter().filter(|path| paths::is_stdin(path)).count() {
        0 | 1 => Ok(()),
        _ => Err(report::usage("standard input can be read only once, so - can stand for only one capture")),
    }
}
