//! WGSL output. Most of this file makes up for what naga's writer loses of a shader's interface.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroU32;

use naga::back::wgsl::{WriterFlags, write_string};
use naga::keywords::wgsl::{BUILTIN_IDENTIFIER_SET, RESERVED_SET};
use naga::proc::{CaseInsensitiveKeywordSet, IndexableLength, NameKey, Namer};
use naga::valid::Capabilities;
use naga::{ArraySize, Expression, FastHashMap, Handle, Module, Override, TypeInner};

use super::lexer::{find_after, tokens};
use super::shader::Shader;
use super::{Error, Options, limits};

/// A shader in WGSL.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Wgsl {
    /// The source text.
    pub code: String,
    /// A sentence for each way in which a host must treat it differently from the input.
    pub notes: Vec<String>,
}

/// Masks the ballots of standard WGSL, and gives WGSL back.
///
/// A shader that needs no change keeps its text. Any other is written afresh by naga, without its
/// comments. Overrides stay unless `options` gives one a value or [`Wgsl::notes`] says otherwise.
///
/// `file` names the shader in errors and is not opened. The work is done on a thread of its own,
/// for the deep stack that naga needs.
pub fn to_wgsl(file: &str, source: &str, options: &Options) -> Result<Wgsl, Error> {
    const ENABLE: &str = "enable subgroups;\n";
    // The first is not WGSL, and the writer cannot write the others.
    let capabilities = Capabilities::all()
        - Capabilities::SUBGROUP_VERTEX_STAGE
        - Capabilities::EARLY_DEPTH_TEST
        - Capabilities::RAY_QUERY;
    limits::with_deep_stack(file, || {
        let mut shader = Shader::new(file, source, capabilities)?;
        let had_enable = shader.directives.enabled_subgroups;
        let mut notes = Vec::new();
        if had_enable && !options.enable_subgroups {
            notes.push("`enable subgroups;` is left out, as wgpu needs; --enable-subgroups keeps it".into());
        }
        let enable = if options.enable_subgroups { ENABLE } else { "" };
        let code = if shader.changed || !options.overrides.is_empty() {
            let body = write(&mut shader, options, &mut notes)?;
            [enable, &shader.directives.others, &body].concat()
        } else if had_enable && options.enable_subgroups {
            shader.source.text
        } else {
            [enable, &shader.directives.blanked].concat()
        };
        Ok(Wgsl { code, notes })
    })
}

fn write(shader: &mut Shader, options: &Options, notes: &mut Vec<String>) -> Result<String, Error> {
    if find_after(&shader.source.text, "@", "diagnostic").is_some() {
        notes.push("@diagnostic attributes are lost: use a `diagnostic` directive, which is kept".into());
    }
    let computed = has_computed_override(&shader.module);
    if computed {
        notes.push("the overrides are now constants: naga cannot write one that is computed".into());
    }
    let resolve = computed || !options.overrides.is_empty();
    if resolve {
        shader.resolve_overrides(&options.overrides)?;
    }
    let mut stand_ins = stand_in_for_sizes(&mut shader.module);
    let mut replacements = HashMap::new();
    if resolve {
        // naga keeps resolved overrides, as the sizes of arrays.
        for (number, handle) in stand_ins.drain(..) {
            let Ok(IndexableLength::Known(size)) = ArraySize::Pending(handle).resolve(shader.module.to_ctx()) else {
                return Err(Error::new(shader.source.file, "the size of an array is not positive"));
            };
            replacements.insert(number.to_string(), size.to_string());
        }
        shader.module.overrides.clear();
    }
    let text = write_string(&shader.module, &shader.info, WriterFlags::empty())
        .map_err(|error| Error::new(shader.source.file, format!("cannot write WGSL: {error}")))?;

    // Hosts find entry points and overrides by name, but the writer turns `pass2` into `pass2_`.
    let written = written_names(&shader.module);
    let words: HashSet<_> = tokens(&text).map(|token| token.text).collect();
    for (key, name) in interface(&shader.module) {
        let written = &written[&key];
        if !words.contains(name) {
            replacements.insert(written.clone(), name.to_owned());
        } else if written != name {
            notes.push(format!("`{name}` is now named `{written}`"));
        }
    }
    for (number, handle) in stand_ins {
        let written = &written[&NameKey::Override(handle)];
        let name = replacements.get(written).unwrap_or(written).clone();
        replacements.insert(number.to_string(), name);
    }
    Ok(replace_words(&text, &replacements))
}

/// Whether the module scope has an expression like `size * 2`, on which the writer would panic.
fn has_computed_override(module: &Module) -> bool {
    use Expression::{Compose, Constant, Literal, Override, Splat, ZeroValue};
    !module.global_expressions.iter().all(|(_, expression)| {
        matches!(expression, Literal(_) | Constant(_) | Override(_) | ZeroValue(_) | Compose { .. } | Splat { .. })
    })
}

/// Puts a number that no real size has in place of each override that is a size, and lists them.
///
/// The writer would give `@workgroup_size(n)` as 1, and `array<T, n>` as `array<n>`.
fn stand_in_for_sizes(module: &mut Module) -> Vec<(NonZeroU32, Handle<Override>)> {
    let mut stand_ins = Vec::new();
    let mut stand_in = |handle| {
        let number = NonZeroU32::MIN.saturating_add(4_123_456_789 + stand_ins.len() as u32);
        stand_ins.push((number, handle));
        number
    };
    for entry in &mut module.entry_points {
        let overrides = entry.workgroup_size_overrides.unwrap_or_default();
        for (size, expression) in entry.workgroup_size.iter_mut().zip(overrides) {
            if let Some(&Expression::Override(handle)) = expression.map(|e| &module.global_expressions[e]) {
                *size = stand_in(handle).get();
            }
        }
    }
    let handles: Vec<_> = module.types.iter().map(|(handle, _)| handle).collect();
    for handle in handles {
        let mut ty = module.types[handle].clone();
        if let TypeInner::Array { size, .. } | TypeInner::BindingArray { size, .. } = &mut ty.inner
            && let ArraySize::Pending(pending) = *size
        {
            *size = ArraySize::Constant(stand_in(pending));
            module.types.replace(handle, ty);
        }
    }
    stand_ins
}

/// The entry points and overrides, with their names.
fn interface(module: &Module) -> impl Iterator<Item = (NameKey, &str)> {
    let entry_points = module.entry_points.iter().enumerate();
    let entry_points = entry_points.map(|(index, entry)| (NameKey::EntryPoint(index as _), &*entry.name));
    let overrides = module.overrides.iter();
    let overrides = overrides.filter_map(|(handle, item)| Some((NameKey::Override(handle), item.name.as_deref()?)));
    entry_points.chain(overrides)
}

/// The names that the writer uses. It does not tell them, so this sets up a namer as it does.
fn written_names(module: &Module) -> FastHashMap<NameKey, String> {
    let mut names = FastHashMap::default();
    Namer::default().reset(
        module,
        &RESERVED_SET,
        &BUILTIN_IDENTIFIER_SET,
        CaseInsensitiveKeywordSet::empty(),
        &["__", "_naga"],
        &mut names,
    );
    names
}

fn replace_words(text: &str, replacements: &HashMap<String, String>) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for token in tokens(text) {
        if let Some(replacement) = replacements.get(token.text) {
            result.extend([&text[copied..token.start], replacement]);
            copied = token.range().end;
        }
    }
    result + &text[copied..]
}
