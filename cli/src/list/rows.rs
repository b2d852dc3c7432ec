//! Writes rows as a table, CSV or JSON Lines. A trace has billions, so no cell goes through `fmt`.

use clap::ValueEnum;
use sqtt::{Arch, Kind};

use super::append::{Snippet, push_decimal, push_hex};
use crate::report::{TO_TERMINAL, printable};

/// The characters of a kernel's name that a table shows.
const NAME_WIDTH: usize = 80;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Aligned text, for people
    Table,
    /// Comma-separated values under a heading line
    Csv,
    /// One JSON object per line
    Jsonl,
}

/// A column after `stream`. In a table, a cell that is wider than `width` pushes the rest of its row aside.
pub struct Column {
    name: &'static str,
    width: usize,
    right_aligned: bool,
}

impl Column {
    pub const fn right(name: &'static str, width: usize) -> Self {
        Self { name, width, right_aligned: true }
    }

    pub const fn left(name: &'static str, width: usize) -> Self {
        Self { name, width, right_aligned: false }
    }

    /// Columns that no table shows.
    pub const fn named<const N: usize>(names: [&'static str; N]) -> [Self; N] {
        let mut columns = [const { Self::left("", 0) }; N];
        let mut index = 0;
        while index < N {
            columns[index].name = names[index];
            index += 1;
        }
        columns
    }
}

/// The line that CSV starts with.
pub fn csv_heading(columns: &[Column]) -> String {
    csv_heading_after("stream", columns)
}

/// The same, where the first column has another name.
pub fn csv_heading_after(first: &str, columns: &[Column]) -> String {
    let names: Vec<&str> = columns.iter().map(|column| column.name).collect();
    format!("{first},{}\n", names.join(","))
}

/// The shape of one stream's rows.
pub struct Sheet {
    format: Format,
    columns: &'static [Column],
    /// What every row starts with: the stream's name, quoted once.
    start: Snippet,
    /// In JSON, what comes before each column's value.
    keys: Vec<Snippet>,
    /// The names of the stream's kinds, by their index.
    kinds: Vec<Snippet>,
}

impl Sheet {
    pub fn new(format: Format, columns: &'static [Column], stream: &str, arch: Arch) -> Self {
        Self::after("stream", format, columns, stream, arch)
    }

    /// The same, where the first column has another name. It has `value` in every row.
    pub fn after(first: &str, format: Format, columns: &'static [Column], value: &str, arch: Arch) -> Self {
        let mut start = Vec::new();
        if format == Format::Jsonl {
            start.extend_from_slice(["{\"", first, "\":"].concat().as_bytes());
        }
        if format != Format::Table {
            push_quoted(&mut start, format, value);
        }
        let keys = columns.iter().map(|column| Snippet::new([",\"", column.name, "\":"].concat())).collect();
        let kinds = arch.kinds().map(|kind| Snippet::new(kind.name())).collect();
        Self { format, columns, start: Snippet::new(start), keys, kinds }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Starts a row at the end of `text`. It takes one cell per column, and then [`Row::end`].
    #[inline(always)]
    pub fn row<'a>(&'a self, text: &'a mut Vec<u8>) -> Row<'a> {
        self.start.push_to(text);
        Row { text, sheet: self, format: self.format, column: 0 }
    }

    /// The cell of a kernel's name, for any number of rows. A table shortens it.
    pub fn name_cell(&self, name: &str) -> Snippet {
        let width = if self.format == Format::Table { NAME_WIDTH } else { usize::MAX };
        let mut cell = Vec::new();
        push_quoted(&mut cell, self.format, &sqtt::shortened(name, width));
        Snippet::new(cell)
    }

    /// Writes the columns' names as a row.
    pub fn heading(&self, text: &mut Vec<u8>) {
        self.columns.iter().fold(self.row(text), |row, column| row.word(column.name)).end();
    }
}

#[must_use]
pub struct Row<'a> {
    text: &'a mut Vec<u8>,
    sheet: &'a Sheet,
    /// A copy, which the compiler knows that no write to `text` changes.
    format: Format,
    /// The next to be filled.
    column: usize,
}

impl Row<'_> {
    #[inline(always)]
    pub fn number(self, value: impl Into<Option<u64>>) -> Self {
        match value.into() {
            Some(value) => self.cell(false, |text| push_decimal(text, value)),
            None => self.empty(),
        }
    }

    /// In JSON this is a string, because many readers round numbers to 53 bits.
    #[inline(always)]
    pub fn hex(self, value: impl Into<Option<u64>>) -> Self {
        match value.into() {
            Some(value) => self.cell(true, |text| push_hex(text, value)),
            None => self.empty(),
        }
    }

    pub fn flag(self, value: impl Into<Option<bool>>) -> Self {
        match value.into() {
            Some(value) => self.cell(false, |text| text.extend_from_slice(if value { b"true" } else { b"false" })),
            None => self.empty(),
        }
    }

    #[inline(always)]
    pub fn kind(self, kind: Kind) -> Self {
        let name = &self.sheet.kinds[kind.index()];
        self.cell(true, |text| name.push_to(text))
    }

    /// An identifier, which no format needs to escape.
    #[inline(always)]
    pub fn word(self, word: &str) -> Self {
        self.cell(true, |text| text.extend_from_slice(word.as_bytes()))
    }

    #[inline(always)]
    pub fn optional_word(self, word: Option<&str>) -> Self {
        match word {
            Some(word) => self.word(word),
            None => self.empty(),
        }
    }

    /// Text from an input.
    pub fn text(self, value: Option<&str>) -> Self {
        let format = self.format;
        match value {
            Some(value) => self.cell(false, |text| push_quoted(text, format, value)),
            None => self.empty(),
        }
    }

    /// A cell that [`Sheet::name_cell`] has prepared.
    #[inline(always)]
    pub fn prepared(self, cell: Option<&Snippet>) -> Self {
        match cell {
            Some(cell) => self.cell(false, |text| cell.push_to(text)),
            None => self.empty(),
        }
    }

    fn empty(self) -> Self {
        let nothing: &[u8] = match self.format {
            Format::Table => b"-",
            Format::Csv => b"",
            Format::Jsonl => b"null",
        };
        self.cell(false, |text| text.extend_from_slice(nothing))
    }

    /// A cell that `write` fills with text that is fit for the format. In JSON, `quoted` puts it in a string.
    #[inline(always)]
    pub fn cell(self, quoted: bool, write: impl FnOnce(&mut Vec<u8>)) -> Self {
        let Self { text, sheet, column, .. } = self;
        match self.format {
            Format::Table => text.extend_from_slice(b"  "),
            Format::Csv => text.push(b','),
            Format::Jsonl => {
                sheet.keys[column].push_to(text);
                text.extend(quoted.then_some(b'"'));
            }
        }
        let start = text.len();
        write(text);
        match self.format {
            Format::Table => pad(text, start, &sheet.columns[column]),
            Format::Jsonl if quoted => text.push(b'"'),
            Format::Csv | Format::Jsonl => {}
        }
        Self { text, sheet, format: self.format, column: column + 1 }
    }

    #[inline(always)]
    pub fn end(self) {
        debug_assert_eq!(self.column, self.sheet.columns.len(), "a row has one cell per column");
        match self.format {
            Format::Table => self.text.truncate(self.text.trim_ascii_end().len()),
            Format::Csv => {}
            Format::Jsonl => self.text.push(b'}'),
        }
        self.text.push(b'\n');
    }
}

/// Widens the cell that starts at `start`.
fn pad(text: &mut Vec<u8>, start: usize, column: &Column) {
    let len = text.len() - start;
    let room = column.width.max(column.name.len()).saturating_sub(len);
    text.resize(start + len + room, b' ');
    if column.right_aligned {
        text.copy_within(start..start + len, start + room);
        text[start..start + room].fill(b' ');
    }
}

pub fn push_quoted(text: &mut Vec<u8>, format: Format, value: &str) {
    match format {
        Format::Table => text.extend_from_slice(printable(value).as_bytes()),
        Format::Csv if *TO_TERMINAL => push_csv(text, &printable(value)),
        Format::Csv => push_csv(text, value),
        Format::Jsonl => serde_json::to_writer(text, value).expect("a vector takes any write"),
    }
}

/// Whether a spreadsheet would take the cell for a formula. A lone `-` is only standard input's name.
fn looks_like_formula(value: &str) -> bool {
    value != "-" && (value.starts_with(['\t', '\r']) || value.trim_start().starts_with(['=', '+', '-', '@']))
}

fn push_csv(text: &mut Vec<u8>, value: &str) {
    if looks_like_formula(value) {
        return push_csv(text, &format!("'{value}"));
    }
    let start = text.len();
    text.resize(start + 2 * value.len() + 2, 0);
    let mut writer = csv_core::Writer::new();
    let (_, _, field) = writer.field(value.as_bytes(), &mut text[start..]);
    let (_, closing_quote) = writer.finish(&mut text[start + field..]);
    text.truncate(start + field + closing_quote);
}
