//! A listing as text.

use std::collections::VecDeque;
use std::io::Write;

use anyhow::Result;
use sqtt::code::isa::Target;
use sqtt::code::{Function, Listing, Row, SourceLine};

use crate::list::append::{push_decimal, push_hex};
use crate::list::rows::{Format, push_quoted};
use crate::report::printable;

pub const CSV_HEADING: &str = "target,function,address,size,instruction,source,file,object\n";

/// Text is handed on in pieces of about this size.
const PIECE: usize = 256 << 10;
/// The most characters that are shown of a line of source.
const SOURCE_WIDTH: usize = 160;

/// Prints the functions of one code object.
pub struct Printer<'a> {
    pub format: Format,
    pub inlined: bool,
    pub target: Target,
    pub path: &'a str,
    /// The code object's place among those of its file.
    pub index: usize,
}

impl Printer<'_> {
    /// What a table starts the code object with, if its file has `count` of them.
    pub fn title(&self, count: usize, is_first: bool) -> String {
        let gap = if is_first { "" } else { "\n" };
        let place = if count > 1 { format!(", code object {}", self.index) } else { String::new() };
        format!("{gap}{}{place}: {}\n", printable(self.path), self.target)
    }

    /// Roughly how long the function's text is.
    pub fn likely_bytes(&self, function: &Function) -> u64 {
        let in_every_row = match self.format {
            Format::Table => 0,
            _ => function.name().map_or(0, |name| name.name().len()) + self.path.len(),
        };
        let addresses = function.addresses();
        ((addresses.end - addresses.start) / 4).saturating_mul(64 + in_every_row as u64)
    }

    pub fn function(&self, listing: &Listing, mut emit: impl FnMut(Vec<u8>) -> Result<()>) -> Result<()> {
        let mut text = Vec::new();
        let mut layout = match self.format {
            Format::Table => Layout::Table(Table::start(self, listing, &mut text)?),
            format => Layout::Cells(Cells::new(self, format, listing)),
        };
        let mut instruction = String::new();
        for (index, row) in listing.rows().iter().enumerate() {
            instruction.clear();
            row.write_text(&mut instruction);
            match &mut layout {
                Layout::Table(table) => table.row(index, row, &instruction, &mut text)?,
                Layout::Cells(cells) => cells.row(listing.source(index), row, &instruction, &mut text),
            }
            if text.len() >= PIECE {
                emit(std::mem::replace(&mut text, Vec::with_capacity(PIECE + PIECE / 8)))?;
            }
        }
        emit(text)
    }
}

enum Layout<'a> {
    Table(Table<'a>),
    Cells(Cells<'a>),
}

struct Table<'a> {
    listing: &'a Listing,
    inlined: bool,
    /// The index of each branch that is still to come, and where it goes.
    branches: VecDeque<(usize, u64)>,
    /// The addresses that branches go to, in order. A label's number is its index here.
    labels: Vec<u64>,
    next_label: usize,
    /// The last source line that was shown, and those of the calls around it.
    shown: Option<&'a SourceLine>,
    shown_calls: Vec<SourceLine>,
}

impl<'a> Table<'a> {
    fn start(printer: &Printer, listing: &'a Listing, text: &mut Vec<u8>) -> Result<Self> {
        match listing.name() {
            Some(name) => writeln!(text, "\n{}:", printable(name.name()))?,
            None => writeln!(text, "\ncode at {:#x}:", listing.addresses().start)?,
        }
        let branch = |(index, row): (usize, &Row)| Some((index, row.branch_target()?));
        let branches: VecDeque<(usize, u64)> = listing.rows().iter().enumerate().filter_map(branch).collect();
        let mut labels: Vec<u64> = branches.iter().map(|&(_, address)| address).collect();
        labels.sort_unstable();
        labels.dedup();
        labels.retain(|&address| listing.index_of(address).is_some());
        Ok(Self {
            listing,
            inlined: printer.inlined,
            branches,
            labels,
            next_label: 0,
            shown: None,
            shown_calls: Vec::new(),
        })
    }

    fn row(&mut self, index: usize, row: &Row, instruction: &str, text: &mut Vec<u8>) -> Result<()> {
        if self.labels.get(self.next_label) == Some(&row.address()) {
            writeln!(text, "L{}:", self.next_label)?;
            self.next_label += 1;
        }
        self.source(index, text)?;
        text.extend_from_slice(b"    ");
        push_hex(text, row.address());
        text.extend_from_slice(b"  ");
        text.extend_from_slice(instruction.as_bytes());
        if let Some(&(_, address)) = self.branches.front().filter(|&&(branch, _)| branch == index) {
            self.branches.pop_front();
            match self.labels.binary_search(&address) {
                Ok(label) => write!(text, "  ; to L{label}")?,
                Err(_) => write!(text, "  ; to {address:#x}")?,
            }
        }
        text.push(b'\n');
        Ok(())
    }

    /// Shows the row's source line, if it is not the one before's.
    fn source(&mut self, index: usize, text: &mut Vec<u8>) -> Result<()> {
        let source = self.listing.source(index);
        if source == self.shown && !self.inlined {
            return Ok(());
        }
        let frames = if self.inlined { self.listing.frames(index) } else { Vec::new() };
        let calls: Vec<SourceLine> = frames.iter().skip(1).filter_map(|frame| frame.line().cloned()).collect();
        if source == self.shown && calls == self.shown_calls {
            return Ok(());
        }
        match source {
            Some(line) => writeln!(text, "  ; {}", with_text(line))?,
            None => writeln!(text, "  ; no source line")?,
        }
        for call in &calls {
            writeln!(text, "  ;   inlined at {}", with_text(call))?;
        }
        self.shown = source;
        self.shown_calls = calls;
        Ok(())
    }
}

/// `path:line`, and what the line says if that is known.
fn with_text(line: &SourceLine) -> String {
    let says: String = line.text().unwrap_or_default().trim().chars().take(SOURCE_WIDTH).collect();
    printable(format!("{line}  {}", says.replace('\t', " ")).trim_end())
}

/// Rows of CSV or JSON Lines. What does not change from row to row is quoted once.
struct Cells<'a> {
    format: Format,
    /// Up to the address's digits.
    start: Vec<u8>,
    /// After the source.
    end: Vec<u8>,
    source: Option<&'a SourceLine>,
    source_cell: Vec<u8>,
}

impl<'a> Cells<'a> {
    fn new(printer: &Printer, format: Format, listing: &Listing) -> Self {
        let name = cell(format, listing.name().map(|name| &**name.name()));
        let path = cell(format, Some(printer.path));
        let Printer { target, index, .. } = printer;
        let (start, end) = match format {
            Format::Jsonl => (
                format!(r#"{{"target":"{target}","function":{name},"address":""#),
                format!(",\"file\":{path},\"object\":{index}}}\n"),
            ),
            _ => (format!("{target},{name},"), format!(",{path},{index}\n")),
        };
        Self { format, start: start.into(), end: end.into(), source: None, source_cell: cell(format, None).into() }
    }

    fn row(&mut self, source: Option<&'a SourceLine>, row: &Row, instruction: &str, text: &mut Vec<u8>) {
        if source != self.source {
            self.source = source;
            self.source_cell = cell(self.format, source.map(ToString::to_string).as_deref()).into();
        }
        let [before_size, before_instruction, before_source] = match self.format {
            Format::Jsonl => [r#"","size":"#, r#","instruction":"#, r#","source":"#],
            _ => [","; 3],
        };
        text.extend_from_slice(&self.start);
        push_hex(text, row.address());
        text.extend_from_slice(before_size.as_bytes());
        push_decimal(text, row.size().into());
        text.extend_from_slice(before_instruction.as_bytes());
        self.push_instruction(instruction, text);
        text.extend_from_slice(before_source.as_bytes());
        text.extend_from_slice(&self.source_cell);
        text.extend_from_slice(&self.end);
    }

    /// An instruction is printable ASCII, and few have a quotation mark, so most need no escapes.
    fn push_instruction(&self, instruction: &str, text: &mut Vec<u8>) {
        if instruction.contains('"') {
            return push_quoted(text, self.format, instruction);
        }
        let quote = (self.format == Format::Jsonl || instruction.contains(',')).then_some(b'"');
        text.extend(quote);
        text.extend_from_slice(instruction.as_bytes());
        text.extend(quote);
    }
}

fn cell(format: Format, value: Option<&str>) -> String {
    let mut text = Vec::new();
    match value {
        Some(value) => push_quoted(&mut text, format, value),
        None if format == Format::Jsonl => text.extend_from_slice(b"null"),
        None => {}
    }
    String::from_utf8_lossy(&text).into()
}
