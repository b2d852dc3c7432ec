//! Real time in built streams.

use sqtt::RealTime;

use crate::build::{Builder, ENABLE, PIPE, builders};

#[test]
fn cycles_map_to_ticks_from_sample_to_sample() {
    for mut builder in builders() {
        builder.markers(PIPE, &[ENABLE, 6 | (100_000 << 12), 0x106 | (64 << 12)]).sample(0).wait(1000).sample(1 << 33);
        let first = builder.now();
        // Neither a repeat nor a step back is a sample.
        builder.wait(400).sample(1 << 33).sample(1 << 32);
        builder.wait(1600).sample((1 << 33) + 100).wait(2000).sample((1 << 33) + 400);
        let clock = builder.finish().real_time();
        assert_eq!((clock.frequency(), clock.samples().len()), (Some(100_000_000), 3));
        assert_eq!((clock.samples()[0].cycle(), clock.samples()[0].ticks()), (first, 1 << 33));
        let cycles = [first - 1000, first, first + 1000, first + 3000, first + 5000];
        assert_eq!(cycles.map(|cycle| clock.ticks_at(cycle).unwrap().round()), [-100.0, 0.0, 50.0, 250.0, 500.0]);
    }
}

#[test]
fn one_sample_gives_no_mapping_and_another_writer_no_frequency() {
    for mut builder in builders() {
        builder.markers(PIPE, &[6 | (5 << 12)]).sample(77);
        let clock = builder.finish().real_time();
        assert_eq!((clock.samples().len(), clock.ticks_at(0), clock.frequency()), (1, None, None));
    }
}

#[test]
fn a_narrow_counter_counts_on_past_its_wrap() {
    let mut builder = Builder::new("gfx11");
    builder.sample((1 << 36) - 10).wait(400).sample(10).wait(400).sample(30);
    let clock = builder.finish().real_time();
    assert_eq!(
        (clock.counter_bits(), clock.samples()[2].ticks(), clock.ticks_at(600)),
        (36, (1 << 36) + 30, Some(30.0))
    );
}

#[test]
fn a_carry_between_the_halves_of_a_gfx9_reading_is_added() {
    let mut builder = Builder::new("gfx9");
    // Another writer's grid of 5, with its words on both registers, comes first.
    for (addr, word) in
        [(3, 5), (2, 1), (3, 1), (2, 0x8C), (3, 9), (2, 9), (3, 9), (3, 5), (3, 0xFFFF_FFF0), (3, 2), (3, 7)]
    {
        builder.userdata(PIPE, 0xC340 + addr, word);
    }
    let clock = builder.finish().real_time();
    assert_eq!(clock.samples().iter().map(sqtt::Sample::ticks).collect::<Vec<_>>(), [(3 << 32) + 7]);
}

#[test]
fn thinning_keeps_the_samples_where_the_clock_changes_speed() {
    let (mut builder, mut ticks, mut truth) = (Builder::new("gfx12"), 1, Vec::new());
    for step in 0..4 * RealTime::SAMPLE_LIMIT {
        builder.wait(200).sample(ticks);
        truth.push((builder.now(), (ticks - 1) as f64));
        ticks += if step % 1001 == 500 { 100_000 } else { 10 };
    }
    let clock = builder.finish().real_time();
    assert!(clock.samples().len() <= RealTime::SAMPLE_LIMIT);
    assert!(truth.iter().all(|&(cycle, ticks)| (clock.ticks_at(cycle).unwrap() - ticks).abs() < 0.01));
}
