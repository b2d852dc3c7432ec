//! WGSL as people write it, as they get it wrong, and at the limits.

use gpu_lanes::ballot::{MAX_SOURCE_BYTES, Options, to_wgsl};
use insta::assert_snapshot;

use crate::{MAIN, msl, standard, wgsl};

#[test]
fn line_ends_are_kept_and_a_byte_order_mark_is_dropped() {
    for body in [MAIN, "fn no_ballot() {}"] {
        let clean = format!("enable subgroups;\n// A comment\n{body}\n");
        assert_eq!(wgsl(&format!("\u{feff}{clean}")).code, wgsl(&clean).code);
        for line_end in ["\r\n", "\r"] {
            let saved = clean.replace('\n', line_end);
            assert_eq!(wgsl(&saved).code, wgsl(&clean).code.replace('\n', line_end));
            assert_eq!(msl(&saved).unwrap().code, msl(&clean).unwrap().code);
        }
    }
}

#[test]
fn subgroups_may_be_enabled_in_any_way() {
    let body = format!("var<private> h: f16; fn subgroups() {{}} {MAIN}");
    for directives in [
        "enable f16, subgroups;",
        "enable subgroups,f16;",
        "enable clip_distances, subgroups, f16,;",
        "enable subgroups,; enable f16; enable subgroups, subgroups;",
        "// enable x;\n/* /* é */ enable y; */ enable/* ; */subgroups // ;\n\t;enable\u{2028}f16;",
    ] {
        let source = format!("{directives} {body}");
        assert!(wgsl(&source).notes[0].starts_with("`enable subgroups;` is left out"), "{directives}");
        assert!(standard(&source).code.starts_with(directives), "{directives}");
    }
}

#[test]
fn other_directives_are_kept() {
    let kept = "requires pointer_composite_access;\ndiagnostic(off, subgroup_uniformity);\n";
    let code = wgsl(&format!("{kept}enable subgroups;\n{MAIN}")).code;
    assert_eq!(code, format!("{kept}\n{}", wgsl(MAIN).code));
}

#[test]
fn a_ballot_without_an_entry_point_is_refused() {
    let source = "fn count(p: bool) -> u32 {\n    return countOneBits(subgroupBallot(p).x);\n}";
    let error = msl(source).unwrap_err();
    assert!(error.to_string().starts_with("error: test.wgsl:2:25: this ballot cannot be masked"), "{error}");
    assert_eq!(to_wgsl("test.wgsl", source, &Options::default()).unwrap_err(), error);
}

#[test]
fn a_function_may_end_in_a_loop_that_only_return_leaves() {
    for rest in ["", "_ = 1;"] {
        let source = format!("fn f(a: u32) -> u32 {{ loop {{ if a > 1 {{ return a; }} }} {rest} }}");
        assert!(msl(&source).unwrap().code.contains("return a;"));
    }
}

#[test]
fn diagnostics() {
    let shaders = [
        "\u{feff}enable subgroups;\r\nfn f() {\r\n    let a = 1 +;\r\n}",
        "enable subgroups, f61;",
        "enable subgroups\nfn f() {}",
        "enable subgroups;\nfn f() -> u32 {\n    if true { return 1u; }\n}",
        "// \u{1b}[2J \u{1}é\nfn f() { \u{1b} }",
        "fn f() -> u32 {\r    loop { if true { break; } }\r}",
        "requires subgroup_idd;",
        "fn f() { _ = subgroupShuffle(1u, 2.0); }",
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

fn else_ifs(count: usize, last: &str) -> String {
    format!("{}{{ {last} }}", "if v.x <= 1u {} else ".repeat(count))
}

/// A condition with this many operators, which are of one and two characters, among other punctuation.
fn condition(operators: usize) -> String {
    let terms = ["v.x == 1u || ", "f32(v[1]) >= 1.5e-3 || ", "vec2<u32>(v.xy).y != 0x1eu || "];
    // These terms have six operators. An unoptimised naga is slow on `||`, so the rest are of a cheaper kind.
    let sum = "+ b ".repeat(operators - 7);
    format!("let b = v.x; if {}subgroupBallot(true).x {sum} != 0u {{}}", terms.concat())
}

fn calls(depth: usize) -> String {
    let callers: String = (0..depth).map(|i| format!("fn f{i}() {{ f{}(); }}\n", i + 1)).collect();
    format!("{}{callers} fn f{depth}() {{ _ = subgroupBallot(true); }}", in_main("f0();"))
}

#[test]
fn shaders_at_the_limits_are_translated() {
    // Every kind of chain at its longest, one inside the other.
    let deepest = format!("v = {}subgroupBallot(true){};", "~".repeat(4096), ".yzwx".repeat(4096));
    // With `main`'s braces, 190 brackets, and the 127 blocks that WGSL allows.
    let brackets = format!("v = {}subgroupBallot(true){};", "abs(".repeat(188), ")".repeat(188));
    let blocks = format!("{}v = subgroupBallot(true);{}", "if true {".repeat(126), "}".repeat(126));
    let bodies = [else_ifs(1024, &deepest), condition(4096), brackets, blocks];
    for shader in bodies.map(|body| in_main(&body)).iter().chain([&calls(1000)]) {
        assert!(msl(shader).unwrap().code.contains("[[threads_per_simdgroup]]"));
        assert!(standard(shader).code.contains("masked_ballot(subgroupBallot(true), ballot_size)"));
    }
}

#[test]
fn only_msl_has_a_limit_on_entry_points() {
    let shader: String = (0..1025).map(|i| MAIN.replace("main", &format!("pass{i}")) + "\n").collect();
    let error = msl(&shader).unwrap_err().to_string();
    assert!(error.starts_with("error: test.wgsl:1025:32: gpu-lanes writes MSL for no more than 1024"), "{error}");
    assert_eq!(standard(&shader).code.matches("masked_ballot(subgroupBallot").count(), 1025);
}

#[test]
fn shaders_past_the_limits_are_refused() {
    let refused = |shader: &str, cause: &str| {
        let error = msl(shader).unwrap_err().to_string();
        assert!(error.starts_with("error: test.wgsl:") && error.contains(cause), "{error:.200}");
    };
    refused(&in_main(&condition(4097)), "more than 4096 operators");
    refused(&in_main(&format!("v = v{};", ".yzwx".repeat(4097))), "more than 4096 members");
    refused(&in_main(&format!("v = 1u{};", ".x".repeat(5000))), "more than 4096 members");
    refused(&in_main(&else_ifs(1025, "")), "more than 1024 `else`");
    refused(&in_main(&else_ifs(600, &else_ifs(600, ""))), "more than 1024 `else`");
    let half = "+v".repeat(3000);
    refused(&in_main(&format!("v = (v{half}){half};")), "more than 4096 operators");
    refused(&in_main(&format!("v = v{half} + array<vec4u, 1>(v)[0]{half};")), "more than 4096 operators");
    refused(&in_main(&format!("_ = v{};", "<v".repeat(5000))), "more than 4096 operators");
    for open in ["(", "{", "a["] {
        refused(&in_main(&open.repeat(100_000)), "more than 190 brackets");
    }
    let aliases: String = (0..256).map(|i| format!("alias T{i} = array<T{}, 1>;", i + 1)).collect();
    refused(&format!("{aliases} alias T256 = u32; var<private> v: T0;"), "nest more than 255 deep");
    refused(&calls(8192), "more than 8192 module-scope declarations");
    refused(&in_main(&"v = v;".repeat(50_000)), "more than 200000 tokens");
    refused(&in_main(&"_ = b || b;".repeat(20_000)), "more than 200000 tokens");
    let functions = |count, body: &str| (0..count).map(|i| format!("fn f{i}() {{{body}}}")).collect::<String>();
    refused(&functions(2, &";".repeat(160_000)), "split the longest functions");
    refused(&functions(100, &";".repeat(10_000)), "more than 1000000 tokens in one file");
    refused(&" ".repeat(MAX_SOURCE_BYTES + 1), "over the limit of 4 MiB");
}

#[test]
fn the_msl_of_an_else_chain_grows_with_its_length() {
    let bytes = |branches| msl(&in_main(&else_ifs(branches, ""))).unwrap().code.len();
    assert!(bytes(400) < 3 * bytes(200));
}

/// `c0` as `first`, and then `count` constants that are each `step`, with the one before in place of `$`.
fn constant_chain(first: &str, step: &str, count: usize) -> Vec<String> {
    let later = (0..count).map(|i| format!("const c{} = {};", i + 1, step.replace('$', &format!("c{i}"))));
    [format!("const c0 = {first};")].into_iter().chain(later).collect()
}

#[test]
fn constants_that_multiply_are_refused() {
    let refused = |shader: &str| {
        let error = msl(shader).unwrap_err();
        assert!(error.to_string().contains("no more than 2000000 values in constants"), "{error:.200}");
        assert_eq!(to_wgsl("test.wgsl", shader, &Options::default()).unwrap_err(), error);
    };
    for step in ["array($, $)", "array(($), (($)),)", "array(array($[0], $[0]))", "array(array($, $)[1], $)"] {
        let mut chain = constant_chain("array(1)", step, 100);
        refused(&chain.concat());
        refused(&in_main(&chain.concat()));
        chain.reverse();
        refused(&chain.concat());
    }
    let struct_step = |i| format!("struct S{0} {{ a: S{i}, b: S{i} }} const c{0} = S{0}(c{i}, c{i});", i + 1);
    refused(&format!("alias S0 = u32; const c0 = 1u; {}", (0..26).map(struct_step).collect::<String>()));
    refused(&(constant_chain("1u", "array($, $)", 12).concat() + &in_main(&"_ = c12[0];".repeat(300))));
}

#[test]
fn constants_that_keep_their_size_are_translated() {
    for (first, step) in [
        ("1u", "$ ^ $ | $"),
        ("1.0", "max($, $)"),
        ("vec2(1, 2)", "vec2($.y, $.x)"),
        ("mat2x2f()", "$ + $"),
        ("array(1, 2, 3)", "array($[1], $[2], $[0])"),
        ("array(array(1, 2), array(3, 4))", "array(array($[0][1], $[1][0]), array($[1][1], $[0][0]))"),
    ] {
        let shader = constant_chain(first, step, 100).concat();
        assert_eq!(wgsl(&shader).code, shader);
    }
    let table = format!("const table = array({});", "1u,".repeat(256));
    assert!(msl(&(table + &in_main(&"v.x = table[v.x];".repeat(1000)))).is_ok());
}

#[test]
fn faulty_constants_get_the_message_for_their_fault() {
    for shader in ["const", "const a", "const a = (", "const a = array(a, a);", "const a = b; const b = array(a, a);"] {
        let error = msl(shader).unwrap_err().to_string();
        assert!(error.contains("test.wgsl:1:") && !error.contains("gpu-lanes"), "{error}");
    }
}

#[test]
fn msl_without_end_is_refused() {
    // A long name fills the text in few steps.
    let name = "A".repeat(1 << 16);
    let doublings: String = (0..12).map(|i| format!("const c{} = array(c{i}, c{i});", i + 1)).collect();
    let shader = format!("struct {name} {{ a: u32 }} const c0 = {name}(1u); {doublings}");
    assert_eq!(msl(&shader).unwrap_err().to_string(), "error: test.wgsl: gpu-lanes writes no more than 64 MiB of MSL");
}

#[test]
fn a_function_with_no_room_for_the_size_is_named() {
    let shader = |count| {
        let parameters: String = (0..count).map(|i| format!("p{i}: vec2<u32>, ")).collect();
        to_wgsl("a", &format!("fn f({parameters}) {{ _ = subgroupBallot(true); }} {MAIN}"), &Options::default())
    };
    assert!(shader(254).unwrap().code.contains("p253: vec2<u32>, ballot_size: u32"));
    assert!(shader(255).unwrap_err().to_string().starts_with("error: a:1:4: gpu-lanes must pass the subgroup size"));
}

#[test]
fn a_table_that_is_too_long_for_naga_is_named_as_a_limit() {
    let shader = format!("const table = array({}); {MAIN}", "1u,".repeat(2048));
    assert!(standard(&shader).code.contains("masked_ballot(subgroupBallot("));
    let error = msl(&shader).unwrap_err().to_string();
    assert!(error.contains("gpu-lanes cannot translate an array written with more than 2,047"), "{error}");
}

#[test]
fn long_lists_are_not_taken_for_chains() {
    let table = format!("const table = array({});", "-1 << 3,".repeat(2000));
    let shader = table + &in_main(&"if true {} else {}".repeat(2000));
    assert_eq!(wgsl(&shader).code, shader);
}
