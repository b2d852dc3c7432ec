//! `sqtt disasm`.

mod print;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use sqtt::code::isa::Target;
use sqtt::code::{CodeError, CodeFile, CodeObject, Function};

use crate::input::ThreadArgs;
use crate::list::rows::Format;
use crate::{code_files, report};
use print::Printer;

/// About how many bytes of output each thread makes ahead of their turn.
const AHEAD: u64 = 4 << 20;

#[derive(Args)]
pub struct Command {
    /// Code objects, offload bundles, HIP programs, .rgp or .pkl files, folders of them, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Of a bundle, list only the code for this target. Read any other code as this target's
    #[arg(long, value_name = "gfxNNN", value_parser = parse_target)]
    target: Option<Target>,
    /// List only the functions whose name or symbol contains this, in any letter case
    #[arg(long, value_name = "TEXT")]
    name: Option<String>,
    /// In the table, show the calls that each source line is inlined in
    #[arg(long)]
    inlined: bool,
    /// How to print the results
    #[arg(long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,
    #[command(flatten)]
    threads: ThreadArgs,
}

fn parse_target(name: &str) -> Result<Target, String> {
    let known = || Target::all().map(Target::name).collect::<Vec<_>>().join(", ");
    Target::by_name(name.trim()).ok_or_else(|| format!("the known targets are {}", known()))
}

/// What listing a function gives, in order.
#[derive(Default)]
enum Piece {
    #[default]
    Taken,
    Text(Vec<u8>),
    Fault(CodeError),
}

impl Command {
    pub fn run(&self) -> Result<()> {
        self.threads.start()?;
        if self.format == Format::Csv {
            report::print(print::CSV_HEADING)?;
        }
        let mut listed = 0;
        for file in code_files::open(&self.paths) {
            let path = file.path().display().to_string();
            let count = file.objects().len();
            for (index, object) in self.chosen_objects(file) {
                let Some(target) = self.target_of(&object, &path) else { continue };
                let functions = self.chosen_functions(&object, &path);
                let printer = Printer { format: self.format, inlined: self.inlined, target, path: &path, index };
                if !functions.is_empty() && self.format == Format::Table {
                    report::print(printer.title(count, listed == 0))?;
                }
                listed += functions.len();
                list(&printer, functions)?;
            }
        }
        if let (Some(name), 0) = (&self.name, listed) {
            report::warning(format_args!("no function's name contains \"{name}\""));
        }
        Ok(())
    }

    /// Each with its place in the file.
    fn chosen_objects(&self, file: CodeFile) -> Vec<(usize, Arc<CodeObject>)> {
        let path = file.path().display().to_string();
        if file.objects().is_empty() && file.errors().is_empty() {
            report::error(format_args!("{path}: this is a listing, not machine code; it serves only as --code"));
        }
        let wanted = self.target.filter(|_| file.is_bundle());
        let all = file.into_objects().into_iter().enumerate();
        let (chosen, others): (Vec<_>, Vec<_>) =
            all.partition(|(_, object)| wanted.is_none_or(|wanted| object.target() == Ok(wanted)));
        if let (Some(wanted), [], [(_, first), ..]) = (wanted, &chosen[..], &others[..]) {
            let held: BTreeSet<&str> =
                others.iter().filter_map(|(_, object)| Some(object.target().ok()?.name())).collect();
            match first.target() {
                Err(error) if held.is_empty() => report::error(error),
                _ => report::error(format_args!(
                    "{path}: it has no code for {wanted}, only for {}",
                    Vec::from_iter(held).join(", ")
                )),
            }
        }
        chosen
    }

    fn target_of(&self, object: &CodeObject, path: &str) -> Option<Target> {
        let is_assumed = object.is_target_assumed();
        match (self.target, object.target()) {
            (Some(forced), Ok(own)) if own != forced && !is_assumed => {
                report::warning(format_args!("{path}: code for {own} is read as {forced}'s"));
                Some(forced)
            }
            (Some(forced), _) => Some(forced),
            (None, Ok(own)) => {
                if is_assumed {
                    report::warning(format_args!(
                        "{path}: its code names no target, so {own} is assumed; --target sets it"
                    ));
                }
                Some(own)
            }
            (None, Err(error)) => {
                report::error(error);
                None
            }
        }
    }

    fn chosen_functions(&self, object: &Arc<CodeObject>, path: &str) -> Vec<Function> {
        let Ok(functions) = object.functions().map_err(report::error) else { return Vec::new() };
        object.fault().into_iter().for_each(report::error);
        if functions.is_empty() {
            report::warning(format_args!("{path}: a code object has no code in it"));
        }
        let is_chosen = |function: &Function| {
            self.name.as_ref().is_none_or(|text| function.name().is_some_and(|name| name.matches(text)))
        };
        functions.into_iter().filter(is_chosen).collect()
    }
}

fn list(printer: &Printer, functions: Vec<Function>) -> Result<()> {
    let jobs = functions.into_iter().map(|function| {
        let size = printer.likely_bytes(&function);
        (function, Some(size))
    });
    let work = |function: Function, emit: &mut (dyn FnMut(&mut Piece) -> Result<()> + Send)| {
        let listing = match function.listing(printer.target) {
            Ok(listing) => listing,
            Err(error) => return emit(&mut Piece::Fault(error)),
        };
        printer.function(&listing, |text| emit(&mut Piece::Text(text)))?;
        listing.faults().into_iter().try_for_each(|fault| emit(&mut Piece::Fault(fault)))
    };
    // Broken debug information is a fault of every function, and is told once.
    let mut told = HashSet::new();
    let sink = |piece: &mut Piece| match piece {
        Piece::Text(text) => report::print(text),
        Piece::Fault(fault) if told.insert(fault.clone()) => {
            report::error(fault);
            Ok(())
        }
        _ => Ok(()),
    };
    sqtt::for_each_in_order(jobs, AHEAD * rayon::current_num_threads() as u64, work, sink)
}
