//! Keeps the library's imports going one way, as `docs/architecture.md` describes.

use std::fs;
use std::path::{Path, PathBuf};

/// A folder may import from those of its own line, and of the lines above it.
const LAYERS: &[&[&str]] = &[
    &["tables"],
    &["token", "kernel"],
    &["decode"],
    &["analysis"],
    &["bytes"],
    &["code"],
    &["container"],
    &["run"],
    &["report"],
    &["write"],
];

fn layer_of(folder: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&folder))
}

/// The paths in `source` that a file `depth` modules below `folder` must not use.
fn forbidden(folder: &str, depth: usize, source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod tests").next().unwrap();
    let mut found = Vec::new();
    for line in code.lines().map(|line| line.split("//").next().unwrap()) {
        // A macro's `$crate` is expanded in other people's code, which sees only the root.
        let line = line.replace("$crate::", "").replace(&"super::".repeat(depth + 1), "crate::");
        for path in line.split("crate::").skip(1) {
            let first: String = path.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
            if layer_of(&first).is_none_or(|used| used > layer_of(folder).unwrap()) {
                found.push(format!("crate::{path}"));
            }
        }
    }
    found
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[test]
fn a_folder_imports_only_from_those_above_it_and_never_through_the_root() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("scanner");
    let mut faults = Vec::new();
    for path in sources(&root).into_iter().filter(|path| *path != root.join("lib.rs")) {
        let parts: Vec<&str> = path.strip_prefix(&root).unwrap().iter().map(|part| part.to_str().unwrap()).collect();
        assert!(layer_of(parts[0]).is_some(), "{} is in no layer", path.display());
        let depth = parts.len() - 1 - usize::from(path.ends_with("mod.rs"));
        let source = fs::read_to_string(&path).unwrap();
        faults.extend(forbidden(parts[0], depth, &source).iter().map(|used| format!("{}: {used}", parts.join("/"))));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_check_tells_each_way_of_breaking_the_rule() {
    assert!(forbidden("decode", 1, "use crate::token::Token; // crate::run\nuse super::End;").is_empty());
    for line in ["use crate::run::Reading;", "use crate::{Arch};", "use crate::Arch;", "use super::super::run;"] {
        assert_eq!(forbidden("decode", 1, line).len(), 1, "{line}");
    }
}
