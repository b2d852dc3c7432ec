//! Machine code as people read it: listings with source lines, and the search for the code that a dispatch ran.

mod bundle;
mod candidates;
mod code_json;
mod dwarf;
mod error;
mod file;
mod function;
mod line_table;
mod listing;
mod source;
mod vet;

pub use candidates::{Candidate, Origin};
pub(crate) use code_json::CodeJson;
pub use error::CodeError;
pub use file::CodeFile;
pub(super) use function::Disassembly;
pub use function::Function;
pub use listing::{Listing, Row};
pub use source::{Frame, SourceFile, SourceLine};
