//! Compiles the MSL as C++ against a stand-in header, and runs it at every size from 1 to 64.
//!
//! This checks the logic, not that Apple's compiler accepts the text.

use std::fmt::Write;
use std::process::Command;

use gpu_lanes::ballot::naga::back::{msl, pipeline_constants::process_overrides};

use crate::cases::{CASES, Case, in_one_dimension};

/// naga's own MSL and the entry point's name in it.
fn untransformed(case: &Case) -> (String, String) {
    let module = crate::parse(&in_one_dimension(&case.untransformed()));
    let info = crate::validate(&module);
    let (module, info) = process_overrides(&module, &info, None, &Default::default()).unwrap();
    let options = msl::Options { lang_version: (2, 2), ..msl::Options::default() };
    let (code, names) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
    let index = module.entry_points.iter().position(|entry| entry.name == case.entry_point);
    (code, names.entry_point_names[index.unwrap()].clone().unwrap())
}

fn transformed(case: &Case) -> (String, String) {
    let msl = crate::msl(case.source).unwrap();
    let entry = msl.entry_points.into_iter().find(|entry| entry.name == case.entry_point);
    (msl.code, entry.unwrap().msl_name)
}

/// A namespace with the shader and `ballot(size)`, which runs it as invocation 0.
fn namespace(name: &str, (code, entry_point): (String, String)) -> String {
    let (_, signature) = code.split_once(&format!(" {entry_point}(\n")).unwrap();
    let parameters = signature.lines().take_while(|line| !line.starts_with(')'));
    let arguments: Vec<_> = parameters
        .map(|parameter| match parameter.split_once("device ") {
            Some((_, rest)) => format!("({}&)out", rest.split_once('&').unwrap().0),
            None if parameter.contains("[[threads_per_simdgroup]]") => "size".to_owned(),
            None => "{}".to_owned(),
        })
        .collect();
    format!(
        "namespace {name} {{\n{code}
        metal::uint4 ballot(unsigned size) {{
            metal::uint4 out[256];
            {entry_point}({});
            return out[0];
        }}}}\n",
        arguments.join(", ")
    )
}

fn program() -> String {
    let mut program = "#include <cstdio>\n#include <metal_stdlib>\n".to_owned();
    let mut ballots = String::new();
    for (index, case) in CASES.iter().enumerate() {
        program += &namespace(&format!("before{index}"), untransformed(case));
        program += &namespace(&format!("after{index}"), transformed(case));
        write!(ballots, "before{index}::ballot, after{index}::ballot, ").unwrap();
    }
    program
        + &format!(
            r#"int main() {{
                for (auto ballot : {{ {ballots} }})
                    for (unsigned size = 1; size <= 64; size++) {{
                        auto words = ballot(size);
                        printf("%08x%08x%08x%08x\n", words.w, words.z, words.y, words.x);
                    }}
            }}"#
        )
}

#[test]
fn the_msl_is_right_at_every_size_only_with_the_transform() {
    if Command::new("g++").arg("--version").output().is_err() {
        return crate::skip::skip("running the MSL as C++", "g++ is not installed");
    }
    let folder = tempfile::tempdir().unwrap();
    let (source, binary) = (folder.path().join("shaders.cpp"), folder.path().join("shaders"));
    std::fs::write(&source, program()).unwrap();
    let compiler = Command::new("g++")
        .args(["-std=c++17", "-w", "-fno-strict-aliasing", "-I"])
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/metal"))
        .args([source.as_os_str(), "-o".as_ref(), binary.as_os_str()])
        .output()
        .unwrap();
    assert!(compiler.status.success(), "{}", String::from_utf8_lossy(&compiler.stderr));

    let printed = String::from_utf8(Command::new(binary).output().unwrap().stdout).unwrap();
    let ballots: Vec<_> = printed.lines().map(|line| u128::from_str_radix(line, 16).unwrap()).collect();
    assert_eq!(ballots.len(), CASES.len() * 2 * 64);
    let right_sizes =
        |ballots: &[u128]| -> Vec<usize> { (1..=64).filter(|&size| ballots[size - 1] == (1 << size) - 1).collect() };
    for (case, ballots) in CASES.iter().zip(ballots.chunks(2 * 64)) {
        let (before, after) = ballots.split_at(64);
        assert_eq!(right_sizes(before), [64], "{} untransformed", case.name);
        assert_eq!(right_sizes(after), Vec::from_iter(1..=64), "{}", case.name);
    }
}
