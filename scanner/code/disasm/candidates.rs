//! Finds the listings that an address in a trace may point into.

use std::iter;
use std::path::Path;
use std::sync::Arc;

use sqtt_isa::Target;

use super::{CodeError, CodeFile, CodeJson, Listing};
use crate::code::{Code, CodeObject};
use crate::token::{Arch, Chip};

/// A code object is loaded at a multiple of this, so the GPU's address and the ELF's agree below it.
const PAGE: u64 = 4096;
/// The most candidates that given files yield for an address.
const MAX_GIVEN: usize = 256;

/// Where a [`Candidate`] was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// A code object in the capture's container, or beside its trace.
    Capture,
    /// A code object that was [given](crate::container::Opener::with_code), and has an entry at the right address.
    Given,
    /// rocprofv3's `code.json`.
    Listed,
}

/// A function that an address may be in. Only the records of the waves that ran there can tell whether it is.
#[derive(Clone, Debug)]
pub struct Candidate {
    listing: Arc<Listing>,
    index: usize,
    load: Load,
}

/// Some code, at a base address.
#[derive(Clone, Debug)]
struct Load {
    code: Loadable,
    target: Target,
    base: u64,
    id: Option<u64>,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Loadable {
    Object(Arc<CodeObject>),
    Json(Arc<CodeJson>),
}

impl Load {
    fn path(&self) -> Option<&Path> {
        match &self.code {
            Loadable::Object(object) => object.path(),
            Loadable::Json(json) => Some(&json.path),
        }
    }

    /// The function at the GPU's address `address`.
    fn at(self, address: u64) -> Result<Candidate, CodeError> {
        let address = address.wrapping_sub(self.base);
        let listing = match &self.code {
            Loadable::Object(object) => Some(object.function_at(address)?.listing(self.target)?),
            Loadable::Json(json) => json.listing_near(self.id.unwrap_or(0), address, self.target),
        };
        match listing.and_then(|listing| Some((listing.index_of(address)?, listing))) {
            Some((index, listing)) => Ok(Candidate { listing, index, load: self }),
            None => Err(CodeError::new(self.path(), format_args!("no instruction starts at {address:#x}"))),
        }
    }
}

impl Candidate {
    /// The function. Streams that run the same code share one.
    pub fn listing(&self) -> &Arc<Listing> {
        &self.listing
    }

    /// The index of the row at the address.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The ELF address of that row. A kernel with preloaded arguments is entered 256 bytes past its start.
    pub fn address(&self) -> u64 {
        self.listing.rows()[self.index].address()
    }

    /// The code object's id in the stream's markers.
    pub fn id(&self) -> Option<u64> {
        self.load.id
    }

    /// What is added to an ELF address, with wrapping, to give the GPU's.
    pub fn load_base(&self) -> u64 {
        self.load.base
    }

    /// Where it was found.
    pub fn origin(&self) -> Origin {
        self.load.origin
    }

    /// The file that it is from, unless that is the stream's own container.
    pub fn path(&self) -> Option<&Path> {
        self.load.path()
    }

    /// The place that a call or a jump to the GPU's address `address` reaches, if that is in the same code object.
    pub fn follow(&self, address: u64) -> Option<Self> {
        match self.listing.index_of(address.wrapping_sub(self.load.base)) {
            Some(index) => Some(Self { index, ..self.clone() }),
            None => self.load.clone().at(address).ok(),
        }
    }
}

impl Code {
    /// The functions that the GPU's address `address` may be in, the likeliest first, and errors for code that should
    /// have been among them.
    ///
    /// First comes the capture's own code object, then those that were [given](crate::container::Opener::with_code) and
    /// have a kernel's entry at the address, and last rocprofv3's `code.json`, which is read only if it is reached. A given
    /// function that equals the capture's own comes before it, since it may have been built with source lines.
    pub fn listings(
        &self,
        address: u64,
        marked: Option<(u64, u64)>,
    ) -> impl Iterator<Item = Result<Candidate, CodeError>> + '_ {
        let search = self.arch.map(|arch| Search { code: self, arch, chip: self.chip(), address, marked });
        let beside = iter::once_with(move || search?.beside()).flatten();
        search.map_or_else(Vec::new, |search| search.in_objects()).into_iter().chain(beside)
    }
}

#[derive(Clone, Copy)]
struct Search<'a> {
    code: &'a Code,
    arch: Arch,
    chip: Option<Chip>,
    address: u64,
    marked: Option<(u64, u64)>,
}

impl Search<'_> {
    fn in_objects(&self) -> Vec<Result<Candidate, CodeError>> {
        let mut found = self.given();
        let Some(captured) = self.captured() else {
            if found.is_empty() {
                found.extend(self.none_given().map(Err));
            }
            return found;
        };
        let hash = |found: &Result<Candidate, CodeError>| found.as_ref().ok().map(|found| found.listing.hash());
        let is_copy = |given: &Result<_, _>| given.is_ok() && hash(given) == hash(&captured);
        let (copies, others): (Vec<_>, Vec<_>) = found.into_iter().partition(is_copy);
        copies.into_iter().chain([captured]).chain(others).collect()
    }

    fn captured(&self) -> Option<Result<Candidate, CodeError>> {
        let place = self.code.resolve(self.address, self.marked)?;
        let object = place.object();
        Some(self.target_of(object).and_then(|target| {
            if !self.is_of_generation(target) {
                return Err(object.error(format_args!("it is for {target}, but the trace is from {}", self.arch)));
            }
            self.load(Loadable::Object(object.clone()), target, place.address(), place.id(), Origin::Capture)
        }))
    }

    fn given(&self) -> Vec<Result<Candidate, CodeError>> {
        let files = self.code.given.iter();
        let of_objects = files.clone().flat_map(CodeFile::objects).flat_map(|object| self.given_in(object));
        let of_listings = files.filter_map(|file| self.listed_in(file.json.clone()?)?.ok()).map(Ok);
        let mut found: Vec<_> = of_objects.chain(of_listings).take(MAX_GIVEN).collect();
        // Code for the very chip is likelier than code for a family of chips.
        let is_for_chip = |found: &Candidate| self.chip.is_some_and(|chip| chip.name() == found.load.target.name());
        found.sort_by_key(|found| !found.as_ref().is_ok_and(is_for_chip));
        found
    }

    fn given_in(&self, object: &Arc<CodeObject>) -> Vec<Result<Candidate, CodeError>> {
        // A bundle has code for other chips too, and for some that are not known.
        let Some(target) = self.target_of(object).ok().filter(|&target| self.may_run(target)) else {
            return Vec::new();
        };
        let entries = match object.entries() {
            Ok(entries) => entries,
            Err(error) => return vec![Err(error)],
        };
        let named = self.code.kernel(self.address, self.marked);
        let fits = |&entry: &u64| match self.marked {
            Some((_, offset)) => entry == offset,
            None => {
                entry % PAGE == self.address % PAGE && named.as_ref().is_none_or(|named| object.may_have(entry, named))
            }
        };
        let id = self.marked.map(|(id, _)| id);
        let load = |entry| self.load(Loadable::Object(object.clone()), target, entry, id, Origin::Given);
        entries.filter(fits).take(MAX_GIVEN).map(load).collect()
    }

    /// Says that files were given to no avail.
    fn none_given(&self) -> Option<CodeError> {
        let files: Vec<&CodeFile> = self.code.given.iter().filter(|file| file.errors().is_empty()).collect();
        let gpu = self.chip.map_or(self.arch.name(), |chip| chip.name());
        let place = match self.marked {
            Some((_, offset)) => format!("{offset:#x}"),
            None => format!("an address that ends as {:#x} does", self.address),
        };
        match files[..] {
            [] => None,
            [file] => Some(CodeError::new(Some(file.path()), format_args!("it has no kernel for {gpu} at {place}"))),
            _ => Some(CodeError::new(None, format_args!("none of the given files has a kernel for {gpu} at {place}"))),
        }
    }

    fn beside(&self) -> Option<Result<Candidate, CodeError>> {
        match self.code.captured.as_ref()?.code_json()? {
            Ok(json) => self.listed_in(json),
            Err(error) => Some(Err(error)),
        }
    }

    fn listed_in(&self, json: Arc<CodeJson>) -> Option<Result<Candidate, CodeError>> {
        let (id, address) = self.marked.map_or((None, self.address), |(id, offset)| (Some(id), offset));
        // It lists only the functions that traced waves reached, so it is no error that one is missing.
        self.load(Loadable::Json(json), self.usual_target()?, address, id, Origin::Listed).ok().map(Ok)
    }

    /// `code`, loaded so that its ELF address `address` is the one searched for.
    fn load(
        &self,
        code: Loadable,
        target: Target,
        address: u64,
        id: Option<u64>,
        origin: Origin,
    ) -> Result<Candidate, CodeError> {
        Load { code, target, base: self.address.wrapping_sub(address), id, origin }.at(self.address)
    }

    fn target_of(&self, object: &CodeObject) -> Result<Target, CodeError> {
        object.target().or_else(|error| self.usual_target().filter(|_| object.names_no_target()).ok_or(error))
    }

    /// The chip's target or, if the chip is not known, the first of its generation.
    fn usual_target(&self) -> Option<Target> {
        self.chip.into_iter().chain(self.arch.chips()).find_map(|chip| Target::by_name(chip.name()))
    }

    /// A target that is no chip stands for a family of chips, which may be of any generation.
    fn is_of_generation(&self, target: Target) -> bool {
        Chip::from_elf_flags(target.elf_flags()).is_none_or(|chip| self.arch.chip(chip.name()).is_some())
    }

    fn may_run(&self, target: Target) -> bool {
        let made_for = Chip::from_elf_flags(target.elf_flags());
        self.is_of_generation(target)
            && self.chip.zip(made_for).is_none_or(|(traced, made_for)| traced.name() == made_for.name())
    }
}
