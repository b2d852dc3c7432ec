//! MSL output: the masked module, written by naga.

use naga::back::msl;

use super::dialect::Dialect;
use super::msl_text::{MAX_MSL_BYTES, MslText};
use super::overrides::Values;
use super::repairs::restore_groups;
use super::shader::Shader;
use super::slots::Slots;
use super::{Binding, Error, Options, limits};

/// A shader in the Metal Shading Language, with what a host needs to run it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Msl {
    /// The source text.
    pub code: String,
    /// Its entry points.
    pub entry_points: Vec<EntryPoint>,
}

/// An entry point of an [`Msl`] shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EntryPoint {
    /// Its name in the WGSL.
    pub name: String,
    /// Its name in the MSL, which may differ: `main` becomes `main_`.
    pub msl_name: String,
    /// Its `@workgroup_size`, if its stage has one. Metal takes this from the host.
    pub workgroup_size: Option<[u32; 3]>,
    /// The slots that it reads.
    pub bindings: Vec<Binding>,
}

/// Translates standard WGSL to MSL, with its ballots masked and its overrides resolved.
///
/// `file` names the shader in errors and is not opened. The work is done on a thread of its own,
/// for the deep stack that naga needs.
pub fn to_msl(file: &str, source: &str, options: &Options) -> Result<Msl, Error> {
    limits::within_limits(file, source, |source| {
        limits::check_msl_entry_points(source)?;
        let mut shader = Shader::new(source, &Dialect::of(source)?, msl::supported_capabilities())
            .map_err(|refusal| refusal.into_error(source))?;
        source.check_entry_point()?;
        Values::find(source, &shader.module, &options.overrides)?.resolve(source, &mut shader)?;
        restore_groups(&mut shader.module, &shader.repairs);
        write(&shader, options.msl_version).map_err(|cause| Error::new(file, cause))
    })
}

fn write(Shader { module, info, .. }: &Shader, version: (u8, u8)) -> Result<Msl, String> {
    let mut options = msl::Options { lang_version: version, fake_missing_bindings: false, ..msl::Options::default() };
    let mut entry_points = Vec::new();
    for (index, entry) in module.entry_points.iter().enumerate() {
        let name = entry.name.clone();
        let slots = Slots::assign(module, info.get_entry_point(index))
            .map_err(|full| format!("the entry point `{name}` needs more than {full}"))?;
        options.per_entry_point_map.insert(name.clone(), slots.targets);
        entry_points.push(EntryPoint {
            name,
            msl_name: String::new(),
            workgroup_size: entry.stage.compute_like().then_some(entry.workgroup_size),
            bindings: slots.bindings,
        });
    }

    let mut writer = msl::Writer::new(MslText::default());
    let written = writer.write(module, info, &options, &Default::default()).map_err(|error| match error {
        msl::Error::Format(_) => format!("gpu-lanes writes no more than {} MiB of MSL", MAX_MSL_BYTES >> 20),
        _ => format!("cannot write MSL {}.{}: {error}", version.0, version.1),
    })?;
    // An entry point that failed is left out of the text, and reported only here.
    for (entry, msl_name) in entry_points.iter_mut().zip(written.entry_point_names) {
        entry.msl_name = msl_name.map_err(|error| format!("cannot write the entry point `{}`: {error}", entry.name))?;
    }
    Ok(Msl { code: writer.finish().into_string(), entry_points })
}
