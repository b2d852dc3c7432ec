//! The RDF `.rgp` format, as AMD's drivers write it: a header, chunks, and an index of the chunks.

use std::collections::HashMap;
use std::io::{BufReader, Read};

use super::loaded::{Hash, LOAD_RECORD, Loaded, Loads, MAX_RECORDS};
use super::{About, Entries, Entry, Fault, Gpu, MAX_ERRORS, u32_at, u64_at, until_zero};
use crate::bytes::Span;
use crate::code::{CodeObject, Image};
use crate::container::stream::Data;

const FILE_HEADER: usize = 32;
const VERSION: u32 = 3;
const INDEX_ENTRY: usize = 64;
const MAX_CHUNKS: usize = 1 << 20;
const STREAM_HEADER: usize = 40;
const EMPTY_FRAME: u64 = 13;
/// The versions of `AsicInfo` and `COLoadEvent` whose layout is known. Other versions are passed over.
const ASIC_INFO_VERSION: u32 = 3;
const LOAD_EVENT_VERSION: u32 = 3;
/// A file has one of each of those two per GPU. Further ones are passed over.
const MAX_DEVICE_CHUNKS: usize = 64;
/// Those chunks and the decompressed code objects may add up to this many bytes,
const FREE_CODE_BYTES: u64 = 64 << 20;
/// plus this many times the file's size. Further ones are passed over.
const MAX_CODE_EXPANSION: u64 = 8;

pub(super) fn entries(file: &Span) -> Result<Entries, Fault> {
    if file.len() < FILE_HEADER as u64 {
        return Err(Fault::damaged(file.len(), "the file ends in its header"));
    }
    let header: [u8; FILE_HEADER] = file.padded(0)?;
    let (version, start, size) = (u32_at(&header, 8), u64_at(&header, 16), u64_at(&header, 24));
    if version != VERSION {
        return Err(Fault::damaged(8, format!("RDF version {version} is unknown; the known one is {VERSION}")));
    }
    let (index, entry_size) = (file.after(start), INDEX_ENTRY as u64);
    let count = size.min(index.len()) / entry_size;
    if count > MAX_CHUNKS as u64 {
        return Err(Fault::over_limit(start, MAX_CHUNKS, "chunks"));
    }
    let listings = || {
        let (mut reader, start) = (BufReader::new(index.reader()), index.start());
        (0..count).map(move |number| Listing::read(&mut reader, start + number * entry_size))
    };

    // What describes the streams may be listed after them.
    let mut context =
        Context { code_bytes_left: FREE_CODE_BYTES + MAX_CODE_EXPANSION * file.len(), ..Context::default() };
    let faults = listings().filter_map(|listing| listing.and_then(|listing| context.note(file, &listing)).err());
    let mut faults: Vec<Fault> = faults.take(MAX_ERRORS).collect();
    if count * entry_size != size {
        let how = format!("the index of {size} bytes at byte {start} is cut off after {count} entries");
        faults.push(Fault::damaged(index.start() + count * entry_size, how));
    }

    let Context { frequencies, objects, by_hash, loads, .. } = context;
    let loads = loads.found.iter().filter_map(|(base, hash)| Some((*base, *by_hash.get(hash)?))).collect();
    let (file, about) = (file.clone(), About { names: Loaded::names(objects, loads), ..About::default() });
    let entry = move |listing: Result<Listing, Fault>| stream(&file, &listing?, &about, &frequencies);
    Ok(Box::new(listings().map(entry).filter_map(Result::transpose).chain(faults.into_iter().map(Err))))
}

/// An entry of the index.
struct Listing {
    bytes: [u8; INDEX_ENTRY],
    offset: u64,
}

impl Listing {
    fn read(index: &mut impl Read, offset: u64) -> Result<Self, Fault> {
        let mut bytes = [0; INDEX_ENTRY];
        index.read_exact(&mut bytes)?;
        Ok(Self { bytes, offset })
    }

    fn name(&self) -> &[u8] {
        until_zero(&self.bytes[..16])
    }

    fn version(&self) -> u32 {
        u32_at(&self.bytes, 20)
    }

    fn header(&self, file: &Span) -> Result<Span, Fault> {
        self.part(file, 24, "header")
    }

    /// The stored bytes, and their length after decompression if they are compressed.
    fn data(&self, file: &Span) -> Result<(Span, Option<u64>), Fault> {
        let stored = self.part(file, 40, "data")?;
        match self.bytes[16] {
            0 => Ok((stored, None)),
            1 => Ok((stored, Some(u64_at(&self.bytes, 56)))),
            other => Err(Fault::damaged(self.offset, format!("compression method {other} is unknown"))),
        }
    }

    fn part(&self, file: &Span, at: usize, what: &str) -> Result<Span, Fault> {
        let (start, len) = (u64_at(&self.bytes, at), u64_at(&self.bytes, at + 8));
        file.part(start, len).ok_or_else(|| {
            let name = self.name().escape_ascii();
            Fault::damaged(
                self.offset,
                format!("{name}'s {what} of {len} bytes at byte {start} runs past the end of the file"),
            )
        })
    }
}

#[derive(Default)]
struct Context {
    /// Of the real-time counter, by PCI id.
    frequencies: HashMap<u32, u64>,
    objects: Vec<CodeObject>,
    by_hash: HashMap<Hash, usize>,
    loads: Loads,
    device_chunks: usize,
    code_bytes_left: u64,
}

impl Context {
    fn note(&mut self, file: &Span, listing: &Listing) -> Result<(), Fault> {
        match (listing.name(), listing.version()) {
            (b"CodeObject", _) => self.note_code_object(file, listing),
            (b"AsicInfo", ASIC_INFO_VERSION) | (b"COLoadEvent", LOAD_EVENT_VERSION) => self.note_device(file, listing),
            _ => Ok(()),
        }
    }

    fn affords(&mut self, bytes: u64) -> bool {
        self.code_bytes_left.checked_sub(bytes).map(|left| self.code_bytes_left = left).is_some()
    }

    fn note_code_object(&mut self, file: &Span, listing: &Listing) -> Result<(), Fault> {
        if self.objects.len() == MAX_RECORDS {
            return Err(Fault::over_limit(listing.offset, MAX_RECORDS, "code objects"));
        }
        let (header, (stored, len)) = (listing.header(file)?.padded::<24>(0)?, listing.data(file)?);
        if self.affords(len.unwrap_or(0).max(stored.len())) {
            self.by_hash.insert([u64_at(&header, 8), u64_at(&header, 16)], self.objects.len());
            self.objects.push(CodeObject::new(Image::Embedded(stored, len)));
        }
        Ok(())
    }

    fn note_device(&mut self, file: &Span, listing: &Listing) -> Result<(), Fault> {
        let (stored, decompressed_len) = listing.data(file)?;
        self.device_chunks += 1;
        if self.device_chunks > MAX_DEVICE_CHUNKS || !self.affords(stored.len()) {
            return Ok(());
        }
        let (offset, len) = (stored.start(), decompressed_len.unwrap_or(stored.len()));
        let mut data = BufReader::new(Data::of_chunk(stored, decompressed_len).reader(0)?);
        if listing.name() == b"COLoadEvent" {
            return (0..len / LOAD_RECORD as u64).try_for_each(|_| self.loads.read(&mut data, 4, offset));
        }
        let mut info = [0; 32];
        if len >= info.len() as u64 {
            data.read_exact(&mut info)?;
            self.frequencies.insert(u32_at(&info, 0), u64_at(&info, 24));
        }
        Ok(())
    }
}

/// The stream that `listing` describes, if it is one and is not empty.
fn stream(
    file: &Span,
    listing: &Listing,
    about: &About,
    frequencies: &HashMap<u32, u64>,
) -> Result<Option<Entry>, Fault> {
    if listing.name() != b"SqttData" {
        return Ok(None);
    }
    let (header, (stored, decompressed_len)) = (listing.header(file)?, listing.data(file)?);
    // Empty frames take a few bytes. More than that under a stated length of 0 is damage, which reading them shows.
    if decompressed_len.unwrap_or(stored.len()) == 0 && stored.len() <= EMPTY_FRAME {
        return Ok(None);
    }
    let mut about = about.clone();
    if header.len() >= STREAM_HEADER as u64 {
        let header: [u8; STREAM_HEADER] = header.padded(0)?;
        let (pci_id, engine, sqtt_version) = (u32_at(&header, 0), u32_at(&header, 4), u32_at(&header, 8));
        about.device = format!("PCI device {pci_id:#x}");
        about.engine = Some(engine);
        about.gpu = Gpu { name: about.device.clone(), sqtt_version: Some(sqtt_version), ip_level: None };
        about.realtime_hz = frequencies.get(&pci_id).copied().filter(|&hz| hz != 0);
    }
    Ok(Some(Entry { stored, decompressed_len, about }))
}
