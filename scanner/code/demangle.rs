//! Demangles C++ symbols, in bounded time and memory.

use std::fmt::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// The most bytes in a name, mangled or not.
pub(crate) const MAX_NAME: usize = 64 << 10;
/// Templates take about 10 levels each, and libraries of GPU kernels nest them far past the demangler's default.
const MAX_DEPTH: u32 = 512;
/// Room for that depth in an unoptimised build.
const STACK: usize = 32 << 20;
/// Real symbols take microseconds.
const DEADLINE: Duration = Duration::from_secs(2);

/// A C++ symbol as source code spells it, and any other as it is.
pub(crate) fn demangle(symbol: &[u8]) -> Arc<str> {
    // Without the prefix, a plain name such as `f` would be read as a type.
    let demangled = symbol.starts_with(b"_Z").then(|| within_deadline(symbol.to_vec())).flatten();
    demangled.map_or_else(|| String::from_utf8_lossy(symbol).into(), Arc::from)
}

/// The parser backtracks and cannot be stopped, and a crafted symbol of 100 bytes keeps it busy for days. So it gets a
/// thread that can be left behind, and after that has happened once, no other.
fn within_deadline(symbol: Vec<u8>) -> Option<String> {
    static LEFT_BEHIND: AtomicBool = AtomicBool::new(false);
    if LEFT_BEHIND.load(Ordering::Relaxed) {
        return None;
    }
    let (sender, receiver) = mpsc::channel();
    let work = move || {
        let mut name = BoundedName(String::new());
        let parsed = Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(MAX_DEPTH)).ok()?;
        parsed.structured_demangle(&mut name, &DemangleOptions::new().recursion_limit(MAX_DEPTH)).ok()?;
        sender.send(name.0).ok()
    };
    thread::Builder::new().stack_size(STACK).spawn(work).ok()?;
    let answer = receiver.recv_timeout(DEADLINE);
    LEFT_BEHIND.fetch_or(answer == Err(RecvTimeoutError::Timeout), Ordering::Relaxed);
    answer.ok()
}

/// Stops a symbol whose back references double its text again and again.
struct BoundedName(String);

impl Write for BoundedName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_NAME { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}
