//! Generations described for people: in full, as a manual's reference, and as the difference between two.

mod diagram;
mod diff;
mod meaning;
mod page;
mod show;
mod words;

pub use page::Format;
pub(crate) use page::markdown;
