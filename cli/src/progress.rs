//! The progress bar, which shows on a terminal once a run has lasted a second.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::{host, paths};

const DELAY: Duration = Duration::from_secs(1);

static BAR: OnceLock<ProgressBar> = OnceLock::new();

/// Starts counting toward the size of `files`. With a pipe among them the end is not known.
pub fn start<'a>(files: impl Iterator<Item = &'a PathBuf>) {
    if !io::stderr().is_terminal() || host::current().is_some() {
        return;
    }
    let total = paths::total_size(files);
    let template = match total {
        Some(_) => "{wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left",
        None => "{spinner} {bytes}, {bytes_per_sec}",
    };
    let style = ProgressStyle::with_template(template).expect("the templates are well formed");
    BAR.get_or_init(|| ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden()).with_style(style));
}

/// Takes the bar off the terminal while `write` puts whole lines on it.
pub fn suspend<T>(write: impl FnOnce() -> T) -> T {
    match BAR.get() {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

/// Takes the bar off the terminal for good.
pub fn finish() {
    if let Some(bar) = BAR.get() {
        bar.finish_and_clear();
    }
}

/// Moves the bar on by the bytes that have been read.
pub fn advance(bytes: u64) {
    if let Some(bar) = BAR.get() {
        static SHOWN: std::sync::Once = std::sync::Once::new();
        if bar.elapsed() >= DELAY {
            SHOWN.call_once(|| bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        bar.inc(bytes);
    }
}

/// A reader whose bytes move the bar.
pub struct Counted<R>(pub R);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&len| advance(len as u64))
    }
}
