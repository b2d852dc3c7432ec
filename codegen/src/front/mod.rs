//! The front end that token specs and instruction specs share: files, parsing, typed reading and diagnostics.

pub(crate) mod diagnostic;
pub(crate) mod entry;
pub(crate) mod files;
pub(crate) mod parse;
pub(crate) mod script;
pub(crate) mod source;
