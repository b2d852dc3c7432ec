//! Whole streams: made-up ones of every generation, and real ones beside AMD's own output.

use std::fs;

use sqtt::{Arch, Header, Reading, Step, Synth};
use sqtt_rocprof::records::{Dispatch, Instruction, Pc, RecordType};
use sqtt_rocprof::{Info, Status, rocprof_trace_decoder_codeobj_unload};

use crate::client::{Decoder, Received, no_code, parse, parse_with};
use crate::support::shared;

#[test]
fn every_generation_gives_the_dispatches_and_waves_that_the_library_finds() {
    for (name, gfxip) in [("gfx9", 9), ("gfx10", 10), ("gfx11", 11), ("gfx12", 12), ("mi400", 12)] {
        let stream = Synth::new(name.parse().unwrap()).to_vec();
        let header = Header::detect(&stream).unwrap();
        let mut dispatches = Vec::new();
        let mut edges = Vec::new();
        let reading = Reading::of_tokens(header.arch(), Some(header), &stream[header.first_token()..]);
        let read = reading.steps(|time, step| {
            match step {
                Step::Dispatched(launch) => dispatches.push((time as i64, launch.dispatch().size())),
                Step::WaveStarted(wave, _) => edges.push((time, wave.location().slot(), 1)),
                Step::WaveEnded(wave, _) => edges.push((time, wave.location().slot(), 0)),
                _ => {}
            }
            Ok::<_, ()>(())
        });
        assert!(read.unwrap().faults().is_empty());

        let received = parse(&stream);
        assert_eq!(received.gfxip, [gfxip]);
        assert_eq!(Vec::from_iter(received.dispatches.iter().map(|it| (it.time, it.workgroup_size))), dispatches);
        assert_eq!(Vec::from_iter(received.occupancy.iter().map(|it| (it.time, it.slot, it.bit_fields & 1))), edges);
        assert!(received.waves.iter().any(|(_, _, instructions)| !instructions.is_empty()), "{name}");
        for (wave, states, _) in &received.waves {
            let is_its_start = |it: &&sqtt_rocprof::records::Occupancy| {
                (it.time as i64, it.cu, it.simd, it.slot) == (wave.begin, wave.cu, wave.simd, wave.slot)
            };
            let bits =
                received.occupancy.iter().filter(|it| it.bit_fields & 1 == 1).find(is_its_start).unwrap().bit_fields;
            assert_eq!(u32::from(wave.dispatcher), ((bits >> 1 & 7) << 4) | (bits >> 4 & 15), "{name}");
            assert_eq!(
                states.iter().map(|state| i64::from(state.cycles)).sum::<i64>(),
                wave.end - wave.begin,
                "{name}"
            );
        }
    }
}

#[test]
fn what_comes_once_in_a_parse_is_not_repeated_for_later_streams() {
    let streams = Vec::from_iter(Arch::all().iter().map(|&arch| Synth::new(arch).bytes(4096).to_vec()));
    let mut together = Received::default();
    let status = parse_with(&Vec::from_iter(streams.iter().map(Vec::as_slice)), &mut no_code, &mut together);
    assert_eq!(status, Status::SUCCESS);
    assert_eq!(together.calls[0], (RecordType::Gfxip, 0));
    assert_eq!((together.gfxip.len(), together.frequencies.len()), (1, 1));
    assert_eq!(together.notices, [Info::STITCH_INCOMPLETE]);
    assert_eq!(together.waves, Vec::from_iter(streams.iter().flat_map(|stream| parse(stream).waves)));
}

#[test]
fn real_dispatches_have_the_registers_that_amd_reads() {
    let Some(shared) = shared() else { return };
    // The byte, the entry, vector, scalar and user registers, and the flags.
    let answers = [
        ("gfx950", 650, 0x2000_0200_7600, 24, 16, 2, 2),
        ("gfx1100", 1121, 0x2000_0100_7700, 16, 128, 14, 0),
        ("gfx1200", 503, 0x2000_0100_7700, 16, 128, 2, 0),
    ];
    for (chip, byte, entry, vgprs, sgprs, user_sgprs, flags) in answers {
        let stream = fs::read(shared.join(format!("traces/tinygrad/{chip}/gemm0_k0_se0_0.att"))).unwrap();
        let [found] = parse(&stream).dispatches[..] else { panic!("{chip} has one dispatch") };
        assert_eq!((found.size, found.byte_offset, found.entry), (80, byte, Pc { address: entry, code_object_id: 0 }));
        assert_eq!((found.vgprs, found.sgprs, found.user_sgprs, found.flags), (vgprs, sgprs, user_sgprs, flags));
        assert_eq!((found.workgroup_size, found.lds_bytes), ([16, 1, 1], 512));
        assert_eq!(Decoder::new().scan(0, &stream).dispatches, [Dispatch { time: 0, ..found }]);
    }
}

/// Hits, latency and stall, over the instructions that have an address.
fn totals(received: &Received) -> [u64; 3] {
    let all = received.waves.iter().flat_map(|(_, _, instructions)| instructions);
    let add = |[hits, latency, stall]: [u64; 3], it: &Instruction| {
        [hits + 1, latency + it.duration as u64, stall + u64::from(it.class_and_stall >> 8)]
    };
    all.filter(|it| it.pc != Pc::default()).fold([0; 3], add)
}

#[test]
fn loaded_code_gives_amds_totals_to_eight_threads_on_one_handle() {
    let Some(shared) = shared() else { return };
    let read = |name| fs::read(shared.join("traces/rocprofv3/hipkittens").join(name)).unwrap();
    let stream = read("382_26423_shader_engine_0_2.att");
    let decoder = Decoder::new();
    let parse = || {
        let mut received = Received::default();
        (decoder.parse_into(&stream, &mut received), totals(&received), received.notices)
    };
    assert_eq!(parse().0, Status::NOT_IMPLEMENTED);

    assert_eq!(decoder.load(3, 0x793A_E440_0000, &read("382_gfx950_code_object_id_3.out")), Status::SUCCESS);
    assert_eq!(decoder.load(1, 0x7943_69CA_0000, &read("382_gfx950_code_object_id_1.out")), Status::SUCCESS);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(parse(), (Status::SUCCESS, [39_688, 1_943_100, 1_087_616], vec![])));
        }
    });

    assert_eq!(rocprof_trace_decoder_codeobj_unload(decoder.0, 3), Status::SUCCESS);
    assert_eq!(parse(), (Status::SUCCESS, [0; 3], vec![Info::STITCH_INCOMPLETE]));
}

#[test]
fn code_is_found_by_its_load_address_where_no_marker_names_it() {
    let Some(shared) = shared() else { return };
    let profile = fs::read(shared.join("traces/stalls-rdna/gfx1200_plus0.pkl")).unwrap();
    // The profile holds the image as it is, and what follows an ELF image does no harm.
    let elf = &profile[profile.windows(4).rposition(|bytes| bytes == b"\x7fELF").unwrap()..];
    let decoder = Decoder::new();
    let base = 0x2000_0100_8000;
    assert_eq!(decoder.load(9, base, elf), Status::SUCCESS);
    let mut received = Received::default();
    let stream = fs::read(shared.join("traces/tinygrad/gfx1200/plus0_k0_se1_1.att")).unwrap();
    assert_eq!(decoder.parse_into(&stream, &mut received), Status::SUCCESS);

    let answers = fs::read_to_string(shared.join("traces/stalls-rdna/records.tsv")).unwrap();
    let rows = answers.lines().filter(|row| row.starts_with("gfx1200_plus0.pkl"));
    let found = received.waves[0].2.iter().map(|it| format!("{:#x}", it.pc.address.wrapping_sub(base)));
    assert_eq!(Vec::from_iter(found), Vec::from_iter(rows.map(|row| row.rsplit('\t').next().unwrap())));
}
