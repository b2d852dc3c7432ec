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

/// A C++ symbol as source code spells it.
pub(super) fn demangle(symbol: &[u8]) -> Option<String> {
    // Without the prefix, a plain name such as `f` would be read as a type.
    let encoding = symbol.strip_prefix(b"_Z")?;
    let work = || {
        cost::check(encoding)?;
        let mut name = BoundedName(String::new());
        let parsed = Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(MAX_DEPTH)).ok()?;
        parsed.structured_demangle(&mut name, &DemangleOptions::new().recursion_limit(MAX_DEPTH)).ok()?;
        Some(name.0)
    };
    // The thread is only there for its stack, and has ended when this returns.
    thread::scope(|scope| thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).ok()?.join().ok()?)
}

/// Stops a symbol whose back references double its text again and again.
struct BoundedName(String);

impl Write for BoundedName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_NAME { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}
