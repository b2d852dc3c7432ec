//! Reading fields: one by name, or all that a token has.

use std::fmt;
use std::ops::Range;

use crate::tables::layout::{Bits, FieldLayout, name_of};
use crate::token::{Arch, Record};

/// The name that stands for a token's time field.
const TIME_FIELD: &str = "tm";

/// Reads one named field from the tokens of one generation. [`Arch::field`] makes it.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let arch: sqtt::Arch = "gfx11".parse()?;
/// let addr = arch.field("addr").ok_or("no such field")?;
///
/// let mut captures = Vec::new();
/// sqtt::Scanner::new(arch).feed(&[0x09, 0x02, 0x00, 0xC2, 0x00, 0x00, 0x02, 0x40], &mut captures);
/// assert_eq!(addr.get(&captures[0]), Some(0xC200));
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Field {
    arch: Arch,
    by_key: Box<[Option<Bits>; 256]>,
}

impl Field {
    pub(crate) fn resolve(arch: Arch, name: &str) -> Option<Self> {
        let by_key = Box::new(std::array::from_fn(|key| {
            let row = arch.layout().row_of(key as u8);
            let stated = row.fields.iter().find(|field| field.name == name).map(|field| field.bits);
            stated.or(row.time.filter(|_| name == TIME_FIELD).map(|time| time.field))
        }));
        by_key.iter().any(Option::is_some).then_some(Self { arch, by_key })
    }

    /// Where the field lies in the tokens that start with `key`.
    pub(crate) fn bits(&self, key: u8) -> Option<Bits> {
        self.by_key[usize::from(key)]
    }

    /// The field's value, or `None` if this token has no such field or is of another generation.
    #[inline]
    pub fn get(&self, token: &impl Record) -> Option<u64> {
        let bits = self.by_key[usize::from(token.key())].filter(|_| token.arch() == self.arch)?;
        // A field lies within its token, so what follows the token does not matter.
        Some(bits.of(token.capture().unmasked()))
    }
}

/// The fields of a token or a header, from [`Record::fields`] or [`Header::fields`](crate::Header::fields).
#[derive(Clone, Debug)]
pub struct Fields {
    layouts: std::slice::Iter<'static, FieldLayout>,
    token: u128,
}

impl Fields {
    #[inline]
    pub(crate) fn new(layouts: &'static [FieldLayout], token: u128) -> Self {
        Self { layouts: layouts.iter(), token }
    }
}

impl Iterator for Fields {
    type Item = FieldValue;

    #[inline]
    fn next(&mut self) -> Option<FieldValue> {
        self.layouts.next().map(|layout| FieldValue { layout, value: layout.bits.of(self.token) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.layouts.size_hint()
    }
}

impl ExactSizeIterator for Fields {}

/// One field of one token. It displays as `name=value`, with the value's name if it has one.
#[derive(Clone, Copy, Debug)]
pub struct FieldValue {
    layout: &'static FieldLayout,
    value: u64,
}

impl FieldValue {
    /// The field's name, which is an ASCII identifier.
    #[inline]
    pub fn name(&self) -> &'static str {
        self.layout.name
    }

    /// The field's value.
    #[inline]
    pub fn value(&self) -> u64 {
        self.value
    }

    /// What the spec calls this value, which is an ASCII identifier. Several values can share a name.
    #[inline]
    pub fn value_name(&self) -> Option<&'static str> {
        name_of(self.layout.names, self.value)
    }

    /// The field's bits, counted from the token's first.
    #[inline]
    pub fn bits(&self) -> Range<u32> {
        self.layout.bits.start.into()..self.layout.bits.end.into()
    }
}

impl fmt::Display for FieldValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value_name() {
            Some(name) => write!(f, "{}={name}", self.name()),
            None => write!(f, "{}={}", self.name(), self.value),
        }
    }
}

/// Gives the typed view `$name`, of row `$row` of the generation above, what all views have.
#[doc(hidden)]
#[macro_export]
macro_rules! __view {
    ($name:ident, $row:ident) => {
        impl $name {
            /// Views `token`, or gives `None` if it is another token or of another generation.
            #[inline]
            pub fn new(token: &impl $crate::Record) -> ::core::option::Option<Self> {
                $crate::__private::bits_if_row(token, super::ARCH, super::$row).map(Self)
            }
        }

        impl ::core::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                $crate::__private::debug_view(f, stringify!($name), super::ROWS[super::$row as usize].fields, self.0)
            }
        }
    };
}

/// The value of some bits of a token.
#[inline]
pub const fn bits(token: u128, range: Range<u8>) -> u64 {
    Bits::new(range).of(token)
}

/// What a typed view holds: the bits of `token`, if it is of row `row` of `arch`.
#[inline]
pub fn bits_if_row(token: &impl Record, arch: Arch, row: u8) -> Option<u128> {
    let row_of_key = arch.layout().row_of_key;
    (row_of_key[usize::from(token.key()) & (row_of_key.len() - 1)] == row && token.arch() == arch).then(|| token.bits())
}

/// `Debug` for a typed view.
pub fn debug_view(f: &mut fmt::Formatter<'_>, name: &str, fields: &'static [FieldLayout], token: u128) -> fmt::Result {
    let mut out = f.debug_struct(name);
    Fields::new(fields, token).for_each(|field| _ = out.field(field.name(), &field.value()));
    out.finish()
}
