//! `sqtt hotspots` and `sqtt instructions`, on the sample kernel.

use std::collections::BTreeMap;
use std::fs;

use crate::run::{Folder, Ran};
use crate::support;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/matmul");
const TRACE: &str = "matmul_0_shader_engine_0_1.att";
const OBJECT: &str = "matmul_gfx1201_code_object_id_1.out";
const TOTALS: [&str; 4] = ["hits", "latency", "stall", "idle"];

/// A folder with the sample in `matmul/`, and apart from each other its trace as `bare.att` and its code as `right.co`.
fn folder() -> Folder {
    let folder = Folder::new();
    for (name, apart) in [(TRACE, "bare.att"), (OBJECT, "right.co")] {
        let bytes = fs::read(format!("{SAMPLE}/{name}")).unwrap();
        folder.write(format!("matmul/{name}"), &bytes);
        folder.write(apart, &bytes);
    }
    folder
}

/// The sample's code object with `s_nop` in place of the 4 bytes at `offset` from the kernel's start.
fn patched(folder: &Folder, offset: usize) -> Vec<u8> {
    const S_CLAUSE_1: [u8; 4] = 0xBF85_0001_u32.to_le_bytes();
    const S_NOP: [u8; 4] = 0xBF80_0000_u32.to_le_bytes();
    let mut object = fs::read(folder.path("right.co")).unwrap();
    let start = object.windows(4).position(|word| word == S_CLAUSE_1).unwrap();
    object[start + offset..][..4].copy_from_slice(&S_NOP);
    object
}

fn sums<const N: usize>(ran: &Ran, columns: [&str; N]) -> [u64; N] {
    let rows = ran.csv();
    columns.map(|column| rows.iter().map(|row| row[column].parse::<u64>().unwrap()).sum())
}

#[test]
fn tables() {
    let folder = folder();
    let table = |options: &str| folder.run(&format!("hotspots matmul {options}")).ok().out;
    insta::assert_snapshot!("overview", table(""));
    insta::assert_snapshot!("listing", table("--listing"));
    insta::assert_snapshot!("lines_charged_to_loads", table("--by line --charge-loads --top 3"));
    insta::assert_snapshot!("without_code", folder.run("hotspots bare.att").ok().out);
}

#[test]
fn every_view_adds_up_to_the_records() {
    let folder = folder();
    let records = folder.run("instructions matmul --format csv").ok();
    let mut by_address: BTreeMap<String, [u64; 3]> = BTreeMap::new();
    for row in records.csv() {
        let sums = by_address.entry(format!("{} {}", row["code_object"], row["address"])).or_default();
        let [duration, stall] = ["duration", "stall"].map(|column| row[column].parse::<u64>().unwrap());
        *sums = [sums[0] + 1, sums[1] + duration, sums[2] + stall];
    }
    let rows = |options: &str| folder.run(&format!("hotspots matmul --format csv {options}")).ends(0, &[]);
    let mut ours = rows("").cells("code_object address hits latency stall");
    ours.sort();
    let theirs = by_address.iter().map(|(place, [hits, latency, stall])| format!("{place} {hits} {latency} {stall}"));
    assert_eq!(ours, Vec::from_iter(theirs));

    let totals = sums(&rows(""), TOTALS);
    for options in ["--by line", "--by class", "--listing", "--charge-loads", "--by line --charge-loads"] {
        assert_eq!(sums(&rows(options), TOTALS), totals, "{options}");
    }
    assert_eq!(sums(&rows("--by cause"), ["cycles"]), [totals[1] + totals[3]]);
    assert_eq!(rows("--by loop").cells("entries iterations"), ["20 160"]);
    assert!(rows("--listing").csv().len() > ours.len());
}

#[test]
fn top_keeps_the_costliest_rows() {
    let folder = folder();
    let rows = folder.run("hotspots matmul --format jsonl --top 2").ok().json();
    assert_eq!(
        (rows.len(), &rows[0]["instruction"], &rows[0]["cause"]),
        (2, &"s_wait_loadcnt 0x0".into(), &"vector_memory".into())
    );
    assert_eq!(
        (&rows[0]["kernel"], &rows[0]["run"]),
        (&"matmul".into(), &"matmul/matmul_0_shader_engine_*_1.att".into())
    );
    assert_eq!(rows[0]["waited_for"].as_str().unwrap().split(' ').count(), 2);
}

#[test]
fn given_code_is_chosen_by_the_records_and_names_the_kernel() {
    let folder = folder();
    folder.write("wrong.co", patched(&folder, 0x1C));
    let columns = "kernel address instruction source hits latency stall idle";
    let beside = folder.run("hotspots matmul --format csv").ok().cells(columns);
    assert_eq!(
        folder.run("hotspots bare.att --code wrong.co --code right.co --name MATMUL --format csv").ok().cells(columns),
        beside
    );
    assert_eq!(folder.run("instructions bare.att --code right.co --name nothing --format csv").ok().csv(), []);

    // Another immediate in place of the first gives the same records.
    folder.write("twin.co", patched(&folder, 0));
    folder
        .run("hotspots bare.att --code twin.co --code right.co")
        .ends(0, &["other code that was given fits as well", "twin.co"]);
}

#[test]
fn wrong_code_is_reported_and_not_used() {
    let folder = folder();
    folder.write("wrong.co", patched(&folder, 0x1C));
    let words =
        ["wrong.co", "does not fit 20 of 20 waves", "ran SALU where the code has `s_nop 0`", "0.0% of the records"];
    assert_eq!(folder.run("hotspots bare.att --code wrong.co --format csv").ends(0, &words).csv(), []);
    let table = folder.run("hotspots bare.att --code wrong.co").ends(0, &words).out;
    assert!(table.contains("is not used") && table.contains("IMMED") && !table.contains("s_load"), "{table}");

    let addresses =
        folder.run("instructions bare.att --code wrong.co --format csv").ends(0, &["does not fit"]).cells("address");
    assert_eq!(addresses.iter().filter(|address| !address.is_empty()).count(), 20 * 4);
    folder.run("hotspots bare.att --code a.att").ends(1, &["a.att"]);
}

#[test]
fn missing_code_is_said() {
    let folder = folder();
    assert_eq!(folder.run("hotspots bare.att --format csv").ends(0, &["0.0% of the records", "--code"]).csv(), []);
    folder.run("instructions bare.att").ends(0, &["0.0% of the records", "--code"]);
    assert!(folder.run("hotspots bare.att --by class --format csv").ok().cells("class").contains(&"VMEM".into()));
    assert!(
        folder.run("hotspots matmul --name other").ok().out.contains("no kernel with traced instructions has `other`")
    );
}

#[test]
fn the_engines_of_a_real_run_add_up_to_amds_totals() {
    let Some(shared) = support::shared() else { return };
    let ran =
        Ran::of(Folder::new().command("hotspots --format csv").arg(shared.join("traces/rocprofv3/wave-gemm"))).ok();
    assert_eq!(sums(&ran, TOTALS), [3_552, 69_288, 53_320, 17_412]);
}
