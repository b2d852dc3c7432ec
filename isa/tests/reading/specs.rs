//! Compiles a small spec, and pins its tables and the message for each mistake in it.

use std::fs;

const SPEC: &str = "toy.toml";
const ROWS: &str = "rows/toy1.toml";
const CHILD_ROWS: &str = "rows/toy2.toml";

/// The tables or the errors, after `change` is given each file's name and text.
fn compile(change: impl Fn(&str, &str) -> String) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("rows")).unwrap();
    for name in [SPEC, ROWS, CHILD_ROWS] {
        let text = fs::read_to_string(format!("{}/tests/reading/toy/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        fs::write(folder.path().join(name), change(name, &text)).unwrap();
    }
    let prefix = format!("{}/", folder.path().display());
    sqtt_codegen::isa::compile(folder.path()).map_err(|errors| errors.to_string().replace(&prefix, ""))
}

#[test]
fn tables() {
    insta::assert_snapshot!(compile(|_, text| text.to_owned()).unwrap());
}

#[test]
fn crlf_and_a_byte_order_mark_change_nothing() {
    let saved_on_windows = compile(|_, text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(saved_on_windows, compile(|_, text| text.to_owned()));
}

#[test]
fn mistakes() {
    let mistakes = [
        (SPEC, "description =", "extends = \"toy\"\ndescription ="),
        (SPEC, "description =", "extends = \"toys\"\ndescription ="),
        (SPEC, "elf = 3", "elf = 2"),
        (SPEC, "elf = 3, same_as", "elf = 3, parent"),
        (SPEC, "parent = \"toy1\"", "parent = \"toy0\""),
        (SPEC, "toy1 = { elf = 1", "toy1 = { parent = \"toy2\", elf = 1"),
        (SPEC, "valu =", "value ="),
        (SPEC, "\"v_*\"", "[\"v_*\", \"s_*\"]"),
        (SPEC, "joins = \"vmcnt\"", "joins = \"vmcount\""),
        (SPEC, "106 =", "3 ="),
        (SPEC, "\"1011\"", "\"10x1\""),
        (SPEC, "\"1011\"", "\"0\""),
        (SPEC, "\"1011\"", "\"01\"\nwhen = \"30 == 1\""),
        (SPEC, "bytes = 4", "bytes = 6"),
        (SPEC, "\"16..19\"", "\"26..30\""),
        (SPEC, "\"17..25\"", "\"27..35\""),
        (SPEC, "\"17..25\"", "\"25..17\""),
        (SPEC, "\"0..9 == 250\"", "\"0..9 == 512\""),
        (SPEC, "forms = \"across\"", "forms = \"acros\""),
        (SPEC, "\"counts\"", "\"count\""),
        (SPEC, "{ decimal = ", "{ octal = "),
        (ROWS, "3 = ", "2 = "),
        (ROWS, "3 = ", "8 = "),
        (ROWS, "\"s_nop\"", "\"s nop\""),
        (ROWS, "across =", "along ="),
        (ROWS, "vdst:2", "vdest:2"),
        (ROWS, ":neg", ":abs"),
        (ROWS, "lane:left", "lane:\\n"),
        (CHILD_ROWS, "[0]", "[1]"),
    ];
    let message = |(file, right, wrong): (&str, &str, &str)| {
        let change = |name: &str, text: &str| text.replacen(right, wrong, usize::from(name == file));
        // The first error is the cause, and any others follow from it.
        let errors = compile(change).expect_err(wrong);
        format!("# {wrong:?}\n{}\n", errors.split("\n\n").next().unwrap().trim_end())
    };
    insta::assert_snapshot!(mistakes.map(message).join("\n"));
}
