//! Files that hold several streams. A reader per format lists the entries, and this module makes streams of them.

mod joined;
mod loaded;
mod pickle;
mod rdf;
mod rgp;
mod rgp_code;
mod tinygrad;

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::format::Container;
use super::stream::Data;
use super::{Error, ErrorKind, Opener, Run, Stream, Streams, head_of};
use crate::bytes::{Span, UNPACKED_LIMIT, most_unpacked, u32_at, u64_at, until_zero};
use crate::code::Code;
use crate::token::{Arch, Header, HeaderError};
use joined::Parts;

/// The most streams in one file.
const MAX_STREAMS: usize = 1 << 20;
/// The most code objects that are given of a file that is opened for its code. Each is then read, and not only those
/// that ran.
#[cfg(feature = "disasm")]
pub(super) const MAX_CODE_OBJECTS: usize = 1 << 17;
/// The most errors in one file.
const MAX_ERRORS: usize = 100;
/// A compressed byte counts at least this many times, because it may stand for nothing and still take time.
const COMPRESSED_WEIGHT: u64 = 16;
/// A compressed stream up to this size is checked whole before it is given. Just its head costs nearly as much.
const CHECKED_WHOLE: u64 = 8 << 20;

/// What is wrong, and where in the file.
struct Fault {
    offset: Option<u64>,
    kind: ErrorKind,
    /// Whether streams may have been lost to it, and not only names or a frequency.
    loses_streams: bool,
    engine: Option<u32>,
}

impl Fault {
    fn new(offset: Option<u64>, kind: ErrorKind) -> Self {
        Self { offset, kind, loses_streams: true, engine: None }
    }

    fn damaged(offset: u64, how: impl Into<String>) -> Self {
        Self::new(Some(offset), ErrorKind::Damaged(how.into()))
    }

    fn over_limit(offset: u64, limit: usize, what: &str) -> Self {
        Self::new(Some(offset), ErrorKind::OverLimit(format!("over the limit of {limit} {what}")))
    }

    fn sparing_streams(self) -> Self {
        Self { loses_streams: false, ..self }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::new(None, error.into())
    }
}

/// A stream as its container describes it.
struct Entry {
    stored: Span,
    /// The length after decompression, if `stored` is compressed.
    decompressed_len: Option<u64>,
    about: About,
}

#[derive(Clone, Default)]
struct About {
    engine: Option<u32>,
    /// Tells the GPUs of one file apart.
    device: String,
    /// Without a number, an engine's nth stream belongs to the nth run.
    run: Option<u64>,
    gpu: Gpu,
    realtime_hz: Option<u64>,
    code: Code,
    /// The bytes are the hardware's buffers alone, with no software header, and several may be joined.
    raw_buffers: bool,
}

/// What a container says of the GPU.
#[derive(Clone, Default)]
struct Gpu {
    name: String,
    sqtt_version: Option<u32>,
    ip_level: Option<u32>,
}

impl Gpu {
    fn arch_among(&self, archs: &[Arch]) -> Option<Arch> {
        let listing = |number: Option<u32>, list: fn(Arch) -> &'static [u32]| {
            archs.iter().copied().find(|&arch| number.is_some_and(|number| list(arch).contains(&number)))
        };
        listing(self.sqtt_version, |arch| arch.layout().containers.sqtt_versions)
            .or_else(|| listing(self.ip_level, |arch| arch.layout().containers.ip_levels))
    }

    fn describe(&self) -> Option<String> {
        let facts = [
            Some(self.name.escape_debug().to_string()).filter(|name| !name.is_empty()),
            self.sqtt_version.map(|version| format!("SQTT version {version}")),
            self.ip_level.map(|level| format!("graphics IP level {level}")),
        ];
        let facts: Vec<String> = facts.into_iter().flatten().collect();
        (!facts.is_empty()).then(|| facts.join(", "))
    }
}

type Entries = Box<dyn Iterator<Item = Result<Entry, Fault>> + Send>;

pub(super) fn open(opener: Opener, path: &Path, container: Container, file: Span) -> Streams {
    let entries = match container {
        Container::Rgp => rgp::entries(&file),
        Container::Rdf => rdf::entries(&file),
        Container::Pickle => tinygrad::entries(&file),
    };
    Streams(Box::new(Archive {
        opener,
        path: path.into(),
        entries: Some(entries.unwrap_or_else(|fault| Box::new(std::iter::once(Err(fault))))),
        parts: None,
        bytes_left: most_unpacked(file.len()),
        streams: 0,
        errors: 0,
        runs: HashMap::new(),
    }))
}

#[cfg(feature = "disasm")]
type CodeObjects = Vec<Arc<crate::code::CodeObject>>;

/// All that `file` holds, whether a stream ran them or not, up to one more than [`MAX_CODE_OBJECTS`]. Its damage is told
/// by [`open`].
#[cfg(feature = "disasm")]
pub(super) fn code_objects(container: Container, file: &Span) -> CodeObjects {
    let objects = match container {
        Container::Rgp => rgp::code_objects(file),
        Container::Rdf => rdf::code_objects(file),
        Container::Pickle => tinygrad::code_objects(file),
    };
    let mut objects = objects.unwrap_or_default();
    objects.truncate(MAX_CODE_OBJECTS + 1);
    objects
}

struct Archive {
    opener: Opener,
    path: Arc<Path>,
    /// `None` once they have ended, or a limit has been passed.
    entries: Option<Entries>,
    /// The rest of an entry that is being split.
    parts: Option<(Parts, About)>,
    bytes_left: u64,
    streams: usize,
    errors: usize,
    /// How many streams each engine of each device has had.
    runs: HashMap<(String, Option<u32>), u64>,
}

impl Iterator for Archive {
    type Item = Result<Stream, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let entry = match self.next_entry()? {
            Ok(entry) => entry,
            Err(fault) => return Some(Err(self.error(fault))),
        };
        let index = self.streams;
        self.streams += 1;
        let run = self.run_of(&entry.about);
        let engine = entry.about.engine;
        let stream = self.stream(index, run.clone(), entry);
        Some(stream.map_err(|fault| self.error(fault).of_stream(Some(index), run, engine)))
    }
}

impl Archive {
    fn error(&mut self, fault: Fault) -> Error {
        self.errors += 1;
        let error = Error::new(&self.path, fault.kind).at(fault.offset);
        if fault.loses_streams { error.of_every_run(fault.engine) } else { error }
    }

    fn next_entry(&mut self) -> Option<Result<Entry, Fault>> {
        self.entries.as_ref()?;
        let Some(next) = self.next_part().or_else(|| self.next_listed()) else {
            self.entries = None;
            return (self.streams + self.errors == 0).then_some(Err(Fault::new(None, ErrorKind::NoStreams)));
        };
        let offset = next.as_ref().map_or_else(|fault| fault.offset.unwrap_or(0), |entry| entry.stored.start());
        let (limit, what) = if self.streams == MAX_STREAMS {
            (MAX_STREAMS, "streams in a file")
        } else if self.errors == MAX_ERRORS {
            (MAX_ERRORS, "errors in a file")
        } else {
            return Some(next);
        };
        self.entries = None;
        Some(Err(Fault::over_limit(offset, limit, what)))
    }

    fn next_part(&mut self) -> Option<Result<Entry, Fault>> {
        let (parts, about) = self.parts.as_mut()?;
        let entry = |stored| Entry { stored, decompressed_len: None, about: about.clone() };
        Some(parts.next()?.map(entry).map_err(Fault::from))
    }

    fn next_listed(&mut self) -> Option<Result<Entry, Fault>> {
        let listed = self.entries.as_mut()?.next()?;
        Some(listed.and_then(|entry| self.charge(entry)).and_then(|entry| self.first_part(entry)))
    }

    fn charge(&mut self, entry: Entry) -> Result<Entry, Fault> {
        let stored = entry.stored.len();
        let cost = entry.decompressed_len.map_or(stored, |len| len.max(stored.saturating_mul(COMPRESSED_WEIGHT)));
        self.bytes_left = self.bytes_left.checked_sub(cost).ok_or_else(|| {
            let len = entry.decompressed_len.unwrap_or(stored);
            let text = format!("a stream of {len} bytes takes the file's streams over the limit of {UNPACKED_LIMIT}");
            Fault::new(Some(entry.stored.start()), ErrorKind::OverLimit(text))
        })?;
        Ok(entry)
    }

    /// Only buffers that start with a header token can be told apart. Other first words recur by chance.
    fn first_part(&mut self, entry: Entry) -> Result<Entry, Fault> {
        if !entry.about.raw_buffers {
            return Ok(entry);
        }
        let head = head_of(entry.stored.reader())?;
        let is_token = |archs: &[Arch]| Header::detect_among(archs, &head).is_ok_and(|found| found.first_token() == 0);
        if !is_token(&self.opener.archs) && !is_token(self.opener.forced.as_slice()) {
            return Ok(entry);
        }
        self.parts = Some((Parts::new(&entry.stored, head), entry.about.clone()));
        self.next_part().unwrap_or(Ok(entry))
    }

    fn stream(&self, index: usize, run: Run, entry: Entry) -> Result<Stream, Fault> {
        let Entry { stored, decompressed_len, about } = entry;
        let offset = Some(stored.start());
        let data = Data::of_chunk(stored, decompressed_len);
        let mut reader = data.reader(0)?;
        let head = head_of(&mut reader)?;
        if decompressed_len.is_some_and(|len| len <= CHECKED_WHOLE) {
            io::copy(&mut reader, &mut io::sink())?;
        }
        let (arch, header) = self.identify(&head, &about).map_err(|kind| Fault::new(offset, kind))?;
        let stream = self.opener.stream(self.path.clone(), arch, header, run, about.code, data);
        Ok(Stream { index: Some(index), engine: about.engine, realtime_hz: about.realtime_hz, ..stream })
    }

    fn run_of(&mut self, about: &About) -> Run {
        let number = about.run.unwrap_or_else(|| {
            let seen = self.runs.entry((about.device.clone(), about.engine)).or_default();
            std::mem::replace(seen, *seen + 1)
        });
        let mut label = OsString::from(self.path.as_os_str());
        let device = if about.device.is_empty() { String::new() } else { format!(" on {}", about.device) };
        label.push(format!(", run {number}{device}"));
        Run { label, container: Some(self.path.clone()) }
    }

    /// A stream's own header counts for more than what its container says.
    fn identify(&self, head: &[u8], about: &About) -> Result<(Arch, Option<Header>), ErrorKind> {
        let archs = &self.opener.archs;
        let detected = self.opener.identify(head);
        let Some(gpu) = about.gpu.describe().filter(|_| self.opener.forced.is_none()) else { return detected };
        match (detected, about.gpu.arch_among(archs)) {
            (Ok((arch, header)), _) if !(about.raw_buffers && arch.layout().header.software) => Ok((arch, header)),
            (Err(unknown), Some(arch)) if has_header_token(arch, head) => Err(unknown),
            (_, Some(arch)) => Ok((arch, None)),
            (Err(short @ ErrorKind::Header(HeaderError::TooShort { .. })), None) => Err(short),
            (_, None) => {
                let known: Vec<&str> = archs.iter().map(|arch| arch.name()).collect();
                let known = known.join(", ");
                let text = format!("the stream, from {gpu}, is of no known generation; the known ones are {known}");
                Err(ErrorKind::UnknownGpu(text))
            }
        }
    }
}

/// Whether `head` is one of `arch`'s header tokens, of whatever version.
fn has_header_token(arch: Arch, head: &[u8]) -> bool {
    let header = &arch.layout().header;
    let is_marked = |&word| header.signatures.contains(&header.signature.of(u64::from_le_bytes(word).into()));
    !header.software && head.first_chunk().is_some_and(is_marked)
}
