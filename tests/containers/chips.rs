//! Which chip a stream is from.

use sqtt::Chip;

use super::code_object::{END, GFX942, GFX950, GFX1201, code_object};
use super::pack::{Rgp, dict, event, integer, pickle, sqtt_event, text};
use super::*;

fn chip_of(mut streams: Streams) -> Option<&'static str> {
    streams.next().unwrap().unwrap().chip().map(|chip| chip.name())
}

fn beside(opener: &Opener, files: &[(&str, &[u8])]) -> Option<&'static str> {
    let trace = stream(GFX9, 0);
    chip_of(opener.open(folder_of(&[files, &[("7_1_shader_engine_0_1.att", &trace)]].concat()).path()))
}

#[test]
fn the_best_evidence_beside_a_trace_decides() {
    let opener = Opener::new();
    let image = code_object(GFX950, &[("k", &[END])]);
    let agents = |rows: &str| format!("\u{feff}\"Node_Id\";\"Name\"\r\n0;\"AMD EPYC 9654\"\r\n{rows}").into_bytes();
    let one_gpu = agents("1;\"gfx90a\"\r\n2;\"gfx90a\"\r\n3;\"gfx1100\"\r\n");
    let list = ("7_agent_info.csv", &one_gpu[..]);
    assert_eq!(beside(&opener, &[list, ("7_gfx942_code_object_id_1.out", &image)]), Some("gfx950"));
    assert_eq!(beside(&opener, &[list, ("7_gfx942_code_object_id_1.out", b"")]), Some("gfx942"));
    assert_eq!(beside(&opener, &[list]), Some("gfx90a"));
    assert_eq!(beside(&opener, &[("8_agent_info.csv", &one_gpu)]), None);
    assert_eq!(beside(&opener, &[("7_agent_info.csv", &agents("1;gfx90a\n2;gfx942\n"))]), None);
}

#[test]
fn a_forced_chip_counts_for_streams_of_its_generation() {
    let forced = |name: &str| Opener::new().force_chip(name.parse::<Chip>().unwrap());
    let image = code_object(GFX942, &[("k", &[END])]);
    let files = [("codeobj_1.out", &image[..])];
    assert_eq!(beside(&forced("gfx950"), &files), Some("gfx950"));
    assert_eq!(beside(&forced("gfx1100"), &files), Some("gfx942"));
}

#[test]
fn a_container_names_its_chip() {
    let props = dict(&[("gfx_target_version", integer(90010))]);
    let device = event("ProfileDeviceEvent", &[("device", text("AMD")), ("props", props)]);
    assert_eq!(chip_of(open(&pickle(&[sqtt_event(0, &stream(GFX9, 0)), device]))), Some("gfx90a"));

    let file = Rgp::new().data(0, &stream(GFX12, 0));
    assert_eq!(chip_of(open(&file.0)), None);
    assert_eq!(chip_of(open(&file.database(&[code_object(GFX1201, &[("k", &[END])])], true).0)), Some("gfx1201"));
}
