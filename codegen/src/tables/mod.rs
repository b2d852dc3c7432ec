//! The fourth pass: a checked generation to the constants that the library reads.

mod constant;
mod layout;
mod meaning;

pub use constant::Constant;
pub(crate) use layout::{layout, value_names};

use crate::model::{Generation, KEY_BITS, UNKNOWN};
use crate::names;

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
    /// By row: what emitted code calls its index.
    row_names: Vec<String>,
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
        Self { kinds, row_of_key, info, row_names: row_names(generation) }
    }

    /// The index of the row that has `key`.
    pub fn row_of(&self, key: u8) -> u8 {
        self.row_of_key[usize::from(key) % self.row_of_key.len()]
    }

    /// The index of a row, under its name.
    pub fn row_constant(&self, row: u8) -> Constant {
        Constant::number(row).named(&self.row_names[usize::from(row)])
    }

    /// The index of a kind that the generation has, under its name.
    pub fn kind_constant(&self, kind: &str) -> Constant {
        let index = self.kinds.iter().position(|known| *known == kind);
        let index = index.expect("`resolve` admits only kinds that have a row");
        Constant::Number(index as u64).named(&names::kind_index(kind))
    }
}

/// Rows can share a name. The newest has it as it is, and the others add where they come from.
fn row_names(generation: &Generation) -> Vec<String> {
    let mut taken = vec![names::row_index(UNKNOWN)];
    for row in &generation.rows {
        let plain = names::row_index(&row.name);
        let with_origin = format!("{plain}_FROM_{}", names::constant(&names::module(&row.origin)));
        let numbered = (2..).map(|number| format!("{plain}_{number}"));
        let free = [plain.clone(), with_origin].into_iter().chain(numbered).find(|name| !taken.contains(name));
        taken.extend(free);
    }
    taken
}
