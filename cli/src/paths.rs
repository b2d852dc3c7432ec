//! What a path on the command line stands for.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::report;

const EXTENSIONS: [&str; 3] = ["att", "rgp", "pkl"];

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The traces under a folder in natural order, with a message for each part that cannot be listed; or else the path.
pub fn expand(path: &Path) -> Vec<Result<PathBuf, String>> {
    if is_stdin(path) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let mut found = Vec::new();
    for entry in WalkDir::new(path).follow_links(true) {
        match entry {
            // A named pipe that nobody asked for by name could block for ever.
            Ok(entry) if entry.file_type().is_file() && is_trace(entry.path()) => found.push((entry.into_path(), None)),
            Ok(_) => {}
            Err(error) => {
                let place = error.path().unwrap_or(path);
                match error.io_error() {
                    None => report::warning(format_args!("{}: skipped a loop of symbolic links", place.display())),
                    Some(cause) if is_trace(place) || place.is_dir() => {
                        found.push((place.to_owned(), Some(format!("{}: {cause}", place.display()))));
                    }
                    Some(_) => {}
                }
            }
        }
    }
    if found.is_empty() {
        return vec![Err(format!("{}: this folder holds no trace (.{})", path.display(), EXTENSIONS.join(", .")))];
    }
    found.sort_by_cached_key(|(path, _)| path.iter().map(natural_key).collect::<Vec<_>>());
    found.into_iter().map(|(path, failure)| failure.map_or(Ok(path), Err)).collect()
}

fn is_trace(path: &Path) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// A piece of a name. A number of any size compares by its count of digits, and then by the digits.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece {
    Number(usize, Vec<u8>),
    Text(Vec<u8>),
}

/// Puts `se2` before `se10`. The name itself decides between `se2` and `se02`.
fn natural_key(name: &OsStr) -> (Vec<Piece>, std::ffi::OsString) {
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
