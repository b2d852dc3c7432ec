//! What a path on the command line stands for.

use std::path::{Path, PathBuf};

use sqtt::container::{Error, ErrorKind, find_traces};

use crate::report;

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The traces under a folder in natural order, with a message for each part that cannot be listed; or else the path.
pub fn expand(path: &Path) -> Vec<Result<PathBuf, String>> {
    expand_with(path, |folder| find_traces(folder))
}

/// As [`expand`], for the files that `find` looks for.
pub fn expand_with(path: &Path, find: fn(&Path) -> Vec<Result<PathBuf, Error>>) -> Vec<Result<PathBuf, String>> {
    if is_stdin(path) {
        return vec![Ok(path.to_owned())];
    }
    let sort_out = |found: Result<PathBuf, Error>| match found {
        Err(error) if matches!(error.kind(), ErrorKind::LinkLoop) => {
            report::warning(error);
            None
        }
        // Opening the file gives the same error again, and with it the run that lacks this engine.
        Err(error) if error.run().is_some() => Some(Ok(error.path().to_owned())),
        found => Some(found.map_err(|error| error.to_string())),
    };
    find(path).into_iter().filter_map(sort_out).collect()
}

/// The bytes of all `files`. With a pipe among them that is not known.
pub fn total_size<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Option<u64> {
    let size = |path: &PathBuf| match path.metadata() {
        _ if is_stdin(path) => None,
        Ok(file) => file.is_file().then_some(file.len()),
        Err(_) => Some(0),
    };
    files.into_iter().map(size).sum()
}
