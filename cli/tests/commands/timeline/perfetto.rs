//! What a `.pftrace` says. `.ci/check_perfetto.py` holds the same files to Perfetto's own message definitions.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use prost::Message;

use super::{one_wave, with_clock};
use crate::run::Folder;
use crate::support::shared;
use crate::trace::Trace;

#[derive(Message)]
struct File {
    #[prost(message, repeated, tag = "1")]
    packets: Vec<Packet>,
}

#[derive(Message)]
struct Packet {
    #[prost(uint64, tag = "8")]
    time: u64,
    #[prost(message, tag = "11")]
    event: Option<Event>,
    #[prost(message, tag = "60")]
    track: Option<Track>,
    #[prost(message, tag = "12")]
    interned: Option<Interned>,
}

#[derive(Message)]
struct Interned {
    #[prost(message, repeated, tag = "2")]
    event_names: Vec<EventName>,
}

#[derive(Message)]
struct EventName {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(string, tag = "2")]
    name: String,
}

#[derive(Message)]
struct Event {
    #[prost(uint32, tag = "9")]
    kind: u32,
    #[prost(uint64, tag = "10")]
    name_id: u64,
    #[prost(uint64, tag = "11")]
    track: u64,
    #[prost(string, tag = "23")]
    name: String,
    #[prost(int64, tag = "30")]
    count: i64,
}

#[derive(Message)]
struct Track {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(uint64, tag = "5")]
    parent: u64,
}

/// The name of the first track, and the number of waves under each name.
pub fn wave_slices(file: &[u8]) -> (String, BTreeMap<String, u64>) {
    let packets = File::decode(file).unwrap().packets;
    let names = packets.iter().flat_map(|packet| &packet.interned).flat_map(|interned| &interned.event_names);
    let names = BTreeMap::from_iter(names.map(|name| (name.id, &name.name)));
    let mut waves = BTreeMap::new();
    for event in packets.iter().flat_map(|packet| &packet.event).filter(|event| event.name_id != 0) {
        *waves.entry(names[&event.name_id].clone()).or_default() += 1;
    }
    (packets.iter().find_map(|packet| packet.track.as_ref()).unwrap().name.clone(), waves)
}

/// Each track that has events, as its path and its events: `[begin name`, `end]`, `!instant name` or `time=count`.
fn tracks(folder: &Folder, inputs: &str) -> Vec<(String, String)> {
    folder.run(&format!("timeline {inputs} -o out.pftrace")).ends(0, &[]);
    let (mut paths, mut events) = (BTreeMap::from([(0, String::new())]), BTreeMap::<u64, Vec<String>>::new());
    for Packet { time, event, track, .. } in
        File::decode(&*fs::read(folder.path("out.pftrace")).unwrap()).unwrap().packets
    {
        if let Some(track) = track {
            paths.insert(track.id, format!("{}/{}", paths[&track.parent], track.name));
        } else if let Some(Event { kind, track, name, count, .. }) = event {
            let texts =
                [format!("[{time} {name}"), format!("{time}]"), format!("!{time} {name}"), format!("{time}={count}")];
            events.entry(track).or_default().push(texts[kind as usize - 1].trim().into());
        }
    }
    events.into_iter().map(|(track, events)| (paths[&track].clone(), events.join(" "))).collect()
}

fn on<'a>(tracks: &'a [(String, String)], name: &str) -> Vec<&'a str> {
    tracks.iter().filter(|(path, _)| path.ends_with(name)).map(|(_, events)| events.as_str()).collect()
}

#[test]
fn overlapping_dispatches_get_tracks_of_their_own() {
    let folder = Folder::new();
    let trace = Trace::new().wait(10).dispatch(0x1000, 64).wait(10).start(0).wait(10).dispatch(0x2000, 64).start(1);
    folder.write("a.att", trace.wait(10).end(0).wait(10).end(1).register(0xFF, 7).dispatch(0x3000, 64).bytes());
    let tracks = tracks(&folder, "a.att");
    assert!(tracks[0].0.starts_with("/a.att (cycles within each engine"), "{tracks:?}");
    assert_eq!(on(&tracks, "/engine/array 0, unit 0/SIMD 0, slot 0"), ["[20 40]"]);
    assert_eq!(on(&tracks, "/engine/array 0, unit 0/SIMD 0, slot 1"), ["[30 50]"]);
    let lanes = ["[10 kernel at 0x1000 40] [50 kernel at 0x3000 50]", "[30 kernel at 0x2000 50]"];
    assert_eq!(on(&tracks, "/engine/dispatches"), lanes);
    assert_eq!(on(&tracks, "/engine/occupancy"), ["20=1 30=2 40=1 50=0"]);
    assert_eq!(on(&tracks, "/engine/events"), ["!50 CS_PARTIAL_FLUSH"]);
}

#[test]
fn waves_with_an_end_missing_fill_what_room_there_is() {
    let folder = Folder::new();
    let trace = Trace::new().wait(10).end(0).wait(10).start(0).wait(5).loss().wait(5).start(0).wait(10).end(0);
    // The stream stops in a run of instructions.
    folder.write("a.att", trace.wait(10).end(0).wait(10).start(0).wait(900).valu(0).bytes());
    let tracks = tracks(&folder, "a.att");
    assert_eq!(on(&tracks, "slot 0"), ["[0 10] [20 30] [30 40] [40 50] [60 960]"]);
    assert_eq!(on(&tracks, "occupancy"), ["20=1 30=1 40=0 60=1 960=0"]);
    assert_eq!(on(&tracks, "events"), ["!25 LOSS"]);
}

#[test]
fn engines_share_a_clock_only_if_all_have_samples() {
    let folder = Folder::new();
    // Engine 1 starts 2 µs later and runs at half the speed, and the 36-bit counter wraps in between.
    folder.write("run/se0.att", with_clock((1 << 36) - 50, 20, one_wave, 3000));
    folder.write("run/se1.att", with_clock(150, 10, one_wave, 3000));
    folder.write("run/se2.att", Trace::new().bytes());
    let shared = tracks(&folder, "run");
    assert!(shared[0].0.starts_with("/run/se*.att (microseconds"), "{shared:?}");
    assert_eq!(on(&shared, "slot 0"), ["[500 1500]", "[3000 5000]"]);

    folder.write("run/se2.att", one_wave(Trace::new()).bytes());
    assert_eq!(on(&tracks(&folder, "run"), "slot 0"), ["[1000 3000]"; 3]);
}

#[test]
fn an_engine_that_comes_twice_starts_another_capture() {
    let folder = Folder::new();
    folder.write("k_se0_0.att", with_clock(1000, 10, one_wave, 3000));
    folder.write("k_se0_1.att", with_clock(9000, 10, one_wave, 3000));
    assert_eq!(on(&tracks(&folder, "k_se0_0.att k_se0_1.att"), "slot 0"), ["[1000 3000]"; 2]);
}

#[test]
fn a_real_dispatch_reaches_all_engines_at_once() {
    let Some(shared) = shared() else { return };
    let folder = Folder::new();
    folder.write("a.rgp", fs::read(shared.join("traces/rgp/gfx1100_gemm0.rgp")).unwrap());
    let tracks = tracks(&folder, "a.rgp");
    let start = |events: &str| events[1..].split_once(" r_32_32_16_2 ").unwrap().0.parse::<u64>().unwrap();
    let starts: Vec<u64> = on(&tracks, "dispatches").into_iter().map(start).collect();
    assert_eq!(starts.len(), 6);
    assert!(starts.iter().all(|start| start.abs_diff(starts[0]) < 100), "{starts:?} ns");
}

#[test]
fn instructions_are_slices_under_their_slots() {
    let folder = Folder::new();
    let records = folder.run("instructions a.att --format csv").ends(0, &[]).csv();
    let with_instructions = tracks(&folder, "a.att --instructions");
    for slot in ["0", "1", "2"] {
        let slices = records.iter().filter(|row| row["slot"] == slot).map(|row| {
            let [start, duration] = ["time", "duration"].map(|column| row[column].parse::<u64>().unwrap());
            format!("[{start} {}]", start + duration)
        });
        let expected = Vec::from_iter(slices).join(" ");
        assert_eq!(on(&with_instructions, &format!("slot {slot}: instructions")), [expected]);
    }
    let others = with_instructions.into_iter().filter(|(path, _)| !path.ends_with("instructions"));
    assert_eq!(BTreeSet::from_iter(others), BTreeSet::from_iter(tracks(&folder, "a.att")));
    folder.run("timeline a.att --instructions -o out.svg").ends(2, &["--instructions is for a .pftrace"]);
}
