//! Recognising a stream by its first 8 bytes.

use std::fmt;

use crate::Arch;

/// The word that a stream starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    arch: Arch,
    word: u64,
}

impl Header {
    /// Reads the header at the start of `stream` as one of the built-in generations.
    pub fn detect(stream: &[u8]) -> Result<Self, HeaderError> {
        Self::detect_among(Arch::all(), stream)
    }

    /// Reads the header at the start of `stream` as the first of `archs` that recognises it.
    pub fn detect_among(archs: &[Arch], stream: &[u8]) -> Result<Self, HeaderError> {
        let Some(&first) = stream.first_chunk() else {
            return Err(HeaderError::TooShort { len: stream.len() });
        };
        let word = u64::from_le_bytes(first);
        let recognises = |arch: &&Arch| {
            let header = &arch.layout().header;
            header.signatures.contains(&header.signature.of(word.into()))
                && header.versions.contains(&header.version.of(word.into()))
        };
        let arch = *archs.iter().find(recognises).ok_or(HeaderError::Unknown { word })?;
        Ok(Self { arch, word })
    }

    /// The stream's generation.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// The 8 bytes, as a little-endian word.
    pub fn raw(&self) -> u64 {
        self.word
    }

    /// The version that named the generation.
    pub fn version(&self) -> u64 {
        self.arch.layout().header.version.of(self.word.into())
    }

    /// The byte at which the tokens start: 8 after a software header, and 0 where the header is itself a token.
    pub fn first_token(&self) -> usize {
        if self.arch.layout().header.software { size_of::<u64>() } else { 0 }
    }
}

/// Why a stream's generation is not known.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HeaderError {
    /// The stream cannot hold a header.
    #[non_exhaustive]
    TooShort {
        /// The stream's length in bytes.
        len: usize,
    },
    /// No generation recognises the first word.
    #[non_exhaustive]
    Unknown {
        /// The first 8 bytes, little-endian.
        word: u64,
    },
}

impl fmt::Display for HeaderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooShort { len } => write!(f, "{len} bytes are too few for a header of 8"),
            Self::Unknown { word } => write!(f, "unknown header {word:#018x}"),
        }
    }
}

impl std::error::Error for HeaderError {}
