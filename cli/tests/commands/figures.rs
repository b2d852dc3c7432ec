//! Figures that are easily got wrong: counts of instructions, resources, dispatches and times.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sqtt::Encoder;

use crate::run::{Folder, Ran, command};
use crate::support::shared;
use crate::trace::Trace;

fn summary_of(bytes: Vec<u8>, options: &str) -> (Value, String) {
    let folder = Folder::new();
    folder.write("a.att", bytes);
    let [summary] = folder.run(&format!("summary a.att {options} --format jsonl")).ok().json().try_into().unwrap();
    (summary, folder.run(&format!("summary a.att {options}")).ok().out)
}

fn real_summaries(paths: &str) -> Option<Vec<Value>> {
    let traces = shared()?.join("traces");
    Some(Ran::of(&mut command(&traces, &format!("summary {paths} --format jsonl"))).ok().json())
}

#[test]
fn instruction_totals_equal_amds_hits() {
    let paths = "rocprofv3/wave-gemm rocprofv3/hipkittens rocprofv3/aiter-fp4gemm pair/narrow-loads pair/wide-loads";
    let Some(summaries) = real_summaries(paths) else { return };
    let totals = Vec::from_iter(summaries.iter().map(|summary| &summary["traced_unit"]["instructions"]));
    assert_eq!(totals, [3_552, 255_488, 39_688, 446_600, 1_068, 392]);
    for summary in &summaries {
        assert_eq!(summary["kernels"][0]["mix"], summary["traced_unit"]["mix"]);
    }
}

#[test]
fn real_runs_are_complete_and_have_no_unknown_class() {
    let Some(summaries) = real_summaries("tinygrad tinygrad-new-pc pkl rgp pair rocprofv2 rocprofv3") else { return };
    for summary in summaries {
        assert!(summary["traced_unit"]["mix"].get("other").is_none(), "{}", summary["capture"]);
        for verdict in summary["verdicts"].as_array().unwrap() {
            let is_harmless = ["complete", "no_instructions", "stalled"].contains(&verdict["name"].as_str().unwrap());
            assert!(is_harmless, "{}: {verdict}", summary["capture"]);
        }
    }
}

#[test]
fn a_real_run_is_in_microseconds_and_says_what_it_assumed() {
    let Some(summaries) = real_summaries("rocprofv3/wave-gemm") else { return };
    assert_eq!(summaries[0]["clock"], json!({"aligned": true, "hz": 100_000_000, "hz_assumed": true}));
    // The shader clock was stated as 2,200 MHz, and the engines start within a microsecond of one another.
    let kernel = &summaries[0]["kernels"][0];
    let least = kernel["cycles"].as_f64().unwrap() / 2200.0;
    assert!((least..least + 1.0).contains(&kernel["microseconds"].as_f64().unwrap()), "{kernel}");
    assert_eq!((&kernel["lds_bytes"], &kernel["assumed"]), (&json!(37_120), &json!([])));
}

#[test]
fn a_frequency_that_is_given_overrides_the_usual_one() {
    let trace = Trace::new().real_time(500).dispatch(0x100, 64).start(0).wait(1000).end(0).real_time(600).bytes();
    let (summary, table) = summary_of(trace.clone(), "");
    assert_eq!(summary["kernels"][0]["microseconds"], 1.0);
    assert!(table.contains("assumed to tick at 100 MHz"), "{table}");
    let (summary, table) = summary_of(trace, "--clock-hz 25000000");
    assert_eq!(summary["kernels"][0]["microseconds"], 4.0);
    assert!(!table.contains("MHz"), "{table}");
}

/// A gfx9 wave in slot 0 that does what each letter says: a vector instruction, a message or an immediate.
fn gfx9_wave(encoder: &mut Encoder, program: &str) {
    encoder.token("WAVE_START", &[]).unwrap();
    for letter in program.chars() {
        let state = if letter == 'i' { 3 } else { 2 };
        encoder.wait(8).token("ISSUE", &[("slot0", state)]).unwrap();
        if letter != 'i' {
            encoder.token("INST", &[("op", if letter == 'v' { 5 } else { 15 })]).unwrap();
        }
    }
    encoder.wait(8).token("WAVE_END", &[]).unwrap();
}

#[test]
fn a_gfx9_barrier_counts_once_but_not_across_two_waves() {
    let mut encoder = Encoder::with_header("gfx9".parse().unwrap()).unwrap();
    // Enough waves for pairs to straddle batches.
    (0..3000).for_each(|_| gfx9_wave(&mut encoder, "ivmiimivm"));
    let (summary, table) = summary_of(encoder.finish(), "");
    let mix = json!({"immediate": 6000, "vector_alu": 6000, "barrier": 6000, "message": 3000});
    assert_eq!(summary["traced_unit"]["mix"], mix);
    assert!(table.contains("21,000 instructions") && table.contains("taken for one barrier"), "{table}");
}

#[test]
fn each_kernel_has_its_own_mix_and_the_other_simd_is_in_no_total() {
    let first = Trace::new().dispatch(0x100, 64).start(0).valu(0).dispatch(0x200, 64).start(1);
    let trace = first.inst(1, 0x21).valu(0).inst(1, 0x50).wait(9).end(0).start(0).inst(0, 0x00).end(0).end(1);
    let (summary, table) = summary_of(trace.bytes(), "");
    let kernels = summary["kernels"].as_array().unwrap();
    let mixes = BTreeMap::from_iter(kernels.iter().map(|kernel| (kernel["entry"].as_str().unwrap(), &kernel["mix"])));
    assert_eq!(mixes["0x100"], &json!({"vector_alu": 2}));
    assert_eq!(mixes["0x200"], &json!({"vector_memory": 1, "scalar_alu": 1}));
    assert_eq!(summary["traced_unit"]["instructions"], 4);
    assert!(table.contains("4 instructions, from") && table.contains("leaves out 1 instruction"), "{table}");
}

#[test]
fn the_theoretical_occupancy_names_its_limit() {
    // 256 VGPRs are allocated as 264, of a SIMD's 1,536.
    let hungry = Trace::new().dispatch(0x100, 64).register(0x12, 31).token(64, 0x71 | 1 << 16 | 2 << 18 | 0x8045 << 20);
    let (summary, table) = summary_of(hungry.start(0).end(0).bytes(), "--chip gfx1100");
    assert_eq!(summary["chip"], "gfx1100");
    let limit = &summary["kernels"][0]["theoretical_occupancy"];
    assert_eq!((&limit["waves_per_simd"], &limit["limited_by"]), (&json!(16.0), &json!("wave_slots")));
    assert!(summary["kernels"][0]["resources_vary"] == true && table.contains("others differ"), "{table}");

    let settings = Trace::new().register(7, 32).register(8, 1).register(9, 1).register(0x12, 31).register(0x13, 0);
    let trace = settings.token(64, 0x71 | 1 << 16 | 2 << 18 | 0x8045 << 20).start(0).end(0).bytes();
    let (_, table) = summary_of(trace.clone(), "--chip gfx1100");
    assert!(table.contains("in theory: 5 of 16 per SIMD, limited by VGPRs"), "{table}");
    let (summary, table) = summary_of(trace, "");
    assert!(summary["kernels"][0]["theoretical_occupancy"].is_null() && table.contains("--chip"), "{table}");
}

#[test]
fn graphics_waves_are_counted_apart_by_stage() {
    let graphics =
        |trace: Trace, slot: u64, stage: u64| trace.token(32, 0x0C | slot << 13 | stage << 18 | 1 << 24 | 127 << 25);
    let trace = Trace::new().dispatch(0x100, 64).start(0).wait(100).end(0);
    let trace = graphics(graphics(graphics(trace, 0, 0), 1, 0), 2, 2).wait(5000).end(0).end(1).end(2);
    let (summary, table) = summary_of(trace.bytes(), "");
    assert!(table.contains("graphics   pixel: 2 waves, resident for 5,000 cycles"), "{table}");
    let kernels = summary["kernels"].as_array().unwrap();
    let (graphics, compute): (Vec<_>, Vec<_>) = kernels.iter().partition(|kernel| kernel["stage"].is_string());
    assert_eq!(Vec::from_iter(graphics.iter().map(|kernel| &kernel["waves"])), [2, 1]);
    assert_eq!(Vec::from_iter(compute.iter().map(|kernel| [&kernel["waves"], &kernel["cycles"]])), [[1, 100]]);
}

#[test]
fn kernels_are_told_apart_up_to_a_limit_that_is_named() {
    let launch = |trace: Trace, number: u64| trace.dispatch(number << 8, 64).start(0).wait(number).valu(0).end(0);
    let (_, table) = summary_of((1..=2000).fold(Trace::new(), launch).bytes(), "");
    assert!(table.contains("kernel     at 0x7d000\n") && !table.contains("  limit "), "{table}");
    let (summary, table) = summary_of((1..=16_390).fold(Trace::new(), launch).bytes(), "--name other");
    assert_eq!((&summary["limits"][0]["name"], &summary["kernels"][0]["waves"]), (&json!("kernels"), &json!(6)));
    assert!(table.contains("passed the limit of 16384 kernels"), "{table}");
}

#[test]
fn name_keeps_only_the_kernels_that_match() {
    let folder = Folder::new();
    assert_eq!(folder.run("waves a.att --format csv --name 0X2200").ok().cells("dispatch life"), ["1 50", "1 50"]);
    assert_eq!(folder.run("dispatches a.att --format csv --name 0x1100").ok().cells("dispatch end waves"), ["0 500 2"]);
    assert!(folder.run("summary a.att --name absent").ok().out.contains("No kernel's name contains \"absent\""));
    folder.run("timeline a.att --name 0x1100 -o a.svg").ok();
    let picture = std::fs::read_to_string(folder.path("a.svg")).unwrap();
    assert!(picture.contains("0x1100") && !picture.contains("0x2200"));
}

#[test]
fn a_summary_has_the_hot_spots_where_it_has_the_code() {
    let Some(summaries) = real_summaries("rocprofv3/wave-gemm") else { return };
    // AMD's latency and idle cycles.
    let hotspots = &summaries[0]["kernels"][0]["hotspots"];
    assert_eq!(hotspots["cycles"], 69_288 + 17_412);
    assert_eq!(hotspots["causes"].as_object().unwrap().values().flat_map(Value::as_u64).sum::<u64>(), 69_288 + 17_412);
    assert_eq!(hotspots["worst"].as_array().unwrap().len(), 3);

    let (summary, table) = summary_of(Trace::sample().bytes(), "");
    assert!(summary["kernels"][0]["hotspots"].is_null() && table.contains("`sqtt hotspots` tells where"), "{table}");
}
