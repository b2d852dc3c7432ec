//! Six captures of gfx942 and gfx950, against the files that rocprofv3 wrote for them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sqtt::container::Stream;
use sqtt::hotspots::{Hotspots, Profile};
use sqtt::{Reading, Waits, WaveState};

use crate::support;
use crate::walked::{Gathered, Wave, streams};

/// A folder, a dispatch's number, and how many waves have files of their own.
const CAPTURES: [(&str, u32, usize); 6] = [
    ("rocprofv3/wave-gemm", 3, 16),
    ("rocprofv3/hipkittens", 1, 2),
    ("rocprofv3/hipkittens", 2, 8),
    ("rocprofv3/aiter-fp4gemm", 20, 2),
    ("pair/narrow-loads", 6, 0),
    ("pair/wide-loads", 6, 0),
];

struct Capture {
    streams: Vec<Stream>,
    /// AMD's output.
    folder: PathBuf,
    /// The rows of `code.json`, by their index.
    code: BTreeMap<u64, Value>,
}

impl Capture {
    fn open(folder: &Path, dispatch: u32) -> Self {
        let ends = |path: &Path, ending: String| path.to_str().unwrap().ends_with(&ending);
        let mut streams = streams(folder);
        streams.retain(|stream| ends(stream.path(), format!("_{dispatch}.att")));
        let mut entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let folder = entries.find(|path| ends(path, format!("_dispatch_{dispatch}"))).unwrap();
        let rows = json(&folder.join("code.json"))["code"].as_array().unwrap().clone();
        Self { streams, folder, code: rows.into_iter().map(|row| (number(&row[2]), row)).collect() }
    }

    fn address(&self, index: &Value) -> u64 {
        number(&self.code[&number(index)][5])
    }
}

fn json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn totals_and_source_lines_are_amds() {
    let Some(shared) = support::shared() else { return };
    for (folder, dispatch, _) in CAPTURES {
        let capture = Capture::open(&shared.join("traces").join(folder), dispatch);
        let hotspots = Hotspots::of(capture.streams.iter().map(|stream| Profile::read(Reading::new(stream)).0));
        let [kernel] = &hotspots.kernels[..] else { panic!("{folder}: {hotspots:?}") };
        assert_eq!(kernel.placed, kernel.totals, "{folder}: {:?}", kernel.code);
        assert_eq!(kernel.causes.total(), kernel.totals.cost());

        let hit = Vec::from_iter(capture.code.values().filter(|row| number(&row[6]) > 0));
        assert_eq!(kernel.instructions.len(), hit.len(), "{folder}");
        for (ours, row) in kernel.instructions.iter().zip(hit) {
            let (site, totals) = (&ours.site, ours.totals);
            let figures =
                [site.code_object().unwrap(), site.address(), totals.hits, totals.latency, totals.stall, totals.idle];
            // The oldest files have no stall or idle time.
            let theirs = Vec::from_iter(list(row)[4..].iter().map(number));
            assert_eq!(figures[..theirs.len()], theirs, "{folder}: {row}");
            assert_eq!(site.source().map(ToString::to_string).unwrap_or_default(), row[3], "{folder}: {row}");
        }
    }
}

#[test]
fn a_source_line_sums_its_instructions() {
    let Some(shared) = support::shared() else { return };
    let capture = Capture::open(&shared.join("traces/rocprofv3/aiter-fp4gemm"), 20);
    let hotspots = Hotspots::of(capture.streams.iter().map(|stream| Profile::read(Reading::new(stream)).0));
    let lines = hotspots.kernels[0].lines();
    let is_wanted = |line: &&sqtt::hotspots::HotLine| {
        line.source.as_ref().is_some_and(|source| source.to_string().ends_with("gemm_afp4wfp4.py:90"))
    };
    let line = lines.iter().find(is_wanted).unwrap();
    assert_eq!((line.totals.hits, line.totals.latency), (62_608, 1_175_364));
}

#[test]
fn records_and_waits_are_those_of_amds_wave_files() {
    let Some(shared) = support::shared() else { return };
    for (folder, dispatch, files) in CAPTURES.into_iter().filter(|capture| capture.2 > 0) {
        let capture = Capture::open(&shared.join("traces").join(folder), dispatch);
        let mut compared = 0;
        for stream in &capture.streams {
            let mut earlier_in_slot: BTreeMap<_, u32> = BTreeMap::new();
            for wave in Gathered::of(stream).finish().0 {
                let (simd, slot) = (wave.wave.location().simd(), wave.wave.location().slot());
                let earlier = earlier_in_slot.entry((simd, slot)).or_default();
                let path =
                    capture.folder.join(format!("se{}_sm{simd}_sl{slot}_wv{earlier}.json", stream.engine().unwrap()));
                *earlier += 1;
                if path.exists() {
                    compare(&wave, &json(&path)["wave"], &capture, &path);
                    compared += 1;
                }
            }
        }
        assert_eq!(compared, files, "{folder}");
    }
}

fn compare(ours: &Wave, theirs: &Value, capture: &Capture, path: &Path) {
    let file = path.display();
    assert_eq!((ours.wave.start(), ours.wave.end()), (theirs["begin"].as_u64(), theirs["end"].as_u64()), "{file}");
    assert_eq!(ours.records.len(), list(&theirs["instructions"]).len(), "{file}");
    for ((record, address), row) in ours.records.iter().zip(ours.addresses()).zip(list(&theirs["instructions"])) {
        let figures = [record.start(), record.class().number().into(), record.stall(), record.duration()];
        assert_eq!(
            (figures, address),
            ([0, 1, 2, 3].map(|at| number(&row[at])), Some(capture.address(&row[4]))),
            "{file}"
        );
    }

    // AMD has an entry for each counter of a wait, so both sides are flattened into pairs.
    let mut waits = Waits::new();
    let mut pairs = Vec::new();
    for site in ours.sites.iter().flatten() {
        let taken = waits.follow(site.meaning(), site.address());
        pairs.extend(taken.iter().map(|&taken| (site.address(), taken)));
    }
    let of_entry = |entry: &Value| {
        Vec::from_iter(list(&entry[1]).iter().map(|taken| (capture.address(&entry[0]), capture.address(&taken[0]))))
    };
    let mut their_pairs = Vec::from_iter(list(&theirs["waitcnt"]).iter().flat_map(of_entry));
    let order_of_waits = |pairs: &[(u64, u64)]| Vec::from_iter(pairs.iter().map(|pair| pair.0));
    assert_eq!(order_of_waits(&pairs), order_of_waits(&their_pairs), "{file}");
    their_pairs.chunk_by_mut(|first, second| first.0 == second.0).for_each(<[_]>::sort_unstable);
    pairs.chunk_by_mut(|first, second| first.0 == second.0).for_each(<[_]>::sort_unstable);
    assert_eq!(pairs, their_pairs, "{file}");

    let states = WaveState::timeline(&ours.wave, &ours.records);
    assert_eq!(
        Some(states.iter().map(|(_, cycles)| cycles).sum()),
        ours.wave.end().zip(ours.wave.start()).map(|(end, start)| end - start)
    );
}
