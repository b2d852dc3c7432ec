//! Waves in built streams.

use sqtt::{WaveChange, WaveTracker, Waves};

use crate::build::{Builder, PIPE, builders};
use crate::read::{Trace, place};

type Row = ([u8; 4], Option<u64>, Option<u64>, Option<u64>);

/// Each wave's place, start, end and dispatch, with times counted from `zero`.
fn rows(trace: &Trace, zero: u64) -> Vec<Row> {
    let since = |time: Option<u64>| time.map(|time| time - zero);
    trace.waves().iter().map(|wave| (place(wave), since(wave.start()), since(wave.end()), wave.dispatch())).collect()
}

#[test]
fn waves_belong_to_the_latest_dispatch_on_their_pipe() {
    for mut builder in builders() {
        let (zero, a, b) = (builder.now(), (0, 2), (1, 2));
        builder.wait(100).start(a, [0, 0, 0, 1]).trigger(a).trigger(b).initiator(a, 0xC004);
        builder.wait(100).start(a, [1, 7, 3, 9]).wait(100).start(b, [0, 7, 3, 9]).trigger(a);
        builder.wait(100).end([0, 7, 3, 9]).wait(100).start(a, [0, 7, 3, 9]).wait(50_000).end([1, 7, 3, 9]);
        let expected = [
            ([0, 0, 0, 1], Some(100), None, None),
            ([1, 7, 3, 9], Some(200), Some(50_500), Some(0)),
            ([0, 7, 3, 9], Some(300), Some(400), Some(1)),
            ([0, 7, 3, 9], Some(500), None, Some(2)),
        ];
        assert_eq!(rows(&builder.finish(), zero), expected);
    }
}

#[test]
fn later_waves_stay_right_after_a_loss() {
    for mut builder in builders() {
        let (zero, x, y) = (builder.now(), [0, 1, 0, 0], [0, 2, 0, 0]);
        builder.trigger(PIPE).wait(100).start(PIPE, x).loss();
        builder.wait(100).end(y).wait(100).start(PIPE, x).wait(100).start(PIPE, y).wait(100).end(x).wait(100).end(y);
        let expected = [
            ([0, 1, 0, 0], Some(100), None, Some(0)),
            ([0, 2, 0, 0], None, Some(200), None),
            ([0, 1, 0, 0], Some(300), Some(500), Some(0)),
            ([0, 2, 0, 0], Some(400), Some(600), Some(0)),
        ];
        assert_eq!(rows(&builder.finish(), zero), expected);
    }
}

#[test]
fn a_context_switch_is_no_launch() {
    for name in ["gfx9", "gfx10", "gfx11", "gfx12", "mi400"] {
        for count in 0..128 {
            let mut builder = Builder::new(name);
            let is_switch = if builder.is_gfx9() { count > 64 } else { (66..=89).contains(&count) };
            let zero = builder.trigger(PIPE).now();
            builder
                .start_counting(PIPE, [0; 4], count)
                .wait(100)
                .start_counting(PIPE, [0; 4], count)
                .wait(100)
                .end([0; 4]);
            let expected: &[Row] = if is_switch {
                &[([0; 4], Some(0), Some(200), None)]
            } else {
                &[([0; 4], Some(0), None, Some(0)), ([0; 4], Some(100), Some(200), Some(0))]
            };
            assert_eq!(rows(&builder.finish(), zero), expected, "{name}, count {count}");
        }
    }
}

#[test]
fn an_extended_start_is_a_start() {
    for mut builder in builders().skip(1) {
        builder.trigger(PIPE).at("WAVE_START_EXT", [1, 3, 2, 17], &[("count", 127)]).wait(100).end([1, 3, 2, 17]);
        assert_eq!(rows(&builder.finish(), 0), [([1, 3, 2, 17], Some(0), Some(100), Some(0))]);
    }
}

#[test]
fn the_tracker_reports_each_wave_as_it_ends() {
    let mut builder = Builder::new("gfx11");
    builder.start(PIPE, [0, 0, 0, 0]).start(PIPE, [0, 0, 0, 1]).start(PIPE, [0, 0, 0, 2]).end([0, 0, 0, 1]);
    builder.start(PIPE, [0, 0, 0, 0]).end([0, 0, 0, 3]);
    let trace = builder.finish();
    let (mut tracker, mut changes) = (WaveTracker::new(trace.arch()), Vec::new());
    let mut note = |change| match change {
        WaveChange::Started(wave) => changes.push(format!("+{}", wave.index())),
        WaveChange::Ended(wave) => changes.push(format!("-{}", wave.index())),
    };
    tracker.push(&trace.tokens(), &mut note);
    tracker.finish(&mut note);
    assert_eq!(changes.join(" "), "+0 +1 +2 -1 -0 +3 -4 -2 -3");
}

#[test]
fn a_wave_that_runs_on_is_overtaken_at_the_limit() {
    let mut builder = Builder::new("gfx9");
    builder.start(PIPE, [0; 4]).end([0, 1, 0, 0]).end([0; 4]);
    let trace = builder.finish();
    let &[.., start, other, end] = &trace.tokens()[..] else { unreachable!() };
    for (others, overtaken) in [(Waves::HOLD_LIMIT, false), (Waves::HOLD_LIMIT + 1, true)] {
        let (mut waves, mut found) = (Waves::new(trace.arch()), Vec::new());
        waves.push(&[start], &mut found);
        (0..others).for_each(|_| waves.push(&[other], &mut found));
        assert_eq!(found.len(), if overtaken { others } else { 0 });
        waves.push(&[other, end][usize::from(!overtaken)..], &mut found);
        let long = if overtaken { found.last() } else { found.first() }.unwrap();
        assert_eq!((long.index(), long.lifetime()), (0, Some(0)));
        assert_eq!(found.len(), others + 1 + usize::from(overtaken));
    }
}
