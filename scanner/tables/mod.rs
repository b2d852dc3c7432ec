//! What generated code is written against: a generation's constants, their checks, and the words they are stated in.

mod class;
mod kind;
pub mod layout;
mod location;
pub mod meaning;
mod pipe;
pub(crate) mod verify;

pub use class::InstructionClass;
pub use kind::Kind;
pub use location::Location;
pub use pipe::Pipe;
