//! Finds the token streams in capture files.
//!
//! A bare stream (`.att`) always opens. The `containers` feature adds both kinds of `.rgp`, tinygrad's profiles,
//! compressed files and the names of kernels.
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
#[cfg(feature = "disasm")]
mod code_file;
mod error;
mod file_name;
#[cfg(feature = "containers")]
mod folder;
mod format;
#[cfg(feature = "containers")]
mod kernel_txt;
#[cfg(feature = "containers")]
mod packed;
mod stream;
#[cfg(feature = "disasm")]
mod viewer;
mod walk;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fmt, iter};

pub use crate::code::KernelNames;
pub(crate) use error::Cost;
pub use error::{Error, ErrorKind};
pub use stream::{Reader, Run, Stream};
#[cfg(feature = "disasm")]
pub use walk::find_code;
pub use walk::find_traces;

use crate::bytes::{Source, Span};
use crate::code::Code;
use crate::token::{Arch, Chip, Header};
use file_name::FileName;
use format::Format;
use stream::Data;

/// The bytes that tell a file's format and a stream's generation.
const HEAD: usize = size_of::<u64>();

/// Opens capture files. Use one for a whole job: it remembers the code objects of the folders it is reading.
#[derive(Clone, Debug)]
pub struct Opener {
    forced: Option<Arch>,
    forced_chip: Option<Chip>,
    forced_hz: Option<u64>,
    archs: Arc<[Arch]>,
    #[cfg(feature = "containers")]
    folders: Arc<folder::Folders>,
    #[cfg(feature = "disasm")]
    given: Arc<[crate::code::CodeFile]>,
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
            forced_chip: None,
            forced_hz: None,
            archs: Arch::all().into(),
            #[cfg(feature = "containers")]
            folders: Arc::default(),
            #[cfg(feature = "disasm")]
            given: Arc::default(),
        }
    }

    /// Reads every stream as `arch`, whatever it or its container says. `None` leaves the choice to them.
    ///
    /// A stream then needs no header. If it has `arch`'s software header, that is still skipped.
    #[must_use]
    pub fn force_arch(self, arch: impl Into<Option<Arch>>) -> Self {
        Self { forced: arch.into(), ..self }
    }

    /// Takes every stream of `chip`'s generation to come from it, whatever the capture says.
    #[must_use]
    pub fn force_chip(self, chip: impl Into<Option<Chip>>) -> Self {
        Self { forced_chip: chip.into(), ..self }
    }

    /// Takes the real-time clock to tick `hz` times a second, whatever the capture says. 0 counts as `None`.
    #[must_use]
    pub fn force_clock_hz(self, hz: impl Into<Option<u64>>) -> Self {
        Self { forced_hz: hz.into().filter(|&hz| hz != 0), ..self }
    }

    /// Recognises these generations, in this order, in place of the built-in ones.
    #[must_use]
    pub fn detect_among(self, archs: &[Arch]) -> Self {
        Self { archs: archs.into(), ..self }
    }

    /// The streams of the file at `path`, which may be a named pipe. Its format is told by its bytes.
    ///
    /// For a folder, those of every file that [`find_traces`] gives, each opened when its turn comes.
    pub fn open(&self, path: impl AsRef<Path>) -> Streams {
        let path = path.as_ref();
        if !path.is_dir() {
            return Streams::or_error(path, self.open_file(path));
        }
        let opener = self.clone();
        let open = move |found: Result<PathBuf, Error>| match found {
            Ok(file) => Streams::or_error(&file, opener.open_file(&file)),
            Err(error) => Streams(Box::new(iter::once(Err(error)))),
        };
        let found = find_traces(path).into_iter().filter(|found| !found.as_ref().is_err_and(Error::is_link_loop));
        Streams(Box::new(found.flat_map(open)))
    }

    /// The streams of several files and folders, in the order given.
    pub fn open_all(&self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Streams {
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().into()).collect();
        let opener = self.clone();
        Streams(Box::new(paths.into_iter().flat_map(move |path| opener.open(path))))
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
            Format::Bare => self.bare(path, head, data),
            #[cfg(feature = "containers")]
            Format::Container(container) => Ok(archive::open(self.clone(), path, container, data.to_span()?)),
            #[cfg(feature = "containers")]
            Format::Packed(packing) => self.open_packed(path, packing, data),
            #[cfg(not(feature = "containers"))]
            _ => Err(ErrorKind::NeedsFeature),
        }
    }

    fn bare(&self, path: &Path, head: &[u8], data: Data) -> Result<Streams, ErrorKind> {
        let (arch, header) = self.identify(head).map_err(|unknown| data.explain().unwrap_or(unknown))?;
        let name = FileName::parse(path);
        let path: Arc<Path> = path.into();
        #[cfg(feature = "containers")]
        let code = self.folders.beside(&path, name.clone());
        #[cfg(not(feature = "containers"))]
        let code = Code::default();
        let stream = Stream { engine: name.engine, ..self.stream(path, arch, header, name.run, code, data) };
        Ok(Streams(Box::new(iter::once(Ok(stream)))))
    }

    /// A stream, with what this opener was told, and with nothing yet of what a container says.
    fn stream(&self, path: Arc<Path>, arch: Arch, header: Option<Header>, run: Run, code: Code, data: Data) -> Stream {
        let code = code.for_stream(arch, self.forced_chip);
        #[cfg(feature = "disasm")]
        let code = code.with_given(self.given.clone());
        Stream {
            path,
            index: None,
            arch,
            header,
            engine: None,
            run,
            realtime_hz: None,
            forced_hz: self.forced_hz,
            chip: OnceLock::new(),
            names: KernelNames(code),
            data,
        }
    }

    fn identify(&self, head: &[u8]) -> Result<(Arch, Option<Header>), ErrorKind> {
        if let Some(arch) = self.forced {
            return Ok((arch, Header::of_forced(arch, head)));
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

/// Streams in file order, and errors. Each path gives at least one item.
///
/// An error does not end the iteration: the streams that are whole still come, before it and after it.
pub struct Streams(Box<dyn Iterator<Item = Result<Stream, Error>> + Send>);

impl Streams {
    fn or_error(path: &Path, opened: Result<Self, ErrorKind>) -> Self {
        opened.unwrap_or_else(|kind| Self(Box::new(iter::once(Err(Error::of_file(path, kind))))))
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
