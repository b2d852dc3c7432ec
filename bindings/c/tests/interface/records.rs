//! Each type of record, from a few tokens.

use sqtt::Encoder;
use sqtt_rocprof::Info;
use sqtt_rocprof::records::{Event, EventType, OtherSimd, PerfEvent, RealTime, RecordType, ShaderData};

use crate::client::{Decoder, parse};

type Tokens<'a> = [(&'a str, &'a [(&'a str, u64)])];

/// A stream whose tokens are 100 cycles apart, from cycle 100.
fn stream(generation: &str, tokens: &Tokens) -> Vec<u8> {
    let mut encoder = Encoder::with_header(generation.parse().unwrap()).unwrap();
    for (step, (kind, fields)) in (1..).zip(tokens) {
        encoder.wait(100 * step - encoder.time()).token(kind, fields).unwrap();
    }
    encoder.finish()
}

#[test]
fn the_calls_come_in_amds_order() {
    use RecordType::{Dispatch, Event, Gfxip, Info as Notice, Occupancy, RealTimeFrequency, Wave};
    let marker = |word| [("addr", 0xC342), ("data", word)];
    let received = parse(&stream(
        "gfx12",
        &[
            ("REG", &marker(0x434F_5200)),
            ("REG", &marker((100_000 << 12) | 6)),
            ("REG_INIT", &[("kind", 2), ("data", 1)]),
            ("WAVE_START", &[("wave", 5)]),
            ("WAVE_START", &[("wave", 2)]),
            ("VALU_INST", &[("wave", 2)]),
            ("WAVE_END", &[("wave", 5)]),
            ("EVENT", &[("id", 7)]),
            ("WAVE_START", &[("wave", 5)]),
            ("WAVE_END", &[("wave", 5)]),
            ("WAVE_START", &[("wave", 1)]),
            ("WAVE_END", &[("wave", 1)]),
            ("INST", &[("op", 0x51)]),
            ("SHADER_DATA", &[]),
            ("TIMESTAMP", &[("rt", 1), ("value", 12_345)]),
            ("TIMESTAMP", &[("pl", 1)]),
        ],
    ));
    let while_reading = [(Gfxip, 0), (Dispatch, 1), (Event, 1), (Wave, 1), (Event, 1)];
    let batches = [(Occupancy, 7), (RecordType::RealTime, 1), (RecordType::ShaderData, 1), (RecordType::OtherSimd, 1)];
    let last = [(Wave, 1), (Notice, 1), (Wave, 1), (Wave, 1), (Notice, 1), (RealTimeFrequency, 1)];
    assert_eq!(received.calls, [&while_reading[..], &batches, &last].concat());
    assert_eq!(received.notices, [Info::WAVE_INCOMPLETE, Info::DATA_LOST]);
    let spans = received.waves.iter().map(|(wave, ..)| (wave.slot, wave.begin, wave.end));
    assert_eq!(Vec::from_iter(spans), [(5, 400, 700), (1, 1100, 1200), (2, 500, 605), (5, 900, 1000)]);
    assert_eq!(received.frequencies, [100_000_000]);
    assert_eq!(received.real_time, [RealTime { shader_clock: 1500, real_time_clock: 12_345, reserved: 0 }]);
    assert_eq!(received.other_simd, [OtherSimd { size: 24, time: 1300, cycles: 2, cu: 0, class: 5, padding: 0 }]);
}

#[test]
fn an_event_token_gives_a_record_at_each_end_of_the_pipe_and_its_write_gives_none() {
    let stream = stream(
        "gfx11",
        &[
            ("REG", &[("cs", 1), ("addr", 0xFF), ("data", 7), ("me", 1), ("pipe", 2)]),
            ("EVENT", &[("id", 7), ("me", 1), ("pipe", 2)]),
            ("EVENT", &[("id", 7), ("me", 1), ("pipe", 2), ("bop", 1)]),
            ("EVENT", &[("id", 0x33)]),
            ("EVENT", &[("id", 0x14)]),
            ("MISC", &[("gc_rinse", 1), ("spm", 1), ("stall_begin", 1)]),
        ],
    );
    let events = parse(&stream).events;
    let expected = [
        (200, EventType::CsPartialFlush, 1, 2, 1),
        (300, EventType::CsPartialFlush, 1, 2, 3),
        (500, EventType::CacheFlush, 0, 0, 1),
        (600, EventType::StallBegin, 0, 0, 0),
        (600, EventType::CacheRinse, 0, 0, 0),
        (600, EventType::CounterSample, 0, 0, 0),
    ];
    assert_eq!(Vec::from_iter(events.iter().map(|it| (it.time, it.event, it.me, it.pipe, it.flags))), expected);
    let untimed = events[..3].iter().map(|&event| Event { time: 0, ..event });
    assert_eq!(Decoder::new().scan(0, &stream).events, Vec::from_iter(untimed));
}

#[test]
fn gfx9_has_counters_a_packet_address_and_one_event_that_is_written() {
    let write = |addr, data| [("addr", addr), ("data", data), ("me_raw", 1), ("pipe", 3)];
    let counters = [("cu", 3), ("bank", 1), ("counter0", 1), ("counter1", 2), ("counter2", 3), ("counter3", 8191)];
    let stream = stream(
        "gfx9",
        &[
            ("PERF", &counters),
            ("REG_CS", &write(0x7F, 0x14)),
            ("REG_CS", &write(0x7F, 7)),
            ("REG_CS_PRIV", &write(0x0E, 0x1248)),
            ("REG_CS_PRIV", &write(0x0F, 2)),
            ("REG_CS_PRIV", &write(0x13, 1)),
            ("REG_CS_PRIV", &write(0, 0x4425)),
        ],
    );
    let received = parse(&stream);
    assert_eq!(Decoder::new().scan(0, &stream).events, [Event { time: 0, ..received.events[0] }]);
    assert_eq!(received.counters, [PerfEvent { time: 88, counters: [1, 2, 3, 8191], cu: 3, bank: 1, padding: [0; 6] }]);
    assert_eq!(received.calls.last(), Some(&(RecordType::PerfEvent, 1)));
    let events = received.events.iter().map(|it| (it.time, it.event, it.me, it.pipe, it.flags));
    assert_eq!(Vec::from_iter(events), [(300, EventType::CsPartialFlush, 0, 3, 0)]);
    let dispatches = received.dispatches.iter().map(|it| (it.packet_address, it.flags));
    assert_eq!(Vec::from_iter(dispatches), [(0x2_0000_1248, 0b1101)]);
}

#[test]
fn a_start_names_its_workgroup_and_cluster_and_a_lone_end_gets_a_start() {
    let received = parse(&stream(
        "mi400",
        &[
            ("MISC", &[("cluster_last", 1), ("cluster_id", 9)]),
            ("WAVE_START_EXT", &[("me", 1), ("pipe", 2), ("workgroup", 21)]),
            ("WAVE_START", &[("sa", 1), ("wgp", 3)]),
            ("WAVE_END", &[]),
            ("WAVE_END", &[("wave", 7)]),
            ("SHADER_DATA_SHORT", &[("sa", 1), ("wgp", 3), ("simd", 2), ("wave", 4), ("data", 200), ("sdt", 2)]),
        ],
    ));
    let extended_start = 1 | (1 << 1) | (2 << 4) | (1 << 8) | (21 << 9) | (9 << 16);
    let expected = [(0, 0, 7, 1), (200, 0, 0, extended_start), (300, 131, 0, 1), (400, 0, 0, 0), (500, 0, 7, 0)];
    assert_eq!(Vec::from_iter(received.occupancy.iter().map(|it| (it.time, it.cu, it.slot, it.bit_fields))), expected);
    let (wave, ..) = received.waves[0];
    assert_eq!((wave.dispatcher, wave.workgroup, wave.cluster, wave.size), (0x12, 21, 9, 64));
    let value = ShaderData { time: 600, value: 200, cu: 131, simd: 2, slot: 4, flags: 3, reserved: 0 };
    assert_eq!(received.shader_data, [value]);
}

#[test]
fn arrays_come_in_batches_and_occupancy_only_with_double_buffering() {
    let mut encoder = Encoder::with_header("gfx12".parse().unwrap()).unwrap();
    let header = encoder.take();
    let place = [("wgp", 1)];
    encoder.token("WAVE_START", &place).unwrap().token("WAVE_END", &place).unwrap();
    encoder.token("SHADER_DATA", &[]).unwrap().token("SHADER_DATA", &[]).unwrap();
    let mut stream = [header, encoder.finish().repeat(33_000)].concat();
    let counts = |stream: &[u8], wanted| {
        Vec::from_iter(parse(stream).calls.into_iter().filter(|&(kind, _)| kind == wanted).map(|(_, count)| count))
    };
    assert_eq!(counts(&stream, RecordType::ShaderData), [65_536, 464]);
    assert_eq!(counts(&stream, RecordType::Occupancy), [66_000]);
    stream[43 / 8] |= 1 << (43 % 8);
    assert_eq!(counts(&stream, RecordType::Occupancy), [65_536, 464]);
}
