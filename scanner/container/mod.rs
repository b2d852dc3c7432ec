//! Finds the token streams in capture files.
//!
//! A bare stream (`.att`) always opens. The `containers` feature adds both kinds of `.rgp`, tinygrad's profiles and the
//! names of kernels.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! for stream in sqtt::container::Opener::new().open("capture.rgp") {
//!     let stream = stream?;
//!     let scanner = sqtt::Scanner::new(stream.arch()).starting_at(stream.first_token());
//!     scanner.read(stream.reader()?, |captures| {
//!         println!("{stream}: {} captures", captures.len());
//!         std::io::Result::Ok(())
//!     })?;
//! }
//! # Ok(())
//! # }
//! ```

#![cfg_attr(not(feature = "containers"), allow(dead_code))]

#[cfg(feature = "containers")]
mod archive;
mod error;
mod file_name;
#[cfg(feature = "containers")]
mod folder;
mod stream;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, iter};

pub use crate::code::KernelNames;
pub use error::{Error, ErrorKind};
pub use stream::{Reader, Run, Stream};

use crate::bytes::{Source, Span};
use crate::token::{Arch, Header};
use file_name::FileName;
use stream::Data;

/// The bytes that tell a file's format and a stream's generation.
const HEAD: usize = size_of::<u64>();

/// Opens capture files. Use one for a whole job: it remembers the code objects of the folders it has seen.
#[derive(Clone, Debug)]
pub struct Opener {
    forced: Option<Arch>,
    archs: Arc<[Arch]>,
    #[cfg(feature = "containers")]
    folders: Arc<folder::Folders>,
}

impl Default for Opener {
    fn default() -> Self {
        Self::new()
    }
}

impl Opener {
    /// An opener that tells the built-in generations apart.
    pub fn new() -> Self {
        Self {
            forced: None,
            archs: Arch::all().into(),
            #[cfg(feature = "containers")]
            folders: Arc::default(),
        }
    }

    /// Reads every stream as `arch`, whatever it or its container says. `None` leaves the choice to them.
    ///
    /// A stream then needs no header. If it has `arch`'s software header, that is still skipped.
    #[must_use]
    pub fn force_arch(self, arch: impl Into<Option<Arch>>) -> Self {
        Self { forced: arch.into(), ..self }
    }

    /// Recognises these generations, in this order, in place of the built-in ones.
    #[must_use]
    pub fn detect_among(self, archs: &[Arch]) -> Self {
        Self { archs: archs.into(), ..self }
    }

    /// The streams of the file at `path`, which may be a named pipe. Its format is told by its bytes.
    pub fn open(&self, path: impl AsRef<Path>) -> Streams {
        let path = path.as_ref();
        Streams::or_error(path, self.open_file(path))
    }

    /// The streams that `input` holds, such as standard input. `name` stands for it in labels and errors.
    ///
    /// A bare stream is passed through as it comes. A container is first copied, to a temporary file if it is large.
    pub fn read(&self, name: impl AsRef<Path>, input: impl Read + Send + 'static) -> Streams {
        let name = name.as_ref();
        Streams::or_error(name, self.open_pipe(name, Box::new(input)))
    }

    fn open_file(&self, path: &Path) -> Result<Streams, ErrorKind> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        // Some file systems report no size for a file that has content.
        if !metadata.is_file() || metadata.len() == 0 {
            return self.open_pipe(path, Box::new(file));
        }
        let whole = Span::new(Source::File(file), metadata.len());
        self.open_data(path, &head_of(whole.reader())?, Data::Stored(whole))
    }

    fn open_pipe(&self, name: &Path, mut input: Box<dyn Read + Send>) -> Result<Streams, ErrorKind> {
        let head = head_of(&mut input)?;
        self.open_data(name, &head, Data::piped(head.clone(), input))
    }

    fn open_data(&self, path: &Path, head: &[u8], data: Data) -> Result<Streams, ErrorKind> {
        match Format::of(head)? {
            None => self.bare(path, head, data),
            #[cfg(feature = "containers")]
            Some(format) => Ok(archive::open(self.clone(), path, format, data.to_span()?)),
            #[cfg(not(feature = "containers"))]
            Some(_) => Err(ErrorKind::NeedsFeature),
        }
    }

    fn bare(&self, path: &Path, head: &[u8], data: Data) -> Result<Streams, ErrorKind> {
        let (arch, header) = self.identify(head)?;
        let name = FileName::parse(path);
        let path: Arc<Path> = path.into();
        #[cfg(feature = "containers")]
        let names = self.folders.beside(&path, name.prefix);
        #[cfg(not(feature = "containers"))]
        let names = KernelNames::default();
        let stream = Stream {
            path,
            index: None,
            arch,
            header,
            engine: name.engine,
            run: name.run,
            realtime_hz: None,
            names,
            data,
        };
        Ok(Streams(Box::new(iter::once(Ok(stream)))))
    }

    fn identify(&self, head: &[u8]) -> Result<(Arch, Option<Header>), ErrorKind> {
        if let Some(arch) = self.forced {
            return Ok((arch, Header::detect_among(&[arch], head).ok()));
        }
        let header = Header::detect_among(&self.archs, head).map_err(ErrorKind::Header)?;
        Ok((header.arch(), Some(header)))
    }
}

/// The first [`HEAD`] bytes, or all if there are fewer.
fn head_of(input: impl Read) -> std::io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD);
    input.take(HEAD as u64).read_to_end(&mut head)?;
    Ok(head)
}

/// A format that holds several streams.
#[derive(Clone, Copy)]
enum Format {
    Rgp,
    Rdf,
    Pickle,
}

impl Format {
    /// The container that starts with `head`, or `None` for what can only be a bare stream.
    fn of(head: &[u8]) -> Result<Option<Self>, ErrorKind> {
        match head {
            [] => Err(ErrorKind::Empty),
            [0x7F, b'E', b'L', b'F', ..] => Err(ErrorKind::CodeObject),
            [b'B', b'0', b'0', b'P', ..] => Ok(Some(Self::Rgp)),
            b"AMD_RDF " | b"RTA_DATA" => Ok(Some(Self::Rdf)),
            [0x80, 4 | 5, ..] => Ok(Some(Self::Pickle)),
            _ => Ok(None),
        }
    }
}

/// The streams of one file in file order, and its errors. It gives at least one item.
///
/// An error does not end the iteration: the streams that are whole still come, before it and after it.
pub struct Streams(Box<dyn Iterator<Item = Result<Stream, Error>> + Send>);

impl Streams {
    fn or_error(path: &Path, opened: Result<Self, ErrorKind>) -> Self {
        opened.unwrap_or_else(|kind| Self(Box::new(iter::once(Err(Error::new(path, kind))))))
    }
}

impl Iterator for Streams {
    type Item = Result<Stream, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()
    }
}

impl fmt::Debug for Streams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Streams").finish_non_exhaustive()
    }
}
