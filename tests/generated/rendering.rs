//! `show`, `diff` and the manual's pages on specs.

use std::path::Path;
use std::{env, fs};

use sqtt_codegen::Format;

use crate::{compile, shipped, with_base};

const CHILD: &str = r#"
extends = "base"
description = "Has <b>markup</b> | a [link](https://example.com),\n```\nand `code` with an escape: \u001b[2J"
remove = "START"
header.version = 2

[tokens.LONG]
kind = "OP"
pattern = 0b1010
prefix = 4
bits = 128
time = "4..6"
fields.flag = { bits = 6, description = "*Not* emphasis." }
fields.first_half_of_a_very_long_payload = "8..68"
fields.second_half_of_a_very_long_payload = "68..120"
fields.checksum_of_the_payload = "120..128"

[tokens.MISC]
like = "MISC"
bits = 28
fields.kind = "16..20"
"#;

#[test]
fn show() {
    insta::assert_snapshot!(compile(CHILD).unwrap().0.show(Format::Text));
}

#[test]
fn diff() {
    let base = with_base().add_builtin("base").compile().unwrap().generations.remove(0);
    let child = compile(CHILD).unwrap().0;
    insta::assert_snapshot!(base.diff(&child, Format::Text) + "\n" + &base.diff(&child, Format::Markdown));
    assert!(child.diff(&child, Format::Text).ends_with("No differences.\n"));
}

#[test]
fn descriptions_stay_text() {
    let child = compile(CHILD).unwrap().0;
    let expected =
        r"Has \<b\>markup\</b\> \| a \[link\](https\://example.com), \`\`\` and \`code\` with an escape: \\u{1b}\[2J";
    assert!(child.show(Format::Markdown).lines().any(|line| line == expected));
    assert!(child.to_rust().contains(r"/// \*Not\* emphasis. Bit 6."));
}

const INTRODUCTION: &str = "\
# Token reference

This page is generated from `specs/`; `INSTA_UPDATE=always cargo test -p sqtt --test generated` rewrites it.

A token's key is its first 8 bits. Keys and drawings have the first bit on the right, and `x` matches either value. Bit
ranges are half-open: `4..7` is bits 4, 5 and 6. A generation that extends another shows only how it differs, and
draws the rows that it states; `sqtt spec show NAME` shows all of it.

";

#[test]
fn the_token_reference_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/tokens.md");
    let current = INTRODUCTION.to_owned() + &shipped().reference(Format::Markdown);
    if env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&path, &current).unwrap();
    }
    let is_current = fs::read_to_string(&path).unwrap() == current;
    assert!(is_current, "docs/tokens.md is stale: run `INSTA_UPDATE=always cargo test -p sqtt --test generated`");
}

#[test]
fn the_manuals_example_specs_compile() {
    use sqtt::generations::{gfx10, gfx11, gfx12};

    let example = |page: &'static str| page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let guide = example(include_str!("../../docs/adding-a-generation.md"));
    let reference = format!("extends = 'gfx12'\n{}", example(include_str!("../../docs/spec-format.md")));
    let mut specs = sqtt_codegen::Specs::new();
    [gfx10::ARCH, gfx11::ARCH, gfx12::ARCH].iter().for_each(|arch| _ = specs.builtin(arch.name(), arch.spec()));
    specs.builtin("guide", guide).add_builtin("guide").builtin("reference", &reference).add_builtin("reference");
    assert_eq!(specs.compile().unwrap().warnings.to_string(), "");
}
