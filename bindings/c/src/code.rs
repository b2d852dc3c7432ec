//! The two sources of code: the client's callback, and the code objects that it has loaded.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use sqtt::code::isa::Target;
use sqtt::code::{Function, Listing};
use sqtt::container::Opener;
use sqtt::{Arch, Chip, Walk};

use crate::Status;
use crate::callbacks::{Callback, IsaCallback};
use crate::records::Pc;

/// The code objects of one handle, by id.
#[derive(Clone, Default)]
pub(crate) struct CodeObjects(BTreeMap<u64, Arc<Loaded>>);

/// A copy of a code object, and where the GPU had it.
pub(crate) struct Loaded {
    addresses: Range<u64>,
    /// Some tools leave it out of the ELF header.
    target: Option<Target>,
    /// In address order.
    functions: Vec<Function>,
}

impl Loaded {
    pub(crate) fn read(address: u64, size: u64, elf: &[u8]) -> Result<Self, Status> {
        let file = Opener::new().read_code("code object", elf);
        let [object] = file.objects() else { return Err(Status::INVALID_ARGUMENT) };
        let functions = object.functions().map_err(|_| Status::INVALID_ARGUMENT)?;
        Ok(Self { addresses: address..address.saturating_add(size), target: object.target().ok(), functions })
    }
}

impl CodeObjects {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes the place of any object with the same id.
    pub(crate) fn load(&mut self, id: u64, object: Loaded) {
        self.0.insert(id, Arc::new(object));
    }

    pub(crate) fn unload(&mut self, id: u64) -> Result<(), Status> {
        self.0.remove(&id).map(drop).ok_or(Status::INVALID_ARGUMENT)
    }

    /// The object that holds `pc`, with its id and the ELF address.
    fn holding(&self, pc: Pc) -> Option<(u64, &Loaded, u64)> {
        if pc.code_object_id != 0 {
            return Some((pc.code_object_id, self.0.get(&pc.code_object_id)?, pc.address));
        }
        let (&id, object) = self.0.iter().rfind(|(_, object)| object.addresses.contains(&pc.address))?;
        Some((id, object, pc.address - object.addresses.start))
    }
}

/// The code of one parse, with what has been found in it so far.
pub(crate) enum Code {
    Asked {
        callback: Callback<IsaCallback>,
        answers: HashMap<Pc, (u32, String)>,
    },
    /// Listings are kept by the object's id and the function's position in it.
    Loaded {
        objects: Arc<CodeObjects>,
        listings: HashMap<(u64, usize), Option<Arc<Listing>>>,
    },
}

impl Code {
    pub(crate) fn asking(callback: Callback<IsaCallback>) -> Self {
        Self::Asked { callback, answers: HashMap::new() }
    }

    pub(crate) fn in_objects(objects: Arc<CodeObjects>) -> Self {
        Self::Loaded { objects, listings: HashMap::new() }
    }

    /// The one chip of `arch` that the code objects are for. It gives the units of registers and LDS.
    pub(crate) fn chip(&self, arch: Arch) -> Option<Chip> {
        let Self::Loaded { objects, .. } = self else { return None };
        let mut chips = objects.0.values().filter_map(|object| arch.chip(object.target?.name()));
        let first = chips.next()?;
        chips.all(|chip| chip == first).then_some(first)
    }

    /// The length in bytes and the text of the instruction at `pc`, for a stream of `arch`.
    pub(crate) fn instruction(&mut self, arch: Arch, pc: Pc) -> Option<(u32, String)> {
        match self {
            Self::Asked { callback, answers } => answers.get(&pc).cloned().or_else(|| {
                let answer = callback.instruction(pc)?;
                if answers.len() < Walk::INSTRUCTION_LIMIT {
                    answers.insert(pc, answer.clone());
                }
                Some(answer)
            }),
            Self::Loaded { objects, listings } => {
                let (id, object, address) = objects.holding(pc)?;
                let starting_before = object.functions.partition_point(|it| it.addresses().start <= address);
                let position = starting_before.checked_sub(1)?;
                let list = || {
                    let target = object.target.or_else(|| Target::by_name(arch.chips().next()?.name()))?;
                    object.functions[position].listing(target).ok()
                };
                let listing = listings.entry((id, position)).or_insert_with(list).as_ref()?;
                let row = &listing.rows()[listing.index_of(address)?];
                Some((row.size(), row.to_string()))
            }
        }
    }
}
