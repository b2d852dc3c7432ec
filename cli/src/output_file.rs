//! Writes an output file whole, or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use same_file::Handle;

use crate::report;

/// The most symbolic links that are followed, as on Linux.
const MAX_LINKS: usize = 40;

/// The file being written, for an interrupt to remove.
static UNFINISHED: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Has `fill` write a temporary file, which takes the name `path` once it is complete. `-` is standard output.
///
/// A `path` that is one of `inputs` under any name is wrong usage. Among `inputs`, `-` is standard input.
pub fn write(path: &Path, inputs: &[PathBuf], fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    let is_stdout = path.as_os_str() == "-";
    let name = if is_stdout { "to standard output".into() } else { path.display().to_string() };
    let existing = if is_stdout { Handle::stdout().ok() } else { regular_file(path) };
    if existing.as_ref().is_some_and(|output| is_among(output, inputs)) {
        return Err(report::usage(format_args!("{} is an input; choose another name for the output", path.display())));
    }
    let fill = |file: &File| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        fill(&mut buffered)?;
        Ok(buffered.flush()?)
    };
    let write = || match if is_stdout { Destination::Stdout } else { Destination::of(path)? } {
        Destination::Stdout => fill(Handle::stdout()?.as_file()),
        Destination::InPlace => fill(&File::options().append(true).open(path)?),
        Destination::Named(path) => replace(&path, fill),
    };
    write().with_context(|| format!("cannot write {name}"))
}

/// Opening a pipe to identify it would disturb its other end.
fn regular_file(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn is_among(output: &Handle, inputs: &[PathBuf]) -> bool {
    let handle = |input: &PathBuf| if input.as_os_str() == "-" { Handle::stdin().ok() } else { regular_file(input) };
    let is_regular = output.as_file().metadata().is_ok_and(|found| found.is_file());
    is_regular && inputs.iter().filter_map(handle).any(|input| input == *output)
}

enum Destination {
    Stdout,
    /// A device, a pipe, or a file that the shell has opened. It must stay what it is, and keep what it holds.
    InPlace,
    /// A file to be made or replaced.
    Named(PathBuf),
}

impl Destination {
    /// A symbolic link stays: it is its target that is written.
    fn of(path: &Path) -> Result<Self> {
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            if names_a_descriptor(&path) {
                return Ok(if path.ends_with("1") { Self::Stdout } else { Self::InPlace });
            }
            let Ok(target) = path.read_link() else {
                return Ok(if path.exists() && !path.is_file() { Self::InPlace } else { Self::Named(path) });
            };
            path = path.with_file_name("").join(target);
        }
        bail!("it leads through too many symbolic links")
    }
}

/// Whether `path` is like `/dev/fd/1`, which `/dev/stdout` links to.
fn names_a_descriptor(path: &Path) -> bool {
    let is_own_list = |folder: &Path| Path::new("/dev/fd").canonicalize().is_ok_and(|list| list == folder);
    path.parent().and_then(|folder| folder.canonicalize().ok()).is_some_and(|folder| is_own_list(&folder))
}

fn replace(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let permissions = path.metadata().ok().map(|old| old.permissions());
    if let Some(permissions) = &permissions {
        // Renaming asks only the folder, so it would replace a file that may not be written.
        if permissions.readonly() {
            bail!("it is read-only");
        }
        File::options().append(true).open(path)?;
    }
    #[cfg(unix)]
    clean_up_on_signals()?;
    let temporary = {
        let mut unfinished = UNFINISHED.lock().unwrap();
        // Made by hand so that it gets a new file's usual permissions.
        let create = |name: &Path| File::create_new(name);
        let temporary = tempfile::Builder::new().prefix(".sqtt-").make_in(path.parent().unwrap_or(path), create)?;
        *unfinished = Some(temporary.path().to_owned());
        temporary
    };
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    fill(temporary.as_file())?;
    // Some file systems report a full disk only here.
    temporary.as_file().sync_all()?;
    temporary.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

#[cfg(unix)]
fn clean_up_on_signals() -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

    static STARTED: std::sync::Once = std::sync::Once::new();
    if STARTED.is_completed() {
        return Ok(());
    }
    // `nohup` and a shell's background jobs ignore some, and rely on their staying ignored.
    let ending = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
    // Once SIGXFSZ is caught, passing the file size limit is a failed write like any other.
    let mut signals = signal_hook::iterator::Signals::new(ending.chain([SIGXFSZ]))?;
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

#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: a `sigaction` holds only integers and optional pointers, so zeros are a valid one.
    let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
    // SAFETY: with a null new action, the call only writes the current one to `action`, which is ours.
    let status = unsafe { libc::sigaction(signal, std::ptr::null(), &mut action) };
    status == 0 && action.sa_sigaction == libc::SIG_IGN
}
