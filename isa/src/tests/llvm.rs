//! Runs LLVM's programs, and reads the listings of `llvm-objdump`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io::Write};

use crate::Target;

pub const TRIPLE: &str = "-triple=amdgcn-amd-amdhsa";

/// Says that a test was skipped for want of `what`. In CI that is a failure.
pub fn skip(what: &str) {
    assert!(env::var_os("CI").is_none_or(|value| value != "true"), "CI needs {what}");
    // The test harness would hide `eprintln!`.
    _ = writeln!(std::io::stderr(), "skipped: this test needs {what}");
}

/// The folder that LLVM 22 is installed in.
pub struct Llvm(PathBuf);

/// One instruction of a listing.
pub struct Line {
    pub address: u64,
    pub bytes: Vec<u8>,
    /// Without comments.
    pub text: String,
    /// Whether LLVM found fault with an operand.
    pub has_complaint: bool,
    pub branch_target: Option<u64>,
}

impl Line {
    pub fn is_data(&self) -> bool {
        self.text.starts_with('.')
    }
}

impl Llvm {
    pub fn find() -> Option<Self> {
        let folder = env::var_os("SQTT_LLVM");
        if folder.is_none() {
            skip("SQTT_LLVM to name the folder of LLVM 22");
        }
        folder.map(|folder| Self(folder.into()))
    }

    /// The name by which LLVM 22 knows a target. It has dropped two early names of gfx942.
    pub fn cpu(target: Target) -> String {
        format!("-mcpu={}", if ["gfx940", "gfx941"].contains(&target.name()) { "gfx942" } else { target.name() })
    }

    /// Runs a program that writes a file.
    pub fn make(&self, program: &str, arguments: &[&str], input: &Path, output: &Path) {
        let mut command = Command::new(self.0.join("bin").join(program));
        let result = command.args(arguments).arg(input).arg("-o").arg(output).output().expect(program);
        assert!(result.status.success(), "{command:?}: {}", String::from_utf8_lossy(&result.stderr));
    }

    /// The bytes that each of `texts` assembles to. `None` for one that the assembler refuses.
    pub fn assemble(&self, target: Target, texts: &[&str]) -> Vec<Option<Vec<u8>>> {
        let mut source = tempfile::NamedTempFile::new().unwrap();
        for text in texts {
            writeln!(source, ".ident \"next\"\n{text}").unwrap();
        }
        let mut command = Command::new(self.0.join("bin/llvm-mc"));
        command.args([TRIPLE, &Self::cpu(target), "-show-encoding"]).arg(source.path());
        let listing = String::from_utf8(command.output().expect("llvm-mc").stdout).unwrap();
        let encoding = |part: &str| {
            let (bytes, _) = part.split_once("encoding: [")?.1.split_once(']')?;
            bytes.split(',').map(|byte| Some(hex(byte.strip_prefix("0x")?)? as u8)).collect()
        };
        let encodings = Vec::from_iter(listing.split("\"next\"").skip(1).map(encoding));
        assert_eq!(encodings.len(), texts.len(), "{command:?} stopped early");
        encodings
    }

    /// The instructions of each function in `object`, or `None` if LLVM crashes on them.
    pub fn functions(&self, target: Target, object: &Path) -> Option<Vec<Vec<Line>>> {
        let mut command = Command::new(self.0.join("bin/llvm-objdump"));
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command.args(["--disassemble", "--disassemble-zeroes", &format!("-{}", Self::cpu(target))]).arg(object);
        let result = command.output().expect("llvm-objdump");
        assert!(result.status.code()? == 0, "{command:?}: {}", String::from_utf8_lossy(&result.stderr));
        Some(functions(&String::from_utf8_lossy(&result.stdout)))
    }
}

fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

/// A heading such as `0000000000001600 <name>:`.
fn symbol(line: &str) -> Option<(&str, u64)> {
    let (address, name) = line.strip_suffix(">:")?.split_once(" <")?;
    Some((name, hex(address)?))
}

fn functions(listing: &str) -> Vec<Vec<Line>> {
    let symbols: HashMap<&str, u64> = listing.lines().filter_map(symbol).collect();
    let mut functions: Vec<Vec<Line>> = Vec::new();
    for text in listing.lines() {
        if symbol(text).is_some() {
            functions.push(Vec::new());
        } else if let Some(function) = functions.last_mut() {
            function.extend(line(text, &symbols));
        }
    }
    functions
}

/// Reads a line such as `s_branch 2 // 000000001600: BF820002 <name+0xc>`.
fn line(line: &str, symbols: &HashMap<&str, u64>) -> Option<Line> {
    let (text, comment) = line.split_once("// ")?;
    let (address, rest) = comment.split_once(": ")?;
    let mut bytes = Vec::new();
    for (digits, value) in rest.split(' ').map_while(|digits| Some((digits, hex(digits)?))) {
        bytes.extend(&value.to_le_bytes()[..digits.len() / 2]);
    }
    let branch_target = rest.strip_suffix('>').and_then(|rest| rest.split_once('<')).map(|(_, place)| {
        let (name, offset) = place.split_once("+0x").unwrap_or((place, "0"));
        Some(symbols.get(name)? + hex(offset)?)
    });
    let (text, has_complaint) = without_comments(text);
    let has_complaint = has_complaint || rest.contains(';');
    Some(Line { address: hex(address)?, bytes, text, has_complaint, branch_target: branch_target.flatten() })
}

/// Also says whether a comment is more than a register's full number, as in `v2 /*v770*/`.
fn without_comments(text: &str) -> (String, bool) {
    let mut parts = text.split("/*");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    let mut has_complaint = false;
    for (comment, after) in parts.filter_map(|part| part.split_once("*/")) {
        has_complaint |= !comment.starts_with('v') || comment.contains(' ');
        plain.truncate(plain.trim_end().len());
        plain.push_str(after);
    }
    (plain.trim().to_owned(), has_complaint)
}
