//! Results on standard output, messages on standard error, and the exit status that they add up to.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;

use crate::{host, progress};

static FAILED: AtomicBool = AtomicBool::new(false);
static FAILED_CHECK: AtomicBool = AtomicBool::new(false);

/// Whether standard output is a terminal.
pub static TO_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());

/// Writes whole lines to standard output, at once.
pub fn print(lines: impl AsRef<[u8]>) -> anyhow::Result<()> {
    if let Some(host) = host::current() {
        return Ok(host.output(lines.as_ref())?);
    }
    let write = || {
        let mut stdout = io::stdout().lock();
        stdout.write_all(lines.as_ref()).and_then(|()| stdout.flush())
    };
    if *TO_TERMINAL { progress::suspend(write) } else { write() }.context("cannot write to standard output")
}

/// Reports a bad input. The run goes on, and ends with status 1.
pub fn error(message: impl Display) {
    if let Some(host) = host::current() {
        return host.error(printable(&format!("{message:#}")));
    }
    FAILED.store(true, Ordering::Relaxed);
    say("error", message);
}

/// Reports that a check which the user asked for has failed. Unless an input is bad, the run ends with status 3.
pub fn failed_check(message: impl Display) {
    if host::current().is_some() {
        return error(message);
    }
    FAILED_CHECK.store(true, Ordering::Relaxed);
    say("error", message);
}

/// Reports something that leaves the exit status as it is.
pub fn warning(message: impl Display) {
    match host::current() {
        Some(host) => host.warning(printable(&format!("{message:#}"))),
        None => say("warning", message),
    }
}

/// Reports what is wrong with a stream, as an error or a warning.
pub fn fault(stream: impl Display, fault: &sqtt::Fault) {
    if fault.is_error() {
        error(format_args!("{stream}: {fault}"));
    } else {
        warning(format_args!("{stream}: {fault}"));
    }
}

/// As [`error`], for a diagnostic that is already laid out and safe for a terminal.
pub fn diagnostic(text: impl Display) {
    if let Some(host) = host::current() {
        return host.error(text.to_string());
    }
    FAILED.store(true, Ordering::Relaxed);
    to_stderr(&format!("{text}\n"));
}

/// Ends a command. A closed pipe is no error: the reader has what it wanted.
pub fn exit_status(result: anyhow::Result<()>) -> u8 {
    progress::finish();
    if let Err(usage) = conclude(result) {
        usage.exit();
    }
    match [&FAILED, &FAILED_CHECK].map(|flag| flag.load(Ordering::Relaxed)) {
        [true, _] => 1,
        [false, true] => 3,
        [false, false] => 0,
    }
}

/// Reports the error that ended a command, unless it is one of usage.
pub fn conclude(result: anyhow::Result<()>) -> Result<(), clap::Error> {
    let Err(cause) = result else { return Ok(()) };
    match cause.downcast::<clap::Error>() {
        Ok(usage) => return Err(usage),
        Err(cause) if cause.chain().any(is_closed_pipe) => {}
        Err(cause) if cause.is::<sqtt::spec::SpecError>() => diagnostic(cause),
        Err(cause) => error(cause),
    }
    Ok(())
}

/// Wrong usage that only shows after parsing. Returned from a command, it ends the run with status 2.
pub fn usage(message: impl Display) -> anyhow::Error {
    let message = printable(&message.to_string());
    clap::Error::raw(clap::error::ErrorKind::InvalidValue, format!("{message}\n")).into()
}

/// `text` with its control characters escaped, so that a name cannot steer a terminal or break a line.
pub fn printable(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

fn is_closed_pipe(cause: &(dyn std::error::Error + 'static)) -> bool {
    cause.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn say(level: &str, message: impl Display) {
    // The alternate form adds an error's causes.
    to_stderr(&format!("sqtt: {level}: {}\n", printable(&format!("{message:#}"))));
}

/// Writes text that is already laid out and safe for a terminal to standard error.
pub fn to_stderr(text: &str) {
    if let Some(host) = host::current() {
        return host.warning(text.trim_end().to_owned());
    }
    // There is nowhere left to report a failure to.
    let _ = progress::suspend(|| io::stderr().write_all(text.as_bytes()));
}
