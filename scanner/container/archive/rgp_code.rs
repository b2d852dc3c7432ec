//! The code objects of a legacy `.rgp`, and where they were loaded.

use std::collections::HashMap;
use std::io::{BufReader, Read};

use super::loaded::{LOAD_RECORD, Loaded, Loads, MAX_RECORDS, Pipelines, hash_at};
use super::{Fault, u32_at};
use crate::bytes::{Span, SpanReader};
use crate::code::{CodeObject, Image};

const PIPELINE_RECORD: usize = 88;
/// Where a chunk's records start, after its count of them.
const RECORDS: u64 = 32;

#[derive(Default)]
pub(super) struct CodeChunks {
    images: Vec<Image>,
    loads: Loads,
    pipelines: Pipelines,
}

impl CodeChunks {
    /// Reads the database at the start of `rest`, and gives its true size.
    ///
    /// tinygrad rounds each image's size up to a multiple of 4 but writes no padding, so what follows an image may
    /// start up to 3 bytes before the stated sizes say.
    pub(super) fn read_database(&mut self, rest: &Span, stated: u64) -> (u64, Result<(), Fault>) {
        let mut size = stated;
        let read = self.read_images(rest, &mut size);
        (size, read)
    }

    fn read_images(&mut self, rest: &Span, size: &mut u64) -> Result<(), Fault> {
        let count = if *size < RECORDS { 0 } else { u32::from_le_bytes(rest.padded(RECORDS - 4)?) };
        let mut offset = RECORDS;
        for number in 1..=count {
            if self.images.len() == MAX_RECORDS {
                return Err(Fault::over_limit(rest.start() + offset, MAX_RECORDS, "code objects"));
            }
            let overrun = || Fault::damaged(rest.start() + offset, "a code object runs past the end of its chunk");
            let len = u64::from(u32::from_le_bytes(rest.padded(offset)?));
            let end = Some(offset + 4 + len).filter(|end| end <= size).ok_or_else(overrun)?;
            let missing = if len < 4 { 0 } else { missing_padding(rest, end, number == count)? };
            let image = rest.part(offset + 4, len - missing).ok_or_else(overrun)?;
            self.images.push(Image::Embedded(image));
            *size -= missing;
            offset = end - missing;
        }
        Ok(())
    }

    pub(super) fn read_loads(&mut self, chunk: &Span) -> Result<(), Fault> {
        for_each_record(chunk, LOAD_RECORD, "loader events", |reader| self.loads.read(reader, 0, chunk.start()))
    }

    pub(super) fn read_pipelines(&mut self, chunk: &Span) -> Result<(), Fault> {
        for_each_record(chunk, PIPELINE_RECORD, "pipelines", |reader| {
            let mut record = [0; PIPELINE_RECORD];
            reader.read_exact(&mut record)?;
            self.pipelines.note(hash_at(&record, 8), &record[24..]);
            Ok(())
        })
    }

    /// The database has no hashes, but its order is that of the loads. Mesa writes an image for each load, and tinygrad
    /// one for each distinct hash. If the counts fit neither, no image can be given an address.
    pub(super) fn into_loaded(self) -> Loaded {
        let one_each = self.loads.found.len() == self.images.len();
        let mut hashes = Vec::new();
        let mut image_of_hash = HashMap::new();
        let mut loads = Vec::with_capacity(self.loads.found.len());
        for (base, hash) in self.loads.found {
            let image = if one_each { hashes.len() } else { *image_of_hash.entry(hash).or_insert(hashes.len()) };
            if image == hashes.len() {
                hashes.push(hash);
            }
            loads.push((base, image));
        }
        if hashes.len() != self.images.len() {
            return Loaded::new(self.images.into_iter().map(CodeObject::new).collect(), Vec::new());
        }
        let objects = self.images.into_iter().zip(hashes).map(|(image, hash)| self.pipelines.object(image, hash));
        Loaded::new(objects.collect(), loads)
    }
}

/// Has `read` take the first `size` bytes of each record of a chunk that states their size and count.
fn for_each_record(
    chunk: &Span,
    size: usize,
    what: &str,
    mut read: impl FnMut(&mut BufReader<SpanReader>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let header: [u8; RECORDS as usize] = chunk.padded(0)?;
    let stated_size = u32_at(&header, 24);
    let count = u32_at(&header, 28);
    if count == 0 {
        return Ok(());
    }
    let records = chunk.part(RECORDS, u64::from(stated_size) * u64::from(count));
    let records = records.filter(|_| stated_size as usize >= size).ok_or_else(|| {
        Fault::damaged(chunk.start(), format!("the chunk cannot hold {count} {what} of {stated_size} bytes"))
    })?;
    let mut reader = BufReader::new(records.reader());
    (0..count).try_for_each(|_| {
        read(&mut reader)?;
        Ok(reader.seek_relative(i64::from(stated_size) - size as i64)?)
    })
}

/// How many bytes before `end` the next record starts, or after the last record the next chunk.
fn missing_padding(rest: &Span, end: u64, is_last: bool) -> Result<u64, Fault> {
    const MOST: usize = 3;
    let window: [u8; MOST + 20] = rest.padded(end - MOST as u64)?;
    let starts_early_by = |&missing: &usize| {
        let next = &window[MOST - missing..];
        let offset = end - missing as u64;
        // The chunks that follow a database state their own offset.
        let is_chunk = u64::from(u32_at(next, 16)) == rest.start() + offset;
        if is_last { is_chunk || offset == rest.len() } else { next[4..].starts_with(b"\x7FELF") }
    };
    Ok((0..=MOST).find(starts_early_by).unwrap_or(0) as u64)
}
