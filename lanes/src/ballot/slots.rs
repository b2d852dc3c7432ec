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
    fn table_and_index(self) -> (Table, u8) {
        match self {
            Self::Buffer(index) => (Table { name: "buffer", size: 31 }, index),
            Self::Texture(index) => (Table { name: "texture", size: 128 }, index),
            Self::Sampler(index) => (Table { name: "sampler", size: 16 }, index),
            Self::Threadgroup(index) => (Table { name: "threadgroup", size: 31 }, index),
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (table, index) = self.table_and_index();
        f.pad(&format!("{}({index})", table.name))
    }
}

/// One of Metal's argument tables.
#[derive(PartialEq)]
pub(super) struct Table {
    name: &'static str,
    /// The number of slots that it has on a Mac.
    size: u8,
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} {} slots that Metal has", self.size, self.name)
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

/// The slots of one entry point.
#[derive(Default)]
pub(super) struct Slots {
    /// The list for the user.
    pub bindings: Vec<Binding>,
    /// The same slots, for naga's writer.
    pub targets: EntryPointResources,
}

impl Slots {
    /// Numbers the resources that an entry point `uses` from 0, by group and then binding.
    ///
    /// The error is the table that has too few slots.
    pub fn assign(module: &Module, uses: &FunctionInfo) -> Result<Self, Table> {
        let name_of = |variable: &GlobalVariable| variable.name.clone().unwrap_or_default();
        let is_runtime_sized =
            |variable: &&GlobalVariable| module.types[variable.ty].inner.needs_host_buffer_byte_size(&module.types);
        let mut used: Vec<_> = module
            .global_variables
            .iter()
            .filter_map(|(handle, variable)| (!uses[handle].is_empty()).then_some(variable))
            .collect();
        // Variables without a binding go last.
        used.sort_by_key(|variable| (variable.binding.is_none(), variable.binding));

        let mut slots = Self::default();
        for &variable in &used {
            let name = name_of(variable);
            let ty = &module.types[variable.ty].inner;
            if let Some(key) = variable.binding {
                let resource = Resource::Bound { name, group: key.group, binding: key.binding };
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
            let names = all.filter(is_runtime_sized).map(name_of).collect();
            slots.targets.sizes_buffer = Some(slots.take(Slot::Buffer, &Resource::Sizes { names })?);
        }
        Ok(slots)
    }

    fn bind(&mut self, ty: &TypeInner, space: AddressSpace, resource: &Resource) -> Result<BindTarget, Table> {
        let mut take = |slot_at| self.take(slot_at, resource);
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

    /// Takes the next free index of a table. `slot_at` is that table's variant of [`Slot`].
    fn take(&mut self, slot_at: fn(u8) -> Slot, resource: &Resource) -> Result<u8, Table> {
        let (table, _) = slot_at(0).table_and_index();
        let taken = self.bindings.iter().filter(|binding| binding.slot.table_and_index().0 == table);
        let index = taken.count() as u8;
        if index == table.size {
            return Err(table);
        }
        self.bindings.push(Binding { slot: slot_at(index), resource: resource.clone() });
        Ok(index)
    }
}
