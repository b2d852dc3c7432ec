//! Shows runs on one HTML page, which needs no network and no server.
//!
//! The page is fixed markup, style and script, and one block of JSON whose shape `script/types.d.ts` gives. Nothing from
//! a trace goes anywhere but into that block, and the script only ever sets it as text.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use sqtt::{Findings, ReadOptions, Runs, container::Opener, page::Page};
//!
//! let mut page = Page::new();
//! for findings in Findings::read_with_waves(Runs::open(&Opener::new(), ["samples/matmul"]), &ReadOptions::new()) {
//!     page.add(findings?);
//! }
//! let mut html = Vec::new();
//! page.write(&mut html)?;
//! assert!(html.starts_with(b"<!doctype html>"));
//! # Ok(()) }
//! ```

mod comparison;
mod listing;
mod runs;
mod sources;
mod waves;

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::compare::{Comparison, Side};
use super::findings::{Findings, Sample};
use super::hotspots::Cause;
use super::words::{counted, grouped};
use listing::Listings;

const MARKUP: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
/// The script's modules, each after those that it imports from.
const MODULES: [&str; 10] = [
    include_str!("script/dom.js"),
    include_str!("script/model.js"),
    include_str!("script/state.js"),
    include_str!("script/scroller.js"),
    include_str!("script/overview.js"),
    include_str!("script/comparison.js"),
    include_str!("script/code.js"),
    include_str!("script/lanes.js"),
    include_str!("script/waves.js"),
    include_str!("script/main.js"),
];

/// The runs that a page is to show. Its size is bounded, and it says what it leaves out.
#[derive(Default)]
pub struct Page {
    runs: Vec<Findings>,
    runs_left_out: u64,
    /// The runs to compare with, and the page's own.
    sides: Option<(Side, Side)>,
    source_root: Option<PathBuf>,
}

impl Page {
    /// The most runs on a page, which are the first. A comparison covers all.
    pub const RUN_LIMIT: usize = 256;

    /// A page with no runs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also compares the runs that are added from here on with those `before`.
    #[must_use]
    pub fn against(self, before: Side) -> Self {
        Self { sides: Some((before, Side::new())), ..self }
    }

    /// Takes from `folder` the source files that their code objects do not hold. Nothing outside it is read.
    ///
    /// # Errors
    ///
    /// It is not a folder that can be read.
    pub fn set_source_root(&mut self, folder: impl AsRef<Path>) -> io::Result<()> {
        let folder = folder.as_ref().canonicalize()?;
        folder.read_dir()?;
        self.source_root = Some(folder);
        Ok(())
    }

    /// Adds a run. Its waves are drawn if it comes from [`Findings::read_with_waves`].
    pub fn add(&mut self, findings: Findings) {
        if let Some((_, own)) = &mut self.sides {
            own.add(&findings);
        }
        if self.runs.len() == Self::RUN_LIMIT {
            self.runs_left_out += 1;
            return;
        }
        self.runs.push(findings);
        Sample::thin(self.runs.iter_mut().map(|run| &mut run.sample));
    }

    /// How many runs it shows.
    pub fn runs(&self) -> usize {
        self.runs.len()
    }

    /// Writes the page. Gives what its maker should be warned of, a sentence each; the page says the same.
    ///
    /// # Errors
    ///
    /// `output` failed.
    pub fn write(&self, mut output: impl Write) -> io::Result<Vec<String>> {
        let (data, warnings) = self.data();
        // In JSON a `<` can only be in a string. Without one, nothing can end the element or open a comment.
        let data = data.to_string().replace('<', "\\u003c");
        let script = script();
        let mut rest = MARKUP;
        for (marker, content) in [("/* style */", STYLE), ("\"data goes here\"", &data), ("/* script */", &script)] {
            let (head, tail) = rest.split_once(marker).expect("the markup has its markers in order");
            output.write_all(head.as_bytes())?;
            output.write_all(content.as_bytes())?;
            rest = tail;
        }
        output.write_all(rest.as_bytes())?;
        Ok(warnings)
    }

    fn data(&self) -> (Value, Vec<String>) {
        let mut listings = Listings::new();
        let runs = runs::all(&self.runs, &mut listings);
        let (files, mut notes) = listings.sources.finish(self.source_root.as_deref());
        if self.runs_left_out > 0 {
            let rest = counted(self.runs_left_out, "more run");
            notes.push(format!(
                "The page shows the first {} runs, and leaves out {rest}.",
                grouped(Self::RUN_LIMIT as u64)
            ));
        }
        let compared = self.sides.as_ref().map(|(before, after)| (before, after, Comparison::of(before, after)));
        let cause = |cause: &Cause| json!({ "name": cause.name(), "description": cause.description() });
        let mut data = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "notes": notes,
            "causes": Vec::from_iter(Cause::ALL.iter().map(cause)),
            "sampleRule": waves::rule(),
            "comparison": compared.as_ref().map(|(before, after, found)| comparison::of(before, after, found)),
        });
        // The macro would copy these, and they are large.
        data["texts"] = listings.texts.finish();
        data["files"] = files;
        data["runs"] = runs;
        notes.extend(compared.into_iter().flat_map(|(_, _, comparison)| comparison.warnings));
        (data, notes)
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page").field("runs", &self.runs).finish_non_exhaustive()
    }
}

/// The modules as one. They then share a scope, and so do without their imports, each of which is one line.
fn script() -> String {
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    lines.filter(|line| !line.starts_with("import ")).collect()
}
