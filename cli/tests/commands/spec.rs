//! `sqtt spec`. The messages and drawings themselves are pinned by the library's tests.

use crate::run::{Folder, LISTINGS};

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

const REVERSED: &str = "extends = 'gfx12'\ntokens.THERMAL = { pattern = 0b1110, prefix = 4, bits = 24 }";

#[test]
fn check_warns_of_a_reversed_pattern_that_leaves_a_row_no_key() {
    let words =
        ["warning: `THERMAL` takes every key of the inherited `ALU_EXEC`", "looks reversed", "`0b0111` is free"];
    folder_with(&[("nova.toml", REVERSED)]).run("spec check nova.toml").ends(0, &words);
}

#[test]
fn every_command_gives_the_same_with_a_spec_as_with_its_compiled_generation() {
    for arch in [sqtt::generations::gfx9::ARCH, sqtt::generations::mi400::ARCH] {
        let folder = folder_with(&[(&format!("{arch}.toml"), arch.spec())]);
        folder.run(&format!("synth --arch {arch} --size 4KiB -o made.att")).ok();
        let listings =
            LISTINGS.into_iter().chain(["summary", "instructions"]).map(|command| format!("{command} made.att"));
        for line in listings {
            let [loaded, compiled] =
                [format!("{line} --spec {arch}.toml"), line].map(|line| folder.run(&line).ends(0, &[]).out);
            assert!(loaded == compiled && !loaded.is_empty(), "{loaded}");
        }
        for (line, output) in
            [("synth", "out.att"), ("cut made.att --dispatch 1", "out.att"), ("timeline made.att", "out.svg")]
        {
            let [loaded, compiled] = [format!("--spec {arch}.toml"), format!("--arch {arch}")].map(|choice| {
                folder.run(&format!("{line} {choice} -o {output}")).ends(0, &[]);
                std::fs::read(folder.path(output)).unwrap()
            });
            assert!(loaded == compiled, "{line}");
        }
    }
}

#[test]
fn a_token_that_only_a_spec_has_is_written_and_read_with_no_rebuild() {
    let folder = folder_with(&[("nova.toml", &REVERSED.replace("1110", "0111")), ("typo.toml", "unti = 8")]);
    folder.run("synth --spec nova.toml --size 4KiB -o nova.att").ok();
    let rows = folder.run("tokens nova.att --spec nova.toml --kind thermal --format csv").ok().out;
    assert!(rows.lines().count() > 1 && rows.lines().skip(1).all(|row| row.contains(",THERMAL,")), "{rows}");

    folder.run("tokens nova.att --kind THERMAL").ends(2, &["no generation has this kind"]);
    folder.run("info nova.att --spec nova.toml --arch gfx12").ends(2, &["--arch"]);
    assert_eq!(folder.run("info nova.att --spec typo.toml").ends(1, &["typo.toml:1:1\n"]).out, "");
    folder.run("synth --spec nova.toml -o nova.toml").ends(2, &["nova.toml is an input"]);
}

#[test]
fn fit_suggests_a_length_and_fails_only_if_something_cannot_be_read() {
    let wrong = "extends = 'gfx12'\ntokens.INST = { like = 'INST', bits = 24 }";
    let folder = folder_with(&[("wrong.toml", wrong), ("right.toml", "extends = 'gfx12'")]);
    folder.run("synth --arch gfx12 --size 2KiB --dispatches 1 -o made.att").ok();
    let rows = |spec: &str| {
        let out = folder.run(&format!("spec fit {spec} made.att --format csv")).ends(0, &[]).out;
        Vec::from_iter(out.lines().map(|line| line.split(',').take(5).collect::<Vec<_>>().join(",")))
    };
    assert_eq!(rows("wrong.toml"), ["pattern,prefix,token,bits,suggested_bits", "010,3,INST,24,20"]);
    assert_eq!(rows("right.toml").len(), 1);

    let text = folder.run("spec fit wrong.toml absent.att made.att").ends(1, &["absent.att"]).out;
    for part in ["The first is ", "\n> ", "INST has 20 bits, not 24", "# In [tokens.INST]:\nbits = 20\n"] {
        assert!(text.contains(part), "no {part:?} in {text}");
    }
}

#[test]
fn a_specs_own_chip_gives_its_units() {
    let folder = folder_with(&[("nova.toml", "extends = 'gfx12'\nchips.gfx1300 = { lds_granule = 1000 }")]);
    folder.run("synth --spec nova.toml --size 2KiB --dispatches 2 -o nova.att").ok();
    let lds = |options: &str| {
        let rows = folder.run(&format!("dispatches nova.att --spec nova.toml --format jsonl {options}")).ok().out;
        serde_json::from_str::<serde_json::Value>(rows.lines().last().unwrap()).unwrap()["lds_bytes"].as_u64()
    };
    assert_eq!(lds("--chip gfx1300"), Some(64_000));
    folder.run("dispatches nova.att --chip gfx1300").ends(2, &["unknown chip"]);
}
