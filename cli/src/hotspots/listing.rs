//! All of a kernel's code, with its figures, source lines and loops.

use std::fmt::{self, Formatter};

use sqtt::code::{Listing, SourceLine};
use sqtt::hotspots::{HotInstruction, KernelHotspots, Totals};

use super::table::{FileNames, describe_loop, source_text};
use super::words;
use crate::report::printable;
use crate::text::{self, grouped};

/// A bar of this width is the kernel's costliest instruction.
const BAR_WIDTH: usize = 8;
/// The most loops that are drawn around an instruction.
const DEEPEST: usize = 12;
const HEADINGS: [&str; 4] = ["hits", "latency", "stall", "idle"];

pub fn write(f: &mut Formatter<'_>, kernel: &KernelHotspots, files: &FileNames) -> fmt::Result {
    let most = |figure: usize| kernel.instructions.iter().map(|hit| figures(hit.totals)[figure]).max().unwrap_or(0);
    let layout = Layout {
        kernel,
        files,
        widths: std::array::from_fn(|figure| grouped(most(figure)).len().max(HEADINGS[figure].len())),
        greatest_cost: kernel.instructions.iter().map(|hit| hit.totals.cost()).max().unwrap_or(0).max(1),
    };
    kernel.functions().try_for_each(|(listing, hit)| layout.write_function(f, listing, hit))
}

fn figures(totals: Totals) -> [u64; 4] {
    [totals.hits, totals.latency, totals.stall, totals.idle]
}

struct Layout<'a> {
    kernel: &'a KernelHotspots,
    files: &'a FileNames<'a>,
    widths: [usize; 4],
    greatest_cost: u64,
}

impl Layout<'_> {
    fn write_function(&self, f: &mut Formatter<'_>, listing: &Listing, hit: &[HotInstruction]) -> fmt::Result {
        let name = listing.name().map_or("code".into(), |name| printable(&sqtt::shortened(name.name(), 80)));
        let address_width = format!("{:#x}", listing.addresses().end).len().max("address".len());
        writeln!(f, "\n{}  {:>address_width$}  {name}", self.margin("share", "", HEADINGS), "address")?;
        let blank = format!("{}  {:address_width$}", self.margin("", "", [""; 4]), "");

        let mut hit = hit.iter().peekable();
        let mut shown: Option<&SourceLine> = None;
        let mut depth_before = 0;
        for (index, row) in listing.rows().iter().enumerate() {
            let here = hit.next_if(|instruction| instruction.site.address() == row.address());
            // What has no record of its own is drawn in the loops that are on both sides of it.
            let depth =
                here.map_or(hit.peek().map_or(0, |next| self.depth(next).min(depth_before)), |here| self.depth(here));
            depth_before = depth;
            let innermost = here.and_then(|here| here.in_loop).map(|innermost| &self.kernel.loops[innermost]);
            if let Some(headed) =
                innermost.filter(|found| self.kernel.instructions[found.head].site.address() == row.address())
            {
                let share = words::percent(headed.totals.cost(), self.kernel.totals.cost());
                let about = describe_loop(self.kernel, headed);
                writeln!(f, "{blank}  {}┌ loop: {about}; {share} of the time", gutter(depth - 1))?;
            }
            let source = listing.source(index);
            if let Some(line) = source.filter(|_| source != shown) {
                let comment = format!("{}  {}", self.files.name(line), source_text(line));
                writeln!(f, "{blank}  {}; {}", gutter(depth), comment.trim_end())?;
            }
            shown = source;

            let margin = here.map_or_else(|| self.margin("", "", [""; 4]), |here| self.margin_of(here.totals));
            let address = format!("{:#x}", row.address());
            write!(f, "{margin}  {address:>address_width$}  {}{}", gutter(depth), printable(&row.to_string()))?;
            if let Some(target) = row.branch_target() {
                write!(f, "  ; to {target:#x}")?;
            }
            here.iter().try_for_each(|here| self.write_remarks(f, here))?;
            writeln!(f)?;
        }
        Ok(())
    }

    fn write_remarks(&self, f: &mut Formatter<'_>, instruction: &HotInstruction) -> fmt::Result {
        if instruction.taken > 0 {
            write!(f, ", taken {}", text::times(instruction.taken))?;
        }
        for (index, waited) in instruction.waited_for.iter().enumerate() {
            let lead = if index == 0 { "  ; for" } else { "" };
            write!(f, "{lead} {:#x}", self.kernel.instructions[waited.instruction].site.address())?;
        }
        Ok(())
    }

    /// How many loops an instruction is in.
    fn depth(&self, instruction: &HotInstruction) -> usize {
        instruction.in_loop.map_or(0, |innermost| self.kernel.loops[innermost].depth + 1)
    }

    fn margin_of(&self, totals: Totals) -> String {
        let share = 100.0 * totals.cost() as f64 / self.kernel.totals.cost().max(1) as f64;
        let bar = text::bar(totals.cost() as f64 / self.greatest_cost as f64, BAR_WIDTH);
        self.margin(&format!("{share:.1}%"), &bar, figures(totals).map(grouped).each_ref().map(String::as_str))
    }

    fn margin(&self, share: &str, bar: &str, figures: [&str; 4]) -> String {
        let figures = figures.into_iter().zip(self.widths).map(|(figure, width)| format!("  {figure:>width$}"));
        format!("  {share:>6}  {bar:BAR_WIDTH$}{}", String::from_iter(figures))
    }
}

fn gutter(depth: usize) -> String {
    "│ ".repeat(depth.min(DEEPEST))
}
