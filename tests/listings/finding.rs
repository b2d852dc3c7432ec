//! From an address in a trace to the functions that it may be in.

use std::sync::Arc;

use sqtt::code::Candidate;
use sqtt::code::isa::{Class, Target};
use sqtt::container::Stream;

use super::code_object::*;
use super::folder::folder_of;
use super::*;

const TRACE: &str = "host/7_21_shader_engine_0_5.att";
const OWN: &str = "host/7_gfx942_code_object_id_3.out";
const JSON: &str = "ui_output_agent_21_dispatch_5/code.json";
const BASE: u64 = 0x7F00_0000_0000;

const LISTED: &str = r#"{"version": "3.0.0", "code": [
    ["; _Z6listedv", 0, 0, "listed()", 3, 5632, 0, 0],
    ["s_load_dword s0, s[0:1], 0x0", 0, 1, "/a.h:4 -> /k.hip:9", 3, 5632, 16, 99],
    ["s_nop 0", 0, 2, "/a.h:?", 3, 5640, 16, 99],
    ["s_branch 65533", 0, 3, "C:\\k.hip:10", 3, 5644, 16, 99],
    ["; called", 0, 4, "", 3, 6144, 0, 0],
    ["s_endpgm", 0, 5, "", 3, 6144, 16, 99]
]}"#;

/// Has `test` look at a gfx9 stream with `files` around it, and with `given` code.
fn with_stream<T>(files: &[(&str, &[u8])], given: &[Vec<u8>], test: impl FnOnce(&Stream) -> T) -> T {
    let folder = folder_of(&[files, &[(TRACE, &(6_u64 << 13).to_le_bytes())]].concat());
    let opener = Opener::new().with_code(given.iter().map(|file| read(file)));
    test(&opener.open(folder.path().join(TRACE)).next().unwrap().unwrap())
}

fn found(stream: &Stream, offset: u64, is_marked: bool) -> Vec<String> {
    let describe = |found: Candidate| format!("{:?} {}", found.origin(), found.listing().name().unwrap());
    let candidates = stream.code().listings(BASE + offset, is_marked.then_some((3, offset)));
    candidates.map(|found| found.map_or_else(|error| error.to_string(), describe)).collect()
}

fn first(stream: &Stream) -> Candidate {
    stream.code().listings(BASE + TEXT, Some((3, TEXT))).next().unwrap().unwrap()
}

#[test]
fn the_capture_comes_before_given_code_and_that_before_a_listing() {
    let own = code_object(GFX942, &[("own", &[END])]);
    let given = [code_object(GFX942, &[("other", &[NOP])]), code_object(GFX942, &[("rebuilt", &[END])])];
    assert_eq!(
        with_stream(&[(OWN, &own), (JSON, LISTED.as_bytes())], &given, |stream| found(stream, TEXT, true)),
        ["Given rebuilt", "Capture own", "Given other", "Listed listed()"]
    );
    assert!(with_stream(&[], &[], |stream| found(stream, TEXT, true)).is_empty());
}

#[test]
fn given_code_must_be_for_the_chip_and_have_an_entry_there() {
    let image = |flags, name| code_object(flags, &[("first", &[NOP, END]), (name, &[END])]);
    let images = [("gfx942", GFX942), ("gfx950", GFX950), ("gfx1201", GFX1201)];
    let given = [bundle(&images.map(|(name, flags)| (name, image(flags, name))))];
    with_stream(&[], &given, |stream| assert_eq!(found(stream, 0x1700, true), ["Given gfx942", "Given gfx950"]));
    with_stream(&[("host/7_agent_info.csv", b"Name\ngfx950\n")], &given, |stream| {
        assert_eq!(found(stream, 0x1700, true), ["Given gfx950"]);
        assert_eq!(found(stream, TEXT + 4, true), ["file: it has no kernel for gfx950 at 0x1604"]);
        // With no markers, only the place in a page is known.
        assert_eq!(found(stream, 0x9700, false), ["Given gfx950"]);
        assert!(found(stream, 0x9700, true)[0].contains("no kernel"));
    });
}

#[test]
fn a_kernel_with_preloaded_arguments_is_entered_past_its_start() {
    for (preloaded, expected) in [(2, "Given k"), (0, "file: it has no kernel for gfx9 at 0x1700")] {
        let mut descriptor = [0; 64];
        descriptor[16..24].copy_from_slice(&(TEXT - 0x500).to_le_bytes());
        descriptor[58] = preloaded;
        let mut sections = sections(&[("k", &[NOP; 70])]);
        let global_object_in_section_4 = 0x11 << 32 | 4 << 48;
        sections[1].bytes.extend([global_object_in_section_4, 0x500, 64].map(u64::to_le_bytes).concat());
        sections.push(Section { address: 0x500, ..Section::plain(".rodata", descriptor) });
        assert_eq!(with_stream(&[], &[elf(224, GFX942, sections)], |stream| found(stream, 0x1700, true)), [expected]);
    }
}

#[test]
fn code_that_should_be_there_and_cannot_be_read_is_an_error() {
    let other_generation = code_object(GFX1201, &[("k", &[END])]);
    let no_code = elf(224, GFX942, Vec::new());
    let cases: [(&str, &[u8], &str); 5] = [
        (OWN, b"\x7FELF", "id_3.out: the file ends in its ELF header"),
        (OWN, &other_generation, "it is for gfx1201, but the trace is from gfx9"),
        (OWN, &no_code, "no function at 0x1600"),
        (JSON, &LISTED.as_bytes()[..150], "code.json: it cannot be read as rocprofv3's code.json: EOF"),
        (JSON, br#"{"code": [["s_nop 0", 0]]}"#, "fewer than 6 cells at line 1"),
    ];
    for (name, bytes, message) in cases {
        let found = with_stream(&[(name, bytes)], &[], |stream| found(stream, TEXT, true));
        assert!(found.len() == 1 && found[0].contains(message), "{found:?}");
    }
    assert!(with_stream(&[(JSON, br#"{"code": null}"#)], &[], |stream| found(stream, TEXT, true)).is_empty());
}

#[test]
fn code_json_gives_texts_sizes_and_lines() {
    let saved_on_windows = format!("\u{feff}{}", LISTED.replace('\n', "\r\n")).into_bytes();
    let beside = with_stream(&[(JSON, &saved_on_windows)], &[], first);
    for found in [beside, with_stream(&[], &[LISTED.into()], first)] {
        let listing = found.listing();
        assert_eq!(Vec::from_iter(listing.rows().iter().map(|row| row.size())), [8, 4, 4]);
        assert_eq!(listing.rows()[2].branch_target(), Some(0x1604));
        assert_eq!([0, 1, 2].map(|row| listing.source(row).unwrap().to_string()), ["/a.h:4", "/a.h:4", r"C:\k.hip:10"]);
        assert_eq!(listing.frames(0)[1].line().unwrap().to_string(), "/k.hip:9");
        let called = found.follow(BASE + 6144).unwrap();
        assert_eq!((texts(called.listing()), called.listing().source(0)), ("s_endpgm".into(), None));
    }
}

#[test]
fn a_jump_stays_in_its_code_object_and_listings_are_shared() {
    let own = code_object(GFX942, &[("kernel", &[NOP, END]), ("called", &[BARRIER, NOP])]);
    with_stream(&[(OWN, &own)], &[], |stream| {
        let kernel = first(stream);
        assert_eq!((kernel.id(), kernel.load_base(), kernel.address()), (Some(3), BASE, TEXT));
        let called = kernel.follow(BASE + 0x1704).unwrap();
        assert_eq!((called.index(), texts(called.listing())), (1, "s_barrier; s_nop 0".into()));
        for again in [called.follow(BASE + TEXT).unwrap(), first(stream)] {
            assert!(Arc::ptr_eq(again.listing(), kernel.listing()));
        }
        assert_ne!(called.listing().hash(), kernel.listing().hash());
        assert!([TEXT + 2, TEXT + 8, 0x9000].iter().all(|offset| kernel.follow(BASE + offset).is_none()));
    });
}

#[test]
fn a_listing_can_be_made_of_texts_alone() {
    let rows = [(0x108, 4, "s_cbranch_scc1 65533 // 000108: BF85FFFD"), (0x100, 8, " ds_read_b32 v0, v1\r")];
    let listing = Listing::from_texts(Target::by_name("gfx942").unwrap(), rows);
    assert_eq!(texts(&listing), "ds_read_b32 v0, v1; s_cbranch_scc1 65533");
    assert_eq!((listing.addresses(), listing.index_of(0x108), listing.index_of(0x104)), (0x100..0x10C, Some(1), None));
    assert_eq!(listing.rows()[0].meaning().class(), Class::Lds);
    assert_eq!(listing.rows()[1].branch_target(), Some(0x100));
}
