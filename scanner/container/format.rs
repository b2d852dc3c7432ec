//! Tells by its first bytes what a file is. What cannot be read is named, with the step that makes it readable.

use std::io::{self, Read};

use super::ErrorKind;
use crate::bytes::Packing;

/// The most zeros that are read to see whether anything follows them.
const MAX_ZEROS: u64 = 256 << 20;
const TAR_MAGIC_AT: usize = 257;
/// The bytes that tell a tar archive, or text, from tokens.
pub(super) const LONG_HEAD: usize = 512;

/// Starts that are too long for tokens to have by chance.
const OTHER_FORMATS: &[(&[u8], &str)] = &[
    (b"PK\x03\x04", "this is a zip archive; extract it with `unzip`, and give the folder"),
    (b"7z\xBC\xAF\x27\x1C", "this is a 7-Zip archive; extract it with `7z x`, and give the folder"),
    (b"\xFD7zXZ\0", "this is compressed with xz; decompress it with `xz -d`"),
    (b"BZh91AY&", "this is compressed with bzip2; decompress it with `bzip2 -d`"),
    (b"\x04\x22\x4D\x18", "this is compressed with LZ4; decompress it with `lz4 -d`"),
    (b"version ", "this is a Git LFS pointer, not the file itself; fetch that with `git lfs pull`"),
    (b"\0\x05\x16\x07", "this holds macOS's attributes of a file; give the file whose name lacks the `._`"),
    (b"__CLANG_", "this is a bundle of code objects, not a trace; `sqtt disasm` reads it"),
    (b"CCOB", "this is a bundle of code objects, not a trace; `sqtt disasm` reads it"),
];

pub(super) enum Format {
    /// What can only be one stream.
    Bare,
    Packed(Packing),
    Container(Container),
}

/// A format that holds several streams.
#[derive(Clone, Copy)]
pub(super) enum Container {
    Rgp,
    Rdf,
    Pickle,
}

impl Format {
    pub(super) fn of(head: &[u8]) -> Result<Self, ErrorKind> {
        if let Some((_, text)) = OTHER_FORMATS.iter().find(|(magic, _)| head.starts_with(magic)) {
            return Err(ErrorKind::OtherFormat((*text).into()));
        }
        match head {
            [] => Err(ErrorKind::Empty),
            [0x7F, b'E', b'L', b'F', ..] => Err(ErrorKind::CodeObject),
            [b'B', b'0', b'0', b'P', ..] => Ok(Self::Container(Container::Rgp)),
            b"AMD_RDF " | b"RTA_DATA" => Ok(Self::Container(Container::Rdf)),
            [0x80, 4 | 5, ..] => Ok(Self::Container(Container::Pickle)),
            _ => Ok(Packing::of(head).map_or(Self::Bare, Self::Packed)),
        }
    }
}

/// What `input` is, given that it has no known header.
pub(super) fn explain(mut input: impl Read) -> io::Result<Option<ErrorKind>> {
    let mut head = Vec::new();
    input.by_ref().take(LONG_HEAD as u64).read_to_end(&mut head)?;
    if head.iter().all(|&byte| byte == 0) {
        return zeros(input);
    }
    let is_printable = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    let is_text = head.len() > 2 * super::HEAD && head.iter().all(is_printable) && head.is_ascii();
    let text =
        || ErrorKind::OtherFormat("this is text, not a trace; give the .att, .rgp or .pkl file, or its folder".into());
    Ok(weak_signs(&head).or_else(|| is_text.then(text)))
}

/// The format that `head` suggests, by signs that are too weak to go by until all else has failed.
pub(super) fn weak_signs(head: &[u8]) -> Option<ErrorKind> {
    let old_pickle = |protocol: u8| {
        format!("this is a pickle of protocol {protocol}, and only 4 and 5 are read; save it again with `protocol=4`")
    };
    Some(ErrorKind::OtherFormat(match head {
        _ if head.get(TAR_MAGIC_AT..).is_some_and(|rest| rest.starts_with(b"ustar")) => {
            "this is a tar archive; extract it with `tar xf`, and give the folder".into()
        }
        [0x80, protocol @ (2 | 3), ..] => old_pickle(*protocol),
        [b']', b'q', 0, ..] => old_pickle(1),
        [b'(', b'l', b'p', b'0', ..] => old_pickle(0),
        _ => return None,
    }))
}

/// Looks at what follows a start of zeros.
fn zeros(rest: impl Read) -> io::Result<Option<ErrorKind>> {
    let mut rest = rest.take(MAX_ZEROS);
    let mut buffer = vec![0; 64 << 10];
    let blank = buffer.clone();
    while let got @ 1.. = rest.read(&mut buffer)? {
        if buffer[..got] != blank[..got] {
            return Ok(None);
        }
    }
    if rest.limit() > 0 {
        return Ok(Some(ErrorKind::OnlyZeros));
    }
    let text = format!("its first {} MiB hold only zeros, so it is no trace", MAX_ZEROS >> 20);
    Ok(Some(ErrorKind::OtherFormat(text)))
}
