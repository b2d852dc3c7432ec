//! Kernel names.

use std::fs;

use super::pack::{Rgp, bytes, elf, event, integer, pickle, text};
use super::*;

fn name(stream: &Stream, entry: u64, code_object: Option<(u64, u64)>) -> String {
    stream.kernel_names().get(entry, code_object).map_or("-".into(), |name| name.to_string())
}

/// The names at `entries` in an `.rgp` with this code, which must open without an error.
fn in_rgp<const N: usize>(images: &[Vec<u8>], pad: bool, loads: &[(u64, u64)], entries: [u64; N]) -> [String; N] {
    let file = Rgp::new().database(images, pad).loads(loads).data(0, &stream(GFX12, 0));
    let streams: Vec<Stream> = open(&file.0).map(Result::unwrap).collect();
    entries.map(|entry| name(&streams[0], entry, None))
}

#[test]
fn a_function_covers_its_own_bytes_and_is_demangled() {
    let image = elf(&[("_ZN2ck4gemmIDF16_Li4EEEvPKf", 0x100, 0x200), ("f", 0x400, 0), ("_Zbroken", 0x500, 4)]);
    let found = in_rgp(
        &[image],
        true,
        &[(0xFFFF_8000_0000_0000, 1)],
        [0, 0x100, 0x200, 0x300, 0x400, 0x500].map(|at| at | 1 << 47),
    );
    let gemm = "void ck::gemm<_Float16, 4>(float const*)";
    assert_eq!(found, ["-", gemm, gemm, "-", "f", "_Zbroken"]);
}

#[test]
fn images_are_found_with_or_without_their_padding() {
    let names = ["a", "bb", "ccc", "dddd", "eeeee"];
    let images = names.map(|name| elf(&[(name, 0x100, 4)]));
    let loads = [1, 2, 3, 4, 5].map(|number| (number << 12, number));
    for pad in [true, false] {
        assert_eq!(in_rgp(&images, pad, &loads, loads.map(|(base, _)| base + 0x100)), names);
        assert_eq!(lines(open(&Rgp::new().data(0, &stream(GFX12, 0)).database(&images, pad).0)).len(), 1);
    }
}

#[test]
fn loads_are_paired_with_images_only_where_that_is_certain() {
    let images = ["a", "b"].map(|name| elf(&[(name, 0, 4)]));
    let found = |loads| in_rgp(&images, true, loads, [0x1000, 0x2000, 0x3000]);
    assert_eq!(found(&[(0x3000, 7), (0x1000, 7), (0x2000, 8)]), ["a", "b", "a"]);
    assert_eq!(found(&[(0x1000, 7), (0x2000, 8), (0x3000, 9)]), ["-"; 3]);
    assert_eq!(found(&[(0x1000, 7), (0x1000, 8), (0x2000, 8)]), ["-", "b", "-"]);
}

#[test]
fn a_profile_names_a_stream_by_its_program() {
    let program = |device, name| {
        let attributes =
            [("device", text(device)), ("name", text(name)), ("base", integer(0x1000)), ("tag", integer(3))];
        event("ProfileProgramEvent", &attributes)
    };
    let traced = |kern| {
        event("ProfileSQTTEvent", &[("device", text("AMD")), ("kern", kern), ("blob", bytes(&stream(GFX12, 0)))])
    };
    let events =
        [traced(integer(3)), traced(integer(4)), traced(text("old")), program("AMD", "name"), program("CPU", "x")];
    let streams: Vec<Stream> = open(&pickle(&events)).map(Result::unwrap).collect();
    assert_eq!(streams.iter().map(|stream| name(stream, 0x1600, None)).collect::<Vec<_>>(), ["name", "-", "old"]);
    assert_eq!(name(&streams[0], 0, None), "-");
}

#[test]
fn a_trace_uses_the_code_objects_of_its_own_process() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    write("run_1_gfx950_code_object_id_3.out", &elf(&[("one", 0x1700, 4)]));
    write("run_11_gfx950_code_object_id_3.out", &elf(&[("eleven", 0x1700, 4)]));
    write("run_1_gfx950_code_object_id_4.OUT", &elf(&[("four", 0x1700, 4)]));
    write("run_1_gfx950_code_object_id_5.out", b"\x7FELF cut off");
    let opener = Opener::new();
    let names = |trace: &str| {
        write(trace, &stream(GFX9, 0));
        let stream = opener.open(folder.path().join(trace)).next().unwrap().unwrap();
        [3, 4, 5, 6].map(|id| name(&stream, 0x7F00_1700, Some((id, 0x1700))))
    };
    assert_eq!(names("run_1_26423_shader_engine_0_1.att"), ["one", "four", "-", "-"]);
    assert_eq!(names("run_11_26423_shader_engine_0_1.att"), ["eleven", "-", "-", "-"]);
    assert_eq!(names("run_26423_shader_engine_0_1.att"), ["-"; 4]);
    assert_eq!(names("renamed.att"), ["-", "four", "-", "-"]);

    // The folder is not listed again.
    write("run_1_gfx950_code_object_id_6.out", &elf(&[("late", 0x1700, 4)]));
    assert_eq!(names("run_1_26423_shader_engine_1_1.att"), ["one", "four", "-", "-"]);
}

#[test]
fn deep_templates_are_demangled_and_endless_ones_are_not() {
    let name_of = |symbol: &str| in_rgp(&[elf(&[(symbol, 0, 4)])], true, &[(0, 0)], [0]).concat();
    let nested = |depth| format!("_ZN2ck6kernelI{}Li4E{}EEvv", "NS_5TupleIJ".repeat(depth), "EEE".repeat(depth));
    assert_eq!(name_of(&nested(40)).matches("ck::Tuple<").count(), 40);
    for symbol in [nested(2000), format!("_Z1f{}i", "P".repeat(9000)), format!("_Z1fIX{}", "ng".repeat(9000))] {
        assert!(name_of(&symbol) == symbol);
    }
}

#[test]
fn shaders_are_told_apart_by_their_pipelines() {
    let image = elf(&[("_amdgpu_vs_main", 0, 4), ("_amdgpu_ps_main", 0x100, 4)]);
    let loads = [1, 2, 3, 4].map(|number| (number << 12, number));
    let named = [(1, "blur"), (2, "twin"), (3, "twin"), (4, "")];
    let file = Rgp::new().database(&vec![image; 4], true).loads(&loads).pipelines(&named).data(0, &stream(GFX12, 0));
    let stream = open(&file.0).next().unwrap().unwrap();
    assert_eq!(
        [0x1000, 0x1100, 0x2000, 0x3000, 0x4000].map(|entry| name(&stream, entry, None)),
        [
            "blur [vs]",
            "blur [ps]",
            "twin 0x0000000000000002 [vs]",
            "twin 0x0000000000000003 [vs]",
            "pipeline 0x0000000000000004 [vs]"
        ]
    );
    assert_eq!(&**stream.code().kernel(0x1000, None).unwrap().symbol(), "_amdgpu_vs_main");
}
