//! The RDF `.rgp` format, as AMD's drivers write it: a header, chunks, and an index of the chunks.

use std::collections::HashMap;
use std::io::{BufReader, Read};
use std::sync::{Arc, Mutex};

use super::loaded::{Hash, LOAD_RECORD, Loaded, Loads, MAX_RECORDS, Pipelines, hash_at};
use super::{About, Entries, Entry, Fault, Gpu, MAX_ERRORS, u32_at, u64_at, until_zero};
use crate::bytes::{Span, Spool};
use crate::code::Image;
use crate::container::stream::Data;

const FILE_HEADER: usize = 32;
const VERSION: u32 = 3;
const INDEX_ENTRY: usize = 64;
const MAX_CHUNKS: usize = 1 << 20;
const STREAM_HEADER: usize = 40;
/// The bytes of a Zstandard frame that holds nothing, with a checksum.
const EMPTY_FRAME: u64 = 13;
/// The versions of chunks whose layout is known. Other versions are passed over.
const ASIC_INFO_VERSION: u32 = 3;
const LOAD_EVENT_VERSION: u32 = 3;
const PIPELINE_NAMES_VERSION: u32 = 3;
const PIPELINE_CODE_VERSION: u32 = 4;
const PIPELINE_NAME_RECORD: usize = 96;
const PIPELINE_CODE_RECORD: usize = 40;
/// A file has one of each of those four per GPU. Further ones are passed over.
const MAX_DEVICE_CHUNKS: usize = 128;
/// Those chunks and the decompressed code objects may add up to this many bytes, plus [`MAX_CODE_EXPANSION`] times the
/// file's size. Further ones are passed over.
const FREE_CODE_BYTES: u64 = 64 << 20;
const MAX_CODE_EXPANSION: u64 = 8;

pub(super) fn entries(file: &Span) -> Result<Entries, Fault> {
    let index = Index::find(file)?;
    // What describes the streams may be listed after them.
    let (mut context, faults) = Context::read(file, &index);
    let faults = faults.into_iter().chain(index.cut_off());
    let frequencies = std::mem::take(&mut context.frequencies);
    let about = About { code: context.into_loaded().into_code(), ..About::default() };
    let file = file.clone();
    let entry = move |listing: Result<Listing, Fault>| stream(&file, &listing?, &about, &frequencies);
    Ok(Box::new(index.listings().map(entry).filter_map(Result::transpose).chain(faults.map(Err))))
}

#[cfg(feature = "disasm")]
pub(super) fn code_objects(file: &Span) -> Result<super::CodeObjects, Fault> {
    let (context, _faults) = Context::read(file, &Index::find(file)?);
    Ok(context.into_loaded().objects)
}

/// The list of a file's chunks.
struct Index {
    /// As much of it as the file has.
    bytes: Span,
    stated_start: u64,
    stated_len: u64,
}

impl Index {
    fn find(file: &Span) -> Result<Self, Fault> {
        if file.len() < FILE_HEADER as u64 {
            return Err(Fault::damaged(file.len(), "the file ends in its header"));
        }
        let header: [u8; FILE_HEADER] = file.padded(0)?;
        let version = u32_at(&header, 8);
        if version != VERSION {
            return Err(Fault::damaged(8, format!("RDF version {version} is unknown; the known one is {VERSION}")));
        }
        let stated_start = u64_at(&header, 16);
        let stated_len = u64_at(&header, 24);
        let index = Self { bytes: file.after(stated_start).first(stated_len), stated_start, stated_len };
        if index.count() > MAX_CHUNKS as u64 {
            return Err(Fault::over_limit(stated_start, MAX_CHUNKS, "chunks"));
        }
        Ok(index)
    }

    fn count(&self) -> u64 {
        self.bytes.len() / INDEX_ENTRY as u64
    }

    fn listings(&self) -> impl Iterator<Item = Result<Listing, Fault>> + use<> {
        let mut reader = BufReader::new(self.bytes.reader());
        let start = self.bytes.start();
        (0..self.count()).map(move |number| Listing::read(&mut reader, start + number * INDEX_ENTRY as u64))
    }

    fn cut_off(&self) -> Option<Fault> {
        let Self { stated_start, stated_len, .. } = *self;
        let count = self.count();
        let whole_len = count * INDEX_ENTRY as u64;
        let how = format!("the index of {stated_len} bytes at byte {stated_start} is cut off after {count} entries");
        (whole_len != stated_len).then(|| Fault::damaged(self.bytes.start() + whole_len, how))
    }
}

/// An entry of the index.
struct Listing {
    bytes: [u8; INDEX_ENTRY],
    offset: u64,
}

impl Listing {
    fn read(index: &mut impl Read, offset: u64) -> Result<Self, Fault> {
        Ok(Self { bytes: next_record(index)?, offset })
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
        let start = u64_at(&self.bytes, at);
        let len = u64_at(&self.bytes, at + 8);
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
    images: Vec<(Image, Hash)>,
    spool: Arc<Mutex<Spool>>,
    pipelines: Pipelines,
    /// By a code object's hash. Where it is missing, the two hashes are the same.
    pipeline_of: HashMap<Hash, Hash>,
    loads: Loads,
    device_chunks: usize,
    code_bytes_left: u64,
}

impl Context {
    fn read(file: &Span, index: &Index) -> (Self, Vec<Fault>) {
        let mut context =
            Self { code_bytes_left: FREE_CODE_BYTES + MAX_CODE_EXPANSION * file.len(), ..Self::default() };
        let note = |listing: Result<Listing, Fault>| listing.and_then(|listing| context.note(file, &listing)).err();
        let faults = index.listings().filter_map(note).take(MAX_ERRORS).map(Fault::sparing_streams).collect();
        (context, faults)
    }

    fn note(&mut self, file: &Span, listing: &Listing) -> Result<(), Fault> {
        match (listing.name(), listing.version()) {
            (b"CodeObject", _) => self.note_code_object(file, listing),
            (b"AsicInfo", ASIC_INFO_VERSION)
            | (b"COLoadEvent", LOAD_EVENT_VERSION)
            | (b"PsoCorrelation", PIPELINE_NAMES_VERSION)
            | (b"COCorrelation", PIPELINE_CODE_VERSION) => self.note_device(file, listing),
            _ => Ok(()),
        }
    }

    fn affords(&mut self, bytes: u64) -> bool {
        self.code_bytes_left.checked_sub(bytes).map(|left| self.code_bytes_left = left).is_some()
    }

    fn note_code_object(&mut self, file: &Span, listing: &Listing) -> Result<(), Fault> {
        if self.images.len() == MAX_RECORDS {
            return Err(Fault::over_limit(listing.offset, MAX_RECORDS, "code objects"));
        }
        let header: [u8; 24] = listing.header(file)?.padded(0)?;
        let (stored, decompressed_len) = listing.data(file)?;
        if self.affords(decompressed_len.unwrap_or(0).max(stored.len())) {
            let image = match decompressed_len {
                Some(len) => Image::Compressed { frames: stored, len, spool: self.spool.clone() },
                None => Image::Embedded(stored),
            };
            self.images.push((image, hash_at(&header, 8)));
        }
        Ok(())
    }

    fn note_device(&mut self, file: &Span, listing: &Listing) -> Result<(), Fault> {
        let (stored, decompressed_len) = listing.data(file)?;
        self.device_chunks += 1;
        if self.device_chunks > MAX_DEVICE_CHUNKS || !self.affords(stored.len()) {
            return Ok(());
        }
        let offset = stored.start();
        let len = decompressed_len.unwrap_or(stored.len());
        let mut data = BufReader::new(Data::of_chunk(stored, decompressed_len).reader(0)?);
        let count = |size: usize| (len / size as u64).min(MAX_RECORDS as u64);
        match listing.name() {
            b"COLoadEvent" => {
                (0..len / LOAD_RECORD as u64).try_for_each(|_| self.loads.read(&mut data, 4, offset))?;
            }
            b"PsoCorrelation" => {
                for _ in 0..count(PIPELINE_NAME_RECORD) {
                    let record: [u8; PIPELINE_NAME_RECORD] = next_record(&mut data)?;
                    self.pipelines.note(hash_at(&record, 16), &record[32..]);
                }
            }
            b"COCorrelation" => {
                for _ in 0..count(PIPELINE_CODE_RECORD).min((MAX_RECORDS - self.pipeline_of.len()) as u64) {
                    let record: [u8; PIPELINE_CODE_RECORD] = next_record(&mut data)?;
                    self.pipeline_of.entry(hash_at(&record, 16)).or_insert(hash_at(&record, 0));
                }
            }
            b"AsicInfo" if len >= 32 => {
                let info: [u8; 32] = next_record(&mut data)?;
                self.frequencies.insert(u32_at(&info, 0), u64_at(&info, 24));
            }
            _ => {}
        }
        Ok(())
    }

    fn into_loaded(self) -> Loaded {
        let by_hash: HashMap<Hash, usize> = self.images.iter().zip(0..).map(|((_, hash), at)| (*hash, at)).collect();
        let loads = self.loads.found.iter().filter_map(|(base, hash)| Some((*base, *by_hash.get(hash)?))).collect();
        let object = |(image, hash)| self.pipelines.object(image, *self.pipeline_of.get(&hash).unwrap_or(&hash));
        Loaded::new(self.images.into_iter().map(object).collect(), loads)
    }
}

fn next_record<const SIZE: usize>(data: &mut impl Read) -> std::io::Result<[u8; SIZE]> {
    let mut record = [0; SIZE];
    data.read_exact(&mut record)?;
    Ok(record)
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
    let header = listing.header(file)?;
    let (stored, decompressed_len) = listing.data(file)?;
    // Empty frames take a few bytes. More than that under a stated length of 0 is damage, which reading them shows.
    if decompressed_len.unwrap_or(stored.len()) == 0 && stored.len() <= EMPTY_FRAME {
        return Ok(None);
    }
    let mut about = about.clone();
    if header.len() >= STREAM_HEADER as u64 {
        let header: [u8; STREAM_HEADER] = header.padded(0)?;
        let pci_id = u32_at(&header, 0);
        let engine = u32_at(&header, 4);
        let sqtt_version = u32_at(&header, 8);
        about.device = format!("PCI device {pci_id:#x}");
        about.engine = Some(engine);
        about.gpu = Gpu { name: about.device.clone(), sqtt_version: Some(sqtt_version), ip_level: None };
        about.realtime_hz = frequencies.get(&pci_id).copied().filter(|&hz| hz != 0);
    }
    Ok(Some(Entry { stored, decompressed_len, about }))
}
