//! A column's name, type and look. The text formats and Python share this one definition.

use crate::host::CellType;

/// A column after the first. In a table, a cell that is wider than `width` pushes the rest of its row aside.
#[derive(Clone, Copy)]
pub struct Column {
    pub(super) name: &'static str,
    pub(super) cell_type: CellType,
    pub(super) width: usize,
    pub(super) right_aligned: bool,
}

impl Column {
    /// The spaces that a cell of this length leaves in a table.
    #[inline(always)]
    pub(super) fn room_beside(&self, len: usize) -> usize {
        self.width.max(self.name.len()).saturating_sub(len)
    }

    /// A column of integers, unless it is [holding](Self::holding) something else.
    pub const fn right(name: &'static str, width: usize) -> Self {
        Self { name, cell_type: CellType::Integer, width, right_aligned: true }
    }

    /// A column of text, unless it is [holding](Self::holding) something else.
    pub const fn left(name: &'static str, width: usize) -> Self {
        Self { name, cell_type: CellType::Text, width, right_aligned: false }
    }

    pub const fn holding(self, cell_type: CellType) -> Self {
        Self { cell_type, ..self }
    }

    // The rest are for columns that no table shows.

    pub const fn integer(name: &'static str) -> Self {
        Self::right(name, 0)
    }

    pub const fn bits(name: &'static str) -> Self {
        Self::right(name, 0).holding(CellType::Bits)
    }

    pub const fn flag(name: &'static str) -> Self {
        Self::left(name, 0).holding(CellType::Flag)
    }

    pub const fn text(name: &'static str) -> Self {
        Self::left(name, 0)
    }
}
