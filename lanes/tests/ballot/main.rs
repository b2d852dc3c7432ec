//! Tests of the ballot transform. Those that run its WGSL are in the package `lavapipe/`.

#[path = "../support/cases.rs"]
mod cases;
mod dawn;
mod input;
mod msl_as_cpp;
mod output;
#[path = "../support/skip.rs"]
mod skip;
mod text;
mod transform;

use std::path::Path;

use gpu_lanes::ballot::naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use gpu_lanes::ballot::naga::{Module, front};
use gpu_lanes::ballot::{Error, Msl, Options, Wgsl, to_msl, to_wgsl};

const MAIN: &str = "@compute @workgroup_size(1) fn main() { _ = subgroupBallot(true); }";

fn parse(source: &str) -> Module {
    front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)))
}

fn try_validate(module: &Module) -> Option<ModuleInfo> {
    Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module).ok()
}

fn validate(module: &Module) -> ModuleInfo {
    Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module).unwrap()
}

/// The name and the text of each shader in a folder of `tests/shaders`.
fn shaders_in(folder: &str) -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shaders").join(folder);
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    paths.iter().map(|path| (name(path), std::fs::read_to_string(path).unwrap())).collect()
}

fn all_shaders() -> Vec<(String, String)> {
    let mut shaders: Vec<_> = cases::CASES.iter().map(|case| (case.name.to_owned(), case.source.to_owned())).collect();
    shaders.dedup();
    shaders.push(("resources".to_owned(), include_str!("../shaders/resources.wgsl").to_owned()));
    shaders.extend(shaders_in("standard"));
    shaders.extend(shaders_in("gaps"));
    shaders
}

fn overriding(name: &str, value: f64) -> Options {
    let mut options = Options::default();
    options.overrides.push((name.to_owned(), value));
    options
}

fn for_browsers() -> Options {
    let mut options = Options::default();
    options.enable_subgroups = true;
    options
}

fn standard(source: &str) -> Wgsl {
    to_wgsl("test.wgsl", source, &for_browsers()).unwrap()
}

fn msl(source: &str) -> Result<Msl, Error> {
    to_msl("test.wgsl", source, &Options::default())
}

/// The output for wgpu, once naga has accepted it.
fn wgsl(source: &str) -> Wgsl {
    let output = to_wgsl("test.wgsl", source, &Options::default()).unwrap();
    validate(&parse(&output.code));
    output
}
