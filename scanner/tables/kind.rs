//! What a token is.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::tables::layout::KindLayout;

/// A kind of token, such as `WAVE_START`.
///
/// Kinds compare by name, with each other and with strings, so one comparison serves every generation. In a hot loop,
/// look up a table by [`index`](Kind::index) instead.
#[derive(Clone, Copy)]
pub struct Kind(&'static KindLayout);

impl Kind {
    #[doc(hidden)]
    pub const fn new(layout: &'static KindLayout) -> Self {
        Self(layout)
    }

    /// The name, as in the spec.
    #[inline]
    pub const fn name(self) -> &'static str {
        self.0.name
    }

    /// The position among its own generation's [`kinds`](crate::Arch::kinds), below 256. It may change between
    /// releases.
    #[inline]
    pub const fn index(self) -> usize {
        self.0.index as usize
    }
}

impl PartialEq for Kind {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0) || self.name() == other.name()
    }
}

impl Eq for Kind {}

impl PartialEq<&str> for Kind {
    #[inline]
    fn eq(&self, name: &&str) -> bool {
        self.name() == *name
    }
}

impl PartialOrd for Kind {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Kind {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.name().cmp(other.name())
    }
}

impl Hash for Kind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
