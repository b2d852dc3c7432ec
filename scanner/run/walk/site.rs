//! One instruction of the code that waves run.

use std::fmt;
use std::sync::Arc;

use crate::analysis::records::GpuAddress;
use crate::code::isa::{Meaning, Target};
use crate::code::{Candidate, Listing, SourceLine};

/// An instruction at its place in the code.
#[derive(Clone)]
pub struct Site {
    gpu_address: GpuAddress,
    address: u64,
    size: u32,
    meaning: Meaning,
    found: Found,
}

#[derive(Clone)]
enum Found {
    Listed(Candidate),
    Text(Arc<str>),
}

impl Site {
    pub(super) fn of_candidate(gpu_address: GpuAddress, candidate: Candidate) -> Option<Self> {
        let row = candidate.listing().rows().get(candidate.index())?;
        let size = row.size();
        let meaning = row.meaning();
        Some(Self { gpu_address, address: candidate.address(), size, meaning, found: Found::Listed(candidate) })
    }

    pub(super) fn of_text(gpu_address: GpuAddress, target: Target, size: u32, text: &str) -> Self {
        let address = gpu_address.marked().map_or(gpu_address.absolute(), |(_, offset)| offset);
        Self { gpu_address, address, size, meaning: target.meaning(text, address), found: Found::Text(text.into()) }
    }

    /// Its ELF address. If only its text is known, that is its offset in the code object that the stream's markers
    /// name or, without those, the GPU's address.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The id of its code object in the stream's markers.
    pub fn code_object(&self) -> Option<u64> {
        self.candidate().and_then(Candidate::id).or(self.gpu_address.marked().map(|(id, _)| id))
    }

    /// Its address as the GPU saw it.
    pub fn gpu_address(&self) -> GpuAddress {
        self.gpu_address
    }

    /// What it does.
    pub fn meaning(&self) -> &Meaning {
        &self.meaning
    }

    /// The listing of its function, and its row there.
    pub fn listed(&self) -> Option<(&Arc<Listing>, usize)> {
        self.candidate().map(|candidate| (candidate.listing(), candidate.index()))
    }

    /// Its text, in LLVM's syntax.
    pub fn text(&self) -> String {
        match &self.found {
            Found::Listed(candidate) => candidate.listing().rows()[candidate.index()].to_string(),
            Found::Text(text) => text.to_string(),
        }
    }

    /// The source line that it was compiled from.
    pub fn source(&self) -> Option<&SourceLine> {
        self.listed().and_then(|(listing, row)| listing.source(row))
    }

    pub(crate) fn candidate(&self) -> Option<&Candidate> {
        match &self.found {
            Found::Listed(candidate) => Some(candidate),
            Found::Text(_) => None,
        }
    }

    /// Where the next instruction starts. One that is said to have no length has none.
    pub(super) fn after(&self) -> Option<GpuAddress> {
        (self.size > 0).then(|| self.gpu_address.plus(self.size.into()))
    }

    pub(super) fn branch_target(&self) -> Option<GpuAddress> {
        Some(self.gpu_address.plus(self.meaning.branch_target()?.wrapping_sub(self.address)))
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}: {}", self.address, self.text())
    }
}
