//! Masks `subgroupBallot` by the subgroup size.
//!
//! Metal leaves the bits of a vote above the SIMD group's width undefined, where WGSL wants zeros.
//! [`mask_ballots`] closes that gap in a naga module. [`to_msl`] and [`to_wgsl`] wrap it with
//! parsing, validation and a writer. The output has not run on a Metal device.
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

mod directives;
mod error;
mod lexer;
mod limits;
mod mask;
mod msl;
mod shader;
mod slots;
mod transform;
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
    pub overrides: Vec<(String, f64)>,
    /// The Metal Shading Language version, as major and minor. The default is 2.2.
    pub msl_version: (u8, u8),
    /// Whether WGSL output has `enable subgroups;`, which the standard demands and naga rejects.
    /// It is off by default.
    pub enable_subgroups: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { overrides: Vec::new(), msl_version: (2, 2), enable_subgroups: false }
    }
}
