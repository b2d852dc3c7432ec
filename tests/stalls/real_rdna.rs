//! Captures of gfx1100 and gfx1200, against answers that equal those of AMD's source and of tinygrad.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use sqtt::hotspots::{HotInstruction, Hotspots};
use sqtt::{GpuAddress, Reading, RecordClass, Walk};

use crate::support;
use crate::walked::{Gathered, Wave, streams};

const TRACES: [&str; 10] = [
    "stalls-rdna/gfx1200_plus0.pkl",
    "rgp/gfx1100_sync0.rgp",
    "pkl/gfx1200_sync0.pkl",
    "rgp/gfx1100_gemm0.rgp",
    "rgp/gfx1200_gemm0.rgp",
    "stalls-rdna/gfx1200_handwritten0.pkl",
    "stalls-rdna/gfx1100_contended.pkl",
    "stalls-rdna/gfx1100_ops.pkl",
    "stalls-rdna/gfx1200_ops.pkl",
    "pkl/gfx1100_empty0.pkl",
];

/// The first `columns` of each row of a table after the trace and the stream, by those two.
struct Answers(BTreeMap<(String, String), Vec<String>>);

impl Answers {
    fn read(shared: &Path, file: &str, columns: usize) -> Self {
        let mut rows: BTreeMap<_, Vec<String>> = BTreeMap::new();
        for line in fs::read_to_string(shared.join("traces/stalls-rdna").join(file)).unwrap().lines().skip(1) {
            let cells = Vec::from_iter(line.split('\t'));
            rows.entry((cells[0].into(), cells[1].into())).or_default().push(cells[2..2 + columns].join(" "));
        }
        Self(rows)
    }

    fn of(&self, trace: &str, stream: usize) -> Vec<String> {
        self.0.get(&(trace.rsplit('/').next().unwrap().into(), stream.to_string())).cloned().unwrap_or_default()
    }
}

fn record_rows(waves: &[Wave]) -> Vec<String> {
    let mut rows = Vec::new();
    for wave in waves {
        let (slot, begin) = (wave.wave.location().slot(), wave.wave.start().unwrap());
        for (record, address) in wave.records.iter().zip(wave.addresses()) {
            let address = address.map(|address| format!("{address:#x}")).unwrap_or_default();
            let (start, class, stall, duration) = (record.start(), record.class(), record.stall(), record.duration());
            rows.push(format!("{slot} {begin} {start} {class} {stall} {duration} {address}"));
        }
    }
    rows
}

fn total_and_wait_rows(hotspots: &Hotspots) -> [Vec<String>; 2] {
    let (mut totals, mut waits) = (Vec::new(), Vec::new());
    for kernel in &hotspots.kernels {
        for HotInstruction { site, totals: sums, waited_for, .. } in &kernel.instructions {
            totals.push(format!("{:#x} {} {} {} {}", site.address(), sums.hits, sums.latency, sums.stall, sums.idle));
            for waited in waited_for {
                let source = kernel.instructions[waited.instruction].site.address();
                waits.push(format!("{:#x} {source:#x} {}", site.address(), waited.times));
            }
        }
    }
    [totals, waits]
}

#[track_caller]
fn assert_same(ours: &[String], theirs: &[String], context: &str) {
    ours.iter().zip(theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{context}"));
    assert_eq!(ours.len(), theirs.len(), "{context}");
}

#[test]
fn records_totals_and_waits_are_right() {
    let Some(shared) = support::shared() else { return };
    let records = Answers::read(&shared, "records.tsv", 7);
    let totals = Answers::read(&shared, "totals.tsv", 5);
    let waits = Answers::read(&shared, "waits.tsv", 3);
    let mut compared = 0;
    for trace in TRACES {
        for (number, stream) in streams(&shared.join("traces").join(trace)).iter().enumerate() {
            let (waves, hotspots) = Gathered::of(stream).finish();
            let context = format!("{stream}: {:?}", waves.iter().find_map(|wave| wave.misfit.as_ref()));
            assert_same(&record_rows(&waves), &records.of(trace, number), &context);
            let [our_totals, our_waits] = total_and_wait_rows(&hotspots);
            assert_same(&our_totals, &totals.of(trace, number), &context);
            assert_same(&our_waits, &waits.of(trace, number), &context);
            compared += records.of(trace, number).len();
        }
    }
    assert_eq!(compared, 10_812);
}

/// AMD's decoder takes these waits to have no token, and its later records slip.
#[test]
fn a_wait_for_barrier_0_has_its_token() {
    let Some(shared) = support::shared() else { return };
    let streams = streams(&shared.join("traces/stalls-rdna/gfx1200_null_barrier.pkl"));
    let waves = streams.iter().flat_map(|stream| Gathered::of(stream).finish().0);
    let waves = Vec::from_iter(waves.filter(|wave| !wave.records.is_empty()));
    assert_eq!(waves.len(), 4);
    for wave in waves {
        assert_eq!(wave.addresses(), Vec::from_iter((0x100..=0x180).step_by(4).map(Some)));
        assert_eq!(wave.records[32].class(), RecordClass::Message);
    }
}

#[test]
fn texts_and_lengths_are_enough() {
    let Some(shared) = support::shared() else { return };
    let records = Answers::read(&shared, "records.tsv", 7);
    for (name, base) in
        [("gfx1200_plus0", 0x2000_0100_8000), ("gfx1100_ops", 0x2000_0100_6000), ("gfx1200_ops", 0x2000_0100_6000)]
    {
        let listing = fs::read_to_string(shared.join(format!("traces/stalls-rdna/{name}.code.tsv"))).unwrap();
        let rows = listing.lines().skip(1).map(|line| Vec::from_iter(line.split('\t')));
        let mut code: BTreeMap<u64, (u32, String)> = BTreeMap::from_iter(rows.map(|cells| {
            (u64::from_str_radix(&cells[0][2..], 16).unwrap(), (cells[1].parse().unwrap(), cells[2].into()))
        }));
        let stream = &streams(&shared.join(format!("traces/stalls-rdna/{name}.pkl")))[1];
        // Each answer can be had only once.
        let texts = |address: GpuAddress| code.remove(&(address.absolute() - base));
        let mut walk = Walk::with_texts(stream.arch(), stream.header(), None, texts).whole_waves();
        let mut gathered = Gathered::default();
        let mut batches = Reading::new(stream).batches();
        while let Some(tokens) = batches.next_batch() {
            walk.push(tokens, |walked| gathered.take(walked));
        }
        walk.finish(batches.finish().last_time(), |walked| gathered.take(walked));

        let absolute = |row: &String| {
            let (rest, address) = row.rsplit_once(" 0x").unwrap();
            format!("{rest} {:#x}", base + u64::from_str_radix(address, 16).unwrap())
        };
        let expected = Vec::from_iter(records.of(&format!("{name}.pkl"), 1).iter().map(absolute));
        assert_same(&record_rows(&gathered.finish().0), &expected, name);
    }
}
