//! Handles to GPU generations.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use super::{Index, generations};
use crate::kernel::EntryPoints;
use crate::tables::Kind;
use crate::tables::layout::{Layout, Tables};
use crate::tables::verify::verify;
use crate::token::Field;
use crate::token::record::ByKey;

/// A generation's checked constants, with the kernels specialised to them.
pub struct Generation {
    layout: &'static Layout,
    by_key: ByKey,
    entry_points: EntryPoints,
    meaning: Index,
}

impl Generation {
    /// Specialises the kernels to `T`. Tables that could mislead a kernel fail to compile.
    pub const fn new<T: Tables>() -> Self {
        const { verify(T::LAYOUT) };
        Self {
            layout: T::LAYOUT,
            by_key: ByKey::new(T::LAYOUT),
            entry_points: EntryPoints::of::<T>(),
            meaning: Index::new(T::LAYOUT),
        }
    }

    /// A generation with no kernels of its own.
    #[cfg(feature = "specs")]
    pub(crate) fn interpreted(layout: &'static Layout) -> Self {
        verify(layout);
        let entry_points = EntryPoints::interpreted(layout.unit);
        Self { layout, by_key: ByKey::new(layout), entry_points, meaning: Index::new(layout) }
    }

    /// The public handle. `self` must be a `static`, since handles compare by address.
    pub const fn arch(&'static self) -> Arch {
        Arch(self)
    }
}

/// The constants behind `arch`, for the snapshots that pin them.
pub const fn layout_of(arch: Arch) -> &'static Layout {
    arch.layout()
}

/// A GPU generation: a handle to the constants generated from one spec.
///
/// Parse a built-in one from its name, or take it from a stream's [`Header`](crate::Header).
#[derive(Clone, Copy)]
pub struct Arch(&'static Generation);

impl Arch {
    /// The built-in generations.
    pub const fn all() -> &'static [Arch] {
        generations::ALL
    }

    /// The generation's name, which is its spec file's stem.
    pub const fn name(self) -> &'static str {
        self.0.layout.name
    }

    /// The text of its spec file.
    pub const fn spec(self) -> &'static str {
        self.0.layout.spec
    }

    /// Every kind of token it has, in the order of [`Kind::index`].
    pub fn kinds(self) -> impl ExactSizeIterator<Item = Kind> + Clone {
        self.layout().kinds.iter().map(Kind::new)
    }

    /// The kind with this name, in any letter case.
    pub fn kind(self, name: &str) -> Option<Kind> {
        let exact = self.kinds().find(|kind| kind.name() == name);
        exact.or_else(|| self.kinds().find(|kind| kind.name().eq_ignore_ascii_case(name)))
    }

    /// A reader for the field of this name, in whichever tokens have one. Resolve it once, outside the loop.
    ///
    /// `tm` is each token's time field, as it is written.
    pub fn field(self, name: &str) -> Option<Field> {
        Field::resolve(self, name)
    }

    /// By key: whether its tokens are of one of `kinds`. Another generation's kind stands for the one of that name.
    pub(crate) fn keys_of(self, kinds: impl IntoIterator<Item = Kind>) -> [bool; 256] {
        let mut by_index = [false; 256];
        for own in kinds.into_iter().filter_map(|kind| self.kinds().find(|own| *own == kind)) {
            by_index[own.index()] = true;
        }
        std::array::from_fn(|key| by_index[usize::from(self.layout().row_of(key as u8).kind)])
    }

    pub(crate) const fn layout(self) -> &'static Layout {
        self.0.layout
    }

    pub(crate) const fn meaning(self) -> &'static Index {
        &self.0.meaning
    }

    #[inline]
    pub(crate) const fn by_key(self) -> &'static ByKey {
        &self.0.by_key
    }

    pub(crate) const fn entry_points(self) -> &'static EntryPoints {
        &self.0.entry_points
    }
}

impl PartialEq for Arch {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Arch {}

impl Hash for Arch {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Debug for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Arch {
    type Err = UnknownArch;

    /// Finds a built-in generation by name, in any letter case.
    fn from_str(name: &str) -> Result<Self, UnknownArch> {
        let found = Arch::all().iter().find(|arch| arch.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| UnknownArch(name.to_owned()))
    }
}

/// No built-in generation has the name that was parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownArch(String);

impl fmt::Display for UnknownArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known: Vec<&str> = Arch::all().iter().map(|arch| arch.name()).collect();
        write!(f, "unknown generation {:?}; the known ones are {}", self.0, known.join(", "))
    }
}

impl std::error::Error for UnknownArch {}
