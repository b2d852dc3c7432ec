//! Clang's offload bundles, which hold a code object for each target, plain or compressed.

use std::io::{BufReader, Read};

use super::error::Fallible;
use crate::bytes::{Packing, Span, Spool, UNPACKED_LIMIT, most_unpacked, u16_at, u32_at, u64_at};

const PLAIN: &[u8; 24] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8; 4] = b"CCOB";
/// Bundles in a program start on multiples of this.
const ALIGNMENT: u64 = 4096;
/// The most entries in a file's bundles, the host's included.
const MAX_ENTRIES: u64 = 1 << 17;
const MAX_ENTRY_NAME: u64 = 1 << 10;
/// The most errors in a file.
const MAX_ERRORS: usize = 100;

pub(super) fn is_bundle(head: &[u8]) -> bool {
    head.starts_with(PLAIN) || head.starts_with(COMPRESSED)
}

/// An entry for a GPU.
pub(super) struct Entry {
    /// Says which, in messages.
    pub(super) place: String,
    /// The target that its name ends in, such as `gfx90a:xnack-`.
    pub(super) target: Option<String>,
    pub(super) image: Span,
}

pub(super) struct Bundles {
    pub(super) entries: Vec<Entry>,
    pub(super) errors: Vec<String>,
    spool: Spool,
    entries_left: u64,
    unpacked_left: u64,
}

impl Bundles {
    /// Reads the bundles that lie one after another in `all`. Damage to one does not cost the others.
    pub(super) fn read(all: &Span) -> Self {
        let mut bundles = Self {
            entries: Vec::new(),
            errors: Vec::new(),
            spool: Spool::default(),
            entries_left: MAX_ENTRIES,
            unpacked_left: most_unpacked(all.len()),
        };
        let mut next = Next::After(0);
        while bundles.errors.len() < MAX_ERRORS {
            let Some(start) = next_bundle(all, next, &mut bundles.errors) else { break };
            let rest = all.after(start);
            let place = format!("the bundle at byte {}", rest.start());
            let len = bundles.read_one(&rest, &place).unwrap_or_else(|cause| {
                bundles.errors.push(format!("{place}: {cause}"));
                None
            });
            next = len.map_or(Next::Search(start + 1), |len| Next::After(start.saturating_add(len)));
        }
        bundles
    }

    /// Reads the bundle that `rest` starts with, and gives its length if it states that.
    fn read_one(&mut self, rest: &Span, place: &str) -> Fallible<Option<u64>> {
        let header: [u8; 32] = rest.padded(0)?;
        if header.starts_with(PLAIN) {
            return self.read_plain(rest, place).map(Some);
        }
        // After the sizes come 8 bytes of a hash.
        let (stored_len, unpacked_len, header_len) = match u16_at(&header, 4) {
            1 => (None, u32_at(&header, 8).into(), 20),
            2 => (Some(u32_at(&header, 8).into()), u32_at(&header, 12).into(), 24),
            3 => (Some(u64_at(&header, 8)), u64_at(&header, 16), 32),
            other => {
                return Err(
                    format!("version {other} of compressed bundles is unknown; the known ones are 1 to 3").into()
                );
            }
        };
        let packing = match u16_at(&header, 6) {
            0 => Packing::Zlib,
            1 => Packing::Zstd,
            other => return Err(format!("compression method {other} is unknown").into()),
        };
        let stored = rest.part(0, stored_len.unwrap_or(rest.len())).filter(|stored| stored.len() >= header_len);
        let stored = stored.ok_or("it is cut off")?;
        let over_limit = || format!("it takes the decompressed code over the limit of {UNPACKED_LIMIT}");
        self.unpacked_left = self.unpacked_left.checked_sub(unpacked_len).ok_or_else(over_limit)?;
        let mut input = packing.reader(Box::new(stored.after(header_len).reader()));
        let plain = self.spool.keep(&mut input, unpacked_len)?;
        // Reading on to the end also has the checksum checked.
        if stored_len.is_some() && input.read(&mut [0])? != 0 {
            return Err(format!("it holds more than the stated {unpacked_len} bytes").into());
        }
        if plain.padded(0)? != *PLAIN {
            return Err("what it holds is no bundle".into());
        }
        self.read_plain(&plain, place)?;
        Ok(stored_len)
    }

    /// Gives the length of the bundle.
    fn read_plain(&mut self, bundle: &Span, place: &str) -> Fallible<u64> {
        let mut table = BufReader::new(bundle.after(PLAIN.len() as u64).reader());
        let mut next = |len: u64| {
            let mut bytes = vec![0; len as usize];
            table.read_exact(&mut bytes).map(|()| bytes).map_err(|_| "its list of entries is cut off")
        };
        let count = u64_at(&next(8)?, 0);
        let over_limit = || format!("its {count} entries take the file over the limit of {MAX_ENTRIES}");
        self.entries_left = self.entries_left.checked_sub(count).ok_or_else(over_limit)?;
        let mut end = PLAIN.len() as u64 + 8;
        let mut unclaimed = bundle.len();
        for _ in 0..count {
            let record = next(24)?;
            let [offset, size, name_len] = [0, 8, 16].map(|at| u64_at(&record, at));
            if name_len > MAX_ENTRY_NAME {
                return Err(format!("an entry's name has the impossible length {name_len}").into());
            }
            let name = String::from_utf8_lossy(&next(name_len)?).into_owned();
            let Some(image) = bundle.part(offset, size) else {
                return Err(
                    format!("{name}, of {size} bytes at its byte {offset}, runs past the end of the file").into()
                );
            };
            unclaimed = unclaimed.checked_sub(size).ok_or("its entries overlap")?;
            end = end.max(offset + size);
            if size > 0 && !name.starts_with("host-") {
                let target = name.split_once("--").map(|(_triple, target)| target.into());
                self.entries.push(Entry { place: format!("{name} in {place}"), target, image });
            }
        }
        Ok(end)
    }
}

/// Where the next bundle is.
#[derive(Clone, Copy)]
enum Next {
    /// Here, or after padding.
    After(u64),
    /// Anywhere from here on, since the end of the last one is not known.
    Search(u64),
}

/// The offset of the next bundle. Where one should have been and is not, that is added to `errors`.
fn next_bundle(all: &Span, next: Next, errors: &mut Vec<String>) -> Option<u64> {
    let starts_at = |&offset: &u64| all.padded::<24>(offset).is_ok_and(|head| is_bundle(&head));
    let from = match next {
        Next::Search(from) => from,
        Next::After(end) => {
            let mut bytes = BufReader::new(all.after(end).reader()).bytes();
            let start = end + bytes.position(|byte| !matches!(byte, Ok(0)))? as u64;
            if starts_at(&start) {
                return Some(start);
            }
            errors.push(format!("at byte {}: a bundle of code objects should start here", all.start() + start));
            start
        }
    };
    (from.next_multiple_of(ALIGNMENT)..all.len()).step_by(ALIGNMENT as usize).find(starts_at)
}
