//! From WGSL text to a masked, valid module: the part that both outputs share.

use std::borrow::Cow;

use naga::back::PipelineConstants;
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::valid::{Capabilities, ModuleInfo, ValidationError, ValidationFlags, Validator};
use naga::{Module, WithSpan};

use super::directives::Directives;
use super::lexer::find_after;
use super::{Error, MAX_SOURCE_BYTES, TransformError, limits, mask_ballots};

/// A shader's text and the name that its errors carry.
pub(super) struct Source<'a> {
    pub file: &'a str,
    /// Without a byte-order mark, and with `\n` for line ends.
    pub text: String,
}

impl Source<'_> {
    /// The text for a diagnostic to quote. naga would put longer characters in place of control
    /// characters, which moves the offsets after them.
    fn quotable(&self) -> String {
        let stand_in = |c: char| match c {
            '\n' | '\t' => c.to_string(),
            c if c.is_control() => "?".repeat(c.len_utf8()),
            c => c.to_string(),
        };
        self.text.chars().map(stand_in).collect()
    }

    fn diagnose(&self, error: &WithSpan<impl std::error::Error>) -> Error {
        let diagnostic = error.emit_to_string_with_path(&self.quotable(), self.file);
        self.naming_file(&diagnostic, error.spans().len() > 0)
    }

    /// naga names the file only along with a place in it.
    fn naming_file(&self, diagnostic: &str, has_place: bool) -> Error {
        match diagnostic.strip_prefix("error: ") {
            Some(cause) if !has_place => Error::new(self.file, cause),
            _ => Error::rendered(diagnostic),
        }
    }

    fn validate(&self, module: &Module, capabilities: Capabilities) -> Result<ModuleInfo, Error> {
        let mut validator = Validator::new(ValidationFlags::all(), capabilities);
        validator.validate(module).map_err(|error| {
            // naga gives no place for a fault in an entry point's signature.
            if error.spans().len() == 0
                && let ValidationError::EntryPoint { name, .. } = error.as_inner()
                && let Some(name) = find_after(&self.text, "fn", name)
            {
                return self.diagnose(&error.with_span(name.range().into(), ""));
            }
            self.diagnose(&error)
        })
    }
}

/// A valid module whose ballots are masked.
pub(super) struct Shader<'a> {
    pub source: Source<'a>,
    pub directives: Directives,
    pub module: Module,
    pub info: ModuleInfo,
    /// Whether the transform had anything to do.
    pub changed: bool,
}

impl<'a> Shader<'a> {
    /// `capabilities` are those of the output.
    pub fn new(file: &'a str, text: &str, capabilities: Capabilities) -> Result<Self, Error> {
        if text.len() > MAX_SOURCE_BYTES {
            let cause = format!("the shader is over the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
            return Err(Error::new(file, cause));
        }
        let text = text.trim_start_matches('\u{feff}');
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        limits::check(file, &text)?;
        let directives = Directives::read(file, &text)?;
        let source = Source { file, text };

        let mut module = naga::front::wgsl::parse_str(&directives.blanked).map_err(|error| {
            let diagnostic = error.emit_to_string_with_path(&source.quotable(), file);
            source.naming_file(&diagnostic, error.labels().any(|(span, _)| span.is_defined()))
        })?;
        limits::check_types(file, &module)?;
        // A ballot in a vertex shader is let through, for the transform's clearer message.
        source.validate(&module, capabilities | Capabilities::SUBGROUP_VERTEX_STAGE)?;
        let changed = mask_ballots(&mut module).map_err(|error| {
            let TransformError::VertexStage { ballot, .. } = error;
            source.diagnose(&WithSpan::new(error).with_span(ballot, "this ballot"))
        })?;
        let info = source.validate(&module, capabilities)?;
        Ok(Self { source, directives, module, info, changed })
    }

    /// Turns every override into a constant: the given value, or else its default.
    ///
    /// If there are overrides, naga also drops whatever no entry point uses.
    pub fn resolve_overrides(&mut self, values: &[(String, f64)]) -> Result<(), Error> {
        let mut constants = PipelineConstants::default();
        for (name, value) in values {
            let (key, _) = self
                .find_override(name)
                .ok_or_else(|| Error::new(self.source.file, format!("there is no override `{name}`")))?;
            constants.insert(key, *value);
        }
        match process_overrides(&self.module, &self.info, None, &constants) {
            Ok((Cow::Owned(module), Cow::Owned(info))) => (self.module, self.info) = (module, info),
            Ok(_) => {}
            Err(error) => return Err(self.override_error(error)),
        }
        Ok(())
    }

    /// The span of an override and the key that naga knows it by: its `@id` if it has one.
    fn find_override(&self, name_or_id: &str) -> Option<(String, naga::Span)> {
        self.module.overrides.iter().find_map(|(handle, item)| {
            let name = item.name.as_ref()?;
            let key = item.id.map_or_else(|| name.clone(), |id| id.to_string());
            (name == name_or_id || key == name_or_id).then(|| (key, self.module.overrides.get_span(handle)))
        })
    }

    fn override_error(&self, error: PipelineConstantError) -> Error {
        match &error {
            PipelineConstantError::ValidationError(error) => self.source.diagnose(error),
            PipelineConstantError::MissingValue(key) => {
                let span = self.find_override(key).map(|(_, span)| span).unwrap_or_default();
                let label = format!("has no default: give it a value, as in --override {key}=1");
                self.source.diagnose(&WithSpan::new(error).with_span(span, label))
            }
            _ => Error::new(self.source.file, format!("cannot resolve the overrides: {error}")),
        }
    }
}
