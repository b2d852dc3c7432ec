//! Spoils a right spec, and sees whether traces give the mistake away.

use std::fs;
use std::io::Cursor;

use sqtt::container::Opener;
use sqtt::spec::{Fit, FitReport, Sign, Spec};
use sqtt::{Arch, Synth};

use crate::support;

fn fit_arch(arch: Arch, traces: &[Vec<u8>]) -> FitReport {
    let mut fit = Fit::new(arch);
    for trace in traces {
        let streams = Opener::new().force_arch(arch).read("trace", Cursor::new(trace.clone()));
        streams.for_each(|stream| fit.add(&stream.unwrap()).unwrap());
    }
    fit.report()
}

fn fit(parent: &str, body: &str, traces: &[Vec<u8>]) -> FitReport {
    fit_arch(Spec::parse("spoilt", &format!("extends = '{parent}'\n{body}")).unwrap().arch(), traces)
}

/// Each suggestion as its pattern, the row's name if there is one, and the length.
fn changes(report: &FitReport) -> Vec<String> {
    let name = |stated: Option<(&str, u32)>| stated.map_or("-".to_owned(), |(name, _)| name.to_owned());
    report.suggestions.iter().map(|each| format!("{} {} {}", each.pattern, name(each.stated), each.bits)).collect()
}

/// A few kilobytes from a real GPU of this generation.
fn real(generation: &str) -> Option<Vec<Vec<u8>>> {
    let path = match generation {
        "gfx9" => "pair/narrow-loads/3466607_10201_shader_engine_0_6.att",
        "gfx11" => "tinygrad/gfx1100/gemm0_k0_se0_0.att",
        _ => "tinygrad/gfx1200/gemm0_k0_se0_0.att",
    };
    Some(vec![fs::read(support::shared()?.join("traces").join(path)).unwrap()])
}

fn made_up(arch: Arch) -> Vec<Vec<u8>> {
    vec![Synth::new(arch).bytes(3000).dispatches(2).to_vec()]
}

#[track_caller]
fn assert_mends(generation: &str, cases: &[(&str, &[&str])]) {
    let Some(traces) = real(generation) else { return };
    for (body, expected) in cases {
        let report = fit(generation, body, &traces);
        let mut found = changes(&report);
        found.sort();
        assert_eq!(found, *expected, "{body}");
        assert_eq!(report.left.total(), 0, "{body}");
    }
}

#[test]
fn real_gfx9_traces_give_a_wrong_length_and_a_missing_row_away() {
    assert_mends(
        "gfx9",
        &[
            ("", &[]),
            ("tokens.INST = { like = 'INST', bits = 32 }", &["1010 INST 16"]),
            ("remove = 'ISSUE'", &["1101 - 32"]),
        ],
    );
}

#[test]
fn real_gfx11_traces_give_a_wrong_length_and_a_missing_row_away() {
    assert_mends(
        "gfx11",
        &[
            ("", &[]),
            ("tokens.VALU_INST = { like = 'VALU_INST', bits = 16 }", &["011 VALU_INST 12"]),
            ("remove = 'WAVE_START'", &["01100 - 32"]),
        ],
    );
}

#[test]
fn real_gfx12_traces_give_a_wrong_length_and_a_missing_row_away() {
    assert_mends(
        "gfx12",
        &[
            ("", &[]),
            ("tokens.WAVE_END = { like = 'WAVE_END', bits = 16, fields.wave = '15..16' }", &["10101 WAVE_END 20"]),
            ("remove = 'ALU_EXEC'", &["1110 - 8"]),
        ],
    );
}

#[test]
fn two_wrong_lengths_are_mended_at_once() {
    let both = "tokens.INST = { like = 'INST', bits = 24 }\ntokens.TIME = { like = 'TIME', bits = 12 }";
    // On its own, the first of these fits just as well with 20 bits.
    let tied = "tokens.MISC = { like = 'MISC', bits = 28 }\ntokens.INST = { like = 'INST', bits = 28 }";
    assert_mends("gfx12", &[(both, &["010 INST 20", "1000 TIME 8"]), (tied, &["010 INST 20", "1010001 MISC 24"])]);
}

#[test]
fn the_two_commonest_tokens_are_mended_together_on_a_trace_that_is_cut_short() {
    // The start of a long dispatch: its waves are all running, and none has ended.
    let mut trace = Synth::new(sqtt::generations::gfx12::ARCH).bytes(400_000).dispatches(1).to_vec();
    trace.truncate(6000);
    let both = "tokens.INST = { like = 'INST', bits = 24 }\ntokens.VALU_INST = { like = 'VALU_INST', bits = 16 }";
    let report = fit("gfx12", both, &[trace]);
    let mut found = changes(&report);
    found.sort();
    assert_eq!(found, ["010 INST 20", "011 VALU_INST 12"]);
    assert!(report.left.by_sign().all(|(sign, _)| sign == Sign::StartWithoutEnd), "{:?}", report.left);
}

#[test]
fn a_token_that_no_generation_has_is_found_by_its_length_alone() {
    let row = "header.version = 40\ntokens.THERMAL = { pattern = 0b0111, prefix = 4, bits = 12 }";
    let invented = Spec::parse("invented", &format!("extends = 'gfx12'\n{row}")).unwrap().arch();
    let report = fit("gfx12", "", &made_up(invented));
    assert_eq!(changes(&report), ["0111 - 12"]);
    assert_eq!(report.suggestions[0].toml, "[tokens.NEW_0111]\npattern = 0b0111\nprefix = 4\nbits = 12\n");

    let first = report.first.unwrap();
    let culprit = first.tokens.iter().find(|token| token.bit_offset == first.bit_offset).unwrap();
    assert_eq!((first.sign, culprit.row, first.following & 0xF), (Sign::UnknownKey, None, 0b0111));
}

#[test]
fn the_suggested_toml_mends_the_spec_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let traces = made_up(sqtt::generations::gfx12::ARCH);
    let load = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text).unwrap();
        Spec::open(folder.path().join(name)).unwrap().arch()
    };
    for mistake in ["tokens.INST = { like = 'INST', bits = 16, fields.op = '12..16' }", "remove = 'WAVE_END'"] {
        load("spoilt.toml", &format!("extends = 'gfx12'\n{mistake}"));
        let report = fit_arch(load("child.toml", "extends = 'spoilt'"), &traces);
        let pasted = load("child.toml", &format!("extends = 'spoilt'\n{}", report.suggestions[0].toml));
        let after = fit_arch(pasted, &traces);
        assert!(
            report.contradictions.total() > 0 && after.contradictions.total() == 0 && after.pairs_waves,
            "{mistake}"
        );
    }
}

#[test]
fn a_right_spec_gets_no_suggestion_from_a_trace_that_is_not_whole() {
    let Some(traces) = real("gfx12") else { return };
    let whole = &traces[0];
    let with_hole = [&whole[..1024], &[0; 2048], &whole[3072..]].concat();
    for damaged in [whole[..3000].to_vec(), with_hole, [&whole[..8], &whole[3072..]].concat()] {
        let report = fit("gfx12", "", &[damaged]);
        assert!(report.contradictions.total() > 0, "{}", report.bytes);
        assert_eq!(changes(&report), [""; 0]);
    }
}

#[test]
fn it_says_what_the_traces_cannot_decide_and_never_use() {
    let Some(traces) = real("gfx11") else { return };
    let report = fit("gfx11", "", &traces);
    // No slot above 7 has a wave there, so the top of a mask of slots reads as padding too.
    let mask = report.undecided.iter().find(|each| each.row == Some("IMMEDIATE")).unwrap();
    assert!(mask.lengths.contains(&20) && mask.lengths.contains(&24), "{mask:?}");
    assert!(report.undecided.iter().all(|each| each.row != Some("INST")));
    assert!(report.unused.contains(&"NEW_PC") && !report.unused.contains(&"INST"), "{:?}", report.unused);
}
