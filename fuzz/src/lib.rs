//! What the fuzz targets share.

use std::io::{self, Cursor, Read};

use sqtt::Arch;
use sqtt::container::{Opener, Stream};

/// Past this, a compressed stream only makes the fuzzer slow.
const MOST_BYTES_READ: u64 = 1 << 20;

/// Opens `file` with `magic` written over its start, and reads each stream and some names.
pub fn read_container(magic: &[u8], file: &[u8]) {
    let file = [magic, file.get(magic.len()..).unwrap_or_default()].concat();
    let entries = entries_in(&file);
    let (mut items, mut next_index) = (0, 0);
    for item in Opener::new().read("fuzz", Cursor::new(file)) {
        items += 1;
        let index = item.as_ref().map_or_else(|error| error.index(), Stream::index);
        if let Some(index) = index {
            assert_eq!(index, next_index, "streams are numbered without gaps");
            next_index += 1;
        }
        match item {
            Ok(stream) => read_stream(&stream, if items == 1 { &entries } else { &[] }),
            Err(error) => assert!(error.to_string().starts_with("fuzz")),
        }
    }
    assert!(items > 0, "a file gives a stream or an error");
}

/// Addresses worth a look-up: a little past each word of the file's end, where the load addresses are.
fn entries_in(file: &[u8]) -> Vec<u64> {
    let words = file[file.len().saturating_sub(512)..].array_windows().map(|word| u64::from_le_bytes(*word));
    words.flat_map(|base| [0x1600, 0x1700].map(|offset| base.wrapping_add(offset))).collect()
}

fn read_stream(stream: &Stream, entries: &[u64]) {
    let read = stream.reader().and_then(|reader| io::copy(&mut reader.take(MOST_BYTES_READ), &mut io::sink()));
    if let Ok(read) = read {
        let stated = stream.byte_len().expect("a container knows its streams' lengths") - stream.first_token();
        assert_eq!(read, stated.min(MOST_BYTES_READ));
    }
    for &entry in entries {
        assert!(stream.kernel_names().get(entry, None).is_none_or(|name| !name.is_empty()));
    }
}

/// The generation that a byte of the input stands for.
pub fn arch(choice: u8) -> Arch {
    Arch::all()[usize::from(choice) % Arch::all().len()]
}

/// SplitMix64, so that an input always expands to the same case.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ (mixed >> 31)) as usize % bound
    }

    /// From 1 to `1 << bits`, with every order of magnitude as likely as any other.
    pub fn size(&mut self, bits: usize) -> usize {
        let magnitude = self.below(bits + 1);
        1 + self.below(1 << magnitude)
    }
}
