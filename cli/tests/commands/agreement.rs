//! Holds `summary`, `timeline` and `waves` to one another, on whole streams and on damaged ones.

use std::collections::BTreeMap;
use std::fs;

use sqtt::{Arch, Mix, Synth};

use crate::run::Folder;
use crate::support::shared;
use crate::timeline::perfetto::wave_slices;

/// For each kernel's label: its waves, and the shortest and longest life of those that have a start and an end.
type Kernels = BTreeMap<String, (u64, Option<(u64, u64)>)>;

fn count(kernels: &mut Kernels, label: &str, life: Option<u64>) {
    let (waves, lives) = kernels.entry(label.into()).or_default();
    *waves += 1;
    if let Some(life) = life {
        let (shortest, longest) = lives.get_or_insert((life, life));
        *shortest = life.min(*shortest);
        *longest = life.max(*longest);
    }
}

/// Returns whether the summary calls the stream complete.
fn check(bytes: &[u8], what: &str) -> bool {
    let folder = Folder::new();
    folder.write("a.att", bytes);
    let waves = folder.run("waves a.att --format csv");
    let summary = folder.run("summary a.att --format jsonl");
    let timeline = folder.run("timeline a.att -o a.pftrace");
    assert_eq!([summary.status, timeline.status], [waves.status; 2], "{what}");

    let mut listed = Kernels::new();
    for row in waves.csv() {
        let label = if row["kernel"].is_empty() { "unknown dispatch" } else { &row["kernel"] };
        count(&mut listed, label, row["life"].parse().ok());
    }
    let [summary] = summary.json().try_into().unwrap();
    let kernels = summary["kernels"].as_array().unwrap().iter().filter(|kernel| kernel["waves"] != 0);
    let summed = Kernels::from_iter(kernels.map(|kernel| {
        let lives = kernel["life"]["shortest"].as_u64().zip(kernel["life"]["longest"].as_u64());
        (kernel["label"].as_str().unwrap().into(), (kernel["waves"].as_u64().unwrap(), lives))
    }));
    assert_eq!(summed, listed, "{what}");

    let (title, drawn) = wave_slices(&fs::read(folder.path("a.pftrace")).unwrap());
    assert_eq!(drawn, listed.iter().map(|(label, (waves, _))| (label.clone(), *waves)).collect(), "{what}");
    assert_eq!(title.contains("microseconds"), summary["shared_clock"] == true, "{what}: {title}");

    let is_complete = summary["verdicts"][0]["name"] == "complete";
    let all_pair = waves.csv().iter().all(|row| !row["start"].is_empty() && !row["end"].is_empty());
    assert!(all_pair || !is_complete, "{what}");
    is_complete
}

fn zeroed(bytes: &[u8], start: usize, len: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[start..start + len].fill(0);
    bytes
}

#[test]
fn on_made_up_streams_whole_cut_zeroed_and_scrambled() {
    for &arch in Arch::all() {
        let whole = Synth::new(arch).seed(3).mix(Mix::Control).bytes(12_000).to_vec();
        check(&whole, &format!("{arch}, whole"));
        check(&whole[..whole.len() / 2], &format!("{arch}, cut"));
        assert!(!check(&zeroed(&whole, 4096, 2048), &format!("{arch}, zeroed")));
        let mut scrambled = whole.clone();
        scrambled[6000..6400].reverse();
        check(&scrambled, &format!("{arch}, scrambled"));
    }
}

#[test]
fn on_a_real_stream_with_any_one_block_zeroed() {
    let Some(shared) = shared() else { return };
    let whole = fs::read(shared.join("traces/rocprofv3/hipkittens/382_26423_shader_engine_0_2.att")).unwrap();
    assert!(check(&whole, "whole"));
    let blocks = whole.len() / 4096;
    for block in (1..blocks - 1).step_by(blocks / 6) {
        assert!(!check(&zeroed(&whole, block * 4096, 4096), &format!("block {block}")));
    }
}
