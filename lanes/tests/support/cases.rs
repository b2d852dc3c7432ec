//! The shaders that the tests run, on lavapipe and as C++.

/// An entry point that stores a ballot in `out[i]` for each invocation `i`.
pub struct Case {
    pub name: &'static str,
    pub entry_point: &'static str,
    /// Standard WGSL.
    pub source: &'static str,
}

impl Case {
    /// The source without the one directive that naga rejects.
    pub fn untransformed(&self) -> String {
        self.source.replace("enable subgroups;", "")
    }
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
};
