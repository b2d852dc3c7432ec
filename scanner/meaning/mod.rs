//! What tokens mean. A spec gives tokens [roles](tables::Role); an analysis asks the generation's [`Index`] for the
//! [facts](Fact) that a token states, and never looks at a token's name or number.

mod fact;
mod index;
mod sieve;
pub mod tables;

pub(crate) use fact::{Fact, Stage};
pub use fact::{Location, Pipe};
pub(crate) use index::{Index, OPS};
pub(crate) use tables::{Register, Role, Signal};
