//! Demangles C++ symbols, in bounded time and memory.

mod cost;

use std::fmt::{self, Write};
use std::thread;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

use super::MAX_NAME;

/// Templates take about 10 levels each, and libraries of GPU kernels nest them far past the demangler's default.
const MAX_DEPTH: u32 = 512;
/// Room for that depth in an unoptimised build.
const STACK: usize = 32 << 20;
/// Without it, a plain name such as `f` would be read as a type.
const PREFIX: &[u8] = b"_Z";
/// The most work that one [`Demangler`] does, in bytes written and steps of parsing. A short symbol can stand for a vast
/// name, and a file can have any number of them.
const MAX_WORK: u64 = 128 << 20;

pub(super) fn is_mangled(symbol: &[u8]) -> bool {
    symbol.starts_with(PREFIX)
}

/// A C++ symbol as source code spells it.
pub(super) fn demangle(symbol: &[u8]) -> Option<String> {
    is_mangled(symbol).then(|| Demangler::lend(|demangler| demangler.demangle(symbol))?)?
}

/// Exists only on a thread whose stack is deep enough for the parser.
pub(super) struct Demangler {
    work_done: u64,
}

impl Demangler {
    /// Runs `work` on such a thread, which has ended when this returns. Starting it costs more than a name does.
    pub(super) fn lend<T: Send>(work: impl FnOnce(&mut Self) -> T + Send) -> Option<T> {
        let work = || work(&mut Self { work_done: 0 });
        thread::scope(|scope| thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).ok()?.join().ok())
    }

    pub(super) fn demangle(&mut self, symbol: &[u8]) -> Option<String> {
        let encoding = symbol.strip_prefix(PREFIX).filter(|_| self.work_done < MAX_WORK)?;
        self.work_done += cost::steps(encoding)?;
        let parsed = Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(MAX_DEPTH)).ok()?;
        let mut name = BoundedName(String::new());
        let written = parsed.structured_demangle(&mut name, &DemangleOptions::new().recursion_limit(MAX_DEPTH));
        self.work_done += name.0.len() as u64;
        written.ok().map(|()| name.0)
    }
}

/// Stops a symbol whose back references double its text again and again.
struct BoundedName(String);

impl Write for BoundedName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_NAME { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}
