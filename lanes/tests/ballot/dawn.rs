//! Validates each test shader and its WGSL output with Dawn, which is what Chrome compiles WGSL with.

use std::process::Command;

use gpu_lanes::ballot::to_wgsl;

use crate::{all_shaders, for_browsers, standard};

/// For each shader, "ok" or Dawn's first error.
fn verdicts(shaders: &[String]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/dawn/validate.js"));
    for (index, shader) in shaders.iter().enumerate() {
        let file = folder.path().join(format!("{index}.wgsl"));
        std::fs::write(&file, shader).unwrap();
        node.arg(file);
    }
    let output = node.output().expect("Node.js is not installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    let verdicts: Vec<_> =
        printed.lines().filter_map(|line| line.strip_prefix("verdict: ")).map(str::to_owned).collect();
    assert_eq!(verdicts.len(), shaders.len());
    verdicts
}

#[test]
#[ignore = "needs Dawn: run .ci/lanes"]
fn what_dawn_accepts_going_in_it_accepts_coming_out() {
    let shaders = all_shaders();
    let inputs: Vec<_> = shaders.iter().map(|(_, source)| source.clone()).collect();
    let outputs: Vec<_> = inputs.iter().map(|source| standard(source).code).collect();
    let verdicts = verdicts(&inputs).into_iter().zip(verdicts(&outputs));
    for ((name, _), (before, after)) in shaders.iter().zip(verdicts) {
        // Only naga takes a ballot without a predicate.
        assert_eq!(before == "ok", name != "no_predicate", "{name} going in: {before}");
        assert_eq!(after, "ok", "{name} coming out");
    }
}

#[test]
#[ignore = "needs Dawn: run .ci/lanes"]
fn dawn_accepts_chosen_override_values() {
    let source = "enable f16;
        override a = 1; override b: u32; override c = 2.0 * f32(a); override d = true; override e = 1h;
        const_assert true; fn types() { let all = array(a, 1i); _ = b + 1u; _ = c + 1f; _ = !d; _ = e + 1h; }";
    let mut options = for_browsers();
    let values = [("a", i32::MIN.into()), ("b", u32::MAX.into()), ("c", -1e30), ("d", 0.0), ("e", 65504.0)];
    options.overrides = values.map(|(name, value)| (name.to_owned(), value)).into();
    assert_eq!(verdicts(&[to_wgsl("a", source, &options).unwrap().code]), ["ok"]);
}

#[test]
#[ignore = "needs Dawn: run .ci/lanes"]
fn dawn_still_reports_the_authors_uniformity_errors() {
    let source = "enable subgroups;
        @compute @workgroup_size(64) fn main(@builtin(subgroup_invocation_id) lane: u32) {
            if lane < 9u { _ = subgroupBallot(true); }
        }";
    let [before, after] = verdicts(&[source.to_owned(), standard(source).code]).try_into().unwrap();
    assert!(before.starts_with("line 3: ") && before.contains("uniform control flow"), "{before}");
    assert_eq!(after, before);
}
