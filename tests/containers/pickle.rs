//! tinygrad profiles.

use super::pack::{bytes, dict, event, integer, pickle, sqtt_event, text};
use super::*;

#[test]
fn every_kind_of_data_is_stepped_over() {
    let values: [&[u8]; 13] = [
        b"N\x88\x89\x87",
        b"G\0\0\0\0\0\0\0\0",
        b"J\xFF\xFF\xFF\xFFM..K.\x87",
        b"\x8A\x00\x8A\x09.........\x8B\x01\0\0\0.\x87",
        b"C\x01.\x8E\x01\0\0\0\0\0\0\0.\x96\x01\0\0\0\0\0\0\0.\x98\x87",
        b"\x8C\x00\x8D\x01\0\0\0\0\0\0\0.\x86",
        b"\x8F(NN\x90(N\x91\x86",
        b"]Na(NNe(NNt\x85\x86",
        b"}NNs(NNu2\x86",
        b"\x8C\x02os\x8C\x06system\x93\x8C\x05false\x85RNb",
        b"cos\nsystem\n(Vfalse\ntR",
        b"NN\x93)}\x92}b",
        b"\x95\x04\0\0\0\0\0\0\0N(N1N0",
    ];
    for value in values {
        let attributes = [("other", value.to_vec()), ("se", integer(4)), ("blob", bytes(&stream(GFX12, 1)))];
        let mut file = pickle(&[value.to_vec(), event("ProfileSQTTEvent", &attributes)]);
        file[1] = 5;
        assert_eq!(lines(open(&file)), ["file#0 gfx12 se4 64x1"], "{value:?}");
    }
}

#[test]
fn classes_keys_and_values_may_come_from_the_memo() {
    let class = [text("m"), text("ProfileSQTTEvent"), b"\x93\x94".to_vec()].concat();
    let shared = [class, text("blob"), b"\x94".to_vec(), bytes(&stream(GFX9, 1)), b"r\x00\x01\0\0".to_vec()].concat();
    let event = b"h\0)\x81}\x94h\x01j\x00\x01\0\0sb".to_vec();
    let file = pickle(&[shared, event.clone(), event]);
    assert_eq!(lines(open(&file)), ["file#0 gfx9 se- 56x1", "file#1 gfx9 se- 56x1"]);
}

#[test]
fn a_run_is_a_device_and_an_exec_tag_or_else_a_count() {
    let tagged = |device, tag| {
        event(
            "ProfileSQTTEvent",
            &[("device", text(device)), ("exec_tag", integer(tag)), ("blob", bytes(&stream(GFX12, 0)))],
        )
    };
    let file = pickle(&[tagged("AMD", 7), tagged("AMD:1", 7), tagged("AMD", 7)]);
    assert_eq!(runs(open(&file)), ["file, run 7 on AMD", "file, run 7 on AMD:1", "file, run 7 on AMD"]);
    let file = pickle(&[0, 1, 0, 1].map(|engine| sqtt_event(engine, &stream(GFX12, 0))));
    assert_eq!(runs(open(&file)), [0, 0, 1, 1].map(|run| format!("file, run {run} on AMD")));
}

#[test]
fn a_bad_stream_costs_only_itself() {
    let props = dict(&[("gfx_target_version", integer(80003))]);
    let device = event("ProfileDeviceEvent", &[("device", text("AMD")), ("props", props)]);
    let no_blob = event("ProfileSQTTEvent", &[]);
    let found =
        lines(open(&pickle(&[sqtt_event(0, &stream(FUTURE, 0)), no_blob, sqtt_event(1, &stream(GFX11, 1)), device])));
    assert_has(&found[0], &["file#0: at byte ", "from gfx803", "gfx9", "gfx12"]);
    assert_has(&found[1], &["file: at byte ", "blob"]);
    assert_eq!(found[2..], ["file#1 gfx11 se1 64x1"]);
}

#[test]
fn a_profile_without_streams_says_so() {
    let file = pickle(&[event("ProfileRangeEvent", &[("blob", bytes(&stream(GFX12, 0)))]), sqtt_event(0, &[])]);
    assert_has(&lines(open(&file)).concat(), &["holds no thread trace"]);
}

#[test]
fn a_file_cut_anywhere_gives_its_whole_streams_and_an_error() {
    let event = sqtt_event(0, &stream(GFX12, 1));
    let file = pickle(&[event.clone(), event.clone()]);
    for len in 4..file.len() {
        let mut found = lines(open(&file[..len]));
        assert_has(&found.pop().unwrap(), &["file: at byte ", "cut off"]);
        assert_eq!(found.len(), (len - 4) / event.len());
    }
}

#[test]
fn corruption_is_reported_after_the_streams_before_it() {
    let cases: [(&[u8], &str); 6] = [
        (b"\xFF", "0xff is no opcode"),
        (b"h\x09", "memo"),
        (b"(\x85", "a value that is not there"),
        (b"11", "a mark that is not there"),
        (b"}(Nu", "key or value"),
        (b".", "ends before the file"),
    ];
    for (damage, cause) in cases {
        let found = lines(open(&pickle(&[sqtt_event(0, &stream(GFX12, 1)), damage.into()])));
        assert_eq!((found.len(), found[0].as_str()), (2, "file#0 gfx12 se0 64x1"));
        assert_has(&found[1], &["file: at byte ", cause]);
    }
}
