//! Writes rows as a table, CSV or JSON Lines. A trace has billions, so no cell goes through `fmt`.

use clap::ValueEnum;
use sqtt::{Arch, Kind};

use super::append::{Snippet, push_decimal, push_hex, push_spaced_decimal, push_spaces};
pub use super::column::Column;
use crate::host::{self, CellType};
use crate::report::{self, TO_TERMINAL, printable};

/// The first column of a command that lists streams.
pub const STREAM: &str = "stream";
/// The characters of a kernel's name that a table shows.
const NAME_WIDTH: usize = 80;
/// What comes before each cell of a table.
const GAP: &[u8] = b"  ";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Aligned text, for people
    Table,
    /// Comma-separated values under a heading line
    Csv,
    /// One JSON object per line
    Jsonl,
}

/// How a sheet writes its cells: in one of the formats or, in place of CSV, for a [`Host`](host::Host).
#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Table,
    Csv,
    Jsonl,
    Words,
}

/// Starts CSV, or tells the host of the columns. The first is text, and is named `first`.
pub fn print_heading(first: &'static str, columns: &[Column]) -> anyhow::Result<()> {
    let later = columns.iter().map(|column| (column.name, column.cell_type));
    let all = Vec::from_iter([(first, CellType::Text)].into_iter().chain(later));
    match host::current() {
        Some(host) => Ok(host.columns(&all)?),
        None => report::print(Vec::from_iter(all.iter().map(|&(name, _)| name)).join(",") + "\n"),
    }
}

/// The shape of one stream's rows.
pub struct Sheet {
    format: Format,
    encoding: Encoding,
    columns: &'static [Column],
    /// What every row starts with: the stream's name, quoted once.
    start: Snippet,
    /// In JSON, what comes before each column's value.
    keys: Vec<Snippet>,
    /// The names of the stream's kinds, by their index.
    kinds: Vec<Snippet>,
    /// For a host, `start` and `kinds` as numbers.
    words: Option<WordSheet>,
}

/// Writes a host's rows in one go, which is several times as fast as cell by cell. No cell can be empty.
pub struct WordSheet {
    first: u64,
    kinds: Vec<u64>,
}

impl WordSheet {
    #[inline(always)]
    pub fn kind(&self, kind: Kind) -> u64 {
        self.kinds[kind.index()]
    }

    /// Appends a row for each of `items` that `cells` gives one for.
    #[inline(always)]
    pub fn rows<T, const N: usize>(&self, text: &mut Vec<u8>, items: &[T], cells: impl Fn(&T) -> Option<[u64; N]>) {
        // Gathered in the cache first, since appending each row by itself costs as much as making it.
        let mut gathered = [[0; size_of::<u64>()]; 1024];
        for part in items.chunks(gathered.len() / (N + 2)) {
            let mut words = 0;
            for item in part {
                if let Some(cells) = cells(item) {
                    let row = &mut gathered[words..][..N + 2];
                    row[0] = self.first.to_ne_bytes();
                    row[1..=N].copy_from_slice(&cells.map(u64::to_ne_bytes));
                    words += N + 2;
                }
            }
            text.extend_from_slice(gathered[..words].as_flattened());
        }
    }
}

impl Sheet {
    pub fn new(format: Format, columns: &'static [Column], stream: &str, arch: Arch) -> Self {
        Self::after(STREAM, format, columns, stream, arch)
    }

    /// The same, where the first column has another name. It has `value` in every row.
    pub fn after(first: &str, format: Format, columns: &'static [Column], value: &str, arch: Arch) -> Self {
        let encoding = match format {
            Format::Table => Encoding::Table,
            Format::Csv if host::current().is_some() => Encoding::Words,
            Format::Csv => Encoding::Csv,
            Format::Jsonl => Encoding::Jsonl,
        };
        let mut start = Vec::new();
        if format == Format::Jsonl {
            start.extend_from_slice(["{\"", first, "\":"].concat().as_bytes());
        }
        if format != Format::Table {
            encoding.push_text(&mut start, value);
        }
        let keys = columns.iter().map(|column| Snippet::new([",\"", column.name, "\":"].concat())).collect();
        let kind_cell = |kind: Kind| match encoding {
            Encoding::Words => Snippet::new(host::text_number(kind.name()).to_ne_bytes()),
            _ => Snippet::new(kind.name()),
        };
        let kinds = arch.kinds().map(kind_cell).collect();
        let words = (encoding == Encoding::Words).then(|| WordSheet {
            first: host::text_number(value),
            kinds: arch.kinds().map(|kind| host::text_number(kind.name())).collect(),
        });
        Self { format, encoding, columns, start: Snippet::new(start), keys, kinds, words }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// The quick way to write rows, if they go to a host.
    pub fn words(&self) -> Option<&WordSheet> {
        self.words.as_ref()
    }

    /// Starts a row at the end of `text`. It takes one cell per column, and then [`Row::end`].
    #[inline(always)]
    pub fn row<'a>(&'a self, text: &'a mut Vec<u8>) -> Row<'a> {
        self.start.push_to(text);
        Row { text, sheet: self, encoding: self.encoding, column: 0, empty_cells: 0 }
    }

    /// The cell of a kernel's name, for any number of rows. A table shortens it.
    pub fn name_cell(&self, name: &str) -> Snippet {
        let width = if self.format == Format::Table { NAME_WIDTH } else { usize::MAX };
        let mut cell = Vec::new();
        self.encoding.push_text(&mut cell, &sqtt::shortened(name, width));
        Snippet::new(cell)
    }

    /// Writes the columns' names as a row.
    pub fn heading(&self, text: &mut Vec<u8>) {
        let write = |row, column: &Column| Row::cell(row, true, |text| text.extend_from_slice(column.name.as_bytes()));
        self.columns.iter().fold(self.row(text), write).end();
    }
}

#[must_use]
pub struct Row<'a> {
    text: &'a mut Vec<u8>,
    sheet: &'a Sheet,
    /// A copy, which the compiler knows that no write to `text` changes.
    encoding: Encoding,
    /// The next to be filled.
    column: usize,
    /// A bit for each cell so far that is empty.
    empty_cells: u64,
}

impl Row<'_> {
    #[inline(always)]
    pub fn number(self, value: impl Into<Option<u64>>) -> Self {
        self.expect(&[CellType::Integer, CellType::Bits]);
        match value.into() {
            Some(value) if self.encoding == Encoding::Words => self.word_for_host(value),
            Some(value) if self.is_right_aligned() => {
                let column = &self.sheet.columns[self.column];
                push_spaced_decimal(self.text, value, |len| GAP.len() + column.room_beside(len));
                Self { column: self.column + 1, ..self }
            }
            Some(value) => self.cell(
                false,
                #[inline(always)]
                |text| push_decimal(text, value),
            ),
            None => self.empty(),
        }
    }

    /// A number that need not be whole, to three decimals. A host has no type for it, and asks for JSON.
    pub fn fraction(self, value: Option<f64>) -> Self {
        // Adding 0 turns a negative zero into a plain one.
        match value.map(|value| (value * 1e3).round() / 1e3 + 0.0) {
            Some(value) => self.cell(false, |text| text.extend_from_slice(value.to_string().as_bytes())),
            None => self.empty(),
        }
    }

    /// In JSON this is a string, because many readers round numbers to 53 bits.
    #[inline(always)]
    pub fn hex(self, value: impl Into<Option<u64>>) -> Self {
        self.expect(&[CellType::Bits]);
        match value.into() {
            Some(value) if self.encoding == Encoding::Words => self.word_for_host(value),
            Some(value) => self.cell(true, |text| push_hex(text, value)),
            None => self.empty(),
        }
    }

    pub fn flag(self, value: impl Into<Option<bool>>) -> Self {
        self.expect(&[CellType::Flag]);
        match value.into() {
            Some(value) if self.encoding == Encoding::Words => self.word_for_host(value.into()),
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
        self.expect(&[CellType::Text]);
        match self.encoding {
            Encoding::Words => self.word_for_host(host::text_number(word)),
            _ => self.cell(true, |text| text.extend_from_slice(word.as_bytes())),
        }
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
        self.expect(&[CellType::Text]);
        let encoding = self.encoding;
        match value {
            Some(value) => self.cell(false, |text| encoding.push_text(text, value)),
            None => self.empty(),
        }
    }

    /// A cell that [`Sheet::name_cell`] has prepared.
    #[inline(always)]
    pub fn prepared(self, cell: Option<&Snippet>) -> Self {
        self.expect(&[CellType::Text]);
        match cell {
            Some(cell) => self.cell(false, |text| cell.push_to(text)),
            None => self.empty(),
        }
    }

    #[inline(always)]
    fn expect(&self, types: &[CellType]) {
        if cfg!(debug_assertions) {
            let Column { name, cell_type, .. } = &self.sheet.columns[self.column];
            assert!(types.contains(cell_type), "the column `{name}` needs one of the types {types:?}");
        }
    }

    #[inline(always)]
    fn word_for_host(self, word: u64) -> Self {
        self.text.extend_from_slice(&word.to_ne_bytes());
        Self { column: self.column + 1, ..self }
    }

    #[inline]
    fn empty(self) -> Self {
        let nothing: &[u8] = match self.encoding {
            Encoding::Table => b"-",
            Encoding::Csv => return self.cell(false, |_| {}),
            Encoding::Jsonl => b"null",
            Encoding::Words => {
                return Self { empty_cells: self.empty_cells | (2 << self.column), ..self }.word_for_host(0);
            }
        };
        if self.is_right_aligned() {
            push_spaces(self.text, GAP.len() + self.sheet.columns[self.column].room_beside(1));
            self.text.push(b'-');
            return Self { column: self.column + 1, ..self };
        }
        self.cell(false, |text| text.extend_from_slice(nothing))
    }

    /// Whether spaces come before the next cell's text. Writing them first spares moving it.
    #[inline(always)]
    fn is_right_aligned(&self) -> bool {
        self.encoding == Encoding::Table && self.sheet.columns[self.column].right_aligned
    }

    /// A cell that `write` fills with text that is fit for the format. In JSON, `quoted` puts it in a string.
    ///
    /// CSV may be going to a host, so it takes only the cells above.
    #[inline(always)]
    pub fn cell(self, quoted: bool, write: impl FnOnce(&mut Vec<u8>)) -> Self {
        let Self { text, sheet, column, .. } = self;
        match self.encoding {
            Encoding::Table => text.extend_from_slice(GAP),
            Encoding::Csv => text.push(b','),
            Encoding::Jsonl => {
                sheet.keys[column].push_to(text);
                text.extend(quoted.then_some(b'"'));
            }
            Encoding::Words => {}
        }
        let start = text.len();
        write(text);
        match self.encoding {
            Encoding::Table => pad(text, start, &sheet.columns[column]),
            Encoding::Jsonl if quoted => text.push(b'"'),
            _ => {}
        }
        Self { text, column: column + 1, ..self }
    }

    #[inline(always)]
    pub fn end(self) {
        debug_assert_eq!(self.column, self.sheet.columns.len(), "a row has one cell per column");
        match self.encoding {
            Encoding::Table => self.text.truncate(self.text.trim_ascii_end().len()),
            Encoding::Csv => {}
            Encoding::Jsonl => self.text.push(b'}'),
            Encoding::Words => return self.text.extend_from_slice(&self.empty_cells.to_ne_bytes()),
        }
        self.text.push(b'\n');
    }
}

impl Encoding {
    /// Appends text from an input.
    fn push_text(self, text: &mut Vec<u8>, value: &str) {
        match self {
            Self::Table => push_quoted(text, Format::Table, value),
            Self::Csv => push_quoted(text, Format::Csv, value),
            Self::Jsonl => push_quoted(text, Format::Jsonl, value),
            Self::Words => text.extend_from_slice(&host::text_number(value).to_ne_bytes()),
        }
    }
}

/// Widens the cell that starts at `start`.
#[inline(always)]
fn pad(text: &mut Vec<u8>, start: usize, column: &Column) {
    let len = text.len() - start;
    let room = column.room_beside(len);
    push_spaces(text, room);
    if column.right_aligned && room > 0 {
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
