//! What the two writers print.

use gpu_lanes::ballot::{Slot, to_msl};
use insta::assert_snapshot;

use crate::cases::CASES;
use crate::{msl, overriding, shaders_in, standard, wgsl};

#[test]
fn snapshots() {
    let mut shaders: Vec<_> = CASES.iter().map(|case| (case.name, case.source)).collect();
    shaders.dedup();
    shaders.push(("resources", include_str!("../shaders/resources.wgsl")));
    for (name, source) in shaders {
        let both = format!("{}\n{}", standard(source).code, msl(source).unwrap().code);
        assert_snapshot!(name, both, "WGSL, then MSL");
    }
}

#[test]
fn standard_forms_become_msl() {
    for (name, source) in shaders_in("standard") {
        assert!(msl(&source).unwrap().code.contains("[[threads_per_simdgroup]]"), "{name}");
    }
}

#[test]
fn groups_of_several_dimensions_keep_their_sizes() {
    let msl = to_msl("a", include_str!("../shaders/standard/groups.wgsl"), &overriding("rows", 3.0)).unwrap();
    let sizes: Vec<_> = msl.entry_points.iter().map(|entry| (&*entry.name, entry.workgroup_size.unwrap())).collect();
    assert_eq!(sizes, [("pass1", [8, 6, 1]), ("pass2", [4, 2, 8])]);
    assert_eq!(msl.code.matches("kernel void").count(), 2);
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
