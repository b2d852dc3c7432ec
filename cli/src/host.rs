//! Runs a command inside another program, which takes its results and messages in place of the terminal.
//!
//! The command gets threads of its own, and each of them knows the host. So commands need not pass it around, and
//! several can run at once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::sync::Arc;

use clap::{CommandFactory, FromArgMatches};

use crate::{Command, report};

/// What the cells of a column hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellType {
    /// A count, a position or a time, which 63 bits hold in any sound trace.
    Integer,
    /// An address, an id or another value that may use all 64 bits.
    Bits,
    /// 0 or 1.
    Flag,
    /// A [`Host::text_number`].
    Text,
}

/// Takes what a command would print. An error from any method ends the command.
pub trait Host: Send + Sync {
    /// Says that the output is rows with these columns. `--format csv` asks for that.
    fn columns(&self, columns: &[(&'static str, CellType)]) -> io::Result<()>;

    /// Takes whole lines of text or, after [`columns`](Self::columns), whole rows.
    ///
    /// A row is a native 64-bit word for each column, and then one with a bit for each column whose cell is empty.
    fn output(&self, bytes: &[u8]) -> io::Result<()>;

    /// The number that stands for `text` in rows, which is the same every time.
    fn text_number(&self, text: &str) -> u64;

    /// Takes a message that leaves the results valid.
    fn warning(&self, message: String);

    /// Takes a message about a bad input. The command goes on with the others.
    fn error(&self, message: String);

    /// Is called as traces are read, so that a command with no output yet can be ended.
    fn check(&self) -> io::Result<()>;
}

/// A thread's host, with the numbers that it has given to this thread.
struct Hosted {
    host: Arc<dyn Host>,
    text_numbers: HashMap<Box<str>, u64>,
}

thread_local! {
    static HOSTED: RefCell<Option<Hosted>> = const { RefCell::new(None) };
}

/// Runs a command that reads traces, and returns when it has ended. The first argument is its name, such as `waves`.
///
/// # Errors
///
/// Why the arguments are wrong.
pub fn run(arguments: impl IntoIterator<Item = OsString>, host: Arc<dyn Host>) -> Result<(), String> {
    let matches = Command::command().no_binary_name(true).try_get_matches_from(arguments).map_err(cause_of)?;
    let command = Command::from_arg_matches(&matches).map_err(cause_of)?;
    let threads = matches.subcommand().and_then(|(_, options)| options.try_get_one::<u16>("threads").ok()?.copied());
    let for_threads = host.clone();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).start_handler(move |_| {
        HOSTED.set(Some(Hosted { host: for_threads.clone(), text_numbers: HashMap::new() }));
    });
    match pool.build() {
        Ok(pool) => pool.install(|| report::conclude(crate::run(command))).map_err(cause_of)?,
        Err(cause) => host.error(format!("cannot start the threads: {cause}")),
    }
    Ok(())
}

/// The first paragraph of the error. The rest is advice for a shell.
fn cause_of(error: clap::Error) -> String {
    let rendered = error.to_string();
    let cause = rendered.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Vec::from_iter(cause.lines().map(str::trim)).join(" ")
}

/// The host of the command that this thread works for.
pub(crate) fn current() -> Option<Arc<dyn Host>> {
    HOSTED.with_borrow(|hosted| Some(hosted.as_ref()?.host.clone()))
}

/// As [`Host::text_number`]. Each thread remembers the answers, so that rows do not contend for the host.
pub(crate) fn text_number(text: &str) -> u64 {
    HOSTED.with_borrow_mut(|hosted| {
        let Hosted { host, text_numbers } = hosted.as_mut().expect("rows are written on the command's own threads");
        text_numbers
            .get(text)
            .copied()
            .unwrap_or_else(|| *text_numbers.entry(text.into()).or_insert(host.text_number(text)))
    })
}
