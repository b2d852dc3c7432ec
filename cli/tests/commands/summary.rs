//! `sqtt summary`.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::run::{Folder, Ran, command};
use crate::support::shared;
use crate::trace::Trace;

/// The summary of one capture whose engines have these streams.
fn summary_of(engines: &[Trace]) -> (Value, Ran) {
    let folder = Folder::new();
    engines.iter().enumerate().for_each(|(engine, trace)| folder.write(format!("d/se{engine}.att"), trace.bytes()));
    let [summary] = folder.run("summary d --format jsonl").json().try_into().unwrap();
    (summary, folder.run("summary d"))
}

/// Checks the members that `expected` has.
#[track_caller]
fn assert_has(found: &Value, expected: Value) {
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&found[key], value, "{key} of {found}"));
}

/// An engine whose clock starts at `ticks` of a 100 MHz counter, and runs at 1 GHz.
fn timed(ticks: u64) -> Trace {
    let trace = Trace::new().marker(0x434F_5200).marker(6 | 100_000 << 12).real_time(ticks);
    trace.wait(1000).real_time(ticks + 100).dispatch(0x1000, 64)
}

#[test]
fn every_verdict_is_told_with_its_next_step() {
    let (whole, launch) = (Trace::sample, || Trace::new().dispatch(0x100, 1));
    let cases = [
        (vec![whole(), launch().dispatch(0x100, 1)], vec!["complete"], "Complete"),
        (vec![Trace::new().token(64, 0).wait(9), Trace::new()], vec!["only_padding"], "Only padding"),
        (vec![Trace::new().register(1, 2)], vec!["no_waves"], "no dispatch was traced"),
        (vec![launch(), launch()], vec!["no_waves"], "1 dispatch ran none"),
        (vec![launch().start(0).end(0)], vec!["no_instructions"], "no instruction tokens"),
        (
            vec![whole(), Trace::new().wait(7).loss().dispatch(0x100, 1).dispatch(0x100, 1)],
            vec!["data_lost"],
            "once in engine 1, first at byte 14, cycle 7",
        ),
        (vec![whole().start(0).start(1)], vec!["unfinished"], "2 waves still running at the end of engine 0"),
        (vec![whole().stall(30), whole().stall(4)], vec!["stalled"], "2 times in engines 0, 1, for 34 cycles"),
        (vec![whole().token(8, 7).start(0)], vec!["damaged"], "engine 0 looks damaged at byte 301"),
        (
            vec![launch().loss().start(0).stall(1)],
            vec!["data_lost", "unfinished", "stalled", "no_instructions"],
            "buffer",
        ),
    ];
    for (engines, names, words) in cases {
        let (summary, table) = summary_of(&engines);
        let verdicts = summary["verdicts"].as_array().unwrap();
        assert_eq!(Vec::from_iter(verdicts.iter().map(|verdict| &verdict["name"])), names);
        assert!(table.out.contains(words), "{words:?} in {}", table.out);
        assert!(verdicts.iter().all(|verdict| table.out.contains(verdict["next_step"].as_str().unwrap())));
        assert_eq!(table.status, Some((names == ["damaged"]).into()));
    }
}

#[test]
fn kernels_and_the_traced_unit_have_the_figures_worked_out_by_hand() {
    let (summary, _) = summary_of(&[Trace::sample()]);
    let life = json!({"shortest": 320, "median": 320, "longest": 400});
    let first = json!({"code_offset": "0x1100", "dispatches": 1, "cycles": 400, "waves": 2, "life": life, "vgprs": 24});
    assert_has(&summary["kernels"][0], first);
    assert_has(&summary["kernels"][0], json!({"peak_waves": 2, "mean_waves": 1.8, "units": 1, "last_engine": 0}));
    assert_has(&summary["kernels"][1], json!({"code_offset": "0x2200", "cycles": 50, "lds_bytes": 2048}));

    let mix = json!({"vector_alu": 3, "vector_memory": 1, "scalar_alu": 1});
    let unit = &summary["traced_unit"];
    assert_has(unit, json!({"engines": [0], "mix": mix, "occupied_cycles": 450, "idle_cycles": 445}));
    assert_has(&unit["gaps"][0], json!({"cycles": 301, "before": "vector_memory", "after": "scalar_alu", "slot": 1}));
    assert_eq!(unit["gaps"].as_array().unwrap().len(), 2);
}

#[test]
fn no_gap_spans_two_waves_or_a_loss() {
    let trace = Trace::new().start(0).valu(0).wait(3).valu(0).end(0).wait(500).start(0).valu(0);
    let (summary, _) = summary_of(&[trace.wait(90).loss().valu(0).wait(2).inst(0, 0x50).wait(5).valu(0).end(0)]);
    let gaps = summary["traced_unit"]["gaps"].as_array().unwrap();
    assert_eq!(Vec::from_iter(gaps.iter().map(|gap| &gap["cycles"])), [7, 3]);
}

#[test]
fn a_kernel_lasts_as_long_as_its_dispatches() {
    let twice = |trace: Trace| trace.dispatch(0x100, 1).start(0).wait(10).end(0).wait(5).start(0).wait(10).end(0);
    let (summary, _) = summary_of(&[twice(twice(Trace::new().end(9)).wait(1000))]);
    assert_has(&summary["kernels"][0], json!({"dispatches": 2, "cycles": 50, "waves": 4, "mean_waves": 0.8}));
    assert_has(&summary["kernels"][1], json!({"entry": null, "waves": 1, "life": null, "plot": null}));
}

#[test]
fn engines_are_compared_only_on_a_shared_clock() {
    let run = |trace: Trace, cycles| trace.start(0).valu(0).wait(cycles).end(0);
    let (summary, table) =
        summary_of(&[run(timed(5000), 3000), run(timed(5200), 2000), Trace::new().dispatch(0x1000, 64)]);
    assert_has(
        &summary["kernels"][0],
        json!({"microseconds": 4.0, "cycles": 3000, "longest_engine": 0, "last_engine": 1}),
    );
    insta::assert_snapshot!(table.ok().out);

    let (summary, table) = summary_of(&[run(timed(5000), 3000), run(Trace::new().dispatch(0x1000, 64), 2000)]);
    assert_has(&summary["kernels"][0], json!({"microseconds": null, "longest_engine": 0, "last_engine": null}));
    assert!(table.out.contains("cycles within each engine") && !table.out.contains("µs"));
}

#[test]
fn counts_and_durations_agree_with_amds_decoder() {
    let Some(shared) = shared() else { return };
    let traces = shared.join("traces/rocprofv3");
    let summaries = Ran::of(&mut command(&traces, "summary hipkittens wave-gemm --format jsonl")).ok().json();
    let decoded = [
        "hipkittens/ui_output_agent_26423_dispatch_1",
        "hipkittens/ui_output_agent_26423_dispatch_2",
        "wave-gemm/ui_output_agent_32617_dispatch_3",
    ];
    assert_eq!(summaries.len(), decoded.len());
    for (summary, folder) in summaries.iter().zip(decoded) {
        let file: Value =
            serde_json::from_slice(&std::fs::read(traces.join(folder).join("occupancy.json")).unwrap()).unwrap();
        let (mut lives, mut spans, mut peak) = (Vec::new(), Vec::new(), 0);
        for (_, events) in file.as_object().unwrap().iter().filter(|(engine, _)| engine.parse::<u32>().is_ok()) {
            let (events, mut running): (Vec<[u64; 6]>, _) =
                (serde_json::from_value(events.clone()).unwrap(), HashMap::new());
            for &[time, unit, simd, slot, starts, _] in &events {
                match starts {
                    1 => _ = running.insert([unit, simd, slot], time),
                    _ => lives.push(time - running.remove(&[unit, simd, slot]).unwrap()),
                }
                peak = peak.max(running.len());
            }
            spans.push(events[events.len() - 1][0] - events[0][0]);
        }
        lives.sort_unstable();
        let life = json!({"shortest": lives[0], "median": lives[(lives.len() - 1) / 2], "longest": lives.last()});
        let [kernel] = &summary["kernels"].as_array().unwrap()[..] else { panic!("{summary}") };
        assert_has(
            kernel,
            json!({"waves": lives.len(), "life": life, "cycles": spans.iter().max(), "peak_waves": peak}),
        );
        assert_eq!(kernel["engines"].as_array().unwrap().len(), spans.len());
        let mean = lives.iter().sum::<u64>() as f64 / spans.iter().sum::<u64>() as f64;
        assert!((kernel["mean_waves"].as_f64().unwrap() - mean).abs() < 1e-9);
        assert_eq!(summary["verdicts"][0]["name"], "complete");
    }
}

#[test]
fn the_other_captures_are_summed_up_after_a_bad_input() {
    let ran = Folder::new().run("summary missing.att a.att --format jsonl").ends(1, &["missing.att"]);
    assert_has(&ran.json()[0], json!({"capture": "a.att", "arch": "gfx11", "engines": [null], "bytes": 302}));
}
