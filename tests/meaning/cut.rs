//! Cuts, held to the streams that they came from.

use std::ops::RangeInclusive;

use sqtt::{Cutter, Dispatch, Wave};

use crate::build::{Builder, ENABLE, PIPE, builders};
use crate::dispatches::{push_label, rgp_marker};
use crate::read::{Trace, place};
use crate::real::{streams, traces};

/// Cuts `chosen` out of `original`, and checks that the cut is healthy and has the same dispatches and waves.
fn cut(original: &Trace, chosen: RangeInclusive<u64>) -> Trace {
    let mut bytes = Vec::new();
    let cutter = Cutter::new(original.arch(), chosen.clone()).with_header(original.header);
    let outcome = cutter.cut(original.bare(), &mut bytes).unwrap();
    let (cut, shifted) = (Trace::new(bytes), 0..=chosen.end() - chosen.start());
    assert_eq!((cut.header, cut.health().damage()), (original.header, None));

    let describe = |trace: &Trace, chosen: &RangeInclusive<u64>| {
        let dispatches: Vec<_> =
            trace.dispatches().into_iter().filter(|found| chosen.contains(&found.index())).collect();
        let since = |time: Option<u64>| time.map(|time| time - dispatches[0].time().unwrap());
        let dispatch = |found: &Dispatch| {
            let resources = (found.vgprs(), found.sgprs(), found.lds_bytes(), found.scratch());
            (
                since(found.time()),
                found.pipe(),
                found.entry(),
                found.code_object(),
                found.code_offset(),
                (found.size(), found.grid(), found.label().map(String::from)),
                resources,
            )
        };
        let wave = |wave: &Wave| {
            let dispatch = wave.dispatch().filter(|dispatch| chosen.contains(dispatch))?;
            Some((dispatch - chosen.start(), place(wave), since(wave.start()), since(wave.end())))
        };
        (dispatches.iter().map(dispatch).collect::<Vec<_>>(), trace.waves().iter().filter_map(wave).collect::<Vec<_>>())
    };
    let found = describe(&cut, &shifted);
    assert_eq!(found, describe(original, &chosen), "{}, {chosen:?}", original.arch());
    assert_eq!(
        (outcome.bytes, outcome.waves, outcome.waves_left_out),
        (cut.bytes.len() as u64, found.1.len() as u64, 0)
    );
    cut
}

fn last_kind(trace: &Trace) -> &'static str {
    trace.tokens().last().unwrap().kind().name()
}

#[test]
fn cuts_of_real_streams_keep_their_dispatch_and_waves() {
    let Some(folder) = traces() else { return };
    for (_, trace) in streams(&folder, "").iter().filter(|(_, trace)| trace.bytes.len() < 1 << 20) {
        assert!(cut(trace, 0..=0).bytes.len() < trace.bytes.len());
    }
}

#[test]
fn every_range_of_a_random_stream_can_be_cut() {
    for (seed, mut builder) in (0..2).flat_map(|_| builders()).enumerate() {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        builder.markers(PIPE, &[ENABLE]);
        for _ in 0..250 {
            let (pipe, place) = ((random.u64(..2), random.u64(..2)), [0, random.u64(..2), 0, random.u64(..3)]);
            let longest = if random.u8(..8) == 0 { 100_000 } else { 12 };
            builder.wait(random.u64(..longest));
            match random.u8(..18) {
                0 => builder.trigger(pipe),
                1 => builder.entry(pipe, random.u64(..64) << 8),
                2 => builder.register(pipe, [7, 8, 9, 0x12, 0x13][random.usize(..5)], random.u64(..1 << 20)),
                3 => builder.load(random.u64(1..6), random.u64(..64) << 8, 0x1000),
                4 => builder.unload(random.u64(1..6)),
                // A lone header or payload leaves a marker half sent.
                5 => builder.markers(pipe, &[[4, 0x104, 0x204, 0x800][random.usize(..4)]]),
                6..=8 => builder.start(pipe, place),
                9..=13 => builder.end(place),
                14 | 15 if builder.is_gfx9() => builder.token("MISC", &[("kind", 1)]),
                16 if builder.is_gfx9() => {
                    let value = 4092 + builder.now() + random.u64(5000..9000);
                    builder.token("TIMESTAMP", &[("value", value)])
                }
                14 => builder.at("WAVE_START_EXT", place, &[("count", 127)]),
                _ => builder.token("INST", &[]),
            };
        }
        let trace = builder.finish();
        let count = trace.dispatches().len() as u64;
        assert!(count > 4);
        for first in 0..count {
            cut(&trace, first..=first);
            cut(&trace, first..=(first + 3).min(count - 1));
        }
    }
}

#[test]
fn a_cut_ends_with_the_last_wave_or_before_the_next_trigger() {
    for mut builder in builders() {
        let (other, x, y) = ((1, 0), [0, 0, 0, 1], [0, 0, 0, 2]);
        // The first wave comes only after another pipe's trigger, and the second after a pause.
        builder.token("INST", &[]).trigger(PIPE).trigger(other).start(PIPE, x).wait(40).end(x).token("INST", &[]);
        builder.start(PIPE, y).wait(80).end(y).token("WAVE_ALLOC", &[]);
        builder.trigger(PIPE).token("INST", &[]).trigger(other).start(other, x).token("WAVE_ALLOC", &[]);
        let trace = builder.finish();
        let endings = [0..=0, 1..=1, 2..=2, 3..=3, 0..=2].map(|chosen| cut(&trace, chosen));
        assert_eq!(endings.each_ref().map(last_kind), ["WAVE_END", "WAVE_ALLOC", "INST", "WAVE_ALLOC", "INST"]);
        assert_eq!(endings.map(|cut| cut.dispatches().len()), [2, 1, 1, 1, 3]);
    }
}

#[test]
fn a_reset_may_be_pending_at_either_end() {
    let reset = |builder: &mut Builder| _ = builder.wait(1020).token("MISC", &[("kind", 1)]);
    let anchor = |builder: &mut Builder, value| _ = builder.token("TIMESTAMP", &[("value", value)]);
    // Without the usual opening, the reset before the trigger is the stream's first.
    for opened in [true, false] {
        let mut builder = Builder::new("gfx9");
        if !opened {
            builder.encoder = sqtt::Encoder::new("gfx9".parse().unwrap());
        }
        reset(&mut builder);
        builder.wait(8).trigger(PIPE).wait(4).start(PIPE, [0; 4]);
        anchor(&mut builder, 50_001);
        reset(&mut builder);
        builder.wait(4).end([0; 4]).trigger(PIPE);
        anchor(&mut builder, 950_003);
        let header = 0xF8011_u64.to_le_bytes().into_iter().filter(|_| !opened);
        let trace = Trace::new(header.chain(builder.encoder.finish()).collect());
        let cut = cut(&trace, 0..=0);
        assert_eq!((cut.waves()[0].lifetime(), cut.dispatches().len()), (Some(899_992), 1));
    }
}

#[test]
fn a_stream_with_no_header_gets_one() {
    let mut builder = Builder::new("gfx9");
    builder.size(PIPE, [8, 4, 2]).trigger(PIPE);
    let (trace, mut bytes) = (builder.finish(), Vec::new());
    Cutter::new(trace.arch(), 0..=0).cut(trace.bare(), &mut bytes).unwrap();
    assert_eq!(Trace::new(bytes).dispatches()[0].size(), [8, 4, 2]);
}

#[test]
fn reading_stops_once_the_cut_is_whole() {
    use std::io::Read;
    let mut builder = Builder::new("gfx12");
    builder.trigger(PIPE).start(PIPE, [0; 4]).end([0; 4]).trigger(PIPE);
    let trace = builder.finish();
    let mut rest = std::io::repeat(0x08).take(1 << 30);
    Cutter::new(trace.arch(), 0..=0).cut(trace.bare().chain(&mut rest), std::io::sink()).unwrap();
    assert!(rest.limit() > 1 << 29);
}

#[test]
fn a_dispatch_that_is_not_there_is_named() {
    let mut builder = Builder::new("gfx10");
    builder.trigger(PIPE).trigger(PIPE);
    let trace = builder.finish();
    let refusal = |bytes: &[u8]| Cutter::new(trace.arch(), 1..=2).cut(bytes, std::io::sink()).unwrap_err().to_string();
    assert_eq!(refusal(trace.bare()), "no dispatch 2: they count from 0, and the stream's last is 1");
    assert_eq!(refusal(&[]), "no dispatch 2: the stream has none");
}

#[test]
fn a_cut_keeps_grids_and_the_labels_that_are_open() {
    for mut builder in builders() {
        push_label(&mut builder, PIPE, "frame");
        push_label(&mut builder, PIPE, "shadows");
        for x in [1, 2, 3] {
            rgp_marker(&mut builder, PIPE, &[1 << 31, 0, 0, x, 4, 4]);
            builder.wait(8).trigger(PIPE).wait(4).start(PIPE, [0; 4]).wait(4).end([0; 4]);
            if x == 2 {
                rgp_marker(&mut builder, PIPE, &[5 | 1 << 12]);
            }
        }
        let found = cut(&builder.finish(), 1..=2).dispatches();
        assert_eq!(
            (found[0].grid(), found[0].label(), found[1].label()),
            (Some([2, 4, 4]), Some("shadows"), Some("frame"))
        );
    }
}
