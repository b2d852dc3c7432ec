//! Which backends this CPU can run, and each one's routines for a generation.

use std::fmt;
use std::ops::ControlFlow;
use std::str::FromStr;
use std::sync::LazyLock;

use super::batch::{Batch, Sink, Stamping};
use super::columns::{
    Blocks, Count, Filter, Pick, Picked, Sift, Slots, Tally, fill_portably, pick_portably, sift_portably,
};
use super::portable;
use super::walk::{Cursor, Span, walk};
use crate::tables::layout::Tables;

/// Every backend's name, best first.
const NAMES: [&str; 4] = ["avx512", "avx2", "neon", "scalar"];

/// One instruction set, as compiled for this target.
pub(super) trait Backend {
    const NAME: &'static str;
    const SIFT: Sift = sift_portably;
    const PICK: Pick = pick_portably;
    const COUNT: Count = |_, _| 0;
    /// Whether [`detected`](Self::detected) implies that the AVX2 backend is.
    const HAS_AVX2: bool = false;

    /// Whether this CPU has what the routines need.
    fn detected() -> bool;
}

/// Frames a tile from the start of a span: see `vector::tile`.
pub(super) type FrameTile = unsafe fn(Span, Cursor, Sink) -> ControlFlow<usize, Tile>;

/// Fills columns with a batch's tokens, and appends their checkpoints.
pub(super) type Fill = unsafe fn(Batch, Slots, &mut Stamping);

/// How far the vector framing of one tile got.
pub(crate) struct Tile {
    /// The tokens that start before this byte were delivered, except one in its last nibble.
    pub(crate) end: usize,
    /// Where the next token starts.
    pub(crate) cursor: Cursor,
    /// Every lane found its framing. If not, the tile ends after the last lane that is known to be right.
    pub(crate) converged: bool,
}

/// The routines that find one set of tokens. Only [`EntryPoints::for_kernel`] gives them out.
#[derive(Clone, Copy)]
pub(crate) struct Framing {
    pub(crate) walk: fn(Span, Cursor, usize, usize, Sink) -> ControlFlow<usize, Cursor>,
    tile: Option<FrameTile>,
    unit_nibbles: usize,
}

impl Framing {
    /// The fewest bytes that are worth a tile.
    const SMALLEST_TILE: usize = 128;

    /// The furthest nibble at which a tile's first token may start: a lane's state counts to 31, and may lag by one.
    const FURTHEST_ENTRY: usize = 30;

    /// Whether a tile can start with this cursor: it fits a lane's state, and lies whole units from the first byte.
    pub(crate) fn can_enter(&self, cursor: Cursor) -> bool {
        cursor.at <= Self::FURTHEST_ENTRY && cursor.at & (self.unit_nibbles - 1) == 0
    }

    /// Frames a tile from a cursor that [can enter](Self::can_enter) one, unless the backend is scalar or `span` short.
    pub(crate) fn tile(&self, span: Span, cursor: Cursor, sink: Sink) -> Option<ControlFlow<usize, Tile>> {
        let frame = self.tile.filter(|_| span.bytes.len() >= Self::SMALLEST_TILE)?;
        debug_assert!(self.can_enter(cursor));
        // SAFETY: these routines were picked by a `Kernel`, which exists only for a backend that was detected.
        Some(unsafe { frame(span, cursor, sink) })
    }
}

/// One backend, specialised to one generation.
#[derive(Clone, Copy)]
pub(crate) struct Routines {
    pub(crate) captures: Framing,
    pub(crate) tokens: Framing,
    stamp: unsafe fn(Batch, &mut Stamping),
    /// Without one, `stamp` makes every token a checkpoint.
    fill: Option<Fill>,
}

impl Routines {
    /// `tiles[0]` frames the captures alone, and `tiles[1]` every token.
    pub(super) const fn new<T: Tables>(
        tiles: [Option<FrameTile>; 2],
        stamp: unsafe fn(Batch, &mut Stamping),
        fill: Fill,
    ) -> Self {
        let unit_nibbles = T::LAYOUT.unit as usize / 4;
        Self {
            captures: Framing { walk: walk::<T, false>, tile: tiles[0], unit_nibbles },
            tokens: Framing { walk: walk::<T, true>, tile: tiles[1], unit_nibbles },
            stamp,
            fill: Some(fill),
        }
    }

    /// Appends a batch's tokens with their times.
    pub(crate) fn stamp(&self, batch: Batch, out: &mut Stamping) {
        // SAFETY: these routines were picked by a `Kernel`, which exists only for a backend that was detected.
        unsafe { (self.stamp)(batch, out) }
    }

    /// Fills `slots` with a batch's tokens, and appends their checkpoints to `out`.
    pub(super) fn fill(&self, batch: Batch, slots: Slots, out: &mut Stamping) {
        let Some(fill) = self.fill else {
            let first = out.tokens.len();
            self.stamp(batch, out);
            return slots.copy_checkpoints(&out.tokens[first..]);
        };
        // SAFETY: these routines were picked by a `Kernel`, which exists only for a backend that was detected.
        unsafe { fill(batch, slots, out) }
    }
}

struct Scalar;

impl Scalar {
    const fn routines<T: Tables>() -> Routines {
        Routines::new::<T>([None, None], portable::stamp::<T>, fill_portably::<T>)
    }
}

impl Backend for Scalar {
    const NAME: &'static str = "scalar";

    fn detected() -> bool {
        true
    }
}

/// What a [`Backend`] has that is the same for every generation.
struct Listed {
    name: &'static str,
    detected: fn() -> bool,
    sift: Sift,
    pick: Pick,
    count: Count,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only x86 has it"))]
    has_avx2: bool,
}

impl Listed {
    const fn of<B: Backend>() -> Self {
        Self {
            name: B::NAME,
            detected: B::detected,
            sift: B::SIFT,
            pick: B::PICK,
            count: B::COUNT,
            has_avx2: B::HAS_AVX2,
        }
    }
}

/// Defines the two lists that a [`Kernel`] indexes, so that they cannot fall out of step.
macro_rules! backends {
    ($($backend:ty),*) => {
        const BACKENDS: &[Listed] = &[$(Listed::of::<$backend>()),*];

        impl EntryPoints {
            pub(crate) const fn of<T: Tables>() -> Self {
                Self([$(<$backend>::routines::<T>()),*])
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
backends!(super::vector::Avx512, super::vector::Avx2, Scalar);
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
backends!(super::vector::Neon, Scalar);
#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little"))))]
backends!(Scalar);

/// Every backend of this target, specialised to one generation.
pub(crate) struct EntryPoints([Routines; BACKENDS.len()]);

impl EntryPoints {
    /// The same scalar routines under every backend's name, for a generation whose unit has `unit` bits.
    #[cfg(feature = "specs")]
    pub(crate) fn interpreted(unit: u32) -> Self {
        use super::interpreted::{stamp, walk};
        let unit_nibbles = unit as usize / 4;
        let captures = Framing { walk: walk::<false>, tile: None, unit_nibbles };
        let tokens = Framing { walk: walk::<true>, tile: None, unit_nibbles };
        Self([Routines { captures, tokens, stamp, fill: None }; BACKENDS.len()])
    }

    pub(crate) fn for_kernel(&self, kernel: Kernel) -> &Routines {
        &self.0[kernel.0]
    }
}

/// A SIMD backend: the code that reads tokens with one instruction set. A value exists only if this CPU can run it.
///
/// All backends give the same results. Parse one from its name to force it:
///
/// ```
/// let backend: sqtt::Kernel = "scalar".parse()?;
/// assert!(sqtt::Kernel::available().contains(&backend));
/// # Ok::<(), sqtt::KernelError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kernel(usize);

impl Kernel {
    /// The backends that this CPU can run, best first. The last is `scalar`.
    pub fn available() -> &'static [Kernel] {
        // All backends, with the detected ones first, and how many those are. It is an array so that scanning never
        // allocates, not even the first time.
        static AVAILABLE: LazyLock<([Kernel; BACKENDS.len()], usize)> = LazyLock::new(|| {
            let mut kernels = std::array::from_fn(Kernel);
            let detected = |kernel: &Kernel| (BACKENDS[kernel.0].detected)();
            kernels.sort_unstable_by_key(|kernel| (!detected(kernel), kernel.0));
            (kernels, kernels.partition_point(detected))
        });
        let (kernels, detected) = &*AVAILABLE;
        &kernels[..*detected]
    }

    /// The fastest backend for this CPU.
    pub fn best() -> Self {
        Self::available()[0]
    }

    /// `avx512`, `avx2`, `neon` or `scalar`.
    pub fn name(self) -> &'static str {
        BACKENDS[self.0].name
    }

    /// See [`Sift`].
    pub(super) fn sift(self, filter: &Filter, keys: &[u8], heads: &[u32], rows: &mut Vec<u32>) {
        // SAFETY: a `Kernel` exists only for a backend that was detected.
        unsafe { (BACKENDS[self.0].sift)(filter, keys, heads, rows) }
    }

    /// See [`Pick`].
    pub(super) fn pick(self, filter: &Filter, blocks: Blocks, picked: &mut Picked) -> usize {
        // SAFETY: a `Kernel` exists only for a backend that was detected.
        unsafe { (BACKENDS[self.0].pick)(filter, blocks, picked) }
    }

    /// Runs plain code, for which the compiler may use AVX2 if this backend does. That reaches only as far as `work` and
    /// what it calls are inlined.
    #[inline(always)]
    pub(crate) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        // A function of its own, so that a loop has all the registers to itself.
        #[inline(never)]
        fn plainly<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[cfg(target_arch = "x86_64")]
        if BACKENDS[self.0].has_avx2 {
            // SAFETY: a `Kernel` exists only for a backend that was detected, and this one's test includes AVX2's.
            return unsafe { super::vector::with_avx2(work) };
        }
        plainly(work)
    }

    /// See [`Count`].
    pub(super) fn count(self, tally: &mut Tally, keys: &[u8]) -> usize {
        // SAFETY: a `Kernel` exists only for a backend that was detected.
        unsafe { (BACKENDS[self.0].count)(tally, keys) }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Kernel {
    type Err = KernelError;

    /// Finds a backend by name, in any letter case. One that this CPU lacks is an error, never a substitute.
    fn from_str(name: &str) -> Result<Self, KernelError> {
        let found = Self::available().iter().find(|kernel| kernel.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| KernelError(name.to_owned()))
    }
}

/// No SIMD backend has the name that was parsed, or this CPU cannot run it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelError(String);

impl fmt::Display for KernelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match NAMES.iter().find(|name| name.eq_ignore_ascii_case(&self.0)) {
            Some(name) => write!(f, "this CPU cannot run the {name} backend")?,
            None => write!(f, "unknown SIMD backend {:?}", self.0)?,
        }
        let available: Vec<&str> = Kernel::available().iter().map(|kernel| kernel.name()).collect();
        write!(f, "; this CPU runs {}", available.join(", "))
    }
}

impl std::error::Error for KernelError {}
