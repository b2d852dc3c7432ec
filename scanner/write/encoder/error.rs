//! Why a token cannot be written.

use std::fmt;

use crate::tables::Kind;
use crate::token::Arch;

/// The generation has no way to write what an [`Encoder`](crate::Encoder) was asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EncodeError {
    pub(super) arch: Arch,
    pub(super) cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    NoKind(String),
    NoField(Kind, String),
    TooWide(Kind, String, u64),
    KeyTaken(Kind),
    CannotFollow(Kind),
    CannotWait(u64),
    NoContinuation,
    NoHeader,
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arch = self.arch;
        match &self.cause {
            Cause::NoKind(name) => write!(f, "{arch} has no token {name:?}"),
            Cause::NoField(kind, name) => write!(f, "{arch}'s {kind} has no field {name:?}"),
            Cause::TooWide(kind, name, value) => write!(f, "{value:#x} does not fit {name:?} of {arch}'s {kind}"),
            Cause::KeyTaken(kind) => write!(f, "with these fields, {arch}'s {kind} would be read as another token"),
            Cause::CannotFollow(kind) => write!(f, "{arch}'s {kind} would be misread after the token before it"),
            Cause::CannotWait(cycles) => write!(f, "{arch} has no token that lets {cycles} cycles pass"),
            Cause::NoContinuation => write!(f, "in {arch}, no continuation may follow the last token"),
            Cause::NoHeader => write!(f, "{arch} has no header that it would recognise and read as known tokens"),
        }
    }
}

impl std::error::Error for EncodeError {}
