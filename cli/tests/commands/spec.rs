//! `sqtt spec`. The messages and drawings themselves are pinned by the library's tests.

use crate::run::Folder;

const NEXT: &str = "extends = 'gfx12'\nheader.version = 46\ntokens.NEW_PC = { like = 'NEW_PC', bits = 80 }";

fn folder_with(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    files.iter().for_each(|(name, text)| folder.write(name, text));
    folder
}

#[test]
fn check_finds_a_parent_beside_the_file_or_built_in() {
    let folder = folder_with(&[("specs/next.toml", NEXT), ("specs/later.toml", "extends = 'next'")]);
    let ran = folder.run("spec check specs/next.toml specs/later.toml").ok();
    assert!(ran.out.starts_with("specs/next.toml: ok, extends gfx12, header version 46, 1 of 28 rows"), "{}", ran.out);
    assert!(ran.out.contains("specs/later.toml: ok, extends next, no header version"), "{}", ran.out);
}

#[test]
fn check_reports_every_bad_file_and_still_passes_the_good_ones() {
    let folder = folder_with(&[("next.toml", NEXT), ("twin.toml", NEXT), ("typo.toml", "extends = 'gfx12'\nunti = 8")]);
    let words = ["typo.toml:2:1", "did you mean `unit`?", "twin.toml:2:18", "taken by `next`", "absent.toml"];
    let ran = folder.run("spec check typo.toml next.toml twin.toml absent.toml").ends(1, &words);
    assert_eq!(Vec::from_iter(ran.out.lines().map(|line| line.split(',').next())), [Some("next.toml: ok")]);
}

#[test]
fn a_copy_of_a_built_in_spec_replaces_it_only_under_the_same_name() {
    for arch in sqtt::Arch::all() {
        let name = format!("{arch}.toml");
        folder_with(&[(&name, arch.spec())]).run(&format!("spec check {name}")).ok();
    }
    let copy = folder_with(&[("copy.toml", sqtt::generations::gfx11::ARCH.spec())]);
    copy.run("spec check copy.toml").ends(1, &["header version 3 is already taken by `gfx11`"]);
}

#[test]
fn a_warning_is_no_failure() {
    let folder =
        folder_with(&[("bare.toml", "extends = 'gfx12'\ntokens.WAVE_END = { pattern = 21, prefix = 5, bits = 24 }")]);
    let ran = folder.run("spec check bare.toml").ends(0, &["warning: `WAVE_END` no longer plays the role `wave_end`"]);
    assert!(ran.out.starts_with("bare.toml: ok"));
}

#[test]
fn show_and_diff_take_names_and_files() {
    let folder = folder_with(&[("next.toml", NEXT), ("bad.toml", "unit = 5")]);
    assert!(folder.run("spec show GFX12").ok().out.contains("NEW_PC, from gfx12"));
    assert!(folder.run("spec show next.toml").ok().out.contains("NEW_PC, from next"));
    let diff = folder.run("spec diff gfx12 next.toml --format markdown").ok().out;
    assert!(diff.contains("| x0100001 | NEW_PC, 72 bits | NEW_PC, 80 bits |"), "{diff}");

    folder.run("spec show gfx1").ends(1, &["no such file", "unknown generation \"gfx1\"", "gfx12"]);
    assert_eq!(folder.run("spec diff gfx12 bad.toml").ends(1, &["bad.toml:1:8"]).out, "");
    folder.run("spec check").ends(2, &["FILE"]);
}
