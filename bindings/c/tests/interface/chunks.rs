//! The quick scan, and the traces that are cut out of its chunks.

use std::collections::HashMap;
use std::fs;

use sqtt::{Arch, Header, Mix, Synth, Token};
use sqtt_rocprof::Status;
use sqtt_rocprof::records::{Dispatch, Event, Pc};

use crate::client::{Decoder, REFUSAL, Received, parse};
use crate::support::shared;

fn streams() -> impl Iterator<Item = Vec<u8>> {
    Arch::all().iter().map(|&arch| Synth::new(arch).mix(Mix::Control).bytes(24 << 10).to_vec())
}

fn tokens(stream: &[u8]) -> Vec<Token> {
    let header = Header::detect(stream).unwrap();
    let mut decoder = sqtt::Decoder::new(header.arch()).starting_at(header.first_token() as u64);
    let mut tokens = Vec::new();
    decoder.feed(&stream[header.first_token()..], &mut tokens);
    decoder.finish(&mut tokens);
    tokens
}

/// The header, and then chunks of about `len` bytes that start on tokens.
fn split(stream: &[u8], len: usize) -> Vec<&[u8]> {
    let mut starts = vec![0, 8];
    for token in tokens(stream).iter().filter(|token| token.bit_offset() % 8 == 0) {
        let byte = token.bit_offset() as usize / 8;
        if byte >= starts[starts.len() - 1] + len && byte + 8 < stream.len() {
            starts.push(byte);
        }
    }
    starts.push(stream.len());
    starts.windows(2).map(|pair| &stream[pair[0]..pair[1]]).collect()
}

/// The dispatches of scanned chunks, with their offsets in the whole stream.
fn joined(chunks: &[&[u8]], scanned: Vec<Received>) -> Vec<Dispatch> {
    let mut offset = 0;
    let mut all = Vec::new();
    for (chunk, received) in chunks.iter().zip(scanned) {
        all.extend(received.dispatches.into_iter().map(|it| Dispatch { byte_offset: it.byte_offset + offset, ..it }));
        offset += chunk.len() as u64;
    }
    all
}

fn untimed(dispatches: &[Dispatch]) -> Vec<Dispatch> {
    dispatches.iter().map(|&dispatch| Dispatch { time: 0, ..dispatch }).collect()
}

#[test]
fn chunks_in_turn_or_all_at_once_give_the_dispatches_of_a_parse() {
    for stream in streams() {
        let expected = untimed(&parse(&stream).dispatches);
        assert!(expected.len() > 10 && expected.iter().all(|dispatch| dispatch.entry.code_object_id != 0));

        let chunks = split(&stream, 100);
        let decoder = Decoder::new();
        let scanned = (0..).zip(&chunks).map(|(number, chunk)| decoder.scan(number, chunk)).collect();
        assert_eq!(joined(&chunks, scanned), expected);

        let chunks = split(&stream, 4000);
        let decoder = &Decoder::new();
        let scanned = std::thread::scope(|scope| {
            let last_first = chunks.iter().enumerate().rev();
            let threads = last_first.map(|(number, chunk)| scope.spawn(move || decoder.scan(number as u64, chunk)));
            Vec::from_iter(threads).into_iter().rev().map(|thread| thread.join().unwrap()).collect()
        });
        assert_eq!(joined(&chunks, scanned), expected);
    }
}

#[test]
fn a_chunk_whose_callback_fails_still_hands_on_its_state() {
    let stream = streams().next().unwrap();
    let chunks = split(&stream, 8000);
    let scan_third = |refused_call| {
        let decoder = Decoder::new();
        decoder.scan(0, chunks[0]);
        let mut second = Received { refused_call, ..Received::default() };
        (decoder.scan_into(1, chunks[1], &mut second), second.calls.len(), decoder.scan(2, chunks[2]))
    };
    assert_eq!(scan_third(1), (REFUSAL, 1, scan_third(0).2));
}

#[test]
fn a_chunk_needs_the_one_before_it_among_the_last_1024() {
    let stream = streams().next().unwrap();
    let chunks = split(&stream, 100);
    let decoder = Decoder::new();
    decoder.scan(0, chunks[0]);
    assert_eq!(decoder.scan_into(2, chunks[1], &mut Received::default()), Status::OUT_OF_RESOURCES);
    assert_eq!(decoder.cut(2, chunks[1], 0, 50), Err(Status::INVALID_ARGUMENT));
    (1..=1025).for_each(|number| drop(decoder.scan(number, chunks[1])));
    assert_eq!(decoder.cut(2, chunks[1], 0, 50), Err(Status::INVALID_ARGUMENT));
    assert!(decoder.cut(3, chunks[1], 0, 50).is_ok());
}

/// Each wave that has a start and an end, as its entry, its place and its life.
fn lives(received: &Received, from: i64) -> Vec<(Pc, [u8; 3], u64)> {
    let mut starts = HashMap::new();
    let mut lives = Vec::new();
    for record in received.occupancy.iter().filter(|record| record.time > 0 && record.time as i64 >= from) {
        let place = [record.cu, record.simd, record.slot];
        if record.bit_fields & 1 == 1 {
            starts.insert(place, record.time);
        } else if let Some(start) = starts.remove(&place).filter(|_| record.pc != Pc::default()) {
            lives.push((record.pc, place, record.time - start));
        }
    }
    lives
}

/// Cuts from a dispatch to the stream's end, and checks that nothing changes but the clock.
fn check_cut(stream: &[u8], whole: &Received, index: usize) {
    let first = whole.dispatches[index];
    let trace = Decoder::new().cut(0, stream, first.byte_offset, stream.len() as u64).unwrap();
    assert!(trace.starts_with(&stream[..8]) && trace.ends_with(&stream[first.byte_offset as usize + 1..]));
    let cut = parse(&trace);
    let unplaced = |all: &[Dispatch]| Vec::from_iter(all.iter().map(|&it| Dispatch { time: 0, byte_offset: 0, ..it }));
    assert_eq!(unplaced(&cut.dispatches), unplaced(&whole.dispatches[index..]));
    let found = lives(&cut, 0);
    let expected = lives(whole, first.time);
    // The whole stream also knows the entries of waves that earlier dispatches launch later.
    assert!(!found.is_empty() && found.iter().all(|life| expected.contains(life)), "dispatch {index}");
}

#[test]
fn a_cut_from_any_dispatch_of_any_generation_decodes_as_the_original_does() {
    let mut starts_mid_byte = 0;
    for stream in streams() {
        let whole = parse(&stream);
        let tokens = tokens(&stream);
        for (index, dispatch) in whole.dispatches.iter().enumerate().take(8) {
            check_cut(&stream, &whole, index);
            starts_mid_byte += tokens.iter().filter(|token| token.bit_offset() == 8 * dispatch.byte_offset + 4).count();
        }
    }
    assert!(starts_mid_byte > 0);
}

#[test]
fn a_cut_of_a_later_chunk_has_the_state_of_those_before_and_all_tokens_up_to_its_end() {
    for stream in streams() {
        let chunks = split(&stream, 10_000);
        let decoder = Decoder::new();
        decoder.scan(0, chunks[0]);
        decoder.scan(1, chunks[1]);
        let offset = 8 * (chunks[0].len() + chunks[1].len()) as u64;
        let original = tokens(&stream);
        for pair in decoder.scan(2, chunks[2]).dispatches.windows(2) {
            let trace = decoder.cut(2, chunks[2], pair[0].byte_offset, pair[1].byte_offset).unwrap();
            let found = Decoder::new().scan(0, &trace).dispatches;
            assert_eq!(
                Vec::from_iter(found.iter().map(|it| Dispatch { byte_offset: pair[0].byte_offset, ..*it })),
                pair[..1]
            );
            let ends_in_time = |token: &&Token| {
                token.bit_offset() + u64::from(token.bit_len()) <= offset + 8 * pair[1].byte_offset + 4
            };
            assert_eq!(tokens(&trace).last().unwrap().bits(), original.iter().rfind(ends_in_time).unwrap().bits());
        }
    }
}

#[test]
fn a_cut_of_a_real_trace_keeps_the_lives_of_its_waves() {
    let Some(shared) = shared() else { return };
    let names = [
        "rocprofv3/wave-gemm/3785403_32617_shader_engine_0_3.att",
        "rocprofv3/hipkittens/382_26423_shader_engine_0_2.att",
    ];
    let of_tinygrad = ["gfx950", "gfx1100", "gfx1200"].map(|chip| format!("tinygrad/{chip}/gemm0_k0_se0_0.att"));
    for name in names.into_iter().chain(of_tinygrad.iter().map(String::as_str)) {
        let stream = fs::read(shared.join("traces").join(name)).unwrap();
        let whole = parse(&stream);
        check_cut(&stream, &whole, 0);
        let from_the_top = parse(&Decoder::new().cut(0, &stream, 0, stream.len() as u64).unwrap());
        assert_eq!(lives(&from_the_top, 0), lives(&whole, 0), "{name}");
    }
}

#[test]
fn a_cut_between_a_time_reset_and_its_anchor_keeps_the_distances_of_later_tokens() {
    let Some(shared) = shared() else { return };
    let stream = fs::read(shared.join("traces/rocprofv3/wave-gemm/3785403_32617_shader_engine_0_3.att")).unwrap();
    let original = tokens(&stream);
    let anchors = original.iter().enumerate().filter(|(_, token)| token.kind() == "TIMESTAMP");
    let starts = Vec::from_iter(anchors.skip(1).flat_map(|(index, _)| index - 1..=index + 1));
    assert!(starts.len() > 10);
    for start in starts.into_iter().filter(|&start| start + 8 < original.len()) {
        let trace = Decoder::new().cut(0, &stream, original[start].bit_offset() / 8, stream.len() as u64).unwrap();
        let cut = tokens(&trace);
        let distances =
            |all: &[Token]| Vec::from_iter(all.windows(2).map(|pair| pair[1].time().wrapping_sub(pair[0].time())));
        assert_eq!(
            distances(&cut[cut.len() + start - original.len()..]),
            distances(&original[start..]),
            "token {start}"
        );
    }
}

#[test]
fn a_quick_scan_has_the_pipeline_events_of_a_parse() {
    use sqtt_rocprof::records::EventType::{BottomOfPipe, CacheFlush, CsPartialFlush, TraceFlush};
    let mut compared = 0;
    for stream in streams() {
        let is_in_a_pipe = |it: &Event| [BottomOfPipe, CacheFlush, CsPartialFlush, TraceFlush].contains(&it.event);
        let expected =
            Vec::from_iter(parse(&stream).events.into_iter().filter(is_in_a_pipe).map(|it| Event { time: 0, ..it }));
        compared += expected.len();
        assert_eq!(Decoder::new().scan(0, &stream).events, expected);
    }
    assert!(compared > 0);
}
