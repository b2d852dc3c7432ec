//! The code objects of a legacy `.rgp`, and where they were loaded.

use std::collections::HashMap;
use std::io::BufReader;

use super::loaded::{LOAD_RECORD, Loaded, Loads, MAX_RECORDS};
use super::{Fault, u32_at};
use crate::bytes::Span;
use crate::code::KernelNames;
use crate::code::{CodeObject, Image};

/// Where a chunk's records start, after its count of them.
const RECORDS: u64 = 32;

#[derive(Default)]
pub(super) struct Code {
    objects: Vec<CodeObject>,
    loads: Loads,
}

impl Code {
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
            if self.objects.len() == MAX_RECORDS {
                return Err(Fault::over_limit(rest.start() + offset, MAX_RECORDS, "code objects"));
            }
            let overrun = || Fault::damaged(rest.start() + offset, "a code object runs past the end of its chunk");
            let len = u64::from(u32::from_le_bytes(rest.padded(offset)?));
            let end = Some(offset + 4 + len).filter(|end| end <= size).ok_or_else(overrun)?;
            let missing = if len < 4 { 0 } else { missing_padding(rest, end, number == count)? };
            let image = rest.part(offset + 4, len - missing).ok_or_else(overrun)?;
            self.objects.push(CodeObject::new(Image::Embedded(image, None)));
            *size -= missing;
            offset = end - missing;
        }
        Ok(())
    }

    pub(super) fn read_loads(&mut self, chunk: &Span) -> Result<(), Fault> {
        let header: [u8; RECORDS as usize] = chunk.padded(0)?;
        let (record_size, count) = (u32_at(&header, 24), u32_at(&header, 28));
        if count == 0 {
            return Ok(());
        }
        let records = chunk.part(RECORDS, u64::from(record_size) * u64::from(count));
        let records = records.filter(|_| record_size as usize >= LOAD_RECORD).ok_or_else(|| {
            Fault::damaged(chunk.start(), format!("the chunk cannot hold {count} loader events of {record_size} bytes"))
        })?;
        let mut reader = BufReader::new(records.reader());
        (0..count).try_for_each(|_| {
            self.loads.read(&mut reader, 0, chunk.start())?;
            Ok(reader.seek_relative(i64::from(record_size) - LOAD_RECORD as i64)?)
        })
    }

    /// The database has no hashes, but its order is that of the loads. Mesa writes an image for each load, and tinygrad
    /// one for each distinct hash. If the counts fit neither, no name can be trusted.
    pub(super) fn into_names(self) -> KernelNames {
        let one_each = self.loads.found.len() == self.objects.len();
        let mut distinct = HashMap::new();
        let mut loads = Vec::with_capacity(self.loads.found.len());
        for (position, (base, hash)) in self.loads.found.into_iter().enumerate() {
            let next = distinct.len();
            loads.push((base, if one_each { position } else { *distinct.entry(hash).or_insert(next) }));
        }
        if !one_each && distinct.len() != self.objects.len() {
            return KernelNames::default();
        }
        Loaded::names(self.objects, loads)
    }
}

/// How many bytes before `end` the next record starts, or after the last record the next chunk.
fn missing_padding(rest: &Span, end: u64, is_last: bool) -> Result<u64, Fault> {
    const MOST: usize = 3;
    let window: [u8; MOST + 20] = rest.padded(end - MOST as u64)?;
    let starts_early_by = |&missing: &usize| {
        let (next, offset) = (&window[MOST - missing..], end - missing as u64);
        // The chunks that follow a database state their own offset.
        let is_chunk = u64::from(u32_at(next, 16)) == rest.start() + offset;
        if is_last { is_chunk || offset == rest.len() } else { next[4..].starts_with(b"\x7FELF") }
    };
    Ok((0..=MOST).find(starts_early_by).unwrap_or(0) as u64)
}
