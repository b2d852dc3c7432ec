//! The legacy `.rgp` format, as Mesa and tinygrad write it: a header, then chunks back to back.

use super::rgp_code::CodeChunks;
use super::{About, Entries, Entry, Fault, Gpu, u32_at, u64_at, until_zero};
use crate::bytes::Span;

const FILE_HEADER: u64 = 56;
const CHUNK_HEADER: u64 = 16;
const MAX_CHUNKS: usize = 1 << 18;

const ASIC_INFO: u8 = 0;
const SQTT_DESC: u8 = 1;
const SQTT_DATA: u8 = 2;
const CODE_OBJECT_DATABASE: u8 = 9;
const CODE_OBJECT_LOADER_EVENTS: u8 = 10;
const PSO_CORRELATION: u8 = 11;

pub(super) fn entries(file: &Span) -> Result<Entries, Fault> {
    let Contents { found, first_descriptors, gpu, realtime_hz, code, .. } = read(file)?;
    let about = About { gpu, realtime_hz, code: code.into_loaded().into_code(), raw_buffers: true, ..About::default() };
    let entry = move |found: Found| {
        let descriptor = found.descriptor.or(first_descriptors[usize::from(found.index)]);
        let mut about = About { engine: descriptor.and_then(|descriptor| descriptor.engine), ..about.clone() };
        about.gpu.sqtt_version = descriptor.map(|descriptor| descriptor.sqtt_version);
        Entry { stored: found.stream, decompressed_len: None, about }
    };
    Ok(Box::new(found.into_iter().map(move |found| found.map(&entry))))
}

#[cfg(feature = "disasm")]
pub(super) fn code_objects(file: &Span) -> Result<super::CodeObjects, Fault> {
    Ok(read(file)?.code.into_loaded().objects)
}

fn read(file: &Span) -> Result<Contents, Fault> {
    let header = file.part(0, FILE_HEADER).ok_or_else(|| Fault::damaged(file.len(), "the file ends in its header"))?;
    let first_chunk = u32::from_le_bytes(header.padded(16)?).into();
    if !(FILE_HEADER..=file.len()).contains(&first_chunk) {
        return Err(Fault::damaged(16, format!("the first chunk cannot start at byte {first_chunk}")));
    }
    let mut contents = Contents::new(file);
    match contents.walk(first_chunk) {
        Ok(()) => contents.note_missing_data(),
        Err(fault) => contents.found.push(Err(fault)),
    }
    Ok(contents)
}

#[derive(Clone, Copy)]
struct Descriptor {
    engine: Option<u32>,
    sqtt_version: u32,
    offset: u64,
}

struct Found {
    stream: Span,
    index: u8,
    /// The latest one with the same index that came before the stream.
    descriptor: Option<Descriptor>,
}

/// What the chunks hold. Their order is not fixed, so streams are described only once all have been seen.
struct Contents {
    file: Span,
    found: Vec<Result<Found, Fault>>,
    first_descriptors: [Option<Descriptor>; 256],
    latest_descriptors: [Option<Descriptor>; 256],
    /// For each index, how many more descriptors than data chunks there have been.
    awaited: [i32; 256],
    gpu: Gpu,
    realtime_hz: Option<u64>,
    code: CodeChunks,
}

impl Contents {
    fn new(file: &Span) -> Self {
        Self {
            file: file.clone(),
            found: Vec::new(),
            first_descriptors: [None; 256],
            latest_descriptors: [None; 256],
            awaited: [0; 256],
            gpu: Gpu::default(),
            realtime_hz: None,
            code: CodeChunks::default(),
        }
    }

    /// Fails where the next chunk cannot be found. Damage inside a chunk is noted, and the walk goes on.
    fn walk(&mut self, mut offset: u64) -> Result<(), Fault> {
        for _ in 0..MAX_CHUNKS {
            let rest = self.file.after(offset);
            match rest.len() {
                0 => return Ok(()),
                1..CHUNK_HEADER => return Err(Fault::damaged(offset, "the file ends in a chunk's header")),
                _ => {}
            }
            let header: [u8; 12] = rest.padded(0)?;
            let kind = header[0];
            let index = header[1];
            let stated = u64::from(u32_at(&header, 8));
            if stated < CHUNK_HEADER {
                return Err(Fault::damaged(offset, format!("a chunk of type {kind} has the impossible size {stated}")));
            }
            let (size, database) = match kind {
                CODE_OBJECT_DATABASE => self.code.read_database(&rest, stated),
                _ => (stated, Ok(())),
            };
            let chunk = rest.part(0, size).ok_or_else(|| {
                let left = rest.len();
                Fault::damaged(
                    offset,
                    format!("a chunk of type {kind} needs {size} bytes, but the file ends after {left}"),
                )
            })?;
            if let Err(fault) =
                database.map_err(Fault::sparing_streams).and_then(|()| self.read_chunk(kind, index, &chunk))
            {
                self.found.push(Err(fault));
            }
            offset += size;
        }
        if offset == self.file.len() { Ok(()) } else { Err(Fault::over_limit(offset, MAX_CHUNKS, "chunks")) }
    }

    /// A file that was cut between two chunks looks whole, but for a descriptor that it leaves without its data.
    fn note_missing_data(&mut self) {
        let lacking = self.latest_descriptors.iter().zip(self.awaited).filter(|&(_, awaited)| awaited > 0);
        for &Descriptor { engine, offset, .. } in lacking.flat_map(|(descriptor, _)| descriptor) {
            let whose = engine.map_or(String::new(), |engine| format!(" of shader engine {engine}"));
            let how = format!("the descriptor{whose} has no data: the file ends too early");
            self.found.push(Err(Fault { engine, ..Fault::damaged(offset, how) }));
        }
    }

    fn read_chunk(&mut self, kind: u8, index: u8, chunk: &Span) -> Result<(), Fault> {
        match kind {
            // Older versions of this chunk are shorter, and what they lack reads as zero.
            ASIC_INFO => {
                let info: [u8; 432] = chunk.padded(0)?;
                self.gpu.name = String::from_utf8_lossy(until_zero(&info[152..408])).into();
                self.gpu.ip_level = Some(u32_at(&info, 96)).filter(|&level| level != 0);
                self.realtime_hz = Some(u64_at(&info, 424)).filter(|&hz| hz != 0);
            }
            SQTT_DESC => {
                let (engine, sqtt_version) = first_words(chunk, "SQTT_DESC")?;
                let engine = Some(engine).filter(|&engine| engine as i32 >= 0);
                let descriptor = Descriptor { engine, sqtt_version, offset: chunk.start() };
                self.awaited[usize::from(index)] += 1;
                self.first_descriptors[usize::from(index)].get_or_insert(descriptor);
                self.latest_descriptors[usize::from(index)] = Some(descriptor);
            }
            SQTT_DATA => {
                self.awaited[usize::from(index)] -= 1;
                let (start, len) = first_words(chunk, "SQTT_DATA")?;
                if len == 0 {
                    return Ok(());
                }
                let stream = self.file.part(start.into(), len.into()).ok_or_else(|| {
                    let how = format!("a stream of {len} bytes at byte {start} runs past the end of the file");
                    Fault::damaged(chunk.start(), how)
                })?;
                self.found.push(Ok(Found { stream, index, descriptor: self.latest_descriptors[usize::from(index)] }));
            }
            CODE_OBJECT_LOADER_EVENTS => self.code.read_loads(chunk).map_err(Fault::sparing_streams)?,
            PSO_CORRELATION => self.code.read_pipelines(chunk).map_err(Fault::sparing_streams)?,
            _ => {}
        }
        Ok(())
    }
}

/// The two words after a chunk's header.
fn first_words(chunk: &Span, name: &str) -> Result<(u32, u32), Fault> {
    let too_short = || Fault::damaged(chunk.start(), format!("{} bytes are too few for an {name} chunk", chunk.len()));
    let words: [u8; 8] = chunk.part(CHUNK_HEADER, 8).ok_or_else(too_short)?.padded(0)?;
    Ok((u32_at(&words, 0), u32_at(&words, 4)))
}
