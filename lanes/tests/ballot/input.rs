//! WGSL as people write it, as they get it wrong, and at the limits.

use gpu_lanes::ballot::MAX_SOURCE_BYTES;
use insta::assert_snapshot;

use crate::{MAIN, msl, wgsl};

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    for body in [MAIN, "fn no_ballot() {}"] {
        let clean = format!("enable subgroups;\n// A comment\n{body}\n");
        for saved in [format!("\u{feff}{clean}"), clean.replace('\n', "\r\n"), clean.replace('\n', "\r")] {
            assert_eq!(wgsl(&saved).code, wgsl(&clean).code, "{saved:?}");
        }
    }
}

#[test]
fn subgroups_may_be_enabled_in_any_way() {
    let body = format!("var<private> h: f16; fn subgroups() {{}} {MAIN}");
    let expected = wgsl(&format!("enable f16; {body}")).code;
    for directives in [
        "enable f16, subgroups;",
        "enable subgroups,f16;",
        "enable clip_distances, subgroups, f16,;",
        "enable subgroups,; enable f16; enable subgroups, subgroups;",
        "// enable x;\n/* /* é */ enable y; */ enable/* ; */subgroups // ;\n\t;enable\u{2028}f16;",
    ] {
        assert_eq!(wgsl(&format!("{directives} {body}")).code, expected, "{directives}");
    }
}

#[test]
fn other_directives_are_kept() {
    let kept = "requires pointer_composite_access;\ndiagnostic(off, subgroup_uniformity);\n";
    let code = wgsl(&format!("{kept}enable subgroups;\n{MAIN}")).code;
    assert_eq!(code, format!("{kept}{}", wgsl(MAIN).code));
}

#[test]
fn lost_diagnostic_attributes_are_reported() {
    let output = wgsl(&format!("@diagnostic(off, subgroup_uniformity) {MAIN}"));
    assert!(!output.code.contains("diagnostic") && output.notes[0].starts_with("@diagnostic attributes are lost"));
}

#[test]
fn diagnostics() {
    let shaders = [
        "\u{feff}enable subgroups;\r\nfn f() {\r\n    let a = 1 +;\r\n}",
        "enable subgroups, f61;",
        "enable subgroups\nfn f() {}",
        "enable subgroups;\nfn f() -> u32 {\n    if true { return 1u; }\n}",
        "// \u{1b}[2J \u{1}é\nfn f() { \u{1b} }",
        "\n@fragment fn shade(@builtin(vertex_index) index: u32) {}",
        "override size: u32;\n@compute @workgroup_size(size) fn main() {}",
        "fn vote() -> u32 { return subgroupBallot(true).x; }\n\
         @vertex fn place() -> @builtin(position) vec4<f32> { return vec4(f32(vote())); }",
    ];
    let errors = shaders.map(|shader| msl(shader).unwrap_err().to_string());
    assert_snapshot!(errors.join("\n\n"));
}

fn in_main(body: &str) -> String {
    format!("var<private> v: vec4<u32>; @compute @workgroup_size(1) fn main() {{ {body} }}")
}

/// Shaders that make naga recurse along `n` operators, and along a quarter as many branches.
fn chains(n: usize) -> [String; 3] {
    [
        format!("v = {}subgroupBallot(true);", "~".repeat(n)),
        format!("v = subgroupBallot(true){};", ".yzwx".repeat(n)),
        format!("{}{{ v = subgroupBallot(true); }}", "if true {} else ".repeat(n / 4)),
    ]
    .map(|body| in_main(&body))
}

fn calls(depth: usize) -> String {
    let callers: String = (0..depth).map(|i| format!("fn f{i}() {{ f{}(); }}\n", i + 1)).collect();
    format!("{}{callers} fn f{depth}() {{ _ = subgroupBallot(true); }}", in_main("f0();"))
}

#[test]
fn long_chains_within_the_limits_fit_the_stack() {
    for shader in chains(4085).iter().chain([&calls(1000)]) {
        assert!(msl(shader).unwrap().code.contains("[[threads_per_simdgroup]]"));
    }
}

#[test]
fn shaders_past_the_limits_are_refused() {
    let refused = |shader: &str, cause: &str| {
        let error = msl(shader).unwrap_err().to_string();
        assert!(error.starts_with("error: test.wgsl:") && error.contains(cause), "{error:.200}");
    };
    for shader in chains(4100) {
        refused(&shader, "more than 4096 operators or 1024 `else` branches");
    }
    let half = "+v".repeat(3000);
    refused(&in_main(&format!("v = (v{half}){half};")), "more than 4096 operators");
    refused(&in_main(&format!("v = v{half} + array<vec4u, 1>(v)[0]{half};")), "more than 4096 operators");
    for open in ["(", "{", "a["] {
        refused(&in_main(&open.repeat(100_000)), "more than 190 brackets");
    }
    let aliases: String = (0..256).map(|i| format!("alias T{i} = array<T{}, 1>;", i + 1)).collect();
    refused(&format!("{aliases} alias T256 = u32; var<private> v: T0;"), "nest more than 255 deep");
    refused(&calls(8192), "more than 8192 module-scope declarations");
    refused(&in_main(&"v = v;".repeat(50_000)), "more than 200000 tokens");
    refused(&" ".repeat(MAX_SOURCE_BYTES + 1), "over the limit of 4 MiB");
}

#[test]
fn long_lists_are_not_taken_for_chains() {
    let table = format!("const table = array({});", "-1 << 3,".repeat(2000));
    let shader = table + &in_main(&"if true {} else {}".repeat(2000));
    assert_eq!(wgsl(&shader).code, shader);
}
