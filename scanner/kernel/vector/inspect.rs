//! The tables that the x86 backends derive from a generation, for the snapshots that pin them.

use super::lookup::Lookup;
use super::machine::{RUN_AGAIN, with_equal_halves, without_marks};
use super::{avx2_deltas, avx512_deltas};
use crate::kernel::rules::Formula;
use crate::kernel::steps::{OPEN, table};
use crate::tables::layout::Layout;

/// What the backends index for one generation.
pub struct BackendTables {
    /// The framing machine's tables.
    pub steps: Vec<StepTable>,
    /// Each slower way of handling a token, and by key whether it is taken.
    pub slow_paths: Vec<(&'static str, [bool; 256])>,
}

/// One table of the framing machine.
pub struct StepTable {
    /// What it is for.
    pub name: &'static str,
    /// The step for each key.
    pub entries: [u8; 256],
    /// The pairs of shuffles that a lookup takes with 16-entry shuffles, beside the first shuffle.
    pub terms: usize,
    /// The entries repeat after this many, which sets the permutes that a lookup takes with AVX-512.
    pub period: usize,
}

impl BackendTables {
    /// Derives them by the functions that the backends use at compile time.
    pub fn new(layout: &Layout) -> Self {
        let scan = table(layout, false, false);
        let decode = table(layout, true, false);
        let quick_scan = with_equal_halves(scan, scan);
        let quick_decode = with_equal_halves(decode, scan);
        let steps = [
            ("scan without marks", without_marks(quick_scan)),
            ("quick scan", quick_scan),
            ("full scan", scan),
            ("full scan in a continuation", table(layout, false, true)),
            ("quick decode", quick_decode),
            ("full decode", decode),
            ("full decode in a continuation", table(layout, true, true)),
        ];
        let steps = steps.map(|(name, entries)| {
            let lookup = Lookup::new(entries);
            StepTable { name, entries, terms: lookup.term_count, period: lookup.flat.period }
        });
        let formula = Formula::new(layout);
        let slow_paths = [
            ("full machine", quick_decode.map(|step| step & (RUN_AGAIN | OPEN) != 0)),
            ("scalar time on avx2", avx2_deltas::irregular_keys(layout, &formula)),
            ("scalar time on avx512", avx512_deltas::irregular_keys(layout, &formula)),
        ];
        Self { steps: steps.into(), slow_paths: slow_paths.into() }
    }
}
