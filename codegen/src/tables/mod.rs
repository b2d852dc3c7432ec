//! The fourth pass: a checked generation to the tables that the kernels index by key.

mod constant;
mod meaning;

pub use constant::Constant;
pub(crate) use meaning::meaning;

use crate::model::{Generation, KEY_BITS, UNKNOWN};

/// In an info byte, above the length in units: a scan reports the token.
const CAPTURE: u8 = 0x40;
/// In an info byte: a continuation may follow the token.
const CONTINUES: u8 = 0x80;

/// UNKNOWN is kind 0 and row 0. The generation's own rows follow it, in their order.
pub(crate) struct Tables<'a> {
    pub kinds: Vec<&'a str>,
    /// By key: 16 entries if the low nibble decides, and otherwise 256.
    pub row_of_key: Vec<u8>,
    /// The length and flags, by key.
    pub info: Vec<u8>,
}

impl<'a> Tables<'a> {
    pub fn new(generation: &'a Generation) -> Self {
        let mut kinds = vec![UNKNOWN];
        let mut row_of_key = vec![0; 1 << KEY_BITS];
        let mut info_of_row = vec![1 | CAPTURE];
        for (row, index) in generation.rows.iter().zip(1..=u8::MAX) {
            kinds.push(&row.kind);
            row.keys.iter().for_each(|&key| row_of_key[usize::from(key)] = index);
            let length = (*row.bits / *generation.unit) as u8;
            info_of_row.push(length | (u8::from(row.capture) * CAPTURE) | (u8::from(row.continues) * CONTINUES));
        }
        kinds.dedup();
        if row_of_key.chunks(16).all(|chunk| chunk == &row_of_key[..16]) {
            row_of_key.truncate(16);
        }
        let info = row_of_key.iter().map(|&row| info_of_row[usize::from(row)]).collect();
        Self { kinds, row_of_key, info }
    }

    /// The index of the row that has `key`.
    pub fn row_of(&self, key: u8) -> u8 {
        self.row_of_key[usize::from(key) % self.row_of_key.len()]
    }

    /// The index of a kind that the generation has.
    pub fn kind(&self, name: &str) -> u8 {
        self.kinds.iter().position(|kind| *kind == name).expect("`resolve` admits only kinds that have a row") as u8
    }
}
