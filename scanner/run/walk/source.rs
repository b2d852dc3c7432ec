//! Where a walk gets its instructions: from the code that was found for a stream, or from a caller, as text.

use std::collections::HashMap;
use std::fmt;

use super::{Site, Walk};
use crate::analysis::records::GpuAddress;
use crate::code::isa::Target;
use crate::code::{Code, CodeError};
use crate::token::{Arch, Chip};

/// The most errors that are kept of one stream's code.
const ERROR_LIMIT: usize = 64;

/// Supplies a [`Walk`] with code. It is [`StreamCode`] or [`Texts`].
pub trait CodeSource: sealed::Sealed {}

pub(super) mod sealed {
    use super::{CodeError, GpuAddress, Site};

    pub trait Sealed {
        /// Up to `most` instructions that may be the one at `address`, each from other code, the likeliest first.
        fn candidates(&mut self, address: GpuAddress, most: usize) -> Vec<Site>;

        /// The instruction at `address`, if that is in the same code as `site`.
        fn beside(&mut self, site: &Site, address: GpuAddress) -> Option<Site>;

        fn errors(&self) -> &[CodeError] {
            &[]
        }
    }
}

/// The code that is found for a stream: in its container, beside it, in files that the user gave, or in AMD's listing.
#[derive(Debug)]
pub struct StreamCode {
    code: Code,
    errors: Vec<CodeError>,
}

impl StreamCode {
    pub(super) fn new(code: Code) -> Self {
        Self { code, errors: Vec::new() }
    }
}

impl CodeSource for StreamCode {}

impl sealed::Sealed for StreamCode {
    fn candidates(&mut self, address: GpuAddress, most: usize) -> Vec<Site> {
        let readable = self.code.listings(address.absolute(), address.marked()).filter_map(|found| match found {
            Ok(candidate) => Site::of_candidate(address, candidate),
            Err(error) => {
                if self.errors.len() < ERROR_LIMIT && !self.errors.contains(&error) {
                    self.errors.push(error);
                }
                None
            }
        });
        readable.take(most).collect()
    }

    fn beside(&mut self, site: &Site, address: GpuAddress) -> Option<Site> {
        Site::of_candidate(address, site.candidate()?.follow(address.absolute())?)
    }

    fn errors(&self) -> &[CodeError] {
        &self.errors
    }
}

/// Code that a caller supplies one instruction at a time. See [`Walk::with_texts`].
pub struct Texts<T> {
    ask: T,
    /// Decides what a name means. Every chip of a generation gives the same answers.
    target: Option<Target>,
    answers: HashMap<GpuAddress, Option<Site>>,
}

impl<T> Texts<T> {
    pub(super) fn new(arch: Arch, chip: Option<Chip>, ask: T) -> Self {
        let names = [chip.map(|chip| chip.name()), arch.meaning().meaning.records.target];
        Self { ask, target: names.into_iter().flatten().find_map(Target::by_name), answers: HashMap::new() }
    }
}

impl<T: FnMut(GpuAddress) -> Option<(u32, String)>> Texts<T> {
    fn at(&mut self, address: GpuAddress) -> Option<Site> {
        if let Some(answer) = self.answers.get(&address) {
            return answer.clone();
        }
        let target = self.target.filter(|_| self.answers.len() < Walk::INSTRUCTION_LIMIT)?;
        let answer = (self.ask)(address).map(|(size, text)| Site::of_text(address, target, size, &text));
        self.answers.insert(address, answer.clone());
        answer
    }
}

impl<T: FnMut(GpuAddress) -> Option<(u32, String)>> CodeSource for Texts<T> {}

impl<T: FnMut(GpuAddress) -> Option<(u32, String)>> sealed::Sealed for Texts<T> {
    fn candidates(&mut self, address: GpuAddress, _: usize) -> Vec<Site> {
        self.at(address).into_iter().collect()
    }

    fn beside(&mut self, _: &Site, address: GpuAddress) -> Option<Site> {
        self.at(address)
    }
}

impl<T> fmt::Debug for Texts<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Texts").field("target", &self.target).finish_non_exhaustive()
    }
}
