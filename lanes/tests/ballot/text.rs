//! WGSL output is the author's text, edited in place.

use gpu_lanes::ballot::{Options, to_wgsl};
use insta::assert_snapshot;

use crate::{MAIN, all_shaders, for_browsers, msl, overriding, shaders_in, standard, wgsl};

/// The output without the helper at its end.
fn edited_part(code: &str) -> &str {
    code.split_once("\n// Added by gpu-lanes: clears").unwrap().0
}

#[test]
fn for_browsers_text_is_only_inserted_and_lines_keep_their_numbers() {
    for (name, source) in all_shaders() {
        let code = standard(&source).code;
        let edited = edited_part(&code);
        assert_eq!(edited.lines().count(), source.lines().count(), "{name}");
        for (before, after) in source.lines().zip(edited.lines()) {
            let mut kept = after.chars();
            assert!(before.chars().all(|c| kept.any(|kept| kept == c)), "{name}: {before} became {after}");
            let is_ours = after.contains("ballot_size") || after.contains("diagnostic(warning");
            assert!(after == before || is_ours, "{name}: {before} became {after}");
        }
    }
}

#[test]
fn only_the_way_to_a_ballot_is_edited() {
    let source = "\
        enable subgroups; // é\n\
        override side = 4u; override gain = side * 2;\n\
        fn scale(gain: u32)   ->u32{return gain ;}\t\n\
        @diagnostic(off, subgroup_uniformity) fn poll() -> u32 { return subgroupBallot( true ).x; }\n\
        @compute @workgroup_size(side * 2) fn pass2() { _ = scale(poll()); }\n\
        @compute @workgroup_size(1) fn pass3() { _ = scale(1); } // no line end";
    let expected = source
        .replace("fn poll()", "fn poll(ballot_size: u32)")
        .replace("subgroupBallot( true )", "masked_ballot(subgroupBallot( true ), ballot_size)")
        .replace("fn pass2()", "fn pass2(@builtin(subgroup_size) ballot_size: u32)")
        .replace("poll())", "poll(ballot_size))");
    let output = standard(source);
    assert_eq!(edited_part(&output.code), expected + "\n");
    assert_eq!(output.notes, [""; 0]);
}

#[test]
fn a_second_run_changes_nothing() {
    for (name, source) in all_shaders() {
        for options in [Options::default(), for_browsers()] {
            let once = to_wgsl(&name, &source, &options).unwrap().code;
            assert_eq!(to_wgsl(&name, &once, &options).unwrap().code, once, "{name}");
        }
    }
}

#[test]
fn a_ballot_that_was_added_to_the_output_is_masked() {
    let edited = wgsl(MAIN).code.replacen("_ = ", "_ = subgroupBallot(false); _ = ", 1);
    let code = wgsl(&edited).code;
    assert!(
        code.contains("let ballot_size_2 = ballot_size; _ = masked_ballot_2(subgroupBallot(false), ballot_size_2);")
    );
    assert!(code.contains("_ = masked_ballot(subgroupBallot(true), ballot_size);"));
}

#[test]
fn a_shader_without_a_ballot_keeps_its_text() {
    for source in [
        "// subgroupBallot\r\noverride a = 2; override b = a * a;\nfn f1() {}",
        &format!("fn subgroupBallot(p: bool) -> u32 {{ return 0u; }} {MAIN}"),
    ] {
        assert_eq!(wgsl(source).code, source);
    }
}

#[test]
fn the_directive_is_added_on_request() {
    for source in [MAIN, "fn f() {}"] {
        assert_eq!(standard(source).code, format!("enable subgroups;\n{}", wgsl(source).code));
    }
}

#[test]
fn an_authors_severity_for_uniformity_stands() {
    let source = "diagnostic(error, subgroup_uniformity); @fragment fn shade() { _ = subgroupBallot(true); }";
    assert_eq!(standard(source).code.matches("diagnostic").count(), 1);
}

#[test]
fn standard_forms_are_adapted_for_wgpu() {
    let mut transcript = String::new();
    for (name, source) in shaders_in("standard") {
        let output = to_wgsl(&name, &source, &Options::default()).unwrap();
        transcript += &format!("== {name}\n{}\n{}\n", output.notes.join("\n"), edited_part(&output.code));
        // naga's verdict is the one that the notes predict.
        let is_rejected = output.notes.iter().any(|note| note.starts_with("wgpu rejects"));
        assert_eq!(crate::try_validate(&crate::parse(&output.code)).is_none(), is_rejected, "{name}");
    }
    assert_snapshot!(transcript);
}

#[test]
fn what_naga_lacks_is_masked_as_wgsl_and_named_as_a_limit_for_msl() {
    let mut messages = String::new();
    for (name, source) in shaders_in("gaps") {
        let output = standard(&source);
        assert!(output.code.contains("masked_ballot(subgroupBallot("), "{name}");
        messages += &format!("== {name}\n{}\n{}\n", output.notes.join("\n"), msl(&source).unwrap_err());
    }
    assert_snapshot!(messages);
}

#[test]
fn a_chosen_value_becomes_the_default() {
    for (declaration, value, expected) in [
        ("override n = 4u;", 8.0, "override n: u32 = 8;"),
        ("@id(3) override n : i32 ; // why", -2.7, "@id(3) override n : i32 = -2 ; // why"),
        ("override n: f32 = select(1.0, 2.0, m == 1);", 3.0, "override n: f32 = 3.0;"),
        ("override n = m >= 1;", 0.0, "override n: bool = false;"),
    ] {
        let shader = |declaration| format!("override m: i32; {declaration}\n@fragment fn f() {{ _ = n; _ = m; }}");
        assert_eq!(to_wgsl("a", &shader(declaration), &overriding("n", value)).unwrap().code, shader(expected));
    }
}

#[test]
fn a_value_that_breaks_the_shader_is_refused() {
    let source = "override n = 4u; @compute @workgroup_size(n) fn main() {}";
    let error = |value| to_wgsl("a", source, &overriding("n", value)).unwrap_err().to_string();
    assert_eq!(error(-1.0), "error: a: the override `n` cannot hold -1.0");
    assert_eq!(error(f64::NAN), "error: a: the override `n` cannot hold NaN");
    assert!(error(0.0).starts_with("error: a: cannot resolve the overrides"), "{}", error(0.0));
}

#[test]
fn a_hidden_built_in_that_added_code_needs_is_named() {
    for (hiding, name) in [("alias u32 = i32;", "u32"), ("fn subgroupExclusiveAdd() {}", "subgroupExclusiveAdd")] {
        let source = format!("{hiding} {}", MAIN.replace("true", "subgroupElect()"));
        let error = to_wgsl("a", &source, &Options::default()).unwrap_err().to_string();
        assert!(error.ends_with(&format!("needs the built-in `{name}`, which this hides: rename it")), "{error}");
    }
}

/// Past a gap, naga has not checked the text that is edited.
#[test]
fn damaged_shaders_cause_no_panic() {
    let mut random = fastrand::Rng::with_seed(18);
    let pieces = ["(", ")", "{", "}", "<", ">", ",", ";", ":", "@", "fn ", "var", "struct ", "alias ", "/*", "é", ""];
    for (_, source) in all_shaders() {
        for start in ["", "enable subgroup_size_control;"].repeat(8) {
            let mut text = source.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..=text.len());
                let end = if random.u8(..8) == 0 { text.len() } else { text.len().min(at + random.usize(..9)) };
                if text.get(at..end).is_some() {
                    text.replace_range(at..end, random.choice(pieces).unwrap());
                }
            }
            if let Err(error) = to_wgsl("a", &format!("{start}{text}"), &Options::default()) {
                assert!(!error.to_string().contains("internal error"), "{start}{text}");
            }
        }
    }
}
