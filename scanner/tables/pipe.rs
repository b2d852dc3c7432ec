//! Who launches a dispatch.

use std::fmt;

/// A pipe of the command processor. Each has its own registers, and runs its own dispatches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pipe(u8);

impl Pipe {
    /// Two micro-engines of up to 16 pipes.
    pub(crate) const COUNT: usize = 32;

    #[inline]
    pub(crate) const fn new(me: u32, pipe: u32) -> Self {
        Self((((me & 1) << 4) | (pipe & 15)) as u8)
    }

    /// Every pipe, in the order of [`Pipe::index`].
    pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
        (0..Self::COUNT as u8).map(Self)
    }

    /// The micro-engine, 0 or 1.
    pub const fn me(self) -> u8 {
        self.0 >> 4
    }

    /// The pipe's number within its micro-engine.
    pub const fn number(self) -> u8 {
        self.0 & 15
    }

    #[inline]
    pub(crate) const fn index(self) -> usize {
        self.0 as usize % Self::COUNT
    }
}

/// As `me.pipe`.
impl fmt::Display for Pipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.me(), self.number())
    }
}
