//! Recognises, from naga's errors, the WGSL that browsers accept and naga does not.
//!
//! naga reports most of it as a mistake in the shader. A gap is reported as this package's limit instead.

use naga::front::wgsl::ParseError;
use naga::valid::{Disalignment, FunctionError, GlobalVariableError, ValidationError};
use naga::{AddressSpace, Span, WithSpan};

use super::Error;
use super::source::Source;

/// naga stops at either the type or the function, whichever it meets first.
const BUFFER_VIEWS: (&str, &str) = ("buffer views", "declare the variable with the type that it is viewed as");

/// A use of a feature that naga lacks.
pub(super) struct Gap {
    span: Span,
    feature: &'static str,
    way_around: &'static str,
}

impl Gap {
    /// naga's parse errors have no public kinds, so this goes by their words. The tests hold a shader for each.
    pub fn behind_parse_error(error: &ParseError, text: &str) -> Option<Self> {
        let (span, _) = error.labels().next()?;
        let range = span.to_range()?;
        let marked = text.get(range.clone())?;
        let before = text[..range.start].trim_end();
        let follows = |word: &str| before.trim_end_matches([',', '(']).trim_end().ends_with(word);
        let says = |words: &str| error.message().starts_with(words);
        let (feature, way_around) = match marked {
            _ if says("Not implemented as constant expression") => {
                ("this built-in function in a constant expression", "write out its value, or compute it in a `let`")
            }
            _ if error.notes().any(|note| note.contains("assignments to swizzles")) => {
                ("assignment to a swizzle", "assign each component by itself")
            }
            _ if says("array constructor exceeds the maximum") => {
                ("an array written with more than 2,047 elements", "split it, or put it in a buffer")
            }
            "global_invocation_index" | "workgroup_index" if says("unknown builtin") => {
                ("linear indices", "compute the index from `global_invocation_id` or `workgroup_id`")
            }
            "subgroup_size_control" if says("unknown enable-extension") => {
                ("a chosen subgroup size", "leave out `@subgroup_size`, and read the built-in `subgroup_size`")
            }
            "atomic_vec2u_min_max" if says("unknown enable-extension") => {
                ("atomic vectors", "use `atomic<u64>`, which is naga's form of them")
            }
            _ if says("the concrete type `u32` cannot represent") && follows("bitcast<u32>") => {
                ("a `bitcast` of a negative number without a type", "give it one, as in `-1i`")
            }
            "buffer" if says("no definition in scope") => BUFFER_VIEWS,
            "<" if follows("bufferView") || follows("bufferArrayView") => BUFFER_VIEWS,
            "less" | "greater" if says("expected `)`") && follows("frag_depth") => {
                ("a depth mode", "write `@builtin(frag_depth)` alone")
            }
            _ => return None,
        };
        Some(Self { span, feature, way_around })
    }

    pub fn behind_validation_error(error: &WithSpan<ValidationError>) -> Option<Self> {
        let (feature, way_around) = match error.as_inner() {
            ValidationError::Function {
                source:
                    FunctionError::InvalidArgumentPointerSpace {
                        space: AddressSpace::WorkGroup | AddressSpace::Storage { .. } | AddressSpace::Uniform,
                        ..
                    },
                ..
            } => (
                "a parameter that points to workgroup, storage or uniform memory",
                "use the variable by its name in the function",
            ),
            ValidationError::GlobalVariable {
                source: GlobalVariableError::Alignment(AddressSpace::Uniform, _, cause),
                ..
            } if !matches!(cause, Disalignment::NonHostShareable | Disalignment::UnsizedMember { .. }) => (
                "a uniform buffer whose arrays and structs are not aligned to 16 bytes",
                "declare it as `var<storage>`, which has the same layout",
            ),
            _ => return None,
        };
        let (span, _) = error.spans().next()?;
        Some(Self { span: *span, feature, way_around })
    }

    /// The error for a job that cannot be done without naga.
    pub fn error(&self, source: &Source) -> Error {
        let Self { feature, way_around, .. } = self;
        let cause = format!("gpu-lanes cannot translate {feature}, though WGSL allows it: {way_around}");
        source.error_at(self.offset(), cause)
    }

    /// The note for WGSL output, which needs naga only as a check.
    pub fn note(&self, source: &Source) -> String {
        let Self { feature, way_around, .. } = self;
        let place = source.place(self.offset());
        format!(
            "{place}: the shader is masked but not checked, since naga cannot read {feature}. For wgpu, {way_around}"
        )
    }

    fn offset(&self) -> usize {
        self.span.to_range().map_or(0, |range| range.start)
    }
}
