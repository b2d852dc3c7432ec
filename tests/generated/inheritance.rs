//! What a spec takes from its parent, seen as the difference between the two.

use std::fs;

use sqtt::Arch;
use sqtt_codegen::{Format, Specs};

use crate::{compile, with_base};

/// The warnings, and the lines of the diff from `base`, with single spaces.
fn changes(body: &str) -> (String, Vec<String>) {
    let base = with_base().add_builtin("base").compile().unwrap().generations.remove(0);
    let (child, warnings) = compile(&format!("extends = 'base'\n{body}")).unwrap();
    let diff = base.diff(&child, Format::Markdown);
    let is_change = |line: &&str| line.starts_with('|') && !line.contains("| Before |") && !line.contains("---");
    let lines = diff.lines().filter(is_change).map(|line| line.trim_matches(['|', ' ']).to_owned());
    (warnings.to_string(), lines.collect())
}

/// Checks all that changes but the numbers that are never inherited.
#[track_caller]
fn assert_changes(body: &str, expected: &[&str]) {
    let (warnings, lines) = changes(body);
    assert_eq!(lines[2..], *expected);
    assert_eq!(warnings, "");
}

#[test]
fn all_but_the_versions_is_inherited() {
    let expected = ["header version | 1 in bits 7..13 | none in bits 7..13", "SQTT version | 70 | none"];
    assert_eq!(changes("").1, expected);
}

#[test]
fn a_row_takes_only_the_keys_that_it_matches_and_shares_its_kinds_rule() {
    assert_changes(
        "tokens.TIME = { pattern = 0b11000, prefix = 5, bits = 12, time = '5..12' }",
        &["TIME | none | pattern 11000, 12 bits, time 5..12 plus 4", "xxx11000 | TIME, 8 bits | TIME, 12 bits"],
    );
}

#[test]
fn a_removed_row_takes_its_rules_with_it() {
    assert_changes(
        "remove = 'START'",
        &[
            "continuation | after START | none",
            "START | pattern 1100, 32 bits, time none, captured, continues | none",
            "xxxx1100 | START, 32 bits | UNKNOWN, 4 bits",
        ],
    );
    let (warnings, lines) =
        changes("tokens.OTHER = { pattern = 0b1, prefix = 1, bits = 8, replaces = ['MISC', 'STAMP'] }\nroles = false");
    assert!(warnings.is_empty() && lines[2].starts_with("anchoring |") && lines[2].ends_with("| none"), "{lines:?}");
}

#[test]
fn a_row_with_the_same_encoding_keeps_its_fields() {
    assert_changes(
        "tokens.OP = { pattern = 0b010, prefix = 3, bits = 20, time = '3..5', capture = true }",
        &["OP | pattern 010, 20 bits, time 3..5 through 1, 2, 4, 8 | \
           pattern 010, 20 bits, time 3..5 through 1, 2, 4, 8, captured"],
    );
}

#[test]
fn a_resized_row_loses_its_fields_but_its_rules_still_find_their_bits() {
    assert_changes(
        "tokens.STAMP = { pattern = 0b1, prefix = 7, bits = 72, time = '16..72' }",
        &[
            "STAMP | pattern 0000001, 64 bits, time 12..64 if rt (7..8) == 0 | \
             pattern 0000001, 72 bits, time 16..72 if rt (7..8) == 0",
            "x0000001 | STAMP, 64 bits | STAMP, 72 bits",
            "STAMP.rt | 7 | none",
            "STAMP.value | 12..64 | none",
        ],
    );
}

#[test]
fn like_changes_only_what_is_stated_and_a_rule_follows_its_field() {
    assert_changes(
        "[tokens.STAMP]\nlike = 'STAMP'\nfields.rt = 9\n[tokens.OP]\nlike = 'OP'\nfields = { op = '12..19', wave = false }",
        &[
            "STAMP | pattern 0000001, 64 bits, time 12..64 if rt (7..8) == 0 | \
             pattern 0000001, 64 bits, time 12..64 if rt (9..10) == 0",
            "OP.op | 12..20 as op | 12..19 as op",
            "OP.wave | 7..12 | none",
            "STAMP.rt | 7 | 9",
        ],
    );
}

#[test]
fn sections_merge_by_key_and_false_turns_one_off() {
    assert_changes(
        "continuation.past_padding = true\ntime.TIME = false\nenums.op = { scalar = false, matrix = 9 }",
        &[
            "continuation | after START | after START, also past padding",
            "TIME | pattern 1000, 8 bits, time 4..8 plus 4 | pattern 1000, 8 bits, time 4..8",
            "op.matrix | none | 9",
            "op.scalar | 0 | none",
        ],
    );
}

#[test]
fn an_inherited_rule_that_no_longer_fits_lapses_with_a_warning() {
    let (warnings, lines) = changes(
        "containers.sqtt_version = 70\n\
         tokens.OP = { pattern = 0b010, prefix = 3, bits = 20, time = '3..6' }\n\
         tokens.STAMP = { pattern = 0b1, prefix = 7, bits = 32, time = '7..32' }\n\
         tokens.MISC = { pattern = 0b1010001, prefix = 7, bits = 32, time = '7..16' }",
    );
    insta::assert_snapshot!(format!("{warnings}\n\n{}", lines.join("\n")));
}

#[test]
fn a_spec_with_no_parent_needs_only_rows() {
    let (generation, _) = compile("header.version = 9\ntokens.NOP = { pattern = 0, prefix = 4, bits = 4 }").unwrap();
    let shown = generation.show(Format::Markdown);
    let expected =
        ["| unit | 4 bits |", "0x11 in bits 0..7", "9 in bits 7..13", "| NOP | xxxx0000 | 4 | child | padding |"];
    expected.iter().for_each(|part| assert!(shown.contains(part), "no {part:?} in {shown}"));
}

fn with_shipped() -> Specs {
    let mut specs = Specs::new();
    Arch::all().iter().for_each(|arch| _ = specs.builtin(arch.name(), arch.spec()));
    specs
}

/// Whatever rules and roles a shipped spec gives a token, a child may resize it or take its keys.
#[test]
fn any_shipped_row_can_be_overridden_with_the_basic_keys_alone() {
    for &arch in Arch::all() {
        let layout = sqtt::__private::layout_of(arch);
        let resized = layout.rows.iter().enumerate().skip(1).map(|(index, row)| {
            let key = layout.row_of_key.iter().position(|&row| usize::from(row) == index).unwrap();
            let (kind, prefix) = (layout.kinds[usize::from(row.kind)].name, layout.info.len().ilog2());
            let time = if row.padding { "" } else { "time = '8..13'" };
            format!("[tokens.ROW{index}]\nkind = '{kind}'\npattern = {key}\nprefix = {prefix}\nbits = 16\n{time}\n")
        });
        let displaced = (0..8).map(|pattern| format!("[tokens.INVENTED]\npattern = {pattern}\nprefix = 3\nbits = 16"));
        for rows in displaced.chain([resized.collect()]) {
            let text = format!("extends = '{arch}'\n{rows}");
            let outcome = with_shipped().builtin("child", &text).add_builtin("child").compile();
            outcome.unwrap_or_else(|report| panic!("{text}\n{report}"));
        }
    }
}

#[test]
fn a_child_whose_header_loses_a_field_that_is_read_gets_a_warning() {
    let text =
        "extends = 'gfx12'\n[tokens.HEADER]\nlike = 'HEADER'\nfields = { target_wgp = false, target_wpg = '15..19' }";
    let warnings = with_shipped().add_text("child", text).compile().unwrap().warnings.to_string();
    assert!(warnings.contains("the header has no field `target_wgp`, which `unit` reads"), "{warnings}");
}

/// A spec with no parent may leave out `[register_fields]`, `[addresses]` and `[traced_unit]`.
#[test]
fn the_optional_sections_default_to_what_the_built_in_specs_state() {
    let meanings = |text: &str| {
        let shown = Specs::new().add_text("copy", text).compile().unwrap().generations[0].show(Format::Markdown);
        let is_default =
            |line: &&str| ["| register field", "| address", "| traced"].iter().any(|start| line.starts_with(start));
        let is_off =
            |line: &&str| ["user_sgprs", "unused", "invalidate", "restore"].iter().any(|key| line.contains(key));
        Vec::from_iter(shown.lines().filter(is_default).filter(|line| !is_off(line)).map(str::to_owned))
    };
    for arch in [sqtt::generations::gfx9::ARCH, sqtt::generations::gfx10::ARCH] {
        let is_optional = |block: &&str| {
            ["[register_fields]", "[addresses]", "[traced_unit]"].iter().any(|name| block.contains(name))
        };
        let without: Vec<&str> = arch.spec().split("\n\n").filter(|block| !is_optional(block)).collect();
        assert_eq!(meanings(&without.join("\n\n")), meanings(arch.spec()));
        assert!(meanings(arch.spec()).len() >= 9);
    }
}

#[test]
fn a_file_replaces_the_built_in_spec_of_its_name_also_as_a_parent() {
    let folder = tempfile::tempdir().unwrap();
    let (base, child) = (folder.path().join("base.toml"), folder.path().join("Next-1.5.TOML"));
    fs::write(&base, include_str!("fixtures/base.toml").replace("time_scale = 2", "time_scale = 8")).unwrap();
    fs::write(&child, "extends = 'base'").unwrap();
    fs::write(folder.path().join(".#base.toml"), "an editor's lock file").unwrap();
    with_base().add_file(&base).compile().unwrap();
    let compiled = with_base().add_file(&child).compile().unwrap();
    assert!(compiled.generations[0].show(Format::Markdown).contains("| time scale | 8 |"));

    let all = with_base().add_folder(folder.path()).compile().unwrap();
    assert_eq!(Vec::from_iter(all.generations.iter().map(|each| each.name())), ["Next-1.5", "base"]);
    fs::write(folder.path().join("next_1_5.toml"), "extends = 'base'").unwrap();
    let clash = with_base().add_folder(folder.path()).compile().unwrap_err().to_string();
    assert!(clash.contains("both become the module `next_1_5`"), "{clash}");
}
