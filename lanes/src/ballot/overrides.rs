//! Gives `override` declarations the values that the user chose.

use std::borrow::Cow;
use std::collections::BTreeMap;

use naga::back::PipelineConstants;
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::{Handle, Module, Override, Scalar, WithSpan};

use super::Error;
use super::edits::Edits;
use super::shader::Shader;
use super::source::Source;

/// The chosen value of each override that has one.
pub(super) struct Values(BTreeMap<Handle<Override>, f64>);

impl Values {
    /// Of two values for one override, the later counts.
    pub fn find(source: &Source, module: &Module, given: &[(String, f64)]) -> Result<Self, Error> {
        let mut values = BTreeMap::new();
        for (name, value) in given {
            let handle = find_override(module, name)
                .ok_or_else(|| Error::new(source.file, format!("there is no override `{name}`")))?;
            values.insert(handle, *value);
        }
        Ok(Self(values))
    }

    /// Turns every override of the module into a constant: the chosen value, or else its default.
    ///
    /// If there are overrides, naga also drops whatever no entry point uses.
    pub fn resolve(&self, source: &Source, shader: &mut Shader) -> Result<(), Error> {
        let resolved = process_overrides(&shader.module, &shader.info, None, &self.constants(&shader.module));
        match resolved {
            Ok((Cow::Owned(module), Cow::Owned(info))) => {
                shader.module = module;
                shader.info = info;
                Ok(())
            }
            // The module is only borrowed back if it has no overrides.
            Ok(_) => Ok(()),
            Err(error) => Err(explain(source, &shader.module, error)),
        }
    }

    /// Makes each chosen value its override's default in the text.
    pub fn set_defaults(&self, source: &Source, shader: &Shader, edits: &mut Edits) -> Result<(), Error> {
        if self.0.is_empty() {
            return Ok(());
        }
        let module = &shader.module;
        for (&handle, &value) in &self.0 {
            let name = module.overrides[handle].name.as_deref().unwrap_or_default();
            let scalar = module.types[module.overrides[handle].ty].inner.scalar();
            let (type_name, literal) = scalar
                .and_then(|scalar| typed_literal(scalar, value))
                .ok_or_else(|| Error::new(source.file, format!("the override `{name}` cannot hold {value:?}")))?;
            set_default(source, name, type_name, &literal, edits);
        }
        // A value may make the shader wrong, as a size of 0 does. One that is still missing is the host's to give.
        match process_overrides(module, &shader.info, None, &self.constants(module)) {
            Ok(_) | Err(PipelineConstantError::MissingValue(_)) => Ok(()),
            Err(error) => Err(explain(source, module, error)),
        }
    }

    /// naga knows an override by its `@id` if it has one, and else by its name.
    fn constants(&self, module: &Module) -> PipelineConstants {
        let key = |item: &Override| match item.id {
            Some(id) => id.to_string(),
            None => item.name.clone().unwrap_or_default(),
        };
        self.0.iter().map(|(&handle, &value)| (key(&module.overrides[handle]), value)).collect()
    }
}

fn find_override(module: &Module, name_or_id: &str) -> Option<Handle<Override>> {
    let id = name_or_id.parse().ok();
    module.overrides.fetch_if(|item| item.name.as_deref() == Some(name_or_id) || (id.is_some() && item.id == id))
}

/// The name of a type and `value` as a literal for it, if it fits. Fractions are dropped as WebGPU drops them.
fn typed_literal(scalar: Scalar, value: f64) -> Option<(&'static str, String)> {
    const F16_MAX: f64 = 65504.0;
    let whole = value as i64;
    let (type_name, fits, literal) = match scalar {
        Scalar::BOOL => ("bool", true, (value != 0.0).to_string()),
        Scalar::I32 => ("i32", i32::try_from(whole).is_ok(), whole.to_string()),
        Scalar::U32 => ("u32", u32::try_from(whole).is_ok(), whole.to_string()),
        Scalar::F16 => ("f16", value.abs() <= F16_MAX, format!("{value:?}")),
        Scalar::F32 => ("f32", value.abs() <= f32::MAX.into(), format!("{value:?}")),
        Scalar::F64 => ("f64", true, format!("{value:?}")),
        _ => return None,
    };
    (fits && value.is_finite()).then_some((type_name, literal))
}

fn set_default(source: &Source, name: &str, type_name: &str, literal: &str, edits: &mut Edits) {
    let outline = &source.outline;
    let name = outline.declaration(name).expect("naga found this declaration");
    let semicolon = outline.find(name, ";").expect("naga found this declaration's end");
    // Without a stated type, the override would take the new literal's.
    if outline.text(name + 1) != ":" {
        edits.insert(outline.tokens[name].end(), format!(": {type_name}"));
    }
    let end = outline.tokens[semicolon - 1].end();
    match (name..semicolon).find(|&at| outline.text(at) == "=") {
        Some(equals) => edits.replace(outline.tokens[equals + 1].start..end, literal),
        None => edits.insert(end, format!(" = {literal}")),
    }
}

fn explain(source: &Source, module: &Module, error: PipelineConstantError) -> Error {
    match &error {
        PipelineConstantError::ValidationError(error) => source.quoting_error(error),
        PipelineConstantError::MissingValue(key) => {
            let span = find_override(module, key).map(|handle| module.overrides.get_span(handle));
            let label = format!("has no default: give it a value, as in --override {key}=1");
            source.quoting_error(&WithSpan::new(error).with_span(span.unwrap_or_default(), label))
        }
        _ => Error::new(source.file, format!("cannot resolve the overrides: {error}")),
    }
}
