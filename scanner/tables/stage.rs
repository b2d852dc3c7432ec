//! The stages of the graphics pipeline.

use std::fmt;

/// The stage of the pipeline that a wave runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ShaderStage {
    /// A vertex shader.
    Vertex,
    /// A hull shader.
    Hull,
    /// A geometry shader. Chips that merge stages run vertex and mesh shaders here too.
    Geometry,
    /// A pixel shader.
    Pixel,
    /// A compute shader. Its waves belong to a dispatch, so they are not graphics waves.
    Compute,
    /// A stage that the spec does not name.
    Other,
}

impl ShaderStage {
    /// The name in lower case, such as `pixel`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::Hull => "hull",
            Self::Geometry => "geometry",
            Self::Pixel => "pixel",
            Self::Compute => "compute",
            Self::Other => "other",
        }
    }
}

impl fmt::Display for ShaderStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
