//! Collects the text of naga's MSL writer, and keeps its size in proportion to the shader's.

use std::fmt;

/// naga spells out a constant's parts wherever it is used, so a short shader can ask for any amount of text.
pub(super) const MAX_MSL_BYTES: usize = 64 << 20;
/// naga nests each `else if` one level deeper, so the indentation of a chain would grow with the square of its length.
const MAX_INDENT: usize = 128;

/// A write fails only at [`MAX_MSL_BYTES`].
#[derive(Default)]
pub(super) struct MslText {
    text: String,
    /// The indentation that has been written since the last other text.
    spaces: usize,
}

impl MslText {
    pub fn into_string(self) -> String {
        self.text
    }
}

impl fmt::Write for MslText {
    /// naga writes each level of indentation by itself, as a piece of only spaces.
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        if !piece.bytes().all(|byte| byte == b' ') {
            self.spaces = 0;
        } else if self.spaces < MAX_INDENT {
            self.spaces += piece.len();
        } else {
            return Ok(());
        }
        if self.text.len() + piece.len() > MAX_MSL_BYTES {
            return Err(fmt::Error);
        }
        self.text.push_str(piece);
        Ok(())
    }
}
