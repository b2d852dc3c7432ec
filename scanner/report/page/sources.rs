//! The source files on a page. Their text comes from their code object or from under one folder, and nowhere else.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use crate::code::{SourceFile, SourceLine};
use crate::report::words::counted;

/// The most source text on a page.
const MOST_MEBIBYTES: usize = 4;
/// The most folders of a recorded path that are looked for under the root.
const DEPTH: usize = 64;

/// The files that listings name, in the order in which they first do.
#[derive(Default)]
pub(super) struct Sources {
    files: Vec<Named>,
    /// By path. Two code objects can hold different text under one.
    numbers: HashMap<String, Vec<usize>>,
}

struct Named {
    file: Arc<SourceFile>,
    last_line: u32,
}

/// The text of a file, and where under the root it was found unless it is embedded.
struct Found {
    text: String,
    under_root: Option<String>,
}

impl Sources {
    /// The number of the line's file.
    pub(super) fn number(&mut self, line: &SourceLine) -> usize {
        let file = line.file();
        let known = self.numbers.entry(file.path().into()).or_default();
        let is_same = |other: &Arc<SourceFile>| Arc::ptr_eq(other, file) || other.text() == file.text();
        let number = known.iter().copied().find(|&number| is_same(&self.files[number].file)).unwrap_or_else(|| {
            known.push(self.files.len());
            self.files.push(Named { file: file.clone(), last_line: 0 });
            self.files.len() - 1
        });
        let named = &mut self.files[number];
        // The next line is likely of this very file, and then its text need not be compared again.
        named.file = file.clone();
        named.last_line = named.last_line.max(line.line());
        number
    }

    /// The files with the text that there is room for, and warnings. `root` is canonical.
    pub(super) fn finish(self, root: Option<&Path>) -> (Value, Vec<String>) {
        let mut warnings = Vec::new();
        let mut room = MOST_MEBIBYTES << 20;
        let mut sought = 0;
        let mut missing = 0;
        let mut values = Vec::new();
        for named in &self.files {
            let path = named.file.path();
            let found = match (named.file.text(), root) {
                (Some(text), _) if text.len() > room => Err(too_long()),
                (Some(text), _) => Ok(Some(Found { text: text.into(), under_root: None })),
                (None, Some(root)) => {
                    sought += 1;
                    locate(root, path).map(|file| read(root, &file, named.last_line, room)).transpose()
                }
                (None, None) => Ok(None),
            };
            missing += u64::from(matches!(found, Ok(None)));
            let found = found.unwrap_or_else(|reason| {
                warnings.push(format!("The source of {path} is left out: {reason}."));
                None
            });
            room = room.saturating_sub(found.as_ref().map_or(0, |found| found.text.len()));
            let (text, under_root) = found.map_or((None, None), |found| (Some(found.text), found.under_root));
            values.push(json!({ "path": path, "text": text, "underRoot": under_root }));
        }
        if sought > 0 && missing == sought {
            warnings.push(format!("The source root has none of the {} that the code names.", counted(sought, "file")));
        }
        (values.into(), warnings)
    }
}

fn too_long() -> String {
    format!("a page holds at most {MOST_MEBIBYTES} MiB of source")
}

/// The file under `root` that has the longest end of `recorded`, a path of another machine, as its own path.
fn locate(root: &Path, recorded: &str) -> Option<PathBuf> {
    let parts = Vec::from_iter(recorded.split(['/', '\\']).filter(|part| !part.is_empty()));
    let mut endings = (parts.len().saturating_sub(DEPTH)..parts.len()).map(|first| PathBuf::from_iter(&parts[first..]));
    // A `..` or a symbolic link can lead out of the root, which shows once the path is canonical.
    endings.find_map(|ending| {
        root.join(ending).canonicalize().ok().filter(|file| file.starts_with(root) && file.is_file())
    })
}

fn read(root: &Path, file: &Path, last_line: u32, room: usize) -> Result<Found, String> {
    let name = file.strip_prefix(root).unwrap_or(file).display().to_string();
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|file| file.take(room as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| format!("{name} cannot be read: {error}"))? > room {
        return Err(too_long());
    }
    if bytes.contains(&0) {
        return Err(format!("{name} is not UTF-8 text"));
    }
    let text = String::from_utf8_lossy(&bytes);
    if text.lines().count() < last_line as usize {
        return Err(format!("{name} has no line {last_line}, so it is not what was compiled"));
    }
    Ok(Found { text: text.trim_start_matches('\u{feff}').into(), under_root: Some(name) })
}
