//! `sqtt compare`.

use std::collections::BTreeMap;
use std::fs;

use crate::run::{Folder, Ran, command};
use crate::support::shared;
use crate::trace::Trace;

/// A dispatch of the kernel at `entry`, whose waves start together and have these lives. Each issues once, and ends.
fn dispatch(trace: Trace, entry: u64, lives: &[u64]) -> Trace {
    let slots = 0..lives.len() as u64;
    let trace = slots.clone().fold(trace.wait(50).dispatch(entry, 64), |trace, slot| trace.start(slot));
    let mut trace = slots.clone().fold(trace, |trace, slot| trace.valu(slot));
    let mut now = 0;
    for (slot, &life) in slots.zip(lives) {
        trace = trace.wait(life - std::mem::replace(&mut now, life)).end(slot);
    }
    trace
}

/// A folder with `before.att` and `after.att`, which have one kernel and a dispatch for each list of lives.
fn sides(before: &[&[u64]], after: &[&[u64]]) -> Folder {
    let folder = Folder::new();
    for (name, dispatches) in [("before.att", before), ("after.att", after)] {
        folder.write(name, dispatches.iter().fold(Trace::new(), |trace, lives| dispatch(trace, 0x1000, lives)).bytes());
    }
    folder
}

/// Each measure's values and finding.
fn measures(ran: &Ran) -> BTreeMap<String, String> {
    ran.cells("measure").into_iter().zip(ran.cells("before after finding")).collect()
}

fn compared(folder: &Folder) -> BTreeMap<String, String> {
    measures(&folder.run("compare before.att after.att --format csv").ends(0, &[]))
}

#[test]
fn the_real_pair_has_amds_totals_and_says_why_wide_loads_are_no_faster() {
    let Some(shared) = shared() else { return };
    let run = |words| Ran::of(&mut command(&shared.join("traces/pair"), &format!("compare {words}")));
    let found = measures(&run("narrow-loads wide-loads --format csv").ok());
    let totals = ["cycles", "waves", "hits", "latency", "stall", "idle"].map(|name| &*found[name]);
    let expected = [
        "4828 5644 higher",
        "36 36 same",
        "1068 392 lower",
        "9844 16968 higher",
        "5100 15272 higher",
        "3708 1332 lower",
    ];
    assert_eq!(totals, expected);
    insta::assert_snapshot!(run("narrow-loads wide-loads").ok().out);

    run("narrow-loads wide-loads --fail-if-slower 10").ends(3, &["nanobench_global_load is 16.9% slower"]);
    run("narrow-loads wide-loads --fail-if-slower 17%").ok();
    run("wide-loads narrow-loads --fail-if-slower 0").ok();
    let instructions = run("narrow-loads wide-loads --by instruction --format csv").ok();
    assert!(
        instructions
            .cells("text_before text_after before after")
            .contains(&"s_waitcnt vmcnt(0) s_waitcnt vmcnt(0) 841 1222".into())
    );
    for (column, cost) in [("before", 9844.0 + 3708.0), ("after", 16968.0 + 1332.0)] {
        let of_a_wave: f64 = instructions.cells(column).iter().map(|cycles| cycles.parse::<f64>().unwrap()).sum();
        assert_eq!(4.0 * of_a_wave, cost);
    }
}

#[test]
fn a_change_within_the_spread_of_waves_or_dispatches_is_not_called_real() {
    let gate = "compare before.att after.att --fail-if-slower 5";
    let steady = sides(&[&[990, 1000]], &[&[1190, 1200]]);
    assert_eq!(compared(&steady)["dispatch_cycles"], "1000 1200 higher");
    assert!(steady.run(gate).ends(3, &["20.0% slower, and 5% is allowed"]).out.contains("Slower"));

    let uneven_waves = sides(&[&[500, 1000]], &[&[700, 1200]]);
    assert_eq!(compared(&uneven_waves)["wave_life"], "750 950 within_spread");
    let uneven_dispatches = sides(&[&[500], &[1500]], &[&[700], &[1700]]);
    for folder in [uneven_waves, uneven_dispatches] {
        assert_eq!(compared(&folder)["dispatch_cycles"], "1000 1200 within_spread");
        assert!(folder.run(gate).ends(0, &["within the spread"]).out.contains("No clear change"));
    }
}

#[test]
fn other_numbers_of_dispatches_and_waves_are_compared_one_for_one() {
    let folder = sides(&[&[1000, 1000]], &[&[1000, 1000][..]; 3]);
    let found = compared(&folder);
    assert_eq!([&found["cycles"], &found["dispatch_cycles"]], ["1000 3000 not_comparable", "1000 1000 same"]);
    assert_eq!([&found["hits"], &found["hits_per_wave"]], ["4 12 not_comparable", "2 2 same"]);
    assert!(folder.run("compare before.att after.att --fail-if-slower 0").ok().out.contains("compared per wave"));
}

#[test]
fn the_number_of_waves_is_the_first_reason_if_it_outweighs_their_lives() {
    let folder = sides(&[&[1000]], &[]);
    let in_turn = Trace::new().dispatch(0x1000, 64).repeat(3, |trace| trace.start(0).valu(0).wait(1100).end(0));
    folder.write("after.att", in_turn.bytes());
    let table = folder.run("compare before.att after.att").ok().out;
    assert!(table.contains("why        A dispatch has 3 waves in the traced engines, against 1 before."), "{table}");
}

#[test]
fn the_runs_of_one_side_add_up() {
    let folder = sides(&[], &[&[1100]]);
    folder.write("runs/a.att", dispatch(Trace::new(), 0x1000, &[500]).bytes());
    folder.write("runs/b.att", dispatch(Trace::new(), 0x1000, &[1500]).bytes());
    let found = measures(&folder.run("compare runs after.att --format csv").ok());
    assert_eq!([&found["dispatches"], &found["dispatch_cycles"]], ["2 1 lower", "1000 1100 within_spread"]);
}

#[test]
fn kernels_pair_by_what_they_are_or_else_if_each_side_has_one() {
    let folder = Folder::new();
    let write = |name, kernels: &[(u64, u64)]| {
        let trace = kernels.iter().fold(Trace::new(), |trace, &(entry, life)| dispatch(trace, entry, &[life]));
        folder.write(name, trace.bytes());
    };
    write("x.att", &[(0x1000, 100), (0x2000, 200)]);
    write("y.att", &[(0x3000, 300), (0x2000, 400)]);
    write("z.att", &[(0x4000, 500)]);
    let durations = |words: &str, warnings: &[&str]| {
        let rows =
            folder.run(&format!("compare {words} --format csv")).ends(0, warnings).cells("measure kernel before after");
        Vec::from_iter(rows.iter().filter_map(|row| Some(row.strip_prefix("cycles kernel at ")?.to_owned())))
    };
    assert_eq!(durations("x.att y.att", &["only before", "0x1000", "only after", "0x3000"]), ["0x2000 200 400"]);
    assert_eq!(durations("x.att z.att", &["no kernel ran waves on both sides"]), [""; 0]);
    assert_eq!(durations("x.att y.att --name 0x2", &[]), ["0x2000 200 400"]);
    write("x.att", &[(0x1000, 100)]);
    assert_eq!(durations("x.att z.att", &[]), ["0x4000 100 500"]);
    // A check that compared nothing has not passed.
    folder.run("compare y.att z.att --fail-if-slower 5").ends(1, &["no kernel ran waves on both sides"]);
}

#[test]
fn other_chips_and_incomplete_captures_get_warnings_and_bad_input_errors() {
    let folder = sides(&[&[1000]], &[&[2000]]);
    folder.run("synth --arch gfx12 --size 20KiB -o other.att").ok();
    folder.run("compare before.att other.att").ends(0, &["The chips differ (gfx11 before, gfx12 after)"]);
    folder.write("cut.att", dispatch(Trace::new(), 0x1000, &[1000]).start(0).wait(9).valu(0).bytes());
    folder
        .run("compare before.att cut.att")
        .ends(0, &["The capture after is not complete: cut.att: 1 wave still running"]);

    folder.run("compare before.att absent.att").ends(1, &["absent.att"]);
    folder.run("compare - -").ends(2, &["only once"]);
    folder.run("compare before.att after.att --fail-if-slower nan").ends(2, &["percentage"]);
    let after = fs::read(folder.path("after.att")).unwrap();
    folder.run_piped("compare before.att - --fail-if-slower 50", &after).ends(3, &["100.0% slower"]);
    // Bad input counts for more than a failed check.
    folder.write("run/se0.att", after);
    folder.write("run/se1.att", "");
    folder.run("compare before.att run --fail-if-slower 50").ends(1, &["se1.att", "100.0% slower"]);
}

#[test]
fn lines_are_followed_when_the_source_has_moved() {
    let Some(shared) = shared() else { return };
    let capture = shared.join("traces/rocprofv3/aiter-fp4gemm");
    let [trace, listing] = ["62448_50282_shader_engine_2_20.att", "ui_output_agent_50282_dispatch_20/code.json"];
    let folder = Folder::new();
    let mut json: serde_json::Value = serde_json::from_slice(&fs::read(capture.join(listing)).unwrap()).unwrap();
    let write = |side: &str, json: &serde_json::Value| {
        folder.write(format!("{side}/{trace}"), fs::read(capture.join(trace)).unwrap());
        folder.write(format!("{side}/{listing}"), json.to_string());
    };
    write("before", &json);
    // It is built in another folder, with seven more lines above line 85.
    for row in json["code"].as_array_mut().unwrap() {
        if let Some((path, Ok(line))) =
            row[3].as_str().unwrap().rsplit_once(':').map(|(path, line)| (path, line.parse::<u32>()))
        {
            row[3] = format!("/other{path}:{}", if line < 85 { line } else { line + 7 }).into();
        }
    }
    write("after", &json);
    let rows = folder.run("compare before after --by line --format csv").ok().csv();
    assert!(rows.len() > 10 && rows.iter().all(|row| row["before"] == row["after"]), "{rows:?}");
    assert!(rows.iter().any(|row| row["place_before"].ends_with(".py:90") && row["place_after"].ends_with(".py:97")));
}
