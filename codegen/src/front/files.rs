//! Finds and reads spec files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::diagnostic::{Diagnostic, Sink};
use super::source::Source;

/// The largest spec, in bytes.
const MAX_SIZE: usize = 1 << 20;

/// The spec at `path`, which is named after its file. If there is none, that is reported.
pub(crate) fn read(path: &Path, sink: &Sink) -> Option<Source> {
    let text = read_text(path).map_err(|cause| unreadable(path, cause).report(sink)).ok()?;
    Some(Source::new(&stem(path), path.display().to_string(), &text))
}

fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_SIZE {
        return Err(io::Error::other("a spec is at most 1 MiB"));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        io::Error::other(format!("line {line} is not UTF-8; save the file in that encoding"))
    })
}

pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn unreadable(path: &Path, cause: io::Error) -> Diagnostic {
    Diagnostic::error(format!("{}: {cause}", path.display()))
}

/// The `.toml` files in `folder`, in natural order, but not the hidden ones that editors leave.
pub(crate) fn spec_files(folder: &Path, sink: &Sink) -> Vec<PathBuf> {
    // The folder of a bare file name is empty.
    let listing = fs::read_dir(folder.join(".")).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let entries = listing.map_err(|cause| unreadable(folder, cause).report(sink)).unwrap_or_default();
    let is_spec = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) && !stem(path).starts_with('.')
    };
    let mut paths: Vec<PathBuf> = entries.iter().map(|entry| folder.join(entry.file_name())).filter(is_spec).collect();
    paths.sort_by(|a, b| natord::compare(&stem(a), &stem(b)).then_with(|| a.cmp(b)));
    paths
}
