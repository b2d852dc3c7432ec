//! Hot spots for people.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use sqtt::code::SourceLine;
use sqtt::hotspots::{Causes, HotInstruction, HotLine, KernelHotspots, Loop, Totals};

use super::rows::by_cost;
use super::{By, Command, RunHotspots, listing, words};
use crate::report::printable;
use crate::text::{self, counted, grouped, labelled};

/// The rows of one list, unless `--top` is given.
const TOP: usize = 10;
/// The same for lines and loops, where they are shown beside the instructions.
const TOP_BESIDE: usize = 5;
/// The most instructions that are named under a wait.
const LOADS_SHOWN: usize = 3;
const NAME_WIDTH: usize = 108;
const TEXT_WIDTH: usize = 60;
const BAR_WIDTH: usize = 10;

pub struct Table<'a> {
    pub run: &'a RunHotspots,
    pub command: &'a Command,
}

impl Display for Table<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", printable(&self.run.run.to_string()))?;
        if self.run.kernels.is_empty() {
            writeln!(f, "  {}", printable(&words::nothing(self.command.kernels.name.as_deref())))?;
        }
        let caution = "data is missing from this run, so the figures cover only a part of it";
        labelled(f, "caution", (!self.run.is_whole && !self.run.kernels.is_empty()).then_some(caution))?;
        for (index, kernel) in self.run.kernels.iter().enumerate() {
            if index > 0 {
                writeln!(f)?;
            }
            Kernel { kernel, command: self.command, files: FileNames::of(kernel) }.fmt(f)?;
        }
        Ok(())
    }
}

struct Kernel<'a> {
    kernel: &'a KernelHotspots,
    command: &'a Command,
    files: FileNames<'a>,
}

impl Display for Kernel<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_head(f)?;
        let has_code = !self.kernel.instructions.is_empty();
        let top = |usual| self.command.top.unwrap_or(usual);
        match self.command.by {
            Some(By::Cause) => Ok(()),
            Some(By::Class) => self.write_classes(f),
            _ if !has_code => self.write_classes(f),
            _ if self.command.listing => listing::write(f, self.kernel, &self.files),
            Some(By::Instruction) => self.write_instructions(f, top(TOP)),
            Some(By::Line) => self.write_lines(f, top(TOP)),
            Some(By::Loop) if self.kernel.loops.is_empty() => labelled(f, "loops", ["no wave went round one"]),
            Some(By::Loop) => self.write_loops(f, top(TOP)),
            None => {
                if self.kernel.instructions.iter().any(|instruction| instruction.site.source().is_some()) {
                    self.write_lines(f, top(TOP_BESIDE))?;
                }
                self.write_instructions(f, top(TOP))?;
                self.write_loops(f, top(TOP_BESIDE))
            }
        }
    }
}

impl Kernel<'_> {
    fn write_head(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let KernelHotspots { waves, totals, placed, causes, .. } = self.kernel;
        labelled(f, "kernel", [printable(&sqtt::shortened(self.kernel.label(), NAME_WIDTH))])?;
        let figures = [counted(*waves, "wave"), counted(totals.hits, "instruction"), counted(totals.cost(), "cycle")];
        let [waves, records, cycles] = figures;
        let share = words::percent(placed.hits, totals.hits);
        labelled(f, "traced", [format!("{waves} ran {records} in {cycles} of wave time; {share} have an address")])?;

        let origin = words::origin(self.kernel).map(|origin| match self.kernel.code.misfit_waves {
            0 => origin,
            _ if self.kernel.code.rejected => format!("{origin}, which does not fit the trace and is not used"),
            waves => format!("{origin}, which does not fit {}", counted(waves, "wave")),
        });
        let asks_for_lines = self.command.by.is_none_or(|by| by == By::Line);
        let no_lines = words::missing_lines(self.kernel).filter(|_| asks_for_lines);
        let notes = [origin, words::missing_addresses(self.kernel), no_lines];
        labelled(f, "code", notes.into_iter().flatten().map(|note| printable(&note)))?;
        labelled(f, "time", text::shares(&by_cost(causes.iter(), |&(_, cycles)| cycles)))?;
        let charged = "each wait's stall is charged, in even shares, to the instructions that it waited for";
        labelled(f, "note", self.command.charge_loads.then_some(charged))
    }

    /// The cells that every list starts with.
    fn figures(&self, totals: Totals) -> Vec<String> {
        let whole = self.kernel.totals.cost();
        let bar = text::bar(totals.cost() as f64 / whole.max(1) as f64, BAR_WIDTH);
        vec![words::percent(totals.cost(), whole), bar, grouped(totals.cost()), grouped(totals.hits)]
    }

    fn write_classes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut grid = Grid::new(&["stall", "idle"], &["class"]);
        let classes = by_cost(self.kernel.classes.iter(), |(_, totals)| totals.cost());
        for (class, totals) in classes.into_iter().take(self.command.top.unwrap_or(usize::MAX)) {
            grid.row(self.figures(*totals), [grouped(totals.stall), grouped(totals.idle), class.name().into()]);
        }
        grid.write(f)
    }

    fn write_lines(&self, f: &mut Formatter<'_>, top: usize) -> fmt::Result {
        let mut grid = Grid::new(&[], &["mostly", "line", ""]);
        for line in self.kernel.lines().iter().take(top) {
            let name = line.source.as_ref().map_or("no line".into(), |source| self.files.name(source));
            let says = line.source.as_ref().map(source_text).unwrap_or_default();
            grid.row(self.figures(line.totals), [mostly(line.causes), name, says]);
            grid.notes(self.loads_of_line(line));
        }
        grid.write(f)
    }

    /// The lines whose loads a line waited for, if that is where most of its time went.
    fn loads_of_line(&self, line: &HotLine) -> Option<String> {
        let instructions = &self.kernel.instructions;
        let mut cycles_by_line: HashMap<&SourceLine, u64> = HashMap::new();
        for waited in line.instructions.iter().flat_map(|&position| &instructions[position].waited_for) {
            if let Some(source) = instructions[waited.instruction].site.source() {
                let cycles = cycles_by_line.entry(source).or_default();
                *cycles = cycles.saturating_add(waited.cycles);
            }
        }
        let mut lines = Vec::from_iter(cycles_by_line);
        lines.sort_unstable();
        let waited = lines.iter().map(|(_, cycles)| *cycles).fold(0, u64::saturating_add);
        let lines = by_cost(lines.into_iter(), |&(_, cycles)| cycles);
        let names = Vec::from_iter(lines.iter().take(LOADS_SHOWN).map(|(source, _)| self.files.name(source)));
        let more = if lines.len() > LOADS_SHOWN { " and more" } else { "" };
        (waited > line.totals.cost() / 2).then(|| format!("└ for the accesses on {}{more}", names.join(", ")))
    }

    fn write_instructions(&self, f: &mut Formatter<'_>, top: usize) -> fmt::Result {
        let mut grid = Grid::new(&[], &["mostly", "address", "instruction", ""]);
        for instruction in self.kernel.ranked().into_iter().take(top) {
            let [address, text, line] = self.describe(instruction);
            grid.row(self.figures(instruction.totals), [mostly(instruction.causes), address, text, line]);
            let loads = by_cost(instruction.waited_for.iter(), |waited| waited.cycles);
            // One more takes no more room than saying that there is one more.
            let shown = if loads.len() == LOADS_SHOWN + 1 { loads.len() } else { LOADS_SHOWN };
            for waited in loads.iter().take(shown) {
                let [address, text, line] = self.describe(&self.kernel.instructions[waited.instruction]);
                grid.row(vec![String::new(); 4], ["└ for".into(), address, text, line]);
            }
            let rest = loads.len().saturating_sub(shown);
            grid.notes((rest > 0).then(|| format!("└ and for {rest} more")));
        }
        grid.write(f)
    }

    fn describe(&self, instruction: &HotInstruction) -> [String; 3] {
        let site = &instruction.site;
        let line = site.source().map(|source| self.files.name(source)).unwrap_or_default();
        [format!("{:#x}", site.address()), cut_short(&site.text()), line]
    }

    fn write_loops(&self, f: &mut Formatter<'_>, top: usize) -> fmt::Result {
        let mut grid = Grid::new(&[], &["loop at", "", ""]);
        for found in by_cost(self.kernel.loops.iter(), |found| found.totals.cost()).into_iter().take(top) {
            let [address, _, line] = self.describe(&self.kernel.instructions[found.head]);
            grid.row(self.figures(found.totals), [address, describe_loop(self.kernel, found), line]);
        }
        grid.write(f)
    }
}

/// As `12 instructions, 7.5 trips on each of 4 entries`.
pub fn describe_loop(kernel: &KernelHotspots, found: &Loop) -> String {
    let trips = match found.iterations.checked_rem(found.entries) {
        Some(0) => counted(found.iterations / found.entries, "trip"),
        _ => format!("{:.1} trips on average", found.trips()),
    };
    let outer = found.parent.map(|parent| kernel.instructions[kernel.loops[parent].head].site.address());
    let inside = outer.map_or(String::new(), |address| format!(", in the loop at {address:#x}"));
    format!(
        "{}, {trips}, entered {}{inside}",
        counted(found.instructions as u64, "instruction"),
        text::times(found.entries)
    )
}

fn mostly(causes: Causes) -> String {
    causes.main().map_or("", words::short_cause).into()
}

/// What a line of source says, if that is known.
pub fn source_text(source: &SourceLine) -> String {
    cut_short(&source.text().unwrap_or_default().trim().replace('\t', " "))
}

pub fn cut_short(text: &str) -> String {
    match text.char_indices().nth(TEXT_WIDTH) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}

/// Names source files without their folders, where that tells them apart.
pub struct FileNames<'a> {
    /// By a file's own name: its path, or `None` if there are several.
    paths: HashMap<&'a str, Option<&'a str>>,
}

impl<'a> FileNames<'a> {
    pub fn of(kernel: &'a KernelHotspots) -> Self {
        let mut paths = HashMap::new();
        for source in kernel.instructions.iter().filter_map(|instruction| instruction.site.source()) {
            let path = source.file().path();
            paths.entry(own_name(path)).or_insert(Some(path)).take_if(|known| *known != path);
        }
        Self { paths }
    }

    pub fn name(&self, source: &SourceLine) -> String {
        let path = source.file().path();
        let is_plain = self.paths.get(own_name(path)).is_none_or(|known| *known == Some(path));
        printable(&format!("{}:{}", if is_plain { own_name(path) } else { path }, source.line()))
    }
}

fn own_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// A list whose columns are as wide as their contents: a share and its bar, figures, and then words.
struct Grid {
    /// The heading first. A row of one cell is a note, which goes under the words.
    rows: Vec<Vec<String>>,
    first_word: usize,
}

impl Grid {
    const BAR: usize = 1;

    fn new(more_figures: &[&str], words: &[&str]) -> Self {
        let heading = [&["share", "", "cycles", "hits"], more_figures, words].concat();
        Self { first_word: heading.len() - words.len(), rows: vec![heading.into_iter().map(Into::into).collect()] }
    }

    fn row(&mut self, mut figures: Vec<String>, rest: impl IntoIterator<Item = String>) {
        figures.extend(rest);
        self.rows.push(figures);
    }

    fn notes(&mut self, notes: impl IntoIterator<Item = String>) {
        self.rows.extend(notes.into_iter().map(|note| vec![note]));
    }

    /// Writes nothing if there are no rows.
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.rows.len() == 1 {
            return Ok(());
        }
        let full_rows = || self.rows.iter().filter(|row| row.len() > 1);
        let width_of = |column: usize| full_rows().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths = Vec::from_iter((0..self.rows[0].len()).map(width_of));
        writeln!(f)?;
        for row in &self.rows {
            let blanks = if row.len() == 1 { self.first_word } else { 0 };
            let cells = std::iter::repeat_n("", blanks).chain(row.iter().map(String::as_str));
            let mut line = String::new();
            for (column, (cell, &width)) in cells.zip(&widths).enumerate() {
                let is_left = column == Self::BAR || column >= self.first_word;
                line += &if is_left { format!("  {cell:width$}") } else { format!("  {cell:>width$}") };
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
