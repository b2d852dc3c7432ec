use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use gpu_lanes::ballot::{EntryPoint, Error, MAX_SOURCE_BYTES, Options, to_msl, to_wgsl};

use crate::{Failure, report};

#[derive(Args)]
pub struct Arguments {
    /// A WGSL shader, or - for standard input
    file: PathBuf,
    /// The language to print
    #[arg(long, value_name = "LANGUAGE", ignore_case = true)]
    to: Language,
    /// Give an override, by name or @id, a number, true or false; may be repeated
    #[arg(long = "override", value_name = "NAME=VALUE", value_parser = parse_override)]
    overrides: Vec<(String, f64)>,
    /// The version of MSL to print [default: 2.2, which is also the lowest]
    #[arg(long, value_name = "VERSION", value_parser = parse_version)]
    msl_version: Option<(u8, u8)>,
    /// Print standard WGSL with `enable subgroups;`, for browsers, instead of WGSL for wgpu
    #[arg(long)]
    enable_subgroups: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    /// Metal Shading Language; the binding slots go to standard error
    Msl,
    /// WGSL
    Wgsl,
}

fn parse_override(text: &str) -> Result<(String, f64), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    let value = match value.trim() {
        "true" => Some(1.0),
        "false" => Some(0.0),
        number => number.parse().ok().filter(|value: &f64| value.is_finite()),
    };
    let value = value.ok_or("the value must be a decimal number, true or false")?;
    Ok((name.trim().to_owned(), value))
}

fn parse_version(text: &str) -> Result<(u8, u8), &'static str> {
    let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
    let version = major.parse().ok().zip(minor.parse().ok());
    version.filter(|&version| version >= (2, 2)).ok_or("expected a version from 2.2 on, as in 3.1")
}

pub fn run(arguments: Arguments, out: &mut impl Write) -> Result<(), Failure> {
    let mut options = Options::default();
    options.overrides = arguments.overrides;
    options.msl_version = arguments.msl_version.unwrap_or(options.msl_version);
    options.enable_subgroups = arguments.enable_subgroups;

    let name = printable(&arguments.file);
    let source = read(&arguments.file).map_err(|error| Failure::Input(format!("error: {name}: {error}")))?;
    let code = match arguments.to {
        Language::Msl => {
            let msl = to_msl(&name, &source, &options)?;
            msl.entry_points.iter().for_each(report_slots);
            msl.code
        }
        Language::Wgsl => {
            let wgsl = to_wgsl(&name, &source, &options)?;
            wgsl.notes.iter().for_each(|note| report(format!("note: {note}")));
            wgsl.code
        }
    };
    Ok(out.write_all(code.as_bytes())?)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Input(error.to_string())
    }
}

fn printable(path: &Path) -> String {
    let escaped = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    match path.to_str() {
        Some("-") => "<stdin>".to_owned(),
        _ => path.to_string_lossy().chars().map(escaped).collect(),
    }
}

fn read(path: &Path) -> io::Result<String> {
    let input: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path)?),
    };
    let mut bytes = Vec::new();
    input.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_SOURCE_BYTES {
        let cause = format!("the file is over the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
        return Err(io::Error::other(cause));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        io::Error::other(format!("line {line} is not UTF-8, the encoding of WGSL: save the file as UTF-8"))
    })
}

fn report_slots(entry: &EntryPoint) {
    let group = entry.workgroup_size.map(|[x, y, z]| format!(", in threadgroups of {x}x{y}x{z}"));
    report(format!("entry point {} is {}{}", entry.name, entry.msl_name, group.unwrap_or_default()));
    for binding in &entry.bindings {
        report(format!("  {:<16}{}", binding.slot, binding.resource));
    }
}
