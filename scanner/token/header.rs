//! Recognising a stream by its first 8 bytes.

use std::fmt;

use crate::tables::layout::HeaderLayout;
use crate::token::{Arch, Fields};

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
        let signed = archs.iter().map(|&arch| Self { arch, word }).filter(Self::has_signature);
        signed.clone().find(|header| header.layout().versions.contains(&header.version())).ok_or_else(|| {
            let likeliest = signed.max_by_key(|header| header.layout().signature.end - header.layout().signature.start);
            HeaderError::Unknown { word, version: likeliest.map(|header| header.version()), known: archs.to_vec() }
        })
    }

    /// The header of a stream that is to be read as `arch`, whatever it says.
    ///
    /// A user's spec is often tried on traces whose version it does not claim, so there any version will do. Bare
    /// tokens can pass for a software header's signature, so such a header must at least be a built-in generation's.
    pub(crate) fn of_forced(arch: Arch, stream: &[u8]) -> Option<Self> {
        if let Ok(header) = Self::detect_among(&[arch], stream) {
            return Some(header);
        }
        let header = Self { arch, word: u64::from_le_bytes(*stream.first_chunk()?) };
        let is_credible = !header.layout().software || Self::detect(stream).is_ok_and(|known| known.layout().software);
        (!Arch::all().contains(&arch) && header.has_signature() && is_credible).then_some(header)
    }

    fn layout(&self) -> &'static HeaderLayout {
        &self.arch.layout().header
    }

    fn has_signature(&self) -> bool {
        self.layout().signatures.contains(&self.layout().signature.of(self.word.into()))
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
        self.layout().version.of(self.word.into())
    }

    /// The word's fields with their values, in the order of their first bit.
    pub fn fields(&self) -> Fields {
        Fields::new(self.layout().fields, self.word.into())
    }

    /// The value of the field with this name.
    pub fn field(&self, name: &str) -> Option<u64> {
        self.fields().find(|field| field.name() == name).map(|field| field.value())
    }

    /// The byte at which the tokens start: 8 after a software header, and 0 where the header is itself a token.
    pub fn first_token(&self) -> usize {
        if self.layout().software { size_of::<u64>() } else { 0 }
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
        /// The version, if the word looks like a header at all.
        version: Option<u64>,
        /// The generations that were tried.
        known: Vec<Arch>,
    },
}

impl fmt::Display for HeaderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooShort { len: 0 } => f.write_str("the stream is empty"),
            Self::TooShort { len } => write!(f, "the stream is too short: it has {len} of a header's 8 bytes"),
            Self::Unknown { word, version, known } => {
                match version {
                    Some(version) => write!(f, "unknown header version {version}")?,
                    None => write!(f, "unknown header: {word:#018x} is not how a thread trace starts")?,
                }
                let known: Vec<String> = known.iter().filter_map(|&arch| versions_of(arch)).collect();
                if known.is_empty() { Ok(()) } else { write!(f, "; the known versions are {}", known.join(", ")) }
            }
        }
    }
}

/// As in `1/2 (name)`.
fn versions_of(arch: Arch) -> Option<String> {
    let header = &arch.layout().header;
    let versions: Vec<String> = header.versions.iter().map(u64::to_string).collect();
    let note = if header.software { ", in a software header" } else { "" };
    (!versions.is_empty()).then(|| format!("{} ({arch}{note})", versions.join("/")))
}

impl std::error::Error for HeaderError {}
