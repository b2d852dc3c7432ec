//! Tests of the ballot transform. Those that run its WGSL are in the package `lavapipe/`.

#[path = "../support/cases.rs"]
mod cases;
mod input;
mod msl_as_cpp;
mod output;
#[path = "../support/skip.rs"]
mod skip;
mod transform;

use gpu_lanes::ballot::naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use gpu_lanes::ballot::naga::{Module, front};
use gpu_lanes::ballot::{Error, Msl, Options, Wgsl, to_msl, to_wgsl};

const MAIN: &str = "@compute @workgroup_size(1) fn main() { _ = subgroupBallot(true); }";

fn parse(source: &str) -> Module {
    front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)))
}

fn validate(module: &Module) -> ModuleInfo {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator.validate(module).unwrap()
}

fn msl(source: &str) -> Result<Msl, Error> {
    to_msl("test.wgsl", source, &Options::default())
}

/// Also checks that naga accepts the output.
fn wgsl(source: &str) -> Wgsl {
    let output = to_wgsl("test.wgsl", source, &Options::default()).unwrap();
    validate(&parse(&output.code));
    output
}
