//! The output for real traces, against answers that other programs gave.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::run::{Ran, command};
use crate::support::shared;

type Expected = Vec<BTreeMap<String, String>>;

/// Runs `check` with the traces' folder, the rows of `expected.tsv`, and the arguments that read them on one kernel.
fn on_every_kernel(check: impl Fn(&Path, &Expected, &str)) {
    let Some(traces) = shared().map(|shared| shared.join("traces")) else { return };
    let mut table = csv::ReaderBuilder::new().delimiter(b'\t').from_path(traces.join("expected.tsv")).unwrap();
    let expected: Expected = table.deserialize().map(Result::unwrap).collect();
    assert_eq!(expected.len(), 342);
    let files = Vec::from_iter(expected.iter().map(|row| &*row["file"])).join(" ");
    let kernels = Ran::of(&mut command(&traces, "kernels")).ok().out;
    assert!(kernels.ends_with("scalar\n"));
    for (kernel, threads) in kernels.lines().zip([2, 1, 3].iter().cycle()) {
        check(&traces, &expected, &format!("--format csv --kernel {kernel} --threads {threads} {files}"));
    }
}

fn rows_have_the_expected_hashes(listing: &str) {
    on_every_kernel(|traces, expected, arguments| {
        let mut child = command(traces, &format!("{listing} {arguments}")).spawn().unwrap();
        let (mut rows, mut line) = (BufReader::with_capacity(1 << 16, child.stdout.take().unwrap()), Vec::new());
        let mut next_line = |line: &mut Vec<u8>| {
            line.clear();
            rows.read_until(b'\n', line).unwrap();
        };
        next_line(&mut line);
        next_line(&mut line);
        for stream in expected {
            let (name, mut text) = (format!("{},", stream["file"]), Vec::new());
            while let Some(rest) = line.strip_prefix(name.as_bytes()) {
                text.extend_from_slice(rest);
                next_line(&mut line);
            }
            let hash: String = Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect();
            assert_eq!(hash, stream[&format!("{listing}_sha256")], "{name} {}", &arguments[..40]);
        }
        assert_eq!(line, b"");
        Ran::from(child.wait_with_output().unwrap()).ok();
    });
}

#[test]
fn scan_gives_the_expected_hashes() {
    rows_have_the_expected_hashes("scan");
}

#[test]
fn tokens_gives_the_expected_hashes() {
    rows_have_the_expected_hashes("tokens");
}

#[test]
fn info_gives_the_expected_figures() {
    on_every_kernel(|traces, expected, arguments| {
        let ran = Ran::of(&mut command(traces, &format!("info {arguments}"))).ok();
        let columns = ["file", "generation", "bytes", "tokens", "captures", "last_time"];
        let expected = Vec::from_iter(expected.iter().map(|row| columns.map(|name| &*row[name]).join(" ")));
        assert_eq!(ran.cells("stream arch bytes tokens captures last_time"), expected);
        let cut_off = ran.cells("stream cut_off").into_iter();
        assert_eq!(cut_off.filter(|row| row.starts_with("tinygrad/") && row.ends_with("true")).count(), 18);
    });
}

#[test]
fn dispatches_agree_with_rocprofv3() {
    let Some(shared) = shared() else { return };
    let line = "dispatches --format csv hipkittens wave-gemm/3785403_32617_shader_engine_0_3.att";
    let ran = Ran::of(&mut command(&shared.join("traces/rocprofv3"), line)).ok();
    let expected = [
        "9296 22360 0x794369cba100 1 0x1a100 256 1 1",
        "12368 27580 0x793ae44db000 3 0xdb000 256 1 1",
        "13648 40376 0x7f081dc6b700 3 0x1700 256 2 1",
    ];
    assert_eq!(ran.cells("bit_offset time entry code_object code_offset size_x size_y size_z"), expected);
}

#[test]
fn streams_of_containers_are_numbered_from_zero() {
    let Some(shared) = shared() else { return };
    let ran = Ran::of(&mut command(&shared.join("traces"), "info --format csv pkl/gfx1100_empty0.pkl")).ok();
    assert_eq!(ran.cells("stream"), Vec::from_iter((0..6).map(|index| format!("pkl/gfx1100_empty0.pkl#{index}"))));
}
