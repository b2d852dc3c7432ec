//! Reading a field by name.

use crate::layout::Bits;
use crate::{Arch, Record};

/// Reads one named field from the tokens of one generation. [`Arch::field`] makes it.
#[derive(Clone, Debug)]
pub struct Field {
    arch: Arch,
    by_key: Box<[Option<Bits>; 256]>,
}

impl Field {
    pub(crate) fn resolve(arch: Arch, name: &str) -> Option<Self> {
        let by_key = Box::new(std::array::from_fn(|key| {
            let fields = arch.layout().row_of(key as u8).fields;
            fields.iter().find(|field| field.name == name).map(|field| field.bits)
        }));
        by_key.iter().any(Option::is_some).then_some(Self { arch, by_key })
    }

    /// The field's value, or `None` if this token has no such field or is of another generation.
    #[inline]
    pub fn get(&self, token: &impl Record) -> Option<u64> {
        let bits = self.by_key[usize::from(token.key())].filter(|_| token.arch() == self.arch)?;
        Some(bits.of(token.bits()))
    }
}
