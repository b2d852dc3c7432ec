//! The records that a scan and a decode give.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use crate::tables::Kind;
use crate::tables::layout::Layout;
use crate::token::{Arch, Fields};

/// The generations in use. A record has room for an index into this list, but not for a pointer.
static IN_USE: [OnceLock<Arch>; 256] = [const { OnceLock::new() }; 256];

/// What a record's accessors look up, each in one load.
pub(crate) struct ByKey {
    kinds: [Kind; 256],
    /// Ones for the token's length.
    masks: [u128; 256],
}

impl ByKey {
    pub(crate) const fn new(layout: &'static Layout) -> Self {
        let mut tables = Self { kinds: [Kind::new(&layout.kinds[0]); 256], masks: [0; 256] };
        let mut key = 0;
        while key < 256 {
            let row = layout.row_of(key as u8);
            tables.kinds[key] = Kind::new(&layout.kinds[row.kind as usize]);
            tables.masks[key] = u128::MAX >> (128 - row.bits);
            key += 1;
        }
        tables
    }
}

/// A record's position and generation in one word: the offset in nibbles, under an index into [`IN_USE`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Place(pub(crate) u64);

impl Place {
    const OFFSET_BITS: u32 = 56;

    /// The start of byte `offset` in a stream of `arch`.
    pub(crate) fn new(arch: Arch, offset: u64) -> Self {
        let index = IN_USE.iter().position(|slot| *slot.get_or_init(|| arch) == arch);
        let index = index.expect("a program uses at most 256 generations") as u64;
        assert!(offset >> (Self::OFFSET_BITS - 2) == 0, "a stream starts within 16 PiB");
        Self((index << Self::OFFSET_BITS) | (2 * offset))
    }

    #[inline]
    pub(crate) fn plus(self, nibbles: usize) -> Self {
        Self(self.0 + nibbles as u64)
    }

    #[inline]
    pub(crate) fn bit_offset(self) -> u64 {
        4 * (self.0 & ((1 << Self::OFFSET_BITS) - 1))
    }

    #[inline]
    pub(crate) fn arch(self) -> Arch {
        // Only a default record can name a slot that is still empty.
        let slot = &IN_USE[(self.0 >> Self::OFFSET_BITS) as usize];
        slot.get().copied().unwrap_or_else(|| Arch::all()[0])
    }
}

/// A token that a [`Scanner`](crate::Scanner) found. The default is a placeholder, for making a slice to fill.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Capture {
    /// The stream from the byte that the token starts in. Kernels copy it as it is, and the accessors shift and mask.
    /// A 128-bit token that starts mid-byte keeps its last nibble in the low nibble of the first byte.
    pub(crate) window: [u8; 16],
    pub(crate) place: Place,
}

/// A token with its time, from a [`Decoder`](crate::Decoder).
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Token {
    pub(crate) capture: Capture,
    pub(crate) time: u64,
}

impl Capture {
    /// The token's bits, followed by whatever came after it.
    #[inline]
    pub(crate) fn unmasked(&self) -> u128 {
        u128::from_le_bytes(self.window).rotate_right(4 * (self.place.0 & 1) as u32)
    }

    /// How many bits of [`head`](Self::head) are always there.
    pub(crate) const HEAD_BITS: u32 = 60;

    /// The start of [`unmasked`](Self::unmasked), for one load and one shift.
    #[inline]
    pub(crate) fn head(&self) -> u64 {
        (u128::from_le_bytes(self.window) as u64) >> (4 * (self.place.0 & 1))
    }
}

impl Token {
    /// The clock after this token, in shader cycles from the start of the stream.
    #[inline]
    pub fn time(&self) -> u64 {
        self.time
    }
}

impl From<Token> for Capture {
    #[inline]
    fn from(token: Token) -> Self {
        token.capture
    }
}

pub(crate) mod sealed {
    pub trait Sealed {
        fn capture(&self) -> &super::Capture;
    }
}

impl sealed::Sealed for Capture {
    #[inline]
    fn capture(&self) -> &Capture {
        self
    }
}

impl sealed::Sealed for Token {
    #[inline]
    fn capture(&self) -> &Capture {
        &self.capture
    }
}

/// A [`Capture`] or a [`Token`], for code that works on both. Each has these methods without the trait, too.
pub trait Record: sealed::Sealed + Copy + Send + Sync + 'static {
    /// The generation that it was read as.
    #[inline]
    fn arch(&self) -> Arch {
        self.capture().place.arch()
    }

    /// The 8 bits at the token's start, which fix its kind and length.
    #[inline]
    fn key(&self) -> u8 {
        let Capture { window, place } = self.capture();
        (u16::from_le_bytes([window[0], window[1]]) >> (4 * (place.0 & 1))) as u8
    }

    /// What the token is.
    #[inline]
    fn kind(&self) -> Kind {
        self.arch().by_key().kinds[usize::from(self.key())]
    }

    /// Where the token starts, in bits from the first byte fed.
    #[inline]
    fn bit_offset(&self) -> u64 {
        self.capture().place.bit_offset()
    }

    /// The token's length in bits.
    #[inline]
    fn bit_len(&self) -> u32 {
        self.arch().layout().row_of(self.key()).bits
    }

    /// The token's first 64 bits, masked to its length.
    #[inline]
    fn raw(&self) -> u64 {
        self.bits() as u64
    }

    /// The whole token, masked to its length.
    #[inline]
    fn bits(&self) -> u128 {
        self.capture().unmasked() & self.arch().by_key().masks[usize::from(self.key())]
    }

    /// The token's fields with their values, in the order of their first bit.
    #[inline]
    fn fields(&self) -> Fields {
        Fields::new(self.arch().layout().row_of(self.key()).fields, self.bits())
    }

    /// The time of a [`Token`], and `None` for a [`Capture`].
    fn known_time(&self) -> Option<u64>;
}

impl Record for Capture {
    #[inline]
    fn known_time(&self) -> Option<u64> {
        None
    }
}

impl Record for Token {
    #[inline]
    fn known_time(&self) -> Option<u64> {
        Some(self.time)
    }
}

/// Repeats [`Record`]'s methods on a type, so that using it takes no import, and compares what they give.
macro_rules! record {
    ($record:ident) => {
        record!($record: arch -> Arch, key -> u8, kind -> Kind, bit_offset -> u64, bit_len -> u32, raw -> u64, bits -> u128);
        record!($record: fields -> Fields);

        impl PartialEq for $record {
            fn eq(&self, other: &Self) -> bool {
                identity(self) == identity(other)
            }
        }

        impl Eq for $record {}

        impl Hash for $record {
            fn hash<H: Hasher>(&self, state: &mut H) {
                identity(self).hash(state);
            }
        }

        impl fmt::Debug for $record {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut fields = f.debug_struct(stringify!($record));
                fields.field("kind", &self.kind()).field("bit_offset", &self.bit_offset());
                if let Some(time) = self.known_time() {
                    fields.field("time", &time);
                }
                fields.field("bits", &format_args!("{:#x}", self.bits())).finish()
            }
        }
    };
    ($record:ident: $($method:ident -> $result:ty),*) => {
        impl $record {$(
            #[doc = concat!("See [`Record::", stringify!($method), "`].")]
            #[inline]
            pub fn $method(&self) -> $result {
                Record::$method(self)
            }
        )*}
    };
}

record!(Capture);
record!(Token);

/// What a caller can see of a record. The bytes after the token are not part of it.
fn identity(record: &impl Record) -> (Place, usize, u128, Option<u64>) {
    (record.capture().place, record.kind().index(), record.bits(), record.known_time())
}
