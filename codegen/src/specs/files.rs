//! Spec files in folders.

use std::fs;
use std::path::{Path, PathBuf};

use crate::front::diagnostic::{Diagnostic, Sink};

pub(super) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn unreadable(path: &Path, cause: std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("{}: {cause}", path.display()))
}

/// The `.toml` files in `folder`, in natural order, but not the hidden ones that editors leave.
pub(super) fn spec_files(folder: &Path, sink: &Sink) -> Vec<PathBuf> {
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
