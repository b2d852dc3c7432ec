//! Starts the binary in a folder of the test's own, and takes its output apart.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

use crate::trace::Trace;

/// The commands that print rows.
pub const LISTINGS: [&str; 6] = ["scan", "tokens", "info", "dispatches", "events", "waves"];

pub struct Folder(TempDir);

impl Folder {
    /// A folder that holds `a.att`, the sample.
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("a.att", Trace::sample().bytes());
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = entries.collect();
        names.sort();
        names
    }

    pub fn command(&self, line: &str) -> Command {
        command(self.0.path(), line)
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    pub fn run_piped(&self, line: &str, input: &[u8]) -> Ran {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap().into()
        })
    }
}

/// `sqtt` with the words of `line`, to be run in `folder`.
pub fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sqtt"));
    command.current_dir(folder).args(line.split_whitespace());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!((self.status, &*self.err), (Some(0), ""));
        self
    }

    /// Checks the status, and that standard error has each of `words`.
    #[track_caller]
    pub fn ends(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.err);
        assert!(words.iter().all(|word| self.err.contains(word)), "expected {words:?} in {:?}", self.err);
        self
    }

    pub fn csv(&self) -> Vec<BTreeMap<String, String>> {
        csv::Reader::from_reader(self.out.as_bytes()).deserialize().map(Result::unwrap).collect()
    }

    /// The named columns of each CSV row, joined by spaces.
    pub fn cells(&self, columns: &str) -> Vec<String> {
        let pick = |row: &BTreeMap<_, String>| Vec::from_iter(columns.split(' ').map(|name| &*row[name])).join(" ");
        self.csv().iter().map(pick).collect()
    }

    pub fn json(&self) -> Vec<serde_json::Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
