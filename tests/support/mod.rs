//! Finds what some tests need from outside the repository.

use std::io::Write;
use std::path::{Path, PathBuf};

/// The folder of real traces and reference answers that lies beside the checkout.
///
/// Without it, this reports the calling test as skipped, or fails it when `CI=true`.
pub fn shared() -> Option<PathBuf> {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let checkout = package.ancestors().find(|folder| folder.join("specs").is_dir()).unwrap_or(package);
    let shared = checkout.join("../shared");
    if shared.join("traces").is_dir() {
        return Some(shared);
    }
    skip("the real traces are not beside the checkout");
    None
}

/// Reports the calling test as skipped, or fails it when `CI=true`.
pub fn skip(reason: &str) {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{reason}, and CI=true allows no skipped test");
    // Straight to the stream: the test harness would swallow `eprintln!`.
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    std::io::stderr().write_all(format!("SKIPPED {test}: {reason}\n").as_bytes()).unwrap();
}
