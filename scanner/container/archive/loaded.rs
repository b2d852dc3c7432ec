//! Code objects at the addresses that an `.rgp` file's loader events give them.

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Arc, OnceLock};

use super::{Fault, u32_at, u64_at, until_zero};
use crate::code::{Code, CodeAddress, CodeObject, Finder, Image, KernelName, Provenance, only_chip};
use crate::token::{Arch, Chip};

/// The most code objects in a file, and the most loader events.
pub(super) const MAX_RECORDS: usize = 1 << 19;
pub(super) const LOAD_RECORD: usize = 40;
/// A dispatch's entry address has 48 bits, and a base may be sign-extended past them.
const ADDRESS_MASK: u64 = (1 << 48) - 1;
/// How many loads at or below an address are searched. More than one matters only where memory was reused.
const NEAREST_LOADS: usize = 16;

/// How many code objects are asked for their chip.
const CHIP_SAMPLES: usize = 16;

pub(super) type Hash = [u64; 2];

pub(super) fn hash_at(record: &[u8], offset: usize) -> Hash {
    [u64_at(record, offset), u64_at(record, offset + 8)]
}

#[derive(Default)]
pub(super) struct Loads {
    /// The base and the hash of each load.
    pub(super) found: Vec<(u64, Hash)>,
    events: usize,
}

impl Loads {
    /// Reads one loader event of the chunk at `offset`. The formats differ only in where its kind lies.
    pub(super) fn read(&mut self, events: &mut impl Read, kind_at: usize, offset: u64) -> Result<(), Fault> {
        if self.events == MAX_RECORDS {
            return Err(Fault::over_limit(offset, MAX_RECORDS, "loader events"));
        }
        self.events += 1;
        let mut record = [0; LOAD_RECORD];
        events.read_exact(&mut record)?;
        let is_load = u32_at(&record, kind_at) == 0;
        if is_load {
            self.found.push((u64_at(&record, 8) & ADDRESS_MASK, hash_at(&record, 16)));
        }
        Ok(())
    }
}

/// The names that a program gave its pipelines.
#[derive(Default)]
pub(super) struct Pipelines {
    names: HashMap<Hash, Arc<str>>,
    /// How many different pipelines have each name.
    uses: HashMap<Arc<str>, usize>,
}

impl Pipelines {
    /// `name` is padded with zeros, and may be empty.
    pub(super) fn note(&mut self, hash: Hash, name: &[u8]) {
        let name: Arc<str> = String::from_utf8_lossy(until_zero(name)).trim().into();
        if !name.is_empty() && self.names.len() < MAX_RECORDS && !self.names.contains_key(&hash) {
            *self.uses.entry(name.clone()).or_default() += 1;
            self.names.insert(hash, name);
        }
    }

    /// The code object `image`, with shaders that are named so that they differ from those of other pipelines.
    pub(super) fn object(&self, image: Image, hash: Hash) -> Arc<CodeObject> {
        // Mesa has only 64 bits, and writes them twice.
        let digits = match hash {
            [low, high] if high == low || high == 0 => format!("{low:#018x}"),
            [low, high] => format!("{high:#018x}{low:016x}"),
        };
        let name = match self.names.get(&hash) {
            Some(name) if self.uses[name] == 1 => name.clone(),
            Some(name) => format!("{name} {digits}").into(),
            None => format!("pipeline {digits}").into(),
        };
        CodeObject::of(image, Provenance { pipeline: Some(name), ..Provenance::default() })
    }
}

pub(super) struct Loaded {
    pub(super) objects: Vec<Arc<CodeObject>>,
    /// A base and an index into `objects`, in rising order.
    loads: Vec<(u64, usize)>,
    elf_flags: OnceLock<Vec<u32>>,
}

impl Loaded {
    pub(super) fn new(objects: Vec<Arc<CodeObject>>, mut loads: Vec<(u64, usize)>) -> Self {
        loads.sort_unstable();
        loads.dedup();
        Self { objects, loads, elf_flags: OnceLock::new() }
    }

    pub(super) fn into_code(self) -> Code {
        Code::new(Arc::new(self))
    }

    /// The code that was at `address` at some time. Nothing ties a load's time to the stream's clock, so of two at one
    /// address either may have run.
    fn covering(&self, address: u64) -> impl Iterator<Item = CodeAddress> {
        let below = &self.loads[..self.loads.partition_point(|&(base, _)| base <= address)];
        let nearest = below.iter().rev().take(NEAREST_LOADS);
        let places = nearest.map(move |&(base, object)| CodeAddress::new(&self.objects[object], address - base, None));
        places.filter(|place| place.object().code_around(place.address()).is_some())
    }
}

impl Finder for Loaded {
    fn resolve(&self, address: u64, _: Option<(u64, u64)>) -> Option<CodeAddress> {
        let mut places = self.covering(address);
        let first = places.next()?;
        let is_same =
            |other: CodeAddress| other.address() == first.address() && other.object().hash() == first.object().hash();
        places.all(is_same).then_some(first)
    }

    fn kernel(&self, address: u64, _: Option<(u64, u64)>) -> Option<KernelName> {
        let mut names = self.covering(address).filter_map(|place| place.kernel());
        let name = names.next()?;
        names.all(|other| other == name).then_some(name)
    }

    fn chip(&self, arch: Arch) -> Option<Chip> {
        let read = || self.objects.iter().take(CHIP_SAMPLES).filter_map(|object| object.elf_flags()).collect();
        let chips = self.elf_flags.get_or_init(read).iter().filter_map(|&flags| arch.chip_of_elf_flags(flags));
        only_chip(arch, chips.map(Chip::name))
    }
}
