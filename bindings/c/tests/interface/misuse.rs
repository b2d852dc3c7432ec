//! Null pointers, stale handles, damaged data, and callbacks that fail or answer nonsense.

use std::collections::HashSet;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use sqtt::{Arch, Synth};
use sqtt_rocprof::records::{Pc, RecordType, Version};
use sqtt_rocprof::*;

use crate::client::{Decoder, REFUSAL, Received, address_of, no_code, parse, parse_with, receive};

fn stream(arch: Arch) -> Vec<u8> {
    Synth::new(arch).bytes(6000).to_vec()
}

#[test]
fn null_pointers_and_impossible_sizes_are_invalid_arguments() {
    let decoder = Decoder::new();
    let handle = decoder.0;
    let stream = stream(Arch::all()[0]);
    let (data, size) = (stream.as_ptr().cast::<c_void>(), stream.len() as u64);
    let mut received = Received::default();
    let user = address_of(&mut received);
    let mut out = [0_u8; 8];
    let out = address_of(&mut out);
    // SAFETY: each pointer is null or comes with its true size, but where that size is beyond all memory.
    let statuses = unsafe {
        [
            rocprof_trace_decoder_create_handle(null_mut()),
            rocprof_trace_decoder_get_version(null_mut()),
            rocprof_trace_decoder_parse_data(None, Some(receive), None, user),
            rocprof_trace_decoder_dump_data(data.cast(), size, None, user),
            rocprof_trace_decoder_parse(handle, null(), size, Some(receive), user),
            rocprof_trace_decoder_parse(handle, data, 0, Some(receive), user),
            rocprof_trace_decoder_parse(handle, data, u64::MAX, Some(receive), user),
            rocprof_trace_decoder_parse(handle, data, size, None, user),
            rocprof_trace_decoder_codeobj_load(handle, 1, 0, 0, null(), size),
            rocprof_trace_decoder_codeobj_load(handle, 1, 0, 0, data, size),
            rocprof_trace_decoder_codeobj_unload(handle, 1),
            rocprof_trace_decoder_quick_scan(handle, 0, null(), size, Some(receive), user),
            rocprof_trace_decoder_quick_scan(handle, 0, data, 7, Some(receive), user),
            rocprof_trace_decoder_quick_scan(handle, 0, data, size, None, user),
            rocprof_trace_decoder_build_standalone(handle, 0, null(), size, 0, 100, out, &mut 8),
            rocprof_trace_decoder_build_standalone(handle, 0, data, size, 0, 100, null_mut(), &mut 8),
            rocprof_trace_decoder_build_standalone(handle, 0, data, size, 0, 100, out, null_mut()),
            rocprof_trace_decoder_build_standalone(handle, 0, data, size, 92, 100, out, &mut 8),
            rocprof_trace_decoder_build_standalone(handle, 0, data, size, 0, size + 1, out, &mut 8),
            rocprof_trace_decoder_build_standalone(handle, 0, data, size, u64::MAX - 3, 100, out, &mut 8),
        ]
    };
    assert_eq!(statuses, [Status::INVALID_ARGUMENT; 20]);
    assert!(received.calls.is_empty());
    // SAFETY: nothing is read through a null pointer.
    assert_eq!(unsafe { rocprof_trace_decoder_quick_scan(Handle(0), 0, null(), 0, None, null_mut()) }, Status::SUCCESS);
}

#[test]
fn a_handle_that_is_not_open_is_an_invalid_argument() {
    let stale = Decoder::new().0;
    let _later = Decoder::new();
    let stream = stream(Arch::all()[0]);
    for handle in [stale, Handle(0), Handle(u64::MAX)] {
        let decoder = Decoder(handle);
        let statuses = [
            decoder.parse_into(&stream, &mut Received::default()),
            decoder.scan_into(0, &stream, &mut Received::default()),
            decoder.cut(0, &stream, 0, 100).unwrap_err(),
            rocprof_trace_decoder_codeobj_unload(handle, 1),
            rocprof_trace_decoder_destroy_handle(handle),
            // SAFETY: no callback is set.
            unsafe { rocprof_trace_decoder_set_isa_callback(handle, None, null_mut()) },
        ];
        assert_eq!(statuses, [Status::INVALID_ARGUMENT; 6]);
    }
}

#[test]
fn a_callback_may_destroy_its_own_handle() {
    extern "C" fn destroy(_: RecordType, _: *mut c_void, _: u64, user: *mut c_void) -> Status {
        rocprof_trace_decoder_destroy_handle(Handle(user.addr() as u64));
        Status::SUCCESS
    }
    let decoder = Decoder::new();
    let stream = stream(Arch::all()[0]);
    let user = std::ptr::without_provenance_mut(decoder.0.0 as usize);
    let size = stream.len() as u64;
    // SAFETY: the pointer comes with its slice's length, and the callback reads nothing.
    let status =
        unsafe { rocprof_trace_decoder_quick_scan(decoder.0, 0, stream.as_ptr().cast(), size, Some(destroy), user) };
    assert_eq!((status, rocprof_trace_decoder_destroy_handle(decoder.0)), (Status::SUCCESS, Status::INVALID_ARGUMENT));
}

#[test]
fn a_refusal_at_any_call_ends_the_parse_there() {
    let stream = Synth::new("gfx12".parse().unwrap()).bytes(2000).to_vec();
    for refused_call in 1..=parse(&stream).calls.len() {
        let mut received = Received { refused_call, ..Received::default() };
        assert_eq!(parse_with(&[&stream, &stream], &mut no_code, &mut received), REFUSAL);
        assert_eq!(received.calls.len(), refused_call);
    }
}

#[test]
fn whatever_the_code_is_said_to_be_every_wave_is_delivered() {
    // The status, the text, the instruction's length, and the size that is claimed in place of the text's.
    let answers: [(u32, &[u8], u64, Option<u64>); 11] = [
        (0, b"v_nop", 4, None),
        (0, b"v_nop", 0, None),
        (0, b"v_nop", u64::MAX, None),
        (0, b"v_nop", 4, Some(u64::MAX)),
        (0, b"s_delay_alu 0", 4, None),
        (0, b"s_branch -1", 4, None),
        (0, b"", 4, None),
        (0, b"\xff\0\xfe", 4, None),
        (2, b"", 4, Some(100)),
        (2, b"", 4, Some(u64::MAX)),
        (u32::MAX, b"", 4, None),
    ];
    for stream in Arch::all().iter().copied().map(stream) {
        let spans = |received: Received| Vec::from_iter(received.waves.iter().map(|(wave, ..)| (wave.begin, wave.end)));
        let expected = spans(parse(&stream));
        for (status, text, bytes, claimed) in answers {
            let mut answer = |_, room: &mut [u8], length: &mut u64, size: &mut u64| {
                room[..text.len()].copy_from_slice(text);
                *length = bytes;
                *size = claimed.unwrap_or(text.len() as u64);
                Status(status)
            };
            let mut received = Received::default();
            assert_eq!(parse_with(&[&stream], &mut answer, &mut received), Status::SUCCESS);
            assert_eq!(spans(received), expected);
        }
    }
}

#[test]
fn a_long_text_gets_its_room_and_an_answer_is_asked_for_once_in_a_parse() {
    let stream = stream("gfx11".parse().unwrap());
    let text = format!("s_load_b32 s0, {}", "s".repeat(200));
    let mut answered = Vec::new();
    let mut answer = |pc: Pc, room: &mut [u8], length: &mut u64, size: &mut u64| {
        *length = 8;
        *size = text.len() as u64;
        let Some(room) = room.get_mut(..text.len()) else { return Status::OUT_OF_RESOURCES };
        room.copy_from_slice(text.as_bytes());
        answered.push(pc);
        Status::SUCCESS
    };
    assert_eq!(parse_with(&[&stream, &stream], &mut answer, &mut Received::default()), Status::SUCCESS);
    assert!(!answered.is_empty());
    assert_eq!(HashSet::<&Pc>::from_iter(&answered).len(), answered.len());
}

#[test]
fn an_unknown_header_ends_a_parse_and_damage_fails_it_after_the_last_stream() {
    let sound = stream("gfx9".parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    let damaged = Vec::from_iter(sound[..8].iter().copied().chain((0..1000).map(|_| random.u8(..))));
    let waves = parse(&sound).waves;
    for (bad, reads_on) in [(&damaged[..], true), (&[0xFF; 64], false), (&sound[..7], false)] {
        let mut received = Received::default();
        assert_eq!(parse_with(&[&sound, bad, &sound], &mut no_code, &mut received), Status::INVALID_SHADER_DATA);
        assert!(received.waves.starts_with(&waves));
        assert_eq!(received.waves.len() >= 2 * waves.len(), reads_on);
    }
    for bad in [&damaged[..], &[0xFF; 64]] {
        assert_eq!(Decoder::new().scan_into(0, bad, &mut Received::default()), Status::INVALID_SHADER_DATA);
    }
}

#[test]
fn no_damage_causes_a_panic() {
    let mut random = fastrand::Rng::with_seed(2);
    let allowed = [Status::SUCCESS, Status::INVALID_SHADER_DATA];
    for sound in Arch::all().iter().copied().map(stream) {
        for round in 0..30 {
            let mut stream = sound[..random.usize(100..sound.len())].to_vec();
            let len = stream.len();
            (0..round * round).for_each(|_| stream[random.usize(8..len)] = random.u8(..));
            let decoder = Decoder::new();
            assert!(allowed.contains(&parse_with(&[&stream], &mut no_code, &mut Received::default())));
            assert!(allowed.contains(&decoder.scan_into(0, &stream, &mut Received::default())));
            assert_eq!(decoder.cut(0, &stream, random.u64(..len as u64 - 9), len as u64).err(), None);
        }
    }
}

#[test]
fn every_number_has_a_text_and_the_version_is_amds() {
    // SAFETY: both functions give static text with a terminator.
    let text = |pointer: *const c_char| unsafe { CStr::from_ptr(pointer) }.to_str().unwrap();
    let name = text(rocprof_trace_decoder_get_status_string(Status::INVALID_ARGUMENT));
    assert_eq!(name, "ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT");
    assert_eq!(text(rocprof_trace_decoder_get_status_string(Status(u32::MAX))), "unknown status");
    assert_eq!(text(rocprof_trace_decoder_get_info_string(Info(u32::MAX))), "unknown info");
    let mut version = Version::default();
    // SAFETY: the pointer leads to a local variable.
    assert_eq!(unsafe { rocprof_trace_decoder_get_version(&mut version) }, Status::SUCCESS);
    assert_eq!(version, Version { size: 24, major: 0, minor: 2, patch: 2 });
}

#[test]
fn a_dump_has_each_token_as_text() {
    unsafe extern "C" fn note(time: i64, kind: *const c_char, fields: *const c_char, user: *mut c_void) {
        // SAFETY: `user` leads to the vector below, and both texts have terminators.
        let (lines, kind, fields) =
            unsafe { (&mut *user.cast::<Vec<String>>(), CStr::from_ptr(kind), CStr::from_ptr(fields)) };
        lines.push(format!("{time} {} {}", kind.to_string_lossy(), fields.to_string_lossy()));
    }
    let mut encoder = sqtt::Encoder::with_header("gfx12".parse().unwrap()).unwrap();
    encoder.wait(3).token("IMM_ONE", &[("wave", 6)]).unwrap();
    let stream = encoder.finish();
    let mut lines: Vec<String> = Vec::new();
    let size = stream.len() as u64;
    // SAFETY: the pointer comes with its slice's length, and `note` with a vector of strings.
    let status =
        unsafe { rocprof_trace_decoder_dump_data(stream.as_ptr().cast(), size, Some(note), address_of(&mut lines)) };
    assert_eq!((status, lines.len(), &*lines[1]), (Status::SUCCESS, 2, "3 IMM_ONE wave=6"));
}
