//! Gives each resource of an entry point a place in Metal's flat argument tables.

use std::fmt;

use naga::back::msl::{BindExternalTextureTarget, BindSamplerTarget, BindTarget, EntryPointResources};
use naga::valid::FunctionInfo;
use naga::{AddressSpace, GlobalVariable, ImageClass, Module, StorageAccess, TypeInner};

/// An index in one of Metal's argument tables. It displays as its attribute does: `buffer(0)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Slot {
    /// `[[buffer(n)]]`
    Buffer(u8),
    /// `[[texture(n)]]`
    Texture(u8),
    /// `[[sampler(n)]]`
    Sampler(u8),
    /// `[[threadgroup(n)]]`, which Metal assigns in the order of the arguments.
    Threadgroup(u8),
}

impl Slot {
    /// The table's name, its size on a Mac, and the index.
    fn parts(self) -> (&'static str, u8, u8) {
        match self {
            Self::Buffer(index) => ("buffer", 31, index),
            Self::Texture(index) => ("texture", 128, index),
            Self::Sampler(index) => ("sampler", 16, index),
            Self::Threadgroup(index) => ("threadgroup", 31, index),
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (table, _, index) = self.parts();
        f.pad(&format!("{table}({index})"))
    }
}

/// What the host must put in a slot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resource {
    /// A variable with `@group` and `@binding`. An external texture appears four times: for its
    /// three planes and for its buffer of parameters.
    #[non_exhaustive]
    Bound {
        /// The variable's name in the WGSL.
        name: String,
        /// Its `@group`.
        group: u32,
        /// Its `@binding`.
        binding: u32,
    },
    /// The data of a `var<immediate>`.
    #[non_exhaustive]
    Immediate {
        /// The variable's name in the WGSL.
        name: String,
    },
    /// Memory for a `var<workgroup>`.
    #[non_exhaustive]
    Workgroup {
        /// The variable's name in the WGSL.
        name: String,
        /// Its size, rounded up to the multiple of 16 that Metal asks for.
        bytes: u32,
    },
    /// A `u32` for each buffer in the module with a runtime-sized array: its size in bytes.
    #[non_exhaustive]
    Sizes {
        /// The names of those buffers, in the order of their sizes.
        names: Vec<String>,
    },
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bound { name, group, binding } => {
                write!(f, "@group({group}) @binding({binding}) {name}")
            }
            Self::Immediate { name } => write!(f, "var<immediate> {name}"),
            Self::Workgroup { name, bytes } => write!(f, "var<workgroup> {name}, {bytes} bytes"),
            Self::Sizes { names } => write!(f, "sizes in bytes, a u32 each: {}", names.join(", ")),
        }
    }
}

/// A slot of an entry point and what belongs in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// Where Metal looks.
    pub slot: Slot,
    /// What it expects there.
    pub resource: Resource,
}

/// The slots of one entry point, as users and as naga want them.
#[derive(Default)]
pub(super) struct Slots {
    pub bindings: Vec<Binding>,
    pub targets: EntryPointResources,
}

impl Slots {
    /// Numbers the resources that an entry point `uses` from 0, by group and then binding.
    ///
    /// The error is the cause, as words that follow the entry point's name.
    pub fn assign(module: &Module, uses: &FunctionInfo) -> Result<Self, String> {
        let name = |variable: &GlobalVariable| variable.name.clone().unwrap_or_default();
        let is_runtime_sized =
            |variable: &&GlobalVariable| module.types[variable.ty].inner.needs_host_buffer_byte_size(&module.types);
        let mut used: Vec<_> = module
            .global_variables
            .iter()
            .filter_map(|(handle, variable)| (!uses[handle].is_empty()).then_some(variable))
            .collect();
        used.sort_by_key(|variable| (variable.binding.is_none(), variable.binding));

        let mut slots = Self::default();
        for &variable in &used {
            let (name, ty) = (name(variable), &module.types[variable.ty].inner);
            if let Some(key) = variable.binding {
                let (group, binding) = (key.group, key.binding);
                let resource = Resource::Bound { name, group, binding };
                let target = slots.bind(ty, variable.space, &resource)?;
                slots.targets.resources.insert(key, target);
            } else if variable.space == AddressSpace::Immediate {
                let resource = Resource::Immediate { name };
                slots.targets.immediates_buffer = Some(slots.take(Slot::Buffer, &resource)?);
            } else if variable.space == AddressSpace::WorkGroup {
                let bytes = ty.size(module.to_ctx()).next_multiple_of(16);
                slots.take(Slot::Threadgroup, &Resource::Workgroup { name, bytes })?;
            }
        }
        if used.iter().any(is_runtime_sized) {
            let all = module.global_variables.iter().map(|(_, variable)| variable);
            let names = all.filter(is_runtime_sized).map(name).collect();
            slots.targets.sizes_buffer = Some(slots.take(Slot::Buffer, &Resource::Sizes { names })?);
        }
        Ok(slots)
    }

    fn bind(&mut self, ty: &TypeInner, space: AddressSpace, resource: &Resource) -> Result<BindTarget, String> {
        let mut take = |table| self.take(table, resource);
        let mut target = BindTarget { mutable: space.access().contains(StorageAccess::STORE), ..BindTarget::default() };
        match ty {
            TypeInner::Image { class: ImageClass::External, .. } => {
                target.external_texture = Some(BindExternalTextureTarget {
                    planes: [take(Slot::Texture)?, take(Slot::Texture)?, take(Slot::Texture)?],
                    params: take(Slot::Buffer)?,
                });
            }
            TypeInner::Image { .. } => target.texture = Some(take(Slot::Texture)?),
            TypeInner::Sampler { .. } => {
                target.sampler = Some(BindSamplerTarget::Resource(take(Slot::Sampler)?));
            }
            _ => target.buffer = Some(take(Slot::Buffer)?),
        }
        Ok(target)
    }

    /// Takes the next index of a table.
    fn take(&mut self, table: fn(u8) -> Slot, resource: &Resource) -> Result<u8, String> {
        let (name, size, _) = table(0).parts();
        let taken = self.bindings.iter().filter(|binding| binding.slot.parts().0 == name);
        let index = taken.count() as u8;
        if index == size {
            return Err(format!("needs more than the {size} {name} slots that Metal has"));
        }
        self.bindings.push(Binding { slot: table(index), resource: resource.clone() });
        Ok(index)
    }
}
