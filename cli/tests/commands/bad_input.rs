//! Inputs and arguments that are wrong.

use crate::run::{Folder, LISTINGS, Ran, command};
use crate::support::shared;
use crate::trace::Trace;

#[test]
fn a_bad_input_is_named_with_its_cause_and_the_rest_are_done() {
    let folder = Folder::new();
    folder.write("empty.att", "");
    folder.write("short.att", [0x91, 0x01, 0x90]);
    folder.write("future.att", (0x11_u64 | 41 << 7).to_le_bytes());
    folder.write("code.att", b"\x7fELF\x02\x01\x01\x40 and so on");
    folder.write("bare/notes.txt", "no trace");
    folder.write("none.pkl", b"\x80\x04].");
    folder.write("cut.rgp", b"B00P\x01\0\0\0\x05\0");
    let causes = [
        ("empty.att", "empty"),
        ("short.att", "too short"),
        ("future.att", "41"),
        ("code.att", "ELF code object"),
        ("bare", "no trace"),
        ("missing.att", "os error 2"),
        ("none.pkl", "no "),
        ("cut.rgp", "byte"),
    ];
    let names = causes.map(|(name, _)| name).join(" ");
    for listing in LISTINGS {
        let good = folder.run(&format!("{listing} a.att a.att")).ok();
        let ran = folder.run(&format!("{listing} a.att {names} a.att")).ends(1, &["gfx12"]);
        assert_eq!((&ran.out, ran.err.lines().count()), (&good.out, causes.len()), "{}", ran.err);
        for (line, (name, cause)) in ran.err.lines().zip(causes) {
            assert!(line.strip_prefix(&format!("sqtt: error: {name}: ")).unwrap().contains(cause), "{line}");
        }
    }
}

#[test]
fn a_header_alone_and_a_cut_off_token_are_normal() {
    let folder = Folder::new();
    folder.write("header.att", Trace::new().bytes());
    folder.write("software-header.att", 0xF8011_u64.to_le_bytes());
    folder.write("cut.att", &Trace::new().register(1, 2).bytes()[..13]);
    for listing in LISTINGS {
        folder.run(&format!("{listing} header.att software-header.att cut.att")).ok();
    }
    let info = folder.run("info header.att software-header.att cut.att --format csv");
    assert_eq!(
        info.cells("bytes tokens captures last_time cut_off"),
        ["8 1 0 0 false", "8 0 0 0 false", "13 1 0 0 true"]
    );
}

#[test]
fn a_stream_that_looks_damaged_is_printed_to_its_end() {
    let folder = Folder::new();
    folder.write("odd.att", Trace::new().token(8, 0x07).dispatch(0x100, 1).start(0).register(0xFF, 7).bytes());
    for listing in LISTINGS {
        let ran = folder.run(&format!("{listing} odd.att --format csv")).ends(1, &["odd.att: looks damaged at byte 8"]);
        assert!(!ran.csv().is_empty(), "{listing}");
    }
}

#[test]
fn bytes_that_are_not_tokens_are_exposed() {
    let Some(shared) = shared() else { return };
    for listing in ["scan", "info", "waves"] {
        let ran = Ran::of(&mut command(&shared.join("traces"), &format!("{listing} damaged")));
        assert!(ran.ends(1, &["not-tokens.att: looks damaged"]).out.lines().count() > 10);
    }
}

#[test]
fn a_truncated_container_gives_its_whole_streams() {
    let Some(shared) = shared() else { return };
    let folder = Folder::new();
    for file in ["rgp/gfx1100_gemm0.rgp", "pkl/gfx950_empty1.pkl"] {
        let bytes = std::fs::read(shared.join("traces").join(file)).unwrap();
        let whole = folder.run_piped("info - --format csv", &bytes).ok();
        let part = folder.run_piped("info - --format csv", &bytes[..bytes.len() * 2 / 3]).ends(1, &["at byte"]);
        // The chip may be named only in the part that is missing.
        let [whole, part] = [whole, part].map(|ran| ran.cells("stream arch bytes tokens last_time engine damaged"));
        assert!(!part.is_empty() && whole.starts_with(&part) && whole != part, "{file}");
    }
}

#[test]
fn lost_data_is_a_warning() {
    let stream = Trace::sample().loss().stall(25).loss().bytes();
    let ran = Folder::new().run_piped("info - --format csv", &stream).ends(0, &["warning: -: ", "lost data 2 times"]);
    assert_eq!(ran.cells("losses stalls stalled_cycles damaged"), ["2 1 25 false"]);
}

#[test]
fn wrong_usage_is_status_2() {
    let folder = Folder::new();
    let foreign_kernel =
        if cfg!(target_arch = "aarch64") { "scan a.att --kernel avx2" } else { "scan a.att --kernel neon" };
    let cases = [
        ("", "Usage"),
        ("scan", "PATH"),
        ("scan a.att --format xml", "jsonl"),
        ("info a.att --threads 0", "--threads"),
        ("waves a.att --arch gfx8", "gfx9"),
        ("scan a.att --kernel sse", "sse"),
        (foreign_kernel, "CPU"),
        ("tokens a.att --kind WAVE", "WAVE_START"),
        ("tokens a.att --time 5", "START..END"),
        ("tokens a.att --time 5..5", "above START"),
        ("tokens a.att --time 1.5..", "whole number"),
    ];
    for (line, hint) in cases {
        assert_eq!(folder.run(line).ends(2, &[hint]).out, "");
    }
}
