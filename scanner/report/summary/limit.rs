//! The limits that keep a summary's memory bounded.

use std::fmt;

use super::kernels::{MOST_LIVES, MOST_STRETCHES};
use crate::analysis::Dispatches;
use crate::run::KernelTable;

/// A limit that an engine passed. It prints as a sentence that says which figures are coarser for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Limit {
    /// It has more than [`KernelTable::LIMIT`] kernels.
    Kernels,
    /// Its waves have too many different lives for an exact median.
    Lives,
    /// It has too many dispatches for each to be placed on the shared clock.
    Stretches,
    /// It loads more than [`Dispatches::CODE_OBJECT_LIMIT`] code objects at once.
    CodeObjects,
}

impl Limit {
    /// The name in lower case, such as `code_objects`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kernels => "kernels",
            Self::Lives => "lives",
            Self::Stretches => "stretches",
            Self::CodeObjects => "code_objects",
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (limit, things, effect) = match self {
            Self::Kernels => (KernelTable::LIMIT, "kernels", "the rest are counted together"),
            Self::Lives => (MOST_LIVES, "different wave lives", "medians are rounded down"),
            Self::Stretches => (MOST_STRETCHES, "dispatches with waves", "microseconds are estimated"),
            Self::CodeObjects => (Dispatches::CODE_OBJECT_LIMIT, "loaded code objects", "some kernels have no name"),
        };
        write!(f, "An engine passed the limit of {limit} {things}, so {effect}.")
    }
}
