//! Opens files for their code alone.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use super::archive::{self, MAX_CODE_OBJECTS};
use super::format::{self, Container, Format};
use super::{ErrorKind, Opener, head_of};
use crate::bytes::Span;
use crate::code::{CodeError, CodeFile};
use crate::token::Chip;

const NO_CODE: &str = "this is no code object, offload bundle, HIP program, .rgp or .pkl file";
const IS_TRACE: &str = "this is a bare trace, which holds no code; give the code object that was saved beside it";

impl Opener {
    /// The code in the file at `path`, which may be a named pipe. Its format is told by its bytes.
    pub fn open_code(&self, path: impl AsRef<Path>) -> CodeFile {
        let path = path.as_ref();
        let is_stream = path.metadata().is_ok_and(|found| !found.is_dir() && (!found.is_file() || found.len() == 0));
        self.code_file(
            path,
            if is_stream { std::fs::File::open(path).and_then(Span::copy_of) } else { Span::of_file(path) },
        )
    }

    /// The code that `input` holds, such as standard input. `name` stands for it in errors.
    pub fn read_code(&self, name: impl AsRef<Path>, input: impl Read) -> CodeFile {
        self.code_file(name.as_ref(), Span::copy_of(input))
    }

    /// Offers `files` to every stream, beside the code that its capture has. See [`Code::listings`](crate::code::Code::listings).
    #[must_use]
    pub fn with_code(self, files: impl IntoIterator<Item = CodeFile>) -> Self {
        Self { given: self.given.iter().cloned().chain(files).collect(), ..self }
    }

    fn code_file(&self, path: &Path, stored: io::Result<Span>) -> CodeFile {
        let read = || -> Result<CodeFile, ErrorKind> {
            let bytes = stored?.unpacked()?;
            if let Some(file) = CodeFile::read(path, &bytes) {
                return Ok(file);
            }
            let head = head_of(bytes.reader())?;
            match Format::of(&head)? {
                Format::Container(container) => Ok(self.code_in_capture(path, container, &bytes)),
                _ if Opener::new().identify(&head).is_ok() => Err(ErrorKind::OtherFormat(IS_TRACE.into())),
                _ => Err(format::weak_signs(&bytes.padded::<{ format::LONG_HEAD }>(0)?)
                    .unwrap_or(ErrorKind::OtherFormat(NO_CODE.into()))),
            }
        };
        read().unwrap_or_else(|cause| CodeFile::new(path, Vec::new(), vec![CodeError::new(Some(path), cause)]))
    }

    fn code_in_capture(&self, path: &Path, container: Container, bytes: &Span) -> CodeFile {
        let mut arch = None;
        let mut errors = Vec::new();
        for stream in archive::open(self.clone(), path, container, bytes.clone()) {
            match stream {
                Ok(stream) => arch = arch.or(Some(stream.arch())),
                Err(error) if error.index().is_some() || matches!(error.kind(), ErrorKind::NoStreams) => {}
                Err(error) => errors.push(CodeError::new(Some(path), error.without_file())),
            }
        }
        let path: Arc<Path> = path.into();
        let mut objects = archive::code_objects(container, bytes);
        if objects.len() > MAX_CODE_OBJECTS {
            objects.truncate(MAX_CODE_OBJECTS);
            let cause = format!("it is over the limit of {MAX_CODE_OBJECTS} code objects, and the rest are left out");
            errors.push(CodeError::new(Some(&path), cause));
        }
        // One that names no target is likeliest to have that of the others.
        let usual_chip = objects
            .iter()
            .find_map(|object| Chip::from_elf_flags(object.elf_flags()?))
            .or_else(|| arch?.chips().next());
        if objects.is_empty() && errors.is_empty() {
            errors.push(CodeError::new(Some(&path), "this capture holds no code object"));
        }
        CodeFile::new(&path, objects.into_iter().map(|object| object.found_in(&path, usual_chip)).collect(), errors)
    }
}
