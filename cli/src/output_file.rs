//! Writes an output file whole, or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use same_file::Handle;

use crate::report;

/// The file being written, for an interrupt to remove.
static UNFINISHED: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Has `fill` write a temporary file, which takes the name `path` once it is complete.
///
/// A `path` that is one of `inputs` under any name is wrong usage. Among `inputs`, `-` is standard input.
pub fn write(path: &Path, inputs: &[PathBuf], fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    if path.is_file() && is_among(path, inputs) {
        return Err(report::usage(format_args!("{} is an input; choose another name for the output", path.display())));
    }
    let fill = |file: &File| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        fill(&mut buffered)?;
        Ok(buffered.flush()?)
    };
    let written = match fs::metadata(path) {
        // A device or a pipe must stay what it is.
        Ok(existing) if !existing.is_file() => File::create(path).map_err(Into::into).and_then(|file| fill(&file)),
        // A symbolic link stays, too: its target is replaced.
        _ => replace(&fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()), fill),
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn is_among(path: &Path, inputs: &[PathBuf]) -> bool {
    let Ok(output) = Handle::from_path(path) else { return false };
    inputs.iter().any(|input| match input.to_str() {
        Some("-") => Handle::stdin().is_ok_and(|input| input == output),
        // Opening a pipe to identify it would disturb its writer.
        _ => input.is_file() && Handle::from_path(input).is_ok_and(|input| input == output),
    })
}

fn replace(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    #[cfg(unix)]
    clean_up_on_interrupt()?;
    let temporary = {
        let mut unfinished = UNFINISHED.lock().unwrap();
        // Made by hand so that it gets a new file's usual permissions.
        let create = |name: &Path| File::create_new(name);
        let temporary = tempfile::Builder::new().prefix(".sqtt-").make_in(path.parent().unwrap_or(path), create)?;
        *unfinished = Some(temporary.path().to_owned());
        temporary
    };
    fill(temporary.as_file())?;
    // Some file systems report a full disk only now.
    temporary.as_file().sync_all()?;
    temporary.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

#[cfg(unix)]
fn clean_up_on_interrupt() -> Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

    static STARTED: std::sync::Once = std::sync::Once::new();
    if STARTED.is_completed() {
        return Ok(());
    }
    // Once SIGXFSZ is caught, passing the file size limit is a failed write like any other.
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
    let watch = move || {
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            let unfinished = UNFINISHED.lock().unwrap();
            let _ = unfinished.as_ref().map(fs::remove_file);
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    STARTED.call_once(|| drop(std::thread::spawn(watch)));
    Ok(())
}
