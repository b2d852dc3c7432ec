//! The GPUs whose code can be read.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::generated::TARGETS;
use crate::instruction::{Instruction, Instructions};
use crate::listed;
use crate::meaning::Meaning;
use crate::tables::TargetTables;

/// A GPU's instruction set, such as gfx942's.
#[derive(Clone, Copy)]
pub struct Target(pub(crate) &'static TargetTables);

impl Target {
    /// Every target, generation by generation.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        TARGETS.iter().map(Self)
    }

    /// The target that LLVM calls `name`, in any letter case. Features, as in `gfx90a:xnack-`, are ignored.
    pub fn by_name(name: &str) -> Option<Self> {
        let name = name.split_once(':').map_or(name, |(name, _features)| name);
        Self::all().find(|target| target.name().eq_ignore_ascii_case(name))
    }

    /// The target of a code object whose ELF header has these `e_flags`.
    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        Self::all().find(|target| target.elf_flags() == flags & 0xff)
    }

    /// LLVM's name for the target.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The low byte of its code objects' `e_flags`.
    pub fn elf_flags(self) -> u32 {
        self.0.elf.into()
    }

    /// The instruction that `code` starts with, which is at `address`. `None` if `code` is empty.
    ///
    /// A word that is unknown, or whose instruction is cut off, is [data](Instruction::is_data).
    #[inline]
    pub fn decode(self, code: &[u8], address: u64) -> Option<Instruction> {
        (!code.is_empty()).then(|| Instruction::decode(self, code, address))
    }

    /// The instructions that make up `code`, the first of which is at `address`.
    pub fn instructions(self, code: &[u8], address: u64) -> Instructions<'_> {
        Instructions { target: self, code, address }
    }

    /// What the instruction at `address` does, going by its `text` in LLVM's syntax. It is what its bytes would say.
    ///
    /// A number that cannot be read, such as a label in place of a branch's offset, is taken to be absent.
    pub fn meaning(self, text: &str, address: u64) -> Meaning {
        listed::meaning(self.0.set.generation, text, address)
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.0.elf == other.0.elf
    }
}

impl Eq for Target {}

impl Hash for Target {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.elf.hash(state);
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
