//! Real traces, against what AMD's tools made of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use sqtt::{Health, InstructionClass};

use crate::read::{Trace, place};
use crate::support::shared;

pub fn traces() -> Option<PathBuf> {
    Some(shared()?.join("traces"))
}

/// The streams under `folder` whose path has `part`, from the list of all 342.
pub fn streams(folder: &Path, part: &str) -> Vec<(String, Trace)> {
    let list = fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let names = list.lines().skip(1).map(|line| line.split('\t').next().unwrap()).filter(|name| name.contains(part));
    names.map(|name| (name.to_owned(), Trace::new(fs::read(folder.join(name)).unwrap()))).collect()
}

fn stream(folder: &Path, part: &str) -> Trace {
    let [(_, trace)] = streams(folder, part).try_into().ok().expect(part);
    trace
}

#[test]
fn every_real_stream_is_healthy_and_has_one_dispatch_with_whole_waves() {
    let Some(folder) = traces() else { return };
    let (streams, mut waves_by_gpu) = (streams(&folder, ""), BTreeMap::new());
    assert_eq!(streams.len(), 342);
    for (name, trace) in streams {
        let health = trace.health();
        assert_eq!((health.damage(), health.losses()), (None, 0), "{name}");
        if let Some(gpu) = name.strip_prefix("tinygrad/").and_then(|rest| rest.split('/').next()) {
            assert_eq!(trace.dispatches().len(), 1, "{name}");
            let waves = trace.waves();
            assert!(waves.iter().all(|wave| wave.lifetime().is_some() && wave.dispatch() == Some(0)), "{name}");
            *waves_by_gpu.entry(gpu.to_owned()).or_insert(0) += waves.len();
        }
    }
    assert_eq!(["gfx950", "gfx1100", "gfx1200"].map(|gpu| waves_by_gpu[gpu]), [2052, 2062, 2070]);
}

#[test]
fn bytes_that_are_no_tokens_are_refused_from_their_opening() {
    let Some(folder) = traces() else { return };
    let trace = Trace::new(fs::read(folder.join("damaged/not-tokens.att")).unwrap());
    let mut health = Health::new();
    health.check_opening(trace.arch(), trace.bare(), 8);
    assert_eq!(
        health.damage().unwrap().to_string(),
        "looks damaged at byte 8: a gfx9 stream does not open with this REG_CS_PRIV token"
    );
}

#[test]
fn waves_match_rocprofv3s_occupancy() {
    let Some(folder) = traces() else { return };
    let mut compared = 0;
    for (run, output, dispatch) in [
        ("hipkittens", "ui_output_agent_26423_dispatch_1", 1),
        ("hipkittens", "ui_output_agent_26423_dispatch_2", 2),
        ("wave-gemm", "ui_output_agent_32617_dispatch_3", 3),
    ] {
        let json = fs::read(folder.join("rocprofv3").join(run).join(output).join("occupancy.json")).unwrap();
        let engines: BTreeMap<String, serde_json::Value> = serde_json::from_slice(&json).unwrap();
        for (engine, entries) in engines.into_iter().filter(|(key, _)| key.parse::<u32>().is_ok()) {
            let entries: Vec<[u64; 6]> = serde_json::from_value(entries).unwrap();
            let theirs = |starts: u64| -> Vec<[u64; 4]> {
                entries
                    .iter()
                    .filter(|entry| entry[4] == starts)
                    .map(|&[t, cu, simd, slot, ..]| [t, cu, simd, slot])
                    .collect()
            };
            let waves = stream(&folder, &format!("_shader_engine_{engine}_{dispatch}.att")).waves();
            let ours = |time: fn(&sqtt::Wave) -> Option<u64>| -> Vec<[u64; 4]> {
                let entry = |wave| (time(wave).unwrap(), place(wave).map(u64::from));
                waves.iter().map(entry).map(|(time, [_, unit, simd, slot])| [time, unit, simd, slot]).collect()
            };
            assert_eq!(ours(sqtt::Wave::start), theirs(1), "{run}, engine {engine}");
            let (mut our_ends, mut their_ends) = (ours(sqtt::Wave::end), theirs(0));
            our_ends.sort_unstable();
            their_ends.sort_unstable();
            assert_eq!(our_ends, their_ends, "{run}, engine {engine}");
            assert!(waves.iter().all(|wave| wave.dispatch() == Some(0)));
            compared += entries.len();
        }
    }
    assert_eq!(compared, 8704);
}

#[test]
fn rocm_dispatches_resolve_to_their_code_objects() {
    let Some(folder) = traces() else { return };
    for (part, byte, time, entry, code, size) in [
        ("_engine_0_1.att", 1162, 22360, 0x7943_69CB_A100, (1, 0x1_A100), [256, 1, 1]),
        ("_engine_0_2.att", 1546, 27580, 0x793A_E44D_B000, (3, 0xD_B000), [256, 1, 1]),
        ("_engine_0_3.att", 1706, 40376, 0x7F08_1DC6_B700, (3, 0x1700), [256, 2, 1]),
        ("_engine_0_20.att", 2314, 25968, 0x7FA9_1C08_1800, (4, 0x1800), [512, 1, 1]),
        ("_v1_se0.att", 10922, 517_576, 0x7FDB_4461_8500, (10, 0x8500), [256, 1, 1]),
    ] {
        let trace = stream(&folder, part);
        for (found, time) in [(trace.dispatches(), Some(time)), (trace.untimed_dispatches(), None)] {
            let [found] = found[..] else { panic!("{part}: {found:?}") };
            assert_eq!((found.bit_offset() / 8, found.time(), found.entry(), found.size()), (byte, time, entry, size));
            assert_eq!(found.code_object().zip(found.code_offset()), Some(code), "{part}");
        }
    }
}

#[test]
fn tinygrad_dispatches_have_their_resources() {
    let Some(folder) = traces() else { return };
    for (gpu, byte, entry, vgprs, sgprs) in [
        ("gfx950", 650, 0x2000_0200_7600, 24, 16),
        ("gfx1100", 1121, 0x2000_0100_7700, 16, 128),
        ("gfx1200", 503, 0x2000_0100_7700, 16, 128),
    ] {
        let found = stream(&folder, &format!("tinygrad/{gpu}/gemm0_k0_se0_0.att")).dispatches()[0];
        assert_eq!((found.bit_offset() / 8, found.entry(), found.size()), (byte, entry, [16, 1, 1]));
        assert_eq!((found.vgprs(), found.sgprs(), found.lds_bytes()), (Some(vgprs), Some(sgprs), Some(512)));
        assert_eq!((found.scratch(), found.code_object()), (Some(false), None));
    }
}

#[test]
fn a_flush_that_shows_as_a_write_and_as_two_tokens_is_one_event() {
    let Some(folder) = traces() else { return };
    for (name, trace) in streams(&folder, "tinygrad/gfx1") {
        let field = |name| trace.arch().field(name).unwrap();
        let (cs, addr, data) = (field("cs"), field("addr"), field("data"));
        let is_flush = |token: &&sqtt::Token| {
            (cs.get(*token), addr.get(*token)) == (Some(1), Some(0xFF)) && matches!(data.get(*token), Some(7 | 0x14))
        };
        let written: Vec<_> = trace.tokens().iter().filter(is_flush).map(|token| Some(token.time())).collect();
        assert_eq!(trace.events().iter().map(sqtt::Event::time).collect::<Vec<_>>(), written, "{name}");
    }
}

#[test]
fn real_time_samples_give_a_plausible_shader_clock() {
    let Some(folder) = traces() else { return };
    // All these counters run at 100 MHz.
    for part in ["_engine_0_1.att", "_engine_0_3.att", "gfx1100/gemm0_k0_se0_0.att", "gfx1200/gemm0_k0_se0_0.att"] {
        let clock = stream(&folder, part).real_time();
        let &[first, .., last] = clock.samples() else { panic!("{part} has too few samples") };
        let megahertz = 100 * (last.cycle() - first.cycle()) / (last.ticks() - first.ticks());
        assert!((1500..3500).contains(&megahertz), "{part}: {megahertz} MHz");
    }
    for (name, trace) in streams(&folder, "tinygrad/gfx950") {
        assert!(trace.real_time().samples().is_empty(), "{name}: another writer's markers were taken for a sample");
    }
}

#[test]
fn instructions_belong_to_running_waves() {
    let Some(folder) = traces() else { return };
    let mut counted = 0;
    for (name, trace) in streams(&folder, "tinygrad/") {
        let waves = trace.waves();
        for found in trace.instructions().iter().filter(|found| found.class() != InstructionClass::OtherSimd) {
            let runs_it = |wave: &sqtt::Wave| {
                let [_, _, simd, slot] = place(wave);
                (found.slot(), found.simd().unwrap_or(simd)) == (Some(slot), simd)
                    && (wave.start()..=wave.end()).contains(&Some(found.time()))
            };
            assert!(waves.iter().any(runs_it), "{name}: {found:?}");
            counted += 1;
        }
    }
    assert!(counted > 5000, "{counted}");
}

#[test]
fn a_marked_grid_counts_the_workgroups_of_all_engines() {
    let Some(folder) = traces() else { return };
    for run in ["gfx1100/gemm0", "gfx1200/gemm0", "gfx950/gemm0"] {
        let engines = streams(&folder, run);
        // Each workgroup of this kernel is one wave.
        let waves: usize = engines.iter().map(|(_, trace)| trace.waves().len()).sum();
        for (name, trace) in &engines {
            assert_eq!(trace.dispatches()[0].grid().map(|[x, y, z]| (x * y * z) as usize), Some(waves), "{name}");
        }
    }
    assert_eq!(stream(&folder, "wave-gemm/3785403_32617_shader_engine_0_").dispatches()[0].grid(), None);
}
