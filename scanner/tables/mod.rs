//! What generated code is written against: a generation's constants, their checks, and the words they are stated in.

mod class;
mod kind;
pub mod layout;
mod location;
pub mod meaning;
mod narrow;
mod ops;
mod pipe;
mod resources;
mod stage;
pub(crate) mod verify;

pub use class::InstructionClass;
pub use kind::Kind;
pub use location::Location;
pub use ops::RecordClass;
pub use pipe::Pipe;
pub use stage::ShaderStage;
