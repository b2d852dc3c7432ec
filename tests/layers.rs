//! Keeps the imports of the library and of the generator going one way, as `docs/architecture.md` describes.

use std::fs;
use std::path::{Path, PathBuf};

/// A folder may import from those of its own line, and of the lines above it.
type Layers = &'static [&'static [&'static str]];

const GENERATOR: Layers = &[
    &["front"],
    &["names"],
    &["model"],
    &["resolve"],
    &["check"],
    &["tables"],
    &["specs"],
    &["render"],
    &["emit"],
    &["isa"],
];

const LIBRARY: Layers = &[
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
    &["spec"],
];

fn layer_of(layers: Layers, folder: &str) -> Option<usize> {
    layers.iter().position(|layer| layer.contains(&folder))
}

/// The paths in `source` that a file `depth` modules below `folder` must not use.
fn forbidden(layers: Layers, folder: &str, depth: usize, source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod tests").next().unwrap();
    let mut found = Vec::new();
    for line in code.lines().map(|line| line.split("//").next().unwrap()) {
        // A string may hold code that a generator writes for another crate.
        let line = line.split('"').next().unwrap();
        // A macro's `$crate` is expanded in other people's code, which sees only the root.
        let line = line.replace("$crate::", "").replace(&"super::".repeat(depth + 1), "crate::");
        for path in line.split("crate::").skip(1) {
            let first: String = path.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
            if layer_of(layers, &first).is_none_or(|used| used > layer_of(layers, folder).unwrap()) {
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
    check(LIBRARY, "scanner");
}

#[test]
fn a_pass_of_the_generator_imports_only_from_earlier_ones() {
    check(GENERATOR, "codegen/src");
}

fn check(layers: Layers, root: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(root);
    let mut faults = Vec::new();
    for path in sources(&root).into_iter().filter(|path| *path != root.join("lib.rs")) {
        let parts: Vec<&str> = path.strip_prefix(&root).unwrap().iter().map(|part| part.to_str().unwrap()).collect();
        let folder = parts[0].trim_end_matches(".rs");
        assert!(layer_of(layers, folder).is_some(), "{} is in no layer", path.display());
        let depth = parts.len() - 1 - usize::from(path.ends_with("mod.rs"));
        let source = fs::read_to_string(&path).unwrap();
        faults.extend(
            forbidden(layers, folder, depth, &source).iter().map(|used| format!("{}: {used}", parts.join("/"))),
        );
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_check_tells_each_way_of_breaking_the_rule() {
    assert!(forbidden(LIBRARY, "decode", 1, "use crate::token::Token; // crate::run\nuse super::End;").is_empty());
    for line in ["use crate::run::Reading;", "use crate::{Arch};", "use crate::Arch;", "use super::super::run;"] {
        assert_eq!(forbidden(LIBRARY, "decode", 1, line).len(), 1, "{line}");
    }
}
