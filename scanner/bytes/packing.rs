//! Recognises files that are compressed as a whole.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Packing {
    Gzip,
    Zstd,
    /// Only inside code objects and their bundles.
    #[cfg(feature = "disasm")]
    Zlib,
}

impl Packing {
    /// How the file that starts with `head` is compressed.
    pub(crate) fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1F, 0x8B, 8, ..] => Some(Self::Gzip),
            // The second is a frame to be skipped, which `pzstd` starts with.
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }
}

/// `path` without its `.gz` or `.zst`, if it ends so.
pub(crate) fn unpacked_name(path: &Path) -> Option<PathBuf> {
    let extension = path.extension()?;
    ["gz", "zst"].iter().any(|known| extension.eq_ignore_ascii_case(known)).then(|| path.with_extension(""))
}
