//! Generations and their tokens: records, fields, headers, and the facts that a token states.
//!
//! A spec gives tokens [roles](crate::tables::meaning::Role). An analysis asks the generation's [`Index`] for the
//! [facts](Fact) that a token states, and never looks at a token's name or number.

pub(crate) mod arch;
mod chip;
mod fact;
pub(crate) mod field;
mod header;
mod index;
mod ops;
mod position;
pub(crate) mod record;
mod registers;
mod sieve;

pub use arch::{Arch, UnknownArch};
pub use chip::{Chip, LimitedBy, OccupancyLimit, UnknownChip};
pub(crate) use fact::Fact;
pub use fact::Stage;
#[cfg(feature = "disasm")]
pub(crate) use fact::Switch;
pub use field::{Field, FieldValue, Fields};
pub use header::{Header, HeaderError};
pub(crate) use index::{Index, OPS};
pub(crate) use ops::OpRule;
pub use position::Position;
pub(crate) use record::sealed::Sealed;
pub use record::{Capture, Record, Token};
pub(crate) use registers::Resources;

/// Declares a module for each spec that this crate's build script gave to `sqtt_codegen::build`, and `ALL`, which lists
/// their handles.
#[macro_export]
macro_rules! include_generations {
    () => {
        include!(concat!(env!("OUT_DIR"), "/sqtt-generations.rs"));
    };
}

/// The generations in `specs/`, one module each.
pub mod generations {
    include_generations!();
}
