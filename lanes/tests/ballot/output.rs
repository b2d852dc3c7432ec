//! What the two writers print.

use gpu_lanes::ballot::{Options, Slot, to_msl, to_wgsl};
use insta::assert_snapshot;

use crate::cases::CASES;
use crate::{MAIN, msl, wgsl};

fn overriding(name: &str, value: f64) -> Options {
    let mut options = Options::default();
    options.overrides.push((name.to_owned(), value));
    options
}

#[test]
fn snapshots() {
    let mut shaders: Vec<_> = CASES.iter().map(|case| (case.name, case.source)).collect();
    shaders.dedup();
    shaders.push(("resources", include_str!("../shaders/resources.wgsl")));
    for (name, source) in shaders {
        let both = format!("{}\n{}", wgsl(source).code, msl(source).unwrap().code);
        assert_snapshot!(name, both, "WGSL, then MSL");
    }
}

#[test]
fn the_directive_is_put_back_on_request_and_only_once() {
    let mut options = Options::default();
    options.enable_subgroups = true;
    for source in [MAIN, &format!("enable subgroups; {MAIN}"), "fn f() {}"] {
        let once = to_wgsl("a", source, &options).unwrap();
        assert_eq!(once.code, format!("enable subgroups;\n{}", wgsl(source).code));
        assert!(once.notes.is_empty());
        assert_eq!(to_wgsl("a", &once.code, &options).unwrap().code, once.code);
    }
}

#[test]
fn a_shader_without_a_ballot_keeps_its_text() {
    let source = "// subgroupBallot\noverride a = 2; override b = a * a;\nfn f1() {}";
    assert_eq!(wgsl(source).code, source);
}

#[test]
fn a_name_that_cannot_be_kept_is_reported() {
    let output = wgsl(&format!("override gain = 1; fn f(gain: i32) {{}} {MAIN}"));
    assert_eq!(output.notes, ["`gain` is now named `gain_1`"]);
    assert!(output.code.contains("override gain_1:"));
}

#[test]
fn computed_overrides_become_constants_in_wgsl() {
    let source = "
        override side = 4u;
        var<workgroup> cells: array<u32, side * side>;
        @compute @workgroup_size(side * 2) fn main() { cells[0] = subgroupBallot(true).x; }";
    let output = wgsl(source);
    assert!(matches!(&output.notes[..], [note] if note.contains("now constants")));
    assert!(!output.code.contains("override"));
    assert!(output.code.contains("array<u32, 16>") && output.code.contains("size(8, 1, 1)"));

    let code = to_wgsl("a", source, &overriding("side", 3.0)).unwrap().code;
    assert!(code.contains("array<u32, 9>") && code.contains("size(6, 1, 1)"));
}

#[test]
fn overrides_are_found_by_name_or_id() {
    let source = "@id(5) override n: u32; @compute @workgroup_size(n) fn main() {}";
    for key in ["n", "5"] {
        let msl = to_msl("a", source, &overriding(key, 96.0)).unwrap();
        assert_eq!(msl.entry_points[0].workgroup_size, Some([96, 1, 1]));
    }
    let error = to_msl("a", source, &overriding("m", 1.0)).unwrap_err();
    assert_eq!(error.to_string(), "error: a: there is no override `m`");
    assert!(wgsl(source).code.contains("override n: u32;"));
}

#[test]
fn each_reported_slot_is_in_the_msl() {
    let msl = msl("
        @group(0) @binding(1) var video: texture_external;
        @group(0) @binding(0) var still: texture_2d<f32>;
        var<immediate> at: vec2<u32>;
        @fragment fn shade() -> @location(0) vec4<f32> {
            return textureLoad(video, at) + textureLoad(still, at, 0);
        }")
    .unwrap();
    let slots: Vec<_> = msl.entry_points[0].bindings.iter().map(|binding| binding.slot).collect();
    let textures = [0, 1, 2, 3].map(Slot::Texture);
    assert_eq!(slots, [&textures[..], &[0, 1].map(Slot::Buffer)].concat());
    let names = ["still", "video_plane0_", "video_plane1_", "video_plane2_", "video_params", "at"];
    for (name, slot) in names.into_iter().zip(slots) {
        assert!(msl.code.contains(&format!("{name} [[{slot}]]")), "{name}: {}", msl.code);
    }
}

#[test]
fn more_buffers_than_metal_has_is_an_error() {
    let shader = |count: u32| {
        let declare = |n| format!("@group(0) @binding({n}) var<uniform> u{n}: u32;");
        let declarations: String = (0..count).map(declare).collect();
        let uses: String = (0..count).map(|n| format!("_ = u{n};")).collect();
        msl(&format!("{declarations} @compute @workgroup_size(1) fn main() {{ {uses} }}"))
    };
    assert!(shader(31).unwrap().code.contains("[[buffer(30)]]"));
    assert!(shader(32).unwrap_err().to_string().contains("more than the 31 buffer slots"));
}
