//! The shaders that the tests run, on lavapipe and as C++.

use gpu_lanes::ballot::{Options, to_wgsl};

/// An entry point that stores a ballot in `out[i]` for each invocation `i`.
pub struct Case {
    pub name: &'static str,
    pub entry_point: &'static str,
    /// Standard WGSL.
    pub source: &'static str,
}

impl Case {
    /// The source in the form that wgpu reads, but with no mask.
    pub fn untransformed(&self) -> String {
        // The ballots are hidden from the transform behind another name.
        let stand_in = "fn stand_in(vote: bool) -> vec4u { return vec4u(); }";
        let hidden =
            self.source.replace("subgroupBallot()", "subgroupBallot(true)").replace("subgroupBallot", "stand_in");
        let code = to_wgsl(self.name, &format!("{hidden}{stand_in}"), &Options::default()).unwrap().code;
        code.replace(stand_in, "").replace("stand_in", "subgroupBallot")
    }
}

/// The one case that naga rejects for the shape of its work group, with a shape that it takes.
pub fn in_one_dimension(wgsl: &str) -> String {
    wgsl.replace("@workgroup_size(16, 2)", "@workgroup_size(32)")
}

macro_rules! cases {
    ($($name:literal: $entry_point:literal,)*) => {
        &[$(Case {
            name: $name,
            entry_point: $entry_point,
            source: concat!(
                include_str!("../shaders/prelude.wgsl"),
                include_str!(concat!("../shaders/run/", $name, ".wgsl")),
            ),
        }),*]
    };
}

pub const CASES: &[Case] = cases! {
    "size_absent": "main",
    "size_present": "main",
    "size_in_struct": "main",
    "nested": "main",
    "divergent": "main",
    "partly_filled": "main",
    "no_predicate": "main",
    "entry_points": "first",
    "entry_points": "second",
    "clashing_names": "main",
    "overrides": "pass2",
    "fragment": "shade",
    "excused": "main",
    "call_forms": "main",
    "elect": "main",
    "signed_lanes": "main",
    "group_2d": "main",
};
