//! WGSL output: the author's text, edited in place.

use naga::Span;
use naga::valid::Capabilities;

use super::dialect::{Dialect, wgpu_note};
use super::edits::Edits;
use super::mask_text::{Uniformity, mask_text};
use super::outline::Outline;
use super::overrides::Values;
use super::repairs::Repairs;
use super::shader::{Refusal, Shader};
use super::source::Source;
use super::{Error, Options, limits};

/// A shader in WGSL.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Wgsl {
    /// The source text.
    pub code: String,
    /// A sentence for each change besides the mask, and for each thing in the shader that wgpu will reject.
    pub notes: Vec<String>,
}

/// Masks the ballots of standard WGSL, and gives WGSL back.
///
/// The text is edited in place, so comments, attributes, names and line ends stay. Each ballot is passed to a helper,
/// and each function that reaches one receives the subgroup size. [`Options::enable_subgroups`] says whether the
/// result is for browsers or for wgpu.
///
/// `file` names the shader in errors and is not opened. The work is done on a thread of its own,
/// for the deep stack that naga needs.
pub fn to_wgsl(file: &str, source: &str, options: &Options) -> Result<Wgsl, Error> {
    limits::within_limits(file, source, |source| edit(source, options))
}

fn edit(source: &Source, options: &Options) -> Result<Wgsl, Error> {
    let dialect = Dialect::of(source)?;
    let mut edits = Edits::default();
    let mut notes = Vec::new();
    if !options.enable_subgroups {
        dialect.edit(&mut edits, "");
        notes.clone_from(&dialect.notes);
    } else if !dialect.enables_subgroups {
        edits.insert(0, "enable subgroups;\n");
    }

    match Shader::new(source, &dialect, Capabilities::all() - Capabilities::SUBGROUP_VERTEX_STAGE) {
        Ok(shader) => {
            Values::find(source, &shader.module, &options.overrides)?.set_defaults(source, &shader, &mut edits)?;
            if !options.enable_subgroups {
                repair_for_wgpu(source, &shader.repairs, &mut edits, &mut notes)?;
            }
        }
        // Masking needs only the text, but an override's type has to come from naga.
        Err(Refusal::Gap(gap)) if options.overrides.is_empty() => notes.push(gap.note(source)),
        Err(refusal) => return Err(refusal.into_error(source)),
    }

    source.check_entry_point()?;
    if mask_text(source, &mut edits)? == Uniformity::InDoubt {
        soften_uniformity_check(&source.outline, &mut edits, &mut notes);
    }
    Ok(Wgsl { code: edits.apply(source.text), notes })
}

/// Makes in the text those of the module's repairs that can be made there, and tells of the others.
fn repair_for_wgpu(
    source: &Source,
    repairs: &Repairs,
    edits: &mut Edits,
    notes: &mut Vec<String>,
) -> Result<(), Error> {
    if !repairs.signed_lane_calls.is_empty() {
        source.check_not_hidden("u32")?;
        for &call in &repairs.signed_lane_calls {
            convert_lane_index(&source.outline, call, edits).expect("naga found a call with two arguments here");
        }
        notes.push(wgpu_note("signed lane indices are converted to `u32`"));
    }
    if repairs.has_endless_loop {
        notes.push("wgpu rejects a function with a result that ends in a `loop`: add a `return` after it".into());
    }
    if !repairs.flattened_groups.is_empty() {
        let note = "wgpu rejects `subgroup_id` and `subgroup_invocation_id` in a work group of several dimensions: \
                    give the group one, and work out x and y from `local_invocation_index`";
        notes.push(note.into());
    }
    Ok(())
}

/// Puts `u32(…)` around the second argument of the call whose name is at `call`.
fn convert_lane_index(outline: &Outline, call: Span, edits: &mut Edits) -> Option<()> {
    let name = outline.tokens.binary_search_by_key(&call.to_range()?.start, |token| token.start).ok()?;
    let first = outline.find(name + 2, ",")? + 1;
    let after_last = outline.find(first, ",").unwrap_or(outline.end_of(name + 1));
    edits.insert(outline.tokens[first].start, "u32(");
    edits.insert(outline.tokens[after_last - 1].end(), ")");
    Some(())
}

/// Turns the browsers' uniformity errors into warnings, unless the author has set their severity.
///
/// Otherwise they could reject a subgroup operation in a branch that depends on a masked ballot.
fn soften_uniformity_check(outline: &Outline, edits: &mut Edits, notes: &mut Vec<String>) {
    const DIRECTIVE: &str = "diagnostic(warning, subgroup_uniformity);";
    let mut filters = outline.directives.iter().filter(|directive| outline.text(directive.start) == "diagnostic");
    if filters.any(|filter| filter.clone().any(|at| outline.text(at) == "subgroup_uniformity")) {
        return;
    }
    match outline.directives.last() {
        Some(last) => edits.insert(outline.tokens[last.end].end(), format!(" {DIRECTIVE}")),
        None => edits.insert(0, format!("{DIRECTIVE}\n")),
    }
    notes.push(format!(
        "`{DIRECTIVE}` is added, since browsers may take the subgroup size as non-uniform \
         in a fragment shader or a struct"
    ));
}
