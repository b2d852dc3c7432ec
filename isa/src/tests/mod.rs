//! The tests that need the tables, from which they make up words, and those that share LLVM's tools with them.

mod compiled;
mod llvm;
mod made_up;
mod tables;
mod tally;
mod words;

use std::env;

use rayon::prelude::*;

use crate::Target;

/// Fails unless every target passes, or every one that `SQTT_TARGETS` lists.
fn check_targets(passes: impl Fn(Target) -> bool + Sync) {
    let targets: Vec<Target> = match env::var("SQTT_TARGETS") {
        Ok(names) => names.split(',').map(|name| Target::by_name(name).expect("a target")).collect(),
        Err(_) => Target::all().collect(),
    };
    let failed: Vec<Target> = targets.into_par_iter().filter(|&target| !passes(target)).collect();
    assert!(failed.is_empty(), "these differ from LLVM: {failed:?}");
}
