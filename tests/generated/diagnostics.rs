//! Pins each message. A new file in `bad_specs/` or `doubtful_specs/` is a new test.

use std::fs;

use crate::{compile, with_base};

#[test]
fn bad_specs() {
    insta::glob!("bad_specs/*.toml", |path| {
        let path = path.strip_prefix(fs::canonicalize(env!("CARGO_MANIFEST_DIR")).unwrap()).unwrap();
        insta::assert_snapshot!(with_base().add_file(path).compile().unwrap_err());
    });
}

#[test]
fn doubtful_specs() {
    insta::glob!("doubtful_specs/*.toml", |path| {
        let path = path.strip_prefix(fs::canonicalize(env!("CARGO_MANIFEST_DIR")).unwrap()).unwrap();
        insta::assert_snapshot!(with_base().add_file(path).compile().unwrap().warnings);
    });
}

#[test]
fn saying_what_is_meant_ends_each_warning() {
    for body in [
        "tokens.THERMAL = { pattern = 0b1100, prefix = 4, bits = 24, replaces = 'START' }",
        "tokens.THERMAL = { pattern = 0b1100, prefix = 4, bits = 24 }\nremove = 'START'",
        "tokens.THERMAL = { pattern = 0b111000, prefix = 6, bits = 24, replaces = ['TIME'] }",
        "tokens.START = { like = 'START', pattern = 0b0011 }\nremove = 'START'",
        "remove = 'MISC'\nroles.loss = false",
    ] {
        assert_eq!(compile(&format!("extends = 'base'\n{body}")).unwrap().1.to_string(), "", "{body}");
    }
}

#[test]
fn crlf_and_a_byte_order_mark_change_nothing() {
    let saved_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let good =
        include_str!("fixtures/base.toml").replace("version = ", "version = 2").replace("for tests", "für Tests");
    assert_eq!(compile(&saved_on_windows(&good)).unwrap().0.to_rust(), compile(&good).unwrap().0.to_rust());
    let bad = include_str!("bad_specs/misspelt_keys.toml");
    assert_eq!(compile(&saved_on_windows(bad)).unwrap_err().to_string(), compile(bad).unwrap_err().to_string());
}

#[test]
fn files_that_cannot_be_specs_are_named_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |name: &str, bytes: Option<&[u8]>| {
        let path = folder.path().join(name);
        bytes.inspect(|bytes| fs::write(&path, bytes).unwrap());
        let message = with_base().add_file(&path).compile().unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
        message
    };
    assert!(refusal("latin1.toml", Some(b"unit = 4\n# caf\xe9\n")).contains("line 2 is not UTF-8"));
    assert!(refusal("utf16.toml", Some(b"\xff\xfeu\0n\0")).contains("line 1 is not UTF-8"));
    assert!(refusal("huge.toml", Some(&[b'\n'; (1 << 20) + 1])).contains("at most 1 MiB"));
    assert!(refusal("old-mac.toml", Some(b"unit = 4\rtime_scale = 2\r")).contains("carriage return alone"));
    assert!(refusal("absent.toml", None).contains("os error 2"));
}

#[test]
fn limits_are_refused_just_past_them() {
    let rows = |count: u32| -> String {
        (0..count).map(|key| format!("[tokens.T{key}]\npattern = {key}\nprefix = 8\nbits = 8\n")).collect()
    };
    compile(&rows(255)).unwrap();
    assert!(compile(&rows(256)).unwrap_err().to_string().contains("at most 255 rows"));

    let chain = |ancestors: u32| {
        let mut specs = with_base();
        specs.builtin("g1", "extends = 'base'");
        (2..=ancestors).for_each(|link| _ = specs.builtin(&format!("g{link}"), &format!("extends = 'g{}'", link - 1)));
        specs.add_builtin(&format!("g{ancestors}")).compile()
    };
    chain(32).unwrap();
    assert!(chain(33).unwrap_err().to_string().contains("at most 32 ancestors"));

    let deep = format!("unit = {}{}", "[".repeat(100_000), "]".repeat(100_000));
    assert!(compile(&deep).is_err());
}

/// Each line of a spec in turn is dropped, cut short or given another value. It then compiles or is refused.
#[test]
fn no_slip_of_the_pen_panics() {
    const VALUES: [&str; 9] = ["0", "-1", "128", "false", "[]", "{}", "\"0..64\"", "\"é\"", "\"NOP\""];
    let lines: Vec<&str> = include_str!("fixtures/base.toml").lines().collect();
    let (mut passed, mut refused) = (0, 0);
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !line.is_empty()) {
        let values = line.split_once(" = ").into_iter().flat_map(|(key, _)| VALUES.map(|new| format!("{key} = {new}")));
        for slip in values.chain([String::new(), format!("{}é", &line[..line.len() / 2])]) {
            let text = [&lines[..index], &[&slip], &lines[index + 1..]].concat().join("\n");
            match sqtt_codegen::Specs::new().builtin("slip", &text).add_builtin("slip").compile() {
                Ok(compiled) => {
                    let generation = &compiled.generations[0];
                    assert!(generation.to_rust().contains("ARCH"));
                    assert!(generation.show(sqtt_codegen::Format::Text).starts_with("slip"));
                    passed += 1;
                }
                Err(report) => {
                    assert!(report.to_string().contains("slip.toml:"), "{report}");
                    refused += 1;
                }
            }
        }
    }
    assert!(passed > 50 && refused > 200, "{passed} passed and {refused} were refused");
}
