//! What the command line and the environment ask the benchmark for.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const SECTIONS: [&str; 7] = ["long", "baseline", "printing", "large", "files", "disasm", "page"];
pub const GENERATIONS: [&str; 3] = ["gfx9", "gfx12", "mi400"];
pub const COMMANDS: [&str; 10] =
    ["info", "scan", "dispatches", "waves", "events", "summary", "hotspots", "tokens", "timeline", "cut"];

pub struct Options {
    words: Vec<String>,
    /// The binary under test.
    pub binary: PathBuf,
    /// An earlier binary to time it beside.
    pub baseline: Option<PathBuf>,
    /// The size of the long traces.
    pub mebibytes: u64,
}

impl Options {
    pub fn read() -> Self {
        // Cargo adds `--bench`.
        let words: Vec<String> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
        let known = [&SECTIONS[..], &GENERATIONS, &COMMANDS, &["quick"]].concat();
        for word in &words {
            assert!(known.contains(&word.as_str()), "{word:?} is not one of {}", known.join(", "));
        }
        let mebibytes = match env::var("SQTT_BENCH_MIB") {
            Ok(size) => size.parse().expect("SQTT_BENCH_MIB is a whole number"),
            Err(_) if words.iter().any(|word| word == "quick") => 128,
            Err(_) => 1024,
        };
        let binary = binary_in("SQTT_BENCH_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_sqtt").into());
        Self { words, binary, baseline: binary_in("SQTT_BENCH_BASELINE"), mebibytes }
    }

    /// Whether the command line names `item`, or names none of its `group`.
    pub fn wants(&self, item: &str, group: &[&str]) -> bool {
        self.names(item) || !group.iter().any(|other| self.names(other))
    }

    /// As [`wants`](Self::wants), but `quick` leaves out the sections that it does not shorten.
    pub fn wants_section(&self, section: &str) -> bool {
        let shortened = ["long", "baseline"].contains(&section);
        self.names(section) || (self.wants(section, &SECTIONS) && (shortened || !self.names("quick")))
    }

    fn names(&self, item: &str) -> bool {
        self.words.iter().any(|word| word == item)
    }
}

/// Cargo runs a benchmark in its package's folder, so a relative path is taken from the checkout's root.
fn binary_in(variable: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(env::var_os(variable)?);
    assert!(path.is_file(), "{variable}: there is no {}", path.display());
    Some(path)
}

/// `binary WORDS... path`, with its output thrown away.
pub fn command(binary: &Path, words: &str, path: &Path) -> Command {
    let mut command = Command::new(binary);
    command.args(words.split(' ')).arg(path).stdout(Stdio::null());
    command
}

pub fn has_command(binary: &Path, name: &str) -> bool {
    Command::new(binary).args([name, "--help"]).output().is_ok_and(|output| output.status.success())
}
