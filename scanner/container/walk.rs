//! Finds the traces under a folder.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Error, ErrorKind};
use crate::bytes::unpacked_name;

pub(super) const TRACES: &[&str] = &["att", "rgp", "pkl"];
#[cfg(feature = "disasm")]
const CODE: &[&str] = &["out", "co", "hsaco", "hipfb", "rgp", "pkl"];

/// The trace files under the folder `path`, with `se2` before `se10`, and an error for each part that cannot be listed.
/// Any other path stands for itself.
///
/// A trace's name ends in `.att`, `.rgp` or `.pkl`, which `.gz` or `.zst` may follow. Symbolic links are followed.
pub fn find_traces(path: impl AsRef<Path>) -> Vec<Result<PathBuf, Error>> {
    find(path.as_ref(), TRACES, ErrorKind::NoTraces)
}

/// As [`find_traces`], for the files that hold code: `.out`, `.co`, `.hsaco`, `.hipfb`, `.rgp` and `.pkl`.
#[cfg(feature = "disasm")]
pub fn find_code(path: impl AsRef<Path>) -> Vec<Result<PathBuf, Error>> {
    let none = format!("this folder holds no code object (.{})", CODE.join(", ."));
    find(path.as_ref(), CODE, ErrorKind::OtherFormat(none))
}

fn find(path: &Path, extensions: &'static [&'static str], if_none: ErrorKind) -> Vec<Result<PathBuf, Error>> {
    if !path.is_dir() {
        return vec![Ok(path.into())];
    }
    let mut walk = Walk { extensions, ..Walk::default() };
    walk.folder(path);
    if walk.found.iter().all(|found| found.as_ref().is_err_and(Error::is_link_loop)) {
        walk.found.push(Err(Error::new(path, if_none)));
    }
    walk.found
}

#[derive(Default)]
struct Walk {
    extensions: &'static [&'static str],
    found: Vec<Result<PathBuf, Error>>,
    /// The real paths of the folders that are being listed.
    ancestors: Vec<PathBuf>,
}

impl Walk {
    fn folder(&mut self, path: &Path) {
        if let Err(kind) = self.list(path) {
            self.found.push(Err(Error::new(path, kind)));
        }
    }

    fn list(&mut self, folder: &Path) -> Result<(), ErrorKind> {
        let real = folder.canonicalize()?;
        if self.ancestors.contains(&real) {
            return Err(ErrorKind::LinkLoop);
        }
        let mut entries: Vec<fs::DirEntry> = folder.read_dir()?.collect::<io::Result<_>>()?;
        entries.sort_by_cached_key(|entry| natural_key(&entry.file_name()));
        // An open entry keeps its folder open.
        let entries: Vec<_> = entries.into_iter().map(|entry| (entry.path(), entry.file_type())).collect();
        self.ancestors.push(real);
        for (path, own_type) in entries {
            let followed = || Ok(path.metadata()?.file_type());
            match own_type.and_then(|own| if own.is_symlink() { followed() } else { Ok(own) }) {
                Ok(kind) if kind.is_dir() => self.folder(&path),
                // A named pipe that nobody asked for by name could block for ever.
                Ok(kind) if kind.is_file() && has_extension(&path, self.extensions) => self.found.push(Ok(path)),
                Err(cause) if has_extension(&path, self.extensions) => {
                    self.found.push(Err(Error::of_file(&path, cause.into())))
                }
                _ => {}
            }
        }
        self.ancestors.pop();
        Ok(())
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    // macOS keeps a file's attributes in `._NAME`.
    let is_attributes = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    let name = unpacked_name(path).unwrap_or_else(|| path.into());
    let is_known = |extension: &OsStr| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known));
    !is_attributes && name.extension().is_some_and(is_known)
}

/// A piece of a name. A number of any size compares by its count of digits, and then by the digits.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece {
    Number(usize, Vec<u8>),
    Text(Vec<u8>),
}

/// Puts `se2` before `se10`. The name itself decides between `se2` and `se02`.
fn natural_key(name: &OsStr) -> (Vec<Piece>, OsString) {
    let runs = name.as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let piece = |run: &[u8]| {
        if !run[0].is_ascii_digit() {
            return Piece::Text(run.to_owned());
        }
        let digits: Vec<u8> = run.iter().copied().skip_while(|&digit| digit == b'0').collect();
        Piece::Number(digits.len(), digits)
    };
    (runs.map(piece).collect(), name.to_owned())
}
