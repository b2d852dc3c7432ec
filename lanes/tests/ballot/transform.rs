//! The transform on naga modules.

use gpu_lanes::ballot::naga::front::wgsl::{Frontend, Options};
use gpu_lanes::ballot::naga::{Module, back};
use gpu_lanes::ballot::{TransformError, mask_ballots};

use crate::cases::{CASES, in_one_dimension};
use crate::{MAIN, parse, validate, wgsl};

fn written(module: &Module) -> String {
    back::wgsl::write_string(module, &validate(module), back::wgsl::WriterFlags::empty()).unwrap()
}

fn assert_left_alone(source: &str) {
    let mut module = parse(source);
    assert_eq!(mask_ballots(&mut module), Ok(false), "{source}");
    assert_eq!(format!("{module:?}"), format!("{:?}", parse(source)));
}

#[test]
fn a_module_without_a_ballot_is_left_alone() {
    assert_left_alone("");
    assert_left_alone("@compute @workgroup_size(1) fn main() { _ = subgroupAdd(1u); }");
}

#[test]
fn a_second_run_changes_nothing() {
    for case in CASES {
        let mut module = parse(&in_one_dimension(&case.untransformed()));
        assert_eq!(mask_ballots(&mut module), Ok(true), "{}", case.name);
        validate(&module);
        let once = format!("{module:?}");
        assert_eq!(mask_ballots(&mut module), Ok(false), "{}", case.name);
        assert_eq!(format!("{module:?}"), once);

        assert_left_alone(&written(&module));
        assert_left_alone(&wgsl(&in_one_dimension(case.source)).code);
    }
}

#[test]
fn output_that_was_edited_is_masked_again() {
    let mut module = parse(MAIN);
    mask_ballots(&mut module).unwrap();
    let output = written(&module);
    for (old, new) in [
        ("return;", "_ = subgroupBallot(true);"),
        ("return;", "ballot_mask = vec4(~0u); _ = masked_ballot(true);"),
        ("    ballot_mask = ", "    _ = masked_ballot(true); ballot_mask = "),
        ("@compute", "@fragment fn added() { _ = masked_ballot(true); } @compute"),
        ("- 64u", "- 63u"),
        ("(max(subgroup_size, 96u) - 96u)", "subgroup_size"),
        ("subgroup_size)", "subgroup_invocation_id)"),
        (" & ", " | "),
    ] {
        let edited = output.replacen(old, new, 1);
        assert_ne!(edited, output);
        assert_eq!(mask_ballots(&mut parse(&edited)), Ok(true), "{edited}");
    }
}

#[test]
fn wgsl_output_that_was_edited_is_masked_again() {
    let output = wgsl(MAIN).code;
    for (old, new) in [
        ("_ = ", "_ = subgroupBallot(true); _ = "),
        ("_ = masked_ballot(subgroupBallot(true),", "let raw = subgroupBallot(true); _ = masked_ballot(raw,"),
        ("vote & (", "vote | ("),
        ("size >> 5u", "size >> 4u"),
        ("return vote", "if true { return vote; } return vote"),
    ] {
        let edited = output.replacen(old, new, 1);
        assert_ne!(edited, output);
        assert_eq!(mask_ballots(&mut parse(&edited)), Ok(true), "{edited}");
    }
}

#[test]
fn a_module_without_an_entry_point_gets_no_mask_that_nothing_sets() {
    assert_left_alone("fn vote() -> vec4<u32> { return subgroupBallot(true); }");
}

#[test]
fn a_ballot_that_nothing_calls_changes_no_entry_point() {
    let source = "
        fn uncalled() -> vec4<u32> { return subgroupBallot(true); }
        @compute @workgroup_size(1) fn main() {}
        @vertex fn place() -> @builtin(position) vec4<f32> { return vec4(0.0); }";
    let mut module = parse(source);
    assert_eq!(mask_ballots(&mut module), Ok(true));
    assert_eq!(format!("{:?}", module.entry_points), format!("{:?}", parse(source).entry_points));
    assert_left_alone(&wgsl(source).code);
}

#[test]
fn a_ballot_in_a_vertex_shader_is_an_error_that_changes_nothing() {
    let source = "
        fn vote() -> u32 { return subgroupBallot(true).x; }
        @vertex fn place() -> @builtin(position) vec4<f32> { return vec4(f32(vote())); }";
    let mut module = parse(source);
    let Err(TransformError::VertexStage { entry_point, ballot, .. }) = mask_ballots(&mut module) else {
        panic!("the ballot was accepted");
    };
    assert_eq!(entry_point, "place");
    assert!(source[ballot].starts_with("subgroupBallot"));
    assert_eq!(format!("{module:?}"), format!("{:?}", parse(source)));
}

#[test]
fn doc_comments_stay_with_their_functions() {
    let mut frontend = Frontend::new_with_options(Options { parse_doc_comments: true, ..Options::new() });
    let source = "/// a\nfn a() { _ = subgroupBallot(true); }\n/// b\nfn b() { a(); }\n@fragment fn shade() {}";
    let mut module = frontend.parse(source).unwrap();
    assert_eq!(mask_ballots(&mut module), Ok(true));
    let comments = &module.doc_comments.as_ref().unwrap().functions;
    assert_eq!(comments.len(), 2);
    for (&function, lines) in comments {
        let name = module.functions[function].name.as_ref().unwrap();
        assert_eq!(*lines, [format!("/// {name}")]);
    }
}
