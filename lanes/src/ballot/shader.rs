//! From WGSL text to a masked, valid module: the source of MSL output, and the check behind WGSL output.

use naga::valid::{Capabilities, ModuleInfo, ValidationError, ValidationFlags, Validator};
use naga::{Module, WithSpan};

use super::dialect::Dialect;
use super::gaps::Gap;
use super::repairs::{Repairs, repair};
use super::source::Source;
use super::{Error, TransformError, limits, mask_ballots};

/// A valid module whose ballots are masked.
pub(super) struct Shader {
    pub module: Module,
    pub info: ModuleInfo,
    pub repairs: Repairs,
}

/// Why a text did not become a [`Shader`].
pub(super) enum Refusal {
    /// The shader is wrong, or past a limit.
    Error(Error),
    /// It may be right, but naga cannot tell.
    Gap(Gap),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Refusal {
    pub fn into_error(self, source: &Source) -> Error {
        match self {
            Self::Error(error) => error,
            Self::Gap(gap) => gap.error(source),
        }
    }
}

impl Shader {
    /// `capabilities` are those of the output.
    pub fn new(source: &Source, dialect: &Dialect, capabilities: Capabilities) -> Result<Self, Refusal> {
        let mut module = parse(source, dialect)?;
        limits::check_types(source.file, &module)?;
        let repairs = repair(&mut module);
        // A ballot in a vertex shader is let through, for the transform's clearer message.
        validate(source, &module, capabilities | Capabilities::SUBGROUP_VERTEX_STAGE)?;
        mask_ballots(&mut module).map_err(|error| {
            let TransformError::VertexStage { ballot, .. } = error;
            source.quoting_error(&WithSpan::new(error).with_span(ballot, "this ballot"))
        })?;
        let info = validate(source, &module, capabilities)?;
        Ok(Self { module, info, repairs })
    }
}

fn parse(source: &Source, dialect: &Dialect) -> Result<Module, Refusal> {
    naga::front::wgsl::parse_str(&dialect.readable_text(source.text)).map_err(|error| {
        match Gap::behind_parse_error(&error, source.text) {
            Some(gap) => Refusal::Gap(gap),
            None => source.parse_error(&error).into(),
        }
    })
}

fn validate(source: &Source, module: &Module, capabilities: Capabilities) -> Result<ModuleInfo, Refusal> {
    let mut validator = Validator::new(ValidationFlags::all(), capabilities);
    validator.validate(module).map_err(|error| {
        if let Some(gap) = Gap::behind_validation_error(&error) {
            return Refusal::Gap(gap);
        }
        // naga gives no place for a fault in an entry point's signature.
        if error.spans().len() == 0
            && let ValidationError::EntryPoint { name, .. } = error.as_inner()
            && let Some(name) = source.outline.declaration(name)
        {
            let span = source.outline.tokens[name].range().into();
            return source.quoting_error(&error.with_span(span, "")).into();
        }
        source.quoting_error(&error).into()
    })
}
