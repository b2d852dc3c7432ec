//! Code objects at the addresses that an `.rgp` file's loader events give them.

use std::io::Read;
use std::sync::Arc;

use super::{Fault, u32_at, u64_at};
use crate::code::CodeObject;
use crate::code::KernelNames;
use crate::code::Lookup;

/// The most code objects in a file, and the most loader events.
pub(super) const MAX_RECORDS: usize = 1 << 19;
pub(super) const LOAD_RECORD: usize = 40;
/// A dispatch's entry address has 48 bits, and a base may be sign-extended past them.
const ADDRESS_MASK: u64 = (1 << 48) - 1;
/// How many loads at or below an address are searched. More than one matters only where memory was reused.
const NEAREST_LOADS: usize = 16;

pub(super) type Hash = [u64; 2];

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
            self.found.push((u64_at(&record, 8) & ADDRESS_MASK, [u64_at(&record, 16), u64_at(&record, 24)]));
        }
        Ok(())
    }
}

pub(super) struct Loaded {
    objects: Vec<CodeObject>,
    /// A base and an index into `objects`, in rising order.
    loads: Vec<(u64, usize)>,
}

impl Loaded {
    pub(super) fn names(objects: Vec<CodeObject>, mut loads: Vec<(u64, usize)>) -> KernelNames {
        loads.sort_unstable();
        loads.dedup();
        KernelNames::new(Self { objects, loads })
    }
}

impl Lookup for Loaded {
    fn name(&self, entry: u64, _: Option<(u64, u64)>) -> Option<Arc<str>> {
        let below = &self.loads[..self.loads.partition_point(|&(base, _)| base <= entry)];
        let nearest = below.iter().rev().take(NEAREST_LOADS);
        let mut names = nearest.filter_map(|&(base, object)| self.objects[object].name_at(entry - base));
        let name = names.next()?;
        // Nothing ties a load's time to the stream's clock, so of two kernels at one address either may have run.
        names.all(|other| other == name).then_some(name)
    }
}
