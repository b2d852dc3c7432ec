//! Masks `subgroupBallot` by the subgroup size.
//!
//! Metal leaves the bits of a vote above the SIMD group's width undefined, where WGSL wants zeros.
//! [`mask_ballots`] closes that gap in a naga module. [`to_msl`] wraps it with parsing, validation
//! and a writer, and [`to_wgsl`] closes the gap by editing a shader's text. The output has not run on
//! a Metal device.
//!
//! ```
//! use gpu_lanes::ballot::{Options, Slot, to_msl};
//!
//! let source = "
//!     enable subgroups;
//!     @group(1) @binding(4) var<storage, read_write> vote: vec4<u32>;
//!     @compute @workgroup_size(32) fn elect() { vote = subgroupBallot(true); }
//! ";
//! let msl = to_msl("elect.wgsl", source, &Options::default())?;
//! assert!(msl.code.contains("[[threads_per_simdgroup]]"));
//! assert_eq!(msl.entry_points[0].bindings[0].slot, Slot::Buffer(0));
//! # Ok::<(), gpu_lanes::ballot::Error>(())
//! ```

// `source` splits the text with `lexer` and maps it with `outline`, and `limits` and `constants` check it. Then
// `shader` has naga read it: `dialect` and `repairs` get standard WGSL past naga, `gaps` names what they cannot, and
// `transform` masks the module. `msl` writes that module out. `wgsl` uses it only as a check, and masks the text itself
// with `mask_text`.
mod constants;
mod dialect;
mod edits;
mod error;
mod gaps;
mod lexer;
mod limits;
mod mask;
mod mask_text;
mod msl;
mod msl_text;
mod outline;
mod overrides;
mod recognize;
mod repairs;
mod shader;
mod slots;
mod source;
mod transform;
mod walk;
mod wgsl;

pub use error::Error;
pub use limits::MAX_SOURCE_BYTES;
pub use msl::{EntryPoint, Msl, to_msl};
/// The version of naga whose modules [`mask_ballots`] takes.
pub use naga;
pub use slots::{Binding, Resource, Slot};
pub use transform::{TransformError, mask_ballots};
pub use wgsl::{Wgsl, to_wgsl};

/// Settings for [`to_msl`] and [`to_wgsl`]. Start from the default and assign to its fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Values for `override` declarations, each found by its name or its `@id`.
    /// In MSL they become constants, and in WGSL the overrides' defaults.
    pub overrides: Vec<(String, f64)>,
    /// The Metal Shading Language version, as major and minor. The default is 2.2.
    pub msl_version: (u8, u8),
    /// Whether WGSL output is standard WGSL with `enable subgroups;`, as browsers demand.
    /// By default it is for wgpu, which rejects that directive and a few other standard forms.
    pub enable_subgroups: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { overrides: Vec::new(), msl_version: (2, 2), enable_subgroups: false }
    }
}
